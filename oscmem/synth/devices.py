"""Listing and opening audio devices."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, NamedTuple

from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.synth import BACKENDS, NoAudioError
from oscmem.synth.pyo_loader import pyo

os.environ["JACK_NO_START_SERVER"] = "1"  # Probing for a JACK server must not start one.

PORTAUDIO_BLOCK_SIZE = 512
_RENDER_HINT = "`oscmem render -o piece.wav` needs no device"
_PREFERRED_HOST_API = "Windows WASAPI"
"""PortAudio's default on Windows is MME, whose latency is about 90 ms."""
_HOST_API_LINE = re.compile(
    r"index: (\d+), id: \d+, name: (.*), num devices: .*default in: (-?\d+), default out: (-?\d+)"
)
_portaudio_servers: list[Any] = []
"""References that keep PortAudio streams open until the process exits; see `open_output`."""


class AudioDevice(NamedTuple):
    """A PortAudio output or input. The field names are the keys that `--list` prints."""

    number: int
    name: str
    rate: int
    default: bool
    """Whether it is opened when no device is given."""
    host_api: str = ""


def describe_devices() -> dict[str, Any]:
    """Return whether a JACK server is running, and the PortAudio outputs (`devices`) and `inputs`."""
    if jack_server := _boot_jack():
        jack_server.shutdown()
    return {
        "jack": bool(jack_server),
        "devices": [device._asdict() for device in _list_devices()],
        "inputs": [device._asdict() for device in _list_devices(is_input=True)],
    }


@contextmanager
def open_output(backend: str, device_query: str | None) -> Iterator[Any]:
    """Yield a booted pyo server. `auto` prefers a running JACK server, which usually holds the sound card.

    A PortAudio stream stays open until the process exits. pyo would abort it, which cancels its thread,
    and Python deadlocks if that thread is acquiring the GIL at that moment.
    """
    if backend not in BACKENDS:
        raise make_unknown_name_error("back end", backend, BACKENDS)
    if backend == "jack" and device_query:
        raise OscmemError("--device is for PortAudio; with JACK, connect the ports of the client `oscmem`")
    if backend != "portaudio" and not device_query and (server := _boot_jack()):
        try:
            yield server
        finally:
            server.shutdown()
    elif backend == "jack":
        raise NoAudioError("no JACK server is running; start one, or omit --backend")
    else:
        _portaudio_servers.append(_boot_portaudio(device_query))
        yield _portaudio_servers[-1]


@contextmanager
def open_input(backend: str, device_query: str | None) -> Iterator[tuple[Any, int]]:
    """Yield a booted pyo server and its input channel count, chosen and closed as by `open_output`."""
    if backend != "portaudio" and not device_query and (server := _boot_jack("oscmem-in", is_input=True)):
        try:
            yield server, 2
        finally:
            server.shutdown()
    else:
        server, channel_count = _boot_portaudio_input(device_query)
        _portaudio_servers.append(server)
        yield server, channel_count


def find_device(devices: list[AudioDevice], query: str | None) -> AudioDevice:
    """Return the device whose number, name or part of a name is `query`, ignoring case.

    Of several matches, such as one card under several Windows host APIs, prefer the default, then WASAPI.
    """
    matches = devices
    if query:
        text = query.strip().casefold()
        matches = [device for device in devices if text in (str(device.number), device.name.casefold())]
        if not matches and not text.isdigit():
            matches = [device for device in devices if text in device.name.casefold()]
        if not matches:
            raise make_unknown_name_error("audio device", query, [device.name for device in devices])
    return max(matches, key=lambda device: (device.default, device.host_api == _PREFERRED_HOST_API))


def _list_devices(is_input: bool = False) -> list[AudioDevice]:
    with redirect_stdout(io.StringIO()) as listing:  # pyo only prints the host APIs.
        pyo.pa_list_host_apis()
    host_apis, default_number = {}, pyo.pa_get_default_input() if is_input else pyo.pa_get_default_output()
    for index, name, default_input, default_output in _HOST_API_LINE.findall(listing.getvalue()):
        host_apis[int(index)], number = name, int(default_input if is_input else default_output)
        if name == _PREFERRED_HOST_API and number >= 0:
            default_number = number
    return [
        AudioDevice(
            number,
            info["name"],
            info["default sr"],
            number == default_number,
            host_apis[info["host api index"]],
        )
        for number, info in pyo.pa_get_devices_infos()[0 if is_input else 1].items()
    ]


def _boot_jack(client_name: str = "oscmem", is_input: bool = False) -> Any | None:
    """Return a booted pyo server with JACK's sample rate and block size, or None if JACK is not running."""
    server = pyo.Server(duplex=int(is_input), audio="jack", jackname=client_name, verbosity=0)
    server.setJackAuto(is_input, not is_input)
    server.deactivateMidi()
    return server if server.boot().getIsBooted() else None


def _list_candidates(devices: list[AudioDevice], query: str | None, system_number: int) -> list[AudioDevice]:
    """Return the devices to try. WASAPI's shared mode can refuse a format that MME, the default, converts."""
    device = find_device(devices, query)
    return [
        device,
        *(other for other in devices if not query and other.number == system_number != device.number),
    ]


def _boot_portaudio(device_query: str | None) -> Any:
    devices = _list_devices()
    if not devices:  # Booting pyo without a device crashes the process.
        raise NoAudioError(f"no audio device was found; connect one or start JACK ({_RENDER_HINT})")
    candidates = _list_candidates(devices, device_query, pyo.pa_get_default_output())
    for candidate in candidates:
        server = pyo.Server(candidate.rate, 2, PORTAUDIO_BLOCK_SIZE, duplex=0, audio="portaudio", verbosity=0)
        server.deactivateMidi()
        server.setOutputDevice(candidate.number)
        if server.boot().getIsBooted():
            return server
    raise NoAudioError(
        f"the audio device {candidates[0].name!r} is busy or not stereo; "
        f"`oscmem doctor` lists others for --device ({_RENDER_HINT})"
    )


def _boot_portaudio_input(device_query: str | None) -> tuple[Any, int]:
    """pyo has no input-only stream, so this also opens a silent output of the same host API."""
    inputs, outputs = _list_devices(is_input=True), _list_devices()
    if not inputs:
        raise NoAudioError("no audio input was found; connect a microphone, or omit --audio-in")
    candidates = _list_candidates(inputs, device_query, pyo.pa_get_default_input())
    for device in candidates:
        channel_count = min(2, pyo.pa_get_input_max_channels(device.number))
        matching_outputs = [output for output in outputs if output.host_api == device.host_api]
        for output in sorted(matching_outputs, key=lambda output: not output.default):
            server = pyo.Server(
                device.rate, 2, PORTAUDIO_BLOCK_SIZE, 1, "portaudio", ichnls=channel_count, verbosity=0
            )
            server.deactivateMidi()
            server.setInputDevice(device.number)
            server.setOutputDevice(output.number)
            if server.boot().getIsBooted():
                return server, channel_count
    raise NoAudioError(
        f"cannot open the audio input {candidates[0].name!r}; close the program that uses it, "
        "or give another device to --audio-in"
    )
