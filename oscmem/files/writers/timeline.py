"""Maps a performance to score positions: beats that start on a bar line and increase monotonically.

The engine's beat can start at any value, pause while stopped, and jump. `Beat` and `Tempo` events anchor it
to time, and the tempo is constant between two anchors. Across a discontinuity, the position advances by the
whole number of beats that best matches the elapsed time, which preserves the grid.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from oscmem.events import Beat, ChordChange, Event, Note, Off, Section, Tempo, Value
from oscmem.music import Metre
from oscmem.storage.state import Array

TIME_TOLERANCE_SECONDS = 1e-4
_POSITION_TOLERANCE = 1e-4
"""In beats. Positions are interpolated from times, so they are less exact than written beats."""
PLAUSIBLE_BPM_RANGE = (10, 1000)
MAX_GROOVE_BEATS = 0.5
"""A note further than this from its notated beat did not follow the clock, as with `/step`."""
MAX_BAR_BEATS = 16
_DEFAULT_BPM = 120.0
_WRITTEN_EVENT_CLASSES = frozenset((Note, Beat, Tempo, Off, ChordChange, Section, Value))
_get_position = attrgetter("position")


class TimelineAnchor(NamedTuple):
    time: float
    position: float
    offset: float
    """`position` minus the engine's beat."""


class TimelineBar(NamedTuple):
    start: float
    metre: Metre

    @property
    def end(self) -> float:
        return self.start + self.metre.bar_beats


