import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem.osc.clock_map import ClockMap


def compute_mapping_errors(remote_clock, seed=0, seconds=40, wrap_seconds=1e9):
    """Return the error in seconds of 50 readings a second, each delayed by up to 19 ms."""
    true_times = np.arange(0, seconds, 0.02) + 1000
    delays = np.minimum(0.019, np.random.default_rng(seed).exponential(0.002, len(true_times)))
    clock = ClockMap(wrap_seconds)
    readings = zip(true_times + delays, remote_clock(true_times) % wrap_seconds, strict=True)
    return np.array([clock.add_reading(*reading) for reading in readings]) - true_times


@settings(max_examples=10)
@given(st.floats(-200e-6, 200e-6), st.floats(0, 60), st.integers(0, 99))
def test_jitter_drift_and_wrapping_do_not_affect_intervals(drift, offset, seed):
    errors = compute_mapping_errors(lambda t: t * (1 + drift) + offset, seed, wrap_seconds=60)[100:]
    assert np.abs(errors).max() < 0.002
    assert np.abs(np.diff(errors)).max() < 0.00002


def test_map_recovers_after_the_remote_clock_jumps_back():
    errors = compute_mapping_errors(lambda t: t - 0.25 * (t > 1010))
    assert np.abs(errors[13 * 50 :]).max() < 0.001
