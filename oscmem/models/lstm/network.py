"""The LSTM of Eck and Schmidhuber's blues experiments. `step_layer` runs in both JAX and numpy.

A block is two cells that share three gates. With s the cell states, y the cell outputs, and z the
concatenation of the layer's inputs, its context and its previous y:

    in, forget = sigmoid(W z + P s)      s <- forget s + in tanh(W z)
    out = sigmoid(W z + P s)             y <- out tanh(s)            logits = V [inputs, y]

There are two layers. The input of the chord layer is the previous chord. The input of the melody layer is
the previous melody unit, and its context is the chord layer's previous y. The chords ignore the melody.
"""

from typing import NamedTuple

import numpy as np

from oscmem.models.neural.ops import Tensor, get_namespace, sigmoid, tanh
from oscmem.storage.stored_types import declare_stored_class

CELLS_PER_BLOCK = 2
GATE_BIASES = (-0.5, -1.0, -1.5, -2.0)
"""The initial input and output gate biases, staggered so that blocks become active one after another.
Forget gates take the negated values, and so start open."""
_GATE_COUNT = 3
_INPUT_GATE, _FORGET_GATE, _OUTPUT_GATE = range(_GATE_COUNT)
_PEEPHOLE_STD, _READOUT_STD = 0.1, 0.1

LAYER_KEYS = {
    "weights": "weights",
    "biases": "biases",
    "peepholes": "peepholes",
    "readout": "readout",
    "readout_biases": "readout_biases",
}
"""Stored key to field of `LayerWeights`."""
WEIGHTS_KEYS = {"chords": "chords", "melody": "melody"}
"""Stored key to field of `LstmWeights`."""


@declare_stored_class("lstm.layer", LAYER_KEYS)
class LayerWeights(NamedTuple):
    weights: Tensor
    """W, with shape (inputs + context + cells, 5 * blocks): input, forget and output gates, then cells."""
    biases: Tensor
    peepholes: Tensor
    """P, with shape (3, blocks, 2)."""
    readout: Tensor
    """V, with shape (inputs + cells, outputs)."""
    readout_biases: Tensor


@declare_stored_class("lstm.layer_state", {"cell_states": "cell_states", "cell_outputs": "cell_outputs"})
class LayerState(NamedTuple):
    """Both arrays have shape (..., 2 * blocks)."""

    cell_states: Tensor
    cell_outputs: Tensor


@declare_stored_class("lstm.weights", WEIGHTS_KEYS)
class LstmWeights(NamedTuple):
    chords: LayerWeights
    melody: LayerWeights


def initialise_layer(
    rng: np.random.Generator,
    block_count: int,
    input_size: int,
    context_size: int,
    output_size: int,
    recurrent_gain: float = 1.0,
) -> LayerWeights:
    """Return random weights. `recurrent_gain` scales the cell-to-cell and cell-to-output weights."""
    cell_count, gate_biases = CELLS_PER_BLOCK * block_count, np.resize(GATE_BIASES, block_count)
    fan_in = input_size + context_size + cell_count
    weights = rng.normal(0, fan_in**-0.5, (fan_in, _GATE_COUNT * block_count + cell_count))
    weights[-cell_count:, -cell_count:] *= recurrent_gain
    readout = rng.normal(0, _READOUT_STD, (input_size + cell_count, output_size))
    readout[-cell_count:] *= 2 * recurrent_gain
    biases = np.concatenate((gate_biases, -gate_biases, gate_biases, np.zeros(cell_count)))
    peepholes = rng.normal(0, _PEEPHOLE_STD, (_GATE_COUNT, block_count, CELLS_PER_BLOCK))
    arrays = (weights, biases, peepholes, readout, np.zeros(output_size))
    return LayerWeights._make(array.astype(np.float32) for array in arrays)


def create_zero_state(layer: LayerWeights, *batch_shape: int) -> LayerState:
    return LayerState(*np.zeros((2, *batch_shape, layer.peepholes[0].size), np.float32))


def step_layer(
    layer: LayerWeights, state: LayerState, inputs: Tensor, *context: Tensor
) -> tuple[LayerState, Tensor]:
    """Advance `layer` by one slice. Return the new state and the logits of the output units."""
    xp, block_count = get_namespace(inputs), layer.peepholes.shape[1]
    net_inputs = xp.concat((inputs, *context, state.cell_outputs), axis=-1) @ layer.weights + layer.biases
    block_shape = (*net_inputs.shape[:-1], block_count, CELLS_PER_BLOCK)

    def compute_gate(gate: int, cell_states: Tensor) -> Tensor:
        peephole_inputs = (cell_states * layer.peepholes[gate]).sum(axis=-1)
        gate_inputs = net_inputs[..., gate * block_count : (gate + 1) * block_count]
        return sigmoid(gate_inputs + peephole_inputs)[..., None]

    cells = state.cell_states.reshape(block_shape)
    cell_inputs = tanh(net_inputs[..., _GATE_COUNT * block_count :]).reshape(block_shape)
    cells = compute_gate(_FORGET_GATE, cells) * cells + compute_gate(_INPUT_GATE, cells) * cell_inputs
    outputs = (compute_gate(_OUTPUT_GATE, cells) * tanh(cells)).reshape(state.cell_outputs.shape)
    logits = xp.concat((inputs, outputs), axis=-1) @ layer.readout + layer.readout_biases
    return LayerState(cells.reshape(state.cell_states.shape), outputs), logits
