"""Streaming pitch and level analysis, by the YIN method of de Cheveigné and Kawahara.

For the newest `WINDOW_SIZE` samples, d(lag) = sum (x[n] - x[n - lag])², and d'(lag) is d(lag) over its mean
at the lags up to `lag`. The period is the first minimum of d' that is close to the lowest one.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oscmem.storage.state import Array

SAMPLE_RATE = 24000
HOP_SIZE = 240
FRAME_SECONDS = HOP_SIZE / SAMPLE_RATE
WINDOW_SIZE = 600
SILENCE_DB = -100.0
_MIN_LAG, _MAX_LAG = 8, 620
"""3 kHz to 39 Hz."""
_FRAME_SIZE = WINDOW_SIZE + _MAX_LAG
_FFT_SIZE = 1280
_DEPTH_RATIO, _DEPTH_TOLERANCE = 2.0, 0.006
"""d' at the period is at most the ratio times its lowest value, plus the tolerance."""
_LEVEL_WEIGHTS = np.hanning(WINDOW_SIZE) / np.hanning(WINDOW_SIZE).sum()


class PitchFrame(NamedTuple):
    time: float
    """Seconds from the first sample to the centre of the window."""
    pitch: float
    """A fractional MIDI note number."""
    aperiodicity: float
    """d' at the period: 0 for a periodic signal, about 1 for noise."""
    level_db: float
    """RMS, relative to full scale."""


class PitchAnalyser:
    """The frames do not depend on how the samples are divided into blocks."""

    def __init__(self) -> None:
        self._samples = np.zeros(_FRAME_SIZE - HOP_SIZE)
        self._frame_count = 0

    def analyse_block(self, samples: Array) -> list[PitchFrame]:
        """Return the frames that `samples` (mono, at `SAMPLE_RATE`) complete."""
        self._samples = np.concatenate([self._samples, samples])
        if len(self._samples) < _FRAME_SIZE:
            return []
        frames = sliding_window_view(self._samples, _FRAME_SIZE)[::HOP_SIZE, ::-1]
        self._samples = self._samples[len(frames) * HOP_SIZE :]
        frame_numbers = self._frame_count + 1 + np.arange(len(frames))
        self._frame_count += len(frames)
        times = (frame_numbers * HOP_SIZE - WINDOW_SIZE / 2) / SAMPLE_RATE
        frames = frames - frames[:, :WINDOW_SIZE].mean(axis=1, keepdims=True)
        periods, aperiodicities = _find_periods(_compute_differences(frames))
        pitches = 69 + 12 * np.log2(SAMPLE_RATE / periods / 440)
        powers = (frames[:, :WINDOW_SIZE] ** 2 * _LEVEL_WEIGHTS).sum(axis=1)
        levels = 10 * np.log10(np.maximum(powers, 10 ** (SILENCE_DB / 10)))
        return list(map(PitchFrame._make, np.column_stack([times, pitches, aperiodicities, levels]).tolist()))


def _compute_differences(frames: Array) -> Array:
    """Return d for lags 0 to `_MAX_LAG`. Each row of `frames` starts with its newest sample."""
    spectra = np.fft.rfft(frames, _FFT_SIZE) * np.fft.rfft(frames[:, :WINDOW_SIZE], _FFT_SIZE).conj()
    correlations = np.fft.irfft(spectra)[:, : _MAX_LAG + 1]
    cumulative = np.cumulative_sum(frames**2, axis=1, include_initial=True)
    energies = cumulative[:, WINDOW_SIZE:] - cumulative[:, : _MAX_LAG + 1]
    return np.maximum(energies[:, :1] + energies - 2 * correlations, 1e-12)


def _find_periods(differences: Array) -> tuple[Array, Array]:
    """Return each row's period in samples and its d', both interpolated with a parabola."""
    means = differences.cumsum(axis=1) / np.maximum(1, np.arange(_MAX_LAG + 1))
    before, centre, after = (differences[:, _MIN_LAG + shift : _MAX_LAG + shift] for shift in (-1, 0, 1))
    is_minimum = (centre < before) & (centre <= after)
    shifts = is_minimum * (before - after) / (2 * np.maximum(before + after - 2 * centre, 1e-15))
    depths = (centre - (before - after) * shifts / 4) / means[:, _MIN_LAG:_MAX_LAG]
    depths = np.where(is_minimum, np.clip(depths, 0, 1), 1.0)
    indices = (depths <= _DEPTH_RATIO * depths.min(axis=1, keepdims=True) + _DEPTH_TOLERANCE).argmax(axis=1)
    rows = np.arange(len(indices))
    return _MIN_LAG + indices + shifts[rows, indices], depths[rows, indices]
