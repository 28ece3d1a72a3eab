import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.physics.crossbar import FLOATING, ComponentValues, CrossbarState, integrate_crossbar
from oscmem.physics.memristor import compute_conductance


def drive_row(crossbar, source, supply_volts, step_count, **component_overrides):
    """Return the supply current of each step."""
    components = ComponentValues.for_size(len(crossbar.rest_charges))._replace(**component_overrides)
    currents = np.empty(step_count)
    integrate_crossbar(crossbar, components, source, supply_volts, np.inf, currents)
    return currents


def test_steady_state_matches_nodal_analysis():
    rest_charges = np.random.default_rng(1).random((5, 5))
    crossbar, leak = (
        CrossbarState.from_rest_charges(rest_charges),
        ComponentValues.for_size(5).leak_conductance,
    )
    currents = drive_row(crossbar, 0, 2.0, 12_000, mobility=0.0)
    g = np.vectorize(compute_conductance)(rest_charges)
    matrix = np.block([[np.diag(g.sum(1) + leak), -g], [-g.T, np.diag(g.sum(0) + leak)]])
    expected_voltages = np.r_[2.0, np.linalg.solve(matrix[1:, 1:], -2.0 * matrix[1:, 0])]
    assert np.r_[crossbar.row_voltages, crossbar.column_voltages] == pytest.approx(
        expected_voltages, rel=1e-6
    )
    assert currents[-1] == pytest.approx(leak * expected_voltages[1:].sum(), rel=1e-6)


def test_sneak_current_flows_through_floating_row():
    def measure_second_column(first_charge):
        """The sneak path is row 0, column 0, row 1, column 1. Only its first junction varies."""
        crossbar = CrossbarState.from_rest_charges(np.array([[first_charge, 0.0], [1.0, 1.0]]))
        drive_row(crossbar, 0, 1.0, 4000)
        return crossbar.column_voltages[1]

    assert measure_second_column(1.0) > 1.05 * measure_second_column(0.0)


def test_spike_is_smaller_when_repeated_and_larger_when_reversed():
    crossbar = CrossbarState.from_rest_charges(np.zeros((1, 1)))
    first = drive_row(crossbar, 0, 1.0, 1000)
    drive_row(crossbar, 0, 0.0, 30)
    repeated = drive_row(crossbar, 0, 1.0, 1000)
    reverse = drive_row(crossbar, 0, -1.0, 1)
    assert first[-1] < repeated[0] < first[0] < -reverse[0]


def test_displacement_follows_current_and_decays():
    crossbar = CrossbarState.from_rest_charges(np.full((2, 2), 0.5))
    drive_row(crossbar, 0, 10.0, 3000)
    driven_displacements = crossbar.displacements.copy()
    assert (driven_displacements[0] > 0).all() and (driven_displacements[1] < 0).all()
    drive_row(crossbar, FLOATING, 0.0, 60_000)
    assert np.abs(crossbar.displacements).max() < 0.1 * driven_displacements.max()


def test_integration_stops_at_first_step_above_threshold():
    stopped, earlier = (CrossbarState.from_rest_charges(np.array([[0.0, 1.0], [0.0, 0.0]])) for _ in range(2))
    step_count = integrate_crossbar(stopped, ComponentValues.for_size(2), 0, 1.0, 0.03, np.empty(5000))
    drive_row(earlier, 0, 1.0, step_count - 1)
    assert earlier.column_voltages[1] < 0.03 <= stopped.column_voltages[1]


@given(st.sampled_from([1, 3, 24, 128]), st.floats(0, 1), st.floats(0.1, 40), st.integers(1, 99))
def test_crossbar_is_passive_and_independent_of_block_size(size, charge, supply_volts, first_block_steps):
    one_block, two_blocks = (CrossbarState.from_rest_charges(np.full((size, size), charge)) for _ in range(2))
    drive_row(one_block, 0, supply_volts, 100)
    for step_count in (first_block_steps, 100 - first_block_steps):
        drive_row(two_blocks, 0, supply_volts, step_count)
    np.testing.assert_equal(one_block, two_blocks)
    assert 0 <= one_block.column_voltages.min() <= one_block.column_voltages.max() <= supply_volts
