"""Written chord progressions, such as `C | Am | F G7 | %` or `I vi IV V7`."""

import re
from functools import lru_cache
from typing import NamedTuple

from oscmem.errors import OscmemError
from oscmem.music.chord import Chord, ChordSpan, parse_chord_or_silence
from oscmem.music.key import SCALES, Key
from oscmem.music.metre import Metre

_DEGREES = ("i", "ii", "iii", "iv", "v", "vi", "vii")
_NUMERAL_PATTERN = re.compile(r"([b♭#♯]?)(VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)(.*)")
_ALTERATIONS = {"": 0, "b": -1, "♭": -1, "#": 1, "♯": 1}
_REPEAT_SIGNS = ("%", "/", ".")
_FIRST_CHORD_WEIGHT, _LAST_CHORD_WEIGHT, _OUTSIDE_TONE_WEIGHT = 0.6, 0.3, 2
"""The terms of a key's score: its tonic first or last, and the mean count of chord tones outside it."""
_DOMINANT_DISCOUNT = 0.2
"""A dominant often has a tone outside the key, such as the leading note in minor."""


def _parse_chord(symbol: str, key: Key) -> Chord | None:
    numeral = _NUMERAL_PATTERN.fullmatch(symbol)
    if not numeral:
        if "/" in symbol and not re.fullmatch(r"(?i:n/c)|[^/]+(/9|/[Mm]aj7)?(/[A-Ga-g][#♯b♭]?)?", symbol):
            raise OscmemError(f"{symbol[:40]!r} is not a chord; after a slash comes a bass note, as in G7/B")
        return parse_chord_or_silence(symbol)
    sign, degree, suffix = numeral.groups()
    if "/" in suffix.replace("6/9", "69"):
        raise OscmemError(f"{symbol[:40]!r} is not a chord; write a numeral from the key, as II7 for V7/V")
    # An altered degree counts from the major scale, so bVII is the same chord in every mode.
    semitones = SCALES["major" if sign else key.mode][_DEGREES.index(degree.lower())] + _ALTERATIONS[sign]
    minor = degree.islower() and not re.match(r"dim|o|°|ø|m(?!aj)|-", suffix)
    return Chord.parse("C" + "m" * minor + suffix).transpose_by(key.tonic + semitones)


class Progression(NamedTuple):
    bars: tuple[tuple[Chord | None, ...], ...]
    """The chords of a bar share it equally. None is N.C."""

    @staticmethod
    @lru_cache(maxsize=32)
    def parse(text: str, key: Key = Key()) -> Progression:  # noqa: B008
        """Without bar lines, each chord has a bar. Numerals count from `key`; letters are absolute."""
        normalised = re.sub(r"(^|\s)[-\u2013]+(?=\s|$)|[:;]|,(?![^()\s]*\))", " ", text)
        bar_symbols = (
            [bar.split() for bar in normalised.split("|")]
            if "|" in text
            else [[symbol] for symbol in normalised.split()]
        )
        bars: list[tuple[Chord | None, ...]] = []
        for symbols in filter(None, bar_symbols):
            if symbols == ["%"] and bars:
                bars.append(bars[-1])
                continue
            chords: list[Chord | None] = []
            for symbol in symbols:
                if re.search(r"-[A-GIViv]", symbol):
                    raise OscmemError(f"{symbol[:40]!r} is not one chord; put spaces between chords")
                previous = chords or (bars[-1] if bars else ())
                is_repeat = previous and symbol in _REPEAT_SIGNS
                chords.append(previous[-1] if is_repeat else _parse_chord(symbol, key))
            bars.append(tuple(chords))
        if not any(map(any, bars)):
            raise OscmemError("chords takes auto, none or a progression such as 'C | Am | F G7 | C'")
        return Progression(tuple(bars))

    def get_spans(self, first_bar: int, bar_count: int, metre: Metre) -> list[ChordSpan]:
        """Return `bar_count` bars of the loop from `first_bar`, at beat 0, with changes on pulses."""
        spans = []
        for bar in range(bar_count):
            chords = self.bars[(first_bar + bar) % len(self.bars)]
            pulse_count = metre.pulse_count
            for index, chord in enumerate(chords):
                share = (
                    -(-index * pulse_count // len(chords)) / pulse_count
                    if len(chords) <= pulse_count
                    else index / len(chords)
                )
                spans.append(ChordSpan((bar + share) * metre.bar_beats, chord))
        return spans

    @property
    def key(self) -> Key:
        """The major or minor key that holds most of its notes; among equals, the one it starts or ends in."""
        chords = [chord for bar in self.bars for chord in bar if chord]

        def score_key(key: Key) -> float:
            dominant = (key.tonic + 7) % 12
            key_tones = {*key.pitch_classes}
            outside_counts = [
                len({*chord.to_basic().pitch_classes} - key_tones)
                * (_DOMINANT_DISCOUNT if chord.root == dominant else 1)
                for chord in chords
            ]
            is_tonic = [
                chord.root == key.tonic and chord.is_minor == (key.mode == "minor") for chord in chords
            ]
            return (
                _FIRST_CHORD_WEIGHT * is_tonic[0]
                + _LAST_CHORD_WEIGHT * is_tonic[-1]
                + sum(is_tonic) / len(chords)
                - _OUTSIDE_TONE_WEIGHT * sum(outside_counts) / len(chords)
            )

        return max((Key(tonic, mode) for mode in ("major", "minor") for tonic in range(12)), key=score_key)


def infer_progression_key(text: str) -> Key | None:
    """Return the key of the `chords` value `text`, if it is a progression that names chords by letter."""
    if text in ("auto", "none") or Progression.parse(text) != Progression.parse(text, Key(1)):
        return None
    return Progression.parse(text).key
