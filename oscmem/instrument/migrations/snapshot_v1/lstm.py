"""The lstm model's part of a version 1 snapshot."""

from oscmem.storage.migration import select_keys, tag_row
from oscmem.storage.state import Tree

_KEYS = {"lookahead_queues": "ahead", "next_slices": "positions", "stream_states": "noise"}
_CHORD_TRACK_KEYS = {
    "previous_chord": "last",
    "start_slice": "first",
    "next_slice": "position",
    "chord_buffer": "chords",
    "context_buffer": "contexts",
    "stream_states": "noise",
}


def _migrate_track(track: Tree, keys: dict[str, str]) -> Tree:
    layer_state = tag_row("lstm.layer_state", ("cell_states", "cell_outputs"), track["cells"])
    return select_keys(track, keys) | {"layer_state": layer_state}


def migrate_state(state: Tree) -> Tree:
    return select_keys(state, _KEYS) | {
        "chord_track": _migrate_track(state["track"], _CHORD_TRACK_KEYS),
        "melody_tracks": [_migrate_track(track, {"previous_unit": "last"}) for track in state["lines"]],
    }


def migrate_learned(learned: Tree) -> Tree:
    return learned
