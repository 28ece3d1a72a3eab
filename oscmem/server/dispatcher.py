"""Runs each command when its timetag and its scheduling class say so."""

import time
from collections.abc import Callable

from oscmem.events import Note
from oscmem.instrument import Instrument
from oscmem.instrument.job_messages import JobFailure
from oscmem.instrument.job_results import JobResult
from oscmem.instrument.seeding import FileAccess
from oscmem.osc.command_table import Scheduling
from oscmem.osc.protocol import Command
from oscmem.server.engine_driver import EngineDriver
from oscmem.server.error_reporter import ErrorReporter
from oscmem.server.event_queue import EventQueue
from oscmem.server.job_queue import JobQueue, QueuedJob
from oscmem.server.queries import QueryHandlers
from oscmem.server.scheduled_commands import CommandScheduler
from oscmem.server.transport import Address, Subscriber, encode_reply, sanitise_text

_MAX_TIMETAG_AGE_SECONDS = 1.0


class CommandDispatcher:
    """`on_change` is called after each command that can have changed the instrument."""

    def __init__(
        self,
        instrument: Instrument,
        event_queue: EventQueue,
        driver: EngineDriver,
        errors: ErrorReporter,
        on_change: Callable[[], None],
        library_directory: str | None,
    ) -> None:
        self._instrument, self._event_queue, self._transport = instrument, event_queue, event_queue.transport
        self._driver, self._errors, self._on_change = driver, errors, on_change
        self._library_directory = library_directory
        self.scheduler = CommandScheduler()
        self.job_queue = JobQueue(instrument, self._prepare_commit, self._finish_job, driver.record_entry)
        self.queries = QueryHandlers(instrument, event_queue, self.job_queue, errors.send_error)

    def advance_engine(self) -> None:
        """Advance the engine to its horizon, applying the timetagged commands that are due before it."""
        driver = self._driver
        horizon = driver.playback_horizon
        while not driver.is_closed and (entry := self.scheduler.pop_engine_command(horizon)):
            driver.advance_engine(entry.time)
            self.dispatch_command(entry.command, entry.sender, entry.time, is_scheduled=True)
        driver.advance_engine(min(horizon, driver.horizon))

    def schedule_command(self, command: Command, sender: Address, timetag: float | None) -> None:
        """Dispatch `command` now, or keep it until `timetag`, which is in seconds of `time.time`."""
        now, delay = self._event_queue.get_engine_time(), timetag - time.time() if timetag else 0.0
        scheduling = self._classify_command(command)
        is_for_engine = scheduling in (Scheduling.IMMEDIATE, Scheduling.QUANTISED)
        if delay <= 0 or (is_for_engine and now + delay <= self._instrument.time):
            uses_timetag = command.spec.uses_timetag and delay > -_MAX_TIMETAG_AGE_SECONDS
            self.dispatch_command(command, sender, now + delay * uses_timetag, scheduling)
        else:
            self.scheduler.add_command(command, sender, now, delay, is_for_engine)
            self.advance_engine()

    def _classify_command(self, command: Command) -> Scheduling:
        if self.job_queue.jobs and command.spec.selects_model:
            return Scheduling.BACKGROUND
        return self._instrument.classify_command(command)

    def dispatch_command(
        self,
        command: Command,
        sender: Address | None,
        issue_time: float | None = None,
        scheduling: Scheduling | None = None,
        is_scheduled: bool = False,
    ) -> None:
        """Run `command` as of the engine time `issue_time` (default: now), and report any error to `sender`.

        Without `scheduling` it is classified here: the loaded models can change while a command waits.
        """
        try:
            match scheduling or self._classify_command(command):
                case Scheduling.QUERY:
                    assert sender
                    self.queries.handle_query(command, sender)
                case Scheduling.BACKGROUND:
                    is_remote = bool(sender and self._transport.is_remote(sender[0]))
                    access = FileAccess(self._library_directory, is_remote)
                    self.job_queue.add_job(QueuedJob(command, sender, access))
                case _:
                    if not self.job_queue.defer_command(command, sender):
                        self._apply_command(command, sender, issue_time, is_scheduled)
        except Exception as error:
            self._errors.send_error(command.path, error, sender)

    def _apply_command(
        self,
        command: Command,
        sender: Address | None,
        issue_time: float | None = None,
        is_scheduled: bool = False,
    ) -> None:
        instrument, driver = self._instrument, self._driver
        now, was_running = self._event_queue.get_engine_time(), instrument.engine.running
        if not is_scheduled:
            if driver.anticipate_cost([command]):
                self.advance_engine()
            if not was_running:
                driver.advance_engine(driver.horizon)
        lag_seconds = max(0.0, instrument.time - (now if issue_time is None else issue_time))
        driver.record_entry(do=command.path, args=command.args, lag=lag_seconds)
        instrument.apply_command(command, lag_seconds)
        events = driver.flush_events()
        if command.spec.plays_notes and not driver.is_closed:
            if sender and self._transport.get_reply_address(sender) not in self._transport.subscribers:
                notes = [event for event in events if type(event) is Note]
                self._event_queue.send_events(notes, {sender: Subscriber(False, frozenset(["notes"]))})
            instrument.plan_next_phrase()
        if instrument.engine.running and not was_running and not is_scheduled:
            self.advance_engine()
        self._on_change()

    def _prepare_commit(self, result: JobResult) -> None:
        settings = result.predict_settings(self._instrument.engine.settings)
        if self._driver.anticipate_cost([result.command], settings):
            self.advance_engine()

    def _finish_job(self, job: QueuedJob, outcome: JobResult | JobFailure) -> None:
        """Send `/done` or `/error`, and apply the commands that were deferred until after `job`."""
        path, is_failure = job.command.path, isinstance(outcome, JobFailure)
        warnings = [] if isinstance(outcome, JobFailure) else outcome.warnings
        for line in [outcome.text] if is_failure else warnings:
            self._errors.log_message(f"{path}: {line}")
        if job.sender:
            text = sanitise_text("; ".join([outcome.text, *warnings]))
            self._transport.send_reply(
                encode_reply("error" if is_failure else "done", path, text), job.sender
            )
        for command, sender in job.deferred_commands.values():
            try:
                if self._instrument.classify_command(command) is Scheduling.BACKGROUND:  # Its model is gone.
                    self.dispatch_command(command, sender, scheduling=Scheduling.BACKGROUND)
                else:
                    self._apply_command(command, sender)
            except Exception as error:
                self._errors.send_error(command.path, error, sender)
            self.advance_engine()  # Many deferred commands can take longer than the lookahead.
        self.advance_engine()
        self._on_change()
