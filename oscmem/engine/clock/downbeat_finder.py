"""Estimation of which beat of the clock's bar is the player's downbeat.

Each beat is rated two beats later, by the accent of the onset on it, the time to the next onset, and the
change of harmony between the two beats before and after it. The ratings are summed by position in the bar,
and decay. The bar line moves when another position leads the current downbeat by a clear margin.
"""

import math

import numpy as np

from oscmem.storage.state import Stateful

_MAX_BAR_BEATS = 16
_WINDOW_BEATS = 2
_HISTORY_BEATS = 2 * _WINDOW_BEATS
_ON_BEAT_TOLERANCE = 0.12
_HARMONY_WEIGHT, _LENGTH_WEIGHT, _SILENCE_RATING = 3.0, 0.5, -0.7
_DECAY_PER_BAR = 0.88
_MARGIN, _HALF_BAR_MARGIN = 4.0, 5.0
_COUNT_IN_RATING = 6.0


class DownbeatFinder(Stateful):
    STATE = {
        "ratings": "_ratings",
        "chroma": "_chroma",
        "accents": "_accents",
        "beat": "_beat",
        "last_onset_beat": "_last_onset_beat",
    }

    def __init__(self) -> None:
        self._ratings = np.zeros(_MAX_BAR_BEATS)
        """By the beat's position in the clock's bar."""
        self._chroma, self._accents = np.zeros((_HISTORY_BEATS, 12)), np.zeros(_HISTORY_BEATS)
        """Of the recent beats. The last is `_beat`."""
        self.clear_evidence()

    def clear_evidence(self, is_counted_in: bool = False) -> None:
        """With `is_counted_in`, the clock's bar lines are trusted until the evidence outweighs the count."""
        self._ratings[:], self._chroma[:], self._accents[:] = 0, 0, _SILENCE_RATING
        self._ratings[0] = _COUNT_IN_RATING * is_counted_in
        self._beat: int | None = None
        self._last_onset_beat = 0.0

    def observe_note(self, beat: float, pitch: int, accent: float, bar_line: float, bar_beats: float) -> int:
        """Take a note at the player's `beat`. Return how many beats after `bar_line` their downbeat is."""
        if bar_beats % 1 or bar_line % 1 or not 2 <= bar_beats <= _MAX_BAR_BEATS:
            return 0
        whole_beat, position = math.floor(beat + _ON_BEAT_TOLERANCE), 0
        if self._beat is None or not -1 <= whole_beat - self._beat <= 2 * _MAX_BAR_BEATS:
            self._beat, self._last_onset_beat = whole_beat, beat
        if beat - self._last_onset_beat > 2 * _ON_BEAT_TOLERANCE:
            if _is_on_beat(self._last_onset_beat):
                self._accents[-1] += _LENGTH_WEIGHT * min(beat - self._last_onset_beat, bar_beats)
            self._last_onset_beat = beat
        if whole_beat > self._beat:
            for ended_beat in range(self._beat, whole_beat):
                self._rate_beat(round(ended_beat + 1 - _WINDOW_BEATS - bar_line) % int(bar_beats))
            self._beat, position = whole_beat, self._choose_downbeat(int(bar_beats))
        self._chroma[-1, pitch % 12] += 1
        if _is_on_beat(beat):
            self._accents[-1] = accent
        return position

    def _rate_beat(self, position: int) -> None:
        """Rate the beat that starts the later window of the history, and shift the history by a beat."""
        before, after = np.sqrt(self._chroma.reshape(2, _WINDOW_BEATS, 12).sum(axis=1))
        norm = math.sqrt((before @ before) * (after @ after))
        change = 1 - before @ after / norm if norm else 0.5
        rating = self._accents[-_WINDOW_BEATS] + _HARMONY_WEIGHT * (change - 0.5)
        self._ratings[position] = _DECAY_PER_BAR * self._ratings[position] + rating
        self._chroma[:-1], self._accents[:-1] = self._chroma[1:], self._accents[1:]
        self._chroma[-1], self._accents[-1] = 0, _SILENCE_RATING

    def _choose_downbeat(self, bar_beats: int) -> int:
        """Return the downbeat's position. If it is not 0, renumber the ratings so that it becomes 0."""
        ratings = self._ratings[:bar_beats]
        position = int(ratings.argmax())
        if ratings[position] - ratings[0] < (_HALF_BAR_MARGIN if 2 * position == bar_beats else _MARGIN):
            return 0
        ratings[:] = np.roll(ratings, -position)
        return position

    def shift_beats(self, beats: int) -> None:
        """Renumber the recent beats after the clock has jumped by `beats`."""
        if self._beat is not None:
            self._beat, self._last_onset_beat = self._beat + beats, self._last_onset_beat + beats


def _is_on_beat(beat: float) -> bool:
    return abs(beat - round(beat)) < _ON_BEAT_TOLERANCE
