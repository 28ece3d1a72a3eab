"""The pitch-class features of each pulse of a score, for the chord classifier."""

from typing import NamedTuple

import numpy as np

from oscmem.analysis.harmony.chord_classifier import LOWNESS
from oscmem.music import Metre
from oscmem.music.score import NoteArray
from oscmem.physics import nonallocating_kernel
from oscmem.storage.state import Array

STEPS_PER_PULSE = 4
SILENT = 128
"""The lowest pitch of a pitch class that does not sound."""
MAX_NOTE_PULSES = 32
"""A longer note is cut, which keeps the cost linear in the number of notes."""

_SOUNDING, _BASS, _INNER, _LOW, _STRUCK, _ON_PULSE, _FIRST_BASS, _SHARE = range(8)
_NEIGHBOUR_ROWS = (
    (0, tuple(range(8))),
    *((shift, (_SOUNDING, _BASS, _INNER, _STRUCK)) for shift in (-1, 1)),
    *((shift, (_SOUNDING, _BASS)) for shift in (-2, 2, -3, 3)),
)
"""Pairs of a distance in pulses and the rows that are taken from that pulse."""
_KEY_WINDOW_PULSES = 16
"""The last row is the mean of `_SOUNDING` over this many pulses on each side."""
_EARLY_STEPS = 0.45
"""A note that is this early belongs to the next step."""


class PulseGrid(NamedTuple):
    onsets: Array
    """Beats; the last entry is the end of the last pulse."""
    positions: Array
    """Each pulse's index in its bar."""

    @staticmethod
    def from_bars(bar_onsets: Array, metre: Metre, end_beat: float) -> PulseGrid:
        """Divide each bar into pulses. Bars of `metre` continue from the last of `bar_onsets`, or from 0."""
        last_bar = bar_onsets[-1] if len(bar_onsets) else 0.0
        later_bars = np.arange(last_bar, max(last_bar, end_beat) + 2 * metre.bar_beats, metre.bar_beats)
        bars = np.append(bar_onsets[:-1], later_bars)
        counts = np.maximum(1, np.ceil(np.diff(bars) / metre.pulse_beats - 0.25)).astype(int)
        indices = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        onsets = np.repeat(bars[:-1], counts) + indices * metre.pulse_beats
        count = max(1, int(onsets.searchsorted(end_beat)))
        return PulseGrid(onsets[: count + 1], indices[:count])


class StepRoll(NamedTuple):
    """A piano roll folded to pitch classes. Each array has the shape (step, 12)."""

    lowest_pitches: Array
    highest_pitches: Array
    note_counts: Array
    onset_counts: Array

    @staticmethod
    def from_notes(notes: NoteArray, grid: PulseGrid) -> StepRoll:
        step_count = STEPS_PER_PULSE * len(grid.positions)
        pulse_steps = STEPS_PER_PULSE * np.arange(len(grid.onsets))
        starts, ends = (np.interp(beats, grid.onsets, pulse_steps) for beats in (notes.onsets, notes.ends))
        roll = StepRoll(np.full((step_count, 12), SILENT, np.int16), *np.zeros((3, step_count, 12), np.int16))
        _draw_notes(starts, ends, notes.pitches.astype(np.int64).clip(0, 127), *roll)
        return roll


@nonallocating_kernel
def _draw_notes(
    starts: Array, ends: Array, pitches: Array, lowest: Array, highest: Array, counts: Array, onsets: Array
) -> None:
    for note in range(len(pitches)):
        pitch, first = pitches[note], min(int(starts[note] + _EARLY_STEPS), len(counts) - 1)
        stop = min(max(first + 1, int(ends[note] + 0.5)), first + STEPS_PER_PULSE * MAX_NOTE_PULSES)
        tone = pitch % 12
        onsets[first, tone] += 1
        for step in range(first, stop):
            lowest[step, tone] = min(lowest[step, tone], pitch)
            highest[step, tone] = max(highest[step, tone], pitch)
            counts[step, tone] += 1


@nonallocating_kernel
def _sum_steps(lowest: Array, highest: Array, counts: Array, onsets: Array, rows: Array) -> None:
    """Fill `rows`, shape (pulse, row, 12)."""
    share = 1 / STEPS_PER_PULSE
    for step in range(len(lowest)):
        bass, top, total = SILENT, 0, 0
        for tone in range(12):
            bass, top = min(bass, lowest[step, tone]), max(top, highest[step, tone])
            total += counts[step, tone]
        pulse, is_first = step // STEPS_PER_PULSE, step % STEPS_PER_PULSE == 0
        for tone in range(12):
            pitch = lowest[step, tone]
            if pitch == SILENT:
                continue
            rows[pulse, _SOUNDING, tone] += share
            rows[pulse, _INNER, tone] += share * (pitch < top)
            rows[pulse, _LOW, tone] += share * LOWNESS[pitch]
            rows[pulse, _SHARE, tone] += 2 * share * counts[step, tone] / total
            if pitch == bass:
                rows[pulse, _BASS, tone] += share * (0.3 + LOWNESS[pitch])
                rows[pulse, _FIRST_BASS, tone] += is_first * (0.3 + LOWNESS[pitch])
            if onsets[step, tone]:
                rows[pulse, _STRUCK, tone] = 1
                rows[pulse, _ON_PULSE, tone] += is_first


def compute_pulse_features(roll: StepRoll) -> Array:
    """Return shape (pulse, row, 12), as float32."""
    pulse_count, margin = len(roll.note_counts) // STEPS_PER_PULSE, _KEY_WINDOW_PULSES
    rows = np.zeros((pulse_count + 2 * margin, _SHARE + 1, 12), np.float32)
    _sum_steps(*roll, rows[margin:-margin])
    totals = rows[:, _SOUNDING].cumsum(axis=0, dtype=np.float64)
    surroundings = totals[2 * margin :] - totals[:pulse_count]
    surroundings = np.sqrt(surroundings / (surroundings.max(axis=1, keepdims=True) + 1e-6))
    blocks = [rows[margin + shift :][:pulse_count, indices] for shift, indices in _NEIGHBOUR_ROWS]
    return np.concatenate([*blocks, surroundings[:, None]], axis=1, dtype=np.float32)
