"""Removes our own messages from the input when one MIDI bus is both the input and the output.

Comparing messages is not enough, since another device's clock ticks equal ours. So a System Exclusive probe
precedes each start and each burst of output, and messages are removed only once a probe has come back.
"""

import math
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable

from oscmem.music import midi_protocol as midi

ECHO_TIMEOUT_SECONDS = 1.0
_PROBE_AFTER_SILENCE_SECONDS = 2.0
_PROBED_STATUSES = (midi.START, midi.CONTINUE, midi.SONG_POSITION)
_NON_COMMERCIAL_ID = 0x7D


class LoopbackFilter:
    """`send_message` and `is_echo` may run on different threads."""

    def __init__(
        self, send_message: Callable[[list[int]], None], get_time: Callable[[], float] = time.perf_counter
    ) -> None:
        self._send_message, self._get_time = send_message, get_time
        identifier = [secrets.randbelow(128) for _ in range(4)]
        self._probe = [midi.SYSTEM, _NON_COMMERCIAL_ID, *identifier, midi.END_OF_EXCLUSIVE]
        self._sent_messages: deque[tuple[float, list[int]]] = deque()
        """Those that have neither come back nor timed out, with their times."""
        self._last_send_time = -math.inf
        self._is_looped = False
        self._lock = threading.Lock()

    def send_message(self, message: list[int]) -> None:
        now = self._get_time()
        if message[0] in _PROBED_STATUSES or now - self._last_send_time > _PROBE_AFTER_SILENCE_SECONDS:
            self._send_message(self._probe)
        self._last_send_time = now
        with self._lock:
            while self._sent_messages and now - self._sent_messages[0][0] > ECHO_TIMEOUT_SECONDS:
                self._sent_messages.popleft()
            self._sent_messages.append((now, message))
        self._send_message(message)

    def is_echo(self, message: list[int]) -> bool:
        """Return whether the received `message` is one that we sent. Each sent message matches once."""
        if message == self._probe:
            self._is_looped = True
            return True
        oldest_time = self._get_time() - ECHO_TIMEOUT_SECONDS
        with self._lock:
            for index, (send_time, sent_message) in enumerate(self._sent_messages if self._is_looped else ()):
                if sent_message == message and send_time >= oldest_time:
                    del self._sent_messages[index]
                    return True
        return False
