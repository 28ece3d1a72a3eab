"""A real `OscServer` in simulated time: no socket is read, no thread runs a job, and nothing waits."""

import heapq
import math
import sys
from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack, closing
from itertools import count
from unittest.mock import patch

from oscmem.instrument.recorder import PerformanceRecorder
from oscmem.osc import codec
from oscmem.osc.protocol import ADDRESS_PREFIX
from oscmem.server import job_queue
from oscmem.server.autosave import Autosave
from oscmem.server.server import OscServer
from oscmem.server.transport import UdpTransport
from tests.support import ReceivedMessage

JOB_SECONDS = 0.2
_CLIENT_ADDRESS = ("127.0.0.1", 9)
_EPOCH_SECONDS = 1e9
_CLOCK_READ_SECONDS = 1e-5
"""Each reading advances the clock, so that a busy wait ends."""


class SimulatedClock:
    """The functions of the `time` module that the server calls. Computation takes no time."""

    def __init__(self):
        self.now = self.wall_offset = 0.0

    def perf_counter(self):
        self.now += _CLOCK_READ_SECONDS
        return self.now

    def time(self):
        return _EPOCH_SECONDS + self.wall_offset + self.perf_counter()

    def thread_time(self):
        return 0.0


class _InProcessWorker:
    def run_job(self, job):
        return job.run()

    def ensure_process(self):
        pass

    def close(self):
        pass


class Simulation(UdpTransport):
    """The server's transport and its helper executor.

    `script` yields (time, command) or (time, command, timetag) in order of time, which is in seconds.
    """

    def __init__(self, instrument, script, clock=None):
        super().__init__("127.0.0.1", 0)
        self.instrument, self.clock = instrument, clock or SimulatedClock()
        self.messages, self.log_lines = [], []
        """What the server has sent, with timetags in simulated seconds, and what it has printed."""
        self._script, self._packets = iter(script), deque()
        self._next_entry = next(self._script)
        self._tasks, self._task_numbers = [], count()

    def run(self, recording_path=None, worker_class=_InProcessWorker):
        """Serve until the script ends. Autosaves are prepared, but not written."""
        with self.socket, ExitStack() as stack:
            for name, module in list(sys.modules.items()):
                if name.startswith("oscmem.server.") and "time" in vars(module):
                    stack.enter_context(patch.object(module, "time", self.clock))
            stack.enter_context(patch.object(Autosave, "_write_snapshot", lambda *_: None))
            recorder = recording_path and stack.enter_context(
                closing(PerformanceRecorder(recording_path, self.instrument, self.log_lines.append))
            )
            with (
                patch.object(job_queue, "WorkerClient", worker_class),
                patch.object(job_queue.priorities, "create_helper_executor", lambda: self),
            ):
                self.server = OscServer(self.instrument, self, self.log_lines.append, len, None, recorder)
            stack.enter_context(patch.object(job_queue, "wait", lambda *_: self._run_tasks(math.inf)))
            self.server.run()
        return self

    def select_messages(self, name):
        return [message for message in self.messages if message.name == name]

    def wait_for_packet(self, timeout):
        self._run_tasks(self.clock.now)
        if not self._next_entry:
            self.server.request_shutdown()
            return False
        due_time, (path, *args), *timetags = self._next_entry
        self.clock.now = max(self.clock.now, min(due_time, self.clock.now + timeout))
        if due_time <= self.clock.now:
            packet = codec.encode_message(ADDRESS_PREFIX + path, args)
            self._packets.append(
                codec.encode_bundle([packet], _EPOCH_SECONDS + timetags[0]) if timetags else packet
            )
            self._next_entry = next(self._script, None)
        return bool(self._packets)

    def receive_packet(self):
        return self._packets.popleft(), _CLIENT_ADDRESS

    def send_packet(self, packet, address):
        for path, args, timetag in codec.decode_packet(packet):
            name = path.removeprefix(ADDRESS_PREFIX)
            self.messages.append(
                ReceivedMessage(name, args, timetag and timetag - _EPOCH_SECONDS, self.clock.now)
            )

    def submit(self, function, *args):
        task = self.clock.now + JOB_SECONDS, next(self._task_numbers), (future := Future()), function, args
        heapq.heappush(self._tasks, task)
        return future

    def _run_tasks(self, until):
        while self._tasks and self._tasks[0][0] <= until:
            _, _, future, function, args = heapq.heappop(self._tasks)
            try:
                future.set_result(function(*args))
            except Exception as error:
                future.set_exception(error)

    def shutdown(self, cancel_futures=False):
        self._tasks.clear()


def generate_random_script(commands, seconds, commands_per_second=20, job_interval_seconds=2.0):
    """Return a script of a live player, foreground commands and jobs. `commands` is a `RandomCommands`."""

    def accumulate_waits(entries):
        time = 0.0
        for wait_seconds, command in entries:
            if (time := time + wait_seconds) > seconds:
                return
            yield time, command

    def repeat_randomly(choose_command, rate):
        while True:
            yield commands.expovariate(rate), choose_command()

    streams = (
        commands.generate_player_commands(),
        repeat_randomly(commands.choose_foreground_command, commands_per_second),
        repeat_randomly(commands.choose_background_command, 1 / job_interval_seconds),
    )
    return heapq.merge(*map(accumulate_waits, streams), key=lambda entry: entry[0])
