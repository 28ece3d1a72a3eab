"""Feedback with fatigue: the rule by which a crossbar's own firings keep changing its preferences.

The junctions of a row compete. When one of them fires, each junction j of that row is updated by

    x_j += k sqrt(T / (s_j + s0)) ([j fired] - s_j) - dt (f_j + x_j / tau)       clamped to the device's range
    f_j += dt omega^2 x_j

x is the charge relative to the seeded state, s the junction's seeded share of the row, and T the mean number
of beats between the row's firings; k is multiplied by the feedback speed v, and dt = T v^(2/3). A junction
that fires more than its share gains charge, and so fires more still. Its fatigue f integrates that charge
until it outweighs the gain, and the favourite gives way. Because f is an integrator, the mean of x over a
long time is 0: the network oscillates about its seeded state, and never settles.

Charging the fired junction is the rule of Gale et al. The competition and the fatigue are our additions.
"""

import math

from oscmem.physics import kernel_subroutine, nonallocating_kernel
from oscmem.storage.state import Array

MAX_CHARGE = 0.5
"""The bound of |x|. The seeded state is the middle of the device's range."""

# Heuristic constants, chosen with `benchmarks.drift`.
_FIRING_CHARGE = 0.005  # k.
_SHARE_OFFSET = 0.15  # s0.
_FATIGUE_GAIN = (2 * math.pi / 9500) ** 2  # omega^2, for a period of 9,500 beats.
_LEAK_BEATS = 6000.0  # tau.
_MAX_INTERVAL_BEATS = 60.0  # The bound of T, for a row that the seeds seldom or never used.
_SPEED_RATIO, _MAX_SPEED = 8.0, 16.0  # With the bound of T, the latter keeps omega dt below 1, for stability.


@kernel_subroutine
def compute_feedback_speed(plasticity: float, voltage: float) -> float:
    """Return 1 if both controls are 0.5. Either one at 1 multiplies it by `_SPEED_RATIO`."""
    return min(_MAX_SPEED, _SPEED_RATIO * plasticity**3 * _SPEED_RATIO ** (2 * voltage - 1))


@nonallocating_kernel
def update_row(
    charges: Array,
    fatigues: Array,
    seeded: Array,
    fired_index: int,
    interval_beats: float,
    speed: float,
    gain: float,
) -> None:
    """Apply one firing to a row's x and f in place. `seeded` is proportional to s, and may be all zero.

    `gain` multiplies k. A negative `speed` undoes a firing, exactly to first order.
    """
    total = 1e-9
    for weight in seeded:
        total += weight
    interval_beats = min(_MAX_INTERVAL_BEATS, interval_beats)
    firing_charge = _FIRING_CHARGE * gain * speed * math.sqrt(interval_beats)
    elapsed = speed * interval_beats / (abs(speed) + 1e-9) ** (1 / 3)
    for index in range(len(charges)):
        share, charge = seeded[index] / total, charges[index]
        is_fired = index == fired_index
        if is_fired or share or charge:
            charge -= elapsed * (fatigues[index] + charge / _LEAK_BEATS)
            charge += firing_charge * (is_fired - share) / math.sqrt(share + _SHARE_OFFSET)
            charges[index] = charge = max(-MAX_CHARGE, min(MAX_CHARGE, charge))
            fatigues[index] += elapsed * _FATIGUE_GAIN * charge
