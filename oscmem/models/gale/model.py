"""The model of Gale et al., "Beyond Markov Chains": one memristor network for pitch and one for rhythm.

Each voice has its own pair of networks, with a pitch node for each note of its range. `walk` has the rule
that selects the next node. With e = voltage - 0.5, the controls set its parameters:

    feedback = BASE_FEEDBACK (2 plasticity)^7 (2 voltage)^6
    sharpness = 2^(-2.6 e)              leak = 1.5 max(0, e)²
    bias of a duration d = d^(-3 (e + surge / 2))
    P(rest) = -1.6 e                    P(split a note in two) = 1.4 max(0, e) + surge

At e = 0 this is the published rule. Other voltages, listening, reward and morphing are our additions.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oscmem.controls import MAX_VOICES
from oscmem.errors import make_unknown_name_error
from oscmem.models import transitions
from oscmem.models.base import (
    GenerativeModel,
    LearnedArrays,
    NetworkView,
    Step,
    StepContext,
    StepNote,
    get_junction_index,
    new_tuple,
)
from oscmem.models.ending import get_beats_to_last_bar, make_final_step
from oscmem.models.gale import walk
from oscmem.models.gale.walk import WalkNetwork, WalkParameters
from oscmem.models.transitions import DURATION_BEATS, PITCH_COUNT
from oscmem.music import Melody
from oscmem.music.pitch import fold_into_range
from oscmem.physics.junctions import normalise_conductance
from oscmem.physics.memristor import compute_conductance
from oscmem.physics.random_streams import create_streams, draw_uniform
from oscmem.storage.state import Array

NETWORK_NAMES = ("pitch", "rhythm")
PITCH, RHYTHM = NETWORK_INDICES = (0, 1)
BASE_FEEDBACK = 4e-5
"""The charge that one spike moves at the default voltage and plasticity."""
_PLASTICITY_EXPONENT, _VOLTAGE_EXPONENT = 7, 6
_SHARPNESS_SLOPE, _LEAK_GAIN, _DURATION_BIAS_SLOPE = -2.6, 1.5, -3
_REST_SLOPE, _SPLIT_SLOPE = -1.6, 1.4
_SPLITTABLE_BEATS = (0.5, 1, 2, 3, 8)
_REST_BEATS = 1.0
_SPIKE_STRENGTH_GAIN = 4
_HEARD_CHARGE = 0.1
"""Added to a junction each time that a player uses it."""
_CALL_CHARGE = 0.8
"""The minimum charge of the junctions of a call that is being answered."""
_REWARD_CHARGE, _PUNISHMENT_FRACTION = 0.2, 0.6
_NODE_COUNTS = (PITCH_COUNT, len(DURATION_BEATS))
_START_NODES = (60, 4)  # C4 and a crotchet.
_DENSITY_STREAMS = 2
"""The row of `stream_states` that decides rests and splits."""
_LABELS_PER_BEAT = 24
_PITCH_BIASES = np.ones(PITCH_COUNT)


class GaleModel(GenerativeModel):
    """Arrays that cover both networks have shape (network, voice, ...)."""

    STATE = {
        "pitch_charges": "pitch_charges",
        "rhythm_charges": "rhythm_charges",
        "histories": "histories",
        "stream_states": "stream_states",
        "wiped": "wiped",
        "split_beats": "split_beats",
        "heard_nodes": "heard_nodes",
    }

    @classmethod
    def learn_melodies(cls, melodies: Sequence[Melody]) -> LearnedArrays:
        return transitions.count_transitions(melodies)

    def __init__(self, learned: LearnedArrays, morph_learned: LearnedArrays | None, random_seed: int) -> None:
        self._styles = (learned, morph_learned or learned)
        self._learned_charges = tuple(np.zeros((MAX_VOICES, count, count)) for count in _NODE_COUNTS)
        self.pitch_charges, self.rhythm_charges = self._learned_charges
        """The charge added since seeding, with shape (voice, source, target)."""
        self.histories = np.full((2, MAX_VOICES, walk.HISTORY_LENGTH), -1)
        self.histories[:, :, 0] = np.array(_START_NODES)[:, None]
        self.stream_states = create_streams(random_seed, "gale", 3 * MAX_VOICES).reshape(3, MAX_VOICES)
        self.wiped = [False] * MAX_VOICES
        self.split_beats = [0.0] * MAX_VOICES
        """The length of the pending second half of a split note, or 0."""
        self.heard_nodes = np.full((2, MAX_VOICES), -1)
        """The nodes of the player's last note, or -1."""
        self._seeded_cache: dict[tuple[int, int], tuple[object, Array]] = {}
        self._node_buffer = np.zeros(1, np.int64)

    def prepare_walk(self, context: StepContext, network_index: int) -> tuple[WalkNetwork, WalkParameters]:
        """Return views of the voice's `PITCH` or `RHYTHM` network, and the parameters from its controls."""
        voice, voltage = context.voice_index, context.voltage
        excess = voltage - 0.5
        if network_index == RHYTHM:
            first_node, last_node = 0, len(DURATION_BEATS) - 1
            biases = DURATION_BEATS ** (_DURATION_BIAS_SLOPE * (excess + context.surge / 2))
        else:
            (first_node, last_node), biases = _get_node_range(context), _PITCH_BIASES
        morph = context.controls[f"morph_{NETWORK_NAMES[network_index]}"]
        inputs = (first_node, last_node, morph, self.wiped[voice])
        if self._seeded_cache.get((network_index, voice), (None,))[0] != inputs:
            self._seeded_cache[network_index, voice] = inputs, self._seed_charges(network_index, *inputs)
        network = WalkNetwork(
            self._seeded_cache[network_index, voice][1],
            self._learned_charges[network_index][voice],
            self.histories[network_index, voice],
            self.stream_states[network_index, voice:],
            biases,
        )
        plasticity_factor = (2 * context.controls["plasticity"]) ** _PLASTICITY_EXPONENT
        feedback = BASE_FEEDBACK * plasticity_factor * (2 * voltage) ** _VOLTAGE_EXPONENT
        sharpness, leak = 2 ** (_SHARPNESS_SLOPE * excess), _LEAK_GAIN * max(0.0, excess) ** 2
        return network, WalkParameters(first_node, last_node, feedback, sharpness, leak)

    def _seed_charges(self, network_index: int, low: int, high: int, morph: float, is_wiped: bool) -> Array:
        counts = [style[NETWORK_NAMES[network_index]] for style in self._styles]
        if network_index == PITCH:
            counts = [transitions.fold_counts(style_counts, low, high) for style_counts in counts]
        start, end = map(transitions.compute_seed_charges, counts)
        return ((1 - morph) * start + morph * end) * (not is_wiped)

    def _fire_network(self, context: StepContext, network_index: int) -> tuple[int, int, float] | None:
        """Take one step. Return (source, target, spike strength), or None if the network is uncharged."""
        network, parameters = self.prepare_walk(context, network_index)
        source = int(network.history[0])
        if not walk.run_walk(network, parameters, self._node_buffer):
            return None
        target = int(self._node_buffer[0])
        charge = network.seeded_charges[source, target] + network.learned_charges[source, target]
        conductance = compute_conductance(min(1.0, max(0.0, charge)))
        return source, target, min(1.0, _SPIKE_STRENGTH_GAIN * conductance * context.voltage)

    def generate_step(self, context: StepContext) -> Step:
        if not (remaining_beats := get_beats_to_last_bar(context)):
            last_node = int(self.histories[PITCH, context.voice_index, 0])
            return make_final_step(context, last_node + context.key.shift)
        step = self._generate_walk_step(context)
        return step._replace(wait_beats=remaining_beats) if step.wait_beats > remaining_beats else step

    def _generate_walk_step(self, context: StepContext) -> Step:
        voice, excess, shift = context.voice_index, context.voltage - 0.5, context.key.shift
        variate = draw_uniform(self.stream_states[_DENSITY_STREAMS], voice)
        beats, self.split_beats[voice] = self.split_beats[voice], 0.0
        if not beats and variate < _REST_SLOPE * excess:
            return Step((), _REST_BEATS)
        if (pitch_spike := self._fire_network(context, PITCH)) is None:
            return Step((), _REST_BEATS)
        source, target, strength = pitch_spike
        pitch = target + shift
        spikes = [("pitch", source + shift, pitch, strength)]
        if not beats:
            start_node = _START_NODES[RHYTHM]
            source, target, strength = self._fire_network(context, RHYTHM) or (start_node, start_node, 0.0)
            beats = float(DURATION_BEATS[target])
            source_label = round(_LABELS_PER_BEAT * DURATION_BEATS[source])
            spikes.append(("rhythm", source_label, round(_LABELS_PER_BEAT * beats), strength))
            if beats in _SPLITTABLE_BEATS and variate < _SPLIT_SLOPE * max(0.0, excess) + context.surge:
                self.split_beats[voice] = beats = beats / 2
        note = new_tuple(StepNote, (pitch, 0.0, 1.0, 1.0, 0.0, None))
        return new_tuple(Step, ((note,), beats, tuple(spikes), (), None, None))

    def age_network(self, context: StepContext, note_count: int) -> None:
        for network_index in NETWORK_INDICES:
            walk.run_walk(*self.prepare_walk(context, network_index), np.empty(note_count, np.int64))

    def wipe_networks(self) -> None:
        self.wiped = [True] * MAX_VOICES
        for charges in self._learned_charges:
            charges[:] = 0

    def revive_voice(self, context: StepContext) -> None:
        self.wiped[context.voice_index] = False
        for charges in self._learned_charges:
            charges[context.voice_index] = 0

    def hear_note(self, context: StepContext, pitch: int, interval_beats: float) -> None:
        duration_class = (
            int(transitions.classify_durations(np.array(interval_beats))) if interval_beats else -1
        )
        for network_index, node in enumerate((_get_pitch_node(context, pitch), duration_class)):
            previous_node = int(self.heard_nodes[network_index, context.voice_index])
            if interval_beats and previous_node >= 0:
                network, _ = self.prepare_walk(context, network_index)
                walk.add_charge(network, previous_node, node, _HEARD_CHARGE)
            self.heard_nodes[network_index, context.voice_index] = node

    def answer_call(self, context: StepContext, call: Melody) -> None:
        pitch_nodes = [_get_pitch_node(context, pitch) for pitch in call.pitches.tolist()]
        for network_index, nodes in enumerate((pitch_nodes, transitions.classify_rhythm(call).tolist())):
            network, _ = self.prepare_walk(context, network_index)
            for source, target in pairwise(nodes):
                deficit = max(0.0, _CALL_CHARGE - walk.get_charge(network, source, target))
                walk.add_charge(network, source, target, deficit)
            network.history[:] = -1
            network.history[0] = nodes[0]

    def _list_recent_junctions(self, context: StepContext) -> list[tuple[WalkNetwork, int, int]]:
        """Return (network, source, target) for each distinct transition in the voice's two histories."""
        networks = [self.prepare_walk(context, network_index)[0] for network_index in NETWORK_INDICES]
        return [
            (network, source, target)
            for network in networks
            for target, source in set(pairwise(network.history.tolist()))
            if source >= 0
        ]

    def reinforce_phrase(self, context: StepContext, amount: float) -> None:
        for network, source, target in self._list_recent_junctions(context):
            charge = walk.get_charge(network, source, target)
            scale = _REWARD_CHARGE if amount > 0 else _PUNISHMENT_FRACTION * charge
            walk.add_charge(network, source, target, amount * scale)

    def forget_phrase(self, context: StepContext) -> None:
        for network, source, target in self._list_recent_junctions(context):
            for index in ((source, target), (target, source)):
                if network.learned_charges[index] > walk.CUT_CHARGE:
                    network.learned_charges[index] = 0

    def get_network_view(self, context: StepContext, network: str) -> NetworkView:
        junctions, parameters = self.prepare_walk(context, _get_network_index(network))
        nodes = slice(parameters.first_node, parameters.last_node + 1)
        charges = junctions.seeded_charges[nodes, nodes] + junctions.learned_charges[nodes, nodes]
        probabilities = walk.compute_probabilities(junctions, parameters)[nodes]
        return NetworkView(_list_labels(context, network), normalise_conductance(charges), probabilities)

    def set_junction(
        self, context: StepContext, network: str, source: int, target: int, level: float | None
    ) -> None:
        junctions, parameters = self.prepare_walk(context, _get_network_index(network))
        row, column = get_junction_index(_list_labels(context, network), network, source, target)
        index = parameters.first_node + row, parameters.first_node + column
        if level is None:
            junctions.learned_charges[index] = 0
            return
        junctions.learned_charges[index] = (
            level - junctions.seeded_charges[index] if level else walk.CUT_CHARGE
        )

    def compute_surprise(self, melody: Melody) -> tuple[Array, Array]:
        """Return the bits for each note's pitch, among all 128, and for its duration class."""
        return (
            self._compute_node_bits(PITCH, transitions.transpose_to_white_keys(melody)),
            self._compute_node_bits(RHYTHM, transitions.classify_rhythm(melody)),
        )

    def _compute_node_bits(self, network_index: int, nodes: Array) -> Array:
        network, parameters = self.prepare_walk(StepContext(low=0, high=PITCH_COUNT - 1), network_index)
        network = network._replace(history=network.history.copy())
        probabilities = np.empty(len(nodes))
        for index, node in enumerate(nodes.tolist()):
            probabilities[index] = walk.compute_probabilities(network, parameters)[node]
            walk.fire_junction(network, 0.0, node)
        return -np.log2(transitions.smooth_probabilities(probabilities, _NODE_COUNTS[network_index]))


def _get_node_range(context: StepContext) -> tuple[int, int]:
    """Return the voice's inclusive pitch range, transposed to the white keys."""
    shift, max_node = context.key.shift, PITCH_COUNT - 1
    return min(max_node, max(0, context.low - shift)), min(max_node, max(0, context.high - shift))


def _get_pitch_node(context: StepContext, pitch: int) -> int:
    return fold_into_range(pitch - context.key.shift, *_get_node_range(context))


def _get_network_index(network_name: str) -> int:
    if network_name not in NETWORK_NAMES:
        raise make_unknown_name_error("network", network_name, NETWORK_NAMES)
    return NETWORK_NAMES.index(network_name)


def _list_labels(context: StepContext, network_name: str) -> list[int]:
    if network_name == "rhythm":
        return [math.floor(_LABELS_PER_BEAT * beats) for beats in DURATION_BEATS]
    first_node, last_node = _get_node_range(context)
    return list(range(first_node + context.key.shift, last_node + context.key.shift + 1))
