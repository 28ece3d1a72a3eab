"""The layered network: from a line's context to the probabilities of its next pitch and IOI.

Every layer selects one row of its crossbar, and the currents of all layers add up in the columns:

    I_t = sum over layers of (a + b s^(1/4) + c s)      P(t) is proportional to exp(I_t)

s is junction t's share of its row's conductance above the off state; an uncharged junction adds nothing. The
gains a, b and c are fitted for each layer and each bin of the row's total conductance, so a context observed
once is weighted differently from one observed a thousand times. The plastic crossbar adds one more term.
"""

import math

import numpy as np

from oscmem.models.memristor import grid
from oscmem.models.memristor.context import CURRENT_IOI, append_note, clear_context, set_ioi, set_position
from oscmem.models.memristor.crossbar import (
    SLOW_CHARGE,
    VOLATILE_CHARGE,
    VOLATILE_ROW_RETENTION,
    charge_junction,
    count_free_slots,
    read_row,
)
from oscmem.models.memristor.layers import (
    COLUMN_COUNT,
    COLUMN_DECODING,
    COLUMN_ENCODING,
    CONFIDENCE_EDGES,
    ENABLING_FEATURES,
    IS_DIATONIC,
    LAYER_BOUNDS,
    REFERENCE_FEATURES,
    ROW_FEATURES,
    ROW_HASH_MULTIPLIERS,
)
from oscmem.models.memristor.plastic import FIRST_IOI_ROW, PLASTIC_GAIN, RELAXATION_CURRENTS, get_source_row
from oscmem.physics import Record, kernel_subroutine, nonallocating_kernel, to_int64
from oscmem.physics.memristor import compute_weight
from oscmem.physics.random_streams import draw_uniform
from oscmem.storage.state import Array

READOUT = np.dtype(
    [
        ("currents", np.float32, (2, 256)),  # By network and column.
        ("pitch_biases", np.float64, COLUMN_COUNT),  # Summed in double precision, then added to the currents.
        ("columns", np.int64, 256),  # The charged columns of the row that was read last,
        ("shares", np.float32, 256),  # and their shares of its conductance.
    ],
    align=True,
)
RANDOM_STREAM = np.dtype([("state", np.uint64, 1)], align=True)

_CHARGES = (SLOW_CHARGE, VOLATILE_CHARGE)
_ROW_RETENTIONS = (1.0, VOLATILE_ROW_RETENTION)
_RESERVED_SLOTS_PER_FEATURE = 64
"""A layer inserts only while this many slots per row feature are free, which favours short contexts."""
_MAX_CURRENT_GAP = 14.0
"""A column this far below the largest current has a probability under 1e-6, and is not sampled."""


@kernel_subroutine
def _get_row_address(context: Record, layer: int) -> tuple[int, int]:
    """Return the hash of the layer's row, and the value that its columns are relative to."""
    features, row = context["features"], ROW_HASH_MULTIPLIERS[layer]
    for index in range(1, ROW_FEATURES[layer, 0] + 1):
        row = (row + features[ROW_FEATURES[layer, index]]) * ROW_HASH_MULTIPLIERS[layer]
        row ^= row >> 29
    reference = COLUMN_ENCODING[IS_DIATONIC[layer], features[REFERENCE_FEATURES[layer]]]
    return (row >> 8) & ((1 << 48) - 1) | 1, reference


@kernel_subroutine
def read_layer(
    readout: Record, context: Record, junctions: Array, layer: int, memory: int
) -> tuple[int, int]:
    """Fill the `columns` and `shares` of `readout`. Return their number and the row's confidence bin."""
    if not context["features"][ENABLING_FEATURES[layer]]:
        return 0, 0
    columns, shares = readout["columns"], readout["shares"]
    row, reference = _get_row_address(context, layer)
    count, total, confidence = read_row(junctions, row, columns, shares), 0.0, 0
    for index in range(count):
        total += shares[index]
    observations = total / compute_weight(_CHARGES[memory])
    for edge in range(len(CONFIDENCE_EDGES)):
        confidence += observations > CONFIDENCE_EDGES[edge]
    for index in range(count):
        columns[index] = COLUMN_DECODING[IS_DIATONIC[layer], (columns[index] + reference) & 255]
        shares[index] /= np.float32(total)
    return count, confidence


