"""Training by back-propagation through whole pieces. It requires the `neural` extra.

The chord layer has no melody input, so it is trained first and alone, which is experiment 1. The melody layer
is then trained with the chord layer frozen. Each sequence of a batch starts from a zero state at the start of
a piece and continues into a repeat of it, or for the blues into other choruses, so the network also learns
the transition from the end of the form to its start.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import jax
lazy import optax

from oscmem.models.lstm.blues import count_chord_errors
from oscmem.models.lstm.layout import START_INDEX, SliceLayout, SliceSequence
from oscmem.models.lstm.network import LayerState, LayerWeights, LstmWeights, create_zero_state, step_layer
from oscmem.models.lstm.trained import TrainedLstm
from oscmem.models.neural.ops import Tensor
from oscmem.models.neural.training import TrainingJob, run_training
from oscmem.storage.state import Array

_BATCH_SIZE = 8
_LEARNING_RATE = 0.03
_BASE_STEPS, _STEPS_PER_PIECE, _MAX_DEFAULT_STEPS = 400, 10, 4000
_MAX_PIECE_BARS = 32
_CHORUSES_PER_SEQUENCE = 3
_CANDIDATE_COUNT = 6
"""Chord layers trained in parallel on the blues. About one initialisation in four fails to learn the form."""
_SHORT_TEST_CHORUSES, _LONG_TEST_CHORUSES = 2, 300
"""A drifting cell state can cause its first error after 20 choruses, so the second test is long."""
_CHORD_CHANGE_LOSS_WEIGHT = 5.0
"""Chord changes are one slice in six of the blues, and the only slices that are hard to predict."""
_INPUT_SWAP_PROBABILITY = 0.4
"""The fraction of melody inputs taken from another sequence of the batch, which prevents memorisation."""

type _ProgressCallback = Callable[[int, int], None]
type _ModelCallback = Callable[[TrainedLstm], None]


class _LstmBatch(NamedTuple):
    """Every array has shape (slices, batch size, ...)."""

    chord_inputs: Array
    melody_inputs: Array
    chord_targets: Array
    melody_targets: Array


@dataclass(frozen=True)
class _TrainingPlan:
    """The data and settings that both training stages share."""

    layout: SliceLayout
    pieces: Sequence[SliceSequence]
    step_count: int
    random_seed: int
    output: Path | None

    def build_job(
        self, layer: LayerWeights, compute_loss: Callable[[LayerWeights, _LstmBatch], Tensor], batch_size: int
    ) -> TrainingJob:
        layout, max_piece_slices = self.layout, max(len(piece.melody_units) for piece in self.pieces)
        slice_count = max_piece_slices + layout.form_slices + layout.slices_per_bar
        return TrainingJob(
            layer,
            lambda weights, batch, _: (compute_loss(weights, batch), None),
            lambda step: self._make_batch(step, slice_count, batch_size),
            self.step_count,
            _LEARNING_RATE,
            fingerprint_data=[layout.chord_vectors, *map(np.concatenate, zip(*self.pieces, strict=True))],
        )

    def _make_batch(self, step: int, slice_count: int, batch_size: int) -> _LstmBatch:
        layout, rng = self.layout, np.random.default_rng([self.random_seed, step])
        chords, melody = np.full((2, slice_count + 1, batch_size), START_INDEX)
        pieces_per_sequence = _CHORUSES_PER_SEQUENCE if layout.is_published else 1
        piece_indices = rng.integers(len(self.pieces), size=(batch_size, pieces_per_sequence))
        for column, indices in enumerate(piece_indices):
            fields = zip(*(self.pieces[index] for index in indices), strict=True)
            chords[1:, column], melody[1:, column] = (
                np.resize(np.concatenate(arrays), slice_count) for arrays in fields
            )
        swap_mask = rng.random(melody.shape) < _INPUT_SWAP_PROBABILITY
        input_units = np.where(swap_mask, np.roll(melody, 1, axis=1), melody)
        slice_indices = np.broadcast_to(np.arange(slice_count)[:, None], (slice_count, batch_size))
        return _LstmBatch(
            layout.encode_chord_inputs(chords[:-1], slice_indices),
            layout.encode_melody_inputs(input_units[:-1], slice_indices),
            chords[1:],
            melody[1:],
        )


def train_lstm(
    layout: SliceLayout,
    pieces: Sequence[SliceSequence],
    *,
    steps: int | None = None,
    random_seed: int = 1,
    chords_only: bool = False,
    output: Path | None = None,
    progress: _ProgressCallback = lambda completed, total: None,
) -> TrainedLstm:
    """Train each layer for `steps` steps, by default a number that grows with the number of `pieces`.

    If `output` is given, the model is written there and an interrupted run resumes from its checkpoints.
    """
    max_slices = _MAX_PIECE_BARS * layout.slices_per_bar
    pieces = [
        SliceSequence(chords[start : start + max_slices], melody[start : start + max_slices])
        for chords, melody in pieces
        for start in range(0, len(melody), max_slices)
    ]
    step_count = steps or min(_MAX_DEFAULT_STEPS, _BASE_STEPS + _STEPS_PER_PIECE * len(pieces))
    plan = _TrainingPlan(layout, pieces, step_count, random_seed, output)
    total_steps, results = step_count * (1 if chords_only else 2), []

    def store_model(model: TrainedLstm) -> None:
        results.append(model)
        if output:
            model.write_file(output)

    def run_melody_stage(model: TrainedLstm) -> None:
        _train_melody_layer(
            plan, model, lambda step, _: progress(step_count + step, total_steps), store_model
        )

    # The melody stage is the chord stage's save callback, so both checkpoints remain until `output` exists.
    on_trained = store_model if chords_only else run_melody_stage
    _train_chord_layer(plan, lambda step, _: progress(step, total_steps), on_trained)
    return results[0]


def _train_chord_layer(plan: _TrainingPlan, progress: _ProgressCallback, on_trained: _ModelCallback) -> None:
    layout = plan.layout
    candidate_count, batch_size = (_CANDIDATE_COUNT, 1) if layout.is_published else (1, _BATCH_SIZE)
    initial_weights = [
        TrainedLstm.create_untrained(layout, plan.random_seed * candidate_count + index).weights
        for index in range(candidate_count)
    ]

    def compute_loss(stacked_layers: LayerWeights, batch: _LstmBatch) -> Tensor:
        logits = jax.vmap(lambda layer: _unroll_layer(layer, batch.chord_inputs)[1])(stacked_layers)
        return jax.vmap(lambda each: _compute_chord_loss(layout, each, batch.chord_targets))(logits).mean()

    def select_candidate(stacked_layers: LayerWeights) -> None:
        candidates = [
            TrainedLstm(layout, initial_weights[0]._replace(chords=LayerWeights(*arrays)))
            for arrays in zip(*stacked_layers, strict=True)
        ]
        on_trained(_select_stable_model(candidates) if layout.is_published else candidates[0])

    layers = (weights.chords for weights in initial_weights)
    stacked_layers = LayerWeights._make(map(np.stack, zip(*layers, strict=True)))
    if len(layout.chord_symbols) == 1:
        select_candidate(stacked_layers)
    else:
        run_training(
            plan.build_job(stacked_layers, compute_loss, batch_size), plan.output, select_candidate, progress
        )


def _select_stable_model(models: Sequence[TrainedLstm]) -> TrainedLstm:
    """Return the first model to pass both tests, else the last to pass the short one, else the first."""
    passed = [model for model in models if not count_chord_errors(model, _SHORT_TEST_CHORUSES)] or models[:1]
    return next(
        (model for model in passed[:-1] if not count_chord_errors(model, _LONG_TEST_CHORUSES)), passed[-1]
    )


def _train_melody_layer(
    plan: _TrainingPlan, model: TrainedLstm, progress: _ProgressCallback, on_trained: _ModelCallback
) -> None:
    chord_layer = model.weights.chords

    def compute_loss(layer: LayerWeights, batch: _LstmBatch) -> Tensor:
        contexts, _ = _unroll_layer(chord_layer, batch.chord_inputs)
        _, logits = _unroll_layer(layer, batch.melody_inputs, contexts)
        return optax.softmax_cross_entropy_with_integer_labels(logits, batch.melody_targets).mean()

    def assemble_model(layer: LayerWeights) -> None:
        on_trained(TrainedLstm(plan.layout, LstmWeights(chord_layer, layer)))

    job = plan.build_job(model.weights.melody, compute_loss, _BATCH_SIZE)
    run_training(job, plan.output, assemble_model, progress)


def _unroll_layer(layer: LayerWeights, *input_sequences: Tensor) -> tuple[Tensor, Tensor]:
    """Return the cell outputs before each slice, and the logits of each slice."""

    def scan_slice(state: LayerState, inputs: Tensor) -> tuple[LayerState, Tensor]:
        next_state, logits = step_layer(layer, state, *inputs)
        return next_state, (state.cell_outputs, logits)

    return jax.lax.scan(scan_slice, create_zero_state(layer, input_sequences[0].shape[1]), input_sequences)[1]


def _compute_chord_loss(layout: SliceLayout, logits: Tensor, targets: Tensor) -> Tensor:
    """Return the cross-entropy: binary per unit in the published encoding, else categorical over chords."""
    chord_vectors = jax.numpy.asarray(layout.chord_vectors)
    if not layout.is_published:
        return optax.softmax_cross_entropy_with_integer_labels(logits @ chord_vectors.T, targets).mean()
    losses = optax.sigmoid_binary_cross_entropy(logits, chord_vectors[targets]).sum(axis=-1)
    is_change = targets != jax.numpy.roll(targets, 1, axis=0)
    return (losses * jax.numpy.where(is_change, _CHORD_CHANGE_LOSS_WEIGHT, 1)).mean()
