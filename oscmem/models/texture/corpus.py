"""Reads recordings into one array of mu-law codes, of which a tenth is held out for testing."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr

from oscmem.errors import OscmemError
from oscmem.models.texture.mulaw import SAMPLE_RATE, encode_mulaw
from oscmem.storage.audio import AUDIO_EXTENSIONS, read_duration_seconds, read_mono_blocks
from oscmem.storage.state import Array

PREVIEW_SUFFIX = ".preview.wav"
MIN_SECONDS = 2
MAX_MINUTES = 120
HOLDOUT_BLOCK_SIZE = 2048
"""Every tenth block of this many samples is held out."""
FRAME_SIZE = 256
NORMALISED_PEAK = 0.9
SILENCE_THRESHOLD = 1e-3
"""A frame whose peak is below this fraction of its file's peak is removed."""


def read_recordings(paths: Sequence[Path], progress: Callable[[int, int], None] | None = None) -> Array:
    """Return the codes of `paths` (files or directories): mono, 16 kHz, normalised, silences removed."""
    # An interrupted run's preview would otherwise join its own training set, and the run would not resume.
    files = [file for file in _find_audio_files(paths) if not file.name.endswith(".texture" + PREVIEW_SUFFIX)]
    if sum(read_duration_seconds(file) for file in files) > MAX_MINUTES * 60:
        raise OscmemError(f"these recordings last over {MAX_MINUTES} minutes; choose fewer")
    chunks = [np.zeros(0, np.uint8)]
    for read_count, file in enumerate(files, 1):
        samples = np.concatenate(list(read_mono_blocks(file, SAMPLE_RATE)))
        chunks.append(encode_mulaw(_normalise_without_silence(_remove_subsonics(samples))))
        if progress:
            progress(read_count, len(files))
    codes = np.concatenate(chunks)
    if len(codes) < MIN_SECONDS * SAMPLE_RATE:
        raise OscmemError(
            f"these recordings contain {len(codes) / SAMPLE_RATE:.1f} s of sound; "
            f"give at least {MIN_SECONDS} s"
        )
    return codes


def is_held_out(positions: Array) -> Array:
    """Return whether the sample at each of `positions` is reserved for testing."""
    return positions // HOLDOUT_BLOCK_SIZE % 10 == 5


def _find_audio_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in map(Path, paths):
        if path.is_dir():
            files = sorted(
                file
                for file in path.rglob("[!.]*")  # macOS leaves ._name.wav beside each file on other disks
                if file.suffix.lower() in AUDIO_EXTENSIONS and file.is_file()
            )
            if not files:
                raise OscmemError(f"{path} contains no recordings; give WAV, AIFF, FLAC, Ogg or MP3 files")
            yield from files
        elif path.is_file():
            yield path
        else:
            raise OscmemError(f"{path} does not exist; give audio files, or a directory of them")


def _remove_subsonics(samples: Array) -> Array:
    """High-pass filter at 20 Hz. Otherwise the model would learn to reproduce a DC offset."""
    subsonics = soxr.resample(np.pad(samples, (0, SAMPLE_RATE)), SAMPLE_RATE, 40)
    return samples - soxr.resample(subsonics, 40, SAMPLE_RATE)[: len(samples)]


def _normalise_without_silence(samples: Array) -> Array:
    frames = np.pad(samples, (0, -len(samples) % FRAME_SIZE)).reshape(-1, FRAME_SIZE)
    peaks = np.abs(frames).max(axis=1)
    peak = peaks.max(initial=1e-6)
    return frames[peaks > SILENCE_THRESHOLD * peak].ravel() * (NORMALISED_PEAK / peak)
