"""Quantisation of one part whose beats are already known.

The part's constant delay and its swing are removed first. Each beat then gets the division that best explains
its onsets, given the part's own timing deviation and how often the part uses that division. A sequenced part
has almost no deviation, so it keeps any tuplet; a played part leaves its usual grid only on clear evidence.
"""

import numpy as np

from oscmem.analysis.rhythm.note_values import TICK_TOLERANCE_BEATS, round_to_division
from oscmem.physics import nonallocating_kernel
from oscmem.storage.state import Array

_DIVISIONS = np.array([4, 3, 6, 8, 12, 5, 16, 7, 10, 9])
_DIVISION_COSTS = np.array([0.0, 1.0, 4.0, 5.0, 22.0, 17.0, 32.0, 26.0, 34.0, 36.0])
"""Negative log prior of each of `_DIVISIONS`, before the part's own frequencies are added."""
_RARE_DIVISION_COST, _RARE_DIVISION_COST_PER_DEVIATION = 3.0, 220.0
"""Added to a division in proportion to how much less the part uses it than its commonest one. It grows with
the deviation, because the errors within one beat of a loose part are correlated."""
_DELAY_WINDOW_ONSETS, _MIN_DRIFTING_DEVIATION_BEATS = 33, 0.025
_MIN_DEVIATION_BEATS, _DEVIATION_PER_MEDIAN_ERROR = 0.004, 1.7
_MAX_ERROR_COST = 6.0
_MELODY_COLLISION_COST, _COLLISION_COST = 20.0, 7.0
"""For two onsets that are quantised to the same position, unless they are one chord."""
_MIN_CHORD_SPREAD_BEATS, _CHORD_SPREAD_DEVIATIONS = 0.09, 2.5
_ANTICIPATION_BEATS = 0.11
"""An onset up to this long before a beat is grouped with that beat."""
_SWING_LEVELS = ((1.0, 7 / 12, 0.735), (0.5, 0.63, 0.77))
"""The beats in a pair of swung notes, the ratio above which they are triplets, and the largest ratio."""
_SWING_WINDOW, _MIN_SWING_RATIO = (0.42, 0.82), 0.52
_MIN_SWUNG_NOTES, _MIN_SWUNG_FRACTION, _SWING_SPREAD = 3, 0.7, 0.06


def quantise_onsets(onsets: Array, is_monophonic: bool) -> Array:
    """Return the notated position of each of the sorted `onsets`, in non-decreasing order."""
    beat_errors = onsets - np.rint(onsets)
    beat_errors = beat_errors[np.abs(beat_errors) < _ANTICIPATION_BEATS]
    delay = _get_median(beat_errors) if 8 * len(beat_errors) >= max(len(onsets), 32) else 0.0
    onsets = _remove_swing(onsets - delay)
    deviation = _estimate_deviation(onsets)
    if deviation > _MIN_DRIFTING_DEVIATION_BEATS and len(onsets) > _DELAY_WINDOW_ONSETS:
        onsets = _remove_drift(onsets)
    beats = np.floor(onsets + _ANTICIPATION_BEATS)
    beat_indices = np.append(0, (beats[1:] != beats[:-1]).cumsum())
    costs = np.zeros((beat_indices[-1] + 1, len(_DIVISIONS)))
    if is_monophonic:
        _accumulate_costs(
            onsets, beat_indices, deviation, TICK_TOLERANCE_BEATS, _MELODY_COLLISION_COST, costs
        )
    else:
        chord_spread = max(_MIN_CHORD_SPREAD_BEATS, _CHORD_SPREAD_DEVIATIONS * deviation)
        _accumulate_costs(onsets, beat_indices, deviation, chord_spread, _COLLISION_COST, costs)
    divisions = _choose_divisions(costs, deviation)[beat_indices]
    return np.maximum.accumulate(round_to_division(onsets, divisions))


