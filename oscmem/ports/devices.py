"""Listing and opening MIDI ports, through supriya-midi (a binding of RtMidi)."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Literal

lazy import supriya_midi

from oscmem.errors import OscmemError, format_extra_remedy
from oscmem.runtime.libraries import preload_audio_libraries

type PortDirection = Literal["in", "out"]

VIRTUAL_PORT_NAME = "virtual"
DRAIN_SECONDS = 0.1
"""The delay before a port closes. An output delivers its final note-offs in it, and an input's last callback
returns: closing cancels the MIDI thread, which aborts the process if that thread is running Python code."""
POLL_INTERVAL_SECONDS = 0.25
_CLIENT_NAME = "oscmem"
_PLATFORM_APIS = {"darwin": ["MACOSX_CORE"], "win32": ["WINDOWS_MM"]}
_LINUX_APIS = ["LINUX_ALSA", "UNIX_JACK"]
"""Members of `RtMidiAPI`. They are listed because RtMidi's own list includes a dummy API without ports."""


def list_port_names(direction: PortDirection) -> list[str]:
    with ExitStack() as cleanup:
        return [name for client in _create_clients(direction, cleanup) for name in client.get_ports()]


class MidiPort:
    """The port whose name is or contains `query`, or a new one for `virtual`. `cleanup` closes it."""

    def __init__(self, direction: PortDirection, query: str, cleanup: ExitStack) -> None:
        self._direction, self._query, self._own_name = direction, query, f"{_CLIENT_NAME} {direction}"
        self._callback: Callable[[list[int]], None] | None = None
        self._name: str | None = None
        """The name of the open port, or None while its device is unplugged."""
        self._poll_time = -math.inf
        clients = _create_clients(direction, cleanup)
        try:
            if query.lower() == VIRTUAL_PORT_NAME:
                self._client, self._name = clients[0].open_virtual_port(self._own_name), query
                self._poll_time = math.inf
            else:
                ports = [(name, client) for client in clients for name in client.get_ports()]
                self._name, self._client = ports[
                    find_port_index([name for name, _ in ports], query, direction)
                ]
                self._client.open_port(self._client.get_ports().index(self._name), self._own_name)
        except NotImplementedError as error:
            raise OscmemError(
                "Windows has no virtual MIDI ports; create a port with loopMIDI and pass its name"
            ) from error
        except supriya_midi.RtMidiError as error:
            raise OscmemError(
                f"cannot open MIDI port {query!r} ({error}); close any other program that uses it"
            ) from error
        cleanup.callback(self._client.close_port)
        cleanup.callback(time.sleep, DRAIN_SECONDS)

    def send_message(self, message: list[int]) -> None:
        if self._name:
            with suppress(supriya_midi.RtMidiError):  # It has been unplugged since the last poll.
                self._client.send_message(message)

    def set_callback(self, callback: Callable[[list[int]], None] | None) -> None:
        """Pass each input message to `callback`, on the MIDI library's thread. Set None before closing."""
        self._callback = callback
        if callback:
            self._client.ignore_types(sysex=False, timing=False)
            self._client.set_callback(lambda message, *_: callback(list(message)))
        else:
            self._cancel_callback()

    def _cancel_callback(self) -> None:
        """Stop the clock messages first: cancelling crashes a call that is waiting for the GIL."""
        self._client.ignore_types(sysex=True, timing=True)
        time.sleep(DRAIN_SECONDS)
        self._client.cancel_callback()

    def poll_device(self, now: float) -> bool:
        """Close the port if its device is gone, and reopen it when it is back. Return True on a change.

        Call it on the thread that opened the port: CoreMIDI updates its list in that thread's run loop.
        """
        if now < self._poll_time:
            return False
        self._poll_time, previous_name = now + POLL_INTERVAL_SECONDS, self._name
        with suppress(OscmemError, supriya_midi.RtMidiError):  # It is absent or not ready, so it is retried.
            names = self._client.get_ports()
            if self._name in names:
                return False
            if self._name:
                self._name = None
                if self._callback:  # Windows renumbers the names, so the device can still be sending.
                    self._cancel_callback()
                    time.sleep(DRAIN_SECONDS)
                self._client.close_port()
            index = find_port_index(names, self._query, self._direction)
            self._client.open_port(index, self._own_name)
            self._name = names[index]
            if self._callback:
                self.set_callback(self._callback)
        return self._name != previous_name


def find_port_index(names: list[str], query: str, direction: PortDirection) -> int:
    """Return the index of the name that equals `query`, or else of the only one that contains it."""
    if query in names:
        return names.index(query)
    matches = [name for name in names if query.casefold() in name.casefold()]
    if len(matches) == 1:
        return names.index(matches[0])
    quantity = "more than one" if matches else "no"
    choices = ", ".join(map(repr, matches or [*names, VIRTUAL_PORT_NAME]))
    raise OscmemError(f"{quantity} MIDI {direction}put matches {query!r}; choose from {choices}")


def _create_clients(direction: PortDirection, cleanup: ExitStack) -> list[Any]:
    """Return a client, with no open port, on each MIDI API that is running."""
    preload_audio_libraries()
    try:
        client_class = supriya_midi.MidiIn if direction == "in" else supriya_midi.MidiOut
    except ImportError as error:
        reason = "" if isinstance(error, ModuleNotFoundError) else f" ({error})"
        raise OscmemError(f"MIDI ports need supriya-midi{reason}; {format_extra_remedy('midi')}") from error
    clients = []
    for api_name in _PLATFORM_APIS.get(sys.platform, _LINUX_APIS):
        with suppress(RuntimeError, supriya_midi.RtMidiError):
            client = client_class(supriya_midi.RtMidiAPI[api_name], _CLIENT_NAME)
            cleanup.callback(client.delete)  # JACK treats an undeleted client as crashed, and drops audio.
            client.get_port_count()  # A missing JACK server is reported here, not by the constructor.
            clients.append(client)
    if not clients:
        raise OscmemError("no MIDI system is running; load ALSA's sequencer (modprobe snd-seq) or start JACK")
    return clients
