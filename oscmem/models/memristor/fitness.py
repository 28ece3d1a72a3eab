"""The fitness of an evolved phrase: likelihood + motifs + contour + cadence, each from 0 to 1.

Combining the first two is the idea of an essay on motif prospecting, which gives no code. The terms are ours.
"""

from collections import Counter

import numpy as np

from oscmem.models.base import LearnedArrays
from oscmem.models.memristor import grid
from oscmem.models.memristor.context import DIATONIC_STEPS
from oscmem.models.memristor.phrase import IOI, IS_CADENCE, PITCH
from oscmem.models.memristor.plastic import RHYTHM_START_ROW
from oscmem.models.memristor.voice_network import get_pitch_frequencies
from oscmem.storage.state import Array

# All weights are heuristic.
_PROBABILITY_FLOOR = 1e-3
_LIKELIHOOD_MARGIN = 0.2  # Nats per note above the seeds' likelihood. Rewarding more would select loops.
_FIGURE_NOTES = 4
_TARGET_MOTIF_COVERAGE = 0.7
_PEAK_WEIGHT, _RANGE_WEIGHT, _LEAP_WEIGHT = 0.4, 0.4, 0.2
_EARLIEST_PEAK, _LATEST_PEAK = 0.2, 0.8  # As fractions of the phrase's notes.
_TARGET_RANGE, _RANGE_TOLERANCE, _RANGE_FALLOFF = 12, 4, 6  # Semitones.
_LEAP_SEMITONES = 4
_DEGREE_WEIGHT, _STEP_WEIGHT, _LONG_NOTE_WEIGHT = 0.5, 0.3, 0.2
_OPEN_CADENCE_DEGREES = (2, 7, 11)  # The dominant triad, in semitones above the tonic.


def _extract_figures(pitches: Array, iois: Array) -> list[tuple[tuple[int, int], ...]]:
    """Return each run of `_FIGURE_NOTES` notes as (diatonic step, IOI) pairs."""
    pairs = list(zip(np.diff(DIATONIC_STEPS[pitches]).tolist(), iois.tolist(), strict=False))
    return list(zip(*(pairs[offset:] for offset in range(_FIGURE_NOTES - 1)), strict=False))


class FitnessEvaluator:
    def __init__(self, style: LearnedArrays, tonic: int, is_closed: bool) -> None:
        counts = style["statistics"][0]["transitions"][:RHYTHM_START_ROW].astype(float)
        probabilities = counts / np.maximum(1e-9, counts.sum(axis=1, keepdims=True))
        self._log_probabilities = np.log(probabilities + _PROBABILITY_FLOOR)
        seed_likelihood = get_pitch_frequencies(style) @ (probabilities * self._log_probabilities).sum(axis=1)
        self._max_likelihood = seed_likelihood + _LIKELIHOOD_MARGIN
        motifs = (motif[motif[:, grid.IOI] > 0] for motif in style["motifs"])
        self._seed_figures = {
            figure
            for motif in motifs
            for figure in _extract_figures(motif[:, grid.PITCH], motif[:, grid.IOI])
        }
        self._tonic, self._is_closed = tonic, is_closed

    def score_phrase(self, notes: Array) -> float:
        """Return the fitness of `notes`, from 0 to 4."""
        if len(notes) < 2:
            return 0.0
        pitches = notes[:, PITCH].astype(np.int64)
        log_likelihood = self._log_probabilities[pitches[:-1], pitches[1:]].mean()
        likelihood = float(np.exp(min(0.0, log_likelihood - self._max_likelihood)))
        return sum(
            (likelihood, self._score_motifs(notes), _score_contour(pitches), self._score_cadence(notes))
        )

    def _score_motifs(self, notes: Array) -> float:
        """Reward notes in a non-constant figure that recurs, on any degree, or is a motif of the seeds."""
        figures = _extract_figures(notes[:, PITCH], notes[:, IOI])
        counts, covered = Counter(figures), set[int]()
        for start, figure in enumerate(figures):
            if (counts[figure] > 1 or figure in self._seed_figures) and any(step for step, _ in figure):
                covered.update(range(start, start + _FIGURE_NOTES))
        return min(1.0, len(covered) / len(notes) / _TARGET_MOTIF_COVERAGE)

    def _score_cadence(self, notes: Array) -> float:
        """Reward the expected degree, reached by step, on a note that is longer than the mean."""
        index = int(notes[:, IS_CADENCE].argmax())
        degree = (notes[index, PITCH] - self._tonic) % 12
        is_expected = degree == 0 if self._is_closed else degree in _OPEN_CADENCE_DEGREES
        is_step = 0 < abs(notes[index, PITCH] - notes[index - 1, PITCH]) <= 2
        is_long = notes[index, IOI] > notes[:, IOI].mean()
        return float(_DEGREE_WEIGHT * is_expected + _STEP_WEIGHT * is_step + _LONG_NOTE_WEIGHT * is_long)


def _score_contour(pitches: Array) -> float:
    """Reward a single peak away from the ends, a range of a sixth to a tenth, and leaps that reverse."""
    peaks, intervals = np.flatnonzero(pitches == pitches.max()), np.diff(pitches)
    peak_score = (_EARLIEST_PEAK <= peaks[0] / len(pitches) <= _LATEST_PEAK) / len(peaks)
    range_error = max(0, abs(int(np.ptp(pitches)) - _TARGET_RANGE) - _RANGE_TOLERANCE)
    range_score = max(0.0, 1 - range_error / _RANGE_FALLOFF)
    is_unreversed = (np.abs(intervals[:-1]) > _LEAP_SEMITONES) & (intervals[:-1] * intervals[1:] > 0)
    leap_term = _LEAP_WEIGHT / (1 + np.count_nonzero(is_unreversed))
    return float(_PEAK_WEIGHT * peak_score + _RANGE_WEIGHT * range_score + leap_term)