def _estimate_deviation(onsets: Array) -> float:
    errors = np.abs(round_to_division(onsets, _DIVISIONS[:3, None]) - onsets)
    median_error = min(_get_median(errors[0]), _get_median(errors[1]), 2 * _get_median(errors[2]))
    return max(_MIN_DEVIATION_BEATS, _DEVIATION_PER_MEDIAN_ERROR * median_error)


def _remove_drift(onsets: Array) -> Array:
    """Subtract the local mean error of the onsets near beats, as when a player rushes for a few bars."""
    errors = onsets - np.rint(onsets)
    is_near_beat = np.abs(errors) < 0.15
    window = np.ones(_DELAY_WINDOW_ONSETS)
    drift = np.convolve(errors * is_near_beat, window, "same") / (
        np.convolve(is_near_beat, window, "same") + 3
    )
    return np.maximum.accumulate(onsets - drift)


def _get_median(values: Array) -> float:
    """`np.median` is several times slower on short arrays."""
    return float(np.sort(values)[len(values) // 2])


def _remove_swing(onsets: Array) -> Array:
    """If the off-beat eighths or sixteenths share one late position, move it to the nearer of 1/2 and 2/3."""
    for pair_beats, triplet_threshold, max_ratio in _SWING_LEVELS:
        pairs, phases = np.divmod(onsets / pair_beats, 1)
        off_beats = phases[(phases > _SWING_WINDOW[0]) & (phases < _SWING_WINDOW[1])]
        if len(off_beats) < max(_MIN_SWUNG_NOTES, len(onsets) / 12):
            continue
        ratio = _get_median(off_beats)
        swung_count = np.count_nonzero(np.abs(off_beats - ratio) < _SWING_SPREAD / pair_beats)
        if _MIN_SWING_RATIO < ratio < max_ratio and swung_count >= _MIN_SWUNG_FRACTION * len(off_beats):
            target = 2 / 3 if ratio > triplet_threshold else 0.5
            is_late = phases > _SWING_WINDOW[0]
            phases = np.where(is_late, np.interp(phases, (0, ratio, 1), (0, target, 1)), phases)
            return np.maximum.accumulate((pairs + phases) * pair_beats)
    return onsets


def _choose_divisions(costs: Array, deviation: float) -> Array:
    """Return a division for each row of `costs`, which has shape (beat, len(_DIVISIONS))."""
    # A beat with a single onset on the beat fits every division, and is no evidence for any.
    is_informative = np.abs(costs[:, 0] - costs[:, 1]) > 1e-6
    costs = costs + _DIVISION_COSTS
    rare_cost = _RARE_DIVISION_COST + _RARE_DIVISION_COST_PER_DEVIATION * deviation
    choices = costs.argmin(axis=1)
    for _ in range(3):
        counts = np.bincount(choices[is_informative], minlength=len(_DIVISIONS)) + 1e-9
        choices = (costs + rare_cost * (1 - counts / counts.max())).argmin(axis=1)
    return _DIVISIONS[choices]


@nonallocating_kernel
def _accumulate_costs(
    onsets: Array,
    beat_indices: Array,
    deviation: float,
    chord_spread: float,
    collision_cost: float,
    costs: Array,
) -> None:
    """Add each onset's negative log likelihood under each division to its beat's row of `costs`."""
    # A sequenced onset that fits a rare division exactly is strong evidence for it.
    max_cost = _MAX_ERROR_COST * (2 if deviation <= _MIN_DEVIATION_BEATS else 1)
    for index in range(len(_DIVISIONS)):
        division, previous_step = _DIVISIONS[index], -1e9
        for note in range(len(onsets)):
            interval = onsets[note] - onsets[note - 1] if note else 1.0
            step = np.rint(onsets[note] * division)
            if interval > chord_spread:
                cost = ((onsets[note] - step / division) / deviation) ** 2 / 2
                costs[beat_indices[note], index] += cost if cost < max_cost else max_cost
            if step == previous_step and interval > chord_spread:
                costs[beat_indices[note], index] += collision_cost
            elif step != previous_step and interval <= chord_spread:
                costs[beat_indices[note], index] += _MAX_ERROR_COST / 2
            previous_step = step
