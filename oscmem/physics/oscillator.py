"""Matsuoka's neural oscillator: two neurons with mutual inhibition and fatigue (self-inhibition).

    tau1 x1' = c - x1 - b v1 - a [x2]+ - sum [g]+        tau2 v1' = [x1]+ - v1
    tau1 x2' = c - x2 - b v2 - a [x1]+ - sum [-g]+       tau2 v2' = [x2]+ - v2
    y = [x1]+ - [x2]+

It oscillates when 1 + tau1 / tau2 < a < 1 + b. Scaling both time constants scales time exactly, so all
times in this module are in units of tau1, and the caller converts them to seconds or beats.
"""

from functools import cache

from oscmem.physics import kernel_subroutine, nonallocating_kernel

OscillatorState = tuple[float, float, float, float]
"""(x1, v1, x2, v2)."""

MUTUAL_INHIBITION = 2.5
"""a."""
FATIGUE_GAIN = 2.5
"""b."""
TAU_RATIO = 2.0
"""The default tau2 / tau1."""
PERIOD = 8.921032
"""The period of an uncoupled oscillator at `TAU_RATIO`."""
PEAK_OUTPUT = 0.48037
"""The maximum of y, in units of c."""
INITIAL_STATE: OscillatorState = (0.1, 0.0, 0.0, 0.0)
"""Asymmetric, because the two neurons stay equal from a symmetric state."""
STEP_SIZE = PERIOD / 64
MAX_CYCLE_TIME = 3 * PERIOD
"""A `time_limit` for `run_to_spike` that exceeds any cycle, perturbed or not."""
_ARMING_OUTPUT = -PEAK_OUTPUT / 4
_SETTLING_CYCLE_COUNT = 60


@kernel_subroutine
def compute_output(state: OscillatorState) -> float:
    """Return y."""
    return max(state[0], 0.0) - max(state[2], 0.0)


@kernel_subroutine
def _compute_derivative(
    state: OscillatorState, drive1: float, drive2: float, tau_ratio: float
) -> OscillatorState:
    x1, v1, x2, v2 = state
    y1, y2 = max(x1, 0.0), max(x2, 0.0)
    return (
        drive1 - x1 - FATIGUE_GAIN * v1 - MUTUAL_INHIBITION * y2,
        (y1 - v1) / tau_ratio,
        drive2 - x2 - FATIGUE_GAIN * v2 - MUTUAL_INHIBITION * y1,
        (y2 - v2) / tau_ratio,
    )


@kernel_subroutine
def _add_scaled(state: OscillatorState, slope: OscillatorState, h: float) -> OscillatorState:
    return state[0] + h * slope[0], state[1] + h * slope[1], state[2] + h * slope[2], state[3] + h * slope[3]


@kernel_subroutine
def integrate_step(
    state: OscillatorState, h: float, drive1: float, drive2: float, tau_ratio: float
) -> OscillatorState:
    """Take one fourth-order Runge-Kutta step of size `h`. A neuron's drive is c minus its input term."""
    k1 = _compute_derivative(state, drive1, drive2, tau_ratio)
    k2 = _compute_derivative(_add_scaled(state, k1, h / 2), drive1, drive2, tau_ratio)
    k3 = _compute_derivative(_add_scaled(state, k2, h / 2), drive1, drive2, tau_ratio)
    k4 = _compute_derivative(_add_scaled(state, k3, h), drive1, drive2, tau_ratio)
    state = _add_scaled(_add_scaled(state, k1, h / 6), k2, h / 3)
    return _add_scaled(_add_scaled(state, k3, h / 3), k4, h / 6)


@nonallocating_kernel
def run_to_spike(
    state: OscillatorState, armed: bool, time_limit: float
) -> tuple[OscillatorState, bool, float]:
    """Integrate an uncoupled oscillator to its next spike, or for `time_limit` if that is shorter.

    A spike is an upward zero crossing of y while `armed`. A spike clears `armed` and y < `_ARMING_OUTPUT`
    sets it, so a perturbation just after a spike cannot cause a second one. Return (state, armed, elapsed).
    """
    elapsed = 0.0
    while elapsed < time_limit:
        h = min(STEP_SIZE, time_limit - elapsed)
        next_state = integrate_step(state, h, 1.0, 1.0, TAU_RATIO)
        y, next_y = compute_output(state), compute_output(next_state)
        if armed and y < 0 <= next_y:
            h *= y / (y - next_y)
            return integrate_step(state, h, 1.0, 1.0, TAU_RATIO), False, elapsed + h
        state, armed, elapsed = next_state, armed or next_y < _ARMING_OUTPUT, elapsed + h
    return state, armed, elapsed


@cache
def find_limit_cycle() -> tuple[OscillatorState, float]:
    """Return the state at a spike on the limit cycle, and the period.

    `run_to_spike` measures the period, so its integration error cancels when a caller divides by it.
    """
    state = INITIAL_STATE
    for _ in range(_SETTLING_CYCLE_COUNT):
        state, _, period = run_to_spike(state, False, MAX_CYCLE_TIME)
    return state, period


def add_fatigue(state: OscillatorState, amount: float) -> OscillatorState:
    """Add `amount` to v of the active neuron. A positive amount shortens its half cycle."""
    x1, v1, x2, v2 = state
    return (x1, max(0.0, v1 + amount), x2, v2) if x1 > x2 else (x1, v1, x2, max(0.0, v2 + amount))
