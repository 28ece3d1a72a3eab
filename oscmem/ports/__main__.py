"""Connect MIDI ports and Ableton Link to a server, until stdin closes or SIGINT or SIGTERM arrives.

Prints `ready`, or one line of error, on stdout.
"""

import argparse
import json
import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Any, Protocol

from oscmem.errors import OscmemError
from oscmem.osc.client import OscRequest, ServerConnection, ServerReply
from oscmem.osc.protocol import DEFAULT_PORT
from oscmem.ports.devices import MidiPort, list_port_names
from oscmem.ports.link_peer import LinkPeer
from oscmem.ports.loopback import LoopbackFilter
from oscmem.ports.midi_in import MidiInput, parse_controller_map
from oscmem.ports.midi_out import MidiClockOutput, MidiNoteOutput
from oscmem.runtime import priorities
from oscmem.runtime.processes import create_shutdown_event

_MAX_WAIT_SECONDS = 0.05


class PortDriver(Protocol):
    """Times are in seconds of `time.perf_counter`."""

    def handle_reply(self, reply: ServerReply) -> None: ...

    def process_due(self, now: float) -> float:
        """Do the work that is due at `now`, and return the time at which more is due."""

    def close(self) -> None: ...


class _DeviceMonitor:
    """A driver that calls `on_change` when the device of `port` is unplugged or plugged in again."""

    def __init__(self, port: MidiPort, on_change: Callable[[], None]) -> None:
        self._port, self._on_change = port, on_change

    def handle_reply(self, reply: ServerReply) -> None:
        pass

    def process_due(self, now: float) -> float:
        if self._port.poll_device(now):
            self._on_change()
        return math.inf

    def close(self) -> None:
        pass


def main() -> int:
    options = _build_parser().parse_args()
    if options.list:
        print(json.dumps(_describe_ports()))
        return 0
    shutdown = create_shutdown_event()
    with ExitStack() as cleanup:
        try:
            connection = _open_connection(options)
            cleanup.callback(connection.close)
            drivers = _create_drivers(options, connection, cleanup)
        except OscmemError as error:
            print(error, flush=True)
            return 1
        priorities.configure_timing_thread()
        print("ready", flush=True)
        while not shutdown.is_set():
            now = time.perf_counter()
            deadline = min([now + _MAX_WAIT_SECONDS, *(driver.process_due(now) for driver in drivers)])
            for reply in connection.receive_replies(deadline - time.perf_counter()):
                for driver in drivers:
                    driver.handle_reply(reply)
    return 0


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m oscmem.ports", description=__doc__)
    parser.add_argument("--server", default=f"127.0.0.1:{DEFAULT_PORT}", metavar="HOST:PORT")
    parser.add_argument("--midi-out", metavar="NAME", help="part of a port's name, or `virtual`")
    parser.add_argument("--midi-in", metavar="NAME", help="part of a port's name, or `virtual`")
    parser.add_argument("--link", action="store_true", help="join an Ableton Link session")
    parser.add_argument("--cc", nargs="+", action="extend", default=[], metavar="NUMBER=CONTROL")
    parser.add_argument("--list", action="store_true", help="print the ports as JSON")
    return parser


def _describe_ports() -> dict[str, Any]:
    description = {"midi_in": [], "midi_out": [], "link": find_spec("link") is not None, "problem": None}
    try:
        return description | {"midi_in": list_port_names("in"), "midi_out": list_port_names("out")}
    except OscmemError as error:
        return description | {"problem": str(error)}


def _open_connection(options: argparse.Namespace) -> ServerConnection:
    topics = ["tempo", "position", "state", *(["notes"] if options.midi_out else [])]
    requests: list[OscRequest] = [("midi_clock",), ("subscribe", 0, "ahead", *topics)]
    return ServerConnection(options.server, [("status",), *requests] if options.link else requests)


def _create_drivers(
    options: argparse.Namespace, connection: ServerConnection, cleanup: ExitStack
) -> list[PortDriver]:
    controllers = parse_controller_map(options.cc)
    drivers: list[PortDriver] = []
    loopback = None
    if options.midi_out:
        output_port = MidiPort("out", options.midi_out, cleanup)
        loopback = LoopbackFilter(output_port.send_message) if options.midi_in else None
        send_message = (loopback or output_port).send_message
        outputs: list[PortDriver] = [
            MidiClockOutput(send_message),
            MidiNoteOutput(send_message, connection.send_requests),
        ]

        def restart_outputs() -> None:
            for output in outputs:
                output.handle_reply(ServerReply("reopened", [], time.perf_counter()))

        drivers += [*outputs, _DeviceMonitor(output_port, restart_outputs)]
    if options.midi_in:
        input_port = MidiPort("in", options.midi_in, cleanup)
        midi_input = MidiInput(connection.send_requests, controllers)

        def handle_message(message: list[int]) -> None:
            if not (loopback and loopback.is_echo(message)):
                midi_input.handle_message(message, time.perf_counter())

        input_port.set_callback(handle_message)
        drivers += [midi_input, _DeviceMonitor(input_port, midi_input.close)]
    if options.link:
        drivers.append(LinkPeer(connection.send_requests))
    for driver in drivers:
        cleanup.callback(driver.close)
    if options.midi_in:
        cleanup.callback(input_port.set_callback, None)  # Runs first, so that no input follows a `close`.
    return drivers


if __name__ == "__main__":
    sys.exit(main())
