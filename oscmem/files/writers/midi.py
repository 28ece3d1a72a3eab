"""A type 1 Standard MIDI File: a conductor track, then a track for each voice.

The tempo map follows the clock, so bar lines coincide with the performed beats. Each note's tick is computed
from its time: without groove it is exactly on the grid, and groove appears as an offset from the grid.
"""

import math
import sys
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from oscmem.controls import ControlValue
from oscmem.controls.voice_controls import VoiceControls
from oscmem.events import Event
from oscmem.files.smf import META_KEY_SIGNATURE, META_PORT, META_TEMPO, META_TRACK_NAME
from oscmem.files.writers.midi_bytes import (
    META_MARKER,
    TimedMessage,
    encode_file,
    encode_meta,
    encode_time_signature,
)
from oscmem.files.writers.notation import InitialControls, format_voice_name, get_first_instruments
from oscmem.files.writers.timeline import Timeline, TimelineAnchor, get_field_array
from oscmem.music import Key, Metre
from oscmem.music import midi_protocol as midi
from oscmem.music.midi_encoder import MIDI_CONTROLS, MidiEncoder
from oscmem.runtime.garbage_collection import pause_garbage_collection
from oscmem.storage.state import Array

TICKS_PER_BEAT = 960
TEMPO_TOLERANCE_SECONDS = 2e-4
"""Beats within this distance of a constant tempo share one tempo event."""
SNAP_TOLERANCE_SECONDS = 5e-4
"""A note within this distance of its notated beat is quantised to it."""
_RELEASE_TICKS = 2 * TICKS_PER_BEAT
_MAX_RELEASE_SECONDS = 5.0
"""Control changes later than this after the last note are left out."""
_MAX_BEAT_MICROSECONDS = 0xFFFFFF

type _TimedChange = tuple[int, str, ControlValue]
"""An absolute tick, the address of a control and its value."""


@pause_garbage_collection()
def write_midi(
    events: Sequence[Event], path: Path, *, key: Key, metre: Metre, voices: InitialControls
) -> None:
    """Write `events` from the bar line before the first one. Sections and chord symbols become markers."""
    timeline = Timeline(events, metre)
    instruments = get_first_instruments(timeline, voices)
    messages = _VoiceTracks(timeline, voices).encode_performance(list(instruments))
    tracks = [list(_iter_conductor_messages(timeline, key))]
    for (voice, port), track_messages in sorted(messages.items()):
        name = encode_meta(META_TRACK_NAME, format_voice_name(voice, instruments[voice]).encode())
        tracks.append([(0, name), (0, encode_meta(META_PORT, [port])), *track_messages])
    path.write_bytes(encode_file(tracks, TICKS_PER_BEAT))


def _to_tick(position: float) -> int:
    return max(0, round(position * TICKS_PER_BEAT))


def _to_ticks(positions: Array) -> Array:
    return np.rint(positions * TICKS_PER_BEAT).astype(np.int64).clip(0)


def _iter_conductor_messages(timeline: Timeline, key: Key) -> Iterator[TimedMessage]:
    yield 0, encode_meta(META_TRACK_NAME, b"oscmem")
    yield 0, encode_meta(META_KEY_SIGNATURE, [key.fifths % 256, key.mode == "minor"])
    previous_metre = None
    for start, metre in timeline.build_bars(timeline.get_notated_positions(timeline.notes).max(initial=0)):
        if metre != previous_metre:
            yield _to_tick(start), encode_time_signature(metre)
        previous_metre = metre
    yield from _iter_tempo_messages(timeline.anchors)
    for position, section in timeline.pair_with_positions(timeline.sections):
        text = f"[{section.name}]"  # In brackets, since `A` and `B` are also chord symbols.
        yield _to_tick(position), encode_meta(META_MARKER, text.encode())
    for position, chord in timeline.pair_with_positions(timeline.chords):
        yield _to_tick(position), encode_meta(META_MARKER, chord.symbol.encode())


def _iter_tempo_messages(anchors: Sequence[TimelineAnchor]) -> Iterator[TimedMessage]:
    """Compute each tempo from the file's accumulated time, so that rounding errors do not accumulate."""
    first, second = anchors[:2]
    seconds_per_beat = (second.time - first.time) / (second.position - first.position)
    tick, time, previous_beat_us = 0, first.time - first.position * seconds_per_beat, None
    for segment_end in _iter_tempo_breakpoints(anchors):
        beats = (_to_tick(segment_end.position) - tick) / TICKS_PER_BEAT
        if beats > 0:
            beat_us = min(_MAX_BEAT_MICROSECONDS, max(1, round(1e6 * (segment_end.time - time) / beats)))
            if beat_us != previous_beat_us:
                yield tick, encode_meta(META_TEMPO, beat_us.to_bytes(3))
            tick, time, previous_beat_us = (
                _to_tick(segment_end.position),
                time + beats * beat_us / 1e6,
                beat_us,
            )


