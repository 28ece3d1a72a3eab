"""The spike clock and the oscillator network

The clock's time for every sixteenth note of an hour is compared with a metronome's. The behaviours that
*Neural Oscillator Music* describes are measured on the nodes' outputs after the transients have decayed. The
pair is mutually coupled, with periods 5% apart. In the chain of four, only the first node receives the input.
"""

import math
import time

import numpy as np

from benchmarks.report import report_figure
from oscmem.engine.clock.spike_clock import SpikeClock
from tests.models.oscillator.helpers import (
    measure_chain_periods,
    measure_longest_interval,
    measure_pair_correlations,
)

TEMPO = 133


def report_clock():
    clock, beats = SpikeClock(TEMPO), (np.arange(TEMPO * 60 * 4) / 4).tolist()
    start_time = time.process_time()
    times = [clock.advance_to_beat(beat, math.inf) for beat in beats]
    cpu_seconds = (time.process_time() - start_time) / len(beats)
    drift_ms = 1e3 * np.abs(np.array(times) - np.array(beats) * 60 / TEMPO).max()
    report_figure(
        "Maximum drift from a metronome in an hour", f"{drift_ms:.1g} ms", "under 1 ms", drift_ms < 1
    )
    report_figure("CPU time per sixteenth note", f"{cpu_seconds * 1e6:.1f} µs")


def report_network():
    negative, positive = measure_pair_correlations()
    report_figure(
        "Correlation of two nodes at a weight of -0.2", f"{negative:.2f}", "below -0.9", negative < -0.9
    )
    report_figure("Correlation after a change to 0.2", f"{positive:.2f}", "above 0.9", positive > 0.9)
    stages = {"before": 4, "during": 5, "after": 4}
    for (stage, expected), periods in zip(stages.items(), measure_chain_periods(5.0), strict=True):
        report_figure(
            f"Periods of four chained nodes {stage} a 5-beat input",
            ", ".join(f"{period:.3f}" for period in periods) + " beats",
            f"all {expected}",
            np.abs(periods - expected).max() < 0.01,
        )
    free_beats, clamped_beats = measure_longest_interval(0), measure_longest_interval(0.8)
    figure = f"{clamped_beats:g} beats ({free_beats:g} without it)"
    report_figure(
        "Longest time on one pitch under a strong 64-beat sine", figure, "above 16", clamped_beats > 16
    )


if __name__ == "__main__":
    report_clock()
    report_network()
