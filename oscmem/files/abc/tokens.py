"""The tokens of ABC music code."""

import re
from functools import lru_cache

from oscmem.errors import OscmemError

_LENGTH = r"\d*(?:/+\d*)?"
_PASSES = r"\d+(?:[-,]\d+)*"
MUSIC_TOKEN = re.compile(
    rf"""
      (?P<note>(?:\^\^?|__?|=)?[A-Ga-g][,'’]*{_LENGTH})
    | ["“”](?P<quoted_text>[^"“”]*)["“”]
    | \[(?P<field>[A-Za-z]:[^\]\[]*)\]
    | (?P<bar_line>(?P<bar_symbol>\[\|\]|:*\[?\|[|\]]*:*|::+)(?P<passes>{_PASSES})?)
    | \[(?P<ending>{_PASSES})
    | (?P<rest>[zx]{_LENGTH})
    | (?P<multi_bar_rest>[ZX]\d*)
    | \((?P<tuplet>[2-9](?::\d?){{0,2}})
    | (?P<tie>-)
    | (?P<broken_rhythm>>{{1,3}}|<{{1,3}})
    | (?P<chord_start>\[)
    | (?P<chord_end>\]{_LENGTH})
    | (?P<overlay>&)
    | (?P<spacer>y)
    | (?P<grace_notes>\{{[^{{}}|]*\}})
    | (?P<decoration>![^!|\s]*!|\+[^+|\s]*\+|!D\.[CS]\.[ a-zA-Z]{{1,12}}!)
    | (?P<symbol>\.(?![-(|:])|[H-Wh-w~])
    """,  # noqa: RUF001 - word processors insert typographic quotes
    re.VERBOSE,
)
"""Text that matches no token, such as spaces and slurs, is ignored."""
_NOTE = re.compile(r"([\^_=]*)([A-Ga-g])([^\d/]*)(.*)")
_NATURAL_PITCHES = dict(
    zip("CDEFGABcdefgab", (60, 62, 64, 65, 67, 69, 71, 72, 74, 76, 77, 79, 81, 83), strict=True)
)
ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}


@lru_cache(maxsize=2048)
def parse_note(text: str) -> tuple[int | None, str, int, float]:
    """Return a note token's accidental, upper-case letter, natural pitch and length in units.

    The length of a stemless note, such as `B0`, is 0.
    """
    match = _NOTE.fullmatch(text)
    assert match
    accidental, letter, octaves, length = match.groups()
    natural_pitch = _NATURAL_PITCHES[letter] + 12 * (len(octaves) - 2 * octaves.count(","))
    return (
        ACCIDENTALS.get(accidental),
        letter.upper(),
        natural_pitch,
        0 if length == "0" else parse_length(length),
    )


@lru_cache(maxsize=256)
def parse_length(text: str) -> float:
    """Return `3`, `3/2`, `/` or `//` as a multiple of the unit note length."""
    numerator, _, denominator = text.partition("/")
    slash_count, denominator = text.count("/"), denominator.lstrip("/")
    if len(text) > 9 or not int(numerator or 1) or not int(denominator or 1):
        raise OscmemError(f"{text[:20]!r} is not a note length; write it like A2, A/2 or A3/2")
    return int(numerator or 1) / (
        int(denominator) * 2 ** (slash_count - 1) if denominator else 2**slash_count
    )
