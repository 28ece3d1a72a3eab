"""Tests of what a part plays: a bass line, chords or a single line."""

import re
from collections.abc import Sequence
from statistics import median

import numpy as np

from oscmem.analysis.parts.skyline import find_top_notes
from oscmem.music.score import NoteArray, Part

_BASS_PROGRAMS = (*range(32, 40), 43, 58)
"""The basses, the contrabass and the tuba."""
_BASS_NAME = re.compile(r"bass(?!oon| ?drum|\W*lead)|\bbajo\b|\bbaixo\b|\btuba\b", re.IGNORECASE)
_KEYBOARD_NAME = re.compile(r"piano|klavier|keyboard|organ|harp|staff|left|\bl\.?h\b", re.IGNORECASE)
_MAX_DECLARED_BASS_PITCH, _MAX_BASS_PITCH, _MAX_LOW_BASS_PITCH = 60, 55, 43
"""Limits of the median pitch."""
_MAX_BASS_CHORD_FRACTION = 0.3
_MIN_CHORD_FRACTION = 0.3
_LEGATO_BEATS = 0.2
_MIN_COVERAGE_RATIO = 0.3
_COVERAGE_BEATS = 4
_TWO_HAND_SEMITONES = 19
_COVERAGE_SEMITONES = 6
"""A line that plays throughout is rated as a bass like one that is this much lower and hardly plays."""
_TIMPANI_PROGRAM = 47


def _get_median_pitch(notes: NoteArray) -> int:
    return int(np.sort(notes.pitches)[notes.size // 2])


def is_declared_bass(part: Part) -> bool:
    """Return whether the part has a bass's program or name, and plays low."""
    is_declared = part.program in _BASS_PROGRAMS or bool(_BASS_NAME.search(part.name))
    return is_declared and _get_median_pitch(part.notes) <= _MAX_DECLARED_BASS_PITCH


def _measure_chord_fraction(notes: NoteArray) -> float:
    """Return the fraction of notes that overlap the next one, other than at the unison or octave."""
    overlaps = notes.ends[:-1] - notes.onsets[1:]
    is_overlap = (overlaps > _LEGATO_BEATS) | (overlaps > 0.75 * notes.durations[:-1])
    intervals = np.abs(notes.pitches[1:] - notes.pitches[:-1]) % 12
    return np.count_nonzero(is_overlap & (intervals != 0)) / notes.size


def is_chordal(notes: NoteArray) -> bool:
    """Return whether the notes form chords or held arpeggios. A line in octaves does not."""
    return _measure_chord_fraction(notes) >= _MIN_CHORD_FRACTION


def plays_only_chords(part: Part) -> bool:
    """Return whether the part is block chords whose top notes are too slow or too static to be a tune."""
    top_indices = find_top_notes(part.notes)
    if part.notes.size < 2.9 * len(top_indices) or len(top_indices) < 2 or part.has_lyrics:
        return False
    onsets, pitches = part.notes.onsets[top_indices], part.notes.pitches[top_indices]
    repeated_fraction = np.count_nonzero(pitches[1:] == pitches[:-1]) / (len(pitches) - 1)
    return median((onsets[1:] - onsets[:-1]).tolist()) > 2.5 or bool(repeated_fraction > 0.6)


def _count_active_spans(notes: NoteArray) -> int:
    spans = notes.onsets // _COVERAGE_BEATS
    return 1 + int(np.count_nonzero(spans[1:] != spans[:-1]))


def find_bass_parts(parts: Sequence[Part], candidate_indices: Sequence[int]) -> list[int]:
    """Return those of `candidate_indices` that are basses.

    They are the declared basses, the lowest single line if those seldom play, and their doublings.
    """
    medians = {index: _get_median_pitch(parts[index].notes) for index in candidate_indices}
    basses = [index for index in candidate_indices if is_declared_bass(parts[index])]
    basses = [index for index in basses if medians[index] <= _MAX_BASS_PITCH] or basses
    lines = [
        index
        for index in candidate_indices
        if medians[index] <= _MAX_BASS_PITCH
        and index not in basses
        and parts[index].is_pitched
        and parts[index].program != _TIMPANI_PROGRAM
        and _measure_chord_fraction(parts[index].notes) <= _MAX_BASS_CHORD_FRACTION
    ]
    if not lines:
        return basses
    span_counts = [_count_active_spans(part.notes) for part in parts]
    min_span_count = _MIN_COVERAGE_RATIO * max(span_counts)
    known_indices = basses + [index for index, part in enumerate(parts) if part.role == "bass"]
    regular_lines = [index for index in lines if span_counts[index] >= min_span_count]
    if sum(span_counts[index] for index in known_indices) < min_span_count:
        rated_lines = regular_lines or [index for index in lines if medians[index] <= _MAX_LOW_BASS_PITCH]
        if rated_lines:
            lowest = min(
                rated_lines,
                key=lambda index: (
                    medians[index] - _COVERAGE_SEMITONES * span_counts[index] / max(span_counts)
                ),
            )
            others = [parts[index] for index in candidate_indices if index not in lines]
            basses += [lowest] * (not _is_above_left_hand(medians[lowest], others))
    low_lines = [index for index in lines if index not in basses and medians[index] <= _MAX_LOW_BASS_PITCH]
    return basses + [
        index for index in low_lines if any(_has_same_rhythm(parts[index], parts[bass]) for bass in basses)
    ]


def _is_above_left_hand(median_pitch: int, parts: Sequence[Part]) -> bool:
    return median_pitch > _MAX_LOW_BASS_PITCH and any(
        np.percentile(part.notes.pitches, 15) < median_pitch - 7 for part in parts
    )


def _has_same_rhythm(first: Part, second: Part) -> bool:
    first_steps, second_steps = (np.unique(np.rint(part.notes.onsets * 4)) for part in (first, second))
    return bool(np.isin(first_steps, second_steps).sum() > 0.8 * max(len(first_steps), len(second_steps)))


def is_two_handed(part: Part, melody: Part | None) -> bool:
    """Return whether the part is the rest of the melody's, a keyboard's, or spans more than one hand."""
    if (melody and part.track_number == melody.track_number) or _KEYBOARD_NAME.search(part.name):
        return True
    pitches = np.sort(part.notes.pitches)
    margin = len(pitches) // 20
    return bool(pitches[-1 - margin] - pitches[margin] >= _TWO_HAND_SEMITONES)
