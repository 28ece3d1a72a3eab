"""The drum kits: decaying modes and noise bands for General MIDI's drum numbers, and GM 2's from 27 to 87.

A layer's frequency ratio is its frequency in hertz. Levels and pan positions follow a General MIDI SoundFont.
"""

import math

from oscmem.music.instruments.tone import (
    REFERENCE_FORCE,
    SINE,
    Noise,
    Tone,
    ToneLayer,
    estimate_rms,
    get_velocity_gain,
)
from oscmem.music.pitch import fold_into_range

_ELECTRONIC_KITS = (24, 25)
_HI_HAT, _WHISTLE, _GUIRO, _CUICA, _TRIANGLE, _SURDO = range(1, 7)
"""Choke groups."""
_RELEASE_SECONDS = 0.02
_LOW, _MID, _CRACK = Noise(80, 500), Noise(200, 3000), Noise(1200, 4500)
_WIRES, _SIZZLE, _CLAP = Noise(1500, 8000), Noise(6500, 14000), Noise(900, 2200)
_THIN_METAL, _BRIGHT_METAL, _DARK_METAL = (
    Noise(6000, 13000, 90),
    Noise(3200, 9000, 160),
    Noise(450, 3500, 120),
)
_BELL_METAL = Noise(2300, 7000, 14)


def _make_mode(hz: float, gain: float, decay_seconds: float) -> ToneLayer:
    return ToneLayer(SINE, hz, gain, decay_seconds)


def _make_noise(band: Noise, gain: float, decay_seconds: float) -> ToneLayer:
    return ToneLayer(band, 1, gain, decay_seconds)


def _build_bursts(band: Noise, interval_seconds: float, burst_count: int) -> list[ToneLayer]:
    """Return the separate impacts of a clap or a scraper."""
    onsets = [index * interval_seconds for index in range(burst_count)]
    return [ToneLayer(band, 1, 1, 1, (t - 0.001, t, t + 0.8 * interval_seconds)) for t in onsets]


def _build_drum(
    *layers: ToneLayer, glide: tuple[float, float] = (0.0, 1.0), attack: float = 0.0, choke: int = 0
) -> Tone:
    gain = 1 / estimate_rms(layers)
    return Tone(attack, _RELEASE_SECONDS, layers, gain, glide=glide, fixed_hz=1, choke_group=choke)


def _build_kick(hz: float, decay_seconds: float, click_gain: float) -> Tone:
    body = (
        _make_mode(hz, 1, decay_seconds),
        _make_mode(1.6 * hz, 0.3, 0.15),
        _make_noise(_LOW, 2.5 * click_gain, 0.2),
    )
    return _build_drum(*body, _make_noise(_CRACK, click_gain, 0.06), glide=(1.5, 0.014))


def _build_snare(hz: float, wire_gain: float, decay_seconds: float) -> Tone:
    head = (
        _make_mode(hz, 1, 0.22),
        _make_mode(1.8 * hz, 0.45, 0.15),
        _make_noise(_MID, 0.6, 0.7 * decay_seconds),
    )
    return _build_drum(*head, _make_noise(_WIRES, wire_gain, decay_seconds), glide=(0.25, 0.012))


def _build_tom(hz: float) -> Tone:
    decay_seconds = 1.1 * (hz / 100) ** -0.5
    head = _make_mode(hz, 1, decay_seconds), _make_mode(1.6 * hz, 0.3, 0.4), _make_mode(2.15 * hz, 0.18, 0.3)
    return _build_drum(*head, _make_noise(_LOW, 0.3, 0.6), _make_noise(_MID, 0.3, 0.25), glide=(0.3, 0.05))


def _build_electronic_tom(hz: float) -> Tone:
    return _build_drum(_make_mode(hz, 1, 0.7), _make_noise(_MID, 0.08, 0.1), glide=(0.6, 0.07))


def _build_hand_drum(hz: float, decay_seconds: float, slap_gain: float = 0.2, choke: int = 0) -> Tone:
    head = (
        _make_mode(hz, 1, decay_seconds),
        _make_mode(1.52 * hz, 0.35, decay_seconds / 2),
        _make_mode(2.2 * hz, 0.2, 0.1),
    )
    return _build_drum(*head, _make_noise(_CRACK, slap_gain, 0.06), glide=(0.1, 0.015), choke=choke)


def _build_hi_hat(decay_seconds: float, body_gain: float, attack: float = 0.0) -> Tone:
    metal = (
        _make_noise(_THIN_METAL, 1, decay_seconds),
        _make_noise(_DARK_METAL, body_gain, 0.7 * decay_seconds),
    )
    return _build_drum(*metal, _make_noise(_SIZZLE, 0.8, decay_seconds), attack=attack, choke=_HI_HAT)


def _build_cymbal(decay_seconds: float, dark_gain: float) -> Tone:
    metal = _make_noise(_BRIGHT_METAL, 1, decay_seconds), _make_noise(_DARK_METAL, dark_gain, decay_seconds)
    wash = _make_noise(_WIRES, 0.8, 0.8 * decay_seconds), _make_noise(_SIZZLE, 0.7, 0.55 * decay_seconds)
    return _build_drum(*metal, *wash, attack=0.003)


