"""The wavetables of the built-in synth, cached in one array that the kernels read."""

from typing import NamedTuple

import numpy as np

from oscmem.music.instruments.tone import Noise
from oscmem.storage.state import Array

BAND_LIMIT_HZ = 16_000
"""Harmonics above it are omitted, so nothing aliases."""
_HARMONIC_TABLE_BITS, _NOISE_TABLE_BITS = 11, 15
_GENERATION_SAMPLES = 1 << 23
"""About 4000 tables, or 800 different notes. Memory is committed only as it fills."""


class Wavetable(NamedTuple):
    offset: int
    size_bits: int
    """The table has 2 ** `size_bits` samples, and then its first one again."""


class WavetablePool:
    """When half of `samples` is full, the other half is reused, so that sounding notes keep their tables."""

    def __init__(self, sample_rate: float) -> None:
        self.samples: Array = np.zeros(2 * _GENERATION_SAMPLES, np.float32)
        self.band_limit_hz = min(BAND_LIMIT_HZ, 0.45 * sample_rate)
        self._sample_rate = sample_rate
        self._tables: dict[tuple[float, ...], Wavetable] = {}
        self._next_offset, self._end_offset = 0, _GENERATION_SAMPLES

    def get_table(self, waveform: tuple[float, ...] | Noise, frequency_hz: float) -> Wavetable:
        is_noise = isinstance(waveform, Noise)
        key = (np.inf, *waveform) if is_noise else waveform[: int(self.band_limit_hz / frequency_hz)]
        if table := self._tables.get(key):
            return table
        if isinstance(waveform, Noise):
            table = self._add_table(self._build_noise_spectrum(waveform), _NOISE_TABLE_BITS)
        else:
            table = self._add_table(np.array([0, *key]) * -1j, _HARMONIC_TABLE_BITS)
        self._tables[key] = table
        return table

    def _build_noise_spectrum(self, noise: Noise) -> Array:
        rng = np.random.default_rng([round(value) for value in noise])
        hz = np.fft.rfftfreq(1 << _NOISE_TABLE_BITS, 1 / self._sample_rate)
        power = (
            hz**4 / (hz**4 + noise.low_hz**4) / (1 + (hz / noise.high_hz) ** 4) * (hz < self.band_limit_hz)
        )
        if noise.partial_count:
            partial_bins = rng.choice(len(hz), noise.partial_count, p=power / power.sum())
            power = np.bincount(partial_bins, rng.exponential(size=noise.partial_count), len(hz))
        return np.sqrt(power / power.sum()) * np.exp(2j * np.pi * rng.random(len(hz)))

    def _add_table(self, amplitudes: Array, size_bits: int) -> Wavetable:
        size = 1 << size_bits
        if self._next_offset + size + 1 > self._end_offset:
            self._next_offset = self._end_offset % len(self.samples)
            self._end_offset = self._next_offset + _GENERATION_SAMPLES
            self._tables.clear()
        offset = self._next_offset
        self.samples[offset : offset + size] = np.fft.irfft(amplitudes * (size / 2), size)
        self.samples[offset + size] = self.samples[offset]
        self._next_offset += size + 1
        return Wavetable(offset, size_bits)
