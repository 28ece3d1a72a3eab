"""Parsers for the values of ABC's information fields and chord symbols."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from oscmem.errors import OscmemError
from oscmem.files.abc.tokens import ACCIDENTALS
from oscmem.files.staff import make_metre
from oscmem.music import Chord, Key, Metre
from oscmem.music.chord import parse_chord_or_silence
from oscmem.music.key import MODES
from oscmem.music.pitch import LETTERS_BY_FIFTHS, get_signature_alteration, split_note_name

_MODE = "|".join([*(mode[:3] for mode in MODES), "ion", "aeo"])
_KEY = re.compile(rf"([A-G][#b♯♭]?|[a-g][#b]?(?=$|\s|m))\s*(?i:({_MODE})[a-z]*|(m)(?![a-z=]))?")
_KEY_WITHOUT_TONIC = re.compile(
    r"$|none|H[Pp]|treble|bass|alto|tenor|baritone|perc|exp|\w+=|[=^_]", re.IGNORECASE
)
_CHORD_SYMBOL_START = re.compile(r"[A-G]|[Nn]\.?[ /]?[Cc]")
_ALTERNATE_CHORD = re.compile(r"\([A-G].*|;.*|\\n.*")
_MAX_CHORD_SYMBOL_LENGTH = 40
_DIACRITICS = {"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", '"': "\u0308", "c": "\u0327"}


class KeyField(NamedTuple):
    key: Key | None
    alterations: dict[str, int]
    """Semitones, by upper-case note letter."""


def parse_key(text: str) -> KeyField | None:
    """Parse a `K:` field. Return None if it sets only a clef or other voice properties."""
    key, fifths = None, 0
    if match := _KEY.match(text):
        key = Key.parse(f"{match[1]} {match[2] or match[3] or ''}")
        fifths = _count_fifths(match[1], key.mode)
    elif not _KEY_WITHOUT_TONIC.match(text):
        raise OscmemError(f"K:{text[:20]} is not a key; write it like K:G, K:F#m or K:D dorian")
    elif text[:2] in ("HP", "Hp"):  # Highland pipes
        key, fifths = Key.parse("A mixolydian"), 2
    elif not re.match(r"$|none|exp|[=^_]", text, re.IGNORECASE):
        return None
    if re.search(r"\bexp\b", text):
        fifths = 0
    alterations = {letter: get_signature_alteration(letter, fifths) for letter in LETTERS_BY_FIFTHS}
    for word in re.sub(r"\w{4,}=\S*", "", text).split():
        for accidental, letter in re.findall(r"(\^\^?|__?|=)([A-Ga-g])", word):
            alterations[letter.upper()] = ACCIDENTALS[accidental]
    return KeyField(key, alterations)


def _count_fifths(tonic_name: str, mode: str) -> int:
    """Return the number of sharps in the key signature, or of flats if negative."""
    alteration = split_note_name(tonic_name)[0] - split_note_name(tonic_name[0])[0]
    natural_tonic = next(letter for letter in LETTERS_BY_FIFTHS if split_note_name(letter)[0] == MODES[mode])
    tonic_fifths = LETTERS_BY_FIFTHS.index(tonic_name[0].upper()) + 7 * alteration
    return tonic_fifths - LETTERS_BY_FIFTHS.index(natural_tonic)


def parse_transpositions(text: str) -> dict[str, int]:
    """Return the semitones from written to sounding pitch in a `K:` or `V:` field, by property.

    Each property stays in force until a later field sets it again.
    """
    shifts = {
        name: int(number) * (12 if name == "octave" else 1)
        for name, number in re.findall(r"\b(transpose|octave)=([-+]?\d\d?)", text)
    }
    if clef := re.search(r"\b(?:treble|bass|alto|tenor)\d?(?:([-+])8)?(?![a-z])", text):
        shifts["clef"] = int(clef[1] + "12") if clef[1] else 0
    return shifts


def parse_metre(text: str) -> Metre | None:
    """Parse an `M:` field. Return None for free metre."""
    text = re.sub(r"[\s()]", "", text)
    if text[:1] in ("C", "c"):
        return Metre(2, 2) if text[1:2] == "|" else Metre(4, 4)
    if match := re.match(r"(\d{1,2}(?:\+\d{1,2}){0,15})/(\d{1,2})", text):
        return make_metre(sum(map(int, match[1].split("+"))), int(match[2]))
    return None


def parse_unit_length(text: str) -> float:
    """Return the unit note length of an `L:` field, in beats."""
    match = re.match(r"([1-9]\d?)\s*(?:/\s*([1-9]\d{0,2}))?(?![\d/.,-])", text)
    if not match:
        raise OscmemError(f"L:{text[:20]} is not a note length; write it like L:1/8")
    return 4 * int(match[1]) / int(match[2] or 1)


def parse_tempo(text: str) -> float | None:
    """Return the quarter notes per minute of a `Q:` field. A bare number counts quarter notes."""
    unit, _, rate = re.sub(r'"[^"]*"', "", text[:200]).rpartition("=")
    if not (match := re.match(r"\s*([1-9]\d{0,2})", rate)):
        return None
    fractions = re.findall(r"(\d)/([1-9]\d?)", unit)
    unit_beats = sum(4 * int(numerator) / int(denominator) for numerator, denominator in fractions)
    return int(match[1]) * (unit_beats or 1.0)


@lru_cache(maxsize=1024)
def parse_chord_symbols(text: str) -> tuple[Chord | None, ...]:
    """Return the chords in quoted text, with None for N.C. An alternate, as in `G(Em)`, is not played.

    Other text, such as an annotation or a bass note alone, has no chords.
    """
    text = _ALTERNATE_CHORD.sub("", text[: 4 * _MAX_CHORD_SYMBOL_LENGTH]).strip()
    text = re.sub(r"(?<![^\s/])H(?![a-ln-z])", "B", text.replace("\\#", "#").replace("\\b", "b"))  # German H
    if len(text) > _MAX_CHORD_SYMBOL_LENGTH or not _CHORD_SYMBOL_START.match(text):
        return ()
    for symbols in ([text], text.split(), [text.partition("/")[0]]):
        if all(map(_CHORD_SYMBOL_START.match, symbols)):
            with suppress(OscmemError):
                return tuple(map(parse_chord_or_silence, symbols))
    return ()


def unescape_text(text: str) -> str:
    """Replace backslash escapes, such as `\\'e` and `\\%`, with their characters."""
    text = re.sub(r"""\\([`'^~"c])([A-Za-z])""", lambda match: match[2] + _DIACRITICS[match[1]], text)
    return unicodedata.normalize("NFC", re.sub(r"\\([%&])", r"\1", text))
