"""The network's single definition: JAX differentiates these functions and numba compiles them.

A GRU with input x and state h:

    r = sigmoid(x Wr + h Ur + br)     z = sigmoid(x Wz + h Uz + bz)
    h <- z h + (1 - z) tanh(x Wn + bn + r (h Un))

Once per chunk, the memory GRU reads the buffer; its last state conditions the motor layer. Once per sample,
two stacked motor GRUs step, and the sum of their states gives the distribution of the next mu-law code.

That distribution is a mixture of logistics, discretised at the codes' edges. Component k has a fixed linear
predictor p_k of the last samples; the network gives its weight and its scale s_k:

    P(amplitude < a) = sum_k softmax(weight)_k sigmoid((a - p_k) / s_k)
"""

from typing import NamedTuple

import numpy as np

from oscmem.models.neural.ops import Tensor, asinh, dot, sigmoid, tanh
from oscmem.storage.state import Array
from oscmem.storage.stored_types import declare_stored_class

PREDICTOR_ORDER = 96
"""The number of past samples that each linear predictor uses."""
WINDOW_SIZE = PREDICTOR_ORDER + 1
COMPONENT_COUNT = 8
DIRECT_INPUT_COUNT = 8
"""The number of recent samples that are direct inputs of the motor layer."""
TYPICAL_LOG_SCALE = -5.0
_SAMPLE_GAIN, _ERROR_GAIN = 20, 200
"""Scale typical amplitudes and prediction errors to the order of 1."""


class NetworkSize(NamedTuple):
    slot_count: int
    """The length of the memory buffer."""
    memory_units: int
    motor_units: int
    chunk_samples: int
    """The interval between runs of the memory GRU."""


NETWORK_SIZES = {"small": NetworkSize(128, 32, 64, 256), "original": NetworkSize(1024, 512, 512, 1024)}


@declare_stored_class("texture.gru", {"inputs": "inputs", "recurrent": "recurrent", "bias": "bias"})
class GruWeights(NamedTuple):
    inputs: Tensor
    recurrent: Tensor
    bias: Tensor


@declare_stored_class(
    "texture.weights",
    {
        "memory": "memory",
        "conditioning": "conditioning",
        "squared_inputs": "squared_inputs",
        "lower": "lower",
        "upper": "upper",
        "output": "output",
        "output_bias": "output_bias",
    },
)
class TextureWeights(NamedTuple):
    """The trainable parameters."""

    memory: GruWeights
    conditioning: Tensor
    squared_inputs: Tensor
    """Multiplies the squares of the lower GRU's inputs, so that it need not learn rectification."""
    lower: GruWeights
    upper: GruWeights
    output: Tensor
    output_bias: Tensor


@declare_stored_class("texture.filters", {"predictors": "predictors", "features": "features"})
class TextureFilters(NamedTuple):
    """The parameters fitted before training. Both multiply the last `WINDOW_SIZE` samples, oldest first."""

    predictors: Tensor
    features: Tensor


def step_gru(gru: GruWeights, drive: Tensor, state: Tensor) -> Tensor:
    """Return the next state. `drive` is the input, already multiplied by its weights."""
    size = state.shape[-1]
    input_term, recurrent_term = drive + gru.bias, dot(state, gru.recurrent)
    gates = sigmoid(input_term[..., : 2 * size] + recurrent_term[..., : 2 * size])
    candidate = tanh(input_term[..., 2 * size :] + gates[..., :size] * recurrent_term[..., 2 * size :])
    return candidate + gates[..., size:] * (state - candidate)


def step_memory(weights: TextureWeights, slot: Tensor, state: Tensor) -> Tensor:
    """`slot` is one sample of the buffer, or a column of them. The GRU takes it and its square."""
    gru = weights.memory
    return step_gru(gru, slot * gru.inputs[0] + slot * slot * gru.inputs[1], state)


def compute_input_drive(weights: TextureWeights, filters: TextureFilters, window: Tensor) -> Tensor:
    """Return the lower GRU's weighted input for `window`, the last `WINDOW_SIZE` samples."""
    feature_values = asinh(dot(window, filters.features))
    return dot(feature_values, weights.lower.inputs) + dot(
        feature_values * feature_values, weights.squared_inputs
    )


def step_motor(weights: TextureWeights, drive: Tensor, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
    lower = step_gru(weights.lower, drive, lower)
    return lower, step_gru(weights.upper, dot(lower, weights.upper.inputs), upper)


def compute_mixture(weights: TextureWeights, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
    """Return each component's log weight (not normalised) and log scale."""
    outputs = dot(lower + upper, weights.output) + weights.output_bias
    return outputs[..., :COMPONENT_COUNT], outputs[..., COMPONENT_COUNT:]


def build_filters(predictors: Array) -> TextureFilters:
    """Build the filters. The features are the recent samples, the predictors' errors and the predictions."""
    predictions = np.vstack([np.zeros((1, COMPONENT_COUNT)), predictors])
    errors = np.vstack([-predictors, np.ones((1, COMPONENT_COUNT))])
    features = np.hstack(
        [
            _SAMPLE_GAIN * np.eye(WINDOW_SIZE)[:, -DIRECT_INPUT_COUNT:],
            _ERROR_GAIN * errors,
            _SAMPLE_GAIN * predictions,
        ]
    )
    return TextureFilters(predictions.astype(np.float32), features.astype(np.float32))


def initialise_weights(size: NetworkSize, rng: np.random.Generator) -> TextureWeights:
    def create_matrix(rows: int, columns: int, gain: float = 1.0) -> Array:
        return rng.normal(0, gain / rows**0.5, (rows, columns)).astype(np.float32)

    def create_gru(inputs: int, units: int, gain: float) -> GruWeights:
        bias = np.zeros(3 * units, np.float32)
        bias[units : 2 * units] = np.linspace(-2, 5, units)  # time constants from one step to 150
        return GruWeights(create_matrix(inputs, 3 * units, gain), create_matrix(units, 3 * units, 0.7), bias)

    feature_count = DIRECT_INPUT_COUNT + 2 * COMPONENT_COUNT
    return TextureWeights(
        memory=create_gru(2, size.memory_units, 1.5),
        conditioning=create_matrix(size.memory_units, 3 * size.motor_units, 0.1),
        squared_inputs=create_matrix(feature_count, 3 * size.motor_units, 0.08),
        lower=create_gru(feature_count, size.motor_units, 0.4),
        upper=create_gru(size.motor_units, size.motor_units, 1.0),
        output=create_matrix(size.motor_units, 2 * COMPONENT_COUNT, 0.1),
        output_bias=np.repeat(np.array([0, TYPICAL_LOG_SCALE], np.float32), COMPONENT_COUNT),
    )
