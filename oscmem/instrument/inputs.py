"""The files behind the names of seeds, presets and recordings."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from oscmem.errors import OscmemError
lazy from oscmem.files.seeds import list_seed_files


def list_input_files(names: Iterable[str | Path]) -> list[Path]:
    """Expand `~`, `#track`, bundled styles and directories in `names`. Missing files are left out."""
    paths: list[Path] = []
    for name in names:
        with suppress(OscmemError):
            paths += list_seed_files(os.fspath(name))
    return paths
