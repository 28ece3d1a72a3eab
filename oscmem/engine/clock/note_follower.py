"""Estimation of a player's pulse from their notes, by the beam search of `analysis.rhythm.pulse_search`.

The first note of a chord extends the beam at once. Each later note only raises the chord's accent, which
favours the hypotheses that put the chord on a beat. So does a long note, once it is released.
"""

import math

import numpy as np

from oscmem.analysis.rhythm import beam_layout as layout
from oscmem.analysis.rhythm.beam_layout import PERIOD, SCORE, STEP, TICK, TICKS_PER_BEAT, TIME
from oscmem.engine.clock.pulse_estimate import FollowContext, has_timed_out
from oscmem.storage.state import Array, Stateful
lazy from oscmem.analysis.rhythm.pulse_search import extend_beam

_MAX_HYPOTHESES = 48
_TIMEOUT_BEATS = 9
_GENERAL_RHYTHM = layout.build_tick_table(
    {1: 0.75, 2: 0.5, 4: 0.15, 3: 0.04, 8: 0.012, 6: 0.01, 12: 0.003, 24: 0.002}
)
_SEED_RHYTHM_WEIGHT = 0.4
_MAX_SEED_NOTES = 20_000
_NOISE_SCALE, _STEADY_NOISE_PER_FOLLOW, _RUBATO_NOISE_PER_FOLLOW = 0.15, 1.25, 2.0
"""The random walks of `REGIME_NOISE` are multiplied by the first plus `follow` times another."""
_ENTRY_DEVIATION_SECONDS, _ENTRY_PERIOD_DEVIATION_PER_FOLLOW = 0.04, 0.06
_CHORD_WEIGHT, _DURATION_WEIGHT, _BASS_WEIGHT, _VELOCITY_WEIGHT = layout.ACCENT_WEIGHTS[:4].tolist()
_MAX_RATED_BEATS = 2.5
"""The position of an earlier onset is extrapolated at the current tempo, which is reliable only this far."""
_BLURRED_STRENGTHS = np.interp(
    range(TICKS_PER_BEAT), (1, 3, 9, 11, 13, 15, 21, 23), (1, 0, 0, 0.4, 0.4, 0, 0, 1)
)
_BEAT_DELAY_RATE, _MAX_BEAT_DELAY_SECONDS, _MAX_BEAT_ERROR_SECONDS = 0.08, 0.04, 0.16
_CHORD_LEAD_SECONDS = 0.005
"""The first note of a chord is about this long before its mean time."""
_BASS_ONSETS = 3
_MEAN_ACCENT_RATE, _CHORD_FRACTION_RATE = 0.12, 0.03


def measure_seed_rhythm(onsets: Array) -> Array:
    """Return the probability of an onset on each tick, in those beats of the seeds that have any."""
    beats, ticks = np.divmod(
        np.rint(onsets[:_MAX_SEED_NOTES] * TICKS_PER_BEAT).astype(np.int64), TICKS_PER_BEAT
    )
    return np.bincount(ticks, minlength=TICKS_PER_BEAT) / (np.count_nonzero(np.diff(beats)) + 2)


def warm_up_note_follower() -> None:
    """Compile or load the search, so that the first note does not do so on the timing thread."""
    follower, context = NoteFollower(), FollowContext(1.0)
    follower.start_pulse(0.0, 0.5, context)
    follower.observe_note(0.5, 60, 80, context)


