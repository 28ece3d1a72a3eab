import numpy as np
import pytest

from oscmem.models.neural import ops

VALUES = np.float32([-200, -1, 0, 0.3, 200])


def test_sigmoid_matches_reference_values_without_overflow():
    assert np.allclose(ops.sigmoid(VALUES), [0, 0.268941, 0.5, 0.574443, 1])


@pytest.mark.parametrize("operation", [ops.sigmoid, ops.tanh, ops.asinh])
def test_operation_agrees_between_numpy_and_jax(operation):
    jnp = pytest.importorskip("jax.numpy")
    assert np.allclose(operation(VALUES), operation(jnp.asarray(VALUES)), atol=1e-6)
