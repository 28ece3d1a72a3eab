"""A square crossbar of memristors, with every junction integrated at every step.

Junction (i, j) connects row i to column j. Each line has a capacitor and a leak to ground. One row may be
held at the supply voltage; the others float, so sneak currents flow through them from column to column.

    V_ij = r_i - c_j                 I_ij = G(x_ij) V_ij + k (V_ij - u_ij)
    C_r r_i' = -sum_j I_ij - g r_i   C_c c_j' = sum_i I_ij - g c_j
    x_ij = rest_ij + d_ij, clamped to [0, 1]     d_ij' = mobility I_ij - d_ij / recovery

G and I are defined in `memristor`. Its tau u' = V - u is linear and every junction has the same tau, so u_ij
is exactly the low-pass filtered r_i minus the low-pass filtered c_j, and 2n numbers represent all n² values.
Integration is by Euler's method, in simulated seconds. The order of the additions depends on the processor's
vector width, so results differ between processors in the last bits.
"""

from typing import NamedTuple

import numpy as np

from oscmem.physics import fastmath_kernel
from oscmem.physics.memristor import G_OFF, apply_drift, compute_current, compute_settling_fraction
from oscmem.storage.state import Array

FLOATING = -1
"""The `source` value for which no row is driven."""
LINE_CONDUCTANCE = 12.0
"""The total conductance on a line of uncharged junctions, including its leak, at every crossbar size."""


class ComponentValues(NamedTuple):
    """Component values, with R_on = 1."""

    leak_conductance: float
    """g."""
    row_capacitance: float = 0.15 * LINE_CONDUCTANCE
    column_capacitance: float = 0.6 * LINE_CONDUCTANCE
    spike_gain: float = 0.05
    """k."""
    spike_seconds: float = 0.1
    """tau."""
    mobility: float = 0.002
    recovery_seconds: float = 20.0
    step_seconds: float = 0.001

    @classmethod
    def for_size(cls, size: int) -> ComponentValues:
        """Return the default values for a crossbar of `size` rows."""
        return cls(LINE_CONDUCTANCE - size * G_OFF)


class CrossbarState(NamedTuple):
    """The state of an n by n crossbar. The four voltage arrays have shape (n,)."""

    rest_charges: Array
    """The charge to which each junction recovers, with shape (n, n)."""
    displacements: Array
    """d, with shape (n, n)."""
    row_voltages: Array
    column_voltages: Array
    settled_row_voltages: Array
    settled_column_voltages: Array

    @classmethod
    def from_rest_charges(cls, rest_charges: Array) -> CrossbarState:
        """Return a crossbar whose voltages and displacements are all 0."""
        return cls(rest_charges, np.zeros_like(rest_charges), *np.zeros((4, len(rest_charges))))

    @property
    def charges(self) -> Array:
        """x, with shape (n, n)."""
        return np.clip(self.rest_charges + self.displacements, 0, 1)


@fastmath_kernel
def integrate_crossbar(
    crossbar: CrossbarState,
    components: ComponentValues,
    source: int,
    supply_volts: float,
    threshold_volts: float,
    supply_currents: Array,
) -> int:
    """Hold row `source` at `supply_volts`, and write each step's supply current into `supply_currents`.

    Stop when that array is full or a column reaches `threshold_volts`. Return the number of steps taken.
    """
    rest_charges, displacements, rows, columns, settled_rows, settled_columns = crossbar
    size, dt = len(rows), components.step_seconds
    leak, spike_gain = components.leak_conductance, components.spike_gain
    column_currents = np.zeros(size)
    settling_fraction = compute_settling_fraction(dt, components.spike_seconds)
    retention = 1 - compute_settling_fraction(dt, components.recovery_seconds)
    drift_gain = components.mobility * dt
    if source != FLOATING:
        rows[source] = supply_volts
    for step in range(len(supply_currents)):
        supply_currents[step] = 0.0
        for i in range(size):
            row, settled_row, row_current = rows[i], settled_rows[i], 0.0
            for j in range(size):
                charge = apply_drift(rest_charges[i, j], displacements[i, j])
                junction_current = compute_current(
                    charge, row - columns[j], settled_row - settled_columns[j], spike_gain
                )
                displacements[i, j] = retention * displacements[i, j] + drift_gain * junction_current
                column_currents[j] += junction_current
                row_current += junction_current
            settled_rows[i] += settling_fraction * (row - settled_row)
            if i == source:
                supply_currents[step] = row_current
            else:
                rows[i] -= (row_current + leak * row) * (dt / components.row_capacitance)
        crossed = False
        for j in range(size):
            settled_columns[j] += settling_fraction * (columns[j] - settled_columns[j])
            columns[j] += (column_currents[j] - leak * columns[j]) * (dt / components.column_capacitance)
            column_currents[j] = 0.0
            crossed |= columns[j] >= threshold_volts
        if crossed:
            return step + 1
    return len(supply_currents)
