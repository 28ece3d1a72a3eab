"""Removal of keyswitches: silent notes outside an instrument's range that select a sampler's articulation."""

import re
from itertools import pairwise

import numpy as np

from oscmem.analysis.parts.texture import is_chordal
from oscmem.music.score import NoteArray, Part

_MAX_LOW_PITCH, _MIN_HIGH_PITCH = 35, 96
_LOWEST_PIANO_PITCH = 21
_MIN_GAP_SEMITONES, _MIN_SUBSONIC_GAP_SEMITONES = 15, 7
_MAX_SPAN_SEMITONES = 12
_RARE_FRACTION = 0.1
_MAX_SILENT_VELOCITY = 10
_SIMULTANEOUS_BEATS = 0.02
_SOLO_PROGRAMS = range(40, 80)
"""Strings, voices, brass and woodwind."""
_SOLO_NAME = re.compile(
    r"viol|cello|fiddle|string|trump|tromb|horn|brass|sax|flute|oboe|clarinet|guitar", re.IGNORECASE
)


def remove_keyswitches(part: Part) -> Part:
    """Drop a small group of pitches far below or above the rest, unless it is played like a bass line."""
    pitches = part.notes.pitches
    if part.is_drums or (pitches.min() > _MAX_LOW_PITCH and pitches.max() < _MIN_HIGH_PITCH):
        return part
    used = np.unique(pitches).tolist()
    for below, above in pairwise(used):
        min_gap = _MIN_SUBSONIC_GAP_SEMITONES if below < _LOWEST_PIANO_PITCH else _MIN_GAP_SEMITONES
        if above - below < min_gap:
            continue
        if below <= _MAX_LOW_PITCH and below - used[0] <= _MAX_SPAN_SEMITONES:
            is_outside = part.notes.pitches <= below
        elif above >= _MIN_HIGH_PITCH and used[-1] - above <= _MAX_SPAN_SEMITONES:
            is_outside = part.notes.pitches >= above
        else:
            continue
        outside, inside = part.notes.select_notes(is_outside), part.notes.select_notes(~is_outside)
        if 0 < 2 * outside.size <= inside.size and _are_keyswitches(outside, inside, part):
            part = part._replace(notes=inside)
    return part


def _are_keyswitches(outside: NoteArray, inside: NoteArray, part: Part) -> bool:
    if outside.pitches.max() < _LOWEST_PIANO_PITCH or outside.velocities.max() <= _MAX_SILENT_VELOCITY:
        return True
    if is_chordal(inside) and np.median(outside.durations) >= 1:  # A pad's or a piano's lowest notes.
        return False
    window_starts = inside.onsets.searchsorted(outside.onsets - _SIMULTANEOUS_BEATS)
    is_with_note = inside.onsets.searchsorted(outside.onsets + _SIMULTANEOUS_BEATS) > window_starts
    is_solo_instrument = part.program in _SOLO_PROGRAMS or bool(_SOLO_NAME.search(part.name))
    return is_solo_instrument or outside.size <= _RARE_FRACTION * inside.size or not is_with_note.any()
