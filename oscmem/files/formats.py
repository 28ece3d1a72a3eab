"""Selection of the parser for a file.

The parsers are imported lazily: the MIDI parser loads numba, and the dashboard needs only the extensions.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.files.text import decode_text, read_bytes
from oscmem.storage.audio import AUDIO_EXTENSIONS
lazy from oscmem.files.abc import parse_abc_tune, split_tunes
lazy from oscmem.files.audio import parse_recording
lazy from oscmem.files.midi import parse_midi
lazy from oscmem.files.musicxml import parse_musicxml
lazy from oscmem.files.note_list import starts_with_notes
lazy from oscmem.files.typed_music import parse_typed_music
lazy from oscmem.music.score import Score

_MIDI_EXTENSIONS = (".mid", ".midi", ".kar", ".rmi", ".smf")
_MUSICXML_EXTENSIONS = (".musicxml", ".mxl", ".xml")
_TEXT_EXTENSIONS = (".txt", ".notes")
SEED_EXTENSIONS = (*_MIDI_EXTENSIONS, ".abc", *_MUSICXML_EXTENSIONS, *_TEXT_EXTENSIONS, *AUDIO_EXTENSIONS)
_SNIFFED_BYTES = 4096
_MUSICXML_OR_ABC_START = re.compile(r"<score-(part|time)wise|^X: *\d", re.MULTILINE)


class UnparsedTune(NamedTuple):
    """One tune of a file. Parsing is deferred, so that an error in it does not affect the other tunes."""

    parse_score: Callable[[], Score]
    label: str = ""
    """Follows the file's name in messages, as in ", tune 2"."""


def is_seed_file(path: Path) -> bool:
    """Return whether a file found in a directory is music. `.txt` and `.xml` files are judged by content."""
    extension = path.suffix.lower()
    if extension not in (".xml", ".txt"):
        return extension in SEED_EXTENSIONS
    try:
        start = decode_text(read_bytes(path, limits.MAX_XML_BYTES)[:_SNIFFED_BYTES])
    except OscmemError:
        return False
    return bool(_MUSICXML_OR_ABC_START.search(start)) or starts_with_notes(start)


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_EXTENSIONS


def read_tunes(path: Path) -> Iterable[UnparsedTune]:
    """Return at least one item; if the file has no tune, that item's `parse_score` raises `OscmemError`."""
    if is_recording(path):
        return [UnparsedTune(partial(parse_recording, path))]
    extension = path.suffix.lower()
    data = read_bytes(
        path, limits.MAX_XML_BYTES if extension in _MUSICXML_EXTENSIONS else limits.MAX_FILE_BYTES
    )
    if extension in _MIDI_EXTENSIONS or data.startswith(b"MThd"):
        return [UnparsedTune(partial(parse_midi, data))]
    if extension in _MUSICXML_EXTENSIONS:
        return [UnparsedTune(partial(parse_musicxml, data))]
    if extension in (".abc", "", *_TEXT_EXTENSIONS):
        return _split_text(decode_text(data), may_be_note_list=extension != ".abc")
    raise OscmemError(
        f"{path}: unsupported file type; use MIDI, ABC, MusicXML, notes in a .txt file, "
        "or a recording as WAV, AIFF, FLAC, Ogg or MP3"
    )


def _split_text(text: str, may_be_note_list: bool) -> Iterator[UnparsedTune]:
    if text.count("\n") + text.count("\r") - text.count("\r\n") > limits.MAX_TEXT_LINES:
        message = f"longer than the limit of {limits.MAX_TEXT_LINES:,} lines; split it"
        yield UnparsedTune(partial(_raise_error, message))
        return
    tune_number = 0
    for tune_number, lines in enumerate(split_tunes(text), 1):
        yield UnparsedTune(partial(parse_abc_tune, lines), f", tune {tune_number}")
    if not tune_number and may_be_note_list:
        yield UnparsedTune(partial(parse_typed_music, text))
    elif not tune_number:
        yield UnparsedTune(partial(_raise_error, "contains no tune; an ABC tune starts with X: and K: lines"))


def _raise_error(message: str) -> Score:
    raise OscmemError(message)
