"""The directories of the bundled files and of the user's data."""

import os
import re
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
lazy import tempfile

lazy import platformdirs

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel contains the repository's presets/ and patches/ under bundled/.
_IS_CHECKOUT = (_PACKAGE_DIRECTORY.parent / "presets" / "styles").is_dir()
_BUNDLED_DIRECTORY = _PACKAGE_DIRECTORY.parent if _IS_CHECKOUT else _PACKAGE_DIRECTORY / "bundled"

PRESETS_DIRECTORY = _BUNDLED_DIRECTORY / "presets"
STYLES_DIRECTORY = PRESETS_DIRECTORY / "styles"
ARRANGEMENTS_DIRECTORY = PRESETS_DIRECTORY / "arrangements"
PATCHES_DIRECTORY = _BUNDLED_DIRECTORY / "patches"
VOLUMES_DIRECTORY = Path("/Volumes")
"""Where macOS mounts disks. The boot disk has a symbolic link there."""
_DEFAULT_BOOT_VOLUME = "Macintosh HD"
_MAX_VOLUME_PATH = re.compile(r"([^/:]+):(/.*)", re.DOTALL)


def get_data_directory() -> Path:
    """Return the only directory that OSC commands write to. `OSCMEM_DATA` overrides the default."""
    return Path(os.environ.get("OSCMEM_DATA") or platformdirs.user_data_dir("oscmem", appauthor=False))


@cache
def get_kernel_cache_directory() -> Path:
    """Return a directory in `NUMBA_CACHE_DIR` or the package; if that is read-only, in the user's cache."""
    name = f"kernels.{sys.implementation.cache_tag}"
    shared_name = f"{name}.{zlib.crc32(os.fsencode(_PACKAGE_DIRECTORY)):08x}"  # One for each installation.
    override = os.environ.get("NUMBA_CACHE_DIR")
    directory = Path(override, shared_name) if override else _PACKAGE_DIRECTORY / "__pycache__" / name
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()  # os.access ignores Windows's access control lists.
        return directory
    return platformdirs.user_cache_path("oscmem", appauthor=False) / shared_name


def get_precompiled_marker_path() -> Path:
    """Return the file that exists once `cli.precompile` has filled the kernel cache."""
    return get_kernel_cache_directory() / "complete.nbi"


def convert_max_path(name: str) -> str:
    """Convert a path as Max writes it on macOS, `Volume:/directory/file`. Return other names as they are."""
    if match := _MAX_VOLUME_PATH.fullmatch(name):
        if os.path.isdir(VOLUMES_DIRECTORY / match[1]):
            return f"{VOLUMES_DIRECTORY / match[1]}{match[2]}"
        if match[1] == _DEFAULT_BOOT_VOLUME:
            return match[2]
    return name


def list_style_names() -> list[str]:
    return sorted(path.stem for path in STYLES_DIRECTORY.glob("*.abc"))


def list_preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS_DIRECTORY.glob("*.yaml"))


def list_lstm_paths() -> dict[str, Path]:
    """Return the paths of the bundled trained models, by seed name."""
    return {path.stem: path for path in (PRESETS_DIRECTORY / "models").glob("*.lstm")}


def list_seed_names() -> list[str]:
    """Return the names of the bundled styles and trained models."""
    return [*list_style_names(), *list_lstm_paths()]
