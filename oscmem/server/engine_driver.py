"""Keeps the engine ahead of the wall clock, and routes its events to the subscribers and the recording."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from oscmem.engine.settings import Settings
from oscmem.events import Event, Off
from oscmem.instrument import Instrument
from oscmem.instrument.recorder import PerformanceRecorder
from oscmem.osc.protocol import Command
from oscmem.server.error_reporter import ErrorReporter
from oscmem.server.event_queue import EventQueue
from oscmem.server.lookahead import AdaptiveLookahead, estimate_beat_seconds
from oscmem.server.transport import encode_reply

FAULT_WINDOW_SECONDS = 5.0
"""An internal error that stops the engine again within this time gets the next, stronger recovery."""
STEP_TIMEOUT_SECONDS = 0.008
_MIN_INCREASE_SECONDS = 0.001
"""A smaller increase of the lookahead only restores its decay since the last tick."""
_SLICE_SECONDS = 0.025
"""A longer advance is divided, so that expensive notes do not delay the earlier ones."""
_RECOVERIES = ("skipping to the next bar", "restarting the piece", "stopping")


class EngineDriver:
    def __init__(
        self,
        instrument: Instrument,
        event_queue: EventQueue,
        errors: ErrorReporter,
        on_events: Callable[[list[Event]], None],
        recorder: PerformanceRecorder | None,
    ) -> None:
        self._instrument, self._event_queue, self._errors = instrument, event_queue, errors
        self._on_events, self._recorder = on_events, recorder
        instrument.performance.step_timeout_seconds = STEP_TIMEOUT_SECONDS
        self._adaptive_lookahead = AdaptiveLookahead()
        self.next_tick_time = 0.0
        """The wall time at which the server will next advance the engine."""
        self.is_closed = False
        self._recovery_index, self._last_fault_time = 0, -math.inf

    @property
    def horizon(self) -> float:
        """The engine time up to which events must have been generated now."""
        if self._instrument.engine.running:
            return self.playback_horizon
        return self._event_queue.get_engine_time() + self._lookahead_seconds

    @property
    def playback_horizon(self) -> float:
        """The lookahead past the next tick, or past the present if that tick is overdue."""
        wall_time = max(self.next_tick_time, time.perf_counter())
        return wall_time - self._event_queue.origin + self._lookahead_seconds

    @property
    def _lookahead_seconds(self) -> float:
        lookahead_ms = self._instrument.engine.settings.shared["lookahead"]
        return lookahead_ms / 1000 + self._adaptive_lookahead.extra_seconds

    def advance_engine(self, until: float) -> None:
        """Generate and queue the events before the engine time `until`."""
        instrument, cost_seconds = self._instrument, 0.0
        while not self.is_closed:
            slice_end, start_cpu_time = min(until, instrument.time + _SLICE_SECONDS), time.thread_time()
            self.route_events(self._generate_events(slice_end))
            cost_seconds = max(cost_seconds, time.thread_time() - start_cpu_time)
            self._event_queue.send_due_events()
            if slice_end == until:
                break
        self._adaptive_lookahead.record_cost(cost_seconds, time.perf_counter())

    def anticipate_cost(self, commands: Sequence[Command] = (), settings: Settings | None = None) -> bool:
        """Raise the lookahead for the music after `commands`, applied to `settings` (default: the current).

        Return whether it has risen. The engine must then advance before the change, to gain that margin.
        """
        performance, lookahead = self._instrument.performance, self._adaptive_lookahead
        commands = [*performance.list_upcoming_commands(), *commands]
        cost_seconds = estimate_beat_seconds(settings or performance.engine.settings, commands)
        previous_seconds = lookahead.extra_seconds
        lookahead.record_cost(cost_seconds, time.perf_counter())
        return lookahead.extra_seconds > previous_seconds + _MIN_INCREASE_SECONDS

    def flush_events(self) -> list[Event]:
        """Route and return the events of the command that was just applied. Those already due are sent."""
        events = self._generate_events(self._instrument.time)
        self.route_events(events, self._event_queue.get_engine_time())
        return events

    def _generate_events(self, until: float) -> list[Event]:
        try:
            return self._instrument.advance(until, self._event_queue.send_due_events)
        except Exception as error:  # The engine has handled those of its voices, planner and listener.
            self._recover_from_fault(error)
            self._instrument.time = max(self._instrument.time, until)
            return []

    def _recover_from_fault(self, error: Exception) -> None:
        now, performance = time.perf_counter(), self._instrument.performance
        is_repeated, self._last_fault_time = now - self._last_fault_time < FAULT_WINDOW_SECONDS, now
        self._recovery_index = index = self._recovery_index + 1 if is_repeated else 0
        if index < len(_RECOVERIES):
            self._errors.publish_fault(f"internal error in the engine, {_RECOVERIES[index]}: {error!r}")
        with suppress(Exception):  # The error then recurs, and the next recovery is tried.
            if index == 0:
                performance.skip_to_next_bar()
            else:
                lag_seconds = performance.engine.time - self._event_queue.get_engine_time()
                performance.execute_command(Command("reset" if index == 1 else "stop"), lag_seconds)

    def route_events(self, events: list[Event], immediate_until: float = -math.inf) -> None:
        """Queue and record `events`. Those up to the engine time `immediate_until` are sent at once."""
        if events and not self.is_closed:
            self._event_queue.pulse_beats = self._instrument.metre.pulse_beats
            self._event_queue.add_events(events, self._lookahead_seconds, immediate_until)
            self._on_events(events)
            if self._recorder:
                self._recorder.record_events(events)

    def record_entry(self, **entry: Any) -> None:
        """Add a command, or with no arguments a time mark, to the recording."""
        if self._recorder:
            self._recorder.record_entry(time=self._instrument.time, **entry)

    def close(self) -> None:
        """Release all notes. Later events are neither sent nor recorded."""
        if not self.is_closed:
            self.is_closed, now = True, self._event_queue.get_engine_time()
            self._event_queue.transport.publish_packet(encode_reply("off"), None)
            self.record_entry(do="stop", args=[], lag=max(0.0, self._instrument.time - now))
            if self._recorder:
                self._recorder.record_events([Off(now, self._instrument.engine.beat)])
