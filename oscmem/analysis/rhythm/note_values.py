"""Notated positions, and the notated ends of notes whose onsets are quantised."""

from typing import Any

import numpy as np

from oscmem.music.score import NoteArray, round_beats
from oscmem.physics import kernel_subroutine, nonallocating_kernel
from oscmem.storage.state import Array

STEPS_PER_BEAT = 12
"""The coarsest grid that holds both sixteenth notes and triplets."""
TICK_TOLERANCE_BEATS = 0.011
"""One tick at 96 ticks per beat."""
MIN_EXACT_FRACTION = 0.9
"""Times count as notated if at least this fraction of them are on note values."""

_MIN_NOTATED_DURATION_BEATS = 0.05
_MIN_ON_STEP_FRACTION = 0.7
_STACCATO_GATE, _MIN_GATE = 0.2, 0.5
_LONG_NOTE_BEATS = 1.25
"""Longer notes end on eighth notes; shorter ones on sixteenth notes."""
_END_BIAS_BEATS = 0.04
_ARTICULATION_FRACTION, _ARTICULATION_RANGE_BEATS = 0.3, (0.2, 0.7)
"""A gap shorter than this fraction of the inter-onset interval, clipped to the range, is not a rest."""


@kernel_subroutine
def round_to_division(beats: Any, division: int | Array) -> Any:
    """Round a number or an array to the nearest multiple of 1 / `division` beat."""
    return np.rint(beats * division) / division


@kernel_subroutine
def is_on_note_value(beats: Any) -> Any:
    """Return whether each time is within a tick of a 64th note or of a 32nd-note triplet."""
    return (abs(beats - round_to_division(beats, 16)) < TICK_TOLERANCE_BEATS) | (
        abs(beats - round_to_division(beats, 12)) < TICK_TOLERANCE_BEATS
    )


def move_to_onsets(played: NoteArray, onsets: Array, is_monophonic: bool) -> NoteArray:
    """Return the `played` notes at the sorted, quantised `onsets`, with quantised ends and played offsets."""
    durations, intervals, ends = played.durations, np.empty(played.size), np.empty(played.size)
    if not _fill_notated_ends(onsets, durations, intervals, ends):
        ends = _quantise_performed_ends(onsets, durations, intervals)
    notes = played._replace(
        onsets=round_beats(onsets), ends=round_beats(ends), offsets=played.onsets - onsets
    )
    return notes.remove_overlaps() if is_monophonic else notes


@nonallocating_kernel
def _fill_notated_ends(onsets: Array, durations: Array, intervals: Array, ends: Array) -> bool:
    """Fill `intervals` (to the next later onset) and `ends`. Return whether the ends are notated."""
    note_count, on_step_count, note_value_count, has_short_note = len(onsets), 0, 0, False
    next_onset = np.inf
    for index in range(note_count - 1, -1, -1):
        onset, duration = onsets[index], durations[index]
        if index + 1 < note_count and onsets[index + 1] > onset:
            next_onset = onsets[index + 1]
        interval = intervals[index] = next_onset - onset
        end = round_to_division(onset + duration, STEPS_PER_BEAT)
        if abs(end - onset - duration) < TICK_TOLERANCE_BEATS:
            on_step_count += 1
        else:
            end = round_to_division(onset + duration, 16)
        ends[index] = onset + interval if abs(interval - duration) < 2 * TICK_TOLERANCE_BEATS else end
        note_value_count += is_on_note_value(duration)
        has_short_note |= duration <= _MIN_NOTATED_DURATION_BEATS
    is_on_steps = on_step_count >= _MIN_ON_STEP_FRACTION * note_count
    return is_on_steps and note_value_count >= MIN_EXACT_FRACTION * note_count and not has_short_note


def _quantise_performed_ends(onsets: Array, durations: Array, intervals: Array) -> Array:
    """Close articulation gaps and legato overlaps. `intervals` run to the next later onset."""
    # The gate is the fraction of an inter-onset interval for which this player usually holds a note.
    gate = np.sort(durations / intervals)[2 * len(onsets) // 3]
    if gate > _STACCATO_GATE:
        durations = durations / min(1, max(_MIN_GATE, gate))
    divisions = np.where(durations > _LONG_NOTE_BEATS, 2, 4)
    next_sixteenths = np.floor(onsets * 4 + 1.5) / 4
    ends = np.maximum(round_to_division(onsets + durations + _END_BIAS_BEATS, divisions), next_sixteenths)
    max_gaps = (_ARTICULATION_FRACTION * intervals).clip(*_ARTICULATION_RANGE_BEATS)
    return np.where(np.abs(intervals - durations) < max_gaps, onsets + intervals, ends)
