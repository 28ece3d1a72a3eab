"""The random walk of Gale et al. over a memristor network, as numba kernels.

With i the current node, w the conductance above the off state, and g_j a standard normal variate:

    next = argmax_j  w(x_ij) relaxation_ij bias_j |g_j|

The junction that fires gains charge and its reverse loses charge. Both have a relaxation factor of 1/4 on
the next step and 1/2 on the one after. The paper uses G and a signed variate, which mostly selects junctions
that were never seeded; w and the magnitude are our changes.

Unbounded feedback makes one junction of each row dominant, and the walk a loop. A window function, as in
device models, therefore scales the feedback down to 0 as a junction moves away from its seeded charge. The
window is our addition, as are `sharpness` and `leak`, which voltage controls.
"""

import math
from typing import NamedTuple

import numpy as np

from oscmem.physics import kernel, kernel_subroutine
from oscmem.physics.memristor import RELAXATION_FACTORS, apply_drift, compute_weight
from oscmem.physics.random_streams import draw_half_normal
from oscmem.storage.state import Array

HISTORY_LENGTH = 17
MAX_CHARGE_GAIN = 0.12
"""The most charge that feedback adds to a junction."""
MAX_LOSS_FRACTION = 0.5
"""The largest fraction of a junction's seeded charge that feedback removes."""
CUT_CHARGE = -1.0
"""The learned charge of a cut junction. It cancels any seeded charge, and so holds at any morph."""
_LEAK_DECAY_SEMITONES = 12
# The grid for integrating over the winning value: log(value / largest weight) from 2 down to -13.
_MAX_LOG_VALUE, _LOG_VALUE_STEP, _GRID_POINT_COUNT = 2, 0.125, 120


class WalkNetwork(NamedTuple):
    """Views of the state of one network. The charge matrices have shape (source, target)."""

    seeded_charges: Array
    learned_charges: Array
    """The signed charge added since seeding."""
    history: Array
    """The last `HISTORY_LENGTH` nodes, newest first, padded with -1."""
    stream_states: Array
    """The walk draws from stream 0."""
    target_biases: Array
    """A factor on the weight of each target node."""


class WalkParameters(NamedTuple):
    first_node: int
    last_node: int
    """The inclusive range of nodes in use."""
    feedback: float = 0.0
    """The charge that one spike moves, before the window."""
    sharpness: float = 1.0
    """The exponent on each weight's ratio to the largest in its row."""
    leak: float = 0.0
    """The weight of an uncharged junction at interval 0, as a fraction of the largest in its row."""


@kernel_subroutine
def get_charge(network: WalkNetwork, source: int, target: int) -> float:
    """Return the total charge of a junction, from 0 to 1."""
    return apply_drift(network.seeded_charges[source, target], network.learned_charges[source, target])


@kernel_subroutine
def add_charge(network: WalkNetwork, source: int, target: int, charge_delta: float) -> None:
    """Add `charge_delta` to a junction, keeping its total charge in [0, 1]. A cut junction stays cut."""
    seeded, learned = network.seeded_charges[source, target], network.learned_charges[source, target]
    if learned > CUT_CHARGE:
        total = apply_drift(apply_drift(seeded, learned), charge_delta)
        network.learned_charges[source, target] = total - seeded


@kernel_subroutine
def _sum_row_weights(network: WalkNetwork, parameters: WalkParameters, source: int) -> float:
    total = 0.0
    for target in range(parameters.first_node, parameters.last_node + 1):
        total += compute_weight(get_charge(network, source, target))
    return total


@kernel_subroutine
def _find_max_weight(parameters: WalkParameters, weights: Array) -> float:
    max_weight = 0.0
    for target in range(parameters.first_node, parameters.last_node + 1):
        max_weight = max(max_weight, weights[target])
    return max_weight


@kernel_subroutine
def _adjust_weights(network: WalkNetwork, parameters: WalkParameters, weights: Array) -> None:
    """Apply `sharpness` and `leak`. If all `weights` are 0, weight each node by its own row's sum."""
    max_weight, source = _find_max_weight(parameters, weights), network.history[0]
    for target in range(parameters.first_node, parameters.last_node + 1):
        if max_weight == 0:
            weights[target] = _sum_row_weights(network, parameters, target)
        elif weights[target] > 0:
            weights[target] = max_weight * (weights[target] / max_weight) ** parameters.sharpness
        elif network.learned_charges[source, target] <= CUT_CHARGE:
            continue
        elif parameters.leak > 0 and _sum_row_weights(network, parameters, target) > 0:
            decay = math.exp(-abs(target - source) / _LEAK_DECAY_SEMITONES)
            weights[target] = max_weight * parameters.leak * decay


