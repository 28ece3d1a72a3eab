import numpy as np
import pytest

from oscmem.physics.oscillator import INITIAL_STATE, PERIOD, find_limit_cycle
from oscmem.physics.oscillator_network import TICKS_PER_BEAT, NetworkParameters, integrate_network
from tests.models.oscillator.helpers import measure_period


def simulate_nodes(cycle_beats, weights=((0.0,),), beats=600, bias=1.0, state=INITIAL_STATE, **input_fields):
    """Return the outputs of the second half of a run, with shape (node, tick)."""
    ones = np.ones(len(cycle_beats))
    parameters = NetworkParameters(
        np.array(cycle_beats, float), 2 * ones, bias * ones, ones, np.array(weights), **input_fields
    )
    outputs = np.empty((beats * TICKS_PER_BEAT, len(cycle_beats)))
    integrate_network(np.array([state] * len(cycle_beats)), 0.0, parameters, outputs)
    return outputs[len(outputs) // 2 :].T


@pytest.mark.parametrize("bias", [0.3, 1.0])
def test_period_and_peak_match_reference_values(bias):
    (output,) = simulate_nodes([PERIOD], bias=bias)
    assert measure_period(output, TICKS_PER_BEAT) == pytest.approx(8.921032, abs=2e-5)
    assert output.max() == pytest.approx(0.48037 * bias, abs=2e-5)


def test_limit_cycle_period_matches_reference_value():
    assert find_limit_cycle()[1] == pytest.approx(8.921032, rel=1e-3)


def test_zero_initial_state_gives_zero_output():
    assert not simulate_nodes([4], state=(0.0, 0.0, 0.0, 0.0)).any()


@pytest.mark.parametrize(("weight", "expected_increase"), [(0.2, 0.07), (0.5, 0.23)])
def test_mutual_coupling_lengthens_period(weight, expected_increase):
    output, _ = simulate_nodes([3.9, 4.1], [[0, weight], [weight, 0]])
    assert measure_period(output, TICKS_PER_BEAT) / 4 - 1 == pytest.approx(expected_increase, abs=0.02)


def test_one_way_coupling_gives_both_nodes_source_period():
    outputs = simulate_nodes([4, 4.2], [[0, 0.2], [0, 0]])
    assert [measure_period(output, TICKS_PER_BEAT) for output in outputs] == pytest.approx([4, 4], 1e-4)


@pytest.mark.parametrize(
    ("amplitude", "min_ratio", "max_ratio"), [(0.1, 0.87, 1.15), (0.2, 0.70, 1.31), (0.5, 0.21, 2.11)]
)
def test_entrainment_range_grows_with_input_amplitude(amplitude, min_ratio, max_ratio):
    def is_entrained(frequency_ratio):
        period = 4 / frequency_ratio
        (output,) = simulate_nodes([4], beats=1200, input_amplitude=amplitude, input_period_beats=period)
        samples = np.interp(np.arange(0, len(output), TICKS_PER_BEAT * period), range(len(output)), output)
        return np.ptp(samples[:-1]) < 0.02 and abs(measure_period(output, TICKS_PER_BEAT) / period - 1) < 1e-3

    assert is_entrained(min_ratio + 0.02) and is_entrained(max_ratio - 0.03)
    assert not is_entrained(min_ratio - 0.04) and not is_entrained(max_ratio + 0.08)


def test_constant_input_above_threshold_clamps_output():
    assert np.ptp(simulate_nodes([4], input_offset=0.28)) > 0.05
    assert np.ptp(simulate_nodes([4], input_offset=0.29)) < 1e-9
