"""The onsets of a performance, with the evidence that each is on a beat."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.analysis.rhythm.beam_layout import ACCENT_WEIGHTS, CHORD_SPREAD_SECONDS, DURATION_RANGE_SECONDS
from oscmem.music.score import Part, merge_notes
from oscmem.physics import nonallocating_kernel
from oscmem.storage.state import Array

_NEIGHBOUR_COUNT = 6
_PEDAL_LEAD_SECONDS = 0.06
"""A pianist lifts the pedal with a new chord, or up to this long before it."""


class Onsets(NamedTuple):
    """One entry for each chord or single note."""

    start_times: Array
    """Of the first note."""
    times: Array
    """The mean over the notes."""
    features: Array
    """Shape (onset, len(ACCENT_WEIGHTS)), relative to the neighbouring onsets."""
    lowest_pitches: Array
    highest_pitches: Array

    @property
    def accents(self) -> Array:
        """In log odds of a beat."""
        return self.features @ ACCENT_WEIGHTS

    @property
    def chord_fraction(self) -> float:
        return float(np.mean(self.highest_pitches > self.lowest_pitches))


def group_onsets(parts: Sequence[Part]) -> Onsets:
    """The times of `parts` are in seconds."""
    notes = merge_notes([part.notes for part in parts])
    pedal_lifts = max((part.pedal[:, 1] for part in parts), key=len)
    is_first = np.zeros(notes.size, np.bool_)
    _mark_first_notes(notes.onsets, is_first)
    starts = np.flatnonzero(is_first)
    counts = np.diff(starts, append=notes.size)
    times = np.add.reduceat(notes.onsets, starts) / counts
    durations = notes.durations.clip(*DURATION_RANGE_SECONDS)
    lowest, highest = (reduce.reduceat(notes.pitches, starts) * 1.0 for reduce in (np.minimum, np.maximum))
    lift_onsets = times.searchsorted(pedal_lifts + _PEDAL_LEAD_SECONDS) - 1
    features = np.column_stack(
        (
            np.log(counts),
            np.log(np.maximum.reduceat(durations, starts)),
            _measure_bass(lowest),
            np.maximum.reduceat(notes.velocities, starts),
            np.bincount(lift_onsets.clip(0), minlength=len(starts)) > 0,
        )
    )
    features = np.column_stack([column - _average_neighbours(column) for column in features.T])
    return Onsets(notes.onsets[starts], times, features, lowest, highest)


@nonallocating_kernel
def _mark_first_notes(times: Array, is_first: Array) -> None:
    start_time = -np.inf
    for note in range(len(times)):
        if times[note] - start_time > CHORD_SPREAD_SECONDS:
            start_time, is_first[note] = times[note], True


def _average_neighbours(values: Array) -> Array:
    width = 2 * _NEIGHBOUR_COUNT + 1
    return np.convolve(np.pad(values, _NEIGHBOUR_COUNT, "reflect"), np.ones(width) / width, "valid")


def _measure_bass(lowest_pitches: Array) -> Array:
    """Return how far each pitch is below the two before it and the two after it, from 0 to 2."""
    padded = np.pad(lowest_pitches, 2, "edge")
    drops = [padded[start : start + len(lowest_pitches)] - lowest_pitches for start in (0, 1, 3, 4)]
    return np.clip(drops, 0, 12).sum(axis=0) / 24
