"""Tunings: a scale of any degrees, an optional keyboard map, and the pitches that they give.

A pitch is a MIDI note number with a fraction: 69.0 is 440 Hz, and 0.01 is a cent.
"""

import math
import re
from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

from oscmem.errors import OscmemError
from oscmem.storage.stored_types import declare_stored_class

NO_TUNING = "none"
MAX_DEGREES = 1200
MAX_CENTS = 120_000
_MIDDLE_C = 60
_PITCH_DECIMALS = 5
_OCTAVE_TOLERANCE_SEMITONES = 0.5
_NAME_PATTERN = re.compile(
    r"(?:(?P<scale>.+\.scl)|(?P<count>\d{1,9})[ -]?(?:edo|tet|ed(?P<harmonic>\d{1,2})))?"
    r"(?:(?:^|[\s,]+)(?P<map>.+\.kbm))?",
    re.IGNORECASE,
)


class TuningName(NamedTuple):
    """The parts of a value of the `tuning` control."""

    scale_file: str | None
    map_file: str | None
    cents: tuple[float, ...]
    """The equal division that applies without `scale_file`."""


def parse_tuning_name(text: str) -> TuningName:
    """Parse a `.scl` file or an equal division, followed by an optional `.kbm` file. It reads no file."""
    match = _NAME_PATTERN.fullmatch(text)
    if not (text and match):
        raise OscmemError(
            f"tuning takes a .scl file or an equal division such as 19edo, then an optional .kbm file, "
            f"or {NO_TUNING}; not {text[:80]!r}"
        )
    count, harmonic = int(match["count"] or 12), int(match["harmonic"] or 2)
    if not 1 <= count <= MAX_DEGREES or harmonic < 2:
        raise OscmemError(f"an equal division has 1 to {MAX_DEGREES} steps of a ratio of at least 2")
    cents = tuple(1200 * math.log2(harmonic) * step / count for step in range(1, count + 1))
    return TuningName(match["scale"], match["map"], cents)


@declare_stored_class(
    "keyboard_map",
    {
        "first_key": "first_key",
        "last_key": "last_key",
        "middle_key": "middle_key",
        "reference_key": "reference_key",
        "reference_hz": "reference_hz",
        "octave_degree": "octave_degree",
        "degrees": "degrees",
    },
)
class KeyboardMap(NamedTuple):
    first_key: int
    last_key: int
    middle_key: int
    """The key of the first entry of `degrees`."""
    reference_key: int
    reference_hz: float
    octave_degree: int
    """The interval between repeats of `degrees`, as a degree; 0 stands for the scale's period."""
    degrees: tuple[int | None, ...]
    """None is an unmapped key. If it is empty, consecutive keys have consecutive degrees."""


@declare_stored_class("tuning", {"cents": "cents", "keyboard_map": "keyboard_map"})
class Tuning(NamedTuple):
    cents: tuple[float, ...]
    """Of each degree from 1. The last is the period at which the scale repeats."""
    keyboard_map: KeyboardMap | None = None

    @property
    def is_valid(self) -> bool:
        """Whether its sizes and intervals are within the limits of a Scala file."""
        degrees = self.keyboard_map.degrees if self.keyboard_map else ()
        is_in_range = all(abs(cents) <= MAX_CENTS for cents in self.cents)
        return is_in_range and 1 <= len(self.cents) <= MAX_DEGREES and len(degrees) <= MAX_DEGREES

    def get_degree_cents(self, degree: int) -> float:
        period_count, index = divmod(degree, len(self.cents))
        return period_count * self.cents[-1] + (self.cents[index - 1] if index else 0.0)

    def build_key_pattern(self, tonic: int) -> KeyPattern:
        """Without a keyboard map, degree 0 is the pitch class `tonic` in the octave from middle C."""
        mapping, linear_degrees = self.keyboard_map, range(len(self.cents))
        degrees = mapping.degrees if mapping and mapping.degrees else linear_degrees
        octave_degree = mapping.octave_degree if mapping and mapping.degrees else 0
        offsets = [None if degree is None else self.get_degree_cents(degree) / 100 for degree in degrees]
        period = self.get_degree_cents(octave_degree or len(self.cents)) / 100
        if period < len(offsets) / 100 - 1e-9:
            raise OscmemError("a tuning must rise by at least 1 cent a key; check its last degree or octave")
        if not mapping:
            return KeyPattern(_MIDDLE_C + tonic, _MIDDLE_C + tonic, offsets, period)
        pattern = KeyPattern(mapping.middle_key, 0.0, offsets, period)
        reference_offset = pattern.get_pitch(mapping.reference_key)
        if reference_offset is None:
            raise OscmemError(
                f"the reference key {mapping.reference_key} is unmapped (x); map it to a degree"
            )
        return pattern._replace(origin=69 + 12 * math.log2(mapping.reference_hz / 440) - reference_offset)


