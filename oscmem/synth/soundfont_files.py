"""Finding and checking SoundFont files. It needs neither FluidSynth nor pyo."""

import os
import struct
import sys
from glob import glob
from pathlib import Path

from oscmem.errors import OscmemError
from oscmem.runtime.paths import get_data_directory

_EXTENSIONS = (".sf2", ".sf3")
_RIFF_HEADER = struct.Struct("<4sI4s")
_RIFF_PREFIX_BYTES = 8
"""The bytes that the header's size field does not count."""
_USER_DIRECTORIES = ("~/Documents/MuseScore*/SoundFonts", "~/Downloads")
_SYSTEM_DIRECTORIES = {
    "darwin": (
        "~/Library/Audio/Sounds/Banks",
        "/Library/Audio/Sounds/Banks",
        "/opt/homebrew/share/soundfonts",
        "/Applications/MuseScore*.app/Contents/Resources/sound",
    ),
    "win32": ("C:/soundfonts", "$PROGRAMDATA/soundfonts", "$PROGRAMFILES/MuseScore*/sound"),
}
_LINUX_DIRECTORIES = ("~/.local/share/soundfonts", "/usr/share/soundfonts", "/usr/share/sounds/sf[23]")


def check_soundfont(path: Path) -> None:
    """Raise OscmemError unless `path` is a readable file with the header and the size of a SoundFont."""
    try:
        with path.open("rb") as file:
            header = file.read(_RIFF_HEADER.size).ljust(_RIFF_HEADER.size)
            size = file.seek(0, os.SEEK_END)
    except OSError as error:
        raise OscmemError(
            f"cannot read the SoundFont {path}: {error.strerror}; `oscmem doctor` lists the installed ones"
        ) from error
    container, declared_size, form = _RIFF_HEADER.unpack(header)
    if (container, form) != (b"RIFF", b"sfbk"):
        raise OscmemError(f"{path} is not a SoundFont; give an unpacked .sf2 or .sf3 file")
    if size < declared_size + _RIFF_PREFIX_BYTES:
        raise OscmemError(f"the SoundFont {path} is truncated at {size} bytes; download it again")


def list_soundfonts() -> list[Path]:
    """Return the SoundFonts in the data directory and in the usual directories, one path for each file."""
    patterns = (*_SYSTEM_DIRECTORIES.get(sys.platform, _LINUX_DIRECTORIES), *_USER_DIRECTORIES)
    directories = [get_data_directory()]
    for pattern in patterns:
        directories += map(Path, sorted(glob(os.path.expanduser(os.path.expandvars(pattern)))))
    paths: dict[Path, Path] = {}
    for directory in directories:
        for path in sorted(directory.glob("*")):
            if path.suffix.lower() in _EXTENSIONS and path.is_file():
                paths.setdefault(path.resolve(), path)
    return list(paths.values())


def get_download_hint() -> str:
    """Return how to get a free General MIDI SoundFont on this system."""
    if sys.platform in _SYSTEM_DIRECTORIES:
        return "get a free one: GeneralUser GS (schristiancollins.com), or MuseScore, which includes one"
    return "install a free one, as with `sudo apt install fluidr3mono-gm-soundfont`"
