"""Migrations of `.texture` files. They convert plain trees and depend on no current class."""

from oscmem.storage.migration import Migrations, select_keys, tag_fields, tag_row
from oscmem.storage.state import Tree


def _migrate_version_1(content: Tree) -> Tree:
    """Give a key to every array. Version 1 stored them in nested lists, by position."""
    weights, filters, rms_range, component_fractions = content["arrays"]
    memory, conditioning, squared_inputs, lower, upper, output, output_bias = weights
    gru_keys = ("inputs", "recurrent", "bias")
    keyed_weights = {
        "memory": tag_row("texture.gru", gru_keys, memory),
        "conditioning": conditioning,
        "squared_inputs": squared_inputs,
        "lower": tag_row("texture.gru", gru_keys, lower),
        "upper": tag_row("texture.gru", gru_keys, upper),
        "output": output,
        "output_bias": output_bias,
    }
    arrays = {
        "weights": tag_fields("texture.weights", keyed_weights),
        "filters": tag_row("texture.filters", ("predictors", "features"), filters),
        "rms_range": rms_range,
        "component_fractions": component_fractions,
    }
    size_keys = {
        "slot_count": "slots",
        "memory_units": "memory",
        "motor_units": "motor",
        "chunk_samples": "chunk",
    }
    return {
        "settings": select_keys(content["settings"], size_keys),
        "arrays": tag_fields("texture.arrays", arrays),
    }


MIGRATIONS: Migrations = {1: _migrate_version_1}
