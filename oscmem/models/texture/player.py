"""A model as an audio source, with automatic gain control, resampling and an ending.

The voltage sets the temperature. In the ending, the temperature and the allowed RMS fall together, so that
the model's resonances decay, and a fade-out brings the last sample to zero.
"""

import io
import math
from pathlib import Path

import numpy as np
import soundfile
import soxr

from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.mulaw import SAMPLE_RATE
from oscmem.models.texture.sampler import TextureSampler
from oscmem.storage.atomic import write_atomically
from oscmem.storage.state import Array

TARGET_RMS = 0.12
MAX_PEAK = 0.8
MAX_GAIN = 30.0
GAIN_RISE_SECONDS = 0.5
ENDING_SECONDS = 6.0


def voltage_to_temperature(voltage: float) -> float:
    return 0.5 + 0.5 * voltage


class TexturePlayer:
    def __init__(
        self, model: TextureModel, sample_rate: float, random_seed: int = 1, end_seconds: float = math.inf
    ) -> None:
        """The output is silent from `end_seconds` on."""
        self._sampler = TextureSampler(model, random_seed)
        self._resampler = soxr.ResampleStream(SAMPLE_RATE, sample_rate, 1)
        self._end_sample, self._generated_count = end_seconds * SAMPLE_RATE, 0
        self._ending_samples = min(ENDING_SECONDS * SAMPLE_RATE, self._end_sample / 2 + 1)
        self._next_chunk = self._sampler.generate_chunk()
        self._gain = 0.0
        self._buffered = np.zeros(0, np.float32)

    def read_samples(self, sample_count: int, voltage: float = 0.5) -> Array:
        """Return the next `sample_count` samples, as float32."""
        chunks, available_count = [self._buffered], len(self._buffered)
        while available_count < sample_count:
            chunks.append(self._resampler.resample_chunk(self._generate_levelled_chunk(voltage)))
            available_count += len(chunks[-1])
        samples = np.concatenate(chunks)
        self._buffered = samples[sample_count:]
        return samples[:sample_count]

    def _generate_levelled_chunk(self, voltage: float) -> Array:
        samples, length = self._next_chunk, len(self._next_chunk)
        # Falls from 1 to 0 during the ending.
        remaining = np.clip(
            (self._end_sample - self._generated_count - np.arange(length)) / self._ending_samples, 0, 1
        )
        if not remaining[0]:
            return np.zeros(length, np.float32)
        self._generated_count += length
        self._next_chunk = self._sampler.generate_chunk(
            voltage_to_temperature(voltage) * remaining[0] ** 0.5, level_scale=remaining[0] ** 2
        )
        # One chunk of look-ahead lowers the gain before a peak. The gain never rises during the ending.
        look_ahead = np.concatenate([samples, self._next_chunk])
        target_gain = min(
            MAX_GAIN, TARGET_RMS / np.sqrt(np.mean(look_ahead**2)), MAX_PEAK / np.abs(look_ahead).max()
        )
        max_rise = math.exp(length / SAMPLE_RATE / GAIN_RISE_SECONDS) if remaining[0] == 1 else 1
        gain = min(target_gain, self._gain * max_rise or target_gain)
        gains, self._gain = np.linspace(self._gain, gain, length), gain
        return (samples * gains * np.sin(remaining * np.pi / 2) ** 2).astype(np.float32)


def write_preview(model: TextureModel, path: Path, seconds: float, voltage: float = 0.5) -> None:
    """Write `seconds` of the model, with its ending, as a mono .wav. It does not need pyo."""
    samples = TexturePlayer(model, SAMPLE_RATE, end_seconds=seconds).read_samples(
        round(seconds * SAMPLE_RATE), voltage
    )
    content = io.BytesIO()
    soundfile.write(content, samples, SAMPLE_RATE, format="WAV")
    with write_atomically(Path(path)) as temporary:
        temporary.write_bytes(content.getvalue())
