"""numba overloads of the functions in `ops`, for one-dimensional float32 arguments."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from oscmem.models.neural import ops
from oscmem.models.neural.ops import Tensor

_JIT_OPTIONS: Any = {"fastmath": True, "error_model": "numpy"}
_TANH_INPUT_LIMIT = np.float32(4.97)
"""The approximation of tanh reaches 1 here."""


@overload(ops.dot, jit_options=_JIT_OPTIONS)
def _overload_dot(x: Tensor, weights: Tensor) -> Callable[..., Tensor]:
    # numba's `@` requires SciPy, and the overhead of a BLAS call exceeds the cost of these small products.
    def compute_dot(x: Tensor, weights: Tensor) -> Tensor:
        product = np.zeros(weights.shape[1], np.float32)
        for row in range(weights.shape[0]):
            factor = x[row]
            for column in range(weights.shape[1]):
                product[column] += factor * weights[row, column]
        return product

    return compute_dot


@overload(ops.tanh, jit_options=_JIT_OPTIONS)
def _overload_tanh(x: Tensor) -> Callable[..., Tensor]:
    # Lambert's continued fraction, with an error below 1e-4. It vectorises; the C library's tanh does not.
    def compute_tanh(x: Tensor) -> Tensor:
        result = np.empty(len(x), np.float32)
        for index in range(len(x)):
            value = min(max(x[index], -_TANH_INPUT_LIMIT), _TANH_INPUT_LIMIT)
            square = value * value
            numerator = np.float32(135135) + square * (
                np.float32(17325) + square * (np.float32(378) + square)
            )
            denominator = np.float32(135135) + square * (
                np.float32(62370) + square * (np.float32(3150) + square * np.float32(28))
            )
            result[index] = value * numerator / denominator
        return result

    return compute_tanh


@overload(ops.asinh, jit_options=_JIT_OPTIONS)
def _overload_asinh(x: Tensor) -> Callable[..., Tensor]:
    def compute_asinh(x: Tensor) -> Tensor:
        return np.arcsinh(x)

    return compute_asinh


@overload(ops.sigmoid, jit_options=_JIT_OPTIONS)
def _overload_sigmoid(x: Tensor) -> Callable[..., Tensor]:
    def compute_sigmoid(x: Tensor) -> Tensor:
        half = np.float32(0.5)
        return ops.tanh(x * half) * half + half

    return compute_sigmoid
