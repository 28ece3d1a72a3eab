"""Keys and scales."""

from typing import NamedTuple

from oscmem.errors import make_unknown_name_error
from oscmem.music.pitch import format_fifths, split_note_name
from oscmem.storage.stored_types import declare_stored_class

MODES = {"major": 0, "dorian": 2, "phrygian": 4, "lydian": 5, "mixolydian": 7, "minor": 9, "locrian": 11}
"""Each mode's tonic on the white keys."""

SCALES: dict[str, tuple[int, ...]] = {
    **{
        mode: tuple(sorted((white_key - tonic) % 12 for white_key in MODES.values()))
        for mode, tonic in MODES.items()
    },
    "harmonic-minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic-minor": (0, 2, 3, 5, 7, 9, 11),
    "pentatonic": (0, 2, 4, 7, 9),
    "minor-pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "whole-tone": (0, 2, 4, 6, 8, 10),
    "chromatic": tuple(range(12)),
}
"""Semitones above the tonic."""

_MODE_ABBREVIATIONS = {"": "major", "m": "minor", "ion": "major", "aeo": "minor"} | {
    mode[:3]: mode for mode in MODES
}


@declare_stored_class("key", {"tonic": "tonic", "mode": "mode"})
class Key(NamedTuple):
    tonic: int = 0
    """Pitch class."""
    mode: str = "major"

    @classmethod
    def parse(cls, text: str) -> Key:
        """Parse text such as `G`, `F#m`, `Bb minor` or `D dorian`."""
        tonic, suffix = split_note_name(text.strip())
        mode_name = suffix.strip(" -_").lower()
        if mode_name[:3] not in _MODE_ABBREVIATIONS:
            raise make_unknown_name_error("mode", mode_name, MODES)
        return cls(tonic % 12, _MODE_ABBREVIATIONS[mode_name[:3]])

    @property
    def is_valid(self) -> bool:
        return self.tonic in range(12) and self.mode in MODES

    @property
    def shift(self) -> int:
        """Semitones, -5 to 6, from the white keys (C major, A minor, D dorian...) up to this key."""
        return (self.tonic - MODES[self.mode] + 5) % 12 - 5

    @property
    def fifths(self) -> int:
        """The sharps in the signature, or flats if negative: -5 to 6, and -6 for Eb minor."""
        return -6 if self == (3, "minor") else (7 * self.shift + 5) % 12 - 5

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        return tuple((self.tonic + degree) % 12 for degree in SCALES[self.mode])

    def transpose_by(self, semitones: int) -> Key:
        return Key((self.tonic + semitones) % 12, self.mode) if semitones else self

    def __str__(self) -> str:
        return f"{format_fifths(self.fifths + (7 * MODES[self.mode] + 1) % 12 - 1)} {self.mode}"
