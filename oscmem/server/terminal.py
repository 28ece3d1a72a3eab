"""The console output of `play` and `serve`. A separate thread writes it, because a terminal can block."""

import shutil
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from oscmem.events import Event, Note
from oscmem.music.pitch import format_pitch
from oscmem.runtime import priorities

_REFRESH_SECONDS = 0.1
_MAX_PENDING_LINES = 1000
_MAX_RECENT_PITCHES = 40


class Terminal:
    """Prints messages and, if stdout is a TTY, redraws a status line below them. No method blocks."""

    def __init__(self) -> None:
        self.format_status: Callable[[], str] = lambda: ""
        self._pending_lines: deque[tuple[str, bool]] = deque(maxlen=_MAX_PENDING_LINES)
        self._recent_pitches: deque[int] = deque(maxlen=_MAX_RECENT_PITCHES)
        self._visible_status = ""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._refresh_until_closed, daemon=True)
        self._thread.start()

    def print_message(self, line: str) -> None:
        self._pending_lines.append((line, False))

    def print_warning(self, line: str) -> None:
        self._pending_lines.append((f"oscmem: {line}", True))

    def record_events(self, events: list[Event]) -> None:
        self._recent_pitches.extend(
            [round(event.pitch) for event in events if type(event) is Note and event.voice == 1]
        )

    def _refresh_until_closed(self) -> None:
        priorities.raise_thread_priority()
        while not self._closing.wait(_REFRESH_SECONDS):
            self._write_output(self._format_status_line() if sys.stdout.isatty() else "")
        self._write_output("")

    def _format_status_line(self) -> str:
        status, width = self.format_status(), shutil.get_terminal_size().columns - 1
        note_names = [format_pitch(pitch) for pitch in self._recent_pitches.copy()]
        while note_names and len(line := f"{status}  {' '.join(note_names)}") > width:
            del note_names[0]
        return line if note_names else status[:width]

    def _write_output(self, status: str) -> None:
        with suppress(OSError):  # A closed terminal or pipe must not stop playback.
            if self._visible_status and (self._pending_lines or not status):
                print("\r" + " " * len(self._visible_status), end="\r", flush=True)
                self._visible_status = ""
            while self._pending_lines:
                line, is_warning = self._pending_lines.popleft()
                printable = "".join(character if character.isprintable() else "?" for character in line)
                print(printable, file=sys.stderr if is_warning else sys.stdout, flush=True)
            if status != self._visible_status:
                print("\r" + status.ljust(len(self._visible_status)), end="", flush=True)
                self._visible_status = status

    def close(self) -> None:
        self._closing.set()
        self._thread.join(1)
