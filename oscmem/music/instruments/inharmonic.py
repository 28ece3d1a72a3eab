"""Timbres of the General MIDI programs that have no harmonic series: bars, bells, membranes and effects."""

from typing import NamedTuple

from oscmem.music.instruments.tone import (
    NO_DECAY_SECONDS,
    REFERENCE_FORCE,
    SINE,
    Noise,
    Tone,
    ToneLayer,
    estimate_rms,
    get_relative_frequency,
    get_velocity_gain,
)


class _Resonator(NamedTuple):
    decay_seconds: float
    """Of the first mode at middle C."""
    modes: tuple[tuple[float | Noise, float, float], ...]
    """Each mode's frequency ratio or noise band, its gain, and its decay time over `decay_seconds`."""
    release_seconds: float = 1.2
    attack_seconds: float = 0.001
    glide: tuple[float, float] = (0.0, 1.0)


_DECAY_EXPONENT = -0.45
"""Decay times are proportional to this power of the frequency."""
_MIN_RMS = 0.3
"""Limits the gain of very short sounds, whose peaks would otherwise be far above the other instruments'."""
_CLICK, _THUD, _HISS = Noise(1200, 4500), Noise(80, 500), Noise(3000, 12000)
_WIDE_BAND = Noise(200, 3000)

# fmt: off
_RESONATORS = {
    9: _Resonator(4, ((1, 1, 1), (2.76, 0.45, 0.35), (5.4, 0.3, 0.15), (8.93, 0.2, 0.07))),
    10: _Resonator(3.5, ((1, 1, 1), (2, 0.12, 0.5), (6.27, 0.3, 0.25), (17.5, 0.1, 0.06),
                         (_CLICK, 0.1, 0.01))),
    11: _Resonator(6, ((1, 1, 1), (4, 0.3, 0.25), (10.1, 0.08, 0.06)), 0.5),
    12: _Resonator(1.3, ((1, 1, 1), (3.99, 0.35, 0.3), (9.92, 0.1, 0.1), (_THUD, 0.15, 0.04)), 0.7),
    13: _Resonator(0.9, ((1, 1, 1), (3, 0.6, 0.4), (6.2, 0.35, 0.2), (_CLICK, 0.3, 0.04)), 0.6),
    14: _Resonator(8, ((1, 0.5, 1), (1.22, 0.08, 0.5), (2, 1, 0.9), (3, 0.8, 0.6), (4.16, 0.6, 0.4),
                       (5.43, 0.4, 0.25), (6.8, 0.25, 0.15)), 1.5),
    47: _Resonator(2, ((1, 1, 1), (1.5, 0.6, 0.8), (1.99, 0.4, 0.7), (2.44, 0.25, 0.5), (2.9, 0.15, 0.4),
                       (_THUD, 0.7, 0.5), (_WIDE_BAND, 0.1, 0.3))),
    108: _Resonator(1.2, ((1, 1, 1), (5.9, 0.15, 0.15), (_THUD, 0.3, 0.04), (_CLICK, 0.1, 0.02)), 0.8),
    112: _Resonator(5, ((1, 1, 1), (2.63, 0.7, 0.6), (4.85, 0.5, 0.4), (7.6, 0.3, 0.2))),
    113: _Resonator(0.7, ((1, 1, 1), (2.42, 0.7, 0.7), (3.9, 0.4, 0.5), (_CLICK, 0.3, 0.05)), 0.5),
    115: _Resonator(0.2, ((1, 1, 1), (2.6, 0.5, 0.6), (4.3, 0.3, 0.4), (_CLICK, 0.5, 0.2)), 0.2),
    116: _Resonator(1, ((0.25, 1, 1), (0.41, 0.5, 0.5), (0.58, 0.3, 0.3), (_THUD, 0.7, 0.3)), 0.8,
                    glide=(0.2, 0.04)),
    117: _Resonator(0.8, ((0.5, 1, 1), (0.82, 0.35, 0.4), (_WIDE_BAND, 0.4, 0.4)), 0.6, glide=(0.25, 0.06)),
    118: _Resonator(0.8, ((0.5, 1, 1), (_WIDE_BAND, 0.3, 0.2)), 0.6, glide=(1.0, 0.12)),
    119: _Resonator(NO_DECAY_SECONDS, ((_HISS, 1, 1),), 0.06, 1.3),
    120: _Resonator(0.3, ((_CLICK, 1, 1), (4, 0.4, 1)), 0.1, 0.03, (-0.4, 0.08)),
    121: _Resonator(0.7, ((_CLICK, 1, 1), (1, 0.3, 1)), 0.15, 0.04),
    122: _Resonator(NO_DECAY_SECONDS, ((_WIDE_BAND, 1, 1), (_THUD, 1, 1)), 1.5, 1.5),
    123: _Resonator(0.5, ((8, 1, 1),), 0.1, 0.02, (0.5, 0.05)),
    124: _Resonator(3, ((4, 1, 1), (4.07, 1, 1), (9.3, 0.5, 0.6), (9.37, 0.5, 0.6)), 0.4),
    125: _Resonator(NO_DECAY_SECONDS, ((_THUD, 1, 1), (0.25, 0.7, 1), (0.29, 0.7, 1)), 1.0, 0.6),
    126: _Resonator(NO_DECAY_SECONDS, ((_CLICK, 1, 1), (_WIDE_BAND, 1, 1)), 1.5, 0.6),
    127: _Resonator(0.9, ((_WIDE_BAND, 1, 0.6), (_THUD, 1, 1), (_HISS, 0.4, 0.2)), 0.7),
}
# fmt: on
INHARMONIC_PROGRAMS = frozenset(_RESONATORS)


def build_inharmonic_tone(program: int, pitch: float, force: float) -> Tone:
    resonator = _RESONATORS[program]
    decay_seconds = resonator.decay_seconds * get_relative_frequency(pitch) ** _DECAY_EXPONENT
    layers = tuple(
        ToneLayer(
            mode if isinstance(mode, Noise) else SINE,
            1 if isinstance(mode, Noise) else mode,
            gain * (force / REFERENCE_FORCE if index else 1),
            decay_seconds * decay_ratio,
        )
        for index, (mode, gain, decay_ratio) in enumerate(resonator.modes)
    )
    gain = get_velocity_gain(force) / max(_MIN_RMS, estimate_rms(layers))
    return Tone(resonator.attack_seconds, resonator.release_seconds, layers, gain, glide=resonator.glide)
