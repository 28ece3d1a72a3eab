"""Atomic file writes, backups, and the guard that keeps an output from replacing an input."""

import filecmp
import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from secrets import token_hex

from oscmem.errors import OscmemError

STALE_SECONDS = 3600
"""A temporary file unmodified for this long is stale, even if its process cannot be looked up."""
_HOST_ID = f"{zlib.crc32(platform.node().encode()):08x}"
"""Process IDs are comparable only on one host, and a directory can be shared between hosts."""
_TEMPORARY_NAME = re.compile(r"\.[0-9a-f]{8}(?:-(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9}))?\.part(?:\.\w+)?")


class FileInUseError(OscmemError):
    """The destination could not be replaced. The new content is at `rescued_path`."""

    def __init__(self, message: str, rescued_path: Path) -> None:
        super().__init__(message)
        self.rescued_path = rescued_path


def check_output_path(path: Path, inputs: Iterable[str | Path]) -> None:
    """Raise `OscmemError` if `path` is the same file as one of `inputs`.

    An input may start with `~`, end with `#track`, or be a symbolic or hard link.
    """
    for name in map(os.path.expanduser, inputs if os.path.exists(path) else ()):
        for candidate in {name, name.rpartition("#")[0]}:
            with suppress(OSError, ValueError):  # The candidate does not exist.
                if os.path.samefile(path, candidate):
                    raise OscmemError(f"{path} is also an input; write to another file")


def _iterate_sibling_paths(path: Path, label: str) -> Iterator[Path]:
    """Yield `name.label.ext`, `name.label-2.ext` and so on."""
    for index in count(1):
        yield path.with_stem(f"{path.stem}.{label}" + (f"-{index}" if index > 1 else ""))


def create_backup(path: Path) -> Path | None:
    """Copy `path`, if it exists, to `name.previous.ext` or a numbered variant, and return the copy's path.

    No earlier backup is replaced, and an identical one is reused.
    """
    if not path.is_file():
        return None
    backup_paths = _iterate_sibling_paths(path, "previous")
    backup_path = next(
        each for each in backup_paths if not each.exists() or filecmp.cmp(path, each, shallow=False)
    )
    copy_atomically(path, backup_path)
    return backup_path


def _is_stale(path: Path, name_match: re.Match[str]) -> bool:
    # On Windows, os.kill would signal the process instead of testing for it.
    if name_match["host"] == _HOST_ID and os.name == "posix":
        try:
            os.kill(int(name_match["pid"]), 0)
        except ProcessLookupError:
            return True
        except PermissionError:
            pass  # The process ID now belongs to another user.
    return time.time() - path.stat().st_mtime > STALE_SECONDS


def remove_stale_files(directory: Path) -> None:
    """Delete the temporary files that killed processes left in `directory`."""
    with suppress(OSError):
        for name_match in filter(None, map(_TEMPORARY_NAME.fullmatch, os.listdir(directory))):
            with suppress(OSError):
                if _is_stale(path := directory / name_match.string, name_match):
                    path.unlink()


def _rename_or_rescue(temporary_path: Path, path: Path) -> None:
    """Rename `temporary_path` to `path`. Windows refuses that while another program has `path` open."""
    try:
        temporary_path.replace(path)
    except PermissionError as error:
        rescued_path = next(each for each in _iterate_sibling_paths(path, "new") if not each.exists())
        temporary_path.replace(rescued_path)
        raise FileInUseError(
            f"cannot replace {path}, which is read-only or open in another program; "
            f"wrote {rescued_path} instead",
            rescued_path,
        ) from error


@contextmanager
def write_atomically(
    path: Path, backup_path: Path | None = None, inputs: Iterable[str | Path] = ()
) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has written it completely.

    An existing file is first copied to `backup_path`. Neither destination may be one of `inputs`.
    """
    inputs = list(inputs)
    for destination in filter(None, (path, backup_path)):
        check_output_path(destination, inputs)
    temporary_path = path.with_name(f".{token_hex(4)}-{_HOST_ID}-{os.getpid()}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_stale_files(path.parent)
        try:
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            if backup_path:
                with suppress(FileInUseError):  # The backup exists under another name.
                    copy_atomically(path, backup_path)
            _rename_or_rescue(temporary_path, path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise OscmemError(f"cannot write {path}: {error.strerror or error}; choose another path") from error


def copy_atomically(source: Path, destination: Path) -> None:
    """Copy `source` to `destination` atomically, if `source` exists."""
    if source.exists():
        with write_atomically(destination) as temporary_path:
            shutil.copyfile(source, temporary_path)
