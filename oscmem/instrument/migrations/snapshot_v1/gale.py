"""The gale model's part of a version 1 snapshot."""

from oscmem.storage.migration import select_keys
from oscmem.storage.state import Tree

_KEYS = {
    "histories": "trails",
    "stream_states": "noise",
    "wiped": "wiped",
    "split_beats": "halves",
    "heard_nodes": "heard",
}


def migrate_state(state: Tree) -> Tree:
    pitch_charges, rhythm_charges = state["learned"]
    return select_keys(state, _KEYS) | {"pitch_charges": pitch_charges, "rhythm_charges": rhythm_charges}


def migrate_learned(learned: Tree) -> Tree:
    return learned
