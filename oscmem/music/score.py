"""All parts of a tune, as a parser returns them or as the analysis completes them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from oscmem.music.chord import ChordSpan
from oscmem.music.key import Key
from oscmem.music.metre import BEAT_DIVISIONS, Metre
from oscmem.storage.state import Array

DEFAULT_MIDI_TEMPO = 120.0
"""Quarter notes per minute in a MIDI file that has no tempo event."""
DEFAULT_VOLUME = 100 / 127
"""General MIDI's initial channel volume."""
_FIRST_UNPITCHED_PROGRAM = 115
PART_ROLES = ("melody", "counter", "bass", "chords", "drums")
"""A score has at most one melody."""

type BeatMap[T] = tuple[tuple[float, T], ...]
"""Pairs of a beat and the value that starts there, in time order."""


def get_value_at[T](beat_map: BeatMap[T], beat: float) -> T:
    """Return the value in effect at `beat`. `beat_map` is not empty, and its first value extends back."""
    return beat_map[max(0, bisect_right(beat_map, beat, key=itemgetter(0)) - 1)][1]


def decode_pan(controller_value: int) -> float:
    """Return `Part.pan` for a value of MIDI controller 10, on which both 0 and 1 are fully left."""
    return max(-1.0, (controller_value - 64) / 63)


def round_beats(beats: Array) -> Array:
    """Round to 1 / `BEAT_DIVISIONS` beat, which removes the floating-point error in sums of tuplets."""
    return np.rint(beats * BEAT_DIVISIONS) / BEAT_DIVISIONS


def find_group_starts(values: Array, max_gap: float = 0.0) -> Array:
    """Return the index of the first of the sorted `values`, and of each that follows a gap over `max_gap`."""
    is_start = np.empty(len(values), bool)
    is_start[:1], is_start[1:] = True, values[1:] - values[:-1] > max_gap
    return is_start.nonzero()[0]


class NoteArray(NamedTuple):
    """Parallel arrays with one entry per note, sorted by onset. Times are in beats; notes may overlap."""

    onsets: Array
    """As in the file until the analysis quantises them, like `ends`."""
    ends: Array
    pitches: Array
    velocities: Array
    offsets: Array
    """The played onset minus `onsets`."""
    played_durations: Array
    """How long each note sounds, including the sustain pedal."""

    @staticmethod
    def from_times(onsets: Array, ends: Array, pitches: Array, velocities: Array) -> NoteArray:
        """Return notes that are played exactly from `onsets` to `ends`."""
        return NoteArray(onsets, ends, pitches, velocities, np.zeros(len(onsets)), ends - onsets)

    @property
    def size(self) -> int:
        return len(self.onsets)

    @property
    def durations(self) -> Array:
        return self.ends - self.onsets

    def select_notes(self, selector: Array) -> NoteArray:
        """Return the notes at `selector`, an array of indices or a boolean mask."""
        return NoteArray._make([column[selector] for column in self])

    def shift_times(self, beats: float) -> NoteArray:
        """Return the notes delayed by `beats`."""
        return self._replace(onsets=self.onsets + beats, ends=self.ends + beats) if beats else self

    def remove_overlaps(self) -> NoteArray:
        """End each note no later than the next onset. Of notes with equal onsets, keep the last."""
        next_onsets = np.concatenate((self.onsets[1:], [np.inf]))
        notes, is_kept = self._replace(ends=np.minimum(self.ends, next_onsets)), next_onsets > self.onsets
        return notes if np.count_nonzero(is_kept) == self.size else notes.select_notes(is_kept)


def merge_notes(arrays: Sequence[NoteArray]) -> NoteArray:
    """Merge one or more note arrays in onset order."""
    if len(arrays) == 1:
        return arrays[0]
    merged = NoteArray(*map(np.concatenate, zip(*arrays, strict=True)))
    return merged.select_notes(merged.onsets.argsort(kind="stable"))


class Part(NamedTuple):
    """One instrument of a MIDI file, an ABC voice or a MusicXML staff. It has at least one note."""

    notes: NoteArray
    name: str = ""
    role: str = ""
    """One of `PART_ROLES`. A parser sets only "drums", and leaves the others empty for the analysis."""
    has_lyrics: bool = False
    program: int | None = None
    """General MIDI, 0 to 127."""
    volume: float = DEFAULT_VOLUME
    """0 to 1: the product of controllers 7 and 11, as is typical while the part plays."""
    pan: float = 0.0
    """-1 (left) to 1 (right)."""
    pedal: Array = np.empty((0, 2))
    """One row for each press of the sustain pedal: the beats at which it goes down and up."""
    track_number: int = 0
    """Set by the analysis: the position among the file's parts, from 1. Split parts share it."""

    @property
    def is_pitched(self) -> bool:
        """False for drums, and for the General MIDI programs of untuned percussion and sound effects."""
        return not self.is_drums and (self.program or 0) < _FIRST_UNPITCHED_PROGRAM

    @property
    def is_drums(self) -> bool:
        return self.role == "drums"


class KeySignature(NamedTuple):
    """The key that a file declares."""

    key: Key
    has_tonic: bool
    """True for ABC, which states a tonic and a mode. Other formats reliably state only the accidentals."""

    @staticmethod
    def from_fifths(fifths: int, is_minor: bool) -> KeySignature | None:
        """`fifths` counts sharps, or flats if negative. Return None if it is outside -7 to 7."""
        key = Key((7 * fifths + 9 * is_minor) % 12, "minor" if is_minor else "major")
        return KeySignature(key, has_tonic=False) if abs(fifths) <= 7 else None


@dataclass(frozen=True, eq=False)
class Score:
    """All parts of one tune. A parser fills in what the file states; the analysis corrects and completes it.

    In an analysed score every part has a role and is on one grid, in which beat 0 is a bar line.
    """

    parts: tuple[Part, ...]
    """Empty for a chord chart."""
    title: str = ""
    key_signature: KeySignature | None = None
    """The prevailing one, like `metre` and `tempo`. None if the file states none."""
    metre: Metre | None = None
    tempo: float | None = None
    """Quarter notes per minute."""
    key_signature_map: BeatMap[KeySignature] = ()
    metre_map: BeatMap[Metre] = ()
    tempo_map: BeatMap[float] = ()
    chords: tuple[ChordSpan, ...] = ()
    """The file's chord symbols. If it has none, the analysis recognises chords in the notes."""
    bar_onsets: Array = field(default_factory=lambda: np.empty(0))
    """Every bar line, in beats. Set by the parsers of notation and by the analysis."""
    key: Key = field(default_factory=Key)
    """The prevailing key. Set by the analysis, like `key_map`."""
    key_map: BeatMap[Key] = ()
    """May be empty if the music stays in `key`."""
    is_notated: bool = True
    """True if times are note values counted from a bar line; False if they are sequenced or performed."""
    remarks: tuple[str, ...] = ()
    """The decisions of the parser and the analysis, one line each, for `Melody.reasons`."""
    warning: str = ""
    """What could not be read from a damaged file; empty if the file is intact."""

    @property
    def note_count(self) -> int:
        return sum(part.notes.size for part in self.parts)

    @property
    def melody_part(self) -> Part | None:
        return next((part for part in self.parts if part.role == "melody"), None)

    def get_key_at(self, beat: float) -> Key:
        return get_value_at(self.key_map, beat) if self.key_map else self.key
