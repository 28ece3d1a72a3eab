"""Parser for note lists, typed or sent over OSC: `C4 E4 G4`, `C4 1 E4 0.5 r 0.5` or `60 1 64 0.5`."""

import re
from typing import NamedTuple

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.files.staff import Bar, NotatedNote, Staff, build_score
from oscmem.music.pitch import split_note_name
from oscmem.music.score import Score

_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|%|//).*")
_TOKEN = re.compile(r"""\||[^\s,;:|()\[\]"'\x1a]+""")
_DECIMAL_COMMA = re.compile(r"""(?<![^\s;:"])(\d),(\d+)(?![^\s;|"])""")  # 0,5 but not the pair 60,1
_SEPARATING_HYPHEN = re.compile(r"(?<=[\w#♯♭])-(?=[A-Ga-g])")
_NOTE_NAME = re.compile(r"([A-Ga-g])([#♯b♭]{0,2}|B(?=\d))(-1|\d)?")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?(?:/[1-9]\d{0,3})?")
_MAX_NUMBER_LENGTH = 40
_REST_NAMES = {"r", "rest", "z"}
_MIN_BEATS, _MAX_BEATS = 1 / 64, 64
_PIANO_PITCHES = range(21, 109)
_SYNTAX_HINT = "write notes like C4 E4 G4, C4 1 E4 0.5 or 60 1 64 0.5"


class _Token(NamedTuple):
    location: str
    """The prefix for error messages, such as "line 2: "."""
    text: str


def parse_note_list(text: str) -> Score:
    limits.check_limit(len(text), limits.MAX_TUNE_CHARACTERS, "characters of typed notes")
    bars = [Bar()]
    pitch = 60
    for token, beats in _attach_durations(_tokenise_text(text)):
        if token.text == "|":
            bars.append(Bar())
            continue
        if token.text.lower() not in _REST_NAMES and token.text != "-1":
            pitch = _parse_pitch(token, pitch)
            bars[-1].notes.append(NotatedNote(bars[-1].beats, beats, pitch))
        bars[-1].beats += beats
    if not any(bar.notes for bar in bars):
        raise OscmemError(f"there are no notes; {_SYNTAX_HINT}")
    return build_score([Staff([bar for bar in bars if bar.beats])])


def starts_with_notes(text: str) -> bool:
    """Return whether the first three tokens of `text` look like a note list."""
    words = [token.text for token in _tokenise_text(text) if token.text != "|"][:3]
    if len(words) < 3 or not (_NOTE_NAME.fullmatch(words[1]) or _parse_number(words[1])):
        return False
    return _is_note_or_rest_name(words[0]) or _parse_number(words[0]) in _PIANO_PITCHES


def _is_note_or_rest_name(text: str) -> bool:
    return bool(_NOTE_NAME.fullmatch(text)) or text.lower() in _REST_NAMES


def _tokenise_text(text: str) -> list[_Token]:
    lines = text.splitlines()
    tokens: list[_Token] = []
    for line_number, line in enumerate(lines, 1):
        location = f"line {line_number}: " if len(lines) > 1 else ""
        line = _SEPARATING_HYPHEN.sub(" ", _DECIMAL_COMMA.sub(r"\1.\2", _COMMENT.sub("", line)))
        tokens += [_Token(location, word) for word in _TOKEN.findall(line)]
    return tokens


def _attach_durations(tokens: list[_Token]) -> list[tuple[_Token, float]]:
    """Pair each pitch, rest or bar line with its beats. A name defaults to 1; a MIDI number needs them."""
    numbers = [_parse_number(token.text) for token in tokens]
    for (location, text), number in zip(tokens, numbers, strict=True):
        if number is None and text != "|" and not _is_note_or_rest_name(text):
            raise OscmemError(f"{location}{text[:20]!r} is not a note or a length; {_SYNTAX_HINT}")
    if len(tokens) > 1 and all(number is None or number > 20 for number in numbers):
        return [(token, 1.0) for token in tokens]  # Numbers that are all above 20 are pitches, not lengths.
    pairs = []
    index = 0
    while index < len(tokens):
        location, text = tokens[index]
        beats = numbers[index + 1] if index + 1 < len(tokens) and text != "|" else None
        if beats is None and numbers[index] is not None:
            raise OscmemError(f"{location}{text[:20]} has no length after it; {_SYNTAX_HINT}")
        if beats is not None and not _MIN_BEATS <= beats <= _MAX_BEATS:
            raise OscmemError(f"{location}{text[:20]} lasts {beats:g} beats; give a length from 1/64 to 64")
        pairs.append((tokens[index], beats or 1.0))
        index += 1 if beats is None else 2
    return pairs


def _parse_number(text: str) -> float | None:
    """Parse a decimal or a fraction; return None for anything else."""
    if len(text) > _MAX_NUMBER_LENGTH or not _NUMBER.fullmatch(text):
        return None
    numerator, _, denominator = text.partition("/")
    return float(numerator) / int(denominator or 1)


def _parse_pitch(token: _Token, previous_pitch: int) -> int:
    """Return a MIDI pitch. A name without an octave is the pitch nearest to `previous_pitch`."""
    pitch = _parse_number(token.text) or 0
    if name := _NOTE_NAME.fullmatch(token.text):
        letter, accidentals, octave = name.groups()
        semitones = split_note_name(letter + accidentals.lower())[0]
        if octave:
            pitch = semitones + 12 * (int(octave) + 1)
        else:
            pitch = previous_pitch + (semitones - previous_pitch + 5) % 12 - 5
    if not 0 <= pitch <= 127 or pitch % 1:
        raise OscmemError(
            f"{token.location}{token.text[:20]} is not a MIDI pitch; give a whole number from 0 to 127"
        )
    return int(pitch)
