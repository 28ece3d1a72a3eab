"""Typed seeds: a note list, or a chord progression such as `Am F | C G`, which becomes a chord chart."""

import re
from contextlib import suppress

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.files.note_list import parse_note_list
from oscmem.files.staff import Bar, Staff, build_score
from oscmem.music import Metre
from oscmem.music.progression import Progression
from oscmem.music.score import Score

CHORDS_PREFIX = "chords:"
"""Selects chords for text that is also a valid note list, such as `C F G` or `A7 D7`."""
_PREFIX_PATTERN = re.compile(rf"\s*{CHORDS_PREFIX}", re.IGNORECASE)
_COMMENT_PATTERN = re.compile(r"(?:^|(?<=\s))#(?![IViv]+\b).*")
"""Unlike in a note list, `%` and `/` are repeat signs, and `#iv` is a chord."""
_OCTAVE_PATTERN = re.compile(r"\b[A-Ga-g][#♯b♭]?(?!11|13|69)(?:[0-48]|\d\d)")
"""Text that has a word such as `C4` or `G55` is mistyped notes, although the chord parser may accept it."""
_CHORD_WORD_PATTERN = re.compile(r"\b[A-G][#♯b♭]?(?:m|maj|dim|aug|sus)\d*\b")
"""Text that has a word such as `Am` is chords, so an error in it names the invalid chord."""
_MAX_CHART_CHARACTERS = 2**14
_MAX_TITLE_LENGTH = 60


def has_chords_prefix(text: str) -> bool:
    return bool(_PREFIX_PATTERN.match(text))


def parse_typed_music(text: str) -> Score:
    """Parse `text` as notes, or else as chords. If it is neither, raise the error of the likelier one."""
    if prefix := _PREFIX_PATTERN.match(text):
        return _parse_chord_chart(text[prefix.end() :])
    try:
        return parse_note_list(text)
    except OscmemError:
        if _OCTAVE_PATTERN.search(text):
            raise
        if _CHORD_WORD_PATTERN.search(text):
            return _parse_chord_chart(text)
        with suppress(OscmemError):
            return _parse_chord_chart(text)
        raise


def _parse_chord_chart(text: str) -> Score:
    """Return a score in 4/4 with no parts. In text with bar lines, a line break is one too."""
    limits.check_limit(len(text), _MAX_CHART_CHARACTERS, "characters of typed chords")
    lines = [" ".join(_COMMENT_PATTERN.sub("", line).split()) for line in text.splitlines()]
    text = (" | " if "|" in text else " ").join(filter(None, lines))
    if not text:
        raise OscmemError("there are no chords; write them like Am F C G, or C | Am | F G7")
    progression, metre = Progression.parse(text), Metre()
    bars = [
        Bar(beats=metre.bar_beats, chords=progression.get_spans(bar_index, 1, metre))
        for bar_index in range(len(progression.bars))
    ]
    return build_score([Staff(bars)], text[:_MAX_TITLE_LENGTH])
