"""The program, volume, pan and sustain pedal of a MIDI channel, applied to its notes."""

from collections import defaultdict

import numpy as np

from oscmem.files import smf
from oscmem.music import midi_protocol as midi
from oscmem.music.score import NoteArray, Part, decode_pan
from oscmem.storage.state import Array

_DEFAULT_VOLUME, _DEFAULT_EXPRESSION = 100, 127
_MPE_CONFIGURATION = {smf.RPN_HIGH: 0, smf.RPN_LOW: 6}
_MPE_MEMBER_DIRECTIONS = {0: 1, 15: -1}
"""By manager channel: the lower zone counts up from channel 1, and the upper zone down from channel 16."""


class ChannelControllers:
    """The controller events of a file, by port and channel. An event applies to every track on its channel.

    The exception is a track that sends a controller itself: exports from a DAW put all tracks on channel 1.
    """

    def __init__(self, rows: Array, beats: Array, ports: Array) -> None:
        """`rows` is `DecodedMidi.controllers`, `beats` is parallel to it, and `ports` is by track."""
        self._rows, self._beats, self._ports = rows, beats, ports
        self._indices: dict[tuple[int, int, int], Array] = {}
        if len(rows):
            keys = (ports[rows[:, smf.TRACK]] * 16 + rows[:, smf.CHANNEL]) * 256 + rows[:, smf.CONTROLLER]
            order = np.lexsort((beats, keys))
            unique_keys, starts = np.unique(keys[order], return_index=True)
            for key, indices in zip(unique_keys.tolist(), np.split(order, starts[1:]), strict=True):
                self._indices[key >> 12, key >> 8 & 15, key & 255] = indices

    def _get_events(self, track: int, channel: int, controller: int) -> tuple[Array, Array] | None:
        indices = self._indices.get((int(self._ports[track]), channel, controller))
        if indices is None:
            return None
        is_own = self._rows[indices, smf.TRACK] == track
        indices = indices[is_own] if is_own.any() else indices
        return self._beats[indices], self._rows[indices, smf.VALUE]

    def find_typical_value(self, track: int, channel: int, controller: int, beats: Array) -> int | None:
        """Return the value that is in effect at most of `beats`, or None if `controller` is never sent."""
        if not (events := self._get_events(track, channel, controller)):
            return None
        values = events[1][np.maximum(events[0].searchsorted(beats, "right") - 1, 0)]
        if controller in (smf.PROGRAM, smf.BANK):
            return int(np.bincount(values).argmax())
        return int(np.sort(values)[len(values) // 2])

    def find_mpe_managers(self) -> dict[int, int]:
        """Return the manager channel for each member channel of the MPE zones that the file configures."""
        managers: dict[int, int] = {}
        if not any(controller == smf.RPN_LOW for _, _, controller in self._indices):
            return managers
        rows = self._rows[np.isin(self._rows[:, smf.CONTROLLER], smf.PARAMETER_CONTROLLERS)]
        parameters: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for _, channel, _, controller, value in rows.tolist():
            if controller in (smf.RPN_LOW, smf.RPN_HIGH):
                parameters[channel][controller] = value
            elif controller != smf.DATA_ENTRY:
                parameters[channel].clear()
            elif channel in _MPE_MEMBER_DIRECTIONS and parameters[channel] == _MPE_CONFIGURATION:
                step = _MPE_MEMBER_DIRECTIONS[channel]
                managers |= {channel + step * index: channel for index in range(1, min(value, 15) + 1)}
        return managers

    def build_part(self, track: int, channel: int, notes: NoteArray) -> Part:
        """Return an unnamed part of `notes` with the channel's sound and pedal."""
        if not self._indices:
            return Part(notes)
        program, volume, pan = (
            self.find_typical_value(track, channel, controller, notes.onsets)
            for controller in (smf.PROGRAM, midi.CHANNEL_VOLUME, midi.PAN)
        )
        # A swell starts from silence, so the level of a note is taken at its middle.
        middles = (notes.onsets + notes.ends) / 2
        if volume == 0:
            volume = self.find_typical_value(track, channel, midi.CHANNEL_VOLUME, middles)
        expression = self.find_typical_value(track, channel, midi.EXPRESSION, middles)
        level = (_DEFAULT_VOLUME if volume is None else volume) / 127
        level *= (_DEFAULT_EXPRESSION if expression is None else expression) / 127
        pan_position = 0.0 if pan is None else decode_pan(pan)
        part = Part(notes, program=program, volume=level, pan=pan_position)
        if events := self._get_events(track, channel, midi.SUSTAIN_PEDAL):
            part = part._replace(pedal=_find_pedal_spans(*events, float(notes.ends.max())))
        return part


def _find_pedal_spans(beats: Array, values: Array, end_beat: float) -> Array:
    """Return rows of (down, up). A pedal that is never released goes up at `end_beat`."""
    changes = beats[np.diff(values >= midi.MIN_SWITCH_ON_VALUE, prepend=False)]
    if len(changes) % 2:
        changes = np.append(changes, max(end_beat, changes[-1]))
    return changes.reshape(-1, 2)
