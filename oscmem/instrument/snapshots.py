"""Snapshot and capture files in the data directory. An OSC message chooses only a file's name."""

import re
import time
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.osc.protocol import join_words
from oscmem.runtime.paths import get_data_directory
from oscmem.storage.atomic import copy_atomically
lazy from oscmem.instrument.migrations import SNAPSHOT_MIGRATIONS
lazy from oscmem.storage.archive import read_tree, write_tree
lazy from oscmem.storage.state import Tree

SNAPSHOT_KIND, SNAPSHOT_VERSION = "snapshot", 2
BACKUP_SUFFIX = ".previous"
_SECOND_BACKUP_SUFFIX = ".previous-2"
REPEAT_SECONDS = 5.0
"""A file that is written again within this time, as by a double-click, must not lose its backup."""
_FILE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w .,#'()&+!-]{0,63}", re.IGNORECASE)
"""Excludes path separators, hidden files and the device names that Windows reserves."""
_EXTRA_LETTERS = "\u200c\u200d\u2019\u266d\u266f"
"""The joiners of Indic and Persian text, the typographic apostrophe, and the flat and sharp signs."""


def parse_file_name(words: Sequence[str | float]) -> str:
    """Join a message's arguments into a file name, and check that it cannot leave its directory."""
    name = unicodedata.normalize("NFC", join_words(words).strip())
    stem = name.removesuffix(_SECOND_BACKUP_SUFFIX).removesuffix(BACKUP_SUFFIX)
    if not _FILE_NAME.fullmatch("".join("_" if is_letter_mark(each) else each for each in stem)):
        raise OscmemError(
            f"{name[:70]!r} is not a plain name; use up to 64 letters, digits, spaces and -_.,#'()&+!"
        )
    return name


def is_letter_mark(character: str) -> bool:
    """Return whether `character` belongs in words although `\\w` does not match it, as a combining accent."""
    return character in _EXTRA_LETTERS or unicodedata.category(character).startswith("M")


def get_snapshot_path(name: str) -> Path:
    return get_data_directory() / "snapshots" / f"{name}.oscmem"


def list_snapshot_names() -> list[str]:
    """Return the names of all snapshots, newest first."""
    paths = get_snapshot_path("").parent.glob("[!.]*.oscmem")
    return [path.stem for path in sorted(paths, key=lambda path: -path.stat().st_mtime)]


def write_snapshot(name: str, snapshot: Tree, keep_backup: bool = True) -> Path:
    """Write `snapshot` and return its path. With `keep_backup`, the replaced one becomes `name.previous`."""
    path = get_snapshot_path(name)
    backup_path = get_snapshot_path(name + BACKUP_SUFFIX) if keep_backup else None
    write_tree(path, snapshot, SNAPSHOT_KIND, SNAPSHOT_VERSION, backup_path)
    return path


def save_snapshot(name: str, snapshot: Tree) -> Path:
    """As `write_snapshot`, but a second save within `REPEAT_SECONDS` does not destroy the backup.

    With the same controls and seeds it replaces only the first. Otherwise the backup becomes `.previous-2`.
    """
    if _was_just_replaced(get_snapshot_path(name), get_snapshot_path(name + BACKUP_SUFFIX)):
        with suppress(OscmemError):  # The first save is damaged.
            if _get_user_choices(read_snapshot(name)) == _get_user_choices(snapshot):
                return write_snapshot(name, snapshot, keep_backup=False)
        copy_snapshot(name + BACKUP_SUFFIX, name + _SECOND_BACKUP_SUFFIX)
    return write_snapshot(name, snapshot)


def _was_just_replaced(path: Path, backup_path: Path) -> bool:
    return path.exists() and backup_path.exists() and abs(time.time() - path.stat().st_mtime) < REPEAT_SECONDS


def _get_user_choices(snapshot: Tree) -> tuple[object, ...]:
    """Return the parts of `snapshot` that commands change and playback does not."""
    state, recipe = snapshot["state"], snapshot["recipe"]
    settings = state["engine"]["settings"]
    style_names = [style and style["name"] for style in (recipe["style"], recipe["other"])]
    return settings["shared"], settings["overrides"], state["junction_edits"], style_names


def copy_snapshot(source_name: str, destination_name: str) -> None:
    copy_atomically(get_snapshot_path(source_name), get_snapshot_path(destination_name))


def read_snapshot(name: str) -> Tree:
    """Read a snapshot of any released version, migrated to `SNAPSHOT_VERSION`."""
    if not get_snapshot_path(name).exists():
        raise make_unknown_name_error("snapshot", name, list_snapshot_names())
    try:
        return read_tree(get_snapshot_path(name), SNAPSHOT_KIND, SNAPSHOT_VERSION, SNAPSHOT_MIGRATIONS)
    except OscmemError as error:
        if get_snapshot_path(name + BACKUP_SUFFIX).exists():
            raise OscmemError(f"{error}; recall {name}{BACKUP_SUFFIX} for the save before it") from None
        raise


def get_capture_paths(name: str | None) -> tuple[Path, Path | None]:
    """Return the path of a capture and of its backup. The default `name` is the current date and time.

    A capture includes one made `REPEAT_SECONDS` earlier, so replacing that needs no backup.
    """
    stem = name.removesuffix(".mid") if name else datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    directory = get_data_directory() / "captures"
    path, backup_path = directory / f"{stem}.mid", directory / f"{stem}{BACKUP_SUFFIX}.mid"
    return path, None if _was_just_replaced(path, backup_path) else backup_path
