"""Files of trained networks: a format name and version, plain settings, and nested tuples of arrays."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from oscmem.errors import OscmemError
from oscmem.storage.archive import read_tree, write_tree
from oscmem.storage.migration import Migrations
from oscmem.storage.state import Array, Tree, capture_state, restore_state


def save_model(path: Path, kind: str, version: int, settings: Tree, arrays: tuple[Any, ...]) -> None:
    """Write `settings` and `arrays` atomically, as the given `version` of the format `kind`."""
    write_tree(path, {"settings": settings, "arrays": capture_state(arrays)}, kind, version)


def load_model[Arrays: tuple[Any, ...]](
    path: Path,
    kind: str,
    version: int,
    create_template: Callable[[Tree], Arrays],
    migrations: Migrations | None = None,
) -> tuple[Tree, Arrays]:
    """Return the settings and the arrays of a file, migrated to `version`.

    `create_template(settings)` returns arrays of the expected shapes and dtypes, or raises ValueError for
    invalid settings. Raise OscmemError unless the stored arrays match them and are finite.
    """
    content = read_tree(path, kind, version, migrations)
    try:
        settings = content["settings"]
        arrays = restore_state(create_template(settings), content["arrays"])
        if not all(np.isfinite(array).all() for array in _flatten_arrays(arrays)):
            raise ValueError("a weight is not finite")
    except (OscmemError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise OscmemError(f"{path} is not a valid {kind} ({error}); train it again") from error
    return settings, arrays


def _flatten_arrays(arrays: tuple[Any, ...]) -> Iterator[Array]:
    for item in arrays:
        yield from _flatten_arrays(item) if isinstance(item, tuple) else [item]
