"""The written contents of a staff, before repeats are expanded."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from oscmem.music import Chord, ChordSpan, Metre
from oscmem.music.score import DEFAULT_VOLUME, KeySignature

TOLERANCE_BEATS = 1e-3
DRUM_SET_NUMBERS = {
    62: 44, 64: 35, 65: 36, 67: 41, 69: 43, 71: 45, 72: 38, 74: 47, 76: 48, 77: 51, 79: 42, 81: 49, 83: 57,
}  # fmt: skip
"""The General MIDI drum at each position of a drum-set staff, by the position's pitch in the treble clef."""


@dataclass(slots=True)
class NotatedNote:
    offset: float
    """Beats from the start of its bar."""
    beats: float
    pitch: int
    is_tied: bool = False
    """Whether it is tied to the next note of the same pitch."""
    velocity: float = 0.0
    """0 if it follows the staff's dynamics."""
    accent: float = 0.0
    """Added to the velocity."""
    gate: float = 1.0
    """The fraction of `beats` that sounds."""


class Mark(NamedTuple):
    """A direction to the player."""

    offset: float
    """Beats from the start of its bar."""
    kind: str
    """One of "tempo" (`value` in quarter notes per minute), "velocity", "sforzando",
    "hairpin" (1 up, -1 down, 0 ends one), "pedal" (1 down, 0 up), or a sign of `jumps`."""
    value: float = 0.0


@dataclass(slots=True)
class Bar:
    metre: Metre | None = None
    beats: float = 0.0
    key_signature: KeySignature | None = None
    """At sounding pitch."""
    notes: list[NotatedNote] = field(default_factory=list)
    chords: list[ChordSpan] = field(default_factory=list)
    """With onsets from the start of the bar."""
    marks: list[Mark] = field(default_factory=list)
    part_label: str = ""
    """The label of the ABC part that starts at this bar."""
    starts_repeat: bool = False
    follows_double_bar: bool = False
    """If true, a repeat without an opening sign starts here."""
    ending_passes: frozenset[int] = frozenset()
    """The pass numbers of the ending that starts at this bar."""
    continues_ending: bool = False
    """Whether the file states that the previous bar's ending includes this bar."""
    repeat_count: int = 0
    """The number of passes, if a repeat ends after this bar; else 0."""


@dataclass(slots=True)
class Staff:
    """Bars in written order, with the fields of their `Part`."""

    bars: list[Bar] = field(default_factory=list)
    name: str = ""
    is_drums: bool = False
    has_lyrics: bool = False
    program: int | None = None
    volume: float = DEFAULT_VOLUME
    pan: float = 0.0


def make_metre(numerator: int, denominator: int) -> Metre | None:
    """Return None for an invalid time signature."""
    metre = Metre(numerator, denominator)
    return metre if metre.is_valid else None


def spread_chords(chords: list[ChordSpan], bar_beats: float) -> list[ChordSpan]:
    """Space chord symbols that have the same onset evenly, up to the next onset or the end of the bar."""
    if len(chords) < 2:
        return chords
    groups: dict[float, list[Chord | None]] = defaultdict(list)
    for onset, chord in sorted(chords, key=lambda span: span.onset):
        groups[onset].append(chord)
    return [
        ChordSpan(onset + (max(end, onset) - onset) * index / len(group), chord)
        for (onset, group), end in zip(groups.items(), [*groups, bar_beats][1:], strict=True)
        for index, chord in enumerate(group)
    ]
