"""Snapshot version 1 to version 2, with one module for each component."""

from typing import Any

from oscmem.instrument.migrations.snapshot_v1 import (
    band,
    circuit,
    engine,
    form,
    gale,
    harmony,
    lstm,
    memristor,
    oscillator,
    performer,
)
from oscmem.storage.state import Tree

_COMPONENTS: dict[str, Any] = {
    "band": band,
    "circuit": circuit,
    "form": form,
    "gale": gale,
    "harmony": harmony,
    "lstm": lstm,
    "memristor": memristor,
    "oscillator": oscillator,
}


def migrate_snapshot(snapshot: Tree) -> Tree:
    recipe, state = snapshot["recipe"], snapshot["state"]
    # Version 1 stored the components' states by position, in this order.
    names = ("form", "harmony", *recipe["models"])
    components = {
        name: _COMPONENTS[name].migrate_state(component)
        for name, component in zip(names, state["engine"]["memory"]["state"], strict=True)
    }
    for style in filter(None, (recipe["style"], recipe["other"])):
        style["learned"] = {
            name: _COMPONENTS[name].migrate_learned(learned)
            for name, learned in style["learned"].items()
            if name != "band"  # It learns from the corpus again when the snapshot is opened.
        }
    state["engine"] = engine.migrate_state(state["engine"], components)
    return {"recipe": engine.migrate_recipe(recipe), "state": performer.migrate_state(state)}
