"""The drum kit of the example synths of Pd and SuperCollider: a swept sine plus high-passed noise."""

from typing import NamedTuple


class DrumSound(NamedTuple):
    start_hz: float
    end_hz: float
    tone_gain: float
    noise_gain: float
    cutoff_hz: float
    decay_ms: float


def _make_membrane(pitch_hz: int, decay_ms: int) -> DrumSound:
    return DrumSound(round(pitch_hz * 1.4), pitch_hz, 0.8, 0.1, 1500, decay_ms)


_SHAKER = DrumSound(100, 100, 0, 0.5, 5000, 130)
_SOUNDS_BY_NUMBERS = {
    (35, 36): DrumSound(150, 48, 1.3, 0.03, 2000, 450),  # Bass drums.
    (37,): DrumSound(900, 450, 0.5, 0.4, 2000, 70),  # Side stick.
    (38, 40): DrumSound(260, 180, 0.5, 0.8, 1000, 330),  # Snares.
    (39,): DrumSound(100, 100, 0, 0.9, 800, 250),  # Clap.
    (42, 44): DrumSound(100, 100, 0, 0.55, 7000, 100),  # Closed hi-hats.
    (46,): DrumSound(100, 100, 0, 0.5, 6500, 550),  # Open hi-hat.
    (49, 52, 55, 57): DrumSound(100, 100, 0, 0.55, 3500, 2400),  # Crashes.
    (51, 53, 59): DrumSound(3100, 3100, 0.03, 0.3, 6000, 1200),  # Rides.
    (56, 67, 68): DrumSound(620, 600, 0.5, 0.05, 3000, 260),  # Cowbell and agogos.
    (75, 76, 77): DrumSound(1300, 1200, 0.5, 0.05, 3000, 90),  # Claves and wood blocks.
    (80, 81): DrumSound(4200, 4200, 0.15, 0.02, 7000, 800),  # Triangles.
}
_TOM_PITCHES_HZ = {41: 80, 43: 95, 45: 115, 47: 135, 48: 160, 50: 190}
_HAND_DRUM_PITCHES_HZ = {60: 420, 61: 320, 62: 300, 63: 270, 64: 200, 65: 380, 66: 280}


def list_drum_sounds() -> list[DrumSound]:
    """Return the sound of each General MIDI note number from 0 to 127. Unlisted numbers are a shaker."""
    sounds = {number: sound for numbers, sound in _SOUNDS_BY_NUMBERS.items() for number in numbers}
    sounds |= {number: _make_membrane(pitch_hz, 550) for number, pitch_hz in _TOM_PITCHES_HZ.items()}
    sounds |= {number: _make_membrane(pitch_hz, 220) for number, pitch_hz in _HAND_DRUM_PITCHES_HZ.items()}
    return [sounds.get(number, _SHAKER) for number in range(128)]
