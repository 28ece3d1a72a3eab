"""Periodic snapshots of a running server, for `--resume` and for recovery after a crash."""

import math
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime

from oscmem.errors import OscmemError
from oscmem.instrument import Instrument, snapshots
from oscmem.runtime import priorities
from oscmem.storage.atomic import FileInUseError, remove_stale_files
from oscmem.storage.state import Tree

AUTOSAVE_PREFIX = "autosave-"
AFTER_CHANGE_SECONDS = 2.0
PLAYING_INTERVAL_SECONDS = 10.0
_CAPTURE_SECONDS = 0.008
"""The gap between events that copying the state needs."""
_MAX_CAPTURE_DELAY_SECONDS = 1.0
_INTERVAL_PER_SAVE_TIME = 100
"""Saves are this many times their own duration apart, so that a large style does not saturate the disk."""
_MAX_INTERVAL_SECONDS = 60.0


class Autosave:
    """Writes `autosave-PORT`, and keeps the previous run's last save as `autosave-PORT.previous`.

    A marker file exists from the first save until a clean exit. If a launch finds it, the autosave is copied
    to `crashed-PORT-DATE`, which is never overwritten. Call the methods from the timing thread.
    """

    def __init__(self, instrument: Instrument, port: int, warn: Callable[[str], None]) -> None:
        self._instrument, self._port, self._warn = instrument, port, warn
        self._name = f"{AUTOSAVE_PREFIX}{port}"
        self._path = snapshots.get_snapshot_path(self._name)
        self._marker_path = self._path.with_name(f".{self._name}.running")
        self._executor = priorities.create_helper_executor()
        self._pending_save: Future[None] | None = None
        self._last_state: Tree | None = None
        """Released just before the next copy, which then reuses its memory pages instead of faulting."""
        self._due_time, self._earliest_time = math.inf, 0.0
        self._has_warned = False
        self._rescued_error: FileInUseError | None = None
        self._is_previous_run_kept = False
        self._executor.submit(self._run_reporting_errors, self._keep_previous_run)
        if instrument.engine.running:
            self.mark_changed()

    def _keep_previous_run(self) -> None:
        remove_stale_files(self._path.parent)
        if self._marker_path.exists() and self._path.exists():
            saved_at = datetime.fromtimestamp(self._path.stat().st_mtime)
            crash_name = f"crashed-{self._port}-{saved_at:%Y-%m-%d_%H-%M-%S}"
            snapshots.copy_snapshot(self._name, crash_name)
            self._marker_path.unlink()
            self._warn(f"the last run did not exit cleanly; its state is kept as the snapshot {crash_name}")
        snapshots.copy_snapshot(self._name, self._name + snapshots.BACKUP_SUFFIX)
        self._is_previous_run_kept = True

    def mark_changed(self) -> None:
        """Schedule a save for a change that has just been made."""
        self._due_time = min(self._due_time, time.perf_counter() + AFTER_CHANGE_SECONDS)

    def save_if_due(self, now: float, idle_seconds: float) -> None:
        """Start a save if one is due. `idle_seconds` is the time until the next event."""
        delay = 0.0 if idle_seconds > _CAPTURE_SECONDS else _MAX_CAPTURE_DELAY_SECONDS
        if now < max(self._due_time, self._earliest_time) + delay:
            return
        if self._pending_save is None or self._pending_save.done():
            self._due_time = now + PLAYING_INTERVAL_SECONDS if self._instrument.engine.running else math.inf
            self._start_save()

    def _start_save(self) -> None:
        self._last_state = None
        snapshot: Tree = self._instrument.performance.create_snapshot() | {
            "preset": str(self._instrument.preset.path)
        }
        self._last_state = snapshot["state"]
        self._pending_save = self._executor.submit(self._run_reporting_errors, self._write_snapshot, snapshot)

    def _write_snapshot(self, snapshot: Tree) -> None:
        if not self._is_previous_run_kept:
            self._keep_previous_run()
        start_time = time.perf_counter()
        try:
            snapshots.write_snapshot(self._name, snapshot, keep_backup=False)
        except FileInUseError as error:
            if self._rescued_error:  # Keep only the newest, however long the file stays locked.
                self._rescued_error.rescued_path.unlink(missing_ok=True)
            self._rescued_error = error
            raise
        finally:
            interval = _INTERVAL_PER_SAVE_TIME * (time.perf_counter() - start_time)
            self._earliest_time = start_time + min(_MAX_INTERVAL_SECONDS, interval)
        self._marker_path.touch()

    def _run_reporting_errors(self, write: Callable[..., None], *arguments: Tree) -> None:
        try:
            with priorities.LONG_WORK_LOCK:
                write(*arguments)
        except (OscmemError, OSError) as error:
            if not self._has_warned:
                self._has_warned = True
                self._warn(f"autosave failed, so --resume will not restore this run: {error}")

    def close(self) -> None:
        """Save any unsaved change. The exit counts as clean unless an exception is propagating."""
        if self._due_time < math.inf:
            self._start_save()
        self._executor.shutdown()
        if self._is_previous_run_kept and sys.exception() is None:
            with suppress(OSError):
                self._marker_path.unlink()
