"""The five basic timbres. Each is a few bands of harmonics with separate decay times.

Upper bands grow faster with velocity and decay sooner, as in struck and plucked instruments. The coefficients
were set from spectrograms and level measurements. Every function takes:

    pitch   the MIDI note, which may be fractional
    force   the velocity, from 0 to 1

In each, `decay_seconds` is the decay time of the lowest band, and `overtone_gain` lowers the upper bands of
high notes.
"""

import math
from collections.abc import Callable

from oscmem.music.instruments.tone import (
    NO_DECAY_SECONDS,
    SINE,
    Tone,
    ToneLayer,
    cents_to_ratio,
    get_relative_frequency,
)

_MAX_NOTE_GAIN = 0.3
_VELOCITY_EXPONENT = 1.4
"""With the timbres' own response, velocity 32 is about 18 dB below velocity 127."""


def _build_band(first: int, last: int, get_amplitude: Callable[[int], float]) -> tuple[float, ...]:
    """Return the amplitudes of harmonics 1 to `last`, with zeros below `first`."""
    return tuple(get_amplitude(k) if k >= first else 0.0 for k in range(1, last + 1))


def _build_string_band(first: int, last: int, pluck_position: float, rolloff: float) -> tuple[float, ...]:
    """Return a band of a string that is plucked at `pluck_position`, a fraction of its length."""
    return _build_band(first, last, lambda k: math.sin(math.pi * k * pluck_position) / k**rolloff)


def _get_gain(force: float) -> float:
    return _MAX_NOTE_GAIN * force**_VELOCITY_EXPONENT


_PICKUP_DISTORTION = _build_band(3, 14, lambda k: 0.66 ** (k - 3) * (1 if k % 2 else -0.8))
_GUITAR_BANDS = [_build_string_band(*span, 0.14, 1.35) for span in ((1, 2), (3, 5), (6, 12), (13, 40))]
_BASS_BANDS = [_build_string_band(*span, 0.21, 1.3) for span in ((2, 3), (4, 9), (10, 24))]
_DARK_SAW = _build_band(1, 12, lambda k: 1 / k / (1 + (k / 3) ** 2))
_BRIGHT_SAW = _build_band(2, 32, lambda k: 1 / k / (1 + (k / 9) ** 2))
_PHASE_SHIFTED_SAW = tuple(amplitude * (-1) ** (k // 2) for k, amplitude in enumerate(_BRIGHT_SAW))


def build_epiano_tone(pitch: float, force: float) -> Tone:
    """A tine piano: pickup distortion that grows with `force`, and the tine's second mode at 7.1 times."""
    relative_frequency = get_relative_frequency(pitch)
    decay_seconds, overtone_gain = 7.0 * relative_frequency**-0.55, min(1.6, relative_frequency**-0.6)
    layers = (
        ToneLayer(SINE, 1, 0.82, decay_seconds),
        ToneLayer((0, 1, 0.3, 0.08), 1, (0.1 + 0.36 * force) * overtone_gain, decay_seconds * 0.55),
        ToneLayer(_PICKUP_DISTORTION, 1, 0.3 * force**2.2 * overtone_gain, decay_seconds * 0.26),
        ToneLayer(SINE, 7.1, 0.1 * force * min(1, 1 / relative_frequency), 0.45 * relative_frequency**-0.4),
        ToneLayer((0, 1, 0.2), cents_to_ratio(5), 0.07, decay_seconds * 0.8),
    )
    return Tone(attack_seconds=0.002, release_seconds=0.16, layers=layers, gain=_get_gain(force))


def build_pluck_tone(pitch: float, force: float) -> Tone:
    """A plucked string: stiffness sharpens the upper bands, and a detuned second polarisation beats."""
    relative_frequency = get_relative_frequency(pitch)
    decay_seconds, overtone_gain = 3.6 * relative_frequency**-0.5, min(1.2, relative_frequency**-0.4)
    layers = (
        ToneLayer(_GUITAR_BANDS[0], 1, 1.75, decay_seconds),
        ToneLayer(_GUITAR_BANDS[1], cents_to_ratio(1), (0.8 + force) * overtone_gain, decay_seconds * 0.55),
        ToneLayer(_GUITAR_BANDS[2], cents_to_ratio(3), 2.6 * force * overtone_gain, decay_seconds * 0.3),
        ToneLayer(_GUITAR_BANDS[3], cents_to_ratio(8), 3.0 * force**2 * overtone_gain, decay_seconds * 0.12),
        ToneLayer((0, 0.6, 0.5, 0.3), cents_to_ratio(-4), 0.14, decay_seconds * 0.9),
    )
    return Tone(attack_seconds=0.0015, release_seconds=0.14, layers=layers, gain=_get_gain(force))


def build_mallet_tone(pitch: float, force: float) -> Tone:
    """A marimba bar with modes near 1 : 4 : 10. The last layer is the mallet's impact."""
    relative_frequency = get_relative_frequency(pitch)
    decay_seconds, overtone_gain = 1.9 * relative_frequency**-0.6, min(1.5, relative_frequency**-0.7)
    layers = (
        ToneLayer(SINE, 1, 1.3, decay_seconds),
        ToneLayer(SINE, 3.99, (0.1 + 0.5 * force) * overtone_gain, decay_seconds * 0.3),
        ToneLayer(SINE, 9.92, 0.24 * force**2 * overtone_gain, decay_seconds * 0.1),
        ToneLayer((1, 0, 0.5, 0, 0, 0.3, 0, 0.2), 2.37, 0.16 * force, 0.04),
    )
    return Tone(attack_seconds=0.0015, release_seconds=0.7, layers=layers, gain=_get_gain(force))


def build_bass_tone(pitch: float, force: float) -> Tone:
    """A fingered electric bass, with enough second and third harmonic to be audible on small speakers."""
    relative_frequency = get_relative_frequency(pitch)
    decay_seconds, overtone_gain = 4.5 * relative_frequency**-0.3, min(1, (3 * relative_frequency) ** -0.6)
    layers = (
        ToneLayer(SINE, 1, 0.9, decay_seconds),
        ToneLayer(_BASS_BANDS[0], 1, (0.9 + 0.5 * force) * overtone_gain, decay_seconds * 0.6),
        ToneLayer(_BASS_BANDS[1], cents_to_ratio(1), 1.7 * force * overtone_gain, decay_seconds * 0.2),
        ToneLayer(_BASS_BANDS[2], cents_to_ratio(5), 1.3 * force**2 * overtone_gain, 0.25),
    )
    return Tone(attack_seconds=0.004, release_seconds=0.09, layers=layers, gain=_get_gain(force))


def build_pad_tone(pitch: float, force: float) -> Tone:
    """A dark sawtooth between two brighter, detuned ones, which have no fundamental to cancel it."""
    relative_frequency = get_relative_frequency(pitch)
    overtone_gain = (0.08 + 0.26 * force) * min(1.2, relative_frequency**-0.3)
    layers = (
        ToneLayer(_DARK_SAW, 1, 0.55, NO_DECAY_SECONDS),
        ToneLayer(_BRIGHT_SAW, cents_to_ratio(-7), overtone_gain, NO_DECAY_SECONDS),
        ToneLayer(_PHASE_SHIFTED_SAW, cents_to_ratio(8), overtone_gain, NO_DECAY_SECONDS),
    )
    return Tone(attack_seconds=0.3 - 0.18 * force, release_seconds=0.8, layers=layers, gain=_get_gain(force))
