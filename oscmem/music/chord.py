"""Chords and their symbols."""

import re
from functools import lru_cache
from typing import NamedTuple

from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.music.chord_quality import DEGREE_SEMITONES, Degrees, format_quality, parse_quality
from oscmem.music.key import Key
from oscmem.music.pitch import format_fifths, split_note_name
from oscmem.storage.stored_types import declare_stored_class

QUALITIES: dict[str, tuple[int, ...]] = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "m7": (0, 3, 7, 10),
    "dim": (0, 3, 6),
    "dim7": (0, 3, 6, 9),
    "m7b5": (0, 3, 6, 10),
    "aug": (0, 4, 8),
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
}
"""The basic qualities, in semitones above the root. Stored networks index this table; do not change it."""
NO_CHORD_SYMBOL = "N.C."
MAX_SYMBOL_LENGTH = 100
TRIAD_CLASS_COUNT = 24

_BASIC_QUALITIES = tuple(QUALITIES)
_BASS_BITS = 4
_BASS_PATTERN = re.compile(r"/\s*([A-Ga-g](?:[#♯b♭]{0,2}|[+-]))$")
_NO_CHORD_PATTERN = re.compile(r"\(?(n\.?\s?c\.?|n/c|no chord)\)?", re.IGNORECASE)
_BASS_FIFTHS = (0, -5, 2, -3, 4, -1, 6, 1, -4, 3, -2, 5)
"""By semitones above the root: the usual spelling of a bass note, in fifths above the root."""


@lru_cache(maxsize=1024)
def _get_degrees(quality: str) -> Degrees:
    degrees = parse_quality(quality)
    if degrees is None:
        raise make_unknown_name_error("chord quality", quality, QUALITIES)
    return degrees


@lru_cache(maxsize=4096)
def _get_pitch_classes(root: int, quality: str) -> tuple[int, ...]:
    degrees = _get_degrees(quality)
    tones = ((root + semitones) % 12 for name, semitones in DEGREE_SEMITONES.items() if name in degrees)
    return tuple(dict.fromkeys(tones))


@lru_cache(maxsize=1024)
def _find_basic_quality(quality: str) -> str:
    """Return the member of `QUALITIES` that best matches the third, then the seventh, then the fifth."""
    weights = {"b3": 4, "3": 4, "2": 2, "4": 3, "b7": 2, "7": 2, "bb7": 2, "6": 1.5}
    degrees = _get_degrees(quality)
    if {"b3", "7"} <= degrees:
        degrees -= {"7"}
    if not degrees & {"b3", "3", "2", "4"}:
        degrees |= {"3"}
    return min(
        QUALITIES, key=lambda basic: sum(weights.get(name, 1) for name in degrees ^ _get_degrees(basic))
    )


