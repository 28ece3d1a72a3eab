import pytest

from oscmem.physics.memristor import apply_drift, compute_conductance, compute_current


def test_conductance_matches_linear_memristance_curve():
    conductances = [compute_conductance(charge) for charge in (0.0, 0.25, 0.5, 0.75, 0.9, 1.0)]
    assert conductances == pytest.approx([0.0625, 0.0816, 0.1176, 0.2105, 0.4, 1], abs=5e-5)


def test_conductance_under_constant_voltage_matches_closed_form():
    """G = 1 / sqrt(r² - (r² - 1) s) at a fraction s of the charging time, which is (r + 1) / 2."""
    step_count, charge, conductances = 20000, 0.0, []
    for step in range(step_count):
        if step in (5000, 10000, 15000, 18000):
            conductances.append(compute_conductance(charge))
        charge = apply_drift(charge, compute_current(charge, 1.0, 1.0, 0.0) * 8.5 / step_count)
    assert conductances == pytest.approx([0.0721, 0.0882, 0.1243, 0.1943], abs=2e-4)
