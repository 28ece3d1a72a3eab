"""Export of the circuit as an ngspice netlist, with a drive that replays recorded firings.

Each junction is a subcircuit: the memristor, a series resistor and capacitor for the spike term, and a
one-farad capacitor whose voltage is the displacement d of its charge. Changes that are instantaneous in the
simulation (switching a row, resetting a column, inhibiting a junction) have edges of `EDGE_SECONDS` here.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oscmem.models.base import StepContext
from oscmem.models.circuit.firing import Firing, apply_firing_reset
from oscmem.models.circuit.model import CircuitModel
from oscmem.music.pitch import format_pitch
from oscmem.physics.crossbar import FLOATING, ComponentValues, CrossbarState, integrate_crossbar
from oscmem.physics.memristor import OFF_RATIO
from oscmem.storage.state import Array

EDGE_SECONDS = 1e-5
_CLOSED_SWITCH_SIEMENS = 1e7

type _Pulse = tuple[float, float, float]
"""(start in seconds, end in seconds, amplitude)."""


class CircuitRun(NamedTuple):
    """A crossbar at rest and the firings that follow."""

    rest_charges: Array
    components: ComponentValues
    low: int
    """The MIDI pitch of row 0 and column 0."""
    firings: Sequence[Firing]

    @property
    def duration_seconds(self) -> float:
        return sum(firing.step_count for firing in self.firings) * self.components.step_seconds

    @property
    def pitches(self) -> range:
        return range(self.low, self.low + len(self.rest_charges))


def record_initial_run(circuit: CircuitModel, context: StepContext, firing_count: int) -> CircuitRun:
    """Simulate the first firings of an unplayed voice, without learning, which the netlist does not model."""
    network = circuit.configure_network(context)
    rest_charges = network.get_crossbar().rest_charges
    firings = [network.run_to_spike(context, learning_scale=0.0) for _ in range(firing_count)]
    return CircuitRun(rest_charges, ComponentValues.for_size(network.node_count), network.low, firings)


def replay_run(run: CircuitRun, substep_count: int = 1) -> Iterator[tuple[float, int, CrossbarState]]:
    """Integrate the crossbar under the drive of `run`, in `substep_count` substeps per step.

    Yield (seconds, driven row, crossbar) after each step. The crossbar is one object, updated in place.
    """
    crossbar, step_seconds = CrossbarState.from_rest_charges(run.rest_charges), run.components.step_seconds
    components, step_count = run.components._replace(step_seconds=step_seconds / substep_count), 0
    for firing in run.firings:
        for source in [FLOATING] * firing.delay_steps + [firing.source] * len(firing.supply_currents):
            integrate_crossbar(
                crossbar, components, source, firing.supply_volts, np.inf, np.empty(substep_count)
            )
            step_count += 1
            yield step_count * step_seconds, source, crossbar
        apply_firing_reset(crossbar, firing)


def format_netlist(run: CircuitRun) -> str:
    """Return the netlist of `run`. Nodes are named by MIDI pitch, as in r60, c60 and d60_62."""
    rest_charges, components, low, firings = run
    fired_pitches = sorted({low + column for firing in firings for column in firing.targets} or {low})
    lines = [
        f"oscmem circuit: {len(rest_charges)} notes, {rest_charges.size} memristors, "
        "in reduced units (R_on = 1 ohm)",
        "* r<p> is the row and c<p> the column of MIDI note p. The state of the junction from p to q is",
        "* its parameter `rest` plus the voltage of d<p>_<q>, held between 0 and 1.",
        *_format_junction_subcircuit(components),
    ]
    for pitch in run.pitches:
        lines += [
            f"* {format_pitch(pitch)}",
            f"Cr{pitch} r{pitch} 0 {components.row_capacitance:.9g}",
            f"Cc{pitch} c{pitch} 0 {components.column_capacitance:.9g}",
            *(f"R{line}{pitch} {line}{pitch} 0 {1 / components.leak_conductance:.9g}" for line in "rc"),
        ]
    for (row, column), charge in np.ndenumerate(rest_charges):
        name = f"{low + row}_{low + column}"
        lines.append(f"X{name} r{low + row} c{low + column} d{name} junction rest={charge:.9g}")
    lines += [
        *_format_drive(run),
        f".tran {components.step_seconds:.9g} {run.duration_seconds:.9g} 0 {components.step_seconds:.9g} uic",
        f".print tran {' '.join(f'v(c{pitch})' for pitch in fired_pitches)}",
        ".end",
    ]
    return "\n".join(lines) + "\n"


def _format_junction_subcircuit(components: ComponentValues) -> list[str]:
    return [
        ".subckt junction row column d rest=0",
        "Vammeter row in 0",
        f"Bmemristor in column I=V(in,column)/({OFF_RATIO:g}-{OFF_RATIO - 1:g}*min(1,max(0,{{rest}}+V(d))))",
        f"Rspike in u {1 / components.spike_gain:.9g}",
        f"Cspike u column {components.spike_gain * components.spike_seconds:.9g}",
        f"Fdrift 0 d Vammeter {components.mobility:.9g}",
        "Cstate d 0 1",
        f"Rrecovery d 0 {components.recovery_seconds:.9g}",
        ".ends",
    ]


def _format_drive(run: CircuitRun) -> Iterator[str]:
    """Yield the supply, the switches and the inhibition sources. Their edges are staggered to not overlap."""
    low, step_seconds = run.low, run.components.step_seconds
    hold_pulses: dict[str, list[_Pulse]] = defaultdict(list)
    reset_pulses: dict[str, list[_Pulse]] = defaultdict(list)
    inhibition_pulses: dict[str, list[_Pulse]] = defaultdict(list)
    supply_pulses, end = [], 0.0
    for firing in run.firings:
        start, end = end + firing.delay_steps * step_seconds, end + firing.step_count * step_seconds
        hold_start, hold_end = start + 6 * EDGE_SECONDS, end + EDGE_SECONDS
        hold_pulses[f"r{low + firing.source}"].append((hold_start, hold_end, 1))
        supply_pulses.append((hold_start - EDGE_SECONDS, hold_end + EDGE_SECONDS, firing.supply_volts))
        reset_start, reset_end = end + 3 * EDGE_SECONDS, end + 4.5 * EDGE_SECONDS
        for column in firing.targets:
            reset_pulses[f"c{low + column}"].append((reset_start, reset_end, 1))
        if firing.targets:
            reset_pulses[f"r{low + firing.source}"].append((reset_start, reset_end, 1))
        for row, column, charge_drop in firing.inhibitions:
            current = charge_drop / (reset_end - reset_start)
            inhibition_pulses[f"d{low + row}_{low + column}"].append((reset_start, reset_end, current))
    yield "* The drive. Delete from here to .tran to apply your own."
    yield f"Vsupply supply 0 {_format_pulses(supply_pulses)}"
    for switch, terminal, pulses_by_node in (("hold", "supply", hold_pulses), ("reset", "0", reset_pulses)):
        for node, pulses in pulses_by_node.items():
            gate = f"{switch}_{node}"
            yield f"V{gate} {gate} 0 {_format_pulses(pulses)}"
            yield f"B{gate} {node} {terminal} I={_CLOSED_SWITCH_SIEMENS:g}*V({gate})*V({node},{terminal})"
    for node, pulses in inhibition_pulses.items():
        yield f"Iinhibit_{node} {node} 0 {_format_pulses(pulses)}"


def _format_pulses(pulses: Sequence[_Pulse]) -> str:
    """Return a PWL source with one line per pulse: a trapezium with the area of the rectangular pulse."""
    lines = (
        f"+ {start:.12g} 0 {start + EDGE_SECONDS:.12g} {amplitude:.9g} "
        f"{end:.12g} {amplitude:.9g} {end + EDGE_SECONDS:.12g} 0"
        for start, end, amplitude in pulses
    )
    return "PWL(0 0\n" + "\n".join(lines) + ")"
