"""Gates: weights on the chords at each slot of a phrase, for its position in the chorus and its cadence.

An array `gates` has the shape (bar, slot, chord), and is multiplied in place.
"""

from functools import lru_cache

import numpy as np

from oscmem.analysis.harmony.harmonisation import get_diatonic_triad
from oscmem.models.harmony.chord_counts import CHORUS_BARS, GROUP_BARS
from oscmem.models.harmony.network import MIN_PROBABILITY, normalise_rows
from oscmem.music import Chord
from oscmem.music.chord import QUALITIES
from oscmem.music.key import MODES
from oscmem.storage.state import Array

_TONIC, _SUBDOMINANT, _DOMINANT, _SUBTONIC, _LEADING_NOTE = 0, 5, 7, 10, 11
_TWELVE_BAR_ROOTS = {0: (0,), 2: (0,), 4: (5,), 6: (0,), 8: (7, 2), 10: (0,)}
"""By bar index: the roots, in semitones above the tonic, that a blues requires on that downbeat."""
_STABLE_QUALITIES = ("", "m", "6", "m6", "maj7", "m7", "dim")
_UNMAPPABLE_GATE = 1e-3
_DOWNBEAT_SMOOTHING = 0.15
_TONIC_ENDING_SHARE, _TONIC_ENDING_MARGIN = 0.85, 0.4
"""An open phrase ends on the tonic if the seeds' count of that exceeds this share plus this margin."""
_NON_TONIC_ENDING_GATE = 0.01
_HALF_CADENCE_DOMINANT_GATE, _HALF_CADENCE_TONIC_GATE = 20, 0.03
_SECONDARY_APPROACH_GATE, _OTHER_APPROACH_GATE = 0.08, 0.001


def get_group_bar(bar: int, bar_count: int) -> int:
    """Map a bar of a phrase of `bar_count` bars to a bar of a four-bar group, so that their endings align."""
    return GROUP_BARS - (bar_count - bar) if bar >= max(1, bar_count - 2) else bar % GROUP_BARS


def get_seed_bars(first_bar: int, bar_count: int) -> list[int]:
    """Return the bars of the seeds that correspond to a phrase starting at `first_bar` of its chorus."""
    return [
        ((first_bar + bar) // GROUP_BARS * GROUP_BARS + get_group_bar(bar, bar_count)) % CHORUS_BARS
        for bar in range(bar_count)
    ]


def compute_downbeat_gates(downbeat_counts: Array, seed_bars: list[int], smoothing: float) -> Array:
    """Return by (bar, chord) the probability at that seed bar, relative to that bar of any group."""
    group_counts = downbeat_counts.reshape(-1, GROUP_BARS, downbeat_counts.shape[1]).sum(axis=0)
    baseline = normalise_rows(group_counts)[np.remainder(seed_bars, GROUP_BARS)]
    counts = downbeat_counts[seed_bars]
    prior = _DOWNBEAT_SMOOTHING * smoothing * np.maximum(1, np.count_nonzero(counts, axis=1))[:, None] ** 2
    return (counts / np.maximum(baseline, MIN_PROBABILITY) + prior) / (
        counts.sum(axis=1, keepdims=True) + prior
    )


@lru_cache(maxsize=16)
def compute_mapping_gates(chords: tuple[Chord, ...], pitch_class_shifts: tuple[int, ...]) -> Array:
    """Return a gate for each chord that suppresses it if `pitch_class_shifts` leave it no known quality."""
    mapped = (
        [tone + pitch_class_shifts[tone] for tone in chord.to_basic().pitch_classes] for chord in chords
    )
    interval_sets = (tuple((tone - tones[0]) % 12 for tone in tones) for tones in mapped)
    return np.array(
        [1 if intervals in QUALITIES.values() else _UNMAPPABLE_GATE for intervals in interval_sets]
    )


class CadenceRules:
    """The gates that depend on the functions of `chords` in one mode."""

    def __init__(self, chords: tuple[Chord, ...], mode: str, ending_counts: Array) -> None:
        """`ending_counts` has, for each chord, how often a four-bar group of the seeds ends on it."""
        self._degrees = (np.array([chord.root for chord in chords]) - MODES[mode]) % 12
        is_minor = get_diatonic_triad(mode).is_minor
        has_tonic_third = [chord.is_minor == is_minor or chord.quality == "5" for chord in chords]
        is_tonic = self._match_roots(_TONIC) & has_tonic_third & [not chord.bass_interval for chord in chords]
        is_stable = [chord.basic_quality in _STABLE_QUALITIES for chord in chords]
        self.is_tonic: Array = is_tonic & (is_stable | (ending_counts > 0.5 * ending_counts[is_tonic].sum()))
        """The chords that can close a phrase, all in root position.

        A dominant seventh is one only if the seeds close on it.
        """

    def apply_twelve_bar_frame(self, gates: Array, first_bar: int) -> None:
        for bar in range(len(gates)):
            if roots := _TWELVE_BAR_ROOTS.get((first_bar + bar) % 12):
                is_allowed = self.is_tonic if roots == (_TONIC,) else self._match_roots(*roots)
                gates[bar, 0] *= np.where(is_allowed, 1, MIN_PROBABILITY)

    def apply_open_ending(self, gates: Array, last_bar_counts: Array) -> None:
        """Favour a half cadence, unless the seeds have the tonic at this bar, as a blues does."""
        if (
            last_bar_counts[self.is_tonic].sum()
            > _TONIC_ENDING_SHARE * last_bar_counts.sum() + _TONIC_ENDING_MARGIN
        ):
            gates[-1] *= np.where(self.is_tonic, 1, _NON_TONIC_ENDING_GATE)
        else:
            other_gates = np.where(self._match_roots(_TONIC), _HALF_CADENCE_TONIC_GATE, 1)
            gates[-1, -1] *= np.where(self._match_roots(_DOMINANT), _HALF_CADENCE_DOMINANT_GATE, other_gates)

    def apply_closed_ending(self, gates: Array, transitions: list[Array], tonic_slot_count: int) -> None:
        """Hold the tonic for the last `tonic_slot_count` slots, and weight the chords that approach it.

        `transitions` has the matrix that leads into each slot, and is updated in place.
        """
        gates[-1, -tonic_slot_count:] *= np.where(self.is_tonic, 1, MIN_PROBABILITY**3)
        is_secondary = self._match_roots(_SUBDOMINANT, _SUBTONIC, _LEADING_NOTE)
        approach_gates = np.where(is_secondary, _SECONDARY_APPROACH_GATE, _OTHER_APPROACH_GATE)
        approach_gates[self._match_roots(_DOMINANT) | self.is_tonic] = 1
        arrival = len(transitions) - tonic_slot_count
        for slot in range(max(1, arrival - gates.shape[1]), arrival + 1):
            transitions[slot] = transitions[slot] * np.where(self.is_tonic, approach_gates[:, None], 1)
        transitions[arrival + 1 :] = [np.eye(len(self.is_tonic))] * (tonic_slot_count - 1)

    def _match_roots(self, *degrees: int) -> Array:
        """Return a mask of the chords whose root is one of `degrees` semitones above the tonic."""
        is_selected = np.zeros(12, bool)
        is_selected[list(degrees)] = True
        return is_selected[self._degrees]
