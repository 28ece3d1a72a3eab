"""The band's loudness, density and register, set against the player's. The weights are heuristic."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from oscmem.engine.listening.note_log import HeardNote
from oscmem.models.base import StepContext, StepNote
from oscmem.storage.state import Stateful

WINDOW_BEATS = 8.0
"""Density and register are measured over this span, and loudness over its second half."""
_NEUTRAL_VELOCITY, _SOFTEST_VELOCITY = 80.0, 40.0
_GAIN_EXPONENT, _MIN_GAIN, _MAX_GAIN = 0.8, 0.4, 1.15
_BUSY_ONSETS_PER_BEAT, _SPARSEST_ONSETS_PER_BEAT = 1.25, 0.25
_SOFTNESS_WEIGHT, _SPARSENESS_WEIGHT = 0.7, 0.6
_MAX_ENERGY_DROP = 0.55
_ATTACK, _RELEASE = 0.6, 0.12
"""The share of the way to a new level that one update goes: towards the player's, and back to neutral."""
_NEUTRAL_TOLERANCE = 0.02
_LOWEST_REGISTER_PITCH = 48
"""The bass shares the register under this with the player."""
_LOW_INTERVAL_LIMIT, _MIN_LOW_INTERVAL, _MIN_INTERVAL = 53, 4, 2
"""A moved note keeps this many semitones from the others of its chord: more under the limit."""
_OUTLIER_SHARE = 0.1
_MIN_LEAD_SEMITONES = 9
_MIN_CHORD_NOTES, _CROWDED_GAIN = 2, 0.75


class BandBalance(Stateful):
    STATE = {
        "gain": "gain",
        "energy_factor": "energy_factor",
        "register": "register",
        "is_player_comping": "_is_player_comping",
    }

    def __init__(self) -> None:
        self.gain = self.energy_factor = 1.0
        """They multiply the band's velocities and its voltage."""
        self.register: list[int] = []
        """The lowest and the highest pitch that the player is using; empty while they rest."""
        self._is_player_comping = False

    @property
    def is_neutral(self) -> bool:
        return self.gain == self.energy_factor == 1 and not self.register

    def follow_level(self, notes: Sequence[HeardNote]) -> None:
        """Move towards the loudness and density of `notes`, which span at most `WINDOW_BEATS`."""
        velocities: dict[float, int] = {}
        for note in notes:
            position = round(6 * note.onset) / 6
            velocities[position] = max(note.velocity, velocities.get(position, 0))
        first, last = min(velocities), max(velocities)
        velocity = fmean(each for onset, each in velocities.items() if onset > last - WINDOW_BEATS / 2)
        density = (len(velocities) - 1) / (last - first) if last > first else _BUSY_ONSETS_PER_BEAT
        softness = _get_share(velocity, _NEUTRAL_VELOCITY, _SOFTEST_VELOCITY)
        sparseness = _get_share(density, _BUSY_ONSETS_PER_BEAT, _SPARSEST_ONSETS_PER_BEAT)
        drop = _MAX_ENERGY_DROP * min(1.0, _SOFTNESS_WEIGHT * softness + _SPARSENESS_WEIGHT * sparseness)
        gain = min(_MAX_GAIN, max(_MIN_GAIN, (velocity / _NEUTRAL_VELOCITY) ** _GAIN_EXPONENT))
        self._approach_level(gain, 1 - drop, _ATTACK)

    def relax_level(self) -> None:
        self._approach_level(1.0, 1.0, _RELEASE)

    def _approach_level(self, gain: float, energy_factor: float, rate: float) -> None:
        self.gain, self.energy_factor = (
            target if abs(target - value) < _NEUTRAL_TOLERANCE else value + rate * (target - value)
            for value, target in ((self.gain, gain), (self.energy_factor, energy_factor))
        )

    def set_register(self, notes: Sequence[HeardNote]) -> None:
        """Take the range of `notes` above the bass, without its outliers."""
        notes = [note for note in notes if note.pitch >= _LOWEST_REGISTER_PITCH]
        pitches = sorted(note.pitch for note in notes)
        outlier_count = int(_OUTLIER_SHARE * len(pitches))
        self.register = [pitches[outlier_count], pitches[~outlier_count]] if pitches else []
        self._is_player_comping = 3 * sum(not note.is_melody for note in notes) > len(notes)

    def get_lead_range(self, low: int, high: int) -> tuple[int, int]:
        """Return the wider part of `low` to `high` outside the register, or all if that is too narrow."""
        if not self.register:
            return low, high
        ranges = (max(low, self.register[1] + 1), high), (low, min(high, self.register[0] - 1))
        free_low, free_high = max(ranges, key=lambda each: each[1] - each[0])
        return (free_low, free_high) if free_high - free_low >= _MIN_LEAD_SEMITONES else (low, high)

    def clear_register(self, notes: tuple[StepNote, ...], context: StepContext) -> tuple[StepNote, ...]:
        """Move `notes` out of the player's register by octaves, and drop those that leave the voice's range.

        Unless the player supplies the harmony, a chord keeps two notes, more softly if they have no room.
        """
        if not self.register:
            return notes
        low, high = self.register
        moved = {note.pitch: note for note in notes if not low <= note.pitch <= high}
        floor = max(context.low, _LOWEST_REGISTER_PITCH)
        crowded = []
        for note in (note for note in notes if low <= note.pitch <= high):
            below = note.pitch - (note.pitch - low + 12) // 12 * 12
            above = note.pitch + (high - note.pitch + 12) // 12 * 12
            options = (pitch for pitch in (below, above) if floor <= pitch <= context.high)
            if pitch := next((pitch for pitch in options if not _is_too_close(pitch, moved)), None):
                moved[pitch] = note._replace(pitch=pitch)
            else:
                crowded.append(note._replace(velocity_factor=_CROWDED_GAIN * note.velocity_factor))
        supplies_harmony = context.controls["role"] == "chords" and not self._is_player_comping
        missing_count = max(0, _MIN_CHORD_NOTES - len(moved)) if supplies_harmony else 0
        return tuple(sorted([*moved.values(), *sorted(crowded)[:missing_count]]))


def _is_too_close(pitch: int, others: Iterable[int]) -> bool:
    return any(
        0
        < abs(pitch - other)
        < (_MIN_LOW_INTERVAL if min(pitch, other) < _LOW_INTERVAL_LIMIT else _MIN_INTERVAL)
        for other in others
    )


def _get_share(value: float, start: float, end: float) -> float:
    """Return how far `value` lies on the way from `start` to `end`, from 0 to 1."""
    return min(1.0, max(0.0, (value - start) / (end - start)))
