"""Random melodies, with or without a planted motif."""

import numpy as np

from oscmem.music import Melody

SCALE_PITCHES = [60, 62, 64, 65, 67, 69, 71, 72, 74, 76]
MOTIF_PITCHES = [60, 67, 65, 64, 69, 62, 64]
MOTIF_BEATS = [0.5, 0.5, 1, 0.5, 0.5, 1, 1]


def make_melody(pitches, beats=None):
    """Return consecutive notes that last `beats`, or one beat each."""
    beats = np.ones(len(pitches)) if beats is None else np.array(beats, dtype=float)
    return Melody(np.cumsum(beats) - beats, beats, np.array(pitches, dtype=np.int64))


def plant_motif(rng, transpositions=(0, 5, 2, 7), filler_count=30, time_scales=(1,), is_isochronous=False):
    """Return the motif at each transposition, with `filler_count` random notes around each occurrence."""
    pitches, beats = [], []
    for index, semitones in enumerate([*transpositions, None]):
        pitches += rng.choice(SCALE_PITCHES, filler_count).tolist()
        beats += rng.choice([0.5, 1], filler_count).tolist()
        if semitones is not None:
            pitches += [pitch + semitones for pitch in MOTIF_PITCHES]
            beats += [length * time_scales[index % len(time_scales)] for length in MOTIF_BEATS]
    return make_melody(pitches, None if is_isochronous else beats)


def shuffle_notes(melody, rng):
    order = rng.permutation(len(melody))
    return make_melody(melody.pitches[order], melody.inter_onset_beats[order])


def matches_planted_motif(motif):
    """Return whether `motif` is the planted one, with up to two adjacent notes that recur by chance."""
    intervals, expected = np.diff(motif.pitches).tolist(), np.diff(MOTIF_PITCHES).tolist()
    return len(intervals) <= len(expected) + 2 and any(
        intervals[start : start + len(expected)] == expected for start in range(3)
    )
