"""The circuit model: each spike of a simulated crossbar is a note, and coincident spikes are a chord.

`physics.crossbar` has the circuit equations, `firing` the spike rule, `seeding` the weights, and `network`
the supply, the wire delays and the learning rule. With I the current of the first junction to fire:

    velocity factor = (I / REFERENCE_CURRENT)^0.45, clamped to [0.5, 1.4]

The simulation runs one spike ahead of playback, so that a note's length is known at its onset. It uses no
random numbers.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oscmem.controls import MAX_VOICES
from oscmem.errors import OscmemError
from oscmem.models.base import GenerativeModel, LearnedArrays, NetworkView, Step, StepContext, StepNote
from oscmem.models.circuit.firing import Firing
from oscmem.models.circuit.network import MAX_WEIGHT, STEPS_PER_BEAT, CircuitNetwork
from oscmem.models.circuit.seeding import compute_seed_statistics
from oscmem.models.circuit.timing import SAMPLE_BEATS, quantise_interval, resample_supply_current
from oscmem.models.ending import get_beats_to_last_bar, make_final_step
from oscmem.music import Melody
from oscmem.physics.junctions import normalise_conductance
from oscmem.storage.state import Stateful
from oscmem.storage.stored_types import declare_stored_class

REFERENCE_CURRENT = 2.8
"""A typical junction current at the default voltage."""
_VELOCITY_EXPONENT, _MIN_VELOCITY_FACTOR, _MAX_VELOCITY_FACTOR = 0.45, 0.5, 1.4
_FULL_STRENGTH_CURRENT = 6
_MAX_SPIKE_EVENTS = 8
_DISSONANT_INTERVALS = (1, 2, 6, 10, 11)
_HEARD_WEIGHT, _HEARING_RATE = 0.65, 0.6
"""Each use by a player moves a junction's weight up towards the first by the second, a fraction."""
_CALL_CHARGE = 1.1
"""Given to the junctions of a call. It exceeds 1, so they stay fully on while they begin to recover."""
_REWARD_WEIGHT, _PUNISHMENT_FRACTION = 0.3, 0.6
_MAX_SIMULATED_AGE_NOTES = 2000
_BEAT_TOLERANCE = 1e-4


@declare_stored_class("circuit.spike", {"source": "source", "target": "target", "current": "current"})
class JunctionSpike(NamedTuple):
    """A junction that fired, by MIDI pitch, and its current."""

    source: int
    target: int
    current: float


class PendingOutput(Stateful):
    """The results of a voice's simulation that are not yet played."""

    STATE = {
        "spikes": "spikes",
        "samples": "samples",
        "sample_beat": "sample_beat",
        "spike_beat": "spike_beat",
    }

    def __init__(self) -> None:
        self.spikes: list[JunctionSpike] | None = None
        """The spikes due at `spike_beat`, strongest first. None if the simulation has not run ahead."""
        self.samples: list[float] = []
        """Samples of the supply current, of which the first is due at `sample_beat`."""
        self.sample_beat = self.spike_beat = 0.0


