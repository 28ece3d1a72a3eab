"""Reading a recorded performance back as events and an instrument."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from oscmem.errors import OscmemError
from oscmem.events import Event, resolve_heard_events
from oscmem.files import melody_from_notes
from oscmem.instrument import Instrument
from oscmem.instrument.recording_format import (
    RECORDING_FORMAT,
    RECORDING_VERSION,
    coerce_recorded_value,
    decode_event,
    decode_snapshot,
)
from oscmem.offline.command_replay import CommandPlayer
from oscmem.storage.migration import CONTENT_ERRORS, check_version

MAX_BYTES = 2**32
MAX_SECONDS = 7 * 24 * 3600
_VERSION_1_DEFAULT_PRESET = "quartet"
_PLACEHOLDER_PRESET, _PLACEHOLDER_NOTES = "gale", (60, 1, 62, 1)
"""Quick to build. A checkpoint replaces all of its state."""

type _Entry = dict[str, Any]


def replay(path: str | Path) -> tuple[Instrument, list[Event]]:
    """Return the instrument as a recorded performance left it, and the events that were played.

    It writes nothing. Only a version 1 recording needs its seeds and snapshots.
    """
    path = Path(path).expanduser()
    entries = _read_entries(path)
    try:
        header = dict(next(entries, {}))
        if header.get("format") != RECORDING_FORMAT:
            raise ValueError("it has no recording header")
        check_version(path, header["version"], RECORDING_VERSION)
        if header["version"] == 1:
            instrument, events = _replay_commands(header, _check_times(entries))
        else:
            instrument, events = _replay_events(header, _check_times(entries), path)
    except CONTENT_ERRORS as error:
        raise OscmemError(f"{path} is damaged or is not a performance made with --record ({error})") from None
    instrument.input_paths.add(os.path.abspath(path))
    return instrument, resolve_heard_events(events)


def _read_entries(path: Path) -> Iterator[_Entry]:
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise OscmemError(f"{path} must be a regular file of at most {MAX_BYTES >> 30} GB")
        with path.open("rb") as start:
            encoding = json.detect_encoding(start.read(4))
        with path.open(encoding=encoding, errors="replace") as file:
            for line in filter(str.strip, file):
                try:
                    yield json.loads(line)
                except json.JSONDecodeError:
                    if line.endswith("\n"):  # A crash can truncate only the last line.
                        raise
    except OSError as error:
        raise OscmemError(f"{path}: {error.strerror}; check the path and its permissions") from None


def _check_times(entries: Iterable[_Entry]) -> Iterator[_Entry]:
    for entry in entries:
        if not 0 <= entry["time"] <= MAX_SECONDS:
            raise ValueError(f"a time is outside 0 to {MAX_SECONDS} s")
        yield entry


def _enter_directory(directory: str) -> chdir[str]:
    """Relative seed paths in commands start from the recording's working directory, if it still exists."""
    return chdir(directory if os.path.isdir(directory) else ".")


def _replay_commands(header: _Entry, entries: Iterable[_Entry]) -> tuple[Instrument, list[Event]]:
    """Version 1: build the instrument from its arguments and run every command again."""
    arguments = dict(header["instrument"])
    if arguments.get("preset", "default") == "default":
        arguments["preset"] = _VERSION_1_DEFAULT_PRESET
    with _enter_directory(header["folder"]):
        player = CommandPlayer(Instrument(**arguments))
        events = [event for entry in entries for event in player.play_entry(entry)]
    return player.instrument, events


def _replay_events(header: _Entry, entries: Iterable[_Entry], path: Path) -> tuple[Instrument, list[Event]]:
    """Version 2: read the events, and build the instrument from the last checkpoint and later commands."""
    events: list[Event] = []
    checkpoint: _Entry | None = None
    later_commands: list[_Entry] = []
    for entry in entries:
        if "events" in entry:
            events += map(decode_event, entry["events"])
        elif "snapshot" in entry:
            checkpoint, later_commands = entry, []
        else:
            later_commands.append(entry)
    if not checkpoint:
        raise ValueError("it ends before its first checkpoint")
    instrument = Instrument(_PLACEHOLDER_PRESET, melody_from_notes(_PLACEHOLDER_NOTES))
    instrument.advance(checkpoint["time"])
    instrument.restore_snapshot(decode_snapshot(checkpoint["snapshot"], path))
    instrument.input_paths = set(checkpoint["input_paths"])
    instrument.initial_voice_settings = [
        defaults | {name: coerce_recorded_value(name, value) for name, value in dict(stored).items()}
        for defaults, stored in zip(instrument.initial_voice_settings, header["voice_settings"], strict=True)
    ]
    instrument.engine.faults.on_fault = instrument.warn  # `events` are complete, whatever fails again here.
    player = CommandPlayer(instrument)
    with _enter_directory(header["directory"]):
        for entry in later_commands:
            with suppress(Exception):  # A seed is gone, or the command failed in the server too.
                player.play_entry(entry)
    instrument.send("stop")
    instrument.advance(instrument.time)
    return instrument, events
