"""The negative log likelihood of audio under the network, in bits per sample. It needs JAX."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from oscmem.models.neural.ops import Tensor
from oscmem.models.texture.corpus import HOLDOUT_BLOCK_SIZE, is_held_out
from oscmem.models.texture.memory import build_memory_buffer
from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.mulaw import AMPLITUDES, CODE_EDGES
from oscmem.models.texture.network import (
    WINDOW_SIZE,
    NetworkSize,
    TextureFilters,
    TextureWeights,
    compute_input_drive,
    compute_mixture,
    step_memory,
    step_motor,
)
from oscmem.storage.state import Array

MAX_TEST_BLOCKS = 64
WARM_UP_SAMPLES = 1024
_OPEN_EDGES = np.concatenate([[-10], CODE_EDGES[1:-1], [10]]).astype(np.float32)


class TextureBatch(NamedTuple):
    """One chunk from each of several lanes. Time is the first axis and the lane the second."""

    buffers: Tensor
    codes: Tensor
    """The `WINDOW_SIZE` codes before the chunk, followed by the chunk's codes."""
    held_out_mask: Tensor


def build_batch(codes: Array, starts: Array, size: NetworkSize) -> TextureBatch:
    positions = starts + np.arange(-WINDOW_SIZE, size.chunk_samples)[:, None]
    buffers = np.stack([build_memory_buffer(codes, start, size.slot_count) for start in starts], axis=1)
    return TextureBatch(buffers, codes.take(positions, mode="clip"), is_held_out(positions[WINDOW_SIZE:]))


def create_motor_states(lane_count: int, size: NetworkSize) -> list[Array]:
    """Return the zero states of the two motor GRUs."""
    return [np.zeros((lane_count, size.motor_units), np.float32)] * 2


def compute_bits(
    weights: TextureWeights, filters: TextureFilters, batch: TextureBatch, motor_states: list[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    """Return the cost in bits of each sample of `batch`, and the final motor states."""

    def scan_memory(state: Tensor, slot: Tensor) -> tuple[Tensor, None]:
        return step_memory(weights, slot[:, None], state), None

    def scan_motor(states: list[Tensor], drive: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        states = list(step_motor(weights, drive, *states))
        return states, states

    chunk_samples, lane_count = batch.held_out_mask.shape
    memory, _ = jax.lax.scan(scan_memory, jnp.zeros((lane_count, len(weights.conditioning))), batch.buffers)
    samples = jnp.asarray(AMPLITUDES)[batch.codes]
    windows = samples[np.arange(chunk_samples)[:, None] + np.arange(WINDOW_SIZE)].transpose(0, 2, 1)
    drives = compute_input_drive(weights, filters, windows) + memory @ weights.conditioning
    motor_states, states = jax.lax.scan(scan_motor, motor_states, drives)
    log_weights, log_scales = compute_mixture(weights, *states)

    targets = batch.codes[WINDOW_SIZE:, :, None].astype(jnp.int32)
    lower_edges, upper_edges = jnp.asarray(_OPEN_EDGES)[targets], jnp.asarray(_OPEN_EDGES)[targets + 1]
    inverse_scales = jnp.exp(-log_scales)
    lower_logits = (lower_edges - windows @ filters.predictors) * inverse_scales
    width = (upper_edges - lower_edges) * inverse_scales
    # log(sigmoid(lower + width) - sigmoid(lower)), in a form that does not cancel in the tails.
    log_probabilities = (
        jax.nn.log_sigmoid(lower_logits + width)
        + jax.nn.log_sigmoid(-lower_logits)
        + jnp.log(-jnp.expm1(-width))
    )
    log_likelihoods = jax.nn.logsumexp(log_probabilities + jax.nn.log_softmax(log_weights), axis=-1)
    return -log_likelihoods / np.log(2), motor_states


_compute_bits_jit = jax.jit(compute_bits)


def get_test_block_starts(sample_count: int) -> Array:
    """Return the start indices of at most `MAX_TEST_BLOCKS` evenly spaced held-out blocks."""
    starts = np.arange(0, sample_count - HOLDOUT_BLOCK_SIZE + 1, HOLDOUT_BLOCK_SIZE)
    starts = starts[is_held_out(starts)]
    return starts[:: -(-len(starts) // MAX_TEST_BLOCKS)]


def measure_held_out_bits(model: TextureModel, codes: Array) -> float:
    """Return the mean bits per sample on the held-out blocks of `codes`."""
    size, weights, filters, *_ = model
    starts = get_test_block_starts(len(codes))
    motor_states, costs = create_motor_states(len(starts), size), []
    for offset in range(-WARM_UP_SAMPLES, HOLDOUT_BLOCK_SIZE, size.chunk_samples):
        batch = build_batch(codes, starts + offset, size)
        cost, motor_states = _compute_bits_jit(weights, filters, batch, motor_states)
        costs.append(np.asarray(cost)[batch.held_out_mask])
    return float(np.concatenate(costs).mean())
