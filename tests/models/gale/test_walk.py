from collections import Counter

import numpy as np
import pytest

from oscmem.models.gale import walk
from oscmem.physics.memristor import compute_weight
from oscmem.physics.random_streams import create_streams, draw_half_normal


def make_walk(charges):
    """Return a network that is at node 0, and the published parameters without feedback."""
    charges, history = np.array(charges, float), np.array([0] + [-1] * (walk.HISTORY_LENGTH - 1))
    network = walk.WalkNetwork(
        charges, np.zeros_like(charges), history, create_streams(1, "test"), np.ones(len(charges))
    )
    return network, walk.WalkParameters(0, len(charges) - 1)


def get_weights(network, parameters):
    weights = np.zeros(len(network.target_biases))
    walk.fill_weights(network, parameters, weights)
    return weights


def take_nodes(network, parameters, count):
    nodes = np.empty(count, np.int64)
    return nodes[: walk.run_walk(network, parameters, nodes)].tolist()


def test_next_node_maximises_weight_times_half_normal_variate():
    network, parameters = make_walk([[0.2, 0.5, 0.4]] * 3)
    stream_states = network.stream_states.copy()
    for _ in range(200):
        values = [weight * draw_half_normal(stream_states, 0) for weight in get_weights(network, parameters)]
        assert take_nodes(network, parameters, 1) == [np.argmax(values)]


def test_feedback_charges_junction_and_discharges_reverse():
    network, _ = make_walk([[0, 0.5], [0.3, 0]])
    walk.fire_junction(network, 0.01, 1)
    assert (network.seeded_charges + network.learned_charges).ravel() == pytest.approx([0, 0.51, 0.29, 0])


def test_relaxation_factors_are_quarter_then_half_then_one():
    network, parameters = make_walk(np.full((3, 3), 0.5))
    full_weight, factors = compute_weight(0.5), []
    for _ in range(3):  # After 0 -> 1 the walk stays at 1, so the reverse 1 -> 0 stays in the current row.
        walk.fire_junction(network, 0.0, 1)
        factors.append(get_weights(network, parameters)[0] / full_weight)
    assert factors == [0.25, 0.5, 1]

    walk.fire_junction(network, 0.0, 0)  # 0 -> 1 is now the reverse of the last junction to fire.
    assert get_weights(network, parameters) / full_weight == pytest.approx([1, 0.25, 1])


def test_probabilities_match_sampled_frequencies():
    network, parameters = make_walk([[0.1, 0.5, 0.3]] * 3)
    expected, initial_history = walk.compute_probabilities(network, parameters), network.history.copy()
    counts = Counter()
    for _ in range(5000):
        counts.update(take_nodes(network, parameters, 1))
        network.history[:] = initial_history
    assert [counts[node] / 5000 for node in range(3)] == pytest.approx(expected, abs=0.02)


def test_walk_restarts_from_node_without_successors():
    assert set(take_nodes(*make_walk([[0, 0, 0], [0, 0, 0.5], [0, 0.5, 0]]), 20)) == {1, 2}


def test_uncharged_network_gives_no_nodes():
    assert take_nodes(*make_walk(np.zeros((3, 3))), 20) == []
