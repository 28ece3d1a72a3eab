"""Timbres of the harmonic General MIDI instruments, fitted by `tools/fit_timbres.py`.

For each program and register, `fitted.npy` has a level contour, a release time, and the spectrum at five
times. A note interpolates between its two nearest registers, and crossfades from each spectrum to the next.
Vibrato, ensemble detuning and noise do not survive that averaging, so they are added here by program.
"""

import math
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from oscmem.music.instruments.tone import (
    CONTOUR_SECONDS,
    REFERENCE_FORCE,
    Noise,
    Tone,
    ToneLayer,
    cents_to_ratio,
    get_velocity_gain,
    pitch_to_hz,
)
from oscmem.storage.state import Array

DATA_PATH = Path(__file__).with_name("fitted.npy")
REGISTER_PITCHES = range(28, 101, 12)
SPECTRUM_SECONDS = (0.02, 0.1, 0.35, 1.0, 2.5)
BAND_EDGES = (*range(1, 12), 13, 16, 20, 25, 32, 42, 56, 76, 100, 129)
"""The first harmonic of each band, and the end of the last."""
FITTED_DTYPE = np.dtype(
    [
        ("contour_db", "i1", len(CONTOUR_SECONDS)),  # Relative to `REFERENCE_RMS`.
        ("spectra_db", "i1", (len(SPECTRUM_SECONDS), len(BAND_EDGES) - 1)),  # The power of one harmonic.
        ("release_centiseconds", "u1"),
    ]
)
_ZONE_SEMITONES = 3
"""Pitches in one zone share their wavetables, so a new pitch seldom has to build any."""
_MAX_HARMONIC_HZ = 14_500
"""At a zone's centre. The synth's band limit then removes nothing more in the zone."""
_ATTACK_SECONDS = 0.002
_HARMONICS = np.arange(1, BAND_EDGES[-1])
_HARMONIC_SIGNS = (-1.0) ** (_HARMONICS**2 // 23)
"""An approximation of Schroeder phases, which lowers the peak of a wave with many harmonics."""
_BAND_CENTRES = (np.array(BAND_EDGES[:-1]) + BAND_EDGES[1:] - 1) / 2
_WINDOW_EDGES = (-1.0, *SPECTRUM_SECONDS, math.inf)

_VIBRATO_PROGRAMS = {22, *range(40, 44), 53, 56, 59, *range(64, 70), 72, 73, 75, 77, 78, 79, 85, 110, 111}
_VIBRATO_CENTS = 9.0
_ENSEMBLE_PROGRAMS = {3, 18, 19, 21, 44, *range(48, 53), 54, 55, 61, 62, 63, *range(88, 104)}
_ENSEMBLE_DETUNING_CENTS = (-8, 9)
_ENSEMBLE_GAIN = 0.45
_BREATH = Noise(1200, 4500)
_EXTRA_LAYERS = {
    program: layer
    for programs, layer in (
        (range(4), ToneLayer(Noise(80, 500), 1, 0.15, 0.25)),  # Hammer
        (range(16, 19), ToneLayer((1, 0, 0.7), 0.5, 0.6)),  # The drawbars an octave down and a fifth up
        ((24, 25, 26, 27, 34, 36, 37), ToneLayer(_BREATH, 1, 0.08, 0.06)),  # Pick
        ((*range(40, 45), 48, 49, 110), ToneLayer(Noise(200, 3000), 1, 0.025)),  # Bow
        ((*range(64, 68), 72, 73, 74), ToneLayer(_BREATH, 1, 0.025)),
        ((75, 76, 77, 82), ToneLayer(_BREATH, 1, 0.09)),
    )
    for program in programs
}


@cache
def _load_fitted_data() -> Array:
    return np.load(DATA_PATH)


def _interpolate_registers(values: Array, pitch: int) -> Array:
    position = (pitch - REGISTER_PITCHES.start) / REGISTER_PITCHES.step
    index = min(max(math.floor(position), 0), len(values) - 2)
    weight = min(max(position - index, 0.0), 1.0)
    return (1 - weight) * values[index] + weight * values[index + 1]


def _build_harmonics(band_levels_db: Array, pitch: int) -> tuple[float, ...]:
    """Return the amplitudes of a wave with an RMS of 1."""
    amplitudes = 10 ** (np.interp(_HARMONICS, _BAND_CENTRES, band_levels_db) / 20) * _HARMONIC_SIGNS
    amplitudes *= math.sqrt(2 / (amplitudes @ amplitudes))
    return tuple(amplitudes[: int(_MAX_HARMONIC_HZ / pitch_to_hz(pitch))].tolist())


@lru_cache(maxsize=1024)
def _build_reference_tone(program: int, pitch: int) -> Tone:
    registers = _load_fitted_data()[program]
    spectra = [
        _build_harmonics(levels, pitch) for levels in _interpolate_registers(registers["spectra_db"], pitch)
    ]
    layers = [
        ToneLayer(harmonics, 1, 1, window_seconds=(start, peak, end))
        for harmonics, start, peak, end in zip(
            spectra, _WINDOW_EDGES, _WINDOW_EDGES[1:], _WINDOW_EDGES[2:], strict=False
        )
    ]
    gain = 1.0
    if program in _ENSEMBLE_PROGRAMS:
        overtones = (0.0, *spectra[-2][1:])  # The fundamental stays single, so it neither beats nor detunes.
        layers += [
            ToneLayer(overtones, cents_to_ratio(cents), _ENSEMBLE_GAIN) for cents in _ENSEMBLE_DETUNING_CENTS
        ]
        gain = (1 + _ENSEMBLE_GAIN**2 * math.sumprod(overtones, overtones)) ** -0.5
    if program in _EXTRA_LAYERS:
        layers.append(_EXTRA_LAYERS[program])
    return Tone(
        _ATTACK_SECONDS,
        float(_interpolate_registers(registers["release_centiseconds"], pitch)) / 100,
        tuple(layers),
        gain,
        tuple(_interpolate_registers(registers["contour_db"], pitch).tolist()),
        vibrato_cents=_VIBRATO_CENTS * (program in _VIBRATO_PROGRAMS),
    )


def build_fitted_tone(program: int, pitch: float, force: float) -> Tone:
    tone = _build_reference_tone(program, round(pitch / _ZONE_SEMITONES) * _ZONE_SEMITONES)
    return tone._replace(
        gain=tone.gain * get_velocity_gain(force), treble_gain=0.4 + 0.6 * force / REFERENCE_FORCE
    )
