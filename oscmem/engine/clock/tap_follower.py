"""Estimation of a player's pulse from taps on the beat.

Missed taps, stray taps and tempo changes are unobserved. So several hypotheses are kept, each a Kalman filter
of time against beats with a log likelihood. Each tap extends every hypothesis in every plausible way, and the
most likely few are kept.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from oscmem.engine.clock.kalman import LineEstimate
from oscmem.engine.clock.pulse_estimate import MAX_PERIOD_SECONDS, MIN_PERIOD_SECONDS, has_timed_out
from oscmem.storage.state import Stateful
from oscmem.storage.stored_types import declare_stored_class

DEBOUNCE_SECONDS = 0.1
_MAX_HYPOTHESES = 8
_TIMEOUT_BEATS = 5
_JITTER_VARIANCE = 0.017**2
_TAP_PROBABILITY = 0.88
_LOG_STRAY_RATE = math.log(0.01)
"""Of taps per second that are unrelated to the pulse."""
_MIN_DRIFT, _MAX_DRIFT = 0.002, 0.007
"""The expected relative change of the period per beat, at a `follow` of 0 and of 1."""
_MAX_PHASE_ERROR_BEATS = 0.3
_PRUNING_LOG_RATIO = 12.0
_MERGE_SECONDS = _MERGE_LOG_PERIOD = 0.02
"""Hypotheses that agree to this resolution in time and in period are merged."""
_TEMPO_CHANGE_PROBABILITY, _TEMPO_CHANGE_PROBABILITY_PER_FOLLOW = 0.01, 0.04
_TEMPO_CHANGE_LOG_DEVIATION = 0.35
_PHASE_RESET_LOG_PENALTY = 3
_FIRST_PERIOD_DEVIATION = 0.05
"""As a fraction of the clock's period."""


@declare_stored_class("tap_hypothesis", {"log_likelihood": "log_likelihood", "estimate": "estimate"})
class TapHypothesis(NamedTuple):
    log_likelihood: float
    estimate: LineEstimate
    """The time of the latest tapped beat, and the period in seconds."""


class TapFollower(Stateful):
    STATE = {"hypotheses": "_hypotheses", "last_tap_time": "last_tap_time"}

    def __init__(self) -> None:
        self._hypotheses: list[TapHypothesis] = []
        self.last_tap_time = 0.0

    def clear_hypotheses(self) -> None:
        self._hypotheses = []

    def is_idle(self, time: float, tempo: float) -> bool:
        return not self._hypotheses or has_timed_out(time - self.last_tap_time, _TIMEOUT_BEATS, tempo)

    def start_pulse(self, time: float, period: float) -> LineEstimate:
        """Replace the hypotheses by one with a beat at `time`."""
        estimate = LineEstimate(time, period, _JITTER_VARIANCE, 0.0, (_FIRST_PERIOD_DEVIATION * period) ** 2)
        return self._select_hypotheses([TapHypothesis(0.0, estimate)], time)

    def observe_tap(self, time: float, follow: float) -> LineEstimate:
        """Return the likeliest beat time and period."""
        candidates: list[TapHypothesis] = []
        for hypothesis in self._hypotheses:
            candidates += _extend_hypothesis(hypothesis, time, follow)
            candidates += _hypothesise_pulse_change(hypothesis, time, follow)
        return self._select_hypotheses(candidates, time)

    def _select_hypotheses(self, candidates: list[TapHypothesis], time: float) -> LineEstimate:
        """Keep the most likely distinct `candidates`, and return the estimate of the best."""
        candidates.sort(reverse=True)
        best = candidates[0]
        distinct: dict[tuple[int, int], TapHypothesis] = {}
        for log_likelihood, estimate in candidates:
            if len(distinct) == _MAX_HYPOTHESES or log_likelihood < best.log_likelihood - _PRUNING_LOG_RATIO:
                break
            time_bin = round((estimate.value - time) / _MERGE_SECONDS)
            period_bin = round(math.log(estimate.slope) / _MERGE_LOG_PERIOD)
            distinct.setdefault(
                (time_bin, period_bin), TapHypothesis(log_likelihood - best.log_likelihood, estimate)
            )
        self._hypotheses, self.last_tap_time = list(distinct.values()), time
        return best.estimate


def _compute_normal_log_density(error: float, variance: float) -> float:
    return -0.5 * (error * error / variance + math.log(math.tau * variance))


def _compute_log_prior(beat_count: int) -> float:
    """Return the log probability that the next tap is `beat_count` beats after the last."""
    return math.log(_TAP_PROBABILITY) + (beat_count - 1) * math.log(1 - _TAP_PROBABILITY)


def _is_plausible_period(seconds: float) -> bool:
    return 0.9 * MIN_PERIOD_SECONDS <= seconds <= 1.1 * MAX_PERIOD_SECONDS


def _extend_hypothesis(hypothesis: TapHypothesis, time: float, follow: float) -> Iterator[TapHypothesis]:
    """Explain the tap at `time` as a stray one, and as the nearest beat."""
    log_likelihood, estimate = hypothesis
    yield TapHypothesis(log_likelihood + _LOG_STRAY_RATE, estimate)
    beats = (time - estimate.value) / estimate.slope
    if (beat_count := round(beats)) < 1 or abs(beats - beat_count) > _MAX_PHASE_ERROR_BEATS:
        return
    process_noise = (estimate.slope * (_MIN_DRIFT + follow * (_MAX_DRIFT - _MIN_DRIFT))) ** 2
    prediction = estimate.predict_ahead(beat_count, process_noise)
    log_density = _compute_normal_log_density(
        time - prediction.value, prediction.value_variance + _JITTER_VARIANCE
    )
    updated = prediction.apply_measurement(time, _JITTER_VARIANCE)
    if log_density > -_PRUNING_LOG_RATIO and _is_plausible_period(updated.slope):
        yield TapHypothesis(log_likelihood + _compute_log_prior(beat_count) + log_density, updated)


def _hypothesise_pulse_change(
    hypothesis: TapHypothesis, time: float, follow: float
) -> Iterator[TapHypothesis]:
    """Explain the tap at `time` as a new phase at the same tempo, and as one or two beats of a new tempo."""
    log_likelihood, estimate = hypothesis
    log_likelihood += math.log(_TEMPO_CHANGE_PROBABILITY + _TEMPO_CHANGE_PROBABILITY_PER_FOLLOW * follow)
    new_phase = LineEstimate(time, estimate.slope, _JITTER_VARIANCE, 0.0, estimate.slope_variance)
    yield TapHypothesis(log_likelihood - _PHASE_RESET_LOG_PENALTY, new_phase)
    interval = time - estimate.value
    for beat_count in (1, 2):
        if _is_plausible_period(period := interval / beat_count):
            log_ratio = math.log(period / estimate.slope)
            log_density = _compute_normal_log_density(log_ratio, _TEMPO_CHANGE_LOG_DEVIATION**2) - math.log(
                interval
            )
            period_variance = (_JITTER_VARIANCE + estimate.value_variance) / beat_count**2
            new_tempo = LineEstimate(
                time, period, _JITTER_VARIANCE, _JITTER_VARIANCE / beat_count, period_variance
            )
            yield TapHypothesis(log_likelihood + _compute_log_prior(beat_count) + log_density, new_tempo)
