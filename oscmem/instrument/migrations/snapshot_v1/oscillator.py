"""The oscillator model's part of a version 1 snapshot."""

from oscmem.storage.migration import select_keys
from oscmem.storage.state import Tree

_NODE_KEYS = {
    "weights": "weights",
    "states": "_states",
    "input_phase": "_phase",
    "tick": "_tick",
    "trace": "_trace",
}


def migrate_state(state: Tree) -> Tree:
    return {"nodes": select_keys(state["nodes"], _NODE_KEYS), "previous_pitches": state["_last"]}


def migrate_learned(learned: Tree) -> Tree:
    return learned
