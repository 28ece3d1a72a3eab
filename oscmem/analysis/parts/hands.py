"""Separation of the bass line from a keyboard part."""

import numpy as np

from oscmem.analysis.parts.skyline import CHORD_SPREAD_BEATS
from oscmem.music.score import NoteArray
from oscmem.storage.state import Array

_MAX_BASS_PITCH, _MAX_HIGH_BASS_PITCH = 59, 67
"""The second applies to a part that seldom goes below middle C."""
_WINDOW_BEATS = 1.05
_MAX_STEP_SEMITONES = 4
"""A bass note is at most this far above the lowest note within `_WINDOW_BEATS`."""
_MAX_LEGATO_BEATS = 0.25
_CLOSE_SEMITONES = 6
_RANGE_SEMITONES = 14
"""Above the lowest tenth of the bass notes."""


def find_bass_notes(notes: NoteArray) -> Array:
    """Return a mask of the notes that are the lowest of their chord or arpeggio."""
    window_lows = _find_lowest_pitches(notes, _WINDOW_BEATS)
    is_candidate = notes.pitches == _find_lowest_pitches(notes, CHORD_SPREAD_BEATS)
    # A long note is a bass note whatever its neighbours are.
    is_candidate &= (notes.pitches <= window_lows + _MAX_STEP_SEMITONES) | _is_lowest_while_held(notes)
    is_candidate &= notes.pitches <= np.clip(
        np.sort(notes.pitches)[notes.size // 5], _MAX_BASS_PITCH, _MAX_HIGH_BASS_PITCH
    )
    indices = np.flatnonzero(is_candidate & ~_find_after_beats(notes, is_candidate))
    is_bass = np.zeros(notes.size, bool)
    if not len(indices):
        return is_bass
    candidates = notes.select_notes(indices)
    max_pitch = np.sort(candidates.pitches)[len(indices) // 10] + _RANGE_SEMITONES
    held_end, held_pitch = -np.inf, 0
    columns = (indices, candidates.onsets, candidates.played_durations, candidates.pitches)
    for index, onset, duration, pitch in zip(*(column.tolist() for column in columns), strict=True):
        is_above_held_note = held_end - onset > _MAX_LEGATO_BEATS and pitch > held_pitch + 2
        if pitch <= max_pitch and not is_above_held_note:
            is_bass[index] = True
            held_end, held_pitch = onset + duration, pitch
    return is_bass


def _find_after_beats(notes: NoteArray, is_candidate: Array) -> Array:
    """Return a mask of the close chords above a bass that is mostly played alone, as in a waltz."""
    starts = notes.onsets.searchsorted(notes.onsets - CHORD_SPREAD_BEATS)
    ends = notes.onsets.searchsorted(notes.onsets + CHORD_SPREAD_BEATS)
    upper_pitches = np.where(is_candidate, 255, notes.pitches)
    is_close_chord = _find_range_minima(upper_pitches, starts, ends) <= notes.pitches + _CLOSE_SEMITONES
    if 2 * np.count_nonzero(is_close_chord & is_candidate) > np.count_nonzero(is_candidate):
        return np.zeros(notes.size, bool)
    return is_close_chord & (notes.pitches > _find_lowest_pitches(notes, 2 * _WINDOW_BEATS))


def _find_lowest_pitches(notes: NoteArray, radius_beats: float) -> Array:
    """Return, for each note, the lowest pitch that starts within `radius_beats` of it."""
    starts = notes.onsets.searchsorted(notes.onsets - radius_beats)
    return _find_range_minima(notes.pitches, starts, notes.onsets.searchsorted(notes.onsets + radius_beats))


def _is_lowest_while_held(notes: NoteArray) -> Array:
    """Return a mask of the notes of about a beat or more below which nothing starts during that beat."""
    ends = notes.onsets.searchsorted(notes.onsets + 0.75)
    lows = _find_range_minima(notes.pitches, np.arange(notes.size), ends)
    starts = notes.onsets.searchsorted(notes.onsets - _WINDOW_BEATS)
    is_near_previous = notes.pitches <= _find_range_minima(notes.pitches, starts, ends) + 7
    return (notes.durations >= 0.75) & (notes.pitches == lows) & is_near_previous


def _find_range_minima(pitches: Array, starts: Array, ends: Array) -> Array:
    """Return the minimum of each non-empty `pitches[start:end]`, in time that is linear for any overlap."""
    minima = pitches[starts]
    block_minima, block_size = pitches, 1
    while (is_long := ends - starts >= block_size).any():
        minima[is_long] = np.minimum(block_minima[starts[is_long]], block_minima[ends[is_long] - block_size])
        block_minima = np.minimum(block_minima[:-block_size], block_minima[block_size:])
        block_size *= 2
    return minima
