"""The encoding of music as time slices, and the meaning of a network's input and output units."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oscmem.music import Chord, Key, Melody, Metre
from oscmem.music.pitch import fold_into_range
from oscmem.storage.state import Array

NO_CHORD = "none"
START_INDEX = -1
"""The chord index and the melody unit that are the input for the first slice: the last of each."""
CHORD_UNIT_COUNT = 12
MAX_CHORD_COUNT = 64
_MAX_SLICES_PER_BAR = 96
_SLICES_PER_BEAT_CHOICES, _DEFAULT_SLICES_PER_BEAT = (2, 3, 4, 6), 4
_GRID_TOLERANCE_BEATS, _MIN_ON_GRID_FRACTION = 0.04, 0.95
_OVERHANG_TOLERANCE_SLICES = 0.2
"""A note that extends no further than this into a slice does not occupy it."""
_MIN_PITCH_COUNT, _MAX_PITCH_COUNT = 12, 36
_CUSTOM_FORM_BARS, _CUSTOM_CHORD_BLOCKS, _CUSTOM_MELODY_BLOCKS = 4, 12, 16


class SliceSequence(NamedTuple):
    """A piece of music, with one element of each array per slice."""

    chord_indices: Array
    """Indices into `SliceLayout.chord_symbols`."""
    melody_units: Array


@dataclass(frozen=True)
class SliceLayout:
    """A network has one chord unit per pitch class, and one melody unit per pitch from `low`.

    In the published encoding these are all the units, and a repeated melody unit is a held note. The custom
    encoding, for a user's tunes, adds the melody units hold and rest, and a one-hot input to both layers for
    the slice's position in the bar.
    """

    is_published: bool
    key: Key
    metre: Metre
    slices_per_beat: int
    low: int
    """The MIDI pitch of melody unit 0."""
    pitch_count: int
    chord_symbols: tuple[str, ...]
    form_slices: int
    """The length of the form. After a jump, playback resumes at the slice index modulo this."""
    chord_block_count: int = 4
    melody_block_count: int = 4

    @property
    def hold_unit(self) -> int:
        return self.pitch_count

    @property
    def rest_unit(self) -> int:
        return self.pitch_count + 1

    @property
    def melody_unit_count(self) -> int:
        return self.pitch_count if self.is_published else self.pitch_count + 2

    @property
    def slices_per_bar(self) -> int:
        return round(self.metre.bar_beats * self.slices_per_beat)

    @cached_property
    def chords(self) -> list[Chord | None]:
        return [None if symbol == NO_CHORD else Chord.parse(symbol) for symbol in self.chord_symbols]

    @cached_property
    def chord_vectors(self) -> Array:
        """The chord units of each chord, with shape (chords, 12)."""
        pitch_class_sets = [chord.pitch_classes if chord else () for chord in self.chords]
        rows = [
            [unit in pitch_classes for unit in range(CHORD_UNIT_COUNT)] for pitch_classes in pitch_class_sets
        ]
        return np.array(rows, np.float32)

    @cached_property
    def melody_vectors(self) -> Array:
        """The one-hot vector of each melody unit."""
        return np.eye(self.melody_unit_count, dtype=np.float32)

    @cached_property
    def position_vectors(self) -> Array:
        """The one-hot vector of each slice of a bar. The published encoding has no columns."""
        return np.eye(self.slices_per_bar, 0 if self.is_published else self.slices_per_bar, dtype=np.float32)

    def encode_chord_inputs(self, previous_chord: Array | int, slice_index: Array | int) -> Array:
        position_vector = self.position_vectors[slice_index % self.slices_per_bar]
        return np.concatenate((self.chord_vectors[previous_chord], position_vector), -1)

    def encode_melody_inputs(self, previous_unit: Array | int, slice_index: Array | int) -> Array:
        position_vector = self.position_vectors[slice_index % self.slices_per_bar]
        return np.concatenate((self.melody_vectors[previous_unit], position_vector), -1)

    def get_continuation_unit(self, previous_unit: int) -> int:
        """Return the melody unit that prolongs the current note or rest."""
        return previous_unit if self.is_published else self.hold_unit

    def get_transposition(self, key: Key) -> int:
        """Return the semitones from the network's pitches to `key`. The blues ignores the mode."""
        return (key.tonic - self.key.tonic + 5) % 12 - 5 if self.is_published else key.shift

    def encode_pitches(self, melody: Melody) -> list[int]:
        """Return the melody unit of each note, transposed and folded into the network's range."""
        semitones, high = self.get_transposition(melody.key), self.low + self.pitch_count - 1
        return [
            fold_into_range(pitch - semitones, self.low, high) - self.low for pitch in melody.pitches.tolist()
        ]

    def quantise_notes(self, melody: Melody) -> tuple[Array, Array]:
        """Return each note's start and exclusive end as slice indices. A pickup starts before slice 0."""
        starts = np.round((melody.onsets - _find_first_downbeat(melody)) * self.slices_per_beat).astype(int)
        lengths = np.ceil(melody.durations * self.slices_per_beat - _OVERHANG_TOLERANCE_SLICES)
        return starts, starts + np.maximum(1, lengths).astype(int)

    def slice_melody(self, melody: Melody) -> SliceSequence:
        """Encode `melody` as a loop of whole bars, with any pickup at its end. Custom encoding only."""
        starts, ends = self.quantise_notes(melody)
        slice_count = self.slices_per_bar * max(1, math.ceil(ends.max() / self.slices_per_bar))
        units = np.full(slice_count, self.rest_unit)
        for start, end, unit in zip(starts.tolist(), ends.tolist(), self.encode_pitches(melody), strict=True):
            units[np.arange(start, end)] = self.hold_unit
            units[start] = unit
        units[1:][(units[1:] == self.rest_unit) & (units[:-1] == self.rest_unit)] = self.hold_unit
        return SliceSequence(self._slice_chords(melody, slice_count), units)

    def _slice_chords(self, melody: Melody, slice_count: int) -> Array:
        """Return each slice's chord index. A chord outside `chord_symbols` prolongs the previous one."""
        known_chords = {frozenset(chord.pitch_classes): i for i, chord in enumerate(self.chords) if chord}
        chord_indices = np.full(slice_count, -1)
        for onset, chord in _transpose_chords_to_white_keys(melody):
            if (chord_index := known_chords.get(frozenset(chord.pitch_classes))) is not None:
                start = max(0, round((onset - _find_first_downbeat(melody)) * self.slices_per_beat))
                chord_indices[start : start + 1] = chord_index
        change_slices = np.flatnonzero(chord_indices >= 0)
        if not len(change_slices):
            return np.full(slice_count, self.chord_symbols.index(NO_CHORD))
        latest_changes = np.searchsorted(change_slices, np.arange(slice_count), "right") - 1
        return chord_indices[change_slices[latest_changes]]


