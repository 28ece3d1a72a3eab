"""MIDI input: translates notes, controllers and clock into requests to the server."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from oscmem.controls import CONTROLS, Control, ControlValue
from oscmem.errors import OscmemError
from oscmem.music import midi_protocol as midi
from oscmem.osc import protocol
from oscmem.osc.client import RequestSender, ServerReply

STATUS_INTERVAL_SECONDS = 0.25
"""How often the controller map is requested, which a preset can change."""


class ControllerTarget(NamedTuple):
    path: str
    """Such as `voice/2/pan`."""
    control: Control


def parse_controller_map(entries: Iterable[str]) -> dict[int, ControllerTarget]:
    """Return the target of each controller number, from entries such as `74=voltage`."""
    targets = {}
    for entry in entries:
        number, _, path = (field.strip() for field in entry.partition("="))
        if not (path and number.isdecimal() and len(number) <= 3 and int(number) <= midi.MAX_CONTROLLER):
            raise OscmemError(
                f"invalid controller mapping {entry[:40]!r}; expected a controller number "
                f"from 0 to {midi.MAX_CONTROLLER} and a control, like 74=voltage"
            )
        control = CONTROLS.get(protocol.parse_command(path).name)
        if control is None or not control.is_mappable:
            raise OscmemError(f"a controller cannot set {path}; choose a control with a range or a list")
        targets[int(number)] = ControllerTarget(path, control)
    return targets


def scale_controller_value(control: Control, value: int) -> ControlValue:
    """Map `value` (0 to 127) onto the range or choices of `control`, with 64 at the exact centre."""
    if control.choices:
        return control.choices[value * len(control.choices) // 128]
    fraction = value / 128 if value <= 64 else 0.5 + (value - 64) / 126
    return control.coerce_value(control.low + fraction * (control.high - control.low))


class MidiInput:
    """Accepts messages on every channel. `handle_message` runs on the MIDI library's thread."""

    def __init__(self, send_requests: RequestSender, controllers: Mapping[int, ControllerTarget]) -> None:
        """`controllers` take precedence over the map of the server's preset."""
        self._send_requests, self._own_controllers = send_requests, controllers
        self._controllers = controllers
        self._status_time = -math.inf
        self._held_keys: set[tuple[int, int]] = set()
        """(pitch, channel from 1)."""
        self._is_pedal_down = False
        self._follows_clock = True
        self._next_tick = 0
        """It also advances while stopped, because the ticks still carry the tempo."""
        self._resume_tick = 0
        self._is_playing = self._is_start_pending = False

    def handle_message(self, message: list[int], now: float) -> None:
        status, *data = message
        channel = (status & midi.CHANNEL_MASK) + 1
        match status & midi.STATUS_MASK, data:
            case midi.NOTE_ON, [pitch, velocity] if velocity:
                self._held_keys.add((pitch, channel))
                self._send_requests(("listen", pitch, velocity, channel), at=now)
            case midi.NOTE_ON | midi.NOTE_OFF, [pitch, _]:
                self._held_keys.discard((pitch, channel))
                self._send_requests(("listen", pitch, 0, channel), at=now)
            case midi.CONTROL_CHANGE, [midi.ALL_SOUND_OFF | midi.ALL_NOTES_OFF, _]:
                self.close()
            case midi.CONTROL_CHANGE, [number, value] if target := self._controllers.get(number):
                path, control = target
                self._send_requests((path, scale_controller_value(control, value)))
            case midi.CONTROL_CHANGE, [midi.SUSTAIN_PEDAL, value]:
                if (is_down := value >= midi.MIN_SWITCH_ON_VALUE) != self._is_pedal_down:
                    self._is_pedal_down = is_down
                    self._send_requests(("sustain", int(is_down)), at=now)
            case midi.SYSTEM, _ if self._follows_clock:
                self._handle_transport(status, data, now)

    def handle_reply(self, reply: ServerReply) -> None:
        match reply.name, reply.args:
            case "value", ["midi_clock", mode]:
                self._follows_clock = mode in ("in", "both")
            case "found", _:
                self._status_time = -math.inf
            case "status", ["cc", str(entries)]:
                self._controllers = {**parse_controller_map(entries.split()), **self._own_controllers}

    def process_due(self, now: float) -> float:
        if now >= self._status_time:
            self._status_time = now + STATUS_INTERVAL_SECONDS
            self._send_requests(("status",))
        return self._status_time

    def close(self) -> None:
        """Release the keys and the pedal. Otherwise the server would treat the player as still playing."""
        keys, self._held_keys = self._held_keys, set()
        was_pedal_down, self._is_pedal_down = self._is_pedal_down, False
        releases = [("listen", pitch, 0, channel) for pitch, channel in sorted(keys)]
        self._send_requests(*releases, *[("sustain", 0)] * was_pedal_down)

    def _handle_transport(self, status: int, data: list[int], now: float) -> None:
        match status, data:
            case midi.TICK, _:
                sync = ("sync", self._next_tick / midi.TICKS_PER_BEAT)
                self._send_requests(
                    *([("stop",), sync, ("start",)] if self._is_start_pending else [sync]), at=now
                )
                self._next_tick += 1
                self._is_start_pending = False
            case midi.START | midi.CONTINUE, _:  # Playback begins on the next tick.
                self._next_tick = 0 if status == midi.START else self._resume_tick
                self._is_playing = self._is_start_pending = True
            case midi.STOP, _:
                if self._is_playing:
                    self._resume_tick = self._next_tick
                self._is_playing = self._is_start_pending = False
                self._send_requests(("stop",))
            case midi.SONG_POSITION, [low_bits, high_bits]:
                self._next_tick = self._resume_tick = (high_bits * 128 + low_bits) * midi.TICKS_PER_SIXTEENTH
