"""Device models and dynamical systems as numba kernels, and the decorators that compile every kernel."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from oscmem.physics.compiler import Kernel, register_subroutine

Record = Any
"""One element of a structured array, which kernels read and write in place."""

to_int64 = cast(Callable[[Any], int], np.int64)
"""Convert a kernel argument to int64. numba compiles a specialisation for each other type."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs."""
    return cast(Function, Kernel(function, nogil=True, _nrt=True))


def nonallocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel without reference counting, which doubles its speed. It must not allocate arrays."""
    return cast(Function, Kernel(function, nogil=True, _nrt=False))


def fastmath_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel that may reorder arithmetic, so its rounding errors depend on the processor."""
    return cast(
        Function, Kernel(function, nogil=True, _nrt=True, fastmath={"reassoc", "contract", "nsz", "arcp"})
    )


def audio_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a non-allocating kernel that keeps the GIL, so an audio callback never waits to regain it."""
    return cast(Function, Kernel(function, _nrt=False, fastmath={"contract"}))


def kernel_subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Make `function` callable from kernels. Calls from Python are interpreted.

    It must neither allocate nor return an array. It compiles in about half the time of a kernel.
    """
    register_subroutine(function)
    return function
