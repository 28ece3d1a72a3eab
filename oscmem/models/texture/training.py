"""Trains a texture model on recordings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from oscmem.models.neural.ops import Tensor
from oscmem.models.neural.training import TrainingJob, run_training
from oscmem.models.texture.corpus import FRAME_SIZE
from oscmem.models.texture.likelihood import TextureBatch, build_batch, compute_bits, create_motor_states
from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.mulaw import AMPLITUDES
from oscmem.models.texture.network import (
    NETWORK_SIZES,
    NetworkSize,
    TextureWeights,
    build_filters,
    initialise_weights,
)
from oscmem.models.texture.predictors import fit_predictors
from oscmem.storage.state import Array

LANE_COUNT = 16
CHUNKS_PER_SEQUENCE = 8
"""A lane reads this many consecutive chunks, keeping its motor states, then seeks at random."""
DEFAULT_EPOCHS = 25
"""Many more epochs overfit: the held-out likelihood gets worse."""
MIN_STEPS, MAX_STEPS = 500, 8000


def get_default_step_count(codes: Array, size: NetworkSize = NETWORK_SIZES["small"]) -> int:
    return min(MAX_STEPS, max(MIN_STEPS, DEFAULT_EPOCHS * len(codes) // (LANE_COUNT * size.chunk_samples)))


def train_texture_model(
    codes: Array,
    steps: int,
    size: NetworkSize = NETWORK_SIZES["small"],
    *,
    random_seed: int = 1,
    memory: bool = True,
    output: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
    preview: Callable[[int, TextureModel], None] | None = None,
) -> TextureModel:
    """Train on `codes` from `read_recordings`. `output` receives the model and makes the run resumable.

    If `memory` is false, the memory layer is disconnected from the motor layer, to measure its contribution.
    """
    predictors, component_fractions = fit_predictors(codes)
    filters, rms_range = build_filters(predictors), _measure_rms_range(codes)

    def apply_memory_flag(weights: TextureWeights) -> TextureWeights:
        return weights._replace(conditioning=weights.conditioning * memory)

    def build_model(weights: TextureWeights) -> TextureModel:
        return TextureModel(size, apply_memory_flag(weights), filters, rms_range, component_fractions)

    def compute_loss(
        weights: TextureWeights, batch: TextureBatch, motor_states: list[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        costs, motor_states = compute_bits(apply_memory_flag(weights), filters, batch, motor_states)
        return (costs * ~batch.held_out_mask).mean(), motor_states

    def make_batch(step: int) -> TextureBatch:
        rng = np.random.default_rng([random_seed, step // CHUNKS_PER_SEQUENCE])
        starts = rng.integers(
            0, len(codes) - CHUNKS_PER_SEQUENCE * size.chunk_samples, LANE_COUNT, endpoint=True
        )
        return build_batch(codes, starts + step % CHUNKS_PER_SEQUENCE * size.chunk_samples, size)

    weights = initialise_weights(size, np.random.default_rng(random_seed))
    learning_rate = 0.64 / size.motor_units  # Wider layers need smaller steps.
    job = TrainingJob(
        weights,
        compute_loss,
        make_batch,
        steps,
        learning_rate,
        create_motor_states(LANE_COUNT, size),
        fingerprint_data=[codes, size, memory],
    )
    trained_weights = run_training(
        job,
        output,
        save=lambda weights: build_model(weights).write_file(output) if output else None,
        progress=progress,
        preview=lambda step, weights: preview(step, build_model(weights)) if preview else None,
    )
    return build_model(trained_weights)


def _measure_rms_range(codes: Array) -> Array:
    frames = codes[: len(codes) // FRAME_SIZE * FRAME_SIZE].reshape(-1, FRAME_SIZE)
    power = (AMPLITUDES**2)[frames].mean(axis=1)
    return np.sqrt(np.quantile(power, [0.3, 0.95])).astype(np.float32)
