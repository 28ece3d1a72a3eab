import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.physics.plasticity import MAX_CHARGE, compute_feedback_speed, update_row

SEEDED = np.array([0.4, 0.3, 0.2, 0.1, 0.0])


def test_favourites_form_and_give_way_around_the_seeded_state():
    rng, charges, fatigues, history = np.random.default_rng(1), np.zeros(5), np.zeros(5), []
    for _ in range(6000):
        odds = SEEDED * np.exp(5 * charges)
        update_row(
            charges,
            fatigues,
            SEEDED,
            int((odds.cumsum() / odds.sum()).searchsorted(rng.random())),
            10.0,
            1.0,
            1.0,
        )
        history.append(charges.copy())
    history = np.array(history)
    assert (history[3000:, :4].max(axis=0) > 0.3).all() and (history[3000:, :4].min(axis=0) < -0.2).all()
    assert np.abs(history.mean(axis=0)).max() < 0.08
    assert not history[:, 4].any()


@given(st.lists(st.integers(0, 4), max_size=200), st.floats(0, 1e9), st.floats(0, 1), st.floats(0, 1))
def test_charges_stay_in_range_at_any_controls(fired_indices, interval_beats, plasticity, voltage):
    charges, fatigues = np.zeros(5), np.zeros(5)
    for index in fired_indices:
        update_row(
            charges, fatigues, SEEDED, index, interval_beats, compute_feedback_speed(plasticity, voltage), 1.0
        )
    assert np.abs(charges).max() <= MAX_CHARGE and np.isfinite(fatigues).all()


def test_negative_speed_undoes_a_firing():
    charges, fatigues = np.zeros(5), np.zeros(5)
    update_row(charges, fatigues, SEEDED, 2, 10.0, 1.0, 1.0)
    assert charges[2] > 0.01 and charges[0] < 0
    update_row(charges, fatigues, SEEDED, 2, 10.0, -1.0, 1.0)
    assert charges == pytest.approx(0, abs=1e-4)
