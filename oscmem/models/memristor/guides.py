"""Building and transforming guides, which are arrays with the note columns of `phrase`."""

from collections.abc import Callable, Sequence

import numpy as np

from oscmem.models.memristor import grid
from oscmem.models.memristor.context import DIATONIC_STEPS, WHITE_KEYS
from oscmem.models.memristor.phrase import (
    ANY_VOLTAGE,
    CHORD_ID,
    CONSTRAINT,
    DURATION,
    IOI,
    IS_CADENCE,
    KEEP_PITCH,
    NOTE_COLUMN_COUNT,
    ONSET,
    PITCH,
    UNKNOWN_CHORD,
    VOLTAGE_PERCENT,
)
from oscmem.storage.state import Array

type UniformSource = Callable[[], float]
"""Returns a random number between 0 and 1."""


def choose_item[T](items: Sequence[T] | Array, draw: UniformSource) -> T:
    return items[int(draw() * len(items))]


def create_guide(onsets: Array, encoded_notes: Array, constraint: int) -> Array:
    """Return a guide that plays rows of `grid.encode_melodies` at `onsets`."""
    guide = np.zeros((len(encoded_notes), NOTE_COLUMN_COUNT), np.int32)
    guide[:, ONSET], guide[:, IOI], guide[:, PITCH] = (
        onsets,
        encoded_notes[:, grid.IOI],
        encoded_notes[:, grid.PITCH],
    )
    guide[:, DURATION] = encoded_notes[:, grid.DURATION].clip(1, guide[:, IOI])
    guide[:, CHORD_ID], guide[:, VOLTAGE_PERCENT], guide[:, CONSTRAINT] = (
        UNKNOWN_CHORD,
        ANY_VOLTAGE,
        constraint,
    )
    return guide


def transpose_guide(guide: Array, steps: int) -> Array:
    """Return a copy of `guide`, transposed by `steps` diatonic steps."""
    transposed = guide.copy()
    transposed[:, PITCH] = WHITE_KEYS[(DIATONIC_STEPS[guide[:, PITCH]] + steps).clip(0, len(WHITE_KEYS) - 1)]
    transposed[:, CONSTRAINT], transposed[:, CHORD_ID] = KEEP_PITCH, UNKNOWN_CHORD
    return transposed


def shift_register(notes: Array, steps: int) -> None:
    """Transpose `notes` in place by `steps` diatonic steps, except each cadence and the note before it."""
    is_moved = notes[:, IS_CADENCE] == 0
    is_moved[:-1] &= notes[1:, IS_CADENCE] == 0
    notes[is_moved] = transpose_guide(notes[is_moved], steps)


def truncate_guide(guide: Array, end_tick: int) -> Array:
    """Return a copy of the notes that start before `end_tick`, without the cadence."""
    return guide[(guide[:, ONSET] < end_tick) & (guide[:, IS_CADENCE] == 0)]


def overlay_guide(base: Array, overlay: Array) -> Array:
    """Return `overlay` together with the notes of `base` that start before or after it."""
    if not len(overlay):
        return base
    before = base[base[:, ONSET] < overlay[0, ONSET]]
    before[:, IOI] = np.minimum(before[:, IOI], overlay[0, ONSET] - before[:, ONSET])
    before[:, DURATION] = np.minimum(before[:, DURATION], before[:, IOI])
    return np.concatenate([before, overlay, base[base[:, ONSET] >= overlay[-1, ONSET] + overlay[-1, IOI]]])
