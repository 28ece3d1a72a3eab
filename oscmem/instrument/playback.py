"""A performance on a timeline: advancing it, and committing the results of jobs between its notes."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from oscmem.engine.engine import Engine
from oscmem.errors import OscmemError
from oscmem.events import Event, Note
from oscmem.files.seeds import WarningHandler
from oscmem.instrument.capture import CaptureBuffer
from oscmem.instrument.job_messages import JobFailure
from oscmem.instrument.job_results import (
    CommitFunction,
    JobResult,
    PresetResult,
    RecallResult,
)
from oscmem.instrument.performance import Performance
from oscmem.instrument.schedule import BAR_TOLERANCE
from oscmem.instrument.seeding import ProgressCallback
from oscmem.osc.protocol import Command
from oscmem.runtime.garbage_collection import pause_garbage_collection

MAX_SILENT_BEATS = 2048
"""How long `take(notes=...)` waits for a note of voice 1 before it raises an error."""
_BARS_PER_PROGRESS_UPDATE = 64
_MAX_UNCHECKED_ITEMS = 64
_MAX_NOTES_PER_ITEM = 128


class PreparedChange(NamedTuple):
    result: JobResult
    commit: CommitFunction


class Playback:
    """The base of `Instrument`. It outlives its `performance`, which a recall replaces."""

    def __init__(
        self,
        performance: Performance,
        input_paths: Iterable[str],
        controller_map: dict[int, str],
        warn: WarningHandler,
    ) -> None:
        self.performance, self.warn = performance, warn
        self.input_paths = set(input_paths)
        """Every preset and seed that has been read. No output may overwrite one."""
        self.controller_map = controller_map
        """MIDI controller number to control path, from the latest preset that had any."""
        self.time = 0.0
        """The time in seconds up to which events have been returned."""
        self.job_outcome: JobResult | JobFailure | None = None
        """The outcome of the last job that was committed. A server answers it and clears it."""
        self.capture_buffer = CaptureBuffer(performance.engine.settings.voices)
        self._pending_change: PreparedChange | None = None

    @property
    def engine(self) -> Engine:
        return self.performance.engine

    def apply_command(self, command: Command, lag_seconds: float = 0.0) -> None:
        """Submit an immediate or quantised command that was issued `lag_seconds` before `time`."""
        self.performance.submit_command(command, lag_seconds)

    def plan_next_phrase(self) -> None:
        """While stopped, plan the next phrase now, so that a later `/step` is answered without that delay."""
        if not self.engine.running:
            self.engine.conductor.plan_next_phrase()

    def advance(self, until: float, after_item: Callable[[], None] | None = None) -> list[Event]:
        """Return the events before `until`, in seconds. While stopped, only commands produce events.

        `after_item` is called after each pulse and step, so that a real-time caller can send what is due.
        """
        until = float(until)  # A numpy scalar would spread through the engine's beats.
        while self._reach_next_item(until):
            self.engine.process_item()
            if after_item:
                after_item()
        self.time = max(self.time, until)
        return self._pop_events()

    @pause_garbage_collection()
    def take(self, notes: int | None = None, bars: int | None = None) -> list[Event]:
        """Start if stopped, and return the events of the next `notes` notes of voice 1, or `bars` bars."""
        if (notes is None) == (bars is None):
            raise OscmemError("give either notes or bars")
        self.apply_command(Command("start"))
        excess_events: list[Event] = []
        if bars is not None:
            self._play_bars(bars)
        elif notes is not None:
            self.engine.melody_may_rest = False
            try:
                excess_events = self._play_notes(notes)
            finally:
                self.engine.melody_may_rest = True
        self.time = self.engine.time
        events = self._pop_events()
        self.engine.output_events += excess_events
        self._report_deferred_errors()
        return events

    @pause_garbage_collection()
    def piece(self, bars: int, progress: ProgressCallback = lambda done, total: None) -> list[Event]:
        """As `take(bars=bars)`, but the form ends on the last bar. A chart is rounded to whole choruses."""
        self.apply_command(Command("start"))
        conductor = self.engine.conductor
        bars = conductor.plan_piece(math.floor(conductor.next_bar_position + BAR_TOLERANCE), bars)
        events = []
        for played_bars in range(0, bars, _BARS_PER_PROGRESS_UPDATE):
            events += self.take(bars=min(_BARS_PER_PROGRESS_UPDATE, bars - played_bars))
            progress(played_bars, bars)
            if not self.engine.running:  # The preset has cued an earlier ending.
                break
        self.engine.flush_pending_events()
        return events + self._pop_events()

    def _play_bars(self, bar_count: int) -> None:
        end_bar = math.floor(self.engine.conductor.next_bar_position + BAR_TOLERANCE) + bar_count
        while self._reach_next_item(math.inf):
            engine = self.performance.engine
            is_complete = engine.at_pulse and engine.conductor.next_bar_position >= end_bar - BAR_TOLERANCE
            if is_complete and not engine.conductor.is_at_end:
                return
            engine.process_item()

    def _play_notes(self, note_count: int) -> list[Event]:
        """Play `note_count` notes of voice 1. If that splits a chord, remove and return the excess events."""
        event_index, last_note_beat = 0, self.engine.conductor.next_beat
        while self._reach_next_item(math.inf):
            engine = self.performance.engine
            events, first_voice = engine.output_events, engine.voices[0]
            for event in events[event_index:]:
                if type(event) is Note and event.voice == 1:
                    note_count, last_note_beat = note_count - 1, event.beat
                    if note_count < 0:
                        events[event_index:], excess_events = [], events[event_index:]
                        return excess_events
                event_index += 1
            if not note_count and engine.next_beat >= first_voice.next_beat:
                return []
            if first_voice.next_beat > last_note_beat + MAX_SILENT_BEATS:
                raise OscmemError("voice 1 is silent, so it has no notes to count; ask for bars instead")
            engine.process_item()
            # This many items cannot exceed `note_count`, so they need no counting in between.
            for _ in range(min(_MAX_UNCHECKED_ITEMS, note_count // _MAX_NOTES_PER_ITEM - 1)):
                if self._reach_next_item(math.inf):
                    self.performance.engine.process_item()
        return []

    def _reach_next_item(self, until: float) -> bool:
        """Run the clock to the next note or pulse before `until`, and execute the commands due there."""
        if until == math.inf and not self.performance.engine.running:
            return False
        while (performance := self.performance).engine.advance_to_next_item(until):
            if not performance.engine.at_pulse:
                return True
            if self._pending_change and (
                performance.engine.conductor.at_bar_line
                or (performance.is_at_quantise_boundary and not self._waits_for_host_bar)
            ):
                self.commit_pending_change()
            elif (
                not (performance.quantised_commands or performance.schedule.has_changes)
                or not performance.execute_due_commands()
            ):
                return True
        if not (self.performance.is_quantising or self._waits_for_host_bar):
            self.commit_pending_change()
        return False

    @property
    def _waits_for_host_bar(self) -> bool:
        """Whether the pending change is a recall, which must not move the bar lines of a host that leads."""
        change, engine = self._pending_change, self.engine
        is_recall = change is not None and isinstance(change.result, RecallResult)
        return is_recall and engine.running and engine.clock.is_following_host

    def _pop_events(self) -> list[Event]:
        events, self.engine.output_events = self.engine.output_events, []
        self.capture_buffer.add_events(events)
        return events

    def _report_deferred_errors(self) -> None:
        while self.performance.deferred_errors:
            self.warn(": ".join(self.performance.deferred_errors.pop(0)))

    def commit_change(self, change: PreparedChange) -> None:
        """Make `change` take effect now, or at the beat or bar that `quantise` selects."""
        self._pending_change = change
        must_wait = self.performance.is_quantising or self._waits_for_host_bar
        if not must_wait or change.result.command.spec.writes_file:
            self.commit_pending_change()

    def commit_pending_change(self) -> None:
        """Make a change that waits for a beat or bar take effect now."""
        change, self._pending_change = self._pending_change, None
        if not change:
            return
        result = self.job_outcome = change.result
        self.input_paths.update(result.input_paths)
        if isinstance(result, PresetResult) and result.controller_map:
            self.controller_map = dict(result.controller_map)
        try:
            self.performance = change.commit(self.performance) or self.performance
        except Exception as error:
            self.job_outcome = JobFailure.from_exception(error)
            self.engine.faults.report_error(f"the command {result.command.path}", error, self.time)