class Timeline:
    def __init__(self, events: Sequence[Event], metre: Metre) -> None:
        written_events = [event for event in events if type(event) in _WRITTEN_EVENT_CLASSES]
        written_events.sort(key=itemgetter(0))
        markers = [event for event in written_events if type(event) is not Note]
        self._metre = metre
        self._beats = [event for event in markers if type(event) is Beat]
        self.notes = _truncate_notes(written_events)
        """In time order, truncated at each `Off`."""
        self.chords = [event for event in markers if type(event) is ChordChange]
        self.sections = [event for event in markers if type(event) is Section]
        self.values = [event for event in markers if type(event) is Value]
        anchors = _build_anchors(markers, written_events)
        self._times, self._positions, self._offsets = np.array(anchors).T.copy()
        origin = self._find_origin()
        self._positions -= origin
        self._offsets -= origin
        self.anchors = [TimelineAnchor(time, at - origin, offset - origin) for time, at, offset in anchors]
        """At least two. Times outside them are extrapolated from the first or last pair."""

    def get_positions(self, times: Array) -> Array:
        """Return the position at each of `times`, in seconds of engine time."""
        after = self._find_next_anchors(times)
        start_times, start_positions = self._times[after - 1], self._positions[after - 1]
        fractions = (times - start_times) / (self._times[after] - start_times)
        return start_positions + fractions * (self._positions[after] - start_positions)

    def get_notated_positions(self, events: Sequence[Event]) -> Array:
        """Return the position of each of `events` without its groove offset."""
        times, beats = (get_field_array(events, name) for name in ("time", "beat"))
        performed, after = self.get_positions(times), self._find_next_anchors(times)
        earlier, later = beats + self._offsets[after - 1], beats + self._offsets[after]
        positions = np.where(np.abs(later - performed) < np.abs(earlier - performed), later, earlier)
        return np.where(np.abs(positions - performed) <= MAX_GROOVE_BEATS, positions, performed)

    def pair_with_positions[T: Event](self, events: Sequence[T]) -> Iterator[tuple[float, T]]:
        """Yield the notated position of each of `events`, and the event."""
        return zip(self.get_notated_positions(events).tolist(), events, strict=True)

    def get_mean_bpm(self, start: float, end: float) -> float:
        """Return the mean tempo between the anchors that enclose the positions `start` and `end`."""
        last = len(self.anchors) - 1
        first = min(
            max(bisect_right(self.anchors, start + _POSITION_TOLERANCE, key=_get_position) - 1, 0), last - 1
        )
        final = min(
            max(bisect_left(self.anchors, end - _POSITION_TOLERANCE, key=_get_position), first + 1), last
        )
        before, after = self.anchors[first], self.anchors[final]
        return 60 * (after.position - before.position) / (after.time - before.time)

    def build_bars(self, end_position: float) -> list[TimelineBar]:
        """Return the bars up to `end_position`, at least one. `Beat` events give the metre changes."""
        bars: list[TimelineBar] = []
        start, metre = 0.0, self._metre
        for bar_line, pulse_beats in self._iter_downbeats():
            while bar_line - start > _POSITION_TOLERANCE and start < end_position - _POSITION_TOLERANCE:
                if bar_line - start <= MAX_BAR_BEATS:
                    metre = self._infer_metre(bar_line - start, pulse_beats)
                bars.append(TimelineBar(start, metre))
                start += metre.bar_beats
        while start < end_position - _POSITION_TOLERANCE or not bars:
            bars.append(TimelineBar(start, self._metre))
            start += self._metre.bar_beats
        return bars

    def _find_next_anchors(self, times: Array) -> Array:
        return self._times.searchsorted(times, "right").clip(1, len(self._times) - 1)

    def _iter_downbeats(self) -> Iterator[tuple[float, float]]:
        """Yield the position of each downbeat and the length in beats of the pulse before it."""
        last = None
        for position, beat in self.pair_with_positions(self._beats):
            if beat.pulse == 1:
                if last is None:  # Complete bars precede the first downbeat.
                    yield from ((bar_line, 0.0) for bar_line in self._get_lead_in_bar_lines(position))
                yield position, 0.0 if last is None else beat.beat - last.beat
                last = beat
            elif last is not None:
                last = beat

    def _get_lead_in_bar_lines(self, downbeat: float) -> list[float]:
        bar_beats = self._metre.bar_beats
        return [bar * bar_beats for bar in range(1, round(downbeat / bar_beats))]

    def _infer_metre(self, beats: float, pulse_beats: float) -> Metre:
        has_same_pulse = pulse_beats in (0, self._metre.pulse_beats)
        if has_same_pulse and abs(beats - self._metre.bar_beats) < _POSITION_TOLERANCE:
            return self._metre
        sixteenths = max(1, round(beats * 4))
        if sixteenths % 2:
            return Metre(sixteenths, 16)
        return Metre(sixteenths // 2, 8) if sixteenths % 4 or pulse_beats % 1 else Metre(sixteenths // 4, 4)

    def _find_origin(self) -> float:
        """Return the position of the last bar line at or before the first event."""
        first_events: list[Event] = [*self.notes[:32], *self.chords[:1], *self._beats[:1]]
        first = min(self.get_notated_positions(first_events).tolist(), default=self._positions.item(0))
        bar_line = next((at for at, beat in self.pair_with_positions(self._beats) if beat.pulse == 1), 0.0)
        bar_beats = self._metre.bar_beats
        return bar_line + bar_beats * math.floor((first - bar_line + _POSITION_TOLERANCE) / bar_beats)


def get_field_array(events: Sequence[Event], name: str) -> Array:
    """Return the field `name` of each of `events`, as floats."""
    return np.fromiter(map(attrgetter(name), events), float, len(events))


def _truncate_notes(sorted_events: Sequence[Event]) -> list[Note]:
    notes = []
    off_time = math.inf
    for event in reversed(sorted_events):
        if type(event) is Off:
            off_time = event.time
        elif type(event) is Note and event.time < off_time:
            sounding_seconds = off_time - event.time
            if sounding_seconds < event.duration:
                event = event._replace(
                    duration=sounding_seconds, length=event.length * sounding_seconds / event.duration
                )
            notes.append(event)
    return notes[::-1]


def _build_anchors(non_notes: Sequence[Event], sorted_events: Sequence[Event]) -> list[TimelineAnchor]:
    markers: list[Event] = [event for event in non_notes if isinstance(event, Beat | Tempo | Off)]
    tempos = [marker.bpm for marker in markers if isinstance(marker, Tempo)]
    if not tempos and sum(isinstance(marker, Beat) for marker in markers) < 2:
        notes = [event for event in sorted_events if isinstance(event, Note)]
        markers = [note for note in notes if note.voice == notes[0].voice]
    if not markers:
        markers = [Tempo(0.0, 0.0, _DEFAULT_BPM)]
    bpm = tempos[0] if tempos else _DEFAULT_BPM
    anchors: list[TimelineAnchor] = []
    for marker, next_marker in pairwise([*markers, None]):
        assert marker is not None
        if next_marker is None or next_marker.time - marker.time > TIME_TOLERANCE_SECONDS:
            if anchors:
                anchor, bpm = _build_next_anchor(anchors[-1], marker, bpm)
            else:
                anchor = TimelineAnchor(marker.time, marker.beat, 0.0)
            anchors.append(anchor)
        if isinstance(marker, Tempo):
            bpm = marker.bpm
    last = anchors[-1]
    return [*anchors, TimelineAnchor(last.time + 60 / bpm, last.position + 1, last.offset)]


def _build_next_anchor(last: TimelineAnchor, marker: Event, bpm: float) -> tuple[TimelineAnchor, float]:
    """Return the anchor of `marker` and the tempo between `last` and it."""
    elapsed_seconds = marker.time - last.time
    if isinstance(marker, Off):  # Its beat includes the engine's lookahead, so it is ignored.
        return TimelineAnchor(marker.time, last.position + elapsed_seconds * bpm / 60, last.offset), bpm
    beat_delta = marker.beat + last.offset - last.position
    min_bpm, max_bpm = PLAUSIBLE_BPM_RANGE
    implied_bpm = 60 * beat_delta / elapsed_seconds
    if min_bpm <= implied_bpm <= max_bpm:
        return TimelineAnchor(marker.time, marker.beat + last.offset, last.offset), implied_bpm
    shift = max(
        round(elapsed_seconds * bpm / 60 - beat_delta),
        math.floor(elapsed_seconds * min_bpm / 60 - beat_delta) + 1,
    )
    return TimelineAnchor(marker.time, last.position + beat_delta + shift, last.offset + shift), bpm
