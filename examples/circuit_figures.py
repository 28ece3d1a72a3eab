"""Plot the memristor's hysteresis and spikes, a circuit of three memristors, and the full network's columns.

    python examples/circuit_figures.py [OUTPUT_DIRECTORY]

The figure numbers are those of Gale et al., "Beyond Markov Chains". Theirs are measured; these are simulated.
"""

import sys
from pathlib import Path

import numpy as np

from oscmem.files import read_seeds
from oscmem.files.writers import canvas
from oscmem.models import StepContext
from oscmem.models.circuit import CircuitModel
from oscmem.models.circuit.firing import THRESHOLD_VOLTS, compute_supply_volts, simulate_firing
from oscmem.models.circuit.spice import record_initial_run, replay_run
from oscmem.music.pitch import format_pitch
from oscmem.physics import memristor
from oscmem.physics.crossbar import ComponentValues, CrossbarState

COLOURS = canvas.VOICE_COLOURS[:3]
STEP_SECONDS, TAU_SECONDS = 0.01, 4.0


class SimulatedMemristor:
    """One device, integrated by Euler's method. A negative `mobility` reverses its polarity."""

    def __init__(self, charge, spike_gain, mobility):
        self.charge, self.settled_volts, self.spike_gain, self.mobility = charge, 0.0, spike_gain, mobility

    def compute_current(self, volts):
        return memristor.compute_current(self.charge, volts, self.settled_volts, self.spike_gain)

    def apply_voltage(self, volts):
        """Advance by `STEP_SECONDS` at `volts`, and return the current."""
        current = self.compute_current(volts)
        self.charge = memristor.apply_drift(self.charge, self.mobility * current * STEP_SECONDS)
        settling_fraction = memristor.compute_settling_fraction(STEP_SECONDS, TAU_SECONDS)
        self.settled_volts += (volts - self.settled_volts) * settling_fraction
        return current


def plot_hysteresis(axes):
    for period, colour in zip((12, 8, 2), COLOURS, strict=True):
        device = SimulatedMemristor(0.3, spike_gain=0, mobility=1.0)
        voltages = np.sin(2 * np.pi * np.arange(0, period, STEP_SECONDS) / period)
        axes.plot(voltages, [*map(device.apply_voltage, voltages)], color=colour, label=f"period {period} s")
    axes.set(title="A sine: the pinched loop", xlabel="voltage", ylabel="current")
    axes.legend()


def plot_step_response(axes):
    times = np.arange(0, 100, STEP_SECONDS)
    voltages = np.select([times < 5, times < 35, times < 65, times < 80, times < 82], [0, 1, 0, 1, 0], 1.0)
    device = SimulatedMemristor(0.3, spike_gain=0.5, mobility=0.02)
    axes.plot(times, [*map(device.apply_voltage, voltages)], color=COLOURS[0], label="current")
    axes.plot(times, voltages, color=canvas.MUTED_COLOUR, label="voltage")
    axes.set(title="Figure 5: spikes, and a smaller quick repeat", xlabel="seconds")
    axes.legend(loc="lower left")


def plot_three_devices(axes):
    """A and B are in series with opposite polarities, and C is in parallel with both."""
    a, b, c = (
        SimulatedMemristor(charge, 0.5, mobility)
        for charge, mobility in ((0.6, 0.2), (0.9, -0.2), (0.3, 0.05))
    )
    times, currents = np.arange(0, 100, STEP_SECONDS), []
    for volts in 1.0 * (times >= 5):
        # Each current is affine in its voltage, so Kirchhoff's law at the middle node has a closed form.
        total_slope = sum(device.compute_current(1) - device.compute_current(0) for device in (a, b))
        middle_volts = (a.compute_current(volts) - b.compute_current(0)) / total_slope
        currents.append(
            (a.apply_voltage(volts - middle_volts), b.apply_voltage(middle_volts), c.apply_voltage(volts))
        )
    series, _, parallel = np.array(currents).T
    curves = {"total": series + parallel, "A and B": series, "C": parallel}
    for (label, curve), colour in zip(curves.items(), COLOURS, strict=True):
        axes.plot(times, curve, color=colour, label=label)
    axes.set(title="Figures 6 and 7: three devices on a steady supply", xlabel="seconds", ylabel="current")
    axes.legend()


def plot_threshold_spikes(axes):
    crossbar = CrossbarState.from_rest_charges(np.array([[0.93, 0.95], [0.9, 0.0]]))
    components, source, segments = ComponentValues.for_size(2), 0, []
    for _ in range(16):
        firing = simulate_firing(
            crossbar, components, source, compute_supply_volts(0.5), delay_steps=100, timeout_steps=5000
        )
        source = firing.targets[0]
        segments += [np.zeros(firing.delay_steps), firing.supply_currents]
    currents = np.concatenate(segments)
    axes.plot(np.arange(len(currents)) * components.step_seconds, currents, color=COLOURS[0])
    axes.set(title="Three charged junctions, with our threshold", xlabel="seconds", ylabel="current")


def plot_column_voltages(axes):
    circuit = CircuitModel(CircuitModel.learn_melodies(read_seeds(["jazz"])), None, 0)
    run = record_initial_run(circuit, StepContext(low=60, high=83), 16)
    samples = [
        (seconds, crossbar.column_voltages / THRESHOLD_VOLTS) for seconds, _, crossbar in replay_run(run)
    ]
    times, voltages = zip(*samples, strict=True)
    fired_columns = sorted({column for firing in run.firings for column in firing.targets})
    colours = {column: canvas.get_voice_colour(number) for number, column in enumerate(fired_columns, 1)}
    for column, curve in enumerate(np.array(voltages).T):
        colour = colours.get(column, canvas.LINE_COLOUR)
        axes.plot(times, curve, color=colour, linewidth=1, zorder=1 + (column in colours))
    seconds = 0.0
    for firing in run.firings:
        seconds += firing.step_count * run.components.step_seconds
        for rank, column in enumerate(firing.targets):
            axes.text(
                seconds,
                1.04 + 0.08 * rank,
                format_pitch(run.low + column),
                color=colours[column],
                ha="center",
            )
    axes.axhline(1, color=canvas.MUTED_COLOUR, linestyle="--")
    axes.set(
        title="The 24 columns race to the threshold",
        xlabel="seconds",
        ylabel="voltage / threshold",
        ylim=(0, 1.25),
    )


def main(output_directory):
    output_directory.mkdir(parents=True, exist_ok=True)
    with canvas.create_figure(output_directory / "circuit-devices.png", 10, 6) as figure:
        plotters = (plot_hysteresis, plot_step_response, plot_three_devices, plot_threshold_spikes)
        for plot_panel, axes in zip(plotters, figure.subplots(2, 2).flat, strict=True):
            plot_panel(axes)
    with canvas.create_figure(output_directory / "circuit-race.png", 10, 3.2) as figure:
        plot_column_voltages(figure.subplots())
    print(f"Wrote two figures to {output_directory}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
