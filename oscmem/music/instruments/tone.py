"""The description of one synthesised note: an amplitude envelope over a sum of decaying wavetables."""

import math
from collections.abc import Iterable
from typing import NamedTuple

MAX_LAYERS = 8
NO_DECAY_SECONDS = 1e5
SINE = (1.0,)
CONTOUR_SECONDS = (0.005, 0.012, 0.025, 0.05, 0.09, 0.15, 0.25, 0.4, 0.7, 1.2, 2.0, 3.0)
"""The times of a contour's levels. The last slope continues."""
REFERENCE_FORCE = 100 / 127
REFERENCE_RMS = 0.1
"""The level of an instrument at `REFERENCE_FORCE`, in its loudest `LOUDNESS_WINDOW_SECONDS`."""
LOUDNESS_WINDOW_SECONDS = 0.25


class Noise(NamedTuple):
    """A band of noise with the power of a unit sine, and slopes of 12 dB per octave."""

    low_hz: float
    high_hz: float
    partial_count: int = 0
    """If not 0, the band has only this many partials at random frequencies, as metal does."""


class ToneLayer(NamedTuple):
    waveform: tuple[float, ...] | Noise
    """The amplitudes of the wavetable's harmonics from the first, or noise, which ignores pitch."""
    frequency_ratio: float
    """The wavetable's frequency divided by the note's."""
    gain: float
    decay_seconds: float = NO_DECAY_SECONDS
    """The time in which the layer falls by 60 dB."""
    window_seconds: tuple[float, float, float] = (-1.0, 0.0, math.inf)
    """When the layer starts to fade in, reaches `gain` and has faded out. The fades are linear."""


class Tone(NamedTuple):
    attack_seconds: float
    release_seconds: float
    layers: tuple[ToneLayer, ...]
    """At most `MAX_LAYERS`."""
    gain: float
    contour_db: tuple[float, ...] = (0.0,) * len(CONTOUR_SECONDS)
    treble_gain: float = 1.0
    """The gain of a shelving filter above the second harmonic."""
    vibrato_cents: float = 0.0
    glide: tuple[float, float] = (0.0, 1.0)
    """The fraction by which the frequency starts too high, and the time constant of its return."""
    fixed_hz: float | None = None
    """If given, it replaces the note's frequency, and the tone rings out whatever the note's duration."""
    choke_group: int = 0
    """If not 0, the note silences its voice's earlier notes of this group."""
    pan: float = 0.0

    def get_held_seconds(self, duration_seconds: float) -> float:
        """Return the time from onset to release of a note of `duration_seconds`."""
        decay_seconds = max(layer.decay_seconds for layer in self.layers)
        return decay_seconds if self.fixed_hz else min(duration_seconds, decay_seconds)


def cents_to_ratio(cents: float) -> float:
    return 2 ** (cents / 1200)


def get_velocity_gain(force: float) -> float:
    """Return the gain at `force` (velocity over 127): the square law of General MIDI and SoundFonts."""
    return REFERENCE_RMS * (force / REFERENCE_FORCE) ** 2


def estimate_rms(layers: Iterable[ToneLayer]) -> float:
    """Return the RMS of uncorrelated, decaying `layers` in their first `LOUDNESS_WINDOW_SECONDS`."""
    power = 0.0
    for layer in layers:
        squares = 1.0 if isinstance(layer.waveform, Noise) else math.sumprod(layer.waveform, layer.waveform)
        exponent = math.log(1e6) * LOUDNESS_WINDOW_SECONDS / layer.decay_seconds
        power += layer.gain**2 * squares / 2 * -math.expm1(-exponent) / exponent
    return math.sqrt(power)


def pitch_to_hz(pitch: float) -> float:
    return 440 * 2 ** ((pitch - 69) / 12)


def get_relative_frequency(pitch: float) -> float:
    """Return the frequency of `pitch` divided by that of middle C."""
    return 2 ** ((pitch - 60) / 12)
