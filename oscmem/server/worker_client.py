"""The server's end of the pipe to the worker process."""

import subprocess
import threading

from oscmem.errors import OscmemError
from oscmem.instrument.job_messages import JobFailure, JobMessage
from oscmem.instrument.job_results import JobResult
from oscmem.instrument.jobs import Job
from oscmem.runtime.processes import spawn_module, stop_process
from oscmem.server import worker

JOB_TIMEOUT_SECONDS = 600


class WorkerClient:
    """Starts the worker on demand, and again after it has exited. `close` is safe from any thread."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def ensure_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise OscmemError("the server is shutting down")
            if self._process is None or self._process.poll() is not None:
                self._kill_process()
                # With one arena per thread, glibc would not return all the memory that a job frees.
                self._process = spawn_module(worker.__name__, MALLOC_ARENA_MAX="1")
            return self._process

    def run_job(self, job: Job) -> JobResult:
        """Block until the worker has run `job`. Raise OscmemError if it fails or times out."""
        # A killed worker counts as running until its last thread has exited, so the first can be dead.
        result = self._exchange_messages(job) or self._exchange_messages(job)
        if result is None:
            raise OscmemError("the worker process exited before the job; nothing has changed")
        if isinstance(result, JobFailure):
            raise OscmemError(result.text)
        assert isinstance(result, JobResult)
        return result

    def _exchange_messages(self, job: Job) -> JobMessage | None:
        """Return the worker's answer, or None if it exits without having begun `job`."""
        process, has_begun = self.ensure_process(), False
        assert process.stdin and process.stdout
        timeout_timer = threading.Timer(JOB_TIMEOUT_SECONDS, process.kill)
        timeout_timer.start()
        try:
            worker.write_message(job, process.stdin)
            has_begun = process.stdout.read(1) == worker.ACKNOWLEDGEMENT
            return worker.read_message(process.stdout)
        except OSError, EOFError, ValueError:  # ValueError: `close` has closed the pipes.
            stop_process(process)
            return (
                JobFailure("the worker process exited during the job; nothing has changed")
                if has_begun
                else None
            )
        finally:
            timeout_timer.cancel()

    def _kill_process(self) -> None:
        if self._process and self._process.stdout:
            self._process.kill()
            stop_process(self._process)
            self._process.stdout.close()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._kill_process()
