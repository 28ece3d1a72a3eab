"""Copying the state of objects to and from trees of arrays and plain values.

A class whose attributes change during playback declares them in `STATE`. `capture_state` copies them out.
`restore_state` copies them into an object built with the same arguments, which supplies the expected shapes.
"""

from collections import deque
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from oscmem.errors import OscmemError
from oscmem.storage.stored_types import SCALAR_TYPES, decode_tree

Array = NDArray[Any]
Tree = dict[str, Any]
"""Nested dicts and lists whose leaves are arrays, numbers, strings, booleans, None or stored types."""
_PLAIN_SHAPES = dict.fromkeys((int, float, str, bool), "scalar") | {list: "list", dict: "dict"}
"""A restored attribute keeps its shape. None is absent, because any attribute may be optional."""


class Stateful:
    """Base class of objects that a snapshot stores.

    An attribute in `STATE` is one of:

    - an array of fixed shape;
    - another `Stateful`, or a string-keyed dict of them;
    - a tuple of any of these;
    - plain data: numbers, strings, None, stored types, and lists and string-keyed dicts of those;
    - a bounded deque of immutable rows of plain data.

    Named tuples and record dtypes need a declaration from `oscmem.storage.stored_types`.
    """

    __slots__ = ()
    STATE: ClassVar[Mapping[str, str]] = {}
    """Stored key to attribute name. Changing a key needs a snapshot migration; renaming an attribute not."""

    def rebuild_derived_state(self) -> None:
        """Recompute the attributes that are derived from `STATE`. Called after they are restored."""


def _is_component_dict(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(next(iter(value.values()), None), Stateful)


def _is_value_tuple(value: tuple[Any, ...]) -> bool:
    """Return whether `value` is a named tuple of plain data, which is replaced whole on restore."""
    return type(value) is not tuple and not _has_mutable_part(value)


def _has_mutable_part(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_has_mutable_part, value))
    return type(value) not in SCALAR_TYPES and not isinstance(value, np.generic)


def _rebuild_tuple(original: tuple[Any, ...], items: list[Any]) -> Any:
    return getattr(original, "_make", tuple)(items)


def _copy_data(value: Any) -> Any:
    """Copy arrays and plain data as `deepcopy` does, in a fraction of its time."""
    if type(value) in SCALAR_TYPES:
        return value
    if type(value) is list:
        return value.copy() if SCALAR_TYPES.issuperset(map(type, value)) else list(map(_copy_data, value))
    if type(value) is dict:
        return {key: _copy_data(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        if value.dtype.names and value.ndim and value.flags.c_contiguous:
            return value.view(np.uint8).copy().view(value.dtype)  # numpy would copy field by field.
        return value.copy()
    return value if isinstance(value, tuple) and not _has_mutable_part(value) else deepcopy(value)


def capture_state(value: Any) -> Any:
    """Return a copy of the state of `value` that shares no mutable object with it.

    It runs on the timing thread, so stored types are only copied here and are encoded when written.
    """
    if type(value) in SCALAR_TYPES:
        return value
    if type(value) is list or type(value) is np.ndarray:
        return _copy_data(value)
    if isinstance(value, Stateful):
        return {key: capture_state(getattr(value, name)) for key, name in value.STATE.items()}
    if isinstance(value, tuple):
        if _is_value_tuple(value):
            return value
        items = [capture_state(item) for item in value]
        return items if type(value) is tuple else _rebuild_tuple(value, items)
    if isinstance(value, deque):
        return list(value)
    if isinstance(value, np.generic):
        return value.item()
    if _is_component_dict(value):
        return {key: capture_state(component) for key, component in value.items()}
    return _copy_data(value)


def restore_state(target: Any, saved: Any) -> Any:
    """Copy the captured state `saved` into `target` and return the result. Arrays are written in place."""
    if isinstance(target, Stateful):
        for key, name in target.STATE.items():
            setattr(target, name, restore_state(getattr(target, name), saved[key]))
        target.rebuild_derived_state()
        return target
    if isinstance(target, tuple):
        saved = decode_tree(saved) if isinstance(saved, dict) else saved
        if _is_value_tuple(target) and not isinstance(saved, list):
            return saved
        pairs = zip(target, saved, strict=True)
        return _rebuild_tuple(target, [restore_state(item, saved_item) for item, saved_item in pairs])
    if isinstance(target, np.ndarray):
        array = decode_tree(saved)
        if (array.shape, array.dtype) != (target.shape, target.dtype):
            raise OscmemError(
                f"a saved array is {array.dtype}{array.shape}; expected {target.dtype}{target.shape}"
            )
        target[...] = array
        return target
    if isinstance(target, deque):
        return deque(decode_tree(saved), target.maxlen)
    if _is_component_dict(target):
        return {key: restore_state(component, saved[key]) for key, component in target.items()}
    value = decode_tree(_copy_data(saved))
    is_comparable = {type(target), type(value)} <= _PLAIN_SHAPES.keys()
    if is_comparable and _PLAIN_SHAPES[type(target)] != _PLAIN_SHAPES[type(value)]:
        raise OscmemError(f"a saved value is a {type(value).__name__}; expected a {type(target).__name__}")
    return value


def check_range(name: str, values: Any, minimum: float, maximum: float) -> None:
    """Raise `ValueError` unless `values`, a stored number or array, is from `minimum` to `maximum`."""
    if not np.all((minimum <= values) & (values <= maximum)):
        raise ValueError(f"{name} must be from {minimum} to {maximum}")


def check_shape(name: str, array: Array, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"{name} has the shape {array.shape}; expected {shape}")
