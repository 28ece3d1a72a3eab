import tracemalloc

import numpy as np
import pytest

from oscmem.errors import OscmemError
from oscmem.models.texture import sampler
from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.mulaw import SAMPLE_RATE
from oscmem.models.texture.network import COMPONENT_COUNT, WINDOW_SIZE, NetworkSize
from oscmem.models.texture.player import MAX_PEAK, TexturePlayer
from tests.models.texture.support import build_untrained_model
from tests.synth.support import measure_cents_error, measure_level_db


@pytest.fixture(scope="module")
def model():
    return build_untrained_model()


def test_compiled_kernel_matches_numpy(model):
    def run_kernel(kernel):
        rng, codes = np.random.default_rng(0), np.zeros(6, np.uint8)
        motor = sampler.MotorState(*(np.zeros(n, np.float32) for n in (WINDOW_SIZE, 64, 64, 1)))
        noise = sampler.ChunkNoise(
            rng.gumbel(size=COMPONENT_COUNT), rng.logistic(size=6), np.ones(COMPONENT_COUNT), 1.0
        )
        kernel(
            model.weights, model.filters, np.linspace(-1, 1, 128, dtype=np.float32), motor, noise, 1.0, codes
        )
        return np.concatenate([codes, motor.lower, motor.upper])

    assert np.allclose(
        run_kernel(sampler._sample_chunk), run_kernel(sampler._sample_chunk.py_func), atol=1e-3
    )


@pytest.mark.parametrize("voltage", [0.0, 0.5, 1.0])
def test_output_is_audible_and_unclipped_at_any_voltage(model, voltage):
    samples = TexturePlayer(model, SAMPLE_RATE).read_samples(3 * SAMPLE_RATE, voltage)
    assert np.abs(samples).max() <= MAX_PEAK + 1e-3 and abs(samples.mean()) < 0.01
    assert all(measure_level_db(second) > -35 for second in samples.reshape(3, SAMPLE_RATE))


def test_output_keeps_training_pitch_at_any_rate_and_block_size(model):
    expected = TexturePlayer(model, 44100).read_samples(44100)
    player = TexturePlayer(model, 44100)
    assert np.array_equal(np.concatenate([player.read_samples(441) for _ in range(100)]), expected)
    assert abs(measure_cents_error(expected, 44100, 775)) < 30


def test_ending_decays_to_silence(model):
    levels = [
        measure_level_db(part)
        for part in TexturePlayer(model, SAMPLE_RATE, end_seconds=4)
        .read_samples(5 * SAMPLE_RATE)
        .reshape(10, -1)
    ]
    assert levels[3] > -30 and levels[3] > levels[5] > levels[6] + 6 > levels[7] + 20
    assert levels[8] == levels[9] == -200


def test_playback_uses_constant_memory(model):
    player = TexturePlayer(model, 48000)
    player.read_samples(2048)
    tracemalloc.start()
    for _ in range(25):
        player.read_samples(2048)
    retained_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert retained_bytes < 60_000  # Those samples would take 200 kB.


def test_saved_model_generates_same_samples(model, tmp_path):
    model.write_file(tmp_path / "a.texture")
    assert np.array_equal(
        TexturePlayer(TextureModel.read_file(tmp_path / "a.texture"), SAMPLE_RATE).read_samples(999),
        TexturePlayer(model, SAMPLE_RATE).read_samples(999),
    )


@pytest.mark.parametrize(
    "size", [NetworkSize(128, 32, 32, 256), NetworkSize(10**9, 32, 64, 256), NetworkSize(128, 32, 64, 0)]
)
def test_file_with_invalid_size_is_rejected(model, tmp_path, size):
    model._replace(size=size).write_file(tmp_path / "a.texture")
    with pytest.raises(OscmemError, match="train it again"):
        TextureModel.read_file(tmp_path / "a.texture")