@kernel_subroutine
def compute_currents(
    readout: Record,
    context: Record,
    plastic: Record,
    gains: Array,
    slow: Array,
    volatile: Array,
    network: int,
) -> None:
    """Set the currents of `network`. `gains` are those of one mode; `slow` and `volatile` are tables."""
    currents, row = readout["currents"][network], get_source_row(context, network, 0)
    for column in range(COLUMN_COUNT):
        currents[column] = np.float32(PLASTIC_GAIN) * plastic["charges"][row, column]
    for memory in range(2):
        junctions = volatile if memory else slow
        for layer in range(LAYER_BOUNDS[network, memory], LAYER_BOUNDS[network, memory + 1]):
            count, confidence = read_layer(readout, context, junctions, layer, memory)
            a, b, c = gains[layer, confidence, 0], gains[layer, confidence, 1], gains[layer, confidence, 2]
            for index in range(count):
                share = readout["shares"][index]
                currents[readout["columns"][index]] += a + b * np.sqrt(np.sqrt(share)) + c * share
    for age in range(2):
        target, source = get_source_row(context, network, age), get_source_row(context, network, age + 1)
        if row in (target, source):  # The junction that fired, or its reverse, is in this row.
            currents[(target + source - row - network * FIRST_IOI_ROW) & 255] += RELAXATION_CURRENTS[age]


@kernel_subroutine
def draw_from_stream(stream: Record) -> float:
    return draw_uniform(stream["state"], 0)


@kernel_subroutine
def sample_column(currents: Array, stream: Record, start: int, stop: int, sharpness: float) -> int:
    """Return a column in `range(start, stop)`, with probability proportional to exp(sharpness * current).

    Each column draws an exponential delay at that rate, and the shortest delay wins.
    """
    winner = start
    for column in range(start, stop):
        if currents[column] > currents[winner]:
            winner = column
    max_current, min_delay = currents[winner], math.inf
    for column in range(start, stop):
        gap = (max_current - currents[column]) * sharpness
        if gap < _MAX_CURRENT_GAP:
            draw = draw_from_stream(stream)
            if (1 - draw) * (1 + gap * (1 + gap / 2)) < min_delay:  # A cheap lower bound of the delay.
                delay = -math.log(draw) * math.exp(gap)
                if delay < min_delay:
                    winner, min_delay = column, delay
    return winner


@kernel_subroutine
def charge_layers(context: Record, junctions: Array, memory: int, pitch: int, junction_count: int) -> int:
    """Charge every layer of `memory` with the current note. Return the table's new junction count."""
    free_slots = count_free_slots(junctions, junction_count)
    for network in range(2):
        target = context["features"][CURRENT_IOI] if network else pitch
        for layer in range(LAYER_BOUNDS[network, memory], LAYER_BOUNDS[network, memory + 1]):
            if not context["features"][ENABLING_FEATURES[layer]]:
                continue
            row, reference = _get_row_address(context, layer)
            column = (COLUMN_ENCODING[IS_DIATONIC[layer], target] - reference) & 255
            may_insert = free_slots > ROW_FEATURES[layer, 0] * _RESERVED_SLOTS_PER_FEATURE
            junction_count += charge_junction(
                junctions, row, column, _CHARGES[memory], _ROW_RETENTIONS[memory], may_insert
            )
    return junction_count


@kernel_subroutine
def begin_encoded_note(context: Record, note: Array) -> None:
    """Set the position and the IOI from a row of `grid.encode_melodies`."""
    if note[grid.IS_FIRST]:
        clear_context(context)
    onset, bar_ticks = to_int64(note[grid.ONSET]), to_int64(note[grid.BAR_TICKS])
    set_position(context, onset, bar_ticks, to_int64(note[grid.PULSE_TICKS]), to_int64(note[grid.TONIC]))
    set_ioi(context, to_int64(note[grid.IOI]), to_int64(note[grid.ENDING_DISTANCE]))


@nonallocating_kernel
def charge_memory(contexts: Array, junctions: Array, notes: Array, memory: int, junction_count: int) -> int:
    """Charge `junctions` with encoded `notes` that follow `contexts[0]`. Return the new junction count."""
    for index in range(len(notes)):
        note, pitch = notes[index], to_int64(notes[index, grid.PITCH])
        begin_encoded_note(contexts[0], note)
        if not note[grid.IS_REPEAT]:
            junction_count = charge_layers(contexts[0], junctions, memory, pitch, junction_count)
        append_note(contexts[0], to_int64(note[grid.IOI]), pitch)
    return junction_count