def _build_ride(bell_gain: float, decay_seconds: float) -> Tone:
    wash = _make_noise(_BRIGHT_METAL, 0.7, decay_seconds), _make_noise(_DARK_METAL, 0.3, decay_seconds)
    return _build_drum(
        *wash, _make_noise(_BELL_METAL, bell_gain, 0.7 * decay_seconds), _make_noise(_SIZZLE, 1.2, 0.3)
    )


def _build_idiophone(decay_seconds: float, *mode_hz: float, choke: int = 0) -> Tone:
    modes = [_make_mode(hz, 0.65**index, decay_seconds * 0.85**index) for index, hz in enumerate(mode_hz)]
    return _build_drum(*modes, _make_noise(_CRACK, 0.4, 0.025), choke=choke)


def _build_shaker(decay_seconds: float, attack: float) -> Tone:
    return _build_drum(
        _make_noise(_SIZZLE, 1, decay_seconds), _make_noise(_WIRES, 0.5, decay_seconds), attack=attack
    )


def _build_whistle(hz: float, seconds: float) -> Tone:
    layers = [
        ToneLayer(SINE, hz + offset, gain, 3, (-1, seconds / 2, seconds))
        for offset, gain in ((0, 1), (35, 0.6))
    ]
    return _build_drum(*layers, attack=0.01, choke=_WHISTLE)