def infer_layout(melodies: Sequence[Melody], warn: Callable[[str], None]) -> tuple[SliceLayout, list[Melody]]:
    """Return a custom layout for `melodies`, and those that have the bar length of the most common metre."""
    metre = Counter(melody.metre for melody in melodies).most_common(1)[0][0]
    included = [melody for melody in melodies if melody.metre.bar_beats == metre.bar_beats]
    if len(included) < len(melodies):
        warn(f"left out {len(melodies) - len(included)} of {len(melodies)} tunes that are not in {metre}")
    key = Counter(melody.key for melody in included).most_common(1)[0][0]
    pitches = np.concatenate([melody.pitches - melody.key.shift for melody in included])
    low = max(int(pitches.min()), int(np.median(pitches)) - _MAX_PITCH_COUNT // 2)
    slices_per_beat = _select_slices_per_beat(included, metre)
    layout = SliceLayout(
        is_published=False,
        key=Key((key.tonic - key.shift) % 12, key.mode),
        metre=metre,
        slices_per_beat=slices_per_beat,
        low=low,
        pitch_count=min(_MAX_PITCH_COUNT, max(_MIN_PITCH_COUNT, int(pitches.max()) - low + 1)),
        chord_symbols=(*_select_chord_symbols(included), NO_CHORD),
        form_slices=round(_CUSTOM_FORM_BARS * metre.bar_beats * slices_per_beat),
        chord_block_count=_CUSTOM_CHORD_BLOCKS,
        melody_block_count=_CUSTOM_MELODY_BLOCKS,
    )
    return layout, included


def _select_chord_symbols(melodies: Sequence[Melody]) -> list[str]:
    """Return the most frequent chords, with one symbol per pitch-class set (C6 or Am7, not both)."""
    counts = Counter(chord for melody in melodies for _, chord in _transpose_chords_to_white_keys(melody))
    symbols: dict[frozenset[int], str] = {}
    for chord, _ in counts.most_common():
        symbols.setdefault(frozenset(chord.pitch_classes), str(chord))
    return list(symbols.values())[: MAX_CHORD_COUNT - 1]


def _select_slices_per_beat(melodies: Sequence[Melody], metre: Metre) -> int:
    """Return the coarsest grid that fits `_MIN_ON_GRID_FRACTION` of the onsets and divides the bar."""
    onsets = np.concatenate([melody.onsets for melody in melodies])
    for slices_per_beat in _SLICES_PER_BEAT_CHOICES:
        errors = np.abs(onsets - np.round(onsets * slices_per_beat) / slices_per_beat)
        slices_per_bar = metre.bar_beats * slices_per_beat
        fits_onsets = (errors < _GRID_TOLERANCE_BEATS).mean() >= _MIN_ON_GRID_FRACTION
        if fits_onsets and slices_per_bar % 1 == 0 and slices_per_bar <= _MAX_SLICES_PER_BAR:
            return slices_per_beat
    return _DEFAULT_SLICES_PER_BEAT


def _find_first_downbeat(melody: Melody) -> float:
    """Return the beat of the bar line nearest to the first onset."""
    bar_beats = melody.metre.bar_beats
    return bar_beats * math.floor(melody.onsets[0] / bar_beats + 0.5)


def _transpose_chords_to_white_keys(melody: Melody) -> list[tuple[float, Chord]]:
    return [(onset, chord.transpose_by(-melody.key.shift)) for onset, chord in melody.chords if chord]
