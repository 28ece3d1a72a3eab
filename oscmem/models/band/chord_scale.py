"""The notes that are available over a chord, and the mapping of a learned note onto them.

Intervals are semitones above the chord's root, from 0 to 11. Degrees count the seven scale steps from 0.
"""

from functools import lru_cache
from typing import NamedTuple

from oscmem.music import Chord, Key

CHORD_TONE, SCALE_TONE, CHROMATIC_TONE = range(3)
"""The function of a learned note over the chord that it was played on."""

IS_PASSING, IS_HELD = 8, 16
"""Bits of a learned note's flags: a short offbeat note that moves by step, and a long or block-chord note."""
LOWEST_THIRD = 48
"""A guide tone is not introduced below this pitch, where it would sound muddy."""

_THIRD, _FIFTH = 2, 4
_DEGREE_INTERVALS = ((0,), (2, 1), (4, 3), (5, 6), (7, 6, 8), (9, 8), (10, 11))
"""The intervals that can realise each degree, in order of preference."""
_INTERVAL_DEGREES = (0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6)
_SUBSTITUTE_DEGREES = {1: 0, 2: _FIFTH, 3: _THIRD, 5: _FIFTH, 6: 7}
"""The degree that replaces one which the target chord lacks; 7 is the octave."""
_RIVAL_INTERVALS = ((3, 4), (10, 11), (1, 2), (8, 9), (7, 6), (7, 8))
"""A chord that has one interval of a pair, and not the other, is contradicted by the other."""


class ChordScale(NamedTuple):
    root: int
    bass: int
    """The pitch class that the bass plays."""
    tones: frozenset[int]
    """The intervals of the chord."""
    degrees: tuple[int, ...]
    """The interval of each degree. None of them is in `forbidden`."""
    forbidden: frozenset[int]
    """The intervals that contradict the symbol."""
    guide_tones: tuple[int, ...]
    """The intervals that identify the chord, most important first."""
    under_chord_tones: frozenset[int]
    """The intervals a semitone under a chord tone, of those that a degree a tone lower can replace."""
    is_plain: bool
    """Whether it is a major or minor triad or seventh chord in root position."""
    mask: int
    """The chord's pitch classes and bass as one positive number, which tells chords apart."""


def _find_forbidden_intervals(tones: frozenset[int]) -> frozenset[int]:
    forbidden = {rival for pair in _RIVAL_INTERVALS for rival in pair if not tones.isdisjoint(pair)}
    if 7 in tones:  # Over a perfect fifth, 6 and 8 are a raised eleventh and a lowered thirteenth.
        forbidden -= {6} if 9 in tones else {6, 8}
        forbidden |= {5} if 6 in tones else set()
    if {3, 4} <= tones:  # A raised ninth.
        forbidden.add(2)
    if tones.isdisjoint((3, 4)) and not tones.isdisjoint((2, 5)):  # A suspension.
        forbidden |= {3, 4}
    if tones >= {3, 6, 9}:  # A diminished seventh.
        forbidden |= {10, 11}
    return frozenset(forbidden - tones)


@lru_cache(maxsize=1024)
def get_chord_scale(chord: Chord, key: Key) -> ChordScale:
    """Return the chord's own notes, with the notes of `key` between them where those do not contradict it."""
    tones = frozenset((pitch_class - chord.root) % 12 for pitch_class in chord.pitch_classes)
    key_intervals = {(pitch_class - chord.root) % 12 for pitch_class in key.pitch_classes}
    forbidden = _find_forbidden_intervals(tones)
    degrees = []
    for options in _DEGREE_INTERVALS:
        allowed = [interval for interval in options if interval not in forbidden]
        allowed = allowed or [min(tones - {0}, key=lambda tone: (abs(tone - options[0]), tone == 2))]
        degrees.append(max(allowed, key=lambda interval: (interval in tones, interval in key_intervals)))
    priority = (degrees[_THIRD], 6, 10, 11, 8, 1, 3, 9, 2, 5)
    guide_tones = tuple(dict.fromkeys(interval for interval in priority if interval in tones))
    under_chord_tones = frozenset((tone - 1) % 12 for tone in tones if (tone - 3) % 12 in degrees) - {
        0,
        degrees[_THIRD],
    }
    is_plain = chord.bass_pitch_class == chord.root and tones - {10, 11} in ({0, 3, 7}, {0, 4, 7})
    mask = sum({1 << pitch_class for pitch_class in chord.pitch_classes}) | chord.bass_pitch_class << 12
    return ChordScale(
        chord.root,
        chord.bass_pitch_class,
        tones,
        tuple(degrees),
        forbidden,
        guide_tones,
        under_chord_tones,
        is_plain,
        mask,
    )


@lru_cache(maxsize=16384)
def map_interval(scale: ChordScale, interval: int, function: int, flags: int, is_strict: bool) -> int:
    """Return the interval, from 0 to 12, that plays a learned note's function over another chord.

    With `is_strict`, only a passing note may leave the chord.
    """
    is_passing, is_held = flags & IS_PASSING, flags & IS_HELD
    degree = _FIFTH if function == CHORD_TONE and interval in (6, 8) else _INTERVAL_DEGREES[interval]
    mapped = scale.degrees[degree]
    is_allowed = interval not in scale.forbidden or (is_passing and scale.is_plain)
    if function == CHROMATIC_TONE and is_allowed and not is_strict:
        return interval
    if mapped in scale.tones or (is_passing and function != CHORD_TONE):
        return mapped
    is_avoided = (mapped - 1) % 12 in scale.tones  # A semitone above a chord tone.
    if not is_strict and (function != CHORD_TONE or mapped == interval) and not (is_avoided and is_held):
        return mapped
    substitute = _SUBSTITUTE_DEGREES.get(degree, 0)
    mapped = 12 if substitute == 7 else scale.degrees[substitute]
    return mapped if mapped % 12 in scale.tones else 0