class NoteFollower(Stateful):
    STATE = {
        "beam": "_beam",
        "hypothesis_count": "_count",
        "onset_time": "onset_time",
        "chord": "_chord",
        "recent_bass_pitches": "_recent_bass_pitches",
        "accent": "accent",
        "mean_accent": "_mean_accent",
        "chord_fraction": "_chord_fraction",
        "key_times": "_key_times",
        "mean_log_duration": "_mean_log_duration",
        "prediction": "_prediction",
        "beat_delay": "_beat_delay",
    }

    def __init__(self) -> None:
        self._beam, self._count = np.zeros((_MAX_HYPOTHESES, layout.COLUMN_COUNT)), 0
        self.onset_time = 0.0
        """Of the first note of the latest chord."""
        self._chord = [0, 0, 0]
        """Its note count, lowest pitch and highest velocity."""
        self._recent_bass_pitches: list[int] = []
        self.accent = 0.0
        """Of the latest chord, relative to the recent mean."""
        self._mean_accent: float | None = None
        self._chord_fraction = 0.0
        self._key_times = np.zeros(128)
        """When each key was last pressed."""
        self._mean_log_duration: float | None = None
        self._prediction = [0.0, 1.0]
        """The time of a recent beat and the period, as of the latest note."""
        self._beat_delay = 0.0
        """The seconds by which this player's beats come after their prediction, on average."""

    def clear_hypotheses(self) -> None:
        self._count = 0

    def is_idle(self, time: float, tempo: float) -> bool:
        return not self._count or has_timed_out(time - self.onset_time, _TIMEOUT_BEATS, tempo)

    def is_chord_note(self, time: float) -> bool:
        """Return whether a note at `time` belongs to the latest onset."""
        return bool(self._count) and time - self.onset_time <= layout.CHORD_SPREAD_SECONDS

    def start_pulse(self, time: float, period: float, context: FollowContext, is_entry: bool = False) -> None:
        """Replace the hypotheses by one with a beat at `time`. With `is_entry`, that is only the clock's."""
        deviation = _ENTRY_PERIOD_DEVIATION_PER_FOLLOW * context.follow
        self._beam[:1] = layout.start_beam(
            time, np.array([period]), np.zeros(1), _mix_rhythm(context), deviation
        )
        if is_entry:
            self._beam[0, layout.TIME_VARIANCE] = _ENTRY_DEVIATION_SECONDS**2
        self._count, self.onset_time, self._prediction = 1, time, [time, period]

    def observe_note(
        self, time: float, pitch: int, velocity: int, context: FollowContext
    ) -> tuple[float, float]:
        """Return the time of a recent beat, and the period."""
        beam, self._key_times[pitch] = self._beam[: self._count], time
        if self.is_chord_note(time):
            count, lowest_pitch, highest_velocity = self._chord
            self._chord = [
                count + 1,
                min(lowest_pitch, pitch) if count else pitch,
                max(highest_velocity, velocity),
            ]
            previous_accent, self.accent = self.accent, self._compute_accent()
            strengths = layout.SIMPLE_STRENGTHS[beam[:, TICK].astype(np.int64)] * (beam[:, STEP] > 0)
            beam[:, SCORE] += (self.accent - previous_accent) * strengths
        else:
            self._begin_chord(pitch, velocity)
            self._learn_beat_delay(time)
            tables = layout.build_tables(_mix_rhythm(context), layout.SIMPLE_STRENGTHS, self._chord_fraction)
            onset = float(time), float(time - self.onset_time), self.accent
            noise, slots = _scale_noise(context.follow), layout.allocate_slots()
            self._count = extend_beam(beam.copy(), onset, tables, noise, slots, self._beam)
            self.onset_time = time
        beat_time, period = self._prediction = list(self._average_best_hypotheses())
        delay = min(max(self._beat_delay, 0.0), _MAX_BEAT_DELAY_SECONDS)
        return beat_time + delay * layout.get_polyphony(self._chord_fraction), period

    def _learn_beat_delay(self, time: float) -> None:
        """Average the errors of the onsets near beats: pianists hold back more beats than they rush."""
        beat_time, period = self._prediction
        error = (time - beat_time + period / 2) % period - period / 2
        is_first_candidate = abs(self.onset_time - (time - error)) > abs(error)
        if is_first_candidate and abs(error) < min(_MAX_BEAT_ERROR_SECONDS, period / 8):
            self._beat_delay += _BEAT_DELAY_RATE * (error + _CHORD_LEAD_SECONDS - self._beat_delay)

    def observe_release(self, time: float, pitch: int) -> None:
        """Favour the hypotheses that started a long note on a beat, or a short one between beats."""
        beam, key_time = self._beam[: self._count], float(self._key_times[pitch])
        if not self._count or not 0 < time - key_time < _MAX_RATED_BEATS * beam[0, PERIOD]:
            return
        log_duration = math.log(max(time - key_time, layout.DURATION_RANGE_SECONDS[0]))
        mean = log_duration if self._mean_log_duration is None else self._mean_log_duration
        self._mean_log_duration = mean + _MEAN_ACCENT_RATE * (log_duration - mean)
        ticks = beam[:, TICK] - (beam[:, TIME] - key_time) / beam[:, PERIOD] * TICKS_PER_BEAT
        strengths = _BLURRED_STRENGTHS[np.rint(ticks).astype(np.int64) % TICKS_PER_BEAT]
        notes_per_onset = 1 + self._chord_fraction
        beam[:, SCORE] += _DURATION_WEIGHT / notes_per_onset * (log_duration - mean) * strengths

    def _begin_chord(self, pitch: int, velocity: int) -> None:
        if self._mean_accent is not None:
            self._mean_accent += _MEAN_ACCENT_RATE * self.accent
            self._chord_fraction += _CHORD_FRACTION_RATE * ((self._chord[0] > 1) - self._chord_fraction)
            self._recent_bass_pitches = [*self._recent_bass_pitches, self._chord[1]][-_BASS_ONSETS:]
        self._chord = [1, pitch, velocity]
        self.accent = self._compute_accent()

    def _compute_accent(self) -> float:
        count, lowest_pitch, velocity = self._chord
        drop = sum(min(max(pitch - lowest_pitch, 0), 12) for pitch in self._recent_bass_pitches)
        accent = (
            _CHORD_WEIGHT * math.log(count)
            + _BASS_WEIGHT * drop / 6 / _BASS_ONSETS
            + _VELOCITY_WEIGHT * velocity
        )
        if self._mean_accent is None:
            self._mean_accent = accent
        return accent - self._mean_accent

    def _average_best_hypotheses(self) -> tuple[float, float]:
        """Return the posterior mean beat time and period, given the likeliest tick of the latest onset."""
        beam = self._beam[: self._count]
        ticks, weights = beam[:, TICK].astype(np.int64), np.exp(beam[:, SCORE] - beam[:, SCORE].max())
        tick = int(np.bincount(ticks, weights).argmax())
        weights *= ticks == tick
        time, period = (weights @ beam[:, TIME : PERIOD + 1] / weights.sum()).tolist()
        return time - period * tick / TICKS_PER_BEAT, period


def _mix_rhythm(context: FollowContext) -> Array:
    if context.seed_rhythm is None:
        return _GENERAL_RHYTHM
    return _GENERAL_RHYTHM + _SEED_RHYTHM_WEIGHT * (context.seed_rhythm - _GENERAL_RHYTHM) * (
        _GENERAL_RHYTHM > 0
    )


def _scale_noise(follow: float) -> Array:
    noise = layout.REGIME_NOISE.copy()
    noise[layout.STEADY, 1:] *= _NOISE_SCALE + _STEADY_NOISE_PER_FOLLOW * follow
    noise[layout.EXPRESSIVE :, 1:] *= min(1.0, _NOISE_SCALE + _RUBATO_NOISE_PER_FOLLOW * follow)
    return noise
