import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

pytest.importorskip("jax")

from benchmarks.audio_baselines import (
    measure_count_model_bits,
    measure_linear_prediction_bits,
    measure_spectral_distance,
)
from oscmem.cli.train_audio import command
from oscmem.errors import OscmemError
from oscmem.models.texture.corpus import read_recordings
from oscmem.models.texture.likelihood import measure_held_out_bits
from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.mulaw import SAMPLE_RATE
from oscmem.models.texture.network import initialise_weights
from oscmem.models.texture.training import get_default_step_count
from tests.models.texture.support import synthesise_strokes


def run_train_command(*args):
    return CliRunner().invoke(command, list(map(str, args)), catch_exceptions=False).output


@pytest.fixture(scope="module")
def training_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("recordings")
    soundfile.write(directory / "take.flac", synthesise_strokes(rate=22050), 22050)
    output = run_train_command(directory, "-o", directory / "a.texture", "--steps", 40)
    return directory, output, TextureModel.read_file(directory / "a.texture"), read_recordings([directory])


def test_training_writes_model_and_preview_with_similar_spectrum(training_run):
    directory, output, *_ = training_run
    assert sorted(path.name for path in directory.iterdir()) == [
        "a.texture",
        "a.texture.preview.wav",
        "take.flac",
    ]
    assert "bits a sample" in output
    preview, rate = soundfile.read(directory / "a.texture.preview.wav")
    assert rate == SAMPLE_RATE and not preview[-50:].any()
    assert (
        measure_spectral_distance(preview, synthesise_strokes())
        < measure_spectral_distance(preview, synthesise_strokes((140, 2100))) - 3
    )


def test_held_out_bits_beat_baselines_and_untrained_weights(training_run):
    *_, model, codes = training_run
    untrained = model._replace(weights=initialise_weights(model.size, np.random.default_rng(1)))
    baseline_bits = [
        measure_count_model_bits(codes),
        measure_linear_prediction_bits(codes)[0],
        measure_held_out_bits(untrained, codes),
    ]
    assert measure_held_out_bits(model, codes) < min(baseline_bits) - 0.1


def test_every_layer_affects_the_prediction(training_run):
    *_, model, codes = training_run
    weights, bits = model.weights, measure_held_out_bits(model, codes)
    for layer in ("memory", "lower", "upper"):
        gru = getattr(weights, layer)
        changed = weights._replace(**{layer: gru._replace(inputs=-gru.inputs)})
        assert abs(measure_held_out_bits(model._replace(weights=changed), codes) - bits) > 1e-4


def test_default_step_count_grows_with_duration_up_to_limit():
    assert [get_default_step_count(range(seconds * SAMPLE_RATE)) for seconds in (2, 32, 7200)] == [
        500,
        3125,
        8000,
    ]


def test_training_overwrites_neither_recording_nor_default_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.texture").write_text("ten minutes of work")
    with pytest.raises(OscmemError, match="already exists"):
        run_train_command("take.wav")
    with pytest.raises(OscmemError, match="must end in"):
        run_train_command("take.wav", "-o", "take.wav")
