"""A token bucket."""

import time


class RateLimit:
    """Allows `rate` tokens a second, in bursts of up to `rate`."""

    def __init__(self, rate: float) -> None:
        self._rate = self._token_count = rate
        self._update_time = time.perf_counter()

    @property
    def is_exceeded(self) -> bool:
        return self._count_tokens() < 1

    def take_tokens(self, count: int) -> None:
        """Take `count` tokens. The balance may become negative."""
        self._token_count = self._count_tokens() - count

    def _count_tokens(self) -> float:
        now = time.perf_counter()
        self._token_count = min(self._rate, self._token_count + self._rate * (now - self._update_time))
        self._update_time = now
        return self._token_count
