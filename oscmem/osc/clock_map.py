"""Maps a remote clock to the local clock, from readings that arrive after unknown delays.

A delay only increases the difference `local - remote`, so the minimum over `WINDOW_SECONDS` is the best
estimate of the offset. The offset slews towards it, which tracks drift without adding jitter between notes.
"""

from collections import deque

WINDOW_SECONDS = 2.0
MAX_SLEW_RATE = 0.0005
"""In seconds per second. Crystal oscillators differ by at most a fifth of this."""
TIME_CONSTANT_SECONDS = 4.0
JUMP_THRESHOLD_SECONDS = 0.004
"""A larger error means lost audio buffers or a new server, and is corrected at once."""
_ACQUISITION_SECONDS = WINDOW_SECONDS / 4
"""For this long after the first reading, every error is corrected at once."""


class ClockMap:
    """The remote clock wraps to zero every `wrap_seconds`. All times are in seconds."""

    def __init__(self, wrap_seconds: float = 1e9) -> None:
        self.offset = 0.0
        """Local time minus remote time."""
        self._wrap_seconds = wrap_seconds
        self._minima: deque[tuple[float, float]] = deque()
        """(local time, difference) in increasing order of both: a sliding-window minimum."""
        self._first_reading_time = 0.0

    def add_reading(self, local_time: float, remote_time: float) -> float:
        """Add a reading of `remote_time` that arrived at `local_time`. Return it on the local clock."""
        minima, wrap = self._minima, self._wrap_seconds
        if minima:
            difference = self.offset + ((local_time - remote_time - self.offset + wrap / 2) % wrap - wrap / 2)
            elapsed = local_time - minima[-1][0]
        else:
            difference, elapsed, self._first_reading_time = local_time - remote_time, 0.0, local_time
        while minima and minima[-1][1] >= difference:
            minima.pop()
        minima.append((local_time, difference))
        while minima[0][0] < local_time - WINDOW_SECONDS:
            minima.popleft()
        error = minima[0][1] - self.offset
        if (
            abs(error) > JUMP_THRESHOLD_SECONDS
            or local_time - self._first_reading_time < _ACQUISITION_SECONDS
        ):
            self.offset += error
        else:
            slew_rate = max(-MAX_SLEW_RATE, min(MAX_SLEW_RATE, error / TIME_CONSTANT_SECONDS))
            self.offset += min(elapsed, TIME_CONSTANT_SECONDS) * slew_rate
        return local_time - difference + self.offset
