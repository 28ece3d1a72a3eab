"""The reporting of internal errors that the engine recovers from."""

from collections.abc import Callable
from pathlib import PurePath
from traceback import walk_tb

REPEAT_WINDOW_SECONDS = 60.0
"""An error is not reported if its component raised one of the same class this recently."""


class FaultReporter:
    """Without `on_fault` every error propagates, so that a render or a test cannot hide one."""

    def __init__(self) -> None:
        self.on_fault: Callable[[str], None] | None = None
        """Receives a one-line description of each error. A live driver sets it. It must not block."""
        self._latest_times: dict[tuple[str, type[Exception]], float] = {}

    def report_error(self, component: str, error: Exception, time: float) -> None:
        """Pass `error`, raised in `component` at `time` seconds, to `on_fault`; or raise it again."""
        if self.on_fault is None:
            raise error
        latest_time = self._latest_times.get((component, type(error)))
        self._latest_times[component, type(error)] = time
        if latest_time is None or time - latest_time > REPEAT_WINDOW_SECONDS:
            *_, (frame, line_number) = walk_tb(error.__traceback__)
            location = f"{PurePath(frame.f_code.co_filename).name}:{line_number}"
            self.on_fault(f"internal error in {component}, playback continues: {error!r} at {location}")