@kernel_subroutine
def fill_weights(network: WalkNetwork, parameters: WalkParameters, weights: Array) -> None:
    """Fill `weights` with the weight of each node as the next one, excluding `target_biases`."""
    seeded, learned, history = network.seeded_charges, network.learned_charges, network.history
    source, successor_count = np.uint64(history[0]), 0
    for node in range(parameters.first_node, parameters.last_node + 1):
        target = np.uint64(node)  # An unsigned index needs no wraparound check, so the loop vectorises.
        weights[target] = compute_weight(apply_drift(seeded[source, target], learned[source, target]))
        successor_count += weights[target] > 0
    if not successor_count or parameters.sharpness != 1 or parameters.leak > 0:
        _adjust_weights(network, parameters, weights)
    # Of the junctions relaxing after the last two spikes, only these are in the row of the current node.
    if history[1] >= 0:
        weights[history[1]] *= RELAXATION_FACTORS[0]
    if history[0] == history[1] and 0 <= history[2] != history[0]:
        weights[history[2]] *= RELAXATION_FACTORS[1]


@kernel_subroutine
def _compute_window(displacement: float, max_displacement: float) -> float:
    return 1.0 if displacement <= 0 else max(0.0, 1 - displacement / max_displacement)


@kernel_subroutine
def fire_junction(network: WalkNetwork, feedback: float, target: int) -> None:
    """Move the walk to `target`, and apply `feedback` to the junction used and to its reverse."""
    history = network.history
    source = history[0]
    if feedback > 0:
        gain, loss = network.learned_charges[source, target], -network.learned_charges[target, source]
        max_loss = MAX_LOSS_FRACTION * network.seeded_charges[target, source]
        add_charge(network, source, target, feedback * _compute_window(gain, MAX_CHARGE_GAIN))
        add_charge(network, target, source, -feedback * _compute_window(loss, max_loss))
    for index in range(HISTORY_LENGTH - 1, 0, -1):
        history[index] = history[index - 1]
    history[0] = target


@kernel
def run_walk(network: WalkNetwork, parameters: WalkParameters, nodes: Array) -> int:
    """Fill `nodes` with the next nodes. Return the number written, which is 0 for an uncharged network."""
    biases, stream_states = network.target_biases, network.stream_states
    weights = np.zeros(len(biases))
    for index in range(len(nodes)):
        fill_weights(network, parameters, weights)
        best_node, best_value = -1, 0.0
        for target in range(parameters.first_node, parameters.last_node + 1):
            if weights[target] > 0:
                value = weights[target] * biases[target] * draw_half_normal(stream_states, 0)
                if value > best_value:
                    best_node, best_value = target, value
        if best_node < 0:
            return index
        fire_junction(network, parameters.feedback, best_node)
        nodes[index] = best_node
    return len(nodes)


@kernel
def _integrate_winning_densities(network: WalkNetwork, parameters: WalkParameters) -> Array:
    weights = np.zeros(len(network.target_biases))
    fill_weights(network, parameters, weights)
    for target in range(len(weights)):
        weights[target] *= network.target_biases[target]
    probabilities, cdfs = np.zeros(len(weights)), np.zeros(len(weights))
    max_weight = _find_max_weight(parameters, weights)
    for point in range(_GRID_POINT_COUNT):
        value = max_weight * math.exp(_MAX_LOG_VALUE - _LOG_VALUE_STEP * point)
        joint_cdf = 1.0
        for target in range(parameters.first_node, parameters.last_node + 1):
            if weights[target] > 0:
                cdfs[target] = math.erf(value / weights[target] / math.sqrt(2))
                joint_cdf *= cdfs[target]
        for target in range(parameters.first_node, parameters.last_node + 1):
            if weights[target] > 0:
                z = value / weights[target]
                probabilities[target] += z * math.exp(-z * z / 2) * joint_cdf / cdfs[target]
    return probabilities


def compute_probabilities(network: WalkNetwork, parameters: WalkParameters) -> Array:
    """Return the probability that each node is next, by numerical integration over the winning value."""
    probabilities = _integrate_winning_densities(network, parameters)
    return probabilities / max(probabilities.sum(), 1e-300)