class KeyPattern(NamedTuple):
    """The pitches of an endless keyboard."""

    middle_key: int
    origin: float
    offsets: list[float | None]
    """Semitones from `origin`, for the keys from `middle_key`."""
    period: float
    """Semitones between repeats of `offsets`."""

    def get_pitch(self, key: int) -> float | None:
        period_count, index = divmod(key - self.middle_key, len(self.offsets))
        offset = self.offsets[index]
        return None if offset is None else self.origin + offset + period_count * self.period

    def list_pitches(self) -> tuple[float, ...]:
        """Return every pitch from 0 to 127, in ascending order."""
        bases = [self.origin + offset for offset in self.offsets if offset is not None]
        pitches = {
            _round_pitch(base + count * self.period)
            for base in bases
            for count in range(math.ceil(-base / self.period), math.floor((127 - base) / self.period) + 1)
        }
        return tuple(sorted(pitches))


class PitchTable:
    """The pitches of a tuning on one tonic."""

    def __init__(self, tuning: Tuning, tonic: int) -> None:
        pattern, mapping = tuning.build_key_pattern(tonic), tuning.keyboard_map
        self.degree_pitches = pattern.list_pitches()
        if not self.degree_pitches:
            raise OscmemError("the tuning has no pitch in the MIDI range; check its reference frequency")
        has_12_keys_per_octave = (
            abs(12 * pattern.period / len(pattern.offsets) - 12) < _OCTAVE_TOLERANCE_SEMITONES
        )
        if mapping and has_12_keys_per_octave:
            self.note_pitches = [self._map_key(pattern, mapping, key) for key in range(128)]
            """The sounding pitch of each MIDI note number."""
        else:
            shift = self.find_nearest_pitch(_MIDDLE_C + tonic) - (_MIDDLE_C + tonic)
            self.note_pitches = [self.find_nearest_pitch(key + shift) for key in range(128)]

    def find_nearest_pitch(self, pitch: float) -> float:
        """Return the degree nearest to `pitch`, or the lower of two that are equally near."""
        index = bisect_left(self.degree_pitches, pitch)
        neighbours = self.degree_pitches[max(0, index - 1) : index + 1]
        return min(neighbours, key=lambda neighbour: round(abs(neighbour - pitch), _PITCH_DECIMALS - 1))

    def find_note_number(self, pitch: float) -> int:
        """Return the MIDI note number that sounds nearest to `pitch`."""
        return min(range(128), key=lambda key: (abs(self.note_pitches[key] - pitch), abs(key - pitch)))

    def _map_key(self, pattern: KeyPattern, mapping: KeyboardMap, key: int) -> float:
        """An unmapped key takes the pitch of the nearest mapped one."""
        if not mapping.first_key <= key <= mapping.last_key:
            return float(key)
        keys = (key + sign * distance for distance in range(len(pattern.offsets)) for sign in (-1, 1))
        return self.find_nearest_pitch(
            next(pitch for pitch in map(pattern.get_pitch, keys) if pitch is not None)
        )


@lru_cache(maxsize=64)
def build_pitch_table(tuning: Tuning, tonic: int) -> PitchTable:
    return PitchTable(tuning, tonic)


def _round_pitch(pitch: float) -> float:
    return round(float(pitch), _PITCH_DECIMALS)