def _iter_tempo_breakpoints(anchors: Sequence[TimelineAnchor]) -> Iterator[TimelineAnchor]:
    """Yield the last anchor of each run that one constant tempo fits within `TEMPO_TOLERANCE_SECONDS`."""
    start, min_seconds_per_beat, max_seconds_per_beat = anchors[0], -math.inf, math.inf
    for previous, anchor in pairwise(anchors):
        if (
            not min_seconds_per_beat
            <= (anchor.time - start.time) / (anchor.position - start.position)
            <= max_seconds_per_beat
        ):
            yield previous
            start, min_seconds_per_beat, max_seconds_per_beat = previous, -math.inf, math.inf
        seconds, beats = anchor.time - start.time, anchor.position - start.position
        min_seconds_per_beat = max(min_seconds_per_beat, (seconds - TEMPO_TOLERANCE_SECONDS) / beats)
        max_seconds_per_beat = min(max_seconds_per_beat, (seconds + TEMPO_TOLERANCE_SECONDS) / beats)
    yield anchors[-1]


class _VoiceTracks:
    """Runs a `MidiEncoder` over a performance, and collects its messages by voice and port."""

    def __init__(self, timeline: Timeline, voices: InitialControls) -> None:
        self._timeline, self._controls = timeline, VoiceControls(voices)
        self._encoder = MidiEncoder(
            self._controls.voices, self._add_message, _RELEASE_TICKS, has_one_port=False
        )
        self._messages: dict[tuple[int, int], list[TimedMessage]] = defaultdict(list)
        self._tick = 0
        self._onset_ticks: dict[tuple[int, int, int], int] = {}
        self._latest_offs: dict[tuple[int, int, int], tuple[int, int, int]] = {}
        """By (port, channel, note number): the voice, track index and tick of the latest note-off."""

    def encode_performance(self, voice_numbers: Sequence[int]) -> dict[tuple[int, int], list[TimedMessage]]:
        encoder, changes = self._encoder, deque(self._list_changes())
        while changes and not changes[0][0]:
            self._controls.apply_change(*changes.popleft()[1:])
        for voice in voice_numbers:
            encoder.prepare_voice(voice)
        for (tick, voice, pitch), (velocity, end_tick) in _list_notes(self._timeline):
            if tick != self._tick:
                self._apply_changes(changes, tick)
                self._advance_to_tick(tick)
            encoder.start_note(voice, pitch, velocity, tick, end_tick)
        self._apply_changes(changes, sys.maxsize)
        self._advance_to_tick(sys.maxsize)
        return self._messages

    def _list_changes(self) -> list[_TimedChange]:
        notes = self._timeline.notes
        end_times = get_field_array(notes, "time") + get_field_array(notes, "duration")
        end_time = end_times.max(initial=-math.inf) + _MAX_RELEASE_SECONDS
        changes = [
            change
            for change in self._timeline.values
            if change.name.rpartition("/")[2] in MIDI_CONTROLS and change.time < end_time
        ]
        ticks = _to_ticks(self._timeline.get_positions(get_field_array(changes, "time"))).tolist()
        return [(tick, change.name, change.value) for tick, change in zip(ticks, changes, strict=True)]

    def _apply_changes(self, changes: deque[_TimedChange], last_tick: int) -> None:
        while changes and changes[0][0] <= last_tick:
            tick, path, value = changes.popleft()
            self._advance_to_tick(tick)
            for index in self._controls.apply_change(path, value)[1]:
                self._encoder.update_voice(index + 1)

    def _advance_to_tick(self, tick: int) -> None:
        encoder = self._encoder
        while (end := encoder.next_end_time) <= tick:
            self._tick = int(end)
            encoder.end_notes(end)
        self._tick = tick

    def _add_message(self, voice: int, port: int, data: list[int]) -> None:
        track, tick, status = self._messages[voice, port], self._tick, data[0] & midi.STATUS_MASK
        if status == midi.NOTE_OFF:
            self._latest_offs[port, data[0] & midi.CHANNEL_MASK, data[1]] = voice, len(track), tick
        elif status == midi.NOTE_ON:
            key = port, data[0] & midi.CHANNEL_MASK, data[1]
            if (off := self._latest_offs.get(key)) and off[0] != voice and off[2] == tick:
                # Tracks have no order within a tick, so the other voice's note-off could end this note.
                other_track = self._messages[off[0], port]
                other_track[off[1]] = max(self._onset_ticks[key], tick - 1), other_track[off[1]][1]
            self._onset_ticks[key] = tick
        track.append((tick, bytes(data)))


def _list_notes(timeline: Timeline) -> list[tuple[tuple[int, int, float], tuple[int, int]]]:
    """Return ((tick, voice, pitch), (velocity, end tick)) for each note that can sound, in order of ticks."""
    notes = timeline.notes
    times, notated = get_field_array(notes, "time"), timeline.get_notated_positions(notes)
    is_on_grid = timeline.get_positions(times - SNAP_TOLERANCE_SECONDS) <= notated
    is_on_grid &= notated <= timeline.get_positions(times + SNAP_TOLERANCE_SECONDS)
    ticks = _to_ticks(np.where(is_on_grid, notated, timeline.get_positions(times)))
    end_ticks = _to_ticks(timeline.get_positions(times + get_field_array(notes, "duration"))).clip(ticks + 1)
    # Of the notes of one tick, voice and pitch, only the last can sound.
    notes_by_onset = {
        (tick, note.voice, note.pitch): (note.velocity, end_tick)
        for tick, end_tick, note in zip(ticks.tolist(), end_ticks.tolist(), notes, strict=True)
    }
    return sorted(notes_by_onset.items(), key=lambda item: item[0][0])
