"""A network of Matsuoka oscillators, with time in beats.

Node i has an input g = -w_ji y_j from each other node j, and an external input
g = -h_i (u + A sin(2 pi t / T)). The positive part of each input inhibits its first neuron and the negative
part its second. With these signs a positive weight locks a node in phase with its source, and a negative
weight in antiphase.
"""

import math
from typing import NamedTuple

import numpy as np

from oscmem.physics import kernel
from oscmem.physics.oscillator import PERIOD, TAU_RATIO, compute_output, integrate_step
from oscmem.storage.state import Array

TICKS_PER_BEAT = 48
"""A tick is one integration step."""


class NetworkParameters(NamedTuple):
    """The parameters of a network. Each array but `weights` has one element per node."""

    cycle_beats: Array
    """The uncoupled period: exact at a tau ratio of 2, and within a few percent otherwise."""
    tau_ratios: Array
    """tau2 / tau1."""
    biases: Array
    """c."""
    input_gains: Array
    """h."""
    weights: Array
    """w, with shape (source, target)."""
    input_offset: float = 0.0
    """u."""
    input_amplitude: float = 0.0
    """A."""
    input_period_beats: float = 4.0
    """T."""


@kernel
def integrate_network(
    states: Array, input_phase: float, parameters: NetworkParameters, trace: Array
) -> float:
    """Advance `states` (node, 4) by one tick per row of `trace` (tick, node), and fill `trace` with y.

    `input_phase` is the phase of the external sine in cycles. Return its new value.
    """
    node_count = len(states)
    outputs = np.empty(node_count)
    for node in range(node_count):
        outputs[node] = compute_output((states[node, 0], 0.0, states[node, 2], 0.0))
    for tick in range(len(trace)):
        input_phase = (input_phase + 1 / (TICKS_PER_BEAT * parameters.input_period_beats)) % 1
        external_input = parameters.input_offset + parameters.input_amplitude * math.sin(
            2 * math.pi * input_phase
        )
        for node in range(node_count):
            g = -parameters.input_gains[node] * external_input
            drive1, drive2 = parameters.biases[node] - max(g, 0.0), parameters.biases[node] - max(-g, 0.0)
            for source in range(node_count):
                if parameters.weights[source, node]:
                    g = -parameters.weights[source, node] * outputs[source]
                    drive1, drive2 = drive1 - max(g, 0.0), drive2 - max(-g, 0.0)
            tau_ratio = parameters.tau_ratios[node]
            h = PERIOD * math.sqrt(tau_ratio / TAU_RATIO) / (TICKS_PER_BEAT * parameters.cycle_beats[node])
            row = states[node]
            state = integrate_step((row[0], row[1], row[2], row[3]), h, drive1, drive2, tau_ratio)
            row[0], row[1], row[2], row[3] = state
            trace[tick, node] = compute_output(state)
        for node in range(node_count):
            outputs[node] = trace[tick, node]
    return input_phase
