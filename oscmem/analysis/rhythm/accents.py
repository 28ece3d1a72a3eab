"""The accent of a note, as evidence for beats and bar lines."""

import numpy as np

from oscmem.music.score import NoteArray
from oscmem.storage.state import Array

MIN_EVIDENCE_NOTES = 12
"""The accents of a shorter melody never override the file's grid or bar lines."""
_MIN_DURATION_BEATS, _MAX_DURATION_BEATS = 0.1, 3
_MIDDLE_C, _MAX_DEPTH_SEMITONES = 60, 18
_PITCH_WEIGHTS = 1 + (_MIDDLE_C - np.arange(128)).clip(0, _MAX_DEPTH_SEMITONES) / 12


def compute_accents(notes: NoteArray) -> Array:
    """Return a weight for each note that grows with its duration and with its depth below middle C."""
    durations = np.minimum(np.maximum(notes.durations, _MIN_DURATION_BEATS), _MAX_DURATION_BEATS)
    return np.sqrt(durations) * _PITCH_WEIGHTS[notes.pitches]
