"""The circuit model's part of a version 1 snapshot."""

from oscmem.storage.migration import select_keys, tag_row
from oscmem.storage.state import Tree

_NETWORK_KEYS = {
    "displacements": "displaced",
    "line_voltages": "lines",
    "learned_weights": "taught",
    "cut_mask": "cut",
    "source_pitch": "source",
    "delay_beats": "wire_beats",
    "timeout_count": "stalls",
    "step_count": "steps",
    "history": "trail",
}


def _migrate_network(network: Tree) -> Tree:
    pitch_window = tag_row("circuit.pitch_window", ("low", "high", "key_shift"), network["window"])
    return select_keys(network, _NETWORK_KEYS) | {"pitch_window": pitch_window}


def _migrate_pending_output(pending: Tree) -> Tree:
    rows = pending["spikes"]  # None differs from an empty list.
    spikes = rows and [tag_row("circuit.spike", ("source", "target", "current"), row) for row in rows]
    return pending | {"spikes": spikes}


def migrate_state(state: Tree) -> Tree:
    return {
        "networks": [_migrate_network(network) for network in state["networks"]],
        "pending_outputs": [_migrate_pending_output(pending) for pending in state["coming"]],
        "heard_pitches": state["heard"],
    }


def migrate_learned(learned: Tree) -> Tree:
    return learned
