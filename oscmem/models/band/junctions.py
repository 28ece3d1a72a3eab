"""A voice's pitch and rhythm crossbars. The part sets their charges, and playing and the user change them.

| Network | Row | Column |
|---|---|---|
| `pitch` of a line | The previous note | The note, as pitch classes on the white keys |
| `pitch` of chords | The chord's root | A note over it |
| `pitch` of drums | A drum of the previous onset | A drum, as General MIDI numbers |
| `rhythm` | The previous time between onsets | The next one, in ticks |
"""

from bisect import bisect_left
from collections import Counter
from functools import lru_cache

import numpy as np

from oscmem.models.band.learning import TICKS_PER_BEAT
from oscmem.models.band.song import SongPart
from oscmem.physics.junctions import program_charges, read_strengths
from oscmem.storage.state import Array, Stateful

NETWORK_NAMES = ("pitch", "rhythm")
PITCH, RHYTHM = range(2)
DRUM_NUMBERS = range(35, 82)
"""The General MIDI drum kit."""
RHYTHM_TICKS = (3, 4, 6, 8, 9, 12, 16, 18, 24, 36, 48, 72, 96)
SIZE = len(DRUM_NUMBERS)
NOT_SET = -1.0

_FEEDBACK_CHARGE = 0.004
"""The charge that one firing moves at full plasticity."""
_MAX_FEEDBACK_CHARGE = 0.1
_RETENTION = 0.9
"""The share of the plastic charge that is left after each phrase."""
_REINFORCEMENT_CHARGE = 0.15
_MAX_TRAIL_LENGTH = 256
_RHYTHM_BOUNDS = np.sqrt(np.multiply(RHYTHM_TICKS[:-1], RHYTHM_TICKS[1:])) / TICKS_PER_BEAT


@lru_cache(maxsize=1024)
def get_rhythm_index(beats: float) -> int:
    """Return the index of the nearest of `RHYTHM_TICKS`."""
    return bisect_left(_RHYTHM_BOUNDS, beats)


def get_drum_index(pitch: int) -> int:
    return min(SIZE - 1, max(0, pitch - DRUM_NUMBERS[0]))


@lru_cache(maxsize=256)
def compute_seeded_charges(part: SongPart, bar_beats: float) -> Array:
    """Return the charges (network, row, column) that the part's own transitions leave."""
    columns, counts = part.columns, np.zeros((2, SIZE, SIZE))
    beats, onset_indices = np.unique(columns["bar"] * bar_beats + columns["position"], return_inverse=True)
    if part.role == "drums":
        targets = np.clip(columns["pitch"] - DRUM_NUMBERS[0], 0, SIZE - 1)
    else:
        targets = (columns["pitch"] - columns["key_shift"]) % 12
    if part.role == "chords":
        np.add.at(counts[PITCH], ((columns["root"] - columns["key_shift"]) % 12, targets), 1)
    else:
        sounding = np.zeros((len(beats), SIZE))
        sounding[onset_indices, targets] = 1
        counts[PITCH] = sounding[:-1].T @ sounding[1:]
    gaps = _RHYTHM_BOUNDS.searchsorted(np.diff(beats))
    np.add.at(counts[RHYTHM], (gaps[:-1], gaps[1:]), 1)
    return program_charges(np.sqrt(counts / np.maximum(1, counts.max(axis=2, keepdims=True))))


class VoiceJunctions(Stateful):
    STATE = {
        "plastic_charges": "_plastic",
        "user_levels": "user_levels",
        "trail": "_trail",
        "previous_trail": "_previous_trail",
        "is_wiped": "is_wiped",
    }

    def __init__(self) -> None:
        self._plastic = np.zeros((2, SIZE, SIZE), np.float32)
        self.user_levels = np.full((2, SIZE, SIZE), NOT_SET, np.float32)
        """The levels from `/junction`: 0 is a cut."""
        self._trail: list[int] = []
        """The flat indices of the junctions that have fired in this phrase."""
        self._previous_trail: list[int] = []
        self.is_wiped = False
        self.rebuild_derived_state()

    def rebuild_derived_state(self) -> None:
        self.has_edits = bool((self.user_levels != NOT_SET).any())

    def set_level(self, network: int, row: int, column: int, level: float) -> None:
        self.user_levels[network, row, column], self.has_edits = level, True

    def is_cut(self, network: int, row: int, column: int) -> bool:
        return self.has_edits and not self.user_levels.item(network, row, column)

    def get_charges(self, seeded: Array, index: int | tuple[int, int]) -> Array:
        """Return the present charges of one network, or of one (network, row)."""
        charges = self._plastic[index] + (0.0 if self.is_wiped else seeded[index])
        levels = self.user_levels[index]
        return np.where(levels == NOT_SET, charges, levels) if self.has_edits else charges

    def read_row(self, seeded: Array, network: int, row: int) -> list[float]:
        """Return the strength of each junction of a row; 1 is that of the strongest seeded one."""
        return read_strengths(self.get_charges(seeded, (network, row))).tolist()

    def record_firing(self, network: int, row: int, column: int) -> None:
        if len(self._trail) < _MAX_TRAIL_LENGTH:
            self._trail.append((network * SIZE + row) * SIZE + column)

    def end_phrase(self, plasticity: float) -> None:
        """Move charge through the junctions that the phrase fired."""
        if plasticity and self._trail:
            self._plastic *= _RETENTION
            counts, max_gain = Counter(self._trail), (1 - _RETENTION) * _MAX_FEEDBACK_CHARGE
            gains = [plasticity * min(count * _FEEDBACK_CHARGE, max_gain) for count in counts.values()]
            self._plastic.ravel()[np.fromiter(counts, np.intp, len(counts))] += gains
        self._previous_trail, self._trail = self._trail, []

    def reinforce_recent(self, amount: float) -> None:
        charges, indices = self._plastic.ravel(), self._previous_trail + self._trail
        charges[indices] = np.clip(charges[indices] + _REINFORCEMENT_CHARGE * amount, -1, 1)

    def forget_recent(self) -> None:
        self._plastic.ravel()[self._previous_trail + self._trail] = 0

    def clear_charges(self, is_wiped: bool) -> None:
        """Remove the plastic charge and the user's levels; with `is_wiped`, the seeded charge too."""
        self._plastic[:], self.user_levels[:] = 0, NOT_SET
        self.is_wiped, self.has_edits = is_wiped, False
