"""`oscmem doctor`: diagnoses the audio, MIDI, network and host setup."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from importlib.util import find_spec
from itertools import chain
from typing import Any, NamedTuple

import click

from oscmem import __version__
from oscmem.cli import hosts
from oscmem.errors import OscmemError, format_extra_remedy
from oscmem.osc import codec
from oscmem.osc.protocol import ADDRESS_PREFIX, DEFAULT_PORT
from oscmem.runtime import priorities
from oscmem.runtime.paths import get_data_directory
from oscmem.server.transport import UdpTransport
from oscmem.synth import fluidsynth, soundfont_files

DEVICE_QUERY_TIMEOUT_SECONDS = 30
PING_TIMEOUT_SECONDS = 0.5
_SUBJECT_WIDTH = 16


class Diagnostic(NamedTuple):
    subject: str
    status: str
    remedy: str = ""


class _HostApplication(NamedTuple):
    title: str
    executables: tuple[str, ...]
    """Names to search for on PATH."""
    path_patterns: tuple[str, ...]
    """Globs of its default locations on macOS and Windows."""


_HOST_APPLICATIONS = {
    "pd": _HostApplication("Pure Data", ("pd",), ("/Applications/Pd*.app", "$PROGRAMFILES/Pd")),
    "supercollider": _HostApplication(
        "SuperCollider", ("sclang",), ("/Applications/SuperCollider*", "$PROGRAMFILES/SuperCollider*")
    ),
    "max": _HostApplication("Max", (), ("/Applications/Max*.app", "$PROGRAMFILES/Cycling '74/Max*")),
}


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="The OSC port to check.",
)
def command(port: int) -> None:
    """Check audio, MIDI, the port and the hosts. Each problem has a remedy."""
    click.echo(f"oscmem {__version__} on Python {sys.version.split()[0]}")
    for subject, status, remedy in chain(
        check_audio(),
        check_soundfonts(),
        check_priority(),
        check_midi_and_link(),
        check_osc_port(port),
        check_data_directory(),
        check_hosts(),
        check_training_extra(),
    ):
        click.echo(f"{subject + ':':{_SUBJECT_WIDTH}}{status}")
        if remedy:
            click.echo(f"{'':{_SUBJECT_WIDTH}}-> {remedy}")


def _query_devices(module: str) -> dict[str, Any]:
    """Return the output of `python -m MODULE --list`, or raise OscmemError.

    It runs in a subprocess because audio and MIDI drivers can crash or hang.
    """
    arguments = [sys.executable, "-P", "-m", module, "--list"]
    try:
        process = subprocess.run(
            arguments, capture_output=True, text=True, timeout=DEVICE_QUERY_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise OscmemError(f"the drivers did not respond in {DEVICE_QUERY_TIMEOUT_SECONDS} s") from None
    if process.returncode != 0:
        raise OscmemError(process.stdout.strip() or f"the drivers crashed (exit status {process.returncode})")
    return json.loads(process.stdout)


def check_audio() -> Iterator[Diagnostic]:
    try:
        listing = _query_devices("oscmem.synth")
    except OscmemError as error:
        yield Diagnostic("Audio", str(error), "use `oscmem serve` with a host, or render a .mid")
        return
    if listing["jack"]:
        yield Diagnostic("Audio", "a JACK server is running; `play` and --audio-in use it by default")
    for subject, flag, devices, remedy in (
        ("Audio out", "--device", listing["devices"], "`oscmem render -o music.wav` needs none"),
        ("Audio in", "--audio-in", listing["inputs"], "only --audio-in needs one"),
    ):
        for device in devices:
            suffix = " (default)" if device["default"] else ""
            yield Diagnostic(
                subject, f"{flag} {device['number']}: {device['name']} [{device['host_api']}]{suffix}"
            )
        if not devices and not listing["jack"]:
            yield Diagnostic(subject, "no device", f"connect one or start JACK; {remedy}")


def check_soundfonts() -> Iterator[Diagnostic]:
    try:
        yield Diagnostic("FluidSynth", fluidsynth.load_library().fluid_version_str().decode())
    except OscmemError:
        yield Diagnostic("FluidSynth", "not found", f"for --soundfont: {fluidsynth.get_install_hint()}")
    paths = soundfont_files.list_soundfonts()
    for path in paths:
        yield Diagnostic("SoundFont", str(path))
    if not paths:
        yield Diagnostic("SoundFont", "none found", f"for --soundfont: {soundfont_files.get_download_hint()}")


def check_priority() -> Iterator[Diagnostic]:
    if priorities.is_priority_refused():
        yield Diagnostic(
            "Priority",
            "not real-time, so notes can be late on a busy machine",
            "get an rtprio limit, usually by joining the `audio` group and logging in again",
        )


def check_midi_and_link() -> Iterator[Diagnostic]:
    try:
        listing = _query_devices("oscmem.ports")
    except OscmemError as error:
        yield Diagnostic("MIDI", "no ports", str(error))
        return
    if listing["problem"]:
        yield Diagnostic("MIDI", "no ports", listing["problem"])
    else:
        for direction in ("in", "out"):
            if port_names := listing[f"midi_{direction}"]:
                yield Diagnostic(f"MIDI {direction}", ", ".join(port_names))
            else:
                yield Diagnostic(f"MIDI {direction}", "no ports", f"--midi-{direction} virtual creates one")
    if listing["link"]:
        yield Diagnostic("Link", "installed")
    else:
        yield Diagnostic("Link", "not installed", f"for --link, {format_extra_remedy('link')}")


def check_osc_port(port: int) -> Iterator[Diagnostic]:
    try:
        UdpTransport("127.0.0.1", port).socket.close()
    except OscmemError as error:
        if _is_server_listening(port):
            remedy = "use that one, or start another with --port"
            yield Diagnostic("Port", f"oscmem is already serving on {port}", remedy)
        else:
            yield Diagnostic("Port", f"{port} is not free", str(error))
    else:
        yield Diagnostic("Port", f"{port} is free")


def _is_server_listening(port: int) -> bool:
    """Return whether `/ping` to the loopback `port` is answered with `/pong`."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe, suppress(OSError, OscmemError):
        probe.settimeout(PING_TIMEOUT_SECONDS)
        probe.sendto(codec.encode_message(ADDRESS_PREFIX + "ping"), ("127.0.0.1", port))
        return codec.decode_packet(probe.recv(codec.MAX_PACKET_BYTES))[0].address == ADDRESS_PREFIX + "pong"
    return False


