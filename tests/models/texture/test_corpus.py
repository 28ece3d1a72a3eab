import numpy as np
import pytest
import soundfile

from oscmem.errors import OscmemError
from oscmem.models.texture import corpus
from oscmem.models.texture.corpus import read_recordings
from oscmem.models.texture.mulaw import AMPLITUDES, SAMPLE_RATE
from tests.models.texture.support import synthesise_strokes


def synthesise_dyad(rate):
    time = np.arange(3 * rate) / rate
    return (
        (np.sin(2 * np.pi * 310 * time) + np.sin(2 * np.pi * 775 * time)) * np.hanning(len(time)) ** 0.5 / 3
    )


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 8000, 1, "PCM_16"),
        ("é b.AIFF", 44100, 2, "PCM_24"),
        ("c.flac", 96000, 6, "PCM_16"),
        ("d.mp3", 44100, 2, "MPEG_LAYER_III"),
        ("e.ogg", 48000, 1, "VORBIS"),
    ],
)
def test_format_rate_and_channel_count_do_not_change_the_signal(tmp_path, name, rate, channels, subtype):
    soundfile.write(
        tmp_path / name, np.tile(synthesise_dyad(rate)[:, None], channels) / channels, rate, subtype
    )
    (tmp_path / "._a.wav").write_text("a resource fork")
    (tmp_path / "notes.txt").write_text("take 2")
    soundfile.write(tmp_path / "old.texture.preview.wav", synthesise_strokes(), SAMPLE_RATE)
    decoded = AMPLITUDES[read_recordings([tmp_path])][: 3 * SAMPLE_RATE]
    assert np.corrcoef(decoded, synthesise_dyad(SAMPLE_RATE))[0, 1] > 0.999 and np.abs(
        decoded
    ).max() == pytest.approx(0.9, abs=0.02)


def test_silence_and_dc_offset_are_removed(tmp_path):
    soundfile.write(
        tmp_path / "a.wav",
        np.concatenate([np.zeros(5 * SAMPLE_RATE), synthesise_dyad(SAMPLE_RATE)]),
        SAMPLE_RATE,
    )
    soundfile.write(tmp_path / "b.wav", synthesise_dyad(SAMPLE_RATE) + 0.2, SAMPLE_RATE)
    assert len(read_recordings([tmp_path / "a.wav"])) == pytest.approx(3 * SAMPLE_RATE, abs=2000)
    assert abs(AMPLITUDES[read_recordings([tmp_path / "b.wav"])].mean()) < 0.01


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"", "cannot read"),
        (b"RIFF junk" * 99, "cannot read"),
        (np.zeros(0), "0.0 s of sound"),
        (np.zeros(5 * SAMPLE_RATE), "0.0 s of sound"),
        (synthesise_strokes(seconds=1), "at least 2 s"),
        (np.full(5 * SAMPLE_RATE, np.nan), "NaN or infinite"),
    ],
    ids=["missing", "empty", "junk", "no samples", "silent", "short", "nan"],
)
def test_invalid_recording_error_names_cause(tmp_path, content, cause):
    path = tmp_path / "take.wav"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        soundfile.write(path, content, SAMPLE_RATE, "FLOAT")
    with pytest.raises(OscmemError, match=cause):
        read_recordings([path])


def test_empty_directory_and_excess_duration_are_rejected(tmp_path):
    with pytest.raises(OscmemError, match="contains no recordings"):
        read_recordings([tmp_path])
    soundfile.write(tmp_path / "long.wav", np.zeros(corpus.MAX_MINUTES * 60 + 1), 1)
    with pytest.raises(OscmemError, match="choose fewer"):
        read_recordings([tmp_path])
