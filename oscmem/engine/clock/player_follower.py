"""Following a player: their taps, their notes, their count-in and their downbeat."""

import math
from itertools import pairwise

from oscmem.engine.clock.downbeat_finder import DownbeatFinder
from oscmem.engine.clock.note_follower import NoteFollower
from oscmem.engine.clock.pulse_estimate import (
    MAX_PERIOD_SECONDS,
    MIN_PERIOD_SECONDS,
    FollowContext,
    PulseEstimate,
    estimate_pulse,
)
from oscmem.engine.clock.tap_follower import DEBOUNCE_SECONDS, TapFollower
from oscmem.storage.state import Stateful

COUNT_IN_BEATS = 4
_EVEN_TOLERANCE, _EVEN_TOLERANCE_SECONDS = 0.07, 0.025
"""An interval of a count-in is within the sum of this fraction and these seconds of their mean."""
_MAX_NOTE_COUNT_TEMPO, _MAX_REPEATED_NOTE_COUNT_TEMPO = 170, 250
"""Faster even notes are taken as subdivisions."""
_CLOCK_NOTE_BEATS, _CLOCK_NOTE_TOLERANCE = (1 / 4, 1 / 3, 1 / 2, 1, 2), 0.1
_MAX_REINTERPRETED_TEMPO = 190


class PlayerFollower(Stateful):
    """`beat` and `tempo` are the clock's at the event's `time`."""

    STATE = {
        "taps": "_taps",
        "notes": "_notes",
        "downbeats": "_downbeats",
        "first_tap_times": "_first_tap_times",
        "first_note_times": "_first_note_times",
        "first_pitches": "_first_pitches",
        "entry_tempo": "_entry_tempo",
    }

    def __init__(self) -> None:
        self._taps, self._notes, self._downbeats = TapFollower(), NoteFollower(), DownbeatFinder()
        self._first_tap_times: list[float] | None = None
        self._first_note_times: list[float] | None = None
        """Of the taps and of the onsets since a silence, while they may still become a count-in."""
        self._first_pitches: list[int] = []
        self._entry_tempo = 0.0
        """The clock's tempo before the first of those onsets."""

    def clear_hypotheses(self) -> None:
        self._taps.clear_hypotheses()
        self._notes.clear_hypotheses()

    def observe_tap(
        self, time: float, beat: float, tempo: float, context: FollowContext
    ) -> PulseEstimate | None:
        """Return None for a bounce."""
        if self._taps.is_idle(time, tempo):
            line, self._first_tap_times = self._taps.start_pulse(time, 60 / tempo), []
        elif time - self._taps.last_tap_time < DEBOUNCE_SECONDS:
            return None
        else:
            line = self._taps.observe_tap(time, context.follow)
        self._first_note_times = None
        if self._first_tap_times is not None:
            self._first_tap_times.append(time)
            if len(self._first_tap_times) == COUNT_IN_BEATS:
                period, self._first_tap_times = _measure_even_period(self._first_tap_times), None
                if period and context.follow:
                    self._taps.start_pulse(time, period)
                    return self._count_in(time, beat, period, context)
        self._notes.start_pulse(line.value, line.slope, context)
        return estimate_pulse(time, beat, line.value, line.slope)

    def observe_note(
        self, time: float, pitch: int, velocity: int, beat: float, tempo: float, context: FollowContext
    ) -> PulseEstimate | None:
        """A `velocity` of 0 is a release, and returns None."""
        if not velocity:
            self._notes.observe_release(time, pitch)
            return None
        if self._notes.is_idle(time, tempo):  # Assume an entry roughly in time with the clock.
            self._notes.start_pulse(time - (beat % 1 + 1) * 60 / tempo, 60 / tempo, context, is_entry=True)
            self._downbeats.clear_evidence()
            self._first_note_times, self._first_pitches, self._entry_tempo = [], [], tempo
        is_new_onset = not self._notes.is_chord_note(time)
        beat_time, period = self._notes.observe_note(time, pitch, velocity, context)
        if is_new_onset and (count_period := self._detect_count_in(time, pitch, context)):
            return self._count_in(time, beat, count_period, context)
        estimate = estimate_pulse(time, beat, beat_time, period)
        if not context.is_running:
            return estimate
        position = self._downbeats.observe_note(
            estimate.beat, pitch, self._notes.accent, context.bar_line, context.bar_beats
        )
        if not position:
            return estimate
        # A seek puts bar lines at multiples of the bar. The clock keeps its phase, so that no beat repeats.
        jump_beats = round((-position - context.bar_line) % context.bar_beats)
        self._downbeats.shift_beats(jump_beats)
        return estimate._replace(beat=beat + jump_beats, is_jump=True)

    def _detect_count_in(self, time: float, pitch: int, context: FollowContext) -> float | None:
        """Record an onset, and return the period if it completes a count-in."""
        if self._first_note_times is None:
            return None
        self._first_note_times.append(time)
        self._first_pitches.append(pitch)
        if len(self._first_note_times) < COUNT_IN_BEATS:
            return None
        period, self._first_note_times = _measure_even_period(self._first_note_times), None
        is_repeated = len(set(self._first_pitches)) == 1
        if not period or 60 / period > (
            _MAX_REPEATED_NOTE_COUNT_TEMPO if is_repeated else _MAX_NOTE_COUNT_TEMPO
        ):
            return None
        note_beats = period * self._entry_tempo / 60
        is_in_time = any(
            abs(math.log(note_beats / beats)) < _CLOCK_NOTE_TOLERANCE for beats in _CLOCK_NOTE_BEATS
        )
        is_playing_along = (
            context.is_running and is_in_time and (not is_repeated or 60 / period > _MAX_REINTERPRETED_TEMPO)
        )
        return None if is_playing_along else period

    def _count_in(self, time: float, beat: float, period: float, context: FollowContext) -> PulseEstimate:
        """Make the beat after `time` a downbeat: the first, if the clock is stopped."""
        self._notes.start_pulse(time, period, context)
        self._downbeats.clear_evidence(is_counted_in=True)
        bar_count = math.ceil((beat + 0.5) / context.bar_beats) if context.is_running else 0
        return PulseEstimate(time, bar_count * context.bar_beats - 1, 60 / period, is_jump=True)


def _measure_even_period(times: list[float]) -> float | None:
    """Return the mean interval of `times`, or None if they are uneven or outside the range of tempos."""
    period = (times[-1] - times[0]) / (len(times) - 1)
    tolerance = _EVEN_TOLERANCE * period + _EVEN_TOLERANCE_SECONDS
    is_even = all(abs(later - earlier - period) < tolerance for earlier, later in pairwise(times))
    return period if is_even and MIN_PERIOD_SECONDS <= period <= MAX_PERIOD_SECONDS else None
