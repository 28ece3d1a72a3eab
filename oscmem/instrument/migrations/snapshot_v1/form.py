"""Version 1 to 2: the form model."""

from typing import Any

from oscmem.storage.migration import select_keys, tag_row


def migrate_learned(learned: dict[str, Any]) -> dict[str, Any]:
    return select_keys(learned, {"phrases": "phrases", "phrase_offsets": "edges", "bar_beats": "bars"})


def migrate_state(state: dict[str, Any]) -> dict[str, Any]:
    keys = {
        "chorus": "chorus",
        "next_index": "place",
        "seed_index": "seed",
        "seed_use_counts": "uses",
        "is_coda": "coda",
        "form_name": "setting",
        "random_stream": "noise",
    }
    plan = [tag_row("planned_phrase", ("label", "closed"), row) for row in state["plan"]]
    return select_keys(state, keys) | {"plan": plan}
