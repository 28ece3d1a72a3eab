"""The circuit

The circuit is seeded with the jazz style.

- Error is the maximum difference from ngspice, run on the exported netlist with the same drive, divided by
  the peak of that quantity. Floating rows and uninhibited junctions are divided by their own small peaks.
  ngspice runs four spikes at 24 notes and one at 88.
- Transitions are those between the first pitches of 10,000 onsets, compared with the seeds' by pitch class.
- A short loop is 64 consecutive notes with a period of up to 32.
- Second-order information is H(next | last) - H(next | last two), minus the same estimate for a first-order
  Markov chain with the same transition frequencies.
- Speeds are CPU time on one core, with steps of 1 ms. ngspice's is its own timing of the transient analysis,
  excluding parsing and matrix reordering.
- The whole command is `oscmem render --preset piano -o FILE.mid`, in wall-clock time with kernels cached.
- Live play is the preset `piano` for 20 s at full voltage and 20 s at the default, with a subscriber to
  every topic.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import mido
import numpy as np

from benchmarks.report import report_figure
from oscmem.models.circuit.network import STEPS_PER_BEAT
from oscmem.models.circuit.spice import record_initial_run
from oscmem.physics.crossbar import CrossbarState, integrate_crossbar
from tests.models.circuit import helpers
from tests.models.circuit.helpers import make_circuit, make_context
from tests.models.circuit.ngspice import compare_with_ngspice, compute_errors, trace_kernel
from tests.support import LoopbackClient, ServerProcess

ONSET_COUNT = 10_000
PITCH_RANGES = {24: (60, 83), 88: (21, 108)}
STEPS_PER_SECOND = 1000


def measure_kernel_seconds(size):
    """Return the minimum CPU time, over 20 runs, to simulate one second of a crossbar with `size` rows."""
    low = 65 - size // 2
    run = record_initial_run(make_circuit(), make_context(low, low + size - 1), 0)
    crossbar, currents = CrossbarState.from_rest_charges(run.rest_charges), np.empty(STEPS_PER_SECOND)
    durations = []
    for _ in range(20):
        start_time = time.process_time()
        integrate_crossbar(crossbar, run.components, 0, 7.0, np.inf, currents)
        durations.append(time.process_time() - start_time)
    return min(durations)


def report_style(size):
    """Report the statistics of the output, and return the model's speed relative to real time."""
    circuit, start_time = make_circuit(), time.process_time()
    onsets = helpers.take_onsets(circuit, make_context(*PITCH_RANGES[size], snap=0.0), ONSET_COUNT)
    speed = onsets[-1][0] * STEPS_PER_BEAT / STEPS_PER_SECOND / (time.process_time() - start_time)
    pitches = helpers.get_first_pitches(onsets)
    fraction, period = helpers.measure_seeded_fraction(pitches), helpers.find_shortest_loop(pitches)
    bits = helpers.measure_second_order_bits(pitches)
    report_figure(
        f"{size} notes: transitions that are in the seeds", f"{fraction:.1%}", "90%", fraction >= 0.9
    )
    report_figure(
        f"{size} notes: short loops in {len(pitches):,} notes", period or "none", "none", period is None
    )
    report_figure(f"{size} notes: second-order information", f"{bits:.2f} bits", "above 0", bits > 0.05)
    return speed


def report_kernel_speed():
    """Report the kernel's speed, and return its CPU seconds per simulated second at 88 notes."""
    seconds = {size: measure_kernel_seconds(size) for size in (24, 44, 62, 88)}
    report_figure(
        "88 notes: kernel speed against real time",
        f"{1 / seconds[88]:.0f} times",
        "200",
        seconds[88] <= 0.005,
    )
    nanoseconds = [1e9 * duration / STEPS_PER_SECOND / size**2 for size, duration in seconds.items()]
    report_figure(
        "CPU time per junction and step at 24, 44, 62 and 88 notes",
        ", ".join(f"{value:.2f}" for value in nanoseconds) + " ns",
        "not rising",
        max(nanoseconds) < 1.25 * nanoseconds[0],
    )
    return seconds[88]


def report_command_speed(bar_count):
    with tempfile.TemporaryDirectory() as directory:
        path, durations = Path(directory, "piano.mid"), []
        flags = ["--preset", "piano", "--bars", str(bar_count), "-o", path]
        for _ in range(3):
            start_time = time.perf_counter()
            subprocess.run([sys.executable, "-m", "oscmem", "render", *flags], check=True)
            durations.append(time.perf_counter() - start_time)
        speed = mido.MidiFile(path).length / min(durations)
    measure = f"88 notes: the whole command against real time, {bar_count} bars"
    report_figure(measure, f"{speed:.0f} times", "200", speed >= 200)


def report_ngspice_errors(size, firing_count):
    """Report the errors against ngspice, and return ngspice's CPU seconds per simulated second."""
    run = record_initial_run(make_circuit(), make_context(*PITCH_RANGES[size]), firing_count)
    errors, timings = compare_with_ngspice(run)
    for label, names in (("node voltage", ("rows", "columns")), ("device state", ("displacements", "drift"))):
        error = max(errors[name] for name in names)
        report_figure(f"{size} notes: {label} error against ngspice", f"{error:.2%}", "1%", error < 0.01)
    return (timings["Transient analysis time"] - timings["Matrix reorder time"]) / run.duration_seconds


def report_convergence():
    run = record_initial_run(make_circuit(), make_context(), 4)
    traces = [trace_kernel(run, substep_count)[0] for substep_count in (1, 2, 4, 8)]
    changes = [max(compute_errors(coarse, fine).values()) for coarse, fine in pairwise(traces)]
    figure = ", ".join(f"{change:.3%}" for change in changes)
    is_converging = all(later < 0.6 * earlier for earlier, later in pairwise(changes))
    report_figure("Change at each halving of the 1 ms step", figure, "falling", is_converging)


def report_live_play():
    with ServerProcess("--preset", "piano") as server, LoopbackClient(server.port) as client:
        client.send("subscribe", 0, "ahead", "notes", "beats", "spikes", "signals")
        client.send("start")
        note_count = 0
        for voltage in (1.0, 0.5):
            client.send("voltage", voltage)
            note_count += len(client.collect_messages(20, "note"))
        late_count = client.get_status()["late"]
    figure = f"{late_count}, with {note_count} notes"
    report_figure("88 notes: late events in live play", figure, "0", late_count == 0 and note_count > 0)


def main():
    report_style(24)
    speed = report_style(88)
    report_figure("88 notes: model speed against real time", f"{speed:.0f} times", "200", speed >= 200)
    kernel_seconds = report_kernel_speed()
    for bar_count in (32, 512):
        report_command_speed(bar_count)
    report_convergence()
    if shutil.which("ngspice"):
        report_ngspice_errors(24, 4)
        ratio = report_ngspice_errors(88, 1) / kernel_seconds
        report_figure("88 notes: kernel speed against ngspice", f"{ratio:,.0f} times", "1,000", ratio >= 1000)
    else:
        report_figure("Comparison with ngspice", "not run: ngspice is not installed")
    report_live_play()


if __name__ == "__main__":
    main()
