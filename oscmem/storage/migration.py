"""Migration chains, and helpers for writing migrations of plain trees."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from oscmem.errors import OscmemError

type Migrations = Mapping[int, Callable[[Any], Any]]
"""The function at key `n` converts the content of a version `n` file to version `n + 1`."""
CONTENT_ERRORS = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What code raises when a stored tree lacks a key, or has a value of the wrong type or range."""


def check_version(source: Path | str, file_version: Any, current_version: int) -> None:
    """Raise `OscmemError` unless `file_version`, read from `source`, is from 1 to `current_version`."""
    if type(file_version) is not int or file_version < 1:
        raise OscmemError(f"{source} has the invalid format version {str(file_version)[:20]}")
    if file_version > current_version:
        raise OscmemError(
            f"{source} has format version {file_version}, and this oscmem reads up to version "
            f"{current_version}; update oscmem"
        )


def migrate_content(
    content: Any, source: Path | str, file_version: Any, current_version: int, migrations: Migrations
) -> Any:
    """Convert `content`, read from `source`, from `file_version` to `current_version`."""
    check_version(source, file_version, current_version)
    for version in range(file_version, current_version):
        try:
            content = migrations[version](content)
        except CONTENT_ERRORS as error:
            raise OscmemError(
                f"{source} is damaged: invalid version {version} content ({error!r})"
            ) from error
    return content


def select_keys(old: Any, keys: Mapping[str, str]) -> dict[str, Any]:
    """Return `{new_key: old[old_key]}` for each item of `keys`. `old` is a dict or a record array."""
    return {new_key: old[old_key] for new_key, old_key in keys.items()}


def tag_fields(type_name: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the stored form of a declared class or record array, given its values by stored key."""
    return {"$type": type_name, **fields}


def tag_row(type_name: str, keys: Sequence[str], row: Sequence[Any] | None) -> dict[str, Any] | None:
    """Return the stored form of a named tuple that was stored by position. None stays None."""
    return None if row is None else tag_fields(type_name, dict(zip(keys, row, strict=True)))
