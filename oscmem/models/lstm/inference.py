"""Autoregressive inference in numpy: one chord track, and any number of melody tracks conditioned on it."""

from collections.abc import Sequence

import numpy as np

from oscmem.models.lstm.layout import START_INDEX
from oscmem.models.lstm.network import LayerState, create_zero_state, step_layer
from oscmem.models.lstm.trained import TrainedLstm
from oscmem.physics.junctions import sample_index
from oscmem.physics.random_streams import create_streams
from oscmem.storage.state import Array, Stateful

BUFFER_SLICES = 128
_MAX_CATCH_UP_SLICES = 16
"""A request further ahead than this is a jump."""
_CHORD_TEMPERATURE = 0.7


def compute_softmax(logits: Array) -> Array:
    exponentials = np.exp(logits - logits.max(), dtype=np.float64)
    return exponentials / exponentials.sum()


class ChordTrack(Stateful):
    """The chord layer, with a ring buffer of its results. It has no melody input, so all voices share it."""

    STATE = {
        "layer_state": "layer_state",
        "previous_chord": "previous_chord",
        "start_slice": "start_slice",
        "next_slice": "next_slice",
        "chord_buffer": "chord_buffer",
        "context_buffer": "context_buffer",
        "stream_states": "stream_states",
    }

    def __init__(self, model: TrainedLstm, random_seed: int, forced_chords: Sequence[int] = ()) -> None:
        """`forced_chords` are chord indices that replace the layer's own choices from slice 0."""
        self._layout, self._layer, self._forced_chords = model.layout, model.weights.chords, forced_chords
        self.layer_state, self.previous_chord = create_zero_state(self._layer), START_INDEX
        self.start_slice = self.next_slice = 0
        """The slices from `start_slice` up to `next_slice` were generated without a jump."""
        self.chord_buffer = np.zeros(BUFFER_SLICES, np.int64)
        self.context_buffer = np.zeros((BUFFER_SLICES, len(self.layer_state.cell_outputs)), np.float32)
        self.stream_states = create_streams(random_seed, "lstm chords")
        self._form_states: list[tuple[LayerState, int]] = []
        """(layer state, previous chord) at each slice of the first pass through the form."""
        for _ in range(self._layout.form_slices):
            self._form_states.append((_copy_state(self.layer_state), self.previous_chord))
            self._generate_slice()
        self._seek_slice(0)

    def read_slice(self, slice_index: int) -> tuple[int, Array]:
        """Return the chord index of a slice and the melody layer's context, generating them if needed."""
        oldest_slice = max(self.start_slice, self.next_slice - BUFFER_SLICES)
        if not oldest_slice <= slice_index <= self.next_slice + _MAX_CATCH_UP_SLICES:
            self._seek_slice(slice_index)
        while self.next_slice <= slice_index:
            self._generate_slice()
        buffer_index = slice_index % BUFFER_SLICES
        return int(self.chord_buffer[buffer_index]), self.context_buffer[buffer_index]

    def _seek_slice(self, slice_index: int) -> None:
        layer_state, self.previous_chord = self._form_states[slice_index % len(self._form_states)]
        self.layer_state = _copy_state(layer_state)
        self.start_slice = self.next_slice = slice_index

    def _generate_slice(self) -> None:
        """Sample a chord, or in the published encoding take the most likely one.

        The most likely chord equals the thresholded units whenever those form a known chord.
        """
        layout, buffer_index = self._layout, self.next_slice % BUFFER_SLICES
        self.context_buffer[buffer_index] = self.layer_state.cell_outputs
        inputs = layout.encode_chord_inputs(self.previous_chord, self.next_slice)
        self.layer_state, unit_logits = step_layer(self._layer, self.layer_state, inputs)
        chord_logits = layout.chord_vectors @ unit_logits
        if layout.is_published:
            chord_index = int(chord_logits.argmax())
        else:
            probabilities = compute_softmax(chord_logits / _CHORD_TEMPERATURE)
            chord_index = sample_index(probabilities, self.stream_states, 0)
        if 0 <= self.next_slice < len(self._forced_chords):
            chord_index = self._forced_chords[self.next_slice]
        self.chord_buffer[buffer_index] = self.previous_chord = chord_index
        self.next_slice += 1


class MelodyTrack(Stateful):
    """The melody layer of one voice."""

    STATE = {"layer_state": "layer_state", "previous_unit": "previous_unit"}

    def __init__(self, model: TrainedLstm) -> None:
        self._layout, self._layer = model.layout, model.weights.melody
        self.reset_state()

    def reset_state(self) -> None:
        self.layer_state = create_zero_state(self._layer)
        self.previous_unit = START_INDEX % self._layout.melody_unit_count

    def predict_slice(self, chord_track: ChordTrack, slice_index: int) -> Array:
        """Advance the layer and return the slice's logits. The caller must then set `previous_unit`."""
        inputs = self._layout.encode_melody_inputs(self.previous_unit, slice_index)
        _, context = chord_track.read_slice(max(0, slice_index))
        self.layer_state, logits = step_layer(self._layer, self.layer_state, inputs, context)
        return logits


def _copy_state(state: LayerState) -> LayerState:
    return LayerState(state.cell_states.copy(), state.cell_outputs.copy())
