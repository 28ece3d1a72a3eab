"""What the followers of a player take and return."""

from typing import NamedTuple

from oscmem.controls import CONTROLS
from oscmem.storage.state import Array

MIN_PERIOD_SECONDS, MAX_PERIOD_SECONDS = 60 / CONTROLS["tempo"].high, 60 / CONTROLS["tempo"].low


class FollowContext(NamedTuple):
    follow: float
    """From 0, loose, to 1, tight."""
    bar_line: float = 0.0
    """The beat of a recent bar line."""
    bar_beats: float = 4.0
    is_running: bool = True
    seed_rhythm: Array | None = None
    """The probability of an onset on each tick of a beat in the seeds; see `measure_seed_rhythm`."""


class PulseEstimate(NamedTuple):
    time: float
    beat: float
    """The player's position at `time`, in the clock's beat numbering."""
    tempo: float
    is_jump: bool = False
    """Whether `beat` is elsewhere in the bar, so that the piece must seek to it."""


def estimate_pulse(time: float, clock_beat: float, beat_time: float, period: float) -> PulseEstimate:
    """Return the position nearest to `clock_beat` at `time` of a pulse that has a beat at `beat_time`."""
    phase = (time - beat_time) / period
    period = min(max(period, MIN_PERIOD_SECONDS), MAX_PERIOD_SECONDS)
    return PulseEstimate(time, phase + round(clock_beat - phase), 60 / period)


def has_timed_out(elapsed_seconds: float, timeout_beats: float, tempo: float) -> bool:
    return abs(elapsed_seconds) > max(timeout_beats * 60 / tempo, 1.1 * MAX_PERIOD_SECONDS)
