"""Sparse crossbars. A row is a context, a column is a continuation, and only charged junctions are stored.

All layers of one memory share one hash table with linear probing. A junction's `tag` holds 24 bits of its
row's hash and 8 bits of its column. A row's junctions lie between its home slot and the next empty slot.
"""

import numpy as np

from oscmem.physics import kernel_subroutine, nonallocating_kernel, to_int64
from oscmem.physics.memristor import apply_drift, compute_weight
from oscmem.storage.state import Array

JUNCTION = np.dtype([("tag", np.uint32), ("charge", np.float32)])
VOLATILE_TABLE_SIZE = 1 << 14
_ROW_MASK, _COLUMN_MASK = 0xFFFFFF, 0xFF

# Heuristic. The gains are fitted with these values, so fit them again after a change.
SLOW_CHARGE, VOLATILE_CHARGE = 2.0**-18, 2.0**-6
"""The charge that one observation passes through a junction."""
VOLATILE_ROW_RETENTION = 0.8
"""The fraction of their charge that a volatile row's other junctions keep when one is charged."""
_MIN_CHARGE = 0.55 * VOLATILE_CHARGE
"""A junction that leaks down to this charge is removed."""


@kernel_subroutine
def _get_home_slot(row: int, table_size: int) -> int:
    """Up to `VOLATILE_TABLE_SIZE` the slot depends only on the tag's bits, so `leak_charge` can rehash."""
    return (row ^ (row >> 24 << 14)) & (table_size - 1)


@kernel_subroutine
def read_row(junctions: Array, row: int, columns: Array, weights: Array) -> int:
    """Fill in the columns of `row` and their conductances above the off state. Return their number."""
    slot, count, row_tag = _get_home_slot(row, len(junctions)), 0, row & _ROW_MASK
    while junctions[slot]["tag"]:
        tag = to_int64(junctions[slot]["tag"])
        columns[count], weights[count] = tag & _COLUMN_MASK, junctions[slot]["charge"]
        count += tag >> 8 == row_tag
        slot = (slot + 1) & (len(junctions) - 1)
    for index in range(count):
        weights[index] = compute_weight(np.float64(weights[index]))
    return count


@kernel_subroutine
def charge_junction(
    junctions: Array, row: int, column: int, charge: float, row_retention: float, may_insert: bool
) -> int:
    """Add `charge` to one junction and scale the rest of its row. Return 1 if it was inserted, else 0."""
    slot, tag, is_new = _get_home_slot(row, len(junctions)), (row & _ROW_MASK) << 8 | column, 1
    while junctions[slot]["tag"]:
        junction = junctions[slot]
        if junction["tag"] == tag:
            junction["charge"], is_new = apply_drift(np.float64(junction["charge"]), charge), 0
        elif to_int64(junction["tag"]) >> 8 == tag >> 8:
            junction["charge"] *= row_retention
        slot = (slot + 1) & (len(junctions) - 1)
    if is_new and may_insert:
        junctions[slot]["tag"], junctions[slot]["charge"] = tag, charge
    return is_new * may_insert


@kernel_subroutine
def count_free_slots(junctions: Array, junction_count: int) -> int:
    """Return how many junctions can be inserted before the table is three quarters full."""
    return len(junctions) * 3 // 4 - junction_count


@nonallocating_kernel
def _leak_and_rehash(junctions: Array, retention: float, survivors: Array) -> int:
    count, threshold = 0, np.float32(_MIN_CHARGE / retention)
    for junction in junctions:
        if junction["tag"]:
            survivors[count]["tag"] = junction["tag"]
            survivors[count]["charge"] = junction["charge"] * np.float32(retention)
            count += junction["charge"] > threshold
            junction["tag"], junction["charge"] = 0, 0
    for index in range(count):
        tag = to_int64(survivors[index]["tag"])
        charge_junction(
            junctions, tag >> 8, tag & _COLUMN_MASK, np.float64(survivors[index]["charge"]), 1.0, True
        )
    return count


def leak_charge(junctions: Array, retention: float) -> int:
    """Scale a volatile table's charges by `retention` (0 to 1). Return the number of junctions left."""
    return _leak_and_rehash(junctions, retention, np.empty_like(junctions))
