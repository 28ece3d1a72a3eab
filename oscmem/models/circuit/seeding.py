"""The weight and the wire delay that the seeds give each junction of a circuit.

With n_ij the number of transitions from pitch i to pitch j:

    weight_ij = MAX_SEED_WEIGHT (n_ij / max_k n_ik) ^ COUNT_EXPONENT
    log_beats_ij = the mean log duration of note j in those transitions
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.models import transitions
from oscmem.models.base import LearnedArrays
from oscmem.models.transitions import DURATION_BEATS, PITCH_COUNT
from oscmem.music import Melody
from oscmem.storage.state import Array

MAX_SEED_WEIGHT = 0.54
"""The conductance above the off state of the most frequent transition in each row."""
COUNT_EXPONENT = 0.35
_COPY_OCTAVES = (-3, -2, -1, 1, 2, 3)
_MIN_DIVISOR = 1e-30


class SeededJunctions(NamedTuple):
    """The seeded values over a pitch range. The matrices have shape (source, target)."""

    weights: Array
    log_beats: Array
    """0 for a transition that is not in the seeds."""
    row_counts: Array
    """The number of transitions from each pitch."""


def compute_seed_statistics(melodies: Sequence[Melody]) -> LearnedArrays:
    """Return `pitch`, the white-key transition counts, and `log_beats`, their sums of log durations."""
    sequences = [transitions.transpose_to_white_keys(melody) for melody in melodies]
    log_beats = np.zeros((PITCH_COUNT, PITCH_COUNT))
    for pitches, melody in zip(sequences, melodies, strict=True):
        target_beats = DURATION_BEATS[transitions.classify_rhythm(melody)[1:]]
        np.add.at(log_beats, (pitches[:-1], pitches[1:]), np.log(target_beats))
    return {"pitch": transitions.count_node_transitions(sequences, PITCH_COUNT), "log_beats": log_beats}


def seed_junctions(
    learned: LearnedArrays, low: int, high: int, shift: int, octave_gain: float
) -> SeededJunctions:
    """Transpose `learned` by `shift` semitones and fold it into the pitches `low` to `high`.

    A copy k octaves away is added with a gain of `octave_gain ** k`.
    """
    counts, log_beat_sums = (
        _map_to_range(learned[key], low, high, shift, octave_gain) for key in ("pitch", "log_beats")
    )
    relative_counts = counts / np.maximum(counts.max(axis=1, keepdims=True), _MIN_DIVISOR)
    return SeededJunctions(
        MAX_SEED_WEIGHT * relative_counts**COUNT_EXPONENT,
        log_beat_sums / np.maximum(counts, _MIN_DIVISOR),
        counts.sum(axis=1),
    )


def _map_to_range(sums: Array, low: int, high: int, shift: int, octave_gain: float) -> Array:
    """Octave copies are truncated to the range, since folding would accumulate them at its ends."""
    pitches = slice(low, high + 1)
    folded_sums = transitions.fold_counts(_transpose_pitches(sums, shift), low, high)
    copies = (
        octave_gain ** abs(octave) * _transpose_pitches(folded_sums, 12 * octave)[pitches, pitches]
        for octave in _COPY_OCTAVES
        if octave_gain
    )
    return sum(copies, folded_sums[pitches, pitches])


def _transpose_pitches(sums: Array, semitones: int) -> Array:
    """Shift both axes of `sums` by `semitones`, dropping what leaves the MIDI range."""
    destination = slice(max(0, semitones), PITCH_COUNT + min(0, semitones))
    origin = slice(max(0, -semitones), PITCH_COUNT + min(0, -semitones))
    shifted_sums = np.zeros_like(sums)
    shifted_sums[destination, destination] = sums[origin, origin]
    return shifted_sums
