"""The register of a phrase: the range that it should span, and the pitches that it should use within it.

A phrase that follows an outline has the range of the reference seed's phrase. In an arranged piece the range
also moves with the section's intensity, about the mean pitch of all seeds. The weights are heuristic.
"""

from functools import lru_cache

import numpy as np

from oscmem.models.memristor.histograms import BIN_COUNT
from oscmem.storage.state import Array

CLIMAX_STEPS = 2
"""Earlier material returns this many diatonic steps higher in the climax."""
_MAX_ARRANGED_RANGE = 10  # In semitones. A wider phrase would hide the section's register.
_OUTLINE_WEIGHT = 0.5  # The share of its own height that an outline's phrase keeps in an arranged piece.
_MIN_SPAN_RATIO, _MAX_SPAN = 0.3, 10  # The former is a fraction of the voice's range.
_DEVIATION_RATIO, _MIN_DEVIATION = 0.8, 2.0  # Of a phrase's pitches; the former is a fraction of its range.
_OTHER_OCTAVE_WEIGHT = 0.1  # Of a pitch class in an octave where the reference seed lacks it.
_EDGE_WEIGHT = 0.2  # Multiplies the share of a pitch for each semitone outside the range.
_PITCHES = np.arange(BIN_COUNT)
_PITCH_CLASSES = _PITCHES % 12


def compute_arranged_range(
    outline_ranges: Array, phrase_range: tuple[int, int], frequencies: Array, limits: range, intensity: float
) -> tuple[int, int]:
    """Return the lowest and highest pitch of a phrase of `intensity`, within the voice's `limits`.

    `outline_ranges` has a row (low, high) for each phrase of the reference seed, and `phrase_range` is the
    row of this phrase, or zeros. From intensity 0 to 1 the range rises by the span between the seed's lowest
    and highest phrase, or by `_MIN_SPAN_RATIO` of `limits` if that is more.
    """
    centres = outline_ranges.mean(axis=1).tolist() or [0.0]
    span = min(_MAX_SPAN, max(max(centres) - min(centres), _MIN_SPAN_RATIO * len(limits)))
    weights = frequencies[limits.start : limits.stop] + 1e-9
    centre = float(weights @ _PITCHES[limits.start : limits.stop] / weights.sum()) + span * (intensity - 0.5)
    low, high = phrase_range
    centre += _OUTLINE_WEIGHT * ((low + high) / 2 - sum(centres) / len(centres)) * (high > 0)
    width = min(high - low or _MAX_ARRANGED_RANGE, _MAX_ARRANGED_RANGE, len(limits) - 1)
    low = max(limits.start, min(limits[-1] - width, round(centre - width / 2)))
    return low, low + width


@lru_cache(maxsize=512)
def _compute_pitch_window(low: int, high: int) -> Array:
    distances = np.abs(_PITCHES - (low + high) / 2)
    deviation = max(_MIN_DEVIATION, _DEVIATION_RATIO * (high - low))
    edge_weights = _EDGE_WEIGHT ** np.maximum(0, distances - (high - low) / 2)
    return np.exp(-0.5 * (distances / deviation) ** 2) * edge_weights


def compute_pitch_shares(seed_shares: Array, frequencies: Array, low: int, high: int) -> Array:
    """Return a histogram with the pitch classes of `seed_shares`, centred on the range `low` to `high`.

    It omits the pitches whose entry in the seeds' `frequencies` is 0.
    """
    shares = _compute_pitch_window(low, high) * (frequencies > 0)
    shares *= seed_shares + _OTHER_OCTAVE_WEIGHT * np.bincount(_PITCH_CLASSES, seed_shares)[_PITCH_CLASSES]
    return shares / (shares.sum() + 1e-30)
