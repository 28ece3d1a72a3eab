"""Version 1 to 2: the harmony model."""

import re
from typing import Any

import numpy as np

from oscmem.storage.migration import select_keys

_THEME_KEY_PATTERN = re.compile(
    r"(\S+) (True|False) (\S+) _Setting\(mode='(\w+)', "
    r"metre=Metre\(numerator=(\d+), denominator=(\d+)\), moves=\((.*)\)\)( final)?"
)


def migrate_learned(learned: dict[str, Any]) -> dict[str, Any]:
    keys = {
        "chords": "chords",
        "transition_counts": "moves",
        "downbeat_counts": "bars",
        "mode_tonic": "mode",
        "late_cadence_share": "late",
    }
    return select_keys(learned, keys)


def migrate_state(state: dict[str, Any]) -> dict[str, Any]:
    keys = {
        "random_stream": "noise",
        "chorus": "chorus",
        "chorus_start": "chorus_start",
        "last_node": "last",
    }
    charges = state["wear"][-1]  # The crossbar of all chord changes, which is the sum of the others.
    plastic_state = {"plastic_charges": charges, "fatigues": np.zeros_like(charges)}
    return (
        select_keys(state, keys)
        | plastic_state
        | {
            new_key: {_migrate_theme_key(theme_key): nodes for theme_key, nodes in state[old_key].items()}
            for new_key, old_key in (("themes", "themes"), ("previous_themes", "earlier"))
        }
    )


def _migrate_theme_key(theme_key: str) -> str:
    match = _THEME_KEY_PATTERN.fullmatch(theme_key)
    if not match:
        raise ValueError(f"invalid theme key {theme_key[:80]!r}")
    label, closed, length, mode, numerator, denominator, shifts, final = match.groups()
    conditions = f"{mode} {numerator}/{denominator} {shifts.replace(' ', '')}"
    return f"{label} {closed == 'True':d} {float(length):g} {conditions} {bool(final):d}"
