"""What `play` and `serve` share: their options, and the start-up of the server and its child processes."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
lazy import webbrowser

import click

from oscmem.cli.options import (
    add_instrument_options,
    build_instrument,
    describe_ignored_seeds,
    parse_instrument_options,
)
from oscmem.errors import OscmemError
from oscmem.microphone.meter import LEVEL_FIELD, format_meter, handle_output_line
from oscmem.osc.protocol import DEFAULT_PORT, Command
from oscmem.runtime import priorities
from oscmem.runtime.paths import list_style_names
from oscmem.runtime.processes import SupervisedProcess, watch_stdin
lazy from oscmem.cli.resume import resume_session
lazy from oscmem.instrument.recorder import PerformanceRecorder
lazy from oscmem.server.server import OscServer
lazy from oscmem.server.terminal import Terminal
lazy from oscmem.server.transport import UdpTransport

_SYNTH_STARTUP_TIMEOUT_SECONDS = 30
"""Covers compiling the kernels at the first run, or decoding a large .sf3 file."""
_DIRECTORY = click.Path(exists=True, file_okay=False, resolve_path=True)
_PORT_RANGE = click.IntRange(0, 65535)
_SERVER_OPTIONS = (
    click.Option(
        ["--port"], type=_PORT_RANGE, default=DEFAULT_PORT, show_default=True, help="0 selects a free port."
    ),
    click.Option(["--host"], default="127.0.0.1", show_default=True, help="0.0.0.0 accepts other machines."),
    click.Option(["--send"], multiple=True, metavar="HOST:PORT", help="Send events here without /subscribe."),
    click.Option(["--library"], type=_DIRECTORY, help="The directory from which other machines may seed."),
    click.Option(["--dashboard"], is_flag=True, help="Open the dashboard in a browser."),
    click.Option(["--resume"], is_flag=True, help="Restore the last run. Seeds and flags given here win."),
    click.Option(["--record"], type=click.Path(path_type=Path), help="Record the set for render --replay."),
    click.Option(["--midi-out"], metavar="NAME", help="A MIDI output port; `virtual` creates one."),
    click.Option(["--midi-in"], metavar="NAME", help="A MIDI input port; `virtual` creates one."),
    click.Option(
        ["--audio-in"],
        is_flag=False,
        flag_value="",
        metavar="[DEVICE]",
        help="Listen to one voice or instrument on an audio input, by name or number.",
    ),
    click.Option(["--link"], is_flag=True, help="Join an Ableton Link session."),
    click.Option(["--until-stdin-closes"], is_flag=True, help="Exit with the program that started this one."),
)


def add_server_options(command: click.Command) -> click.Command:
    command.params += _SERVER_OPTIONS
    return add_instrument_options(command)


def run_session(options: dict[str, Any], synth_arguments: list[str] | None) -> None:
    """Serve until Ctrl-C. With `synth_arguments`, also start the synth process and begin playing."""
    server_options = {str(option.name): options.pop(str(option.name)) for option in _SERVER_OPTIONS}
    arguments = parse_instrument_options(options)
    _check_audio_input(server_options["audio_in"] or "")
    with ExitStack() as stack:
        terminal = stack.enter_context(closing(Terminal()))
        transport = UdpTransport(server_options["host"], server_options["port"])
        stack.enter_context(transport.socket)
        for destination in server_options["send"]:
            transport.add_destination(destination)

        def start_process(
            name: str, flags: list[str], on_ready: Any = lambda _: None, on_line: Any = terminal.print_warning
        ) -> SupervisedProcess:
            flags = ["--server", transport.local_address, *flags]
            return stack.enter_context(closing(SupervisedProcess(name, flags, on_line, on_ready)))

        # The synth starts first, so that it loads in parallel with the networks.
        synth = None if synth_arguments is None else start_process("synth", synth_arguments)
        server = _create_server(stack, arguments, server_options, transport, terminal)
        if port_arguments := _get_port_arguments(server_options):
            start_process("ports", port_arguments)
        if (device := server_options["audio_in"]) is not None:
            flags = [flag for flag in synth_arguments or () if flag.startswith("--backend=")]
            on_line = partial(handle_output_line, server.extra_status, terminal.print_warning)
            start_process("microphone", [f"--device={device}", *flags], on_line=on_line)
        if server_options["dashboard"]:
            start_process("dashboard", [], lambda url: _open_dashboard(url, terminal))
        _print_greeting(server, terminal, will_play=bool(synth), has_dashboard=server_options["dashboard"])
        terminal.format_status = lambda: _format_status(server)
        if synth:
            _start_daemon_thread(lambda: _start_playback_after(synth, server))
        _install_shutdown_handlers(server, server_options["until_stdin_closes"])
        priorities.configure_timing_thread()
        server.run()


def _check_audio_input(device: str) -> None:
    """Reject a seed that follows a bare `--audio-in`, which click parses as that flag's value."""
    if os.path.isfile(device) or device in list_style_names():
        raise OscmemError(f"{device} is a seed, not an audio input; write seeds before --audio-in")


