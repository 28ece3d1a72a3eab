"""Reading of audio files as mono samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import numpy as np
lazy import soundfile
lazy import soxr

from oscmem.errors import OscmemError
lazy from oscmem.storage.state import Array

AUDIO_EXTENSIONS = (".wav", ".wave", ".flac", ".aif", ".aiff", ".aifc", ".ogg", ".mp3")
_BLOCK_SIZE = 1 << 16


def read_duration_seconds(path: Path) -> float:
    with _open_audio(path) as sound:
        return float(sound.frames / sound.samplerate)


def read_mono_blocks(path: Path, sample_rate: int) -> Iterator[Array]:
    """Yield the mean of the file's channels, resampled to `sample_rate`, as float32 blocks."""
    with _open_audio(path) as sound:
        # soundfile seeks after each read of a seekable file, which drops up to 100 ms of an MP3.
        sound.seekable = lambda: False
        resampler = soxr.ResampleStream(sound.samplerate, sample_rate, 1)
        while len(block := sound.read(_BLOCK_SIZE, dtype="float32", always_2d=True)):
            if not np.isfinite(block).all():
                raise _make_read_error(path, "some samples are NaN or infinite")
            yield resampler.resample_chunk(block.mean(axis=1))
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


@contextmanager
def _open_audio(path: Path) -> Iterator[soundfile.SoundFile]:
    if not path.is_file():  # Opening a pipe would block.
        raise _make_read_error(path, "not a regular file")
    try:
        with soundfile.SoundFile(path) as sound:
            yield sound
    except soundfile.LibsndfileError as error:
        raise _make_read_error(path, error.error_string) from None


def _make_read_error(path: Path, cause: str) -> OscmemError:
    return OscmemError(f"cannot read {path} as audio ({cause.rstrip('.')}); save it as WAV, AIFF or FLAC")