class CircuitModel(GenerativeModel):
    STATE = {"networks": "networks", "pending_outputs": "pending_outputs", "heard_pitches": "heard_pitches"}

    @classmethod
    def learn_melodies(cls, melodies: Sequence[Melody]) -> LearnedArrays:
        return compute_seed_statistics(melodies)

    def __init__(self, learned: LearnedArrays, morph_learned: LearnedArrays | None, random_seed: int) -> None:
        self.networks = tuple(CircuitNetwork((learned, morph_learned or learned)) for _ in range(MAX_VOICES))
        self.pending_outputs = tuple(PendingOutput() for _ in range(MAX_VOICES))
        self.heard_pitches = [-1] * MAX_VOICES
        """The player's last pitch for each voice, or -1."""

    def configure_network(self, context: StepContext) -> CircuitNetwork:
        """Return the voice's network, with `context` applied."""
        network = self.networks[context.voice_index]
        network.apply_context(context)
        return network

    def generate_step(self, context: StepContext) -> Step:
        pending = self.pending_outputs[context.voice_index]
        if pending.samples and abs(context.beat - pending.sample_beat) < _BEAT_TOLERANCE:
            return _pop_sample_step(context, pending)
        network = self.configure_network(context)
        if not (remaining_beats := get_beats_to_last_bar(context)) and network.history:
            return make_final_step(context, network.history[-1][0])
        spikes = pending.spikes
        if spikes is None:
            spikes = _list_spikes(network, network.run_to_spike(context))
        firing = network.run_to_spike(context)
        beats = min(
            remaining_beats or math.inf, quantise_interval(context, firing.step_count / STEPS_PER_BEAT)
        )
        pending.spikes = _list_spikes(network, firing)
        pending.samples = resample_supply_current(firing, beats)
        pending.spike_beat = context.beat + beats
        step = _pop_sample_step(context, pending)
        if not spikes:
            return step
        pitches = [network.low + network.get_node(spike.target) for spike in spikes]
        chord = _remove_dissonances(pitches)[: context.controls["polyphony"]]
        velocity_factor = _compute_velocity_factor(spikes[0].current)
        return step._replace(
            notes=tuple(StepNote(pitch, beats, velocity_factor) for pitch in chord),
            spikes=tuple(
                ("pitch", source, target, min(1.0, abs(current) / _FULL_STRENGTH_CURRENT))
                for source, target, current in spikes[:_MAX_SPIKE_EVENTS]
            ),
        )

    def hear_note(self, context: StepContext, pitch: int, interval_beats: float) -> None:
        network, previous_pitch = self.configure_network(context), self.heard_pitches[context.voice_index]
        self.heard_pitches[context.voice_index] = pitch
        if interval_beats and previous_pitch >= 0:
            junction = network.get_node(previous_pitch), network.get_node(pitch)
            increment = max(0.0, _HEARING_RATE * (_HEARD_WEIGHT - network.weights[junction]))
            network.learned_weights[network.range_slices][junction] += increment

    def answer_call(self, context: StepContext, call: Melody) -> None:
        network, pending = self.configure_network(context), self.pending_outputs[context.voice_index]
        nodes, crossbar = [network.get_node(pitch) for pitch in call.pitches.tolist()], network.get_crossbar()
        for junction in pairwise(nodes):
            crossbar.displacements[junction] = _CALL_CHARGE - crossbar.rest_charges[junction]
        crossbar.column_voltages[:] = 0
        network.source_pitch = first_pitch = network.low + nodes[0]
        pending.spikes, pending.samples = [JunctionSpike(first_pitch, first_pitch, REFERENCE_CURRENT)], []

    def reinforce_phrase(self, context: StepContext, amount: float) -> None:
        network = self.configure_network(context)
        weights = network.weights
        for source, target in set(map(tuple, network.history)):
            weight = weights[source - network.low, target - network.low]
            scale = min(_REWARD_WEIGHT, MAX_WEIGHT - weight) if amount > 0 else _PUNISHMENT_FRACTION * weight
            network.learned_weights[source, target] += amount * scale

    def forget_phrase(self, context: StepContext) -> None:
        network = self.configure_network(context)
        for source, target in network.history:
            network.learned_weights[source, target] = network.learned_weights[target, source] = 0

    def age_network(self, context: StepContext, note_count: int) -> None:
        """Simulate up to `_MAX_SIMULATED_AGE_NOTES` notes, with their learning scaled to `note_count`."""
        network, simulated_count = self.configure_network(context), min(note_count, _MAX_SIMULATED_AGE_NOTES)
        for _ in range(simulated_count):
            network.run_to_spike(context, learning_scale=note_count / simulated_count)
        self.pending_outputs[context.voice_index].spikes = None

    def wipe_networks(self) -> None:
        for voice_index in range(MAX_VOICES):
            self._reset_voice(voice_index, is_cut=True)

    def revive_voice(self, context: StepContext) -> None:
        self._reset_voice(context.voice_index, is_cut=False)

    def _reset_voice(self, voice_index: int, is_cut: bool) -> None:
        network = self.networks[voice_index]
        network.learned_weights[:], network.cut_mask[:] = 0, is_cut
        network.discharge_crossbar()
        self.pending_outputs[voice_index].spikes = None

    def get_network_view(self, context: StepContext, network: str) -> NetworkView:
        """The probability is 1 for the pitch of the pending spike, if there is one, and 0 elsewhere."""
        if network != "pitch":
            return super().get_network_view(context, network)
        circuit = self.networks[context.voice_index].prepare_for_reading(context)
        probabilities = np.zeros(circuit.node_count)
        if spikes := self.pending_outputs[context.voice_index].spikes:
            probabilities[circuit.get_node(spikes[0].target)] = 1
        labels = list(range(circuit.low, circuit.high + 1))
        return NetworkView(labels, normalise_conductance(circuit.get_crossbar().charges), probabilities)

    def set_junction(
        self, context: StepContext, network: str, source: int, target: int, level: float | None
    ) -> None:
        if network != "pitch":
            super().set_junction(context, network, source, target, level)
        circuit = self.configure_network(context)
        low, high = circuit.low, circuit.high
        if min(source, target) < low or max(source, target) > high:
            raise OscmemError(
                f"the circuit has no junction from {source} to {target}; its notes are {low} to {high}"
            )
        circuit.cut_mask[source, target] = level is not None
        circuit.learned_weights[source, target] = (level or 0.0) * MAX_WEIGHT
        circuit.get_crossbar().displacements[source - low, target - low] = 0


def _list_spikes(network: CircuitNetwork, firing: Firing) -> list[JunctionSpike]:
    return [
        JunctionSpike(network.low + firing.source, network.low + column, current)
        for column, current in zip(firing.targets, firing.junction_currents, strict=True)
    ]


def _pop_sample_step(context: StepContext, pending: PendingOutput) -> Step:
    """Remove the next supply current sample from `pending`, and return a rest that carries it."""
    sample = pending.samples.pop(0)
    pending.sample_beat = context.beat + SAMPLE_BEATS if pending.samples else pending.spike_beat
    return Step(
        (), pending.sample_beat - context.beat, signals=(("current", context.voice_index + 1, sample),)
    )


def _compute_velocity_factor(current: float) -> float:
    factor = (max(0.0, current) / REFERENCE_CURRENT) ** _VELOCITY_EXPONENT
    return min(_MAX_VELOCITY_FACTOR, max(_MIN_VELOCITY_FACTOR, factor))


def _remove_dissonances(pitches: list[int]) -> list[int]:
    """Return `pitches` without those that equal, or are dissonant with, an earlier one that was kept."""
    chord: list[int] = []
    for pitch in pitches:
        if all(pitch != other and abs(pitch - other) % 12 not in _DISSONANT_INTERVALS for other in chord):
            chord.append(pitch)
    return chord
