"""Recordings as seeds."""

import numpy as np
import pytest
import soundfile
import soxr

from oscmem.analysis.transcription.pitch_frames import SAMPLE_RATE
from oscmem.errors import OscmemError
from oscmem.files import limits, read_seeds
from tests.microphone.support import synthesise_voice

PITCHES = [60, 62, 64, 64, 65, 67, 67, 72, 71, 67, 64, 60]


def write_tune(path, detuning=0.0, sample_rate=44100, **options):
    notes = [
        (0.37 + 0.6 * index, 0.93 + 0.6 * index, pitch + detuning) for index, pitch in enumerate(PITCHES)
    ]
    samples = soxr.resample(synthesise_voice(notes, **options), SAMPLE_RATE, sample_rate)
    soundfile.write(path, np.column_stack([0 * samples, samples]), sample_rate)
    return path


@pytest.mark.parametrize("name", ["a.wav", "a.FLAC", "a.aiff", "a.ogg", "a.mp3"])
def test_recording_gives_pitches_and_even_rhythm(tmp_path, name):
    (melody,) = read_seeds(write_tune(tmp_path / name))
    assert list(melody.pitches) == PITCHES
    assert len(set(np.diff(melody.onsets))) == 1


@pytest.mark.parametrize(
    "options", [{"detuning": 0.42, "vibrato": 0.2}, {"vibrato": 0.6}, {"gain": 0.004}, {"sample_rate": 8000}]
)
def test_tuning_vibrato_gain_and_sample_rate_do_not_change_pitches(tmp_path, options):
    assert list(read_seeds(write_tune(tmp_path / "a.wav", **options))[0].pitches) == PITCHES


def test_mains_hum_is_not_a_note(tmp_path):
    samples, sample_rate = soundfile.read(path := write_tune(tmp_path / "a.wav"))
    hum = 0.002 * np.sin(2 * np.pi * 100 * np.arange(len(samples)) / sample_rate)
    soundfile.write(path, samples[:, 1] + hum, sample_rate)
    assert list(read_seeds(path)[0].pitches) == PITCHES


def test_directory_uses_recordings_only_if_it_has_no_scores(tmp_path):
    write_tune(tmp_path / "render.wav")
    assert [melody.title for melody in read_seeds(tmp_path)] == ["render"]
    (tmp_path / "tune.notes").write_text("C4 E4 G4")
    assert [melody.title for melody in read_seeds(tmp_path)] == ["tune"]


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(0), "no pitched notes"),
        (np.zeros(8000), "no pitched notes"),
        (np.random.default_rng(0).normal(0, 0.1, 16000), "no pitched notes"),
        (np.zeros(8000 * 61 * limits.MAX_AUDIO_MINUTES), "limit of 10 minutes"),
    ],
)
def test_unusable_recording_names_the_cause(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", samples, 8000)
    with pytest.raises(OscmemError, match=cause):
        read_seeds(tmp_path / "a.wav")


def test_damaged_recording_names_the_cause(tmp_path):
    (tmp_path / "a.wav").write_bytes(b"RIFF")
    with pytest.raises(OscmemError, match="as audio"):
        read_seeds(tmp_path / "a.wav")
