"""Metrics of blues choruses, and the baselines with which the network is compared."""

import numpy as np

from oscmem.models.lstm.blues import LAYOUT, PROGRESSION, SEGMENTS
from oscmem.music import SCALES


def encode_choruses(melodies):
    """Return the melody unit of each slice, with shape (melodies, 96)."""
    return np.array(
        [
            np.repeat(melody.pitches - LAYOUT.low, np.round(2 * melody.durations).astype(int))
            for melody in melodies
        ]
    )


def measure_chord_fit(choruses):
    """Return the fraction of slices whose pitch is a chord note."""
    return LAYOUT.chord_vectors[PROGRESSION, choruses % 12].mean()


def find_copied_bars(choruses):
    """Return a (choruses, 12) mask of the bars that equal one of their two training segments."""
    return (choruses.reshape(-1, 12, 1, 8) == SEGMENTS).all(axis=3).any(axis=2)


def measure_random_walk_fit(chorus_count, rng):
    """Return the better chord fit of random walks on the major and the minor pentatonic scale."""
    scales = ("pentatonic", "minor-pentatonic")
    return max(measure_chord_fit(_sample_random_walk(scale, chorus_count, rng)) for scale in scales)


def _sample_random_walk(scale, chorus_count, rng):
    """Each slice moves by -1, 0 or 1 scale degrees, within the network's octave."""
    scale_units, degree, units = [*SCALES[scale], 12], 0, []
    for step in rng.integers(-1, 2, chorus_count * len(PROGRESSION)):
        degree = min(len(scale_units) - 1, max(0, degree + step))
        units.append(scale_units[degree])
    return np.reshape(units, (chorus_count, -1))


def count_correct_markov_choruses(chorus_count, rng):
    """Return how many choruses a first-order chain over half-bar chords gets right from the first chord."""
    expected, correct_count = PROGRESSION[::4], 0
    for _ in range(chorus_count):
        chords = [expected[0]]
        while len(chords) < len(expected):
            chords.append(rng.choice(np.roll(expected, -1)[expected == chords[-1]]))
        correct_count += np.array_equal(chords, expected)
    return correct_count
