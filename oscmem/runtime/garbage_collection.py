"""Limits on the cyclic garbage collector, for bulk work and for real-time processes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MAX_THRESHOLD = 2**31 - 1


def disable_full_collections() -> None:
    """Collect only young objects from now on, because a full collection can outlast the lookahead.

    Long-lived objects, such as an engine and its models, must therefore have no reference cycles.
    """
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], _MAX_THRESHOLD)


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Allocating many lasting objects, such as events or modules, otherwise triggers repeated collections."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
