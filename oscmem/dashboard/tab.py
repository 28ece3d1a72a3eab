"""The outgoing message queue of one browser tab."""

import asyncio
import json
import time
from typing import Any, NamedTuple

MAX_QUEUE_LENGTH = 2000
"""A tab with more unsent messages is disconnected. The page reconnects when it runs again."""
MAX_QUEUE_LENGTH_FOR_MATRIX = 200
BATCH_INTERVAL_SECONDS = 0.008


class MatrixAddress(NamedTuple):
    voice: int
    network: str
    """`pitch` or `rhythm`."""


class BrowserTab:
    def __init__(self) -> None:
        self.watched_matrix: MatrixAddress | None = None
        self.overflowed = asyncio.Event()
        self._last_matrix_payload: dict[str, Any] | None = None
        self._queue: list[tuple[str, list[Any], float | None]] = []
        self._has_messages = asyncio.Event()

    def watch_matrix(self, address: MatrixAddress) -> None:
        self.watched_matrix, self._last_matrix_payload = address, None

    def enqueue_message(self, name: str, args: list[Any], due_seconds: float | None = None) -> None:
        """Queue a message, or set `overflowed` if the queue is full."""
        if len(self._queue) >= MAX_QUEUE_LENGTH:
            self.overflowed.set()
        else:
            self._queue.append((name, args, due_seconds))
            self._has_messages.set()

    def enqueue_matrix(self, name: str, address: MatrixAddress, fields: dict[str, Any]) -> None:
        """Queue a matrix message if the tab watches `address` and `fields` have changed.

        A tab with a long queue is skipped: the message is large, and the next poll supersedes it.
        """
        payload = address._asdict() | fields
        if (
            address == self.watched_matrix
            and payload != self._last_matrix_payload
            and len(self._queue) < MAX_QUEUE_LENGTH_FOR_MATRIX
        ):
            self._last_matrix_payload = payload
            self.enqueue_message(name, [payload])

    async def dequeue_batch(self) -> str:
        """Wait for messages and return them as JSON: `[now, [[name, arguments, due], ...]]`.

        Times are `time.perf_counter` seconds. `due` is null for a message that is not a timed event.
        """
        await self._has_messages.wait()
        await asyncio.sleep(BATCH_INTERVAL_SECONDS)
        self._has_messages.clear()
        batch, self._queue = self._queue, []
        return json.dumps([time.perf_counter(), batch])
