"""The worker process. It reads jobs from stdin and writes their results to stdout.

Each message is an 8-byte big-endian length followed by a packed tree. The worker writes
`ACKNOWLEDGEMENT` when it begins a job.
"""

import io
import os
import threading
from queue import SimpleQueue
from typing import IO, cast

from oscmem.instrument.job_messages import JobFailure, JobMessage
from oscmem.runtime import priorities
from oscmem.runtime.processes import detach_stdin
from oscmem.storage.archive import pack_tree, unpack_tree
lazy from oscmem.instrument.jobs import Job

ACKNOWLEDGEMENT = b"\x06"
_LENGTH_BYTES = 8


class _ChunkBuffer(list[bytes]):
    """A write-only in-memory file that is never copied as it grows."""

    def write(self, data: bytes) -> int:
        self.append(data)
        return len(data)

    def flush(self) -> None:
        pass


def write_message(message: JobMessage, pipe: IO[bytes]) -> None:
    chunks = _ChunkBuffer()
    pack_tree(message.to_tree(), cast(IO[bytes], chunks))
    pipe.write(sum(map(len, chunks)).to_bytes(_LENGTH_BYTES))
    pipe.writelines(chunks)
    pipe.flush()


def read_message(pipe: IO[bytes]) -> JobMessage:
    """Block until a whole message has arrived. Raise EOFError if the pipe closes first."""
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    data = pipe.read(length)
    if not length or len(data) < length:
        raise EOFError
    return JobMessage.from_tree(unpack_tree(io.BytesIO(data)))


def _read_jobs(pipe: IO[bytes], jobs: SimpleQueue[Job]) -> None:
    """Runs on its own thread, so that the worker exits with the server even during a job."""
    try:
        while True:
            jobs.put(cast(Job, read_message(pipe)))
    finally:
        os._exit(0)


def _run_job(job: Job) -> JobMessage:
    try:
        return job.run()
    except Exception as error:
        return JobFailure.from_exception(error)


def main() -> None:
    job_pipe, result_pipe = os.fdopen(detach_stdin(), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Output that a library prints must not corrupt the results.
    priorities.lower_process_priority()
    jobs = SimpleQueue[Job]()  # Imports the engine: after the redirection, and before the thread starts.
    threading.Thread(target=_read_jobs, args=(job_pipe, jobs), daemon=True).start()
    while True:
        job = jobs.get()
        result_pipe.write(ACKNOWLEDGEMENT)
        result_pipe.flush()
        write_message(_run_job(job), result_pipe)
        del job
        priorities.release_memory()


if __name__ == "__main__":
    main()
