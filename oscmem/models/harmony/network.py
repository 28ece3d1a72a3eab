"""The chord network: its crossbars and the transition probabilities that they give.

Each position p of a four-bar group has a crossbar W_p whose junctions lead from chord to chord. One more, C,
holds the chord changes of all positions. A row of W_p with few observations backs off to C:

    P_p(a, b) = t W_p(a, b) + (1 - t) (h [a = b] + (1 - h) C(a, b))        t = n / (n + s k)

where n counts the observations of that row, k its distinct successors, h is the probability of holding a
chord at that slot, and s is the smoothing. Voltage raises s and flattens C. The plastic charge x
then multiplies the odds of a change from a to b by exp(g x(a, b)), and leaves the probability of a hold.
"""

from typing import NamedTuple

import numpy as np

from oscmem.analysis.harmony.harmonisation import BASIC_CHORDS, build_transition_prior
from oscmem.models.base import LearnedArrays
from oscmem.models.harmony.chord_counts import (
    CHORUS_BARS,
    GROUP_BARS,
    POSITION_COUNT,
    SLOTS_PER_BAR,
    get_learned_chords,
    get_learned_mode,
)
from oscmem.music import Chord
from oscmem.physics.junctions import program_charges, read_strengths
from oscmem.storage.state import Array

MIN_PROBABILITY = 1e-9
CHANGE_CROSSBAR = POSITION_COUNT
"""The index of C, after the crossbars of the positions."""
_PLASTIC_GAIN = 6.0
"""g, a heuristic weight."""
_HOLD_PRIOR_BY_SLOT = np.array([0.3, 0.999, 0.8, 0.995])
_HOLD_PRIOR_COUNT = 2
_TRANSITION_PRIOR_COUNT = 0.3
_BASIC_CHORD_COUNT, _SPARSE_BASIC_CHORD_COUNT = 0.01, 4.0
"""The pseudo-count of each basic chord: normally, and if the seeds have fewer than three chords."""


class ChordNetwork(NamedTuple):
    """The network of one style, over the chords of both styles of a morph."""

    charges: Array
    """(crossbar, source, target)."""
    evidence: Array
    """(position, source): n / k."""
    hold_probabilities: Array
    """(position,): h."""
    downbeat_counts: Array
    """(bar of the chorus, chord)."""

    @classmethod
    def from_learned(cls, learned: LearnedArrays, chords: tuple[Chord, ...]) -> ChordNetwork:
        """Program the crossbars with one node for each of `chords`, which include the learned ones."""
        nodes, size = np.array([chords.index(chord) for chord in get_learned_chords(learned)]), len(chords)
        counts, downbeat_counts = np.zeros((POSITION_COUNT, size, size)), np.zeros((CHORUS_BARS, size))
        counts[:, nodes[:, None], nodes] = learned["transition_counts"]
        downbeat_counts[:, nodes] = learned["downbeat_counts"]
        basic_count = _BASIC_CHORD_COUNT if len(nodes) >= 3 else _SPARSE_BASIC_CHORD_COUNT
        chord_counts = counts.sum(axis=(0, 1)) + basic_count * np.array(
            [chord in BASIC_CHORDS for chord in chords]
        )
        prior = normalise_rows(
            build_transition_prior(chords, get_learned_mode(learned)) * np.sqrt(chord_counts)
        )
        change_counts = counts.sum(axis=0) * (1 - np.eye(size)) + _TRANSITION_PRIOR_COUNT * prior
        hold_counts, slot_counts = (
            by_position.reshape(GROUP_BARS, SLOTS_PER_BAR).sum(axis=0)
            for by_position in (counts.trace(axis1=1, axis2=2), counts.sum(axis=(1, 2)))
        )
        holds = (hold_counts + _HOLD_PRIOR_COUNT * _HOLD_PRIOR_BY_SLOT) / (slot_counts + _HOLD_PRIOR_COUNT)
        return cls(
            program_charges(normalise_rows(np.concatenate([counts, change_counts[None]]))),
            counts.sum(axis=2) / np.maximum(1, np.count_nonzero(counts, axis=2)),
            np.tile(holds, GROUP_BARS),
            downbeat_counts,
        )

    def interpolate_towards(self, target: ChordNetwork, morph: float) -> ChordNetwork:
        if not morph:
            return self
        return ChordNetwork(
            *((1 - morph) * own + morph * other for own, other in zip(self, target, strict=True))
        )

    def compute_transitions(self, plastic_charges: Array, smoothing: float, sharpness: float) -> Array:
        """Return P by (position, source, target). `sharpness` is the exponent applied to C."""
        crossbars = normalise_rows(read_strengths(self.charges))
        holds = self.hold_probabilities[:, None, None]
        confidence = (self.evidence / (self.evidence + smoothing))[..., None]
        changes = normalise_rows(crossbars[CHANGE_CROSSBAR] ** sharpness)
        backoff = (1 - holds) * changes + holds * np.eye(len(changes))
        seeded = confidence * crossbars[:POSITION_COUNT] + (1 - confidence) * backoff
        held = seeded * np.eye(len(changes))
        change_probabilities = (seeded - held).sum(axis=2, keepdims=True)
        preferred = apply_plastic_charges(seeded - held, plastic_charges)
        return held + change_probabilities * preferred + MIN_PROBABILITY


def apply_plastic_charges(change_weights: Array, plastic_charges: Array) -> Array:
    """Return the probability of each change, given that the chord changes."""
    return normalise_rows(change_weights * np.exp(_PLASTIC_GAIN * plastic_charges))


def normalise_rows(counts: Array) -> Array:
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), MIN_PROBABILITY)
