"""Quantises notes into notated rhythm: note values, rests, ties and triplets. A division is 1/24 of a beat.

Each pulse uses the simplest grid that fits its notes exactly. If none does, as in free rhythm, it uses the
grid with the lowest sum of error and complexity cost. Notes with the same onset form a chord, which ends no
later than the next onset.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from oscmem.files.writers.timeline import TimelineBar

DIVISIONS = 24
NOTE_TYPES = {96: "whole", 48: "half", 24: "quarter", 12: "eighth", 6: "16th", 3: "32nd"}
"""The MusicXML type of each undotted length in divisions."""
_PLAIN_LENGTHS = (144, 96, 72, 48, 36, 24, 18, 12, 9, 6, 3)
_TRIPLET_LENGTHS = (16, 12, 8, 4)
_GRID_COSTS = {12: 0.0, 6: 0.7, 8: 1.4, 3: 2.5, 4: 3.0}
"""For each grid step, the complexity cost per note, expressed as an error in divisions."""
_DEFAULT_GRID_STEP = 6
_COLLISION_COST = 8
"""The cost of merging two distinct onsets into one grid position."""
_TOLERANCE_DIVISIONS = 0.01


class UnquantisedNote(NamedTuple):
    start: float
    end: float
    """`start` and `end` are in divisions."""
    pitch: int


class NotatedChord(NamedTuple):
    """One notated note, chord or rest. A rest has no `pitches`."""

    start: int
    length: int
    pitches: tuple[int, ...]
    pulse: tuple[int, int]
    """The start and end of the pulse that contains `start`."""
    is_triplet: bool
    is_tied_from_previous: bool
    is_tied_to_next: bool

    @property
    def note_type(self) -> tuple[int, bool]:
        """A key of `NOTE_TYPES`, and whether it is dotted."""
        notated_length = self.length * 3 // 2 if self.is_triplet else self.length
        return (notated_length, False) if notated_length in NOTE_TYPES else (notated_length * 2 // 3, True)


class RhythmQuantiser:
    """Quantises the notes of one voice."""

    def __init__(self, source_notes: Sequence[UnquantisedNote], bars: Sequence[TimelineBar]) -> None:
        self._bar_lines = [round(bar.start * DIVISIONS) for bar in bars] + [round(bars[-1].end * DIVISIONS)]
        self._pulse_starts = [
            pulse
            for bar, (start, end) in zip(bars, pairwise(self._bar_lines), strict=True)
            for pulse in range(start, end, round(bar.metre.pulse_beats * DIVISIONS))
        ] + self._bar_lines[-1:]
        starts, ends = defaultdict(set), defaultdict(set)
        for source_note in source_notes:
            starts[self._find_pulse(source_note.start)].add(source_note.start)
            ends[self._find_pulse(source_note.end)].add(source_note.end)
        self._grid_steps = {
            pulse: _choose_grid_step(pulse, starts[pulse], ends[pulse]) for pulse in {*starts, *ends}
        }
        self._spans = self._quantise_notes(source_notes)
        inner_onsets = (onset for onset, _, _ in self._spans if onset != self._find_pulse(onset)[0])
        self._triplet_pulses = {
            self._find_pulse(onset) for onset in inner_onsets if self._get_grid_step(onset) % 3
        }

    def build_bars(self) -> list[list[NotatedChord]]:
        """Return the notes and rests of each bar. Their lengths sum to the bar's length."""
        bars: list[list[NotatedChord]] = [[] for _ in self._bar_lines[1:]]
        for start, end, pitches in self._spans:
            for element in self._split_span(start, end, pitches):
                bars[bisect_right(self._bar_lines, element.start) - 1].append(element)
        return bars

    def _find_pulse(self, position: float) -> tuple[int, int]:
        index = min(
            max(bisect_right(self._pulse_starts, position + _TOLERANCE_DIVISIONS), 1),
            len(self._pulse_starts) - 1,
        )
        return self._pulse_starts[index - 1], self._pulse_starts[index]

    def _get_grid_step(self, position: float) -> int:
        return self._grid_steps.get(self._find_pulse(position), _DEFAULT_GRID_STEP)

    def _snap_to_grid(self, position: float) -> int:
        (first, last), step = self._find_pulse(position), self._get_grid_step(position)
        return min(last, max(first, first + step * round((position - first) / step)))

    def _quantise_notes(
        self, source_notes: Sequence[UnquantisedNote]
    ) -> list[tuple[int, int, tuple[int, ...]]]:
        """Return contiguous (start, end, pitches) spans. Rests have no pitches."""
        final_position = self._bar_lines[-1]
        latest_onset = final_position - self._get_grid_step(final_position)
        chords = defaultdict(list)
        for source_note in source_notes:
            chords[min(self._snap_to_grid(source_note.start), latest_onset)].append(source_note)
        spans: list[tuple[int, int, tuple[int, ...]]] = [(0, min(chords, default=final_position), ())]
        for start, next_start in pairwise([*sorted(chords), final_position]):
            end = max(
                start + self._get_grid_step(start),
                *(self._snap_to_grid(source_note.end) for source_note in chords[start]),
            )
            pitches = tuple(sorted({source_note.pitch for source_note in chords[start]}))
            spans += [(start, min(end, next_start), pitches), (end, next_start, ())]
        return [span for span in spans if span[0] < span[1]]

    def _split_span(self, start: int, end: int, pitches: tuple[int, ...]) -> Iterator[NotatedChord]:
        position = start
        while position < end:
            pulse = self._find_pulse(position)
            is_triplet = pulse in self._triplet_pulses
            max_length = min(end, self._bar_lines[bisect_left(self._bar_lines, position + 1)]) - position
            values = _TRIPLET_LENGTHS if is_triplet else _PLAIN_LENGTHS
            length = next(
                value
                for value in values
                if value <= max_length and self._is_legible(position, position + value)
            )
            has_pitches = bool(pitches)
            yield NotatedChord(
                position,
                length,
                pitches,
                pulse,
                is_triplet,
                has_pitches and position > start,
                has_pitches and position + length < end,
            )
            position += length

    def _is_legible(self, start: int, end: int) -> bool:
        """Return whether the span is in one pulse, or runs from a pulse start to a pulse end or mid-beat."""
        first, last = self._find_pulse(start), self._find_pulse(end - 1)
        if first == last:
            return True
        ends_at_mid_beat = last[1] - end == end - last[0] == DIVISIONS // 2
        return start == first[0] and last not in self._triplet_pulses and (end == last[1] or ends_at_mid_beat)


def _choose_grid_step(pulse: tuple[int, int], starts: set[float], ends: set[float]) -> int:
    first, last = pulse
    steps = [step for step in _GRID_COSTS if (last - first) % step == 0]
    if last - first != DIVISIONS:
        steps = [step for step in steps if step % 3 == 0]

    def compute_error(step: int, positions: set[float]) -> float:
        return sum(abs((position - first + step / 2) % step - step / 2) for position in positions)

    def compute_cost(step: int) -> float:
        distinct_onsets = {round(start - first) for start in starts}
        collision_count = len(distinct_onsets) - len({round(start / step) for start in distinct_onsets})
        return (
            compute_error(step, starts) + _GRID_COSTS[step] * len(starts) + _COLLISION_COST * collision_count
        )

    exact_steps = (step for step in steps if compute_error(step, starts | ends) < _TOLERANCE_DIVISIONS)
    return next(exact_steps, None) or min(steps, key=compute_cost)
