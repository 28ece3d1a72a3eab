"""Running the commands of a recording on an instrument."""

from contextlib import suppress
from typing import Any

from oscmem.errors import OscmemError
from oscmem.events import Event
from oscmem.instrument import Instrument, snapshots
from oscmem.instrument.job_results import RecallResult
from oscmem.instrument.jobs import Job, SaveJob
from oscmem.instrument.seeding import FileAccess
from oscmem.osc.protocol import Command, parse_command
from oscmem.storage.state import Tree


class CommandPlayer:
    """Executes recorded commands at their times. It writes no file: saved snapshots stay in memory."""

    def __init__(self, instrument: Instrument) -> None:
        self.instrument = instrument
        self._saved_snapshots: dict[str, Tree] = {}
        self._started_job: tuple[Command, Job] | None = None

    def play_entry(self, entry: dict[str, Any]) -> list[Event]:
        """Advance to the time of one line of a recording, execute it, and return the resulting events."""
        instrument = self.instrument
        events = instrument.advance(entry["time"])
        if "do" in entry:
            with suppress(OscmemError):  # The server rejected it too.
                command = parse_command(entry["do"], entry["args"])
                instrument.apply_command(command, entry["lag"])
                if command.spec.plays_notes:
                    instrument.plan_next_phrase()
        elif "begin" in entry:
            self._started_job = None
            command = parse_command(entry["begin"], entry["args"])
            access = FileAccess(entry["library"], entry["remote"])
            self._started_job = command, instrument.create_job(command, access)
        elif "commit" in entry and self._started_job:
            self._commit_job(*self._started_job)
        return events + instrument.advance(instrument.time)

    def _commit_job(self, command: Command, job: Job) -> None:
        if isinstance(job, SaveJob):
            self._saved_snapshots[snapshots.parse_file_name(command.args)] = job.snapshot
        elif not command.spec.writes_file:
            snapshot = command.name == "recall" and self._saved_snapshots.get(
                snapshots.parse_file_name(command.args)
            )
            result = RecallResult(command=command, text="", snapshot=snapshot) if snapshot else job.run()
            self.instrument.commit_change(self.instrument.prepare_change(result))
