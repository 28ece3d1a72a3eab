import numpy as np
import pytest

from oscmem.physics.junctions import FULL_STRENGTH_CHARGE, program_charges, read_strengths, sample_index
from oscmem.physics.memristor import compute_weight
from oscmem.physics.random_streams import create_streams


def test_programmed_charges_read_back_as_their_strengths():
    expected = np.linspace(0, 1, 11)
    charges = program_charges(expected)
    assert read_strengths(charges) == pytest.approx(expected)
    full_weight = compute_weight(FULL_STRENGTH_CHARGE)
    assert [compute_weight(charge) / full_weight for charge in charges] == pytest.approx(expected)


def test_sample_index_is_proportional_to_weights():
    stream_states, weights = create_streams(1, "test"), np.array([0, 1.0, 0, 3.0, 0])
    counts = np.bincount([sample_index(weights, stream_states, 0) for _ in range(4000)], minlength=5)
    assert counts / 4000 == pytest.approx(weights / 4, abs=0.03)
    assert not counts[weights == 0].any()
