"""Explicit stored keys for named tuples, dataclasses and numpy record dtypes.

A declared value is stored as `{"$type": type_name, key: value, ...}`. A record array has one plain array
under each key. Class names, field names, field order and memory layout therefore never reach a file.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

lazy import numpy as np

TYPE_KEY = "$type"
SCALAR_TYPES = frozenset((int, float, str, bool, type(None)))
_ACCEPTED_TYPES: dict[Any, Any] = {each: each for each in SCALAR_TYPES} | {float: int | float, bool: int}


class _Declaration(NamedTuple):
    type_name: str
    value_type: Any
    """A class or a structured dtype."""
    fields: Mapping[str, str]
    """Stored key to field name."""


_BY_TYPE_NAME: dict[str, _Declaration] = {}
_BY_CLASS: dict[type, _Declaration] = {}
_BY_RECORD_FIELDS: dict[tuple[str, ...] | None, _Declaration] = {}


def _declare_type(
    type_name: str, value_type: Any, fields: Mapping[str, str], field_names: tuple[str, ...]
) -> _Declaration:
    if sorted(fields.values()) != sorted(field_names):
        raise TypeError(f"stored type {type_name!r} must give one key to each of the fields {field_names}")
    if type_name in _BY_TYPE_NAME:
        raise TypeError(f"stored type {type_name!r} is declared twice")
    _BY_TYPE_NAME[type_name] = _Declaration(type_name, value_type, fields)
    return _BY_TYPE_NAME[type_name]


def declare_stored_class[T](type_name: str, fields: Mapping[str, str]) -> Callable[[type[T]], type[T]]:
    """Return a decorator for a named tuple or dataclass. `fields` maps each stored key to a field name.

    Sequence fields are decoded as tuples. Decoding raises `ValueError` if a field contradicts its annotation,
    or if the class has the property `is_valid` and it is false.
    """

    def register_class(cls: Any) -> Any:
        _BY_CLASS[cls] = _declare_type(type_name, cls, fields, cls.__match_args__)
        return cls

    return register_class


def declare_stored_record(type_name: str, dtype: np.dtype[Any], fields: Mapping[str, str]) -> np.dtype[Any]:
    """Register a structured dtype and return it. `fields` maps each stored key to a field name."""
    if dtype.names in _BY_RECORD_FIELDS:
        raise TypeError(f"stored type {type_name!r} has the same field names as another record")
    _BY_RECORD_FIELDS[dtype.names] = _declare_type(type_name, dtype, fields, dtype.names or ())
    return dtype


def encode_tree(value: Any) -> Any:
    """Return `value` with each declared type as a dict of its stored keys. Arrays are not copied.

    Raises `TypeError` for an undeclared named tuple or record dtype, which would be stored by position.
    """
    if type(value) in SCALAR_TYPES:
        return value
    if declaration := _BY_CLASS.get(type(value)):
        fields = {key: getattr(value, name) for key, name in declaration.fields.items()}
        return {TYPE_KEY: declaration.type_name} | encode_tree(fields)
    if isinstance(value, np.ndarray) and (declaration := _BY_RECORD_FIELDS.get(value.dtype.names)):
        fields = {key: value[name] for key, name in declaration.fields.items()}
        return {TYPE_KEY: declaration.type_name} | encode_tree(fields)
    if hasattr(value, "_fields") or (isinstance(value, np.ndarray | np.void) and value.dtype.names):
        raise TypeError(f"{getattr(value, 'dtype', type(value))} has no stored keys; see {__name__}")
    if isinstance(value, dict):
        return {key: encode_tree(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and not SCALAR_TYPES.issuperset(map(type, value)):
        return [encode_tree(item) for item in value]
    return value


def decode_tree(value: Any) -> Any:
    """Invert `encode_tree`, updating dicts and lists in place.

    A node whose type is declared in a module that is not yet imported is left for a later call.
    """
    if isinstance(value, list):
        if not SCALAR_TYPES.issuperset(map(type, value)):
            value[:] = map(decode_tree, value)
    elif isinstance(value, dict):
        if declaration := _BY_TYPE_NAME.get(value.get(TYPE_KEY, "")):
            fields = {name: decode_tree(value[key]) for key, name in declaration.fields.items()}
            if isinstance(declaration.value_type, np.dtype):
                return _join_record_fields(declaration.value_type, fields)
            return _build_instance(declaration, {name: _convert_lists(item) for name, item in fields.items()})
        value.update({key: decode_tree(item) for key, item in value.items()})
    return value


def _build_instance(declaration: _Declaration, fields: Mapping[str, Any]) -> Any:
    instance, annotations = declaration.value_type(**fields), _get_annotations(declaration.value_type)
    has_valid_types = all(_matches_annotation(item, annotations[name]) for name, item in fields.items())
    if not (has_valid_types and getattr(instance, "is_valid", True)):
        raise ValueError(f"invalid {declaration.type_name} {repr(instance)[:80]}")
    return instance


_get_annotations = cache(get_type_hints)


def _matches_annotation(value: Any, annotation: Any) -> bool:
    """Check scalars, declared classes, and unions and tuples of those. Other annotations match any value."""
    if annotation in _ACCEPTED_TYPES:
        return isinstance(value, _ACCEPTED_TYPES[annotation]) and value == value  # NaN differs from itself.
    if get_origin(annotation) is Union:
        return any(_matches_annotation(value, member) for member in get_args(annotation))
    if get_origin(annotation) is tuple and get_args(annotation)[-1] is ...:
        item_annotation = get_args(annotation)[0]
        return isinstance(value, tuple) and all(_matches_annotation(item, item_annotation) for item in value)
    return annotation not in _BY_CLASS or type(value) is annotation


def _convert_lists(value: Any) -> Any:
    return tuple(map(_convert_lists, value)) if isinstance(value, list) else value


def _join_record_fields(dtype: np.dtype[Any], fields: Mapping[str, Any]) -> Any:
    first_name, first_array = next(iter(fields.items()))
    records = np.zeros(first_array.shape[: first_array.ndim - dtype[first_name].ndim], dtype)
    for name, array in fields.items():
        if array.shape != records[name].shape:
            raise ValueError(f"record field {name!r} has shape {array.shape}, not {records[name].shape}")
        records[name] = array
    return records