def check_data_directory() -> Iterator[Diagnostic]:
    directory = get_data_directory()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        remedy = "set OSCMEM_DATA to a writable directory"
        yield Diagnostic("Data directory", f"{directory}: {error.strerror}", remedy)
    else:
        yield Diagnostic("Data directory", str(directory))


def check_hosts() -> Iterator[Diagnostic]:
    for host, (title, executables, path_patterns) in _HOST_APPLICATIONS.items():
        globbed_paths = (path for pattern in path_patterns for path in glob(os.path.expandvars(pattern)))
        path = next(filter(None, chain(map(shutil.which, executables), globbed_paths)), None)
        if not path:
            yield Diagnostic(title, "not found")
        elif not all(map(os.path.exists, directories := hosts.list_install_directories(host))):
            yield Diagnostic(title, path, f"`oscmem install {host}` adds the client")
        elif all(hosts.is_client_current(host, directory) for directory in directories):
            yield Diagnostic(title, f"{path}, with the client in {' and '.join(map(str, directories))}")
        else:
            remedy = f"`oscmem install {host}` updates it"
            yield Diagnostic(title, f"{path}, with another version's client", remedy)


def check_training_extra() -> Iterator[Diagnostic]:
    if find_spec("jax") and find_spec("optax"):
        yield Diagnostic("Training", "installed")
    else:
        yield Diagnostic("Training", "not installed", f"for `oscmem train`, {format_extra_remedy('neural')}")
