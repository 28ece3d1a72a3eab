"""The plastic crossbar: dense first-order junctions that a voice's own notes and the user change.

Rows 0 to 127 are the previous pitch, where row 0 stands for the start of a line. `RHYTHM_START_ROW` is the
start of a line in the rhythm network, and the rows after it are the previous IOI symbol. The feedback rule
is in `oscmem.physics.plasticity`.
"""

import math

import numpy as np

from oscmem.models.memristor.context import IOI, PITCH
from oscmem.models.memristor.grid import IOI_ALPHABET
from oscmem.models.memristor.layers import COLUMN_COUNT, PITCH_NETWORK, RHYTHM_NETWORK
from oscmem.physics import Record, kernel_subroutine
from oscmem.physics.memristor import RELAXATION_FACTORS
from oscmem.physics.plasticity import MAX_CHARGE, compute_feedback_speed, update_row

RHYTHM_START_ROW = COLUMN_COUNT
FIRST_IOI_ROW = RHYTHM_START_ROW + 1
ROW_COUNT = FIRST_IOI_ROW + len(IOI_ALPHABET)

NO_OVERRIDE, OPENED, CUT, BOOSTED = 0, 1, 2, 255
"""Values of `overrides`. OPENED: a player used the transition. CUT to BOOSTED: a user's level from 0 to 1."""
FIRING_LOG_SIZE = 256
FIRING = np.dtype(
    [
        ("tick", np.int64),
        ("row", np.int32),
        ("column", np.int32),
        ("speed", np.float32),  # Of the feedback to its row.
        ("deltas", np.float32, 2),  # Any other charge added to the junction, and that added to its reverse.
    ]
)
PLASTIC = np.dtype(
    [
        ("charges", np.float32, (ROW_COUNT, COLUMN_COUNT)),  # Relative to INITIAL_CHARGE.
        ("fatigues", np.float32, (ROW_COUNT, COLUMN_COUNT)),
        ("overrides", np.uint8, (ROW_COUNT, COLUMN_COUNT)),
        ("firings", FIRING, FIRING_LOG_SIZE),  # Ring buffer.
        ("firing_count", np.int64),
    ],
    align=True,
)
INITIAL_CHARGE = 0.5
FORBIDDEN_CURRENT = -1000.0

# Heuristic weights of the readout.
PLASTIC_GAIN = 5.0  # Current per unit of charge.
SEEDED_LEVEL = 0.6  # Of a row's strongest seeded junction, on the user's scale from 0 to 1.
_OVERRIDE_GAIN = 12.0  # Current per unit of level above the seeded level.
_LOW_LEVEL, _LOW_LEVEL_GAIN = 0.1, 40.0  # An extra penalty per unit below this level.
_UNUSED_COLUMN_FACTOR = 2.5  # Multiplies the gate for a pitch or IOI that no seed or player has used.
_RELAXATION_GAIN = 0.1  # About the gain of one layer.
RELAXATION_CURRENTS = tuple(_RELAXATION_GAIN * math.log(fraction) for fraction in RELAXATION_FACTORS)
"""For a junction that fired one or two notes ago. The fractions are from Gale et al."""

_GATE_EROSION = 1.0  # The fraction of the gate that a unit of charge removes.
_RHYTHM_FEEDBACK_GAIN = 0.45  # Lower, because its few junctions each fire far more often.
_REVERSE_CHARGE = 0.004  # Removed from the reverse of the fired junction, as in Gale et al.

# Heuristic strength of the reported spike, which does not affect the notes.
_SPIKE_VOLTAGE_OFFSET, _SPIKE_GAIN, _MIN_SPIKE_LEVEL = 0.4, 0.7, 0.1


@kernel_subroutine
def get_source_row(context: Record, network: int, age: int) -> int:
    """Return the row of the latest note (`age` 0) or of an earlier one."""
    return network * RHYTHM_START_ROW + context["features"][(IOI if network else PITCH) + age]


@kernel_subroutine
def get_gate_current(
    plastic: Record, style: Record, network: int, row: int, column: int, gate: float
) -> float:
    """Return the current of the user's override, or the penalty `gate` for a transition never observed."""
    override = plastic["overrides"][row, column]
    if override >= CUT:
        level = (override - CUT) / (BOOSTED - CUT)
        boost = _OVERRIDE_GAIN * (level - SEEDED_LEVEL * style["transitions"][row, column])
        return (
            FORBIDDEN_CURRENT if override == CUT else boost - _LOW_LEVEL_GAIN * max(0.0, _LOW_LEVEL - level)
        )
    if override or style["transitions"][row, column]:
        return 0.0
    is_opened = plastic["overrides"][network * RHYTHM_START_ROW, column] > 0
    if (style["frequencies"][network, column] > 0) | is_opened:
        return -gate * (1 - _GATE_EROSION * plastic["charges"][row, column])
    return -_UNUSED_COLUMN_FACTOR * gate


@kernel_subroutine
def update_fired_row(
    plastic: Record, settings: Record, style: Record, row: int, column: int, speed: float
) -> None:
    """Apply `update_row` to the columns that the voice can play."""
    if row < RHYTHM_START_ROW:
        start, stop = settings["low_pitch"], settings["high_pitch"] + 1
        frequency = style["frequencies"][PITCH_NETWORK, row]
    else:
        start, stop = 0, len(IOI_ALPHABET)
        frequency = style["frequencies"][RHYTHM_NETWORK, row - FIRST_IOI_ROW]
    update_row(
        plastic["charges"][row, start:stop],
        plastic["fatigues"][row, start:stop],
        style["transitions"][row, start:stop],
        column - start,
        settings["feedback_beats"] / (frequency + 1e-9),
        speed,
        1.0 if row < RHYTHM_START_ROW else _RHYTHM_FEEDBACK_GAIN,
    )


@kernel_subroutine
def apply_feedback(
    plastic: Record,
    context: Record,
    settings: Record,
    style: Record,
    network: int,
    column: int,
    voltage: float,
) -> float:
    """Charge the fired junction, discharge its row and its reverse, and return the spike's strength."""
    charges, row = plastic["charges"], get_source_row(context, network, 0)
    reverse_row, reverse_column = column + network * FIRST_IOI_ROW, row - network * FIRST_IOI_ROW
    speed = compute_feedback_speed(settings["plasticity"], voltage) * (row != network * RHYTHM_START_ROW)
    firing = plastic["firings"][plastic["firing_count"] % FIRING_LOG_SIZE]
    firing["tick"], firing["row"], firing["column"], firing["speed"] = context["tick"], row, column, speed
    firing["deltas"][0] = firing["deltas"][1] = 0
    plastic["firing_count"] += 1
    if speed:
        update_fired_row(plastic, settings, style, row, column, speed)
        if row != reverse_row:
            headroom = max(0.0, MAX_CHARGE + charges[reverse_row, reverse_column])
            firing["deltas"][1] = -_REVERSE_CHARGE * speed * headroom
            charges[reverse_row, reverse_column] += firing["deltas"][1]
    level = max(_MIN_SPIKE_LEVEL, _SPIKE_GAIN * style["transitions"][row, column])
    return (_SPIKE_VOLTAGE_OFFSET + voltage) * level
