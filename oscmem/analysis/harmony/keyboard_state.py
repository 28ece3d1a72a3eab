"""What a player has played lately, and its pitch-class features for the live chord classifier."""

import math

import numpy as np

from oscmem.analysis.harmony.chord_classifier import LOWNESS
from oscmem.storage.state import Array, Stateful

NEVER = -1e6
_LIVE_SPREAD_BEATS = 0.15
"""Notes whose onsets are this close were struck together."""
MAX_HOLD_BEATS = 16.0
"""A note that is not released counts as sounding for this long."""
UNRELEASED_BEATS = 1.0
"""The same until the first note-off, because some hosts send none."""

_BASS_CEILING, _BASS_RISE, _BASS_RISE_PER_BEAT = 60, 2, 3.0
"""A note below the ceiling is a new bass note if it is no higher than the last one plus the rise."""
_ISOLATION_BEATS, _STRIDE_BEATS, _BASS_LINE_BEATS = 1.7, 2.3, 4.0
_ONSET_DECAY_BEATS = np.array([0.12, 0.5, 1.2, 3.0])[:, None]
_PROFILE_DECAY_BEATS = np.array([3.0, 24.0])[:, None]


class KeyboardState(Stateful):
    """Times are in beats and must not decrease by more than a small input delay."""

    STATE = {
        "onsets": "onsets",
        "ends": "_ends",
        "is_held": "_is_held",
        "is_pedal_down": "_is_pedal_down",
        "has_note_offs": "_has_note_offs",
        "profiles": "profiles",
        "bass_pitches": "_bass_pitches",
        "bass_onset": "_bass_onset",
        "last_onset": "last_onset",
        "last_event_beat": "last_event_beat",
    }

    def __init__(self) -> None:
        self.onsets = np.full(len(LOWNESS), NEVER)
        """By pitch: the latest onset."""
        self._ends = np.full(len(LOWNESS), NEVER)
        self._is_held = np.zeros(len(LOWNESS), bool)
        self._is_pedal_down = self._has_note_offs = False
        self.profiles = np.zeros((len(_PROFILE_DECAY_BEATS), 12))
        """Counts of the pitch classes that were struck, with a short and a long decay."""
        self._bass_pitches = [-1, -1]
        """The latest bass note and the one before it."""
        self._bass_onset = self.last_onset = self.last_event_beat = NEVER

    def press_key(self, beat: float, pitch: int) -> None:
        self.profiles *= np.exp(-max(0.0, beat - self.last_onset) / _PROFILE_DECAY_BEATS)
        self.profiles[:, pitch % 12] += 1
        self.onsets[pitch] = self.last_onset = self.last_event_beat = beat
        self._is_held[pitch] = True
        self._ends[pitch] = beat + (MAX_HOLD_BEATS if self._has_note_offs else UNRELEASED_BEATS)
        bass, bass_age = self._bass_pitches[0], beat - self._bass_onset
        if bass_age < _LIVE_SPREAD_BEATS:
            self._bass_pitches[0] = min(bass, pitch)
        elif pitch < _BASS_CEILING and pitch <= bass + _BASS_RISE + _BASS_RISE_PER_BEAT * bass_age:
            self._bass_pitches, self._bass_onset = [pitch, bass], beat

    def release_key(self, beat: float, pitch: int) -> None:
        if not self._has_note_offs:
            self._has_note_offs = True
            self._ends[self._is_held] = self.onsets[self._is_held] + MAX_HOLD_BEATS
        self._is_held[pitch], self.last_event_beat = False, beat
        if not self._is_pedal_down:
            self._ends[pitch] = min(beat, self._ends[pitch])

    def set_pedal(self, beat: float, is_down: bool) -> None:
        self._is_pedal_down, self.last_event_beat = is_down, beat
        if not is_down:
            np.minimum(self._ends, beat, out=self._ends, where=~self._is_held)

    def get_sounding_pitches(self, beat: float) -> list[int]:
        """Return, from low to high, the pitches that a key or the pedal holds."""
        return np.flatnonzero(self._ends > beat).tolist()

    def is_isolated_chord(self, beat: float) -> bool:
        """Return whether the player came to the sounding notes from another block chord or a rest."""
        earlier = self.onsets[self.onsets <= self.last_onset - _LIVE_SPREAD_BEATS]
        latest = earlier.max()
        return bool(latest < beat - _ISOLATION_BEATS or (earlier > latest - _LIVE_SPREAD_BEATS).sum() >= 3)

    def get_bass_line_pitch(self) -> int | None:
        """Return the latest note, if the last bar or so had only low notes and no chord sounds."""
        is_low = self.onsets[_BASS_CEILING:].max() < self.last_onset - _BASS_LINE_BEATS
        sounding = self.get_sounding_pitches(self.last_onset + _LIVE_SPREAD_BEATS)
        return int(self.onsets.argmax()) if is_low and len(sounding) <= 2 else None

    def get_struck_pitches(self, beat: float) -> list[int]:
        """Return, from low to high, the sounding pitches that were struck with the latest note."""
        is_struck = self.onsets > self.last_onset - _LIVE_SPREAD_BEATS
        return np.flatnonzero(is_struck & (self._ends > beat)).tolist()

    def get_preceding_bass(self) -> int | None:
        """Return the bass note that came alone shortly before the latest notes, as in stride or a waltz."""
        is_recent = _LIVE_SPREAD_BEATS <= self.last_onset - self._bass_onset < _STRIDE_BEATS
        tones = np.flatnonzero(np.abs(self.onsets - self._bass_onset) < _LIVE_SPREAD_BEATS) % 12
        return self._bass_pitches[0] if is_recent and len({*tones.tolist()}) == 1 else None

    def get_silent_beats(self, beat: float) -> float:
        return max(0.0, beat - float(self._ends.max()))

    def compute_features(self, beat: float) -> Array:
        """Return shape (row, 12), as float32."""
        ages, silences = np.maximum(0, beat - self.onsets), np.maximum(0, beat - self._ends)
        recency, is_sounding = np.exp(-ages / _ONSET_DECAY_BEATS), self._ends > beat
        presence = np.exp(-2 * silences)
        is_since_bass = self.onsets > self._bass_onset - _LIVE_SPREAD_BEATS
        by_pitch = np.vstack(
            [
                recency,
                recency[1:] * LOWNESS,
                is_sounding,
                is_sounding * LOWNESS,
                presence,
                presence * np.clip(np.minimum(beat, self._ends) - self.onsets, 0, 2) / 2,
                is_since_bass * recency[-1],
                is_sounding & (np.cumsum(is_sounding) == 1),
                is_sounding & (np.cumsum(is_sounding) == is_sounding.sum()),
            ]
        )
        basses = np.zeros((3, 12))
        bass, previous_bass = self._bass_pitches
        if bass >= 0:
            bass_age = max(0.0, beat - self._bass_onset)
            basses[:2, bass % 12] = math.exp(-bass_age / 8) * (0.3 + LOWNESS[bass]), math.exp(-bass_age)
            basses[2, previous_bass % 12] = (previous_bass >= 0) * math.exp(-bass_age / 8)
        profiles = np.sqrt(self.profiles / (self.profiles.max(axis=1, keepdims=True) + 1e-6))
        folded = by_pitch.reshape(len(by_pitch), -1, 12).max(axis=1)
        return np.concatenate([folded, basses, profiles], dtype=np.float32)
