"""Note names and octave arithmetic."""

import re

from oscmem.errors import OscmemError

PITCH_CLASS_NAMES = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
LETTERS_BY_FIFTHS = "FCGDAEB"
_LETTER_SEMITONES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
_ACCIDENTALS = {"#": 1, "♯": 1, "b": -1, "♭": -1}
_NOTE_NAME_PATTERN = re.compile(r"([A-Ga-g])([#♯b♭]{0,2})")


def split_note_name(text: str) -> tuple[int, str]:
    """Return the note name that starts `text` as semitones above C (-1 for Cb), and the remaining text."""
    match = _NOTE_NAME_PATTERN.match(text)
    if not match:
        raise OscmemError(f"{text[:40]!r} does not start with a note name such as C, F# or Bb")
    return _LETTER_SEMITONES[match[1].lower()] + sum(_ACCIDENTALS[sign] for sign in match[2]), text[
        match.end() :
    ]


def get_signature_alteration(letter: str, fifths: int) -> int:
    """Return the semitones that a signature of `fifths` sharps (flats if negative) adds to `letter`."""
    return (fifths + 6 - LETTERS_BY_FIFTHS.index(letter)) // 7


def format_fifths(fifths: int) -> str:
    """Return the name of the note `fifths` fifths above C: -2 is Bb, 7 is C#."""
    alteration, letter_index = divmod(fifths + 1, 7)
    return LETTERS_BY_FIFTHS[letter_index] + "#" * alteration + "b" * -alteration


def format_pitch(pitch: int) -> str:
    """Return the note name and octave of `pitch`; 60 is C4."""
    return f"{PITCH_CLASS_NAMES[pitch % 12]}{pitch // 12 - 1}"


def fold_into_range(pitch: int, low: int, high: int) -> int:
    """Move `pitch` by octaves into `low` to `high`, or to the nearer end if its pitch class is not there."""
    if low <= pitch <= high:
        return pitch
    pitch = low + (pitch - low) % 12 if pitch < low else high - (high - pitch) % 12
    if low <= pitch <= high:
        return pitch
    return high if (pitch - high) % 12 <= (low - pitch) % 12 else low
