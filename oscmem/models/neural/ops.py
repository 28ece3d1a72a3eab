"""Array operations that let one definition of a network run in JAX, numpy and numba.

Each uses the library of its argument: JAX in training and numpy in playback. Importing `numba_ops` makes
them callable from numba kernels.
"""

from typing import Any

Tensor = Any
"""A numpy or JAX array."""


def get_namespace(x: Tensor) -> Any:
    """Return `numpy` or `jax.numpy`, according to the type of `x`."""
    return x.__array_namespace__()


def dot(x: Tensor, weights: Tensor) -> Tensor:
    return x @ weights


def tanh(x: Tensor) -> Tensor:
    return get_namespace(x).tanh(x)


def asinh(x: Tensor) -> Tensor:
    return get_namespace(x).asinh(x)


def sigmoid(x: Tensor) -> Tensor:
    return (tanh(x / 2) + 1) / 2
