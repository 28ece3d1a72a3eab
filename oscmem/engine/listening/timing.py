"""The written positions of a few bars of live notes, and the delay and swing that they were played with.

Unlike the quantisation of a file, this works from a handful of notes, and it writes swung notes as straight
eighths, because the answer and the band apply the swing again.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import median
from typing import NamedTuple

from oscmem.music import Metre

STRAIGHT = 0.5
_MAX_DELAY_BEATS, _MIN_DELAY_NOTES = 0.13, 3
_ANTICIPATION_BEATS = 0.14
"""An onset up to this long before a beat is grouped with that beat."""
_OFF_BEAT_PHASES, _SWING_PHASES = (0.4, 0.8), (0.56, 0.72)
_MIN_OFF_BEATS = 2
_DEVIATION_BEATS = 0.055
"""The standard deviation of a player's onsets."""
_BINARY_COSTS = {0.0: 0.0, 0.25: 2.0, 0.5: 0.5, 0.75: 1.8, 1.0: 0.0}
_TRIPLET_COSTS = {0.0: 0.0, 1 / 3: 1.6, 2 / 3: 1.6, 1.0: 0.0}
"""The heuristic negative log prior of each position in a beat."""
_TRIPLET_BEAT_COST, _COLLISION_COST = 1.2, 4.0


class PlayedTiming(NamedTuple):
    delay: float
    """The beats by which the player is behind the clock."""
    swing: float | None
    """Where in a beat the off-beat eighth falls; None if too few were played."""

    def quantise_onsets(self, onsets: Sequence[float]) -> list[float]:
        """Return the written position of each of the sorted `onsets`: sixteenths or triplet eighths."""
        positions, swing = [], self.swing or STRAIGHT
        binary_grid = [(phase, apply_swing(phase, swing), cost) for phase, cost in _BINARY_COSTS.items()]
        triplet_grid = [(phase, phase, cost) for phase, cost in _TRIPLET_COSTS.items()]
        for beat, phases in _group_by_beat(onsets, self.delay):
            binary_cost, binary = _fit_grid(phases, binary_grid)
            triplet_cost, triplets = _fit_grid(phases, triplet_grid)
            is_triplet = triplet_cost + _TRIPLET_BEAT_COST * (swing == STRAIGHT) < binary_cost
            positions += [beat + phase for phase in (triplets if is_triplet else binary)]
        return positions


def estimate_timing(onsets: Sequence[float], metre: Metre) -> PlayedTiming:
    """`onsets` are sorted and distinct, in beats of the clock."""
    errors = [error for onset in onsets if abs(error := onset - round(onset)) < _MAX_DELAY_BEATS]
    delay = median(errors) if len(errors) >= _MIN_DELAY_NOTES else 0.0
    off_beats = []
    for _, phases in _group_by_beat(onsets, delay):
        inner = [phase for phase in phases if phase > _ANTICIPATION_BEATS]
        if len(inner) == 1 and _OFF_BEAT_PHASES[0] < inner[0] < _OFF_BEAT_PHASES[1]:
            off_beats += inner
    if metre.is_compound or len(off_beats) < _MIN_OFF_BEATS:
        return PlayedTiming(delay, None)
    phase = median(off_beats)
    return PlayedTiming(delay, phase if _SWING_PHASES[0] <= phase <= _SWING_PHASES[1] else STRAIGHT)


def apply_swing(beat: float, swing: float) -> float:
    """Return where the written `beat` falls when off-beat eighths are at `swing`. Triplets do not move."""
    phase = beat % 1
    if round(4 * phase, 4) % 1:
        return beat
    return beat + (swing - STRAIGHT) * (1 - abs(2 * phase - 1))


def _group_by_beat(onsets: Sequence[float], delay: float) -> list[tuple[int, list[float]]]:
    """Return each beat that has onsets, with their distances from it."""
    groups = groupby((onset - delay for onset in onsets), lambda at: math.floor(at + _ANTICIPATION_BEATS))
    return [(beat, [onset - beat for onset in group]) for beat, group in groups]


def _fit_grid(phases: list[float], grid: list[tuple[float, float, float]]) -> tuple[float, list[float]]:
    """Return the cost and the written phases. `grid` has (written phase, played phase, prior cost)."""
    fits = [
        min(
            (((phase - played) / _DEVIATION_BEATS) ** 2 / 2 + cost, written) for written, played, cost in grid
        )
        for phase in phases
    ]
    written_phases = [written for _, written in fits]
    collision_count = len(fits) - len(set(written_phases))
    return sum(cost for cost, _ in fits) + _COLLISION_COST * collision_count, written_phases
