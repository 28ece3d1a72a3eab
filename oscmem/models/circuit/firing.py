"""The spike rule of the circuit. The threshold, and so this whole rule, is our addition to Gale et al.

1. No row is driven during the wire delay of the previous spike.
2. The source row is held at the supply voltage until a column reaches `THRESHOLD_VOLTS`.
3. Every column at the threshold `COINCIDENCE_STEPS` later fires. Those columns and the row are reset to 0 V.
4. Each junction that fired, and its reverse, is inhibited: its charge drops and then recovers slowly. This
   is the paper's relaxation.
"""

from typing import NamedTuple

import numpy as np

from oscmem.physics.crossbar import (
    FLOATING,
    LINE_CONDUCTANCE,
    ComponentValues,
    CrossbarState,
    integrate_crossbar,
)
from oscmem.physics.junctions import invert_conductance
from oscmem.physics.memristor import apply_drift, compute_current
from oscmem.storage.state import Array

THRESHOLD_VOLTS = 1 / LINE_CONDUCTANCE
"""A column reaches this when the junction that feeds it carries about one unit of current."""
COINCIDENCE_STEPS = 2
MIN_INHIBITED_CURRENT = 1.5
"""Inhibition stops at the charge at which a junction carries this current, so it can still fire."""
FORWARD_INHIBITION, REVERSE_INHIBITION = 0.45, 0.1
"""The fraction of its charge above that minimum that a fired junction, and its reverse, lose."""
_MIN_SUPPLY_VOLTS = 1.4
"""Too low for any junction to fire."""
_SUPPLY_RANGE_RATIO = 24.0
"""Maximum / minimum supply. The maximum is just enough for an uncharged junction to fire."""
_SUPPLY_TAPER = 0.92


class Inhibition(NamedTuple):
    row: int
    column: int
    charge_drop: float


class Firing(NamedTuple):
    """One interval of drive and its result."""

    source: int
    """The index of the driven row."""
    supply_volts: float
    delay_steps: int
    """The number of steps before the row is driven."""
    supply_currents: Array
    """One value per driven step."""
    targets: tuple[int, ...] = ()
    """The columns that fired, highest voltage first. Empty after a timeout."""
    junction_currents: tuple[float, ...] = ()
    """The current from `source` to each of `targets` when they fired."""
    inhibitions: tuple[Inhibition, ...] = ()

    @property
    def step_count(self) -> int:
        return self.delay_steps + len(self.supply_currents)


def compute_supply_volts(voltage: float) -> float:
    """Map the control `voltage`, from 0 to 1, to the supply voltage."""
    return _MIN_SUPPLY_VOLTS * _SUPPLY_RANGE_RATIO ** (voltage**_SUPPLY_TAPER)


def simulate_firing(
    crossbar: CrossbarState,
    components: ComponentValues,
    source: int,
    supply_volts: float,
    delay_steps: int,
    timeout_steps: int,
) -> Firing:
    """Wait `delay_steps`, then drive row `source` until a spike, or for `timeout_steps` if none occurs."""
    integrate_crossbar(crossbar, components, FLOATING, 0.0, np.inf, np.empty(delay_steps))
    currents, columns = np.empty(timeout_steps + COINCIDENCE_STEPS), crossbar.column_voltages
    steps = integrate_crossbar(
        crossbar, components, source, supply_volts, THRESHOLD_VOLTS, currents[:timeout_steps]
    )
    if columns.max() < THRESHOLD_VOLTS:
        return Firing(source, supply_volts, delay_steps, currents[:steps])
    steps += integrate_crossbar(
        crossbar, components, source, supply_volts, np.inf, currents[steps : steps + COINCIDENCE_STEPS]
    )
    targets = sorted(np.flatnonzero(columns >= THRESHOLD_VOLTS).tolist(), key=lambda column: -columns[column])
    firing = Firing(
        source,
        supply_volts,
        delay_steps,
        currents[:steps],
        tuple(targets),
        tuple(_compute_junction_current(crossbar, components, source, target) for target in targets),
        _compute_inhibitions(crossbar, source, targets, supply_volts),
    )
    apply_firing_reset(crossbar, firing)
    return firing


def apply_firing_reset(crossbar: CrossbarState, firing: Firing) -> None:
    """Apply the instantaneous changes at the end of `firing`: the line resets and the inhibitions."""
    if firing.targets:
        crossbar.row_voltages[firing.source] = 0.0
        crossbar.column_voltages[list(firing.targets)] = 0.0
    for row, column, charge_drop in firing.inhibitions:
        crossbar.displacements[row, column] -= charge_drop


def _get_charge(crossbar: CrossbarState, row: int, column: int) -> float:
    return apply_drift(crossbar.rest_charges[row, column], crossbar.displacements[row, column])


def _compute_junction_current(
    crossbar: CrossbarState, components: ComponentValues, row: int, column: int
) -> float:
    voltage = crossbar.row_voltages[row] - crossbar.column_voltages[column]
    settled_voltage = crossbar.settled_row_voltages[row] - crossbar.settled_column_voltages[column]
    return compute_current(
        _get_charge(crossbar, row, column), voltage, settled_voltage, components.spike_gain
    )


def _compute_inhibitions(
    crossbar: CrossbarState, source: int, targets: list[int], supply_volts: float
) -> tuple[Inhibition, ...]:
    min_charge = max(0.0, invert_conductance(MIN_INHIBITED_CURRENT / supply_volts))
    junctions = [(source, target, FORWARD_INHIBITION) for target in targets]
    junctions += [(target, source, REVERSE_INHIBITION) for target in targets if target != source]
    return tuple(
        Inhibition(row, column, fraction * max(0.0, _get_charge(crossbar, row, column) - min_charge))
        for row, column, fraction in junctions
    )
