"""The timing thread's loop.

Each iteration does one short task and then checks the clock, so no amount of input can delay a note.
"""

import math
import time
from collections import deque
from collections.abc import Callable

from oscmem.events import Event, Signal
from oscmem.instrument import Instrument
from oscmem.instrument.recorder import PerformanceRecorder
from oscmem.osc.protocol import Command, join_words
from oscmem.server.autosave import Autosave
from oscmem.server.dispatcher import CommandDispatcher
from oscmem.server.engine_driver import EngineDriver
from oscmem.server.error_reporter import ErrorReporter
from oscmem.server.event_queue import EventQueue
from oscmem.server.message_reader import MessageReader
from oscmem.server.transport import UdpTransport

TICK_SECONDS = 0.02
SUSPEND_THRESHOLD_SECONDS = 1.0
"""After a longer gap between ticks, as in system sleep, playback continues from where it was."""
_WORKER_START_TICK = 50
_TICKS_PER_RECORDING_MARK = 100
_SHUTDOWN_READ_SECONDS = 0.5
_REPEATED_INTERRUPT_SECONDS = 0.5
"""A launcher can forward the Ctrl-C that the terminal also delivers; closer interrupts count as one."""


class OscServer:
    """`log_message` receives lines for the user, and `on_events` each batch of events. Neither may block."""

    def __init__(
        self,
        instrument: Instrument,
        transport: UdpTransport,
        log_message: Callable[[str], None],
        on_events: Callable[[list[Event]], None],
        library_directory: str | None = None,
        recorder: PerformanceRecorder | None = None,
    ) -> None:
        self.instrument, self.transport = instrument, transport
        self.local_commands: deque[Command] = deque()
        """Commands from this process. Any thread may append."""
        self._errors = errors = ErrorReporter(instrument, transport, log_message)
        self._event_queue = event_queue = EventQueue(transport)
        self._autosave = Autosave(instrument, transport.port, log_message)
        self._driver = EngineDriver(instrument, event_queue, errors, on_events, recorder)
        self._dispatcher = CommandDispatcher(
            instrument, event_queue, self._driver, errors, self._autosave.mark_changed, library_directory
        )
        self._reader = MessageReader(transport, errors, self._dispatcher.schedule_command)
        self.extra_status = self._dispatcher.queries.extra_status
        """Further `/status` fields, from child processes. Any thread may set them."""
        self._tick_count = 0
        self._shutdown_time = math.inf
        self._is_aborted = False

    def run(self) -> None:
        """Serve until `request_shutdown` is called."""
        self._event_queue.origin = self._driver.next_tick_time = time.perf_counter()
        try:
            while self._shutdown_time == math.inf:
                try:
                    self._poll_once()
                except Exception as error:
                    self._errors.report_fault("the server", error)
            self._driver.close()
            self._finish_writes()
        finally:
            self._driver.close()
            self._autosave.close()
            self._dispatcher.job_queue.close()

    def request_shutdown(self, is_interrupt: bool = False) -> None:
        """End `run`. A later interrupt (Ctrl-C) abandons the queued writes. Safe in a signal handler."""
        now = time.perf_counter()
        self._shutdown_time = min(self._shutdown_time, now)
        self._is_aborted |= is_interrupt and now - self._shutdown_time > _REPEATED_INTERRUPT_SECONDS

    def _finish_writes(self) -> None:
        """Run the jobs up to the last one that writes a file, and report every write that is abandoned."""
        reader, job_queue, log_message = self._reader, self._dispatcher.job_queue, self._errors.log_message
        deadline = time.perf_counter() + _SHUTDOWN_READ_SECONDS
        while time.perf_counter() < deadline and (reader.messages or reader.read_packet(0.0)):
            if reader.messages:
                reader.handle_next_message()
        if job_queue.has_pending_writes:
            log_message("finishing the queued saves and captures; press Ctrl-C to abandon them")
        while job_queue.has_pending_writes and not self._is_aborted:
            job_queue.wait_for_job(TICK_SECONDS)
        commands = [job.command for job in job_queue.jobs]
        for command in commands + [each.command for each in self._dispatcher.scheduler.wall_clock_commands]:
            if command.spec.writes_file:
                text = join_words([command.path, *command.args])
                log_message(f"{text}: not written, because the server was shut down first")

    def _poll_once(self) -> None:
        event_queue, reader, dispatcher = self._event_queue, self._reader, self._dispatcher
        event_queue.send_due_events()
        now = time.perf_counter()
        if now >= self._driver.next_tick_time:
            self._run_tick(now)
        elif reader.messages:
            reader.handle_next_message()
        elif entry := dispatcher.scheduler.pop_wall_clock_command(now - event_queue.origin):
            dispatcher.dispatch_command(entry.command, entry.sender)
        elif dispatcher.queries.pending_replies:
            reader.read_packet(0.0)
            dispatcher.queries.send_next_packet()
        else:
            command_time = event_queue.origin + dispatcher.scheduler.next_wall_clock_time
            wake_time = min(self._driver.next_tick_time, event_queue.next_send_time, command_time)
            reader.read_packet(max(0.0, wake_time - now))

    def _run_tick(self, now: float) -> None:
        event_queue, driver, dispatcher = self._event_queue, self._driver, self._dispatcher
        if now - driver.next_tick_time > SUSPEND_THRESHOLD_SECONDS:
            event_queue.origin += now - driver.next_tick_time
        driver.next_tick_time = max(driver.next_tick_time + TICK_SECONDS, now + TICK_SECONDS / 2)
        self._tick_count += 1
        event_queue.send_heartbeat()
        driver.anticipate_cost()
        dispatcher.advance_engine()
        while self.local_commands:
            dispatcher.dispatch_command(self.local_commands.popleft(), None)
        dispatcher.job_queue.poll_job()
        self._errors.publish_deferred_errors()
        engine, subscribers = self.instrument.engine, self.transport.subscribers.values()
        if engine.running and any("signals" in subscriber.topics for subscriber in subscribers):
            driver.route_events([Signal(engine.time, engine.beat, "pulse", 0, engine.clock.output)])
        self._autosave.save_if_due(
            now, min(event_queue.next_send_time, driver.next_tick_time) - time.perf_counter()
        )
        if self._tick_count == _WORKER_START_TICK:
            dispatcher.job_queue.start_worker()
        if self._tick_count % _TICKS_PER_RECORDING_MARK == 0:
            driver.record_entry()
        # Leave time between ticks even under overload, so that a /stop is still read.
        driver.next_tick_time = max(driver.next_tick_time, time.perf_counter() + TICK_SECONDS / 10)
