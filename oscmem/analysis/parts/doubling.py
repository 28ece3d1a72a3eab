"""Removal of the melody's copies from the accompaniment, so that the band does not replay the seed's tune.

A copy is a run of notes with the melody's rhythm and either its intervals, at any time (a doubling, an echo,
a verse on another instrument), or its contour at the same time (a second voice in thirds).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oscmem.analysis.parts.skyline import find_top_notes
from oscmem.music.score import NoteArray, Part, Score
from oscmem.storage.state import Array

_RUN_INTERVALS = 6
_MIN_PITCH_CHANGES = 4
"""Within a run. Repeated notes are no tune."""
_STEPS_PER_BEAT = 12
_MAX_COPIED_FRACTION = 0.6
"""A part with more of its notes in copies is left out whole."""
_MIN_CHORD_NOTE_RATIO = 0.1
"""To the melody's notes. Fewer notes in the melody's own track are overlaps and double stops."""
_HASH_WEIGHTS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, _RUN_INTERVALS + 1, dtype=np.uint64)


def select_accompaniment(score: Score) -> list[Part | None]:
    """Return what the band may learn of each part: None for the melody and for a part that only copies it."""
    if (melody := score.melody_part) is None:
        return list(score.parts)
    return [None if part is melody else _remove_copies(part, melody) for part in score.parts]


def _remove_copies(part: Part, melody: Part) -> Part | None:
    # A riff that the bass shares with the melody stays, since the song has no other bass line.
    if part.is_drums or (part.role == "bass" and part.track_number != melody.track_number):
        return part
    is_sparse = part.notes.size < _MIN_CHORD_NOTE_RATIO * melody.notes.size
    if is_sparse and part.role != "bass" and part.track_number == melody.track_number:
        return None
    top_indices = find_top_notes(part.notes)
    line = part.notes.select_notes(top_indices)
    is_line = part.role == "counter" or part.notes.size < 2.2 * line.size
    is_copy = _find_copied_notes(line, melody.notes, is_parallel=False)
    if is_line:
        is_copy |= _find_copied_notes(line, melody.notes, is_parallel=True)
        if is_copy.mean() > _MAX_COPIED_FRACTION:
            return None
    is_kept = ~np.isin(part.notes.onsets, line.onsets[is_copy]) if is_line else np.ones(part.notes.size, bool)
    is_kept[top_indices[is_copy]] = False
    return part._replace(notes=part.notes.select_notes(is_kept))


def _find_copied_notes(line: NoteArray, melody: NoteArray, is_parallel: bool) -> Array:
    """Return a mask of the notes of `line` that are in a run which `melody` also has."""
    if min(line.size, melody.size) <= _RUN_INTERVALS:
        return np.zeros(line.size, bool)
    is_match = np.isin(_hash_runs(line, is_parallel), _hash_runs(melody, is_parallel))
    is_match &= (
        sliding_window_view(np.diff(line.pitches) != 0, _RUN_INTERVALS).sum(axis=1) >= _MIN_PITCH_CHANGES
    )
    return np.convolve(is_match, np.ones(_RUN_INTERVALS + 1)) > 0


def _hash_runs(line: NoteArray, is_parallel: bool) -> Array:
    intervals = np.diff(line.pitches)
    times = line.onsets[1:] if is_parallel else np.diff(line.onsets)
    codes = np.rint(times * _STEPS_PER_BEAT) * 16 + (
        np.sign(intervals) + 1 if is_parallel else intervals % 12
    )
    return sliding_window_view(codes.astype(np.uint64), _RUN_INTERVALS) @ _HASH_WEIGHTS
