"""Live input: pyo fills a ring buffer, which the main thread analyses between the server's messages."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
import soxr

from oscmem.analysis.transcription.pitch_frames import SAMPLE_RATE
from oscmem.microphone.meter import LEVEL_FIELD
from oscmem.microphone.tracker import InputTracker
from oscmem.osc.client import ServerConnection, ServerReply
from oscmem.runtime.processes import create_shutdown_event
from oscmem.storage.state import Array
from oscmem.synth import NoAudioError
from oscmem.synth.devices import open_input
from oscmem.synth.pyo_loader import pyo

POLL_TIMEOUT_SECONDS = 0.005
METER_INTERVAL_SECONDS = 0.1
DEVICE_TIMEOUT_SECONDS = 5.0
_RING_SECONDS = 4
_CLOCK_WINDOW_SECONDS = 0.1
"""About the age of an onset when it is detected. `ClockMap` would misdate notes for 2 s after a dropout."""


class AudioCapture:
    """Starts `pyo_server` and collects the sum of its input channels."""

    def __init__(self, pyo_server: Any, channel_count: int) -> None:
        self.start_time = 0.0
        """The `time.perf_counter` of the first sample, as if no buffer had been lost since."""
        self.last_block_time = time.perf_counter()
        self._sample_rate, self._block_size = pyo_server.getSamplingRate(), pyo_server.getBufferSize()
        self._captured_count = self._read_count = 0
        block_count = max(2, round(_CLOCK_WINDOW_SECONDS * self._sample_rate / self._block_size))
        self._clock_offsets: deque[float] = deque(maxlen=block_count)
        self._table = pyo.DataTable(int(_RING_SECONDS * self._sample_rate))
        self._ring = np.asarray(self._table.getBuffer())[: self._table.getSize(False)]
        self._writer = pyo.TableFill(pyo.Input(list(range(channel_count))).mix(1), self._table)
        # Higher qualities hold back 20 ms or more.
        self._resampler = soxr.ResampleStream(self._sample_rate, SAMPLE_RATE, 1, quality="LQ")
        pyo_server.setCallback(self._count_block)
        pyo_server.start()

    def _count_block(self) -> None:
        self._captured_count += self._block_size
        self.last_block_time = time.perf_counter()
        self._clock_offsets.append(self.last_block_time - self._captured_count / self._sample_rate)
        self.start_time = min(self._clock_offsets)  # A late callback only increases the offset.

    def read_samples(self) -> Array:
        """Return the samples since the last call, at `SAMPLE_RATE`."""
        position, captured_count = self._writer.getCurrentPos(), self._captured_count
        # The callback counts a block before the writer stores it.
        end = captured_count - (captured_count - position) % len(self._ring)
        samples = self._ring[np.arange(self._read_count, end) % len(self._ring)]
        self._read_count = end
        return self._resampler.resample_chunk(np.nan_to_num(samples).clip(-2, 2))


def listen_live(
    server_address: str, backend: str, device_query: str | None, print_line: Callable[[str], None]
) -> None:
    """Listen until stdin closes or a signal arrives. Follow it with `os._exit`; see `open_output`."""
    with (
        closing(ServerConnection(server_address, [("subscribe", 0, "ahead", "notes")])) as connection,
        open_input(backend, device_query) as (pyo_server, channel_count),
        closing(InputTracker(connection.send_requests)) as tracker,
    ):
        capture = AudioCapture(pyo_server, channel_count)
        shutdown, next_meter_time = create_shutdown_event(), 0.0
        print_line("ready")
        while not shutdown.is_set():
            for reply in connection.receive_replies(POLL_TIMEOUT_SECONDS):
                _handle_reply(reply, tracker)
            tracker.process_samples(capture.read_samples(), capture.start_time)
            now = time.perf_counter()
            if now - capture.last_block_time > DEVICE_TIMEOUT_SECONDS:
                raise NoAudioError("the audio input has stopped; reconnect it")
            if now >= next_meter_time:
                print_line(f"{LEVEL_FIELD} {tracker.pop_peak_level():.0f}")
                next_meter_time = now + METER_INTERVAL_SECONDS


def _handle_reply(reply: ServerReply, tracker: InputTracker) -> None:
    match reply.name, reply.args:
        case "note", [_, pitch, _, duration_ms]:
            tracker.echo_gate.add_band_note(reply.time, reply.time + duration_ms / 1000, pitch)
        case "off", []:
            tracker.echo_gate.end_band_notes(reply.time)
