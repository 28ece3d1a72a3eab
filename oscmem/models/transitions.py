"""First-order transition counts of the seeds, and the charges that they give a crossbar."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from oscmem.models.base import LearnedArrays
from oscmem.music import Melody
from oscmem.music.pitch import fold_into_range
from oscmem.storage.state import Array

PITCH_COUNT = 128
DURATION_BEATS = np.array([0.25, 0.375, 0.5, 0.75, 1, 1.5, 2, 3, 8])
"""The nine duration classes of Gale et al.: semiquaver to minim, each also dotted, and the breve."""
MAX_SEED_CHARGE = 0.6
"""The charge of the most frequent transition. Higher on the convex curve, rare ones would never fire."""
_MAX_SAMPLED_SEEDS = 1024
_UNIFORM_FRACTION = 0.01


def select_seed_sample(seed_count: int) -> slice:
    """Return a slice that selects at most `_MAX_SAMPLED_SEEDS` evenly spaced seeds."""
    return slice(None, None, -(-seed_count // _MAX_SAMPLED_SEEDS))


def transpose_to_white_keys(melody: Melody) -> Array:
    """Return the MIDI pitches of `melody`, transposed to the key signature with no accidentals."""
    return np.clip(melody.pitches - melody.key.shift, 0, PITCH_COUNT - 1)


def classify_durations(beats: Array) -> Array:
    """Return the index of the element of `DURATION_BEATS` that is nearest by ratio to each of `beats`."""
    return np.searchsorted(np.sqrt(DURATION_BEATS[:-1] * DURATION_BEATS[1:]), beats)


def classify_rhythm(melody: Melody) -> Array:
    """Return the duration class of each inter-onset interval. The rhythm network has no rests."""
    return classify_durations(melody.inter_onset_beats)


def count_node_transitions(sequences: Sequence[Array], node_count: int) -> Array:
    """Return the (source, target) counts of `sequences` of node indices.

    If a sequence's first node is unreachable from its last, that transition is added with a count of 1, so
    that a walk cannot be absorbed at the end of a seed.
    """
    flat_indices = np.concatenate([nodes[:-1] * node_count + nodes[1:] for nodes in sequences])
    counts = np.bincount(flat_indices, minlength=node_count**2).reshape(node_count, -1).astype(np.float64)
    reachable = counts > 0
    for via in np.flatnonzero(reachable.any(axis=1)):
        reachable |= reachable[:, via, None] & reachable[via]
    for nodes in sequences:
        if not reachable[nodes[-1], nodes[0]]:
            counts[nodes[-1], nodes[0]] = 1
    return counts


def count_transitions(melodies: Sequence[Melody]) -> LearnedArrays:
    """Return the counts `pitch` (128 by 128, transposed to the white keys) and `rhythm` (9 by 9)."""
    return {
        "pitch": count_node_transitions(
            [transpose_to_white_keys(melody) for melody in melodies], PITCH_COUNT
        ),
        "rhythm": count_node_transitions(
            [classify_rhythm(melody) for melody in melodies], len(DURATION_BEATS)
        ),
    }


@lru_cache(maxsize=256)
def _build_fold_table(low: int, high: int) -> Array:
    return np.array([fold_into_range(pitch, low, high) for pitch in range(PITCH_COUNT)])


def fold_counts(counts: Array, low: int, high: int) -> Array:
    """Return the 128 by 128 `counts` with every pitch moved by octaves into `low` to `high`."""
    sources, targets = np.nonzero(counts)
    fold_table = _build_fold_table(low, high)
    folded_counts = np.zeros_like(counts)
    np.add.at(folded_counts, (fold_table[sources], fold_table[targets]), counts[sources, targets])
    return folded_counts


def compute_seed_charges(counts: Array) -> Array:
    """Return charges proportional to `counts`, the largest being `MAX_SEED_CHARGE`."""
    return counts * (MAX_SEED_CHARGE / max(1.0, counts.max()))


def smooth_probabilities(probabilities: Array, outcome_count: int) -> Array:
    """Mix `probabilities` with a uniform distribution over `outcome_count`, which bounds the surprise."""
    return (1 - _UNIFORM_FRACTION) * probabilities + _UNIFORM_FRACTION / outcome_count