_TOM_HZ = {41: 68, 43: 82, 45: 98, 47: 116, 48: 138, 50: 165}
# fmt: off
_ACOUSTIC_DRUMS = {
    27: _build_drum(_make_mode(200, 1, 0.12), glide=(14, 0.008)),  # High Q
    28: _build_drum(_make_noise(_MID, 1, 0.1), _make_noise(_WIRES, 1, 0.07)),  # Slap
    29: _build_drum(_make_noise(_MID, 1, 0.25), _make_mode(500, 1, 0.25), glide=(-0.6, 0.05)),  # Scratches
    30: _build_drum(_make_noise(_MID, 1, 0.25), _make_mode(250, 1, 0.25), glide=(1.5, 0.05), attack=0.02),
    31: _build_idiophone(0.08, 2100, 3300),  # Sticks
    32: _build_idiophone(0.04, 1000, 3000),  # Square click
    33: _build_idiophone(0.06, 1300, 2900),  # Metronome click
    34: _build_idiophone(0.9, 2100, 5400),  # Metronome bell
    35: _build_kick(50, 0.4, 0.12),
    36: _build_kick(57, 0.33, 0.2),
    37: _build_drum(_make_mode(470, 1, 0.1), _make_mode(1650, 0.8, 0.08),
                    _make_noise(_CRACK, 1, 0.1)),  # Side stick
    38: _build_snare(185, 0.6, 0.36),
    39: _build_drum(*_build_bursts(_CLAP, 0.01, 3), ToneLayer(_CLAP, 1, 2, 0.27, (0.029, 0.03, math.inf)),
                    _make_noise(_WIRES, 0.3, 0.2)),
    40: _build_snare(220, 0.85, 0.3),
    **{number: _build_tom(hz) for number, hz in _TOM_HZ.items()},
    42: _build_hi_hat(0.2, 0.35),
    44: _build_hi_hat(0.14, 0.5, 0.006),
    46: _build_hi_hat(1.6, 0.25),
    49: _build_cymbal(3.6, 0.55),
    51: _build_ride(0.4, 3.2),
    52: _build_cymbal(2.6, 1.4),  # Chinese cymbal
    53: _build_ride(2.2, 3.0),
    54: _build_drum(_make_noise(_THIN_METAL, 1, 0.45), _make_noise(_BELL_METAL, 0.4, 0.3),
                    _make_noise(_SIZZLE, 0.7, 0.2), attack=0.004),  # Tambourine
    55: _build_cymbal(1.6, 0.3),  # Splash cymbal
    56: _build_idiophone(0.35, 545, 815, 1480, 2130),  # Cowbell
    57: _build_cymbal(4.0, 0.8),
    58: _build_drum(_make_mode(2300, 1, 1.6), _make_mode(2328, 1, 1.6),
                    _make_noise(_CRACK, 0.8, 1.3)),  # Vibraslap
    59: _build_ride(0.7, 3.6),
    60: _build_hand_drum(430, 0.16, 0.4),  # Bongos
    61: _build_hand_drum(300, 0.22),
    62: _build_hand_drum(330, 0.09, 0.7),  # Congas
    63: _build_hand_drum(290, 0.4),
    64: _build_hand_drum(200, 0.45),
    65: _build_idiophone(0.5, 340, 720, 1130, 1830),  # Timbales
    66: _build_idiophone(0.6, 230, 490, 790, 1290),
    67: _build_idiophone(0.45, 930, 2250, 3630),  # Agogos
    68: _build_idiophone(0.5, 690, 1670, 2690),
    69: _build_shaker(0.15, 0.025),  # Cabasa
    70: _build_shaker(0.1, 0.005),  # Maracas
    71: _build_whistle(2500, 0.14),
    72: _build_whistle(2100, 0.5),
    73: _build_drum(*_build_bursts(_CRACK, 0.012, 6), choke=_GUIRO),
    74: _build_drum(*_build_bursts(_CRACK, 0.035, 8), choke=_GUIRO),
    75: _build_idiophone(0.13, 2450),  # Claves
    76: _build_idiophone(0.12, 950, 2500),  # Wood blocks
    77: _build_idiophone(0.14, 700, 1850),
    78: _build_drum(ToneLayer((1, 0.4, 0.2), 680, 1, 0.3), glide=(-0.3, 0.04), attack=0.015, choke=_CUICA),
    79: _build_drum(ToneLayer((1, 0.5, 0.3), 230, 1, 0.5), glide=(0.6, 0.08), attack=0.015, choke=_CUICA),
    80: _build_idiophone(0.2, 4300, 1900, 8100, 6200, choke=_TRIANGLE),
    81: _build_idiophone(1.8, 4300, 1900, 8100, 6200, choke=_TRIANGLE),
    82: _build_shaker(0.13, 0.018),
    83: _build_drum(_make_noise(_THIN_METAL, 1, 0.9), _make_noise(_BELL_METAL, 0.8, 0.8),
                    attack=0.015),  # Jingle bell
    84: _build_drum(_make_noise(_THIN_METAL, 1, 2.5), _make_noise(_BELL_METAL, 0.6, 3),
                    attack=0.1),  # Bell tree
    85: _build_idiophone(0.06, 1900, 3100),  # Castanets
    86: _build_hand_drum(85, 0.2, 0.1, _SURDO),
    87: _build_hand_drum(72, 1.0, 0.1, _SURDO),
}
_ELECTRONIC_DRUMS = _ACOUSTIC_DRUMS | {
    35: _build_drum(_make_mode(48, 1, 0.9), _make_noise(_MID, 0.12, 0.02), glide=(1.2, 0.012)),
    36: _build_drum(ToneLayer((1, 0, 0.08), 52, 1, 0.55), _make_noise(_CRACK, 0.15, 0.02), glide=(3, 0.018)),
    38: _build_drum(_make_mode(180, 1, 0.2), _make_mode(330, 0.5, 0.12), _make_noise(_WIRES, 0.7, 0.25)),
    **{number: _build_electronic_tom(hz) for number, hz in _TOM_HZ.items()},
    42: _build_hi_hat(0.1, 0.03),
    44: _build_hi_hat(0.14, 0.05),
    46: _build_hi_hat(0.7, 0.03),
}
_FIRST_NUMBER = 27
_LEVELS_DB = (
    -10, -3, -7, -7, -6, -16, -20, -4, 2, 2, -9, -4, 4, -6, -1, -11, 0, -10, -3, -10,  # From 27
    -3, -3, -4, -4, -11, -6, -11, -6, -8, -11, -4, -6, -12, -8, -6, -10, -5, -4, -3, -3,  # From 47
    -11, -10, -3, -10, -3, -6, 6, 3, -8, -8, -8, -2, -2, -7, -7, -6, -6, -5, -11, -3,  # From 67
    -3,  # From 87
)
"""From `_FIRST_NUMBER`, relative to an instrument at the same velocity."""
_PANS = {
    41: -0.4, 43: -0.3, 45: -0.1, 47: 0.1, 48: 0.25, 50: 0.4, 42: 0.3, 44: 0.3, 46: 0.3, 49: 0.3, 57: -0.3,
    51: -0.3, 53: -0.3, 59: -0.35, 52: -0.3, 54: 0.2, 56: 0.25, 60: 0.45, 61: 0.45, 62: -0.35, 63: -0.35,
    64: -0.3, 69: -0.4, 70: -0.4, 75: 0.3, 80: -0.5, 81: -0.5, 82: 0.4,
}
# fmt: on


def build_drum_tone(kit: int, pitch: float, force: float) -> Tone:
    """A `pitch` outside the drum numbers moves into them by octaves."""
    number = fold_into_range(round(pitch), _FIRST_NUMBER, _FIRST_NUMBER + len(_LEVELS_DB) - 1)
    tone = (_ELECTRONIC_DRUMS if kit in _ELECTRONIC_KITS else _ACOUSTIC_DRUMS)[number]
    first_layer, *other_layers = tone.layers
    brightness = math.sqrt(force / REFERENCE_FORCE)
    return tone._replace(
        layers=(first_layer, *(layer._replace(gain=layer.gain * brightness) for layer in other_layers)),
        gain=tone.gain * get_velocity_gain(force) * 10 ** (_LEVELS_DB[number - _FIRST_NUMBER] / 20),
        pan=_PANS.get(number, 0.0),
    )
