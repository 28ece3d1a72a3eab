"""Estimation of a host's position and tempo from position reports that arrive with jitter.

A Kalman filter tracks the beat against time. An outlier is first treated as a late packet. Persistent
outliers mean that the host has changed its tempo, and a distant one that it has jumped.
"""

from oscmem.controls import CONTROLS
from oscmem.engine.clock.kalman import LineEstimate
from oscmem.storage.state import Stateful

JUMP_BEATS = 0.4
"""A reported position further than this from the expected one is a jump."""
JITTER_SECONDS = 0.003
"""The standard deviation of the arrival time of a message sent from an audio callback."""
OUTLIER_TIMEOUT_SECONDS = 0.15
"""How long after the last accepted report outliers are ignored."""
SYNC_TIMEOUT_BEATS = 4.5
"""A host that has sent no position for this long no longer leads."""
_OUTLIER_DEVIATIONS = 4.0
_TEMPO_PROCESS_NOISE = 0.01**2
"""(beats per second)^2 per second."""
_CLOCK_DRIFT_NOISE = 0.002**2
"""beats^2 per second: a reported tempo is measured by the host's clock, which drifts against ours."""
_UNKNOWN_TEMPO_VARIANCE = 2.0**2
_TEMPO_CONTROL = CONTROLS["tempo"]


def _is_plausible_tempo(bpm: float) -> bool:
    """Return whether `bpm` is within 10% of the range of the `tempo` control."""
    return 0.9 * _TEMPO_CONTROL.low <= bpm <= 1.1 * _TEMPO_CONTROL.high


class HostFollower(Stateful):
    STATE = {"estimate": "_estimate", "estimate_time": "_estimate_time", "reported_beat": "_reported_beat"}

    def __init__(self) -> None:
        self._estimate = LineEstimate(0.0, 0.0, 0.0, 0.0, 0.0)
        """The host's beat at `_estimate_time`, and its beats per second."""
        self._estimate_time: float | None = None
        self._reported_beat = 0.0

    def is_receiving(self, time: float, tempo: float) -> bool:
        """Return whether the host's last report was within `SYNC_TIMEOUT_BEATS` of `time`, at `tempo`."""
        last_time = self._estimate_time
        return last_time is not None and (time - last_time) * tempo / 60 < SYNC_TIMEOUT_BEATS

    def observe_position(
        self, time: float, beat: float, bpm: float | None, clock_tempo: float
    ) -> tuple[float, float]:
        """Return the host's filtered beat at `time` and its tempo, which is `clock_tempo` until known."""
        reported_tempo = None if bpm is None else float(_TEMPO_CONTROL.coerce_value(bpm))
        tempo = reported_tempo or clock_tempo
        variance = (JITTER_SECONDS * tempo / 60) ** 2
        has_advanced, self._reported_beat = beat > self._reported_beat, beat
        estimate = None
        if self._estimate_time is not None and time >= self._estimate_time and has_advanced:
            elapsed = time - self._estimate_time
            prediction = self._predict_position(elapsed, reported_tempo)
            error = abs(beat - prediction.value)
            if error**2 <= _OUTLIER_DEVIATIONS**2 * (prediction.value_variance + variance):
                estimate = prediction.apply_measurement(beat, variance)
            elif error <= JUMP_BEATS and elapsed < OUTLIER_TIMEOUT_SECONDS:
                return prediction.value, tempo
            elif error <= JUMP_BEATS and not reported_tempo:
                prior = self._estimate._replace(slope_variance=_UNKNOWN_TEMPO_VARIANCE)
                estimate = prior.predict_ahead(elapsed, 0).apply_measurement(beat, variance)
        if estimate is None or not _is_plausible_tempo(60 * estimate.slope):
            estimate = LineEstimate(beat, tempo / 60, variance, 0.0, _UNKNOWN_TEMPO_VARIANCE)
        self._estimate, self._estimate_time = estimate, time
        return estimate.value, reported_tempo or float(_TEMPO_CONTROL.coerce_value(60 * estimate.slope))

    def _predict_position(self, elapsed: float, reported_tempo: float | None) -> LineEstimate:
        estimate = self._estimate
        if reported_tempo is None:
            return estimate.predict_ahead(elapsed, _TEMPO_PROCESS_NOISE)
        # The tempo changed at an unknown time since the last report, so add half of the possible difference.
        difference = (reported_tempo / 60 - estimate.slope) * elapsed
        variance = estimate.value_variance + _CLOCK_DRIFT_NOISE * elapsed + difference**2
        beat = estimate.value + estimate.slope * elapsed + difference / 2
        return LineEstimate(beat, reported_tempo / 60, variance, 0.0, 0.0)
