"""The surprise of a melody under the network, at temperature 1.

The melody is first quantised to the network's grid and folded by octaves into its range. With the custom
encoding, the melody's own chords are the chord layer's input, one slice late. With the published encoding, or
if the melody has no chords, the chord layer generates its own.
"""

import math

import numpy as np

from oscmem.models.lstm.inference import ChordTrack, MelodyTrack, compute_softmax
from oscmem.models.lstm.trained import TrainedLstm
from oscmem.models.transitions import smooth_probabilities
from oscmem.music import Melody
from oscmem.storage.state import Array

_OFF_GRID_BITS = math.log2(100)
"""The rhythm cost of a note in the same slice as the previous one, which the network cannot represent."""
_MAX_GAP_BARS = 4
"""Only the last bars of a longer inter-onset interval are scored."""


def compute_surprise(model: TrainedLstm, melody: Melody) -> tuple[Array, Array]:
    """Return the bits for each note's pitch, given its onset, and for its slices since the previous onset."""
    layout, melody_track = model.layout, MelodyTrack(model)
    forces_chords = melody.chords and not layout.is_published
    chord_track = ChordTrack(
        model, 0, layout.slice_melody(melody).chord_indices.tolist() if forces_chords else ()
    )
    starts, ends = layout.quantise_notes(melody)
    pitch_bits, rhythm_bits = np.zeros((2, len(melody)))
    slice_index = previous_end = min(0, int(starts[0]))
    for note_index, unit in enumerate(layout.encode_pitches(melody)):
        start = int(starts[note_index])
        slice_index = max(slice_index, start - _MAX_GAP_BARS * layout.slices_per_bar)
        if slice_index > start:
            rhythm_bits[note_index] = _OFF_GRID_BITS
        while slice_index <= start:
            continuation = layout.get_continuation_unit(melody_track.previous_unit)
            logits = melody_track.predict_slice(chord_track, slice_index)
            probabilities = smooth_probabilities(compute_softmax(logits), layout.melody_unit_count)
            onset_probability = probabilities[: layout.pitch_count].sum()
            # The published encoding has one unit for holding and repeating a pitch, so a repeat includes it.
            if continuation < layout.pitch_count and continuation != unit:
                onset_probability -= probabilities[continuation]
            starts_rest = slice_index == previous_end and note_index and not layout.is_published
            gap_unit = layout.rest_unit if starts_rest else continuation
            probability = onset_probability if slice_index == start else probabilities[gap_unit]
            rhythm_bits[note_index] -= math.log2(min(1.0, probability))
            melody_track.previous_unit = unit if slice_index == start else gap_unit
            slice_index += 1
        pitch_bits[note_index] = -math.log2(min(1.0, probabilities[unit] / onset_probability))
        melody_track.previous_unit, previous_end = unit, int(ends[note_index])
    return pitch_bits, rhythm_bits
