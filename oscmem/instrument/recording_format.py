"""The file format of a recorded performance.

A recording is JSON lines. The first line has `format`, `version`, the working `directory` and the initial
`voice_settings`. Each later line has the engine's `time` in seconds and is one of:

- `events`: events in the order that the engine emitted them. They alone determine the replayed notes.
- `snapshot`: a checkpoint, as a base64 snapshot file, with the `input_paths` that were read so far.
- `do`, `begin`, `commit`: an immediate command, the start of a job, and its taking effect. Those after
  the last checkpoint bring the replayed instrument up to date.
- nothing more: a time mark.

Version 1 has commands and time marks only. Its first line has the `instrument` arguments and their `folder`.
"""

import base64
import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from oscmem.controls import CONTROLS, MAX_VOICES, ControlValue
from oscmem.errors import OscmemError
from oscmem.events import STORED_EVENT_KEYS, Event, Value
from oscmem.instrument.migrations import SNAPSHOT_MIGRATIONS
from oscmem.instrument.snapshots import SNAPSHOT_KIND, SNAPSHOT_VERSION
from oscmem.osc.protocol import parse_command
from oscmem.storage.archive import dump_tree, load_tree
from oscmem.storage.state import Tree

RECORDING_FORMAT, RECORDING_VERSION = "oscmem performance", 2
_MAX_HEADER_BYTES = 2**20
_MAX_MAGNITUDE = 1e9
_STORED_TYPES = {int: (int,), float: (int, float), str: (str,)}
_FIELD_RANGES = {
    "voice": (1, MAX_VOICES),
    "pitch": (0, 127),
    "velocity": (0, 127),
    "duration": (0, _MAX_MAGNITUDE),
    "length": (0, _MAX_MAGNITUDE),
    "bpm": (1, _MAX_MAGNITUDE),
    "pulse": (1, 99 * 4),
}

_EVENT_CLASSES = {type_name: event_class for event_class, (type_name, _) in STORED_EVENT_KEYS.items()}


def encode_event(event: Event) -> dict[str, Any]:
    type_name, keys = STORED_EVENT_KEYS[type(event)]
    return {"type": type_name} | dict(zip(keys, event, strict=True))


def decode_event(stored: dict[str, Any]) -> Event:
    """Invert `encode_event`. Raise `KeyError`, `TypeError` or `ValueError` if `stored` is not valid."""
    event_class = _EVENT_CLASSES[stored["type"]]
    fields: dict[str, Any] = {
        name: tuple(stored[key]) if isinstance(stored[key], list) else stored[key]
        for key, name in zip(STORED_EVENT_KEYS[event_class][1], event_class._fields, strict=True)
        if key in stored
    }
    for name, value in fields.items():
        _check_field(name, value, event_class.__annotations__[name])
    if event_class is Value:
        fields["value"] = coerce_recorded_value(fields["name"], fields["value"])
    return event_class(**fields)


def _check_field(name: str, value: Any, annotation: Any) -> None:
    if annotation in _STORED_TYPES and type(value) not in _STORED_TYPES[annotation]:
        raise TypeError(f"{name} is not of the type {annotation.__name__}")
    minimum, maximum = _FIELD_RANGES.get(name, (-_MAX_MAGNITUDE, _MAX_MAGNITUDE))
    if annotation in (int, float) and not minimum <= value <= maximum:
        raise ValueError(f"{name} is outside {minimum:g} to {maximum:g}")
    if name == "pitch_classes" and not all(type(item) is int for item in value):
        raise TypeError(f"{name} is not a list of integers")


def coerce_recorded_value(path: str, value: Any) -> ControlValue:
    """Return `value` as the control at `path` takes it. Raise `ValueError` if either is invalid."""
    try:
        command = parse_command(path, [value])
    except OscmemError as error:
        raise ValueError(str(error)) from None
    if command.name not in CONTROLS:
        raise ValueError(f"{path} is not a control")
    return command.args[0]


def encode_snapshot(snapshot: Tree) -> str:
    file = io.BytesIO()
    dump_tree(file, snapshot, SNAPSHOT_KIND, SNAPSHOT_VERSION)
    return base64.b64encode(file.getbuffer()).decode()


def decode_snapshot(text: str, path: Path) -> Tree:
    """Invert `encode_snapshot`, migrating an older snapshot. `path` names the recording in error messages."""
    file = io.BytesIO(base64.b64decode(text))
    return load_tree(file, path, SNAPSHOT_KIND, SNAPSHOT_VERSION, SNAPSHOT_MIGRATIONS)


def is_recording(path: Path) -> bool:
    """Return whether `path` is a file that starts like a recording of any version."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if path.is_file():
            with path.open("rb") as file:
                return json.loads(file.readline(_MAX_HEADER_BYTES))["format"] == RECORDING_FORMAT
    return False
