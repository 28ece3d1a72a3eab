"""The input level, which the microphone process prints on stdout and its parent displays."""

from collections.abc import Callable

LEVEL_FIELD = "input_level"
"""Starts the process's line, and names the `/status` field. The value is RMS in dB of full scale."""
_SEGMENT_COUNT, _SEGMENT_DB = 10, 6


def handle_output_line(status: dict[str, float], log_message: Callable[[str], None], line: str) -> None:
    """Store a level in `status`. Log any other line and remove the level, since the input has failed."""
    name, _, value = line.partition(" ")
    if name == LEVEL_FIELD:
        status[name] = float(value)
    else:
        status.pop(LEVEL_FIELD, None)
        log_message(line)


def format_meter(level_db: float) -> str:
    lit_count = max(0, min(_SEGMENT_COUNT, _SEGMENT_COUNT + round(level_db / _SEGMENT_DB)))
    return f"in [{'#' * lit_count:.<{_SEGMENT_COUNT}}] {level_db:4.0f} dB"
