"""Search for all repeated patterns, by refining the groups of one length on the note that follows.

Two patterns are equal if their intervals and the ratios of their successive durations are equal. Each length
costs one sort of the start indices whose pattern still occurs more than once.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oscmem.music import Melody
from oscmem.storage.state import Array

MIN_MOTIF_NOTES, MAX_MOTIF_NOTES = 4, 16
MAX_REST_BEATS = 3.0
"""No motif spans a longer rest."""
_RATIO_STEPS_PER_DOUBLING = 6
"""Enough to distinguish duration ratios of 4:3 and 3:2."""
_RATIO_CODES, _INTERVAL_CODES = 64, 256
_UNISON_CODE = 127


class NoteCorpus(NamedTuple):
    """Concatenated melodies, as parallel arrays with one entry per note."""

    pitches: Array
    """Transposed to the white keys."""
    beats: Array
    """Until the next note; for a note that is not `is_connected`, its duration."""
    melody_indices: Array
    is_connected: Array
    """Whether a pattern may continue to the next note."""

    @classmethod
    def from_melodies(cls, melodies: Sequence[Melody]) -> NoteCorpus:
        onsets = np.concatenate([melody.onsets for melody in melodies])
        durations = np.concatenate([melody.durations for melody in melodies])
        melody_indices = np.repeat(np.arange(len(melodies)), [len(melody) for melody in melodies])
        intervals = np.diff(onsets, append=0)
        is_connected = (np.diff(melody_indices, append=-1) == 0) & (intervals - durations <= MAX_REST_BEATS)
        pitches = np.concatenate([melody.pitches - melody.key.shift for melody in melodies])
        return cls(pitches, np.where(is_connected, intervals, durations), melody_indices, is_connected)


class RepeatedPatterns(NamedTuple):
    """The patterns of one length. Pattern i occurs at `starts[bounds[i]:bounds[i + 1]]`, ascending."""

    length: int
    starts: Array
    bounds: Array
    counts: Array
    """Occurrences of each pattern. Overlapping ones count once; a pattern of a single pitch has 0."""


def find_repeats(corpus: NoteCorpus, max_length: int = MAX_MOTIF_NOTES) -> Iterator[RepeatedPatterns]:
    """Yield the patterns of 3, 4, ... `max_length` notes, stopping at the first length that has none."""
    interval_codes = np.diff(corpus.pitches, append=0).clip(-127, 127) + _UNISON_CODE
    log_ratios = np.diff(np.log2(np.maximum(corpus.beats, 1e-3)), prepend=0) * _RATIO_STEPS_PER_DOUBLING
    ratio_codes = np.rint(log_ratios + _RATIO_CODES // 2).clip(0, _RATIO_CODES - 1).astype(np.int64)
    note_codes = interval_codes * _RATIO_CODES + ratio_codes
    pitch_changes = np.concatenate(([0], np.cumsum(interval_codes != _UNISON_CODE)))
    starts = np.flatnonzero(corpus.is_connected)
    pattern_ids = interval_codes[starts]
    for length in range(3, max_length + 1):
        can_extend = corpus.is_connected[starts + length - 2]
        starts = starts[can_extend]
        keys = pattern_ids[can_extend] * (_INTERVAL_CODES * _RATIO_CODES) + note_codes[starts + length - 2]
        order = np.argsort(keys, kind="stable")
        starts, keys = starts[order], keys[order]
        is_first = np.diff(keys, prepend=-1) != 0
        is_repeated = ~(is_first & np.append(is_first[1:], True)[: len(is_first)])
        starts, is_first = starts[is_repeated], is_first[is_repeated]
        if not len(starts):
            return
        pattern_ids = np.cumsum(is_first)
        bounds = np.flatnonzero(is_first)
        counts = np.add.reduceat(is_first | (np.diff(starts, prepend=0) >= length), bounds, dtype=np.int64)
        counts[pitch_changes[starts[bounds] + length - 1] == pitch_changes[starts[bounds]]] = 0
        yield RepeatedPatterns(length, starts, np.append(bounds, len(starts)), counts)
