"""Features that distinguish a melody from the other parts of an arrangement."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.analysis.parts.skyline import find_top_notes
from oscmem.music.score import NoteArray
from oscmem.storage.state import Array

_SAMPLE_POSITIONS = np.arange(1, 200) * 0.6180339887 % 1
"""Fractions of the piece's duration. Multiples of the golden ratio do not align with any metre."""
_MAX_REST_BEATS = 1
"""A part counts as active during rests up to this long."""
_LEGATO_BEATS = 0.2
_VOCAL_DEVIATION_SEMITONES, _VOCAL_INTERVAL_SEMITONES = 4.5, 3.5
_TREBLE_CENTRE_PITCH, _MIDDLE_C = 70, 60
_FULL_ACTIVITY = 0.7
"""A part that is active for this fraction of the most active part's time has no penalty."""


class PartFeatures(NamedTuple):
    """All but `polyphony` are measured on the part's top notes."""

    polyphony: float
    """Square root of the fraction of notes that are below another note of their chord."""
    overlap: float
    """Square root of the fraction of notes that are held past the next onset."""
    repetition: float
    """Fraction of repeated pitches, up to 0.2; sung melodies repeat pitches."""
    excess_range: float
    """Semitones by which the standard deviation of pitch exceeds a singer's."""
    excess_interval: float
    """Semitones by which the mean interval exceeds a singer's."""
    excess_repetition: float
    """Fraction of repeated pitches above 0.5."""
    variety: float
    """Logarithm of the effective number of pitches, up to 6."""
    below_treble: float
    """Semitones by which the mean pitch is below the centre of the treble staff."""
    below_middle_c: float
    """Semitones by which the mean pitch is below middle C."""
    activity: float
    """Logarithm of the time for which the part is active, relative to the most active part."""
    highest_fraction: float
    """Fraction of its active time in which no other part is higher."""
    slowness: float
    """Logarithm of the median inter-onset interval in beats, if that is above 1."""
    velocity: float
    """Mean velocity, from 0 to 1."""


def compute_part_features(parts: Sequence[NoteArray]) -> list[PartFeatures]:
    """Return the features of each of `parts`, which sound together."""
    top_lines = [notes.select_notes(find_top_notes(notes)) for notes in parts]
    start, end = min(line.onsets[0] for line in top_lines), max(line.ends[-1] for line in top_lines)
    sample_beats = start + _SAMPLE_POSITIONS * (end - start)
    pitches = np.array([_sample_pitches(line, sample_beats) for line in top_lines])
    active_counts = (pitches > 0).sum(axis=1) + 1
    highest_fractions = (pitches == pitches.max(axis=0, initial=1)).sum(axis=1) / active_counts
    activities = active_counts / active_counts.max()
    return [
        _measure_line(line, notes.size, activity, highest_fraction)
        for line, notes, activity, highest_fraction in zip(
            top_lines, parts, activities.tolist(), highest_fractions.tolist(), strict=True
        )
    ]


def _sample_pitches(line: NoteArray, beats: Array) -> Array:
    """Return the pitch of `line` at each of `beats`, or 0 where it is inactive."""
    indices = line.onsets.searchsorted(beats, "right") - 1
    return line.pitches[indices] * ((indices >= 0) & (beats < line.ends[indices] + _MAX_REST_BEATS))


def _measure_line(line: NoteArray, part_size: int, activity: float, highest_fraction: float) -> PartFeatures:
    onsets, pitches, count = line.onsets, line.pitches, line.size
    intervals = np.abs(pitches[1:] - pitches[:-1])
    mean_pitch = int(pitches.sum()) / count
    pitch_deviation = abs(int(pitches @ pitches) / count - mean_pitch**2) ** 0.5
    repeated_fraction = (len(intervals) - np.count_nonzero(intervals)) / count
    pitch_distribution = np.bincount(pitches) / count
    onset_intervals = np.sort(onsets[1:] - onsets[:-1] if count > 1 else line.durations)
    return PartFeatures(
        polyphony=(1 - count / part_size) ** 0.5,
        overlap=(np.count_nonzero(line.ends[:-1] > onsets[1:] + _LEGATO_BEATS) / count) ** 0.5,
        repetition=min(0.2, float(repeated_fraction)),
        excess_range=max(0, pitch_deviation - _VOCAL_DEVIATION_SEMITONES),
        excess_interval=max(0, int(np.minimum(intervals, 12).sum()) / count - _VOCAL_INTERVAL_SEMITONES),
        excess_repetition=max(0, float(repeated_fraction) - 0.5),
        variety=math.log(min(6.0, 1 / float(pitch_distribution @ pitch_distribution))),
        below_treble=max(0, _TREBLE_CENTRE_PITCH - mean_pitch),
        below_middle_c=max(0, _MIDDLE_C - mean_pitch),
        activity=math.log(min(1.0, activity / _FULL_ACTIVITY)),
        highest_fraction=highest_fraction,
        slowness=math.log(max(1.0, float(onset_intervals[len(onset_intervals) // 2]))),
        velocity=int(line.velocities.sum()) / count / 127,
    )
