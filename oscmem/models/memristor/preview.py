"""Generating on a copy of a voice's network: to preview the next note, to age it, or to try out a phrase."""

from dataclasses import replace

from oscmem.models.base import StepContext
from oscmem.models.memristor.generation import generate_note
from oscmem.models.memristor.grid import TICKS_PER_BEAT
from oscmem.models.memristor.phrase import EMPTY_GUIDE
from oscmem.models.memristor.planning import get_bar_and_phrase_ticks, plan_phrase
from oscmem.models.memristor.voice import MemristorVoice
from oscmem.models.memristor.voice_network import VoiceNetwork
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.storage.state import Array


def clone_network(network: VoiceNetwork, context: StepContext) -> VoiceNetwork:
    """Return a copy of `network` that is configured for `context` and does not follow an outline."""
    clone = VoiceNetwork(network.styles, network.styles[0], 0)
    clone.copy_from(network)
    clone.seed_draw, clone.seed_index, clone.plan["outline_ticks"] = network.seed_draw, network.seed_index, 0
    clone.apply_controls(context)
    return clone


def preview_currents(voice: MemristorVoice, context: StepContext) -> Array:
    """Return the currents, by network and column, that the voice's next note would have with no guide."""
    network = clone_network(voice.network, context)
    plan = network.plan
    if not plan["length_ticks"]:
        network.set_plan(plan_phrase(network, context))
    position = max(0, voice.next_note_tick - voice.phrase_tick) % int(plan["length_ticks"])
    network.set_guide(EMPTY_GUIDE)
    network.set_chord_context(context, 0, position)
    # A split note and an outline's cadence would both bypass the rhythm network.
    network.progress["split_remainder"] = 0
    if position >= plan["cadence_tick"]:
        plan["cadence_ioi"] = 0
    generate_note(*network.kernel_arrays, position, context.voltage, context.surge)
    return network.readout["currents"]


def age_network(network: VoiceNetwork, context: StepContext, note_count: int) -> None:
    """Play `note_count` notes of `context.future_phrases`, and keep only what feedback has changed."""
    if network.is_silent:
        return
    clone, phrases = MemristorVoice(clone_network(network, context)), iter(context.future_phrases)
    context = replace(context, beat=0.0, surge=0.0, phrase=next(phrases))
    while note_count > 0:
        if context.beat >= context.phrase.end - BEAT_TOLERANCE:
            context.phrase = next(phrases)
        if context.phrase.chords:
            context.chord = context.phrase.get_chord_at(context.beat)
        step = clone.generate_step(context)
        context.beat += step.wait_beats
        note_count -= len(step.notes)
    for field in ("charges", "fatigues"):
        network.plastic[field] = clone.network.plastic[field]
    network.histograms["offsets"], network.plastic["firing_count"] = clone.network.histograms["offsets"], 0
    network.random_state[:] = clone.network.random_state


class PhraseSimulator:
    """Generates one phrase repeatedly, each time from the same memories and with new random numbers."""

    def __init__(self, network: VoiceNetwork, context: StepContext) -> None:
        self._context, self._phrase_ticks = context, get_bar_and_phrase_ticks(context)[1]
        self._initial, self.network = clone_network(network, context), clone_network(network, context)
        self._initial.set_plan(plan_phrase(self._initial, context))
        self._initial.limit_volatile_load()

    def generate_phrase(self, guide: Array) -> Array:
        network, context, position = self.network, self._context, 0
        self._initial.random_state[:] = network.random_state
        network.copy_from(self._initial)
        network.set_guide(guide)
        network.next_chord_tick = 0
        while position < self._phrase_ticks:
            if position >= network.next_chord_tick:
                context.chord = context.phrase.get_chord_at(context.phrase.start + position / TICKS_PER_BEAT)
                network.set_chord_context(context, 0, position)
            position += generate_note(*network.kernel_arrays, position, context.voltage, 0.0)[1]
        return network.get_played_notes().copy()
