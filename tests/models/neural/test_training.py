from dataclasses import replace

import numpy as np
import pytest

from oscmem.errors import OscmemError
from oscmem.models.neural import training
from oscmem.models.neural.training import TrainingJob, run_training

TRUE_WEIGHTS = np.float32([0.5, -1, 2])


@pytest.fixture
def job():
    """A linear regression whose loss depends on the carry, which counts the steps."""
    pytest.importorskip("jax")

    def compute_loss(weights, inputs, carry):
        return ((inputs @ weights[0] - inputs @ TRUE_WEIGHTS) ** 2).mean() * (1 + carry / 100), carry + 1

    def make_batch(step):
        return np.random.default_rng(step).normal(size=(8, 3)).astype(np.float32)

    return TrainingJob((np.zeros(3, np.float32),), compute_loss, make_batch, 100, 0.2, np.float32(0))


def interrupt_at_step_40(step, _):
    if step == 40:
        raise KeyboardInterrupt


def test_interrupted_job_resumes_to_identical_weights(job, tmp_path):
    output, steps, saved = tmp_path / "model", [], []
    with pytest.raises(KeyboardInterrupt):
        run_training(job, output, progress=interrupt_at_step_40)
    other_job = replace(job, fingerprint_data=[7], step_count=2)
    run_training(other_job, output, progress=lambda step, _: steps.append(step))
    run_training(job, output, saved.append, lambda step, _: steps.append(step))
    assert steps == [1, 2, *range(41, 101)]  # `other_job` neither read nor deleted the checkpoint.
    assert np.array_equal(saved[0], run_training(job)) and np.allclose(saved[0], TRUE_WEIGHTS, atol=0.01)
    assert not list(tmp_path.iterdir())


def test_preview_receives_numpy_weights_at_each_checkpoint(job, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    previews = []
    run_training(
        replace(job, step_count=3), preview=lambda step, weights: previews.append((step, type(weights[0])))
    )
    assert previews == [(1, np.ndarray), (2, np.ndarray)]


def test_non_finite_gradient_raises_error(job):
    with pytest.raises(OscmemError, match="diverged at step 0"):
        run_training(replace(job, make_batch=lambda _: np.full((8, 3), np.nan, np.float32)))


def test_unwritable_output_raises_error_before_first_step(job, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OscmemError, match="cannot write"):
        run_training(job, tmp_path / "file" / "model", progress=lambda *_: pytest.fail("a step was run"))


def test_missing_extra_error_names_install_command(monkeypatch):
    monkeypatch.setattr(training, "find_spec", lambda _: None)
    with pytest.raises(OscmemError, match="--extra neural"):
        training.require_neural_extra()
