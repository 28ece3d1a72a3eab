"""Reduction of a polyphonic part to its top line (the skyline) and the notes that accompany it."""

import numpy as np

from oscmem.music.score import NoteArray
from oscmem.storage.state import Array

CHORD_SPREAD_BEATS = 0.08
"""Overlapping notes whose onsets are at most this far apart form one chord."""
_CHORD_OVERLAP_RATIO = 1.5
"""A note overlaps the next one if it lasts at least this many times the interval between their onsets."""
_NEGLIGIBLE_OVERLAP_BEATS = 0.05
_BLOCK_CHORD_FRACTION = 0.8
_LEAP_SEMITONES = 7
_MIN_PEDALLED_FRACTION = 0.3
_REGISTER_WINDOW_NOTES = 17
_REGISTER_MARGIN_SEMITONES = 9


def find_top_notes(notes: NoteArray) -> Array:
    """Return the index of the highest note of each chord. A single note counts as a chord."""
    chord_starts = _find_chord_starts(notes).nonzero()[0]
    if len(chord_starts) == notes.size:
        return chord_starts
    return np.maximum.reduceat(notes.pitches * notes.size + np.arange(notes.size), chord_starts) % notes.size


def split_skyline(notes: NoteArray) -> tuple[NoteArray, NoteArray]:
    """Return the top line, which may still have legato overlaps, and the remaining notes."""
    top_indices = find_top_notes(notes)
    top_notes = notes.select_notes(top_indices) if len(top_indices) < notes.size else notes
    if (top_notes.ends[:-1] > top_notes.onsets[1:] + _NEGLIGIBLE_OVERLAP_BEATS).any():
        top_indices = top_indices[_find_unmasked_notes(top_notes, _find_pedalled_range(notes, top_notes))]
    if len(top_indices) == notes.size:
        return notes, notes.select_notes(top_indices[:0])
    is_accompaniment = np.ones(notes.size, bool)
    is_accompaniment[top_indices] = False
    # Block chords and octaves rest when the melody rests. Only an accompaniment with its own rhythm can be
    # the highest voice during the melody's rests.
    if 4 * len(top_indices) < 3 * notes.size and not _is_homophonic(notes):
        is_exposed = _find_exposed_accompaniment(
            notes.select_notes(top_indices), notes.select_notes(is_accompaniment)
        )
        is_accompaniment[top_indices[is_exposed]] = True
    return notes.select_notes(~is_accompaniment), notes.select_notes(is_accompaniment)


def _find_chord_starts(notes: NoteArray) -> Array:
    """Return a mask of the notes that are the first of their chord."""
    intervals = notes.onsets[1:] - notes.onsets[:-1]
    is_start = np.empty(notes.size, bool)
    is_start[:1] = True
    is_start[1:] = (intervals > CHORD_SPREAD_BEATS) | (
        notes.durations[:-1] < _CHORD_OVERLAP_RATIO * intervals
    )
    return is_start


def _is_homophonic(notes: NoteArray) -> bool:
    """Return whether more than `_BLOCK_CHORD_FRACTION` of the onsets have several notes."""
    is_start = _find_chord_starts(notes)
    chord_count = np.count_nonzero(is_start[:-1] & ~is_start[1:])
    return bool(chord_count > _BLOCK_CHORD_FRACTION * np.count_nonzero(is_start))


def _find_pedalled_range(notes: NoteArray, top_notes: NoteArray) -> int:
    """Return how many semitones the line may fall below a held note: 0 unless the lengths include a pedal.

    A pedal shows as runs of successive notes that all end together.
    """
    ends_with_next = np.abs(np.diff(top_notes.ends)) < _NEGLIGIBLE_OVERLAP_BEATS
    if ends_with_next.mean() < _MIN_PEDALLED_FRACTION:
        return 0
    return 12 if top_notes.size > 0.95 * notes.size else _LEAP_SEMITONES


def _find_unmasked_notes(notes: NoteArray, pedalled_range: int) -> list[int]:
    """Return the indices of the notes that do not start below a held note, allowing for legato overlaps."""
    indices = []
    held_end, held_pitch = -np.inf, 0
    rows = zip(notes.onsets.tolist(), notes.ends.tolist(), notes.pitches.tolist(), strict=True)
    for index, (onset, end, pitch) in enumerate(rows):
        semitones_below = held_pitch - pitch
        if semitones_below > _LEAP_SEMITONES:
            max_legato_beats = 0.45 * min(end - onset, 0.5)
        else:
            max_legato_beats = max(0.2, 0.75 * min(end - onset, 1))
        if semitones_below <= pedalled_range or held_end - onset <= max_legato_beats:
            indices.append(index)
            held_end, held_pitch = end, pitch
    return indices


def _find_exposed_accompaniment(top_line: NoteArray, accompaniment: NoteArray) -> Array:
    """Return a mask of the notes of `top_line` in the accompaniment's range and far below the melody's."""
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(top_line.pitches, _REGISTER_WINDOW_NOTES // 2, "reflect"), _REGISTER_WINDOW_NOTES
    )
    melody_register = np.sort(windows, axis=1)[:, 2 * _REGISTER_WINDOW_NOTES // 3]
    accompaniment_top = np.sort(accompaniment.pitches)[9 * accompaniment.size // 10]
    return (top_line.pitches <= accompaniment_top) & (
        top_line.pitches < melody_register - _REGISTER_MARGIN_SEMITONES
    )
