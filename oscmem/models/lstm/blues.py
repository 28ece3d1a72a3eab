"""The training set of the two experiments: a bebop blues in C, with two melody segments for each bar."""

import numpy as np

from oscmem.models.lstm.layout import START_INDEX, SliceLayout, SliceSequence
from oscmem.models.lstm.network import create_zero_state, step_layer
from oscmem.models.lstm.trained import TrainedLstm
from oscmem.music import Key, Metre
from oscmem.music.pitch import PITCH_CLASS_NAMES
from oscmem.storage.state import Array

# (chords, segment, alternative segment). A segment is eight quavers; a repeated note is held, and c is C5.
BARS = (
    ("C7", "G G Bb G c c c c", "C Eb E G Bb A G G"),
    ("F7", "c A F Eb F F F F", "A A c A G F Eb Eb"),
    ("C7", "E G Bb c Bb G E E", "Eb E G G C C C C"),
    ("Gm7 C7", "D F G Bb c Bb G E", "Bb Bb A F G G Bb Bb"),
    ("F7", "F F A c A A A A", "A F Eb C Eb F F F"),
    ("F7 F#dim7", "c c A F F# A c A", "Eb F A F Eb Eb F# F#"),
    ("C7", "G G E C E E E E", "G Bb c Bb G G G G"),
    ("Em7 A7", "B B G E Db E G Bb", "D E G B A G E Db"),
    ("Dm7", "A A F D F F A c", "D F A c A A A A"),
    ("G7", "B B G F D D F F", "B A G D F F Eb D"),
    ("C7 A7", "E E C C Db E G A", "C E G G A A G E"),
    ("Dm7 G7", "F A c A B G F D", "F F D D G G G G"),
)
_SLICES_PER_BAR = 8
_UNIT_NAMES = (*PITCH_CLASS_NAMES, "c")
_SLICE_SYMBOLS = [
    symbol
    for chords, *_ in BARS
    for symbol in chords.split()
    for _ in range(_SLICES_PER_BAR // len(chords.split()))
]

LAYOUT = SliceLayout(
    is_published=True,
    key=Key(),
    metre=Metre(),
    slices_per_beat=2,
    low=60,
    pitch_count=len(_UNIT_NAMES),
    chord_symbols=tuple(dict.fromkeys(_SLICE_SYMBOLS)),
    form_slices=len(_SLICE_SYMBOLS),
)
PROGRESSION = np.array([LAYOUT.chord_symbols.index(symbol) for symbol in _SLICE_SYMBOLS])
"""The chord index of each of the 96 slices of a chorus."""
SEGMENTS = np.array(
    [[[_UNIT_NAMES.index(name) for name in segment.split()] for segment in segments] for _, *segments in BARS]
)
"""Melody units, with shape (12 bars, 2 alternatives, 8 slices)."""


def enumerate_choruses() -> Array:
    """Return the melody units of every combination of one segment per bar, with shape (4096, 96)."""
    bar_indices = np.arange(len(BARS))
    choices = np.arange(2 ** len(BARS))[:, None] >> bar_indices & 1
    return SEGMENTS[bar_indices, choices].reshape(len(choices), -1)


def build_training_set() -> list[SliceSequence]:
    return [SliceSequence(PROGRESSION, melody_units) for melody_units in enumerate_choruses()]


def count_chord_errors(model: TrainedLstm, chorus_count: int) -> int:
    """Run the published test, and return the number of slices whose chord units are wrong.

    The 12 chord units are thresholded at 0.5 and fed back without correction for `chorus_count` choruses.
    """
    layer = model.weights.chords
    state, chord_units, error_count = create_zero_state(layer), LAYOUT.chord_vectors[START_INDEX], 0
    for chord_index in np.tile(PROGRESSION, chorus_count):
        state, logits = step_layer(layer, state, chord_units)
        chord_units = (logits > 0).astype(np.float32)
        error_count += not np.array_equal(chord_units, LAYOUT.chord_vectors[chord_index])
    return error_count
