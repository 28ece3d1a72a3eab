"""The training loop: Adam with gradient clipping, a linear warm-up and a cosine decay.

Training is deterministic, and a run resumed from a checkpoint gives the same weights as an uninterrupted one.
"""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
lazy import jax
lazy import optax

from oscmem.errors import OscmemError, format_extra_remedy
from oscmem.models.neural.ops import Tensor
from oscmem.storage.archive import read_tree, write_tree

CHECKPOINT_SECONDS = 30.0
_FORMAT = ("training checkpoint", 1)
_MAX_WARM_UP_STEPS = 50
_LEARNING_RATE_DECAY_RATIO = 50
"""Peak / final learning rate."""
_MAX_GRADIENT_NORM = 1.0


def require_neural_extra() -> None:
    """Raise OscmemError unless JAX and optax are installed. Call it before their first use."""
    if not (find_spec("jax") and find_spec("optax")):
        raise OscmemError(f"training needs JAX and optax; {format_extra_remedy('neural')}")


@dataclass(frozen=True)
class TrainingJob:
    initial_weights: Any
    """Nested tuples of arrays."""
    compute_loss: Callable[[Any, Any, Any], tuple[Tensor, Any]]
    """A JAX function from (weights, batch, carry) to (loss, next carry)."""
    make_batch: Callable[[int], Any]
    """Returns the batch for a step index. It must be a pure function, with constant output shapes."""
    step_count: int
    learning_rate: float
    """The peak of the schedule."""
    initial_carry: Any = None
    """Recurrent state that passes from each step to the next, without a gradient."""
    fingerprint_data: Sequence[Any] = ()
    """The arrays and numbers that `make_batch` and `compute_loss` use. They identify the checkpoint."""


def run_training(
    job: TrainingJob,
    output: Path | None = None,
    save: Callable[[Any], None] | None = None,
    progress: Callable[[int, int], None] | None = None,
    preview: Callable[[int, Any], None] | None = None,
) -> Any:
    """Run `job` and return the trained weights as numpy arrays.

    If `output` is given, a checkpoint is kept in its directory until `save(weights)` has returned, and an
    identical job resumes from it. `progress(completed_steps, step_count)` is called after each step, and
    `preview(completed_steps, weights)` every `CHECKPOINT_SECONDS`.
    """
    require_neural_extra()
    trainer = _Trainer(job, output)
    trainer.write_checkpoint()  # Report an unwritable directory before any training.
    checkpoint_time = time.monotonic()
    try:
        while trainer.completed_steps < job.step_count:
            trainer.run_step()
            if progress:
                progress(trainer.completed_steps, job.step_count)
            checkpoint_due = time.monotonic() - checkpoint_time >= CHECKPOINT_SECONDS
            if checkpoint_due and trainer.completed_steps < job.step_count:
                trainer.write_checkpoint()
                if preview:
                    preview(trainer.completed_steps, trainer.copy_weights())
                checkpoint_time = time.monotonic()
    finally:
        trainer.write_checkpoint()
    weights = trainer.copy_weights()
    if save:
        save(weights)
    if trainer.checkpoint_path:
        trainer.checkpoint_path.unlink()
    return weights


class _Trainer:
    """The optimiser state of one job, loaded from its checkpoint if that exists."""

    def __init__(self, job: TrainingJob, output: Path | None) -> None:
        warm_up_steps = min(_MAX_WARM_UP_STEPS, job.step_count // 10)
        schedule = optax.warmup_cosine_decay_schedule(
            0,
            job.learning_rate,
            warm_up_steps,
            job.step_count,
            job.learning_rate / _LEARNING_RATE_DECAY_RATIO,
        )
        optimiser = optax.chain(optax.clip_by_global_norm(_MAX_GRADIENT_NORM), optax.adam(schedule))

        def update_state(state: Any, batch: Any) -> tuple[Any, Tensor]:
            completed_steps, weights, moments, carry = state
            (_, carry), gradient = jax.value_and_grad(job.compute_loss, has_aux=True)(weights, batch, carry)
            updates, moments = optimiser.update(gradient, moments)
            squared_norm = sum((leaf**2).sum() for leaf in jax.tree.leaves(gradient))
            return (completed_steps + 1, optax.apply_updates(weights, updates), moments, carry), squared_norm

        self._make_batch, self._update_state = job.make_batch, jax.jit(update_state)
        # The step count is part of the state, so that one assignment updates both even if interrupted.
        weights = job.initial_weights
        self._state = (np.zeros((), np.int32), weights, optimiser.init(weights), job.initial_carry)
        self.checkpoint_path = None
        if output:
            self.checkpoint_path = output.parent / f"{output.name}.{_compute_fingerprint(job)}.checkpoint"
            if self.checkpoint_path.exists():
                leaves = read_tree(self.checkpoint_path, *_FORMAT)["leaves"]
                self._state = jax.tree.unflatten(jax.tree.structure(self._state), leaves)

    @property
    def completed_steps(self) -> int:
        return int(self._state[0])

    def run_step(self) -> None:
        state, squared_norm = self._update_state(self._state, self._make_batch(self.completed_steps))
        if not math.isfinite(squared_norm):
            raise OscmemError(f"training diverged at step {self.completed_steps}; try another --random-seed")
        self._state = state

    def copy_weights(self) -> Any:
        return jax.tree.map(np.array, self._state[1])

    def write_checkpoint(self) -> None:
        if self.checkpoint_path:
            leaves = [np.array(leaf) for leaf in jax.tree.leaves(self._state)]
            write_tree(self.checkpoint_path, {"leaves": leaves}, *_FORMAT)


def _compute_fingerprint(job: TrainingJob) -> str:
    digest = hashlib.sha256()
    initial_weights = jax.tree.leaves(job.initial_weights)
    for item in (job.step_count, job.learning_rate, *initial_weights, *job.fingerprint_data):
        digest.update(np.ascontiguousarray(item).tobytes())
    return digest.hexdigest()[:8]
