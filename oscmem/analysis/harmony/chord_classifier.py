"""The chord classifier that the file reader and the live follower share.

It is a perceptron with one hidden layer, applied once for each of the twelve roots to rows of pitch-class
features rotated to that root, so it treats all keys alike:

    h_r = max(0, sum over rows f and intervals i of  x[f, (r + i) mod 12] W[f, i]  +  b)
    y_r = h_r V + c

`y_r` has a logit for each quality of the vocabulary on root r, and one for r being the bass note. There are
two sets of weights, both from tools/fit_chord_weights.py: `score` sees the pulses on both sides of a pulse,
and `live` sees only the past.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oscmem.music import Chord
from oscmem.storage.state import Array

RECOGNISED_QUALITIES = (
    *("", "m", "7", "maj7", "m7", "dim", "m7b5", "dim7", "aug", "6", "m6", "sus4", "sus2", "7sus4", "5"),
)
VOCABULARY = tuple(Chord(root, quality) for root in range(12) for quality in RECOGNISED_QUALITIES)
CHORD_MASKS = np.array([[tone in chord.pitch_classes for tone in range(12)] for chord in VOCABULARY])
"""Shape (chord, pitch class)."""
LOWNESS = 1 / (1 + np.exp((np.arange(132) - 55) / 5))
"""A feature weight by pitch, over eleven whole octaves: near 1 in the bass register, and 0.5 at G3."""
WEIGHTS_PATH = Path(__file__).with_name("chord_weights.npz")


def get_vocabulary_index(chord: Chord) -> int:
    """Return the index in `VOCABULARY` of the chord nearest to `chord`."""
    quality = chord.quality if chord.quality in RECOGNISED_QUALITIES else chord.basic_quality
    return chord.root * len(RECOGNISED_QUALITIES) + RECOGNISED_QUALITIES.index(quality)


def rotate_weights(weights: Array) -> Array:
    """Turn W, shape (row, interval, unit), into a matrix from (row, pitch class) to (root, unit)."""
    rotations = np.stack([np.roll(weights, root, axis=1) for root in range(12)], axis=2)
    return rotations.reshape(12 * len(weights), -1)


class ChordClassifier(NamedTuple):
    input_weights: Array
    """From `rotate_weights`."""
    hidden_biases: Array
    output_weights: Array
    output_biases: Array

    def compute_hidden(self, features: Array) -> Array:
        """Return h, shape (example * 12, unit), for float32 `features` of shape (example, row, 12)."""
        hidden = (features.reshape(len(features), -1) @ self.input_weights).reshape(12 * len(features), -1)
        hidden += self.hidden_biases
        return np.maximum(hidden, 0, out=hidden)

    def compute_logits(self, hidden: Array) -> tuple[Array, Array]:
        """Return the logits by (example, chord of `VOCABULARY`) and by (example, bass pitch class)."""
        outputs = hidden @ self.output_weights + self.output_biases
        return outputs[:, :-1].reshape(-1, len(VOCABULARY)), outputs[:, -1].reshape(-1, 12)

    def rate_chords(self, features: Array) -> tuple[Array, Array]:
        return self.compute_logits(self.compute_hidden(features))


@cache
def load_classifier(name: str) -> ChordClassifier:
    """`name` is `score` or `live`."""
    with np.load(WEIGHTS_PATH) as arrays:
        weights, *others = (arrays[f"{name}_{field}"].astype(np.float32) for field in ChordClassifier._fields)
    return ChordClassifier(rotate_weights(weights), *others)