@declare_stored_class("chord", {"root": "root", "quality": "quality", "bass_interval": "bass_interval"})
class Chord(NamedTuple):
    root: int
    """Pitch class."""
    quality: str = ""
    """The whole canonical suffix, such as `m7` or `13b9#11`."""
    bass_interval: int = 0
    """Semitones, 0 to 11, from the root up to the bass note."""

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(symbol: str) -> Chord:
        """Parse a symbol such as `F#m7` or `G7b9/B`. `parse_chord_or_silence` also accepts N.C."""
        if len(symbol) > MAX_SYMBOL_LENGTH:
            raise OscmemError(f"chord symbol {symbol[:40]!r}... has over {MAX_SYMBOL_LENGTH} characters")
        root, suffix = split_note_name(symbol.strip())
        bass = root
        if slash := _BASS_PATTERN.search(suffix):
            bass, _ = split_note_name(slash[1].replace("+", "#").replace("-", "b"))
            suffix = suffix[: slash.start()]
        degrees = parse_quality(suffix.strip())
        if degrees is None:
            raise make_unknown_name_error("chord", symbol, (str(Chord(root % 12, q)) for q in QUALITIES))
        return Chord(root % 12, format_quality(degrees), (bass - root) % 12)

    @staticmethod
    @lru_cache(maxsize=4096)
    def from_code(root: int, code: int) -> Chord:
        """Invert `code`."""
        if code < len(QUALITIES):
            return Chord(root, _BASIC_QUALITIES[code])
        mask, bass_interval = divmod(code, 1 << _BASS_BITS)
        degrees = frozenset(name for bit, name in enumerate(DEGREE_SEMITONES) if mask >> bit & 1)
        return Chord(root, format_quality(degrees), bass_interval)

    @property
    def is_valid(self) -> bool:
        return (
            self.root in range(12) and self.bass_interval in range(12) and bool(parse_quality(self.quality))
        )

    @property
    def code(self) -> int:
        """The quality and the bass as an integer below 2**24, for stored arrays.

        It is the index in `QUALITIES` of a basic chord in root position, else a mask of degrees and the bass.
        """
        if self.quality in QUALITIES and not self.bass_interval:
            return _BASIC_QUALITIES.index(self.quality)
        mask = sum(1 << bit for bit, name in enumerate(DEGREE_SEMITONES) if name in self.degrees)
        return mask << _BASS_BITS | self.bass_interval

    @property
    def degrees(self) -> Degrees:
        """Names from `DEGREE_SEMITONES`, such as `1`, `b3` and `#11`."""
        return _get_degrees(self.quality)

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """Root, third or suspension, fifth, seventh and extensions, where present; no foreign bass."""
        return _get_pitch_classes(self.root, self.quality)

    @property
    def intervals(self) -> tuple[int, ...]:
        """`pitch_classes` in semitones above the root."""
        return _get_pitch_classes(0, self.quality)

    @property
    def bass_pitch_class(self) -> int:
        return (self.root + self.bass_interval) % 12

    @property
    def basic_quality(self) -> str:
        """The nearest member of `QUALITIES`: `7` for `13b9`, `sus4` for `9sus4`, major for `5`."""
        return _find_basic_quality(self.quality)

    @property
    def is_minor(self) -> bool:
        """Whether the chord contains a minor third. A sharp ninth is not one."""
        return "b3" in _get_degrees(self.quality)

    @property
    def triad_class(self) -> int:
        """Twice the root, plus 1 if minor. Two playings of a chord agree in this, whatever they add."""
        return 2 * self.root + self.is_minor

    def to_basic(self) -> Chord:
        """Return the chord of `basic_quality` in root position."""
        return Chord(self.root, self.basic_quality)

    def transpose_by(self, semitones: int) -> Chord:
        return Chord((self.root + semitones) % 12, self.quality, self.bass_interval)

    def spell_notes(self, key: Key) -> tuple[str, str]:
        """Return the names of the root and the bass note in `key`."""
        degrees, signature = self.degrees, key.fifths
        # The flattest root, in fifths from the signature: in C, Db major but C# minor and A# diminished.
        flattest = signature + (-5 if "b3" not in degrees else -1 if "b5" in degrees else -3)
        root_fifths = _simplify_spelling((7 * self.root - flattest) % 12 + flattest, signature)
        bass_fifths = root_fifths + _BASS_FIFTHS[self.bass_interval]
        if self.bass_pitch_class not in self.pitch_classes:
            bass_fifths = (bass_fifths - signature + 4) % 12 + signature - 4
        elif self.bass_interval in (6, 8):
            bass_fifths += 12 * ("#5" in degrees) if self.bass_interval == 8 else -12 * ("b5" in degrees)
        return format_fifths(root_fifths), format_fifths(_simplify_spelling(bass_fifths, signature))

    def format_symbol(self, key: Key) -> str:
        """Return the whole symbol, spelled for `key`: G# in E major, Ab in C major."""
        root_name, bass_name = self.spell_notes(key)
        return f"{root_name}{self.quality}/{bass_name}" if self.bass_interval else root_name + self.quality

    def __str__(self) -> str:
        return format_chord(self, Key())


def _simplify_spelling(fifths: int, signature: int) -> int:
    """Respell Cb, Fb, E#, B# and double accidentals, unless the key signature has that note."""
    if -1 <= fifths - signature <= 5:
        return fifths
    return fifths + 12 * (fifths < -6) - 12 * (fifths > 10)


def parse_chord_or_silence(symbol: str) -> Chord | None:
    """Return None for N.C. in any usual spelling, and otherwise `Chord.parse(symbol)`."""
    return None if _NO_CHORD_PATTERN.fullmatch(symbol.strip()) else Chord.parse(symbol)


def normalise_chord_symbol(symbol: str) -> str:
    """Return `symbol` with its canonical suffix, and its root and bass spelled as they were typed."""
    chord = parse_chord_or_silence(symbol)
    if chord is None:
        return NO_CHORD_SYMBOL
    symbol = symbol.strip().replace("♯", "#").replace("♭", "b")
    root_name = symbol.removesuffix(split_note_name(symbol)[1]).capitalize()
    bass_name = symbol.rpartition("/")[2].strip().replace("+", "#").replace("-", "b").capitalize()
    return f"{root_name}{chord.quality}/{bass_name}" if chord.bass_interval else root_name + chord.quality


@lru_cache(maxsize=4096)
def format_chord(chord: Chord | None, key: Key) -> str:
    """Return the symbol that a user sees: spelled for `key`, or N.C."""
    return chord.format_symbol(key) if chord else NO_CHORD_SYMBOL


@declare_stored_class("chord_span", {"onset": "onset", "chord": "chord"})
class ChordSpan(NamedTuple):
    """A chord that lasts from `onset` until the next one."""

    onset: float
    chord: Chord | None
    """None for N.C."""
