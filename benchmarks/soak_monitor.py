"""The soak benchmark's log, and the subscriber that detects late events. Times are those of `time.time`."""

import re
import select
import socket
import struct
import sys
import threading
import time
from bisect import bisect_left
from collections import Counter, deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oscmem.events import Note, Off
from oscmem.osc import codec
from oscmem.osc.protocol import ADDRESS_PREFIX, join_words
from tests.support import LoopbackClient

_SO_TIMESTAMP, _TIMEVAL = 29, struct.Struct("ll")
"""Linux then reports when each packet arrived, so a stall of this process is not taken for the server's."""
_STATUS_INTERVAL_SECONDS = 0.5
_SCSYNTH_LATE_PATTERN = re.compile(r"late ([\d.]+)")
_CONTEXT_SECONDS = 0.6
_STEP_SECONDS = 0.02
"""A note this soon after the timetag of a `/step` is its answer, which has no lookahead."""
_OFF_SECONDS = 0.05
"""Whether a note this near an `/off` was heard cannot be decided from the arrival times."""


class SoakLog:
    """A text file with one line for each command and incident. Any thread may write."""

    def __init__(self, file):
        self._file, self._lock, self.start_time = file, threading.Lock(), time.time()
        self._entries = []

    def write_line(self, text, is_context=True):
        """With `is_context`, the line is also quoted in the incidents that follow it."""
        with self._lock:
            now = time.time()
            print(f"{now - self.start_time:9.3f} {text}", file=self._file, flush=True)
            if is_context:
                self._entries.append((now, text))

    def write_command(self, command):
        self.write_line(join_words(command)[:200], is_context=command[0] not in ("listen", "sustain"))

    def write_progress(self, text):
        """Write `text` to stderr too."""
        self.write_line(text, is_context=False)
        print(f"{time.time() - self.start_time:7.1f} s: {text}", file=sys.stderr, flush=True)

    def write_incident(self, text, context_seconds=_CONTEXT_SECONDS):
        now = time.time()
        entries = self._entries[bisect_left(self._entries, (now - context_seconds,)) :][-12:]
        context = "; ".join(f"{line[:60]} ({1000 * (at - now):.0f} ms)" for at, line in entries)
        self.write_progress(f"{text}, after: {context or 'no command'}")


class ReceivedNote(NamedTuple):
    arrival_time: float
    timetag: float
    key: tuple
    """Voice, pitch and velocity."""


class EventMonitor(threading.Thread):
    """An `ahead` subscriber. It also polls the number of events that the server and scsynth call late."""

    def __init__(self, server, log, hosts):
        super().__init__(daemon=True)
        self._schedstat_path = Path(f"/proc/{server.process.pid}/schedstat")
        self._thread_times_ms = deque(maxlen=3)
        self._hosts, self._line_counts = hosts, Counter()
        self._client, self._log, self._stop_event = LoopbackClient(server.port), log, threading.Event()
        self._client.socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
        self._client.send("subscribe", 0, "ahead", "notes", "beats")
        self.margins_ms, self.step_times, self.scsynth_late_ms = [], [], []
        self.server_late_count, self._initial_late_count = 0, None
        self._notes, self._off_times = [], []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._stop_event.set()
        self.join()
        self._client.socket.close()

    def run(self):
        receiver, status_time = self._client.socket, 0.0
        while not self._stop_event.is_set():
            if time.time() > status_time:
                status_time = time.time() + _STATUS_INTERVAL_SECONDS
                self._client.send("status")
                self._read_host_lines()
                self._read_thread_times()
            if select.select([receiver], [], [], 0.1)[0]:
                packet, [(_, _, timeval)], _, _ = receiver.recvmsg(65536, socket.CMSG_SPACE(_TIMEVAL.size))
                seconds, microseconds = _TIMEVAL.unpack(timeval)
                for message in codec.decode_packet(packet):
                    self._handle_message(message, seconds + microseconds / 1e6)

    def _read_thread_times(self):
        """Sample the timing thread's CPU time and its time in the run queue."""
        with suppress(OSError):
            self._thread_times_ms.append(np.array(self._schedstat_path.read_text().split()[:2], float) / 1e6)

    def _describe_thread_times(self):
        """A long wait means that the machine delayed the server. Neither time includes waits for the GIL."""
        if not self._thread_times_ms:
            return ""
        cpu_ms, wait_ms = self._thread_times_ms[-1] - self._thread_times_ms[0]
        return f" (in the last second its thread ran {cpu_ms:.0f} ms and waited {wait_ms:.0f} ms for a core)"

    def _read_host_lines(self):
        for host in self._hosts:
            lines = host.lines[self._line_counts[host] :]
            self._line_counts[host] += len(lines)
            matches = filter(None, map(_SCSYNTH_LATE_PATTERN.fullmatch, lines))
            if late_ms := [1000 * float(match[1]) for match in matches]:
                self.scsynth_late_ms += late_ms
                text = f"LATE in scsynth: {len(late_ms)} bundles, by up to {max(late_ms):.1f} ms"
                self._log.write_incident(text, 2 * _STATUS_INTERVAL_SECONDS)

    def _handle_message(self, message, arrival_time):
        name = message.address.removeprefix(ADDRESS_PREFIX)
        if name == "off":
            self._off_times.append(arrival_time)
        elif name == "status" and message.args[0] == "late":
            self._update_late_count(message.args[1])
        elif name in ("note", "beat"):
            if name == "note":
                self._notes.append(ReceivedNote(arrival_time, message.timetag, tuple(message.args[:3])))
            if name == "beat" or not self._is_after_step(message.timetag):
                self.margins_ms.append(margin_ms := 1000 * (message.timetag - arrival_time))
                if margin_ms < 0:
                    self._log.write_incident(f"LATE {name} {message.args[:2]} by {-margin_ms:.1f} ms")

    def _is_after_step(self, timetag):
        return any(-0.001 < timetag - step_time < _STEP_SECONDS for step_time in self.step_times[-8:])

    def _update_late_count(self, total_count):
        if self._initial_late_count is None:
            self._initial_late_count = total_count
        if increase := total_count - self._initial_late_count - self.server_late_count:
            self.server_late_count += increase
            text = f"LATE: the server counted {increase}{self._describe_thread_times()}"
            self._log.write_incident(text, 2 * _STATUS_INTERVAL_SECONDS)

    def compare_with_replay(self, events):
        """Return the counts of heard notes, of those missing in `events`, and of `events`' surplus notes.

        Only notes after the first `/off` count, because playback begins before this subscription.
        """
        off_times = [*self._off_times, np.inf]
        received = [note for note in self._notes if note.arrival_time > off_times[0]]
        heard = Counter(
            note.key
            for note in received
            if note.timetag < off_times[bisect_left(off_times, note.arrival_time)] - _OFF_SECONDS
        )
        start_index = next(index for index, event in enumerate(events) if type(event) is Off)
        replayed = Counter(
            (note.voice, float(np.float32(note.pitch)), note.velocity)
            for note in events[start_index:]
            if type(note) is Note
        )
        surplus = replayed - Counter(note.key for note in received)
        return heard.total(), (heard - replayed).total(), surplus.total()
