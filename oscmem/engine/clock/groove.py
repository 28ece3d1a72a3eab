"""Swing shaped by the clock oscillator's waveform."""

from functools import cache, lru_cache
from itertools import accumulate

from oscmem.music import Metre
from oscmem.physics import oscillator

MAX_SWING_BEATS = 1 / 6
"""The delay of the off-beat at a groove of 1, which puts it on the last third of a triplet."""
_TABLE_SIZE = 64


@cache
def get_delay_table() -> list[float]:
    """Return the delay in beats at each phase of a beat: the scaled integral of the output y."""
    state, period = oscillator.find_limit_cycle()
    midpoints = [period * (index + 0.5) / _TABLE_SIZE for index in range(_TABLE_SIZE // 2)]
    outputs = (
        oscillator.compute_output(oscillator.run_to_spike(state, False, time)[0]) for time in midpoints
    )
    rising_half = [0.0, *accumulate(outputs)]
    falling_half = [rising_half[-1] - area for area in rising_half[1:]]
    return [MAX_SWING_BEATS * area / rising_half[-1] for area in rising_half + falling_half]


@lru_cache(maxsize=4096)
def get_groove_delay(phase: float, groove: float, metre: Metre) -> float:
    """Return the beats by which a `groove` of 0 to 1 delays `phase`, a fraction of a beat."""
    if metre.is_compound:
        return 0.0
    delays, position = get_delay_table(), phase * _TABLE_SIZE
    index = min(int(position), _TABLE_SIZE - 1)
    return groove * (delays[index] + (position - index) * (delays[index + 1] - delays[index]))


def get_played_beat(beat: float, groove: float, metre: Metre) -> float:
    """Return the clock position of the written `beat`. Whole beats and compound metres take no groove."""
    return beat + get_groove_delay(beat % 1, groove, metre) if groove else beat
