"""Background commands, run in order outside the timing thread."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from oscmem.errors import OscmemError
from oscmem.instrument import Instrument
from oscmem.instrument.job_messages import JobFailure
from oscmem.instrument.job_results import JobResult
from oscmem.instrument.jobs import Job
from oscmem.instrument.playback import PreparedChange
from oscmem.instrument.seeding import FileAccess
from oscmem.osc.command_table import Scheduling, StateScope
from oscmem.osc.protocol import Command
from oscmem.runtime import priorities
from oscmem.server.transport import Address
from oscmem.server.worker_client import WorkerClient

MAX_JOBS = 32
MAX_DEFERRED_COMMANDS = 1024
_TRANSPORT_KEY = "transport"


@dataclass
class QueuedJob:
    command: Command
    sender: Address | None
    access: FileAccess
    deferred_commands: dict[object, tuple[Command, Address | None]] = field(default_factory=dict)
    """Later commands that this job would undo, with their senders. They are applied when it ends."""
    is_started: bool = False

    @property
    def replaced_state(self) -> StateScope:
        spec = self.command.spec
        return spec.scope if spec.scheduling is Scheduling.BACKGROUND else StateScope.NETWORKS


class JobQueue:
    """A job starts only when the previous one has taken effect. All methods belong to the timing thread.

    `on_finished` receives each job with its result or failure. `record_entry` logs starts and commits.
    """

    def __init__(
        self,
        instrument: Instrument,
        before_commit: Callable[[JobResult], None],
        on_finished: Callable[[QueuedJob, JobResult | JobFailure], None],
        record_entry: Callable[..., None],
    ) -> None:
        instrument.job_outcome = None
        self._instrument, self._record_entry = instrument, record_entry
        self._before_commit, self._on_finished = before_commit, on_finished
        self.jobs: deque[QueuedJob] = deque()
        self._future: Future[PreparedChange] | None = None
        self._executor = priorities.create_helper_executor()
        self._worker = WorkerClient()

    @property
    def has_pending_writes(self) -> bool:
        return any(job.command.spec.writes_file for job in self.jobs)

    def add_job(self, job: QueuedJob) -> None:
        if len(self.jobs) == MAX_JOBS:
            raise OscmemError(f"background command queue is full (limit {MAX_JOBS}); retry after /done")
        self.jobs.append(job)
        self._start_next_job()

    def _start_next_job(self) -> None:
        if not self.jobs or self.jobs[0].is_started:
            return
        job, instrument = self.jobs[0], self._instrument
        job.is_started, command = True, job.command
        if instrument.classify_command(command) is not Scheduling.BACKGROUND:  # Its model is already loaded.
            job.deferred_commands = {None: (command, job.sender)} | job.deferred_commands
            instrument.job_outcome = JobResult(command=command, text=" ".join(map(str, command.args)))
            return
        library, is_remote = job.access
        self._record_entry(begin=command.path, args=command.args, library=library, remote=is_remote)
        try:
            self._future = self._executor.submit(self._run_job, instrument.create_job(command, job.access))
        except Exception as error:  # Otherwise the job would block the queue.
            instrument.job_outcome = JobFailure.from_exception(error)

    def _run_job(self, job: Job) -> PreparedChange:
        """Runs on the helper thread."""
        result = self._worker.run_job(job)
        with priorities.LONG_WORK_LOCK:
            return self._instrument.prepare_change(result)

    def defer_command(self, command: Command, sender: Address | None) -> bool:
        """Arrange to apply a foreground command after the last queued job that would undo it.

        Return True if it must wait for that job; otherwise the caller also applies it now.
        """
        spec = command.spec
        if spec.is_transport:
            for job in self.jobs:
                job.deferred_commands.pop(_TRANSPORT_KEY, None)
        conflicting_jobs = [job for job in self.jobs if job.replaced_state & spec.scope]
        if not conflicting_jobs or (spec.waits_for_jobs and not self._instrument.performance.is_idle):
            return False
        deferred_commands = conflicting_jobs[-1].deferred_commands
        key = _TRANSPORT_KEY if spec.is_transport else (command.path, tuple(command.args[:-1]))
        deferred_commands.pop(key, None)
        if len(deferred_commands) == MAX_DEFERRED_COMMANDS:
            raise OscmemError(
                f"deferred command queue is full (limit {MAX_DEFERRED_COMMANDS}); retry after /done"
            )
        deferred_commands[key] = command, sender
        return spec.waits_for_jobs or spec.depends_on_preset

    def poll_job(self) -> None:
        """Commit the running job if it is ready. Once it has taken effect or failed, start the next."""
        outcome: JobResult | JobFailure | None = None
        if self._future and self._future.done():
            future, self._future = self._future, None
            try:
                change = future.result()
                self._before_commit(change.result)
                self._record_entry(commit=True)
                self._instrument.commit_change(change)
            except Exception as error:
                outcome = JobFailure.from_exception(error)
            del future  # Its exception refers to this frame, and that cycle would keep the job's arrays.
        if self._instrument.job_outcome:
            outcome, self._instrument.job_outcome = self._instrument.job_outcome, None
        if outcome is not None:
            try:
                self._on_finished(self.jobs.popleft(), outcome)
            finally:
                self._start_next_job()
                if not self.jobs:
                    self._executor.submit(priorities.release_memory)

    def wait_for_job(self, timeout: float) -> None:
        """As `poll_job`, for shutdown: block for up to `timeout` seconds, and ignore `quantise`."""
        if self._future:
            wait([self._future], timeout)
        self._instrument.commit_pending_change()
        self.poll_job()

    def start_worker(self) -> None:
        """Start the worker process in the background, so that the first job does not wait for it."""
        self._executor.submit(self._worker.ensure_process)

    def close(self) -> None:
        """Abort the running job, if any."""
        self._worker.close()
        self._executor.shutdown(cancel_futures=True)
