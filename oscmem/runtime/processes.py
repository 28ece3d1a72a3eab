"""Child processes: starting and supervising them, and the child's side of shutdown.

Every child exits when its stdin closes, so none outlives its parent, even after `kill -9`.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TextIO

MIN_RESTART_DELAY_SECONDS = 1.0
MAX_RESTART_DELAY_SECONDS = 30.0
EXIT_TIMEOUT_SECONDS = 2.0
_READY_PREFIX = "ready"
_END_OF_TRANSMISSION = b"\x04"


def spawn_module(module: str, args: Sequence[str] = (), **environment: str) -> subprocess.Popen[bytes]:
    """Run `python -m module args` with piped stdin and stdout, and with `environment` added to the parent's.

    The child has its own process group, so Ctrl-C reaches only the parent, which stops its children in order.
    It stays in the parent's session: Linux divides CPU time by session first, which would cancel its `nice`.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *args],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def stop_process(process: subprocess.Popen[bytes]) -> None:
    """Close the stdin of `process` and wait for its exit; kill it after `EXIT_TIMEOUT_SECONDS`.

    The code that reads `process.stdout` closes that pipe.
    """
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()
    try:
        process.wait(EXIT_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def detach_stdin() -> int:
    """Move standard input to a new file descriptor, which is returned, and open the null device in its stead.

    On Windows, loading a DLL (numba, BLAS, pyo) queries the standard input handle, and that query blocks
    while another thread is reading from it. A thread that reads the returned descriptor blocks no import.
    """
    descriptor = os.dup(0)
    with open(os.devnull, "rb") as null_device:
        os.dup2(null_device.fileno(), 0)
    return descriptor


def silence_native_output() -> TextIO:
    """Redirect file descriptors 1 and 2, on which ALSA, JACK and pyo print, to the null device.

    Returns the original stdout. `sys.stderr` still writes to the original stderr.
    """
    stdout, sys.stderr = (os.fdopen(os.dup(descriptor), "w", 1, encoding="utf-8") for descriptor in (1, 2))
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null_descriptor, 1)
    os.dup2(null_descriptor, 2)
    return stdout


def watch_stdin(on_close: Callable[[], None]) -> None:
    """Call `on_close` on a new thread when standard input closes, as it does when the parent exits.

    An end-of-transmission byte counts as closing it. On Windows, sclang cannot close a child's pipe until the
    child has exited, so it writes that byte.
    """
    descriptor = detach_stdin()

    def wait_for_eof() -> None:
        # A buffered read would hold a lock that interpreter exit needs.
        while (data := os.read(descriptor, 4096)) and _END_OF_TRANSMISSION not in data:
            pass
        on_close()

    threading.Thread(target=wait_for_eof, daemon=True).start()


def create_shutdown_event() -> threading.Event:
    """Return an event that is set on SIGINT or SIGTERM, or when stdin closes. Main thread only."""
    shutdown = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: shutdown.set())
    watch_stdin(shutdown.set)
    return shutdown


class SupervisedProcess:
    """Runs `python -m oscmem.<name>`, which prints `ready [text]` or one line of error.

    `on_ready` receives the text, and `log_message` every other line. A process that has been ready once is
    restarted whenever it exits, with exponential backoff. Both callbacks run on the supervising thread.
    """

    def __init__(
        self,
        name: str,
        args: Sequence[str],
        log_message: Callable[[str], None],
        on_ready: Callable[[str], None],
    ) -> None:
        self._name, self._args, self._log_message, self._on_ready = name, args, log_message, on_ready
        self.startup_finished = threading.Event()
        """Set once the process is ready or has failed."""
        self._ready_line = ""
        self._restart_delay_seconds = MIN_RESTART_DELAY_SECONDS
        self._closing = threading.Event()
        self._lock = threading.Lock()
        self._process = spawn_module(f"oscmem.{name}", args)
        threading.Thread(target=self._supervise_process, daemon=True).start()

    def _supervise_process(self) -> None:
        while True:
            has_output = self._relay_output()
            stop_process(self._process)
            self.startup_finished.set()
            if self._closing.is_set():
                return
            if not self._ready_line:
                if not has_output:
                    self._log_message(f"the {self._name} process exited during startup; run oscmem doctor")
                return
            self._log_message(f"the {self._name} process exited; restarting it")
            self._closing.wait(self._restart_delay_seconds)
            with self._lock:
                if self._closing.is_set():
                    return
                self._process = spawn_module(f"oscmem.{self._name}", self._args)
            self._restart_delay_seconds = min(2 * self._restart_delay_seconds, MAX_RESTART_DELAY_SECONDS)

    def _relay_output(self) -> bool:
        """Pass stdout lines to the callbacks until end of file. Return whether there were any."""
        assert self._process.stdout
        has_output = False
        with self._process.stdout as output:
            for line in (raw_line.decode(errors="replace").strip() for raw_line in output):
                has_output = True
                if line.startswith(_READY_PREFIX):
                    if line != self._ready_line:
                        self._on_ready(line.removeprefix(_READY_PREFIX).strip())
                    self._ready_line, self._restart_delay_seconds = line, MIN_RESTART_DELAY_SECONDS
                else:
                    self._log_message(line)
                self.startup_finished.set()
        return has_output

    def close(self) -> None:
        with self._lock:
            self._closing.set()
        stop_process(self._process)
