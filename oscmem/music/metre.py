"""Time signatures."""

import re
from typing import NamedTuple

from oscmem.errors import OscmemError
from oscmem.storage.stored_types import declare_stored_class

BEAT_DIVISIONS = 20160
"""Positions are rounded to this many a beat: 64 x 9 x 5 x 7, so that every usual tuplet adds up exactly."""
BEAT_TOLERANCE = 1e-6
"""Positions closer than this many beats are equal."""


@declare_stored_class("metre", {"numerator": "numerator", "denominator": "denominator"})
class Metre(NamedTuple):
    numerator: int = 4
    denominator: int = 4

    @classmethod
    def parse(cls, text: str) -> Metre:
        match = re.fullmatch(r"\s*(\d\d?)\s*/\s*(\d\d?)\s*", text)
        if not (match and (metre := cls(int(match[1]), int(match[2]))).is_valid):
            raise OscmemError(f"{text[:40]!r} is not a metre; write it like 4/4 or 6/8")
        return metre

    @property
    def is_valid(self) -> bool:
        return self.numerator in range(1, 100) and self.denominator in (1, 2, 4, 8, 16)

    @property
    def bar_beats(self) -> float:
        """The length of a bar in quarter notes."""
        return 4 * self.numerator / self.denominator

    @property
    def is_compound(self) -> bool:
        return self.denominator >= 8 and self.numerator % 3 == 0

    @property
    def pulse_beats(self) -> float:
        """The length of a pulse in quarter notes: 1.5 in 6/8, 0.5 in 7/8, and 1 in 4/4 and 2/2."""
        return 12 / self.denominator if self.is_compound else min(1.0, 4 / self.denominator)

    @property
    def pulse_count(self) -> int:
        """The number of pulses in a bar."""
        return round(self.bar_beats / self.pulse_beats)

    def get_stress(self, beat_in_bar: float) -> float:
        """Return 1 on the downbeat, 0.75 mid-bar, 0.5 on a pulse, 0.25 on an eighth, else 0."""
        pulses = round(beat_in_bar / self.pulse_beats, 4)
        if pulses % 1:
            return 0.0 if round(beat_in_bar * 2, 4) % 1 else 0.25
        return 1.0 if pulses == 0 else 0.75 if round(beat_in_bar * 2, 4) == self.bar_beats else 0.5

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"
