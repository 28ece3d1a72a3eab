"""The schedule and the quantised commands of a version 1 snapshot."""

from typing import Any

from oscmem.instrument.migrations.snapshot_v1.engine import BASS_LOW, UNSET_LOW, list_bass_numbers
from oscmem.storage.migration import select_keys, tag_fields, tag_row
from oscmem.storage.state import Tree


def _migrate_commands(rows: list[Any]) -> list[Any]:
    return [tag_row("command", ("name", "args", "voice"), row) for row in rows]


def _migrate_undo_commands(rows: list[Any], bass_numbers: list[int]) -> list[Any]:
    """Follow each command that returns a bass to `UNSET_LOW` with one that gives it `BASS_LOW`."""
    migrated_rows = []
    for name, args, voice in rows:
        migrated_rows.append((name, args, voice))
        if name == "low" and args[0] == UNSET_LOW:
            migrated_rows += [
                (name, [BASS_LOW], number) for number in bass_numbers if voice in (None, number)
            ]
    return _migrate_commands(migrated_rows)


def _migrate_change(change: Tree) -> Tree:
    fields = select_keys(change, {"bar": "bar", "ramp_bars": "over"}) | {
        "controls": _migrate_commands(change["set"]),
        "commands": _migrate_commands(change["commands"]),
    }
    return tag_fields("scheduled_change", fields)


def _migrate_ramp(row: list[Any]) -> Tree:
    name, voice, start_value, end_value, start_bar, length_bars = row
    (target,) = _migrate_commands([(name, [end_value], voice)])
    fields = {"start_value": start_value, "start_bar": start_bar, "length_bars": length_bars}
    return tag_fields("control_ramp", fields | {"target": target})


def migrate_state(state: Tree) -> Tree:
    """`state["engine"]` is already migrated. Version 1 has junction edits only inside the models' state."""
    schedule, bass_numbers = state["schedule"], list_bass_numbers(state["engine"]["settings"])
    return {
        "engine": state["engine"],
        "schedule": {
            "opening_commands": _migrate_commands(schedule["opening"]),
            "changes": [_migrate_change(change) for change in schedule["changes"]],
            "undo_commands": _migrate_undo_commands(schedule["initial"], bass_numbers),
            "origin_bar": schedule["origin"],
            "next_change_index": schedule["done"],
            "ramps": [_migrate_ramp(row) for row in schedule["glides"]],
            "sections": {},
            "cued_section": None,
            "current_section": "",
        },
        "quantised_commands": _migrate_commands(state["waiting"]),
        "junction_edits": {"edits": []},
        "automatic_controls": {"paths": []},
        "preset_name": "",
    }
