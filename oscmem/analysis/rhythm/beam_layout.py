"""The arrays of `pulse_search`. They have their own module so that holding a beam does not load numba."""

import numpy as np

from oscmem.storage.state import Array

TICKS_PER_BEAT = 24
CHORD_SPREAD_SECONDS = 0.055
"""Notes within this time of a first one are one onset."""
ACCENT_WEIGHTS = np.array([1.9, 0.48, 0.36, 0.02, 0.6])
"""An onset's log odds of being on a beat, per unit of log note count, log duration, bass, velocity and pedal
change. The first four are fitted on POP909 by tools/fit_accent_weights.py; the last is set by reasoning."""
DURATION_RANGE_SECONDS = (0.08, 2.5)

# The columns of a beam. STEP is the number of ticks since the row PARENT of the previous beam.
SCORE, TICK, REGIME, PARENT, STEP, LAST_STEP, BASE_PERIOD = range(7)
TIME, PERIOD, TIME_VARIANCE, COVARIANCE, PERIOD_VARIANCE = range(7, 12)
USAGE = 12
SLIP, RANK, LISTED_SLOT = range(USAGE, USAGE + 3)
"""A slot has these columns instead of a usage. SLIP is how many ticks a restart moves the phase."""
COLUMN_COUNT = USAGE + TICKS_PER_BEAT

STEADY, EXPRESSIVE, FREE = range(3)
REGIME_NOISE = np.array([[0.016, 0.002, 0.013], [0.014, 0.030, 0.035], [0.025, 0.110, 0.130]])
"""For each regime: the deviation of an onset in seconds, and the random walks of the time, in seconds, and of
the log period, each after one second."""
_SYNCOPATION_COST, _MELODY_SYNCOPATION_COST = 1.5, 0.15
"""A lone melody may anticipate the beat all the time; a whole texture rarely does."""
PERIOD_BIN_COUNT = 4
_SLOT_COUNT = TICKS_PER_BEAT * 4 * PERIOD_BIN_COUNT
"""An ornament has slots of its own, like a fourth regime."""


def build_tick_table(values_by_division: dict[int, float]) -> Array:
    """Give each tick the value of the first division of the beat that contains it, or else 0."""
    table = np.zeros(TICKS_PER_BEAT)
    for division, value in reversed(values_by_division.items()):
        table[:: TICKS_PER_BEAT // division] = value
    return table


SIMPLE_STRENGTHS = build_tick_table({1: 1.0, 2: 0.4, 4: 0.05, 3: 0.1, 24: -0.1})
TERNARY_STRENGTHS = build_tick_table({1: 1.0, 3: 0.3, 6: 0.0, 24: -0.1})
"""The metric strength of each tick, by which an accent on it is multiplied."""


def get_polyphony(chord_fraction: float) -> float:
    """Return 0 for a lone melody, rising to 1 if a fifth of the onsets have several notes."""
    return min(1.0, 5 * chord_fraction)


def build_tables(prior: Array, strengths: Array, chord_fraction: float) -> Array:
    """Return the tables of `extend_beam`. `chord_fraction` of the player's onsets have several notes."""
    polyphony = get_polyphony(chord_fraction)
    cost = _MELODY_SYNCOPATION_COST + (_SYNCOPATION_COST - _MELODY_SYNCOPATION_COST) * polyphony
    return np.array([prior, strengths, np.full(TICKS_PER_BEAT, cost)])


def start_beam(time: float, periods: Array, ticks: Array, prior: Array, period_deviation: float) -> Array:
    """Return a beam with one hypothesis for each pair of `periods` and `ticks`, and an onset at `time`."""
    beam = np.zeros((len(periods), COLUMN_COUNT))
    beam[:, TICK], beam[:, TIME], beam[:, USAGE:] = ticks, time, prior
    beam[:, PERIOD] = beam[:, BASE_PERIOD] = periods
    beam[:, TIME_VARIANCE] = REGIME_NOISE[STEADY, 0] ** 2
    beam[:, PERIOD_VARIANCE] = (period_deviation * periods) ** 2
    return beam


def allocate_slots() -> Array:
    """Return the scratch array of `extend_beam`, column-major because its scores are scanned."""
    return np.empty((_SLOT_COUNT, LISTED_SLOT + 1), order="F")