def _create_server(
    stack: ExitStack,
    arguments: dict[str, Any],
    server_options: dict[str, Any],
    transport: UdpTransport,
    terminal: Terminal,
) -> OscServer:
    instrument = build_instrument(arguments, terminal.print_warning, is_live=True)
    if server_options["resume"]:
        resume_session(instrument, transport.port, arguments, terminal.print_warning)
    if advice := describe_ignored_seeds(instrument, arguments):
        terminal.print_warning(advice)  # Not an error: the user can select another model while it runs.
    recorder = None
    if server_options["record"]:
        recorder = stack.enter_context(
            closing(PerformanceRecorder(server_options["record"], instrument, terminal.print_warning))
        )
    return OscServer(
        instrument,
        transport,
        terminal.print_warning,
        terminal.record_events,
        server_options["library"],
        recorder,
    )


def _get_port_arguments(server_options: dict[str, Any]) -> list[str]:
    """Return the arguments of the MIDI and Link process, or none if it is not needed."""
    port_names = {"--midi-out": server_options["midi_out"], "--midi-in": server_options["midi_in"]}
    flags = [f"{flag}={name}" for flag, name in port_names.items() if name]
    return [*flags, "--link"] if server_options["link"] else flags


def _start_playback_after(synth: SupervisedProcess, server: OscServer) -> None:
    synth.startup_finished.wait(_SYNTH_STARTUP_TIMEOUT_SECONDS)
    server.local_commands.append(Command("start"))


def _open_dashboard(url: str, terminal: Terminal) -> None:
    terminal.print_message(f"Dashboard: {url}")
    _start_daemon_thread(lambda: webbrowser.open(url))


def _print_greeting(server: OscServer, terminal: Terminal, will_play: bool, has_dashboard: bool) -> None:
    instrument, transport = server.instrument, server.transport
    style = f"{instrument.engine.memory.style.name} in {instrument.key}, {instrument.metre}"
    terminal.print_message(f"oscmem is listening on {transport.host}:{transport.port}, seeded with {style}.")
    hints = [] if will_play or instrument.engine.running else ["Send /oscmem/start to play."]
    if not has_dashboard:
        hints.append("--dashboard shows knobs and the network.")
    terminal.print_message(" ".join([*hints, "Ctrl-C ends."]))


def _format_status(server: OscServer) -> str:
    engine, client_count = server.instrument.engine, len(server.transport.subscribers)
    position = f"bar {engine.conductor.bar}" if engine.running else "stopped"
    controls = f"{engine.clock.tempo:.0f} bpm | voltage {engine.settings.shared['voltage']:.2f}"
    if (level_db := server.extra_status.get(LEVEL_FIELD)) is not None:
        controls += f" | {format_meter(level_db)}"
    return f"{position} | {controls} | {client_count} client{'s' * (client_count != 1)} |"


def _start_daemon_thread(task: Callable[[], object]) -> None:
    threading.Thread(target=task, daemon=True).start()


def _install_shutdown_handlers(server: OscServer, until_stdin_closes: bool) -> None:
    def handle_signal(signal_number: int, _: object) -> None:
        server.request_shutdown(is_interrupt=signal_number == signal.SIGINT)

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        # Under nohup, SIGHUP is ignored and must stay ignored.
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
            signal.signal(number, handle_signal)
    if until_stdin_closes:
        watch_stdin(server.request_shutdown)
