"""Chromagrams: the amount of each pitch class that sounds in each time frame."""

import numpy as np

from oscmem.music.score import NoteArray
from oscmem.physics import nonallocating_kernel
from oscmem.storage.state import Array

_SHORT_NOTE_BONUS_FRAMES = 0.2
"""Added to a note's duration; a note that is then shorter than a frame counts in proportion."""


def compute_chroma(
    notes: NoteArray, frame_beats: float, frame_count: int, weights: Array | None = None
) -> Array:
    """Return shape (frame_count, 12), from beat 0. `weights` has one entry per note and defaults to 1.

    Each note's onset and end are rounded to the nearest frame boundary; it covers at least one frame.
    """
    chroma = np.zeros((frame_count + 1, 12))
    weights = np.ones(notes.size) if weights is None else weights
    _accumulate_notes(
        notes.onsets / frame_beats, notes.ends / frame_beats, notes.pitches % 12, weights, chroma
    )
    return chroma[:-1]


@nonallocating_kernel
def _accumulate_notes(
    onsets: Array, ends: Array, pitch_classes: Array, weights: Array, chroma: Array
) -> None:
    """Fill `chroma` by a prefix sum of differences, so that the cost is independent of note durations."""
    frame_count = len(chroma) - 1
    for note in range(len(onsets)):
        start_frame = int(onsets[note] + 0.5)
        end_frame = max(int(ends[note] + 0.5), start_frame + 1)
        weight = weights[note] * min(ends[note] - onsets[note] + _SHORT_NOTE_BONUS_FRAMES, 1.0)
        chroma[max(0, min(start_frame, frame_count)), pitch_classes[note]] += weight
        chroma[max(0, min(end_frame, frame_count)), pitch_classes[note]] -= weight
    for frame in range(1, frame_count):
        for pitch_class in range(12):
            total = chroma[frame, pitch_class] + chroma[frame - 1, pitch_class]
            chroma[frame, pitch_class] = total if total > 1e-9 else 0.0
