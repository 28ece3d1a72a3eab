"""Recording a live performance. `oscmem.instrument.recording_format` describes the file."""

import json
import math
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from oscmem.errors import OscmemError
from oscmem.events import Event, Signal, Spike
from oscmem.instrument import Instrument
from oscmem.instrument.recording_format import (
    RECORDING_FORMAT,
    RECORDING_VERSION,
    encode_event,
    encode_snapshot,
)
from oscmem.runtime import priorities
from oscmem.storage.state import Tree

CHECKPOINT_BYTES_PER_SECOND = 2000
CHECKPOINT_BURST_BYTES = 2**22
"""Checkpoints are limited to this rate and burst, so that a patch that reseeds every bar fills no disk."""
MAX_QUEUED_LINES = 10_000
"""While more lines wait for a stalled disk, spikes and signals are left out. Notes never are."""


def _encode_events(time: float, events: Sequence[Event]) -> Tree:
    return {"time": time, "events": [encode_event(event) for event in events]}


class PerformanceRecorder:
    """Appends events, commands and checkpoints to a new file.

    Call it from the timing thread only. It encodes and writes on a helper thread.
    """

    def __init__(self, path: Path, instrument: Instrument, warn: Callable[[str], None]) -> None:
        try:
            self._file = path.expanduser().open("x", encoding="utf-8", buffering=1)
        except OSError as error:
            raise OscmemError(f"cannot record to {path}: {error.strerror}; name a new file") from None
        self._instrument, self._warn = instrument, warn
        self._queued_lines = SimpleQueue[Callable[[], Tree] | None]()
        """A function that returns each line's entry. None ends the helper thread."""
        self._thread = threading.Thread(target=self._write_queued_lines, daemon=True)
        self._thread.start()
        self._has_failed = False
        self._checkpoint_bytes = 0
        self._next_checkpoint_time = 0.0
        voice_settings = [dict(settings) for settings in instrument.engine.settings.voices]
        self.record_entry(
            format=RECORDING_FORMAT,
            version=RECORDING_VERSION,
            directory=os.getcwd(),
            voice_settings=voice_settings,
        )
        self._record_checkpoint()

    def record_entry(self, **entry: Any) -> None:
        """Append one line."""
        self._queued_lines.put(lambda: entry)

    def record_events(self, events: Sequence[Event]) -> None:
        """Append the events that the instrument has just emitted, and a checkpoint if its style changed."""
        instrument = self._instrument
        if self._queued_lines.qsize() > MAX_QUEUED_LINES:
            events = [event for event in events if not isinstance(event, Spike | Signal)]
        if events:
            self._queued_lines.put(partial(_encode_events, instrument.time, tuple(events)))
        if instrument.engine.memory is not self._memory and instrument.time >= self._next_checkpoint_time:
            self._record_checkpoint()

    def _record_checkpoint(self) -> None:
        instrument = self._instrument
        self._memory, self._next_checkpoint_time = instrument.engine.memory, math.inf
        snapshot, input_paths = instrument.performance.create_snapshot(), list(instrument.input_paths)
        encode_entry = partial(self._encode_checkpoint, instrument.time, snapshot, input_paths)
        self._queued_lines.put(encode_entry)

    def _encode_checkpoint(self, time: float, snapshot: Tree, input_paths: list[str]) -> Tree:
        with priorities.LONG_WORK_LOCK:
            text = encode_snapshot(snapshot)
        self._checkpoint_bytes += len(text)
        excess_bytes = self._checkpoint_bytes - CHECKPOINT_BURST_BYTES
        self._next_checkpoint_time = excess_bytes / CHECKPOINT_BYTES_PER_SECOND
        return {"time": time, "input_paths": sorted(input_paths), "snapshot": text}

    def _write_queued_lines(self) -> None:
        priorities.raise_thread_priority()
        while encode_entry := self._queued_lines.get():
            self._write_line(encode_entry)

    def _write_line(self, encode_entry: Callable[[], Tree]) -> None:
        if self._has_failed:
            return
        try:
            line = json.dumps(
                encode_entry(), separators=(",", ":"), default=lambda numpy_scalar: numpy_scalar.item()
            )
            self._file.write(line + "\n")
        except Exception as error:  # Later lines would leave a silent gap in the file.
            self._has_failed = True
            self._warn(f"recording has stopped: {error}")

    def close(self) -> None:
        """Append the final checkpoint and wait until everything is written."""
        self._record_checkpoint()
        self._queued_lines.put(None)
        self._thread.join()
        with suppress(OSError):
            self._file.close()
