"""One voice of the model: it tracks its position in the form, and turns the kernel's notes into steps.

Ticks here count from the start of the piece, and a position counts from the start of the phrase.
"""

from dataclasses import dataclass

import numpy as np

from oscmem.models.base import Step, StepContext, StepNote, make_rest, new_tuple
from oscmem.models.memristor.context import CONTEXT
from oscmem.models.memristor.generation import generate_note
from oscmem.models.memristor.grid import TICKS_PER_BEAT
from oscmem.models.memristor.guides import overlay_guide, shift_register
from oscmem.models.memristor.histograms import reset_excesses
from oscmem.models.memristor.outline import PHRASE_BARS
from oscmem.models.memristor.phrase import (
    CHORD_ID,
    CONSTRAINT,
    EMPTY_GUIDE,
    IOI,
    IS_CADENCE,
    KEEP_RHYTHM,
    MAX_PHRASE_NOTES,
    ONSET,
    UNKNOWN_CHORD,
    VOLTAGE_PERCENT,
    VOLTAGE_TOLERANCE_PERCENT,
)
from oscmem.models.memristor.pitch import NEUTRAL_VOLTAGE
from oscmem.models.memristor.planning import get_bar_and_phrase_ticks, get_outline_ticks, plan_phrase
from oscmem.models.memristor.themes import ThemeStore, choose_opening_motif, get_theme_key
from oscmem.models.memristor.voice_network import VoiceNetwork, get_network_controls, get_repetition
from oscmem.music.phrase import SOLO
from oscmem.storage.state import Array, Stateful
from oscmem.storage.stored_types import declare_stored_class

# Heuristic thresholds.
_LONG_IOI = 36  # During a longer IOI, the voice checks the voltage on every pulse,
_INTERRUPTING_VOLTAGE_RISE = 0.15  # and a larger rise than this starts the next note.
_SOLO_VOLTAGE_RISE = 0.22  # Times the intensity, so that a chart's solos are busier than its head, and build.
_MORPH_TOLERANCE = 0.1  # A larger change of a morph control drops the themes.
_CHORUS_RETENTION = 0.3  # The fraction of the volatile charge that survives into the next chorus.
_FREE_CADENCE_PULSES = 2  # A closed phrase whose guide has no cadence gets new pitches this long before it.


@declare_stored_class(
    "memristor.queued_guide", {"notes": "notes", "start_tick": "start_tick", "is_new": "is_new"}
)
@dataclass(frozen=True)
class QueuedGuide:
    """An answer or an evolved phrase, which overrides the phrase's own guide."""

    notes: Array
    start_tick: int | None
    """The origin of the onsets; None for the voice's next step."""
    is_new: bool
    """Whether it has yet to be merged into the running phrase's guide."""


@declare_stored_class(
    "memristor.pending_input", {"position": "position", "pitch": "pitch", "ioi_row": "ioi_row"}
)
@dataclass(frozen=True)
class PendingInput:
    """A player's latest note, whose IOI is not yet known."""

    position: int
    pitch: int
    ioi_row: int
    """1 + the symbol of the previous note's IOI, or 0 at the start of a line."""


class MemristorVoice(Stateful):
    STATE = {
        "network": "network",
        "themes": "themes",
        "input_context": "input_contexts",
        "pending_input": "pending_input",
        "queued_guide": "_queued_guide",
        "theme_key": "_theme_key",
        "chorus": "_chorus",
        "phrase_tick": "phrase_tick",
        "is_phrase_complete": "is_phrase_complete",
        "is_final_phrase": "_is_final_phrase",
        "latest_step_tick": "latest_step_tick",
        "next_step_tick": "_next_step_tick",
        "next_note_tick": "next_note_tick",
        "is_interruptible": "_is_interruptible",
        "note_voltage": "_note_voltage",
        "morph_pitch": "_morph_pitch",
        "morph_rhythm": "_morph_rhythm",
    }

    def __init__(self, network: VoiceNetwork) -> None:
        self.network, self.themes = network, ThemeStore()
        self.input_contexts = np.zeros(1, CONTEXT)
        """The context of the player's line."""
        self.pending_input: PendingInput | None = None
        self._queued_guide: QueuedGuide | None = None
        self._theme_key, self._chorus, self.phrase_tick = "", 0, 0
        self.is_phrase_complete = False
        """Whether the phrase has been played from its start, and so can become a theme."""
        self._is_final_phrase = True
        self.latest_step_tick = self._next_step_tick = self.next_note_tick = -1
        self._is_interruptible, self._note_voltage = False, NEUTRAL_VOLTAGE
        self._morph_pitch = self._morph_rhythm = 0.0
        """Their values when the themes were last dropped for a morph."""
        self._phrase_end_tick = self._next_prepare_tick = 0

    def generate_step(self, context: StepContext) -> Step:
        network, beat, voltage = self.network, context.beat, context.voltage
        if context.phrase.section == SOLO:
            voltage = min(1.0, voltage + _SOLO_VOLTAGE_RISE * (context.phrase.intensity or 0.5))
        tick = round(beat * TICKS_PER_BEAT)
        context_key = (
            context.phrase, context.key, context.metre, context.low, context.high,
            context.pitch_class_shifts, get_network_controls(context.controls),
        )  # fmt: skip
        if (
            tick != self._next_step_tick
            or tick >= self._next_prepare_tick
            or context_key != network.context_key
        ):
            self._prepare_step(context, tick)
            network.context_key = context_key
        if context.chord is not network.chord or tick >= network.next_chord_tick:
            network.set_chord_context(context, self.phrase_tick, tick)
        self.latest_step_tick = tick
        if network.is_wiped and network.is_silent:
            self.next_note_tick, self._is_interruptible = tick + TICKS_PER_BEAT, False
        if tick < self.next_note_tick and not (
            self._is_interruptible and voltage - self._note_voltage > _INTERRUPTING_VOLTAGE_RISE
        ):
            self._schedule_next_step(tick)
            return make_rest(self._next_step_tick / TICKS_PER_BEAT - beat)

        (
            pitch,
            ioi,
            duration,
            previous_pitch,
            previous_ioi,
            loudness,
            articulation,
            pitch_spike,
            rhythm_spike,
        ) = generate_note(*network.kernel_arrays, tick - self.phrase_tick, voltage, context.surge)
        self.next_note_tick = self._next_step_tick = tick + ioi
        self._note_voltage, self._is_interruptible = voltage, False
        if self._is_final_phrase and network.progress["has_cadenced"]:
            self.next_note_tick = self._next_step_tick = self._phrase_end_tick
        elif ioi > _LONG_IOI or self.next_note_tick > self._phrase_end_tick:
            self._is_interruptible, duration = True, min(duration, self._phrase_end_tick - tick)
            self._schedule_next_step(tick)
        pitch += network.pitch_offset
        source = previous_pitch + network.pitch_offset if previous_pitch else pitch
        spikes = (("pitch", source, pitch, pitch_spike), ("rhythm", previous_ioi, ioi, rhythm_spike))
        note = new_tuple(StepNote, (pitch, duration / TICKS_PER_BEAT, loudness, articulation, 0.0, None))
        return new_tuple(
            Step, ((note,), self._next_step_tick / TICKS_PER_BEAT - beat, spikes, (), None, None)
        )

    def interrupt_note(self, context: StepContext) -> None:
        """End a long note or rest at the context's beat, unless the piece is closing."""
        if not context.phrase.final:
            self.next_note_tick = min(self.next_note_tick, round(context.beat * TICKS_PER_BEAT))

    def _schedule_next_step(self, tick: int) -> None:
        """Step again at the next note or the phrase's end or, during a long wait, at the next pulse."""
        next_tick = min(self.next_note_tick, self._phrase_end_tick)
        if self.next_note_tick - tick > _LONG_IOI:
            pulse_ticks = self.network.pulse_ticks
            next_tick = min(next_tick, tick + pulse_ticks - (tick - self.phrase_tick) % pulse_ticks)
        self._next_step_tick = next_tick

    def _prepare_step(self, context: StepContext, tick: int) -> None:
        """Apply the controls, handle a jump in time, and start a new phrase if `context` is in one."""
        network, phrase = self.network, context.phrase
        bar_ticks, phrase_ticks = get_bar_and_phrase_ticks(context)
        theme_key = get_theme_key(context, bar_ticks, phrase_ticks)
        phrase_tick = tick - (tick - round(phrase.start * TICKS_PER_BEAT)) % phrase_ticks
        network.apply_controls(context)
        self._phrase_end_tick = phrase_tick + phrase_ticks
        next_bar_tick = tick + bar_ticks - (tick - phrase_tick) % bar_ticks
        self._next_prepare_tick = next_bar_tick if network.is_morphing else self._phrase_end_tick
        if tick != self._next_step_tick:
            self.next_note_tick, self._is_interruptible, self.is_phrase_complete = tick, False, False
            network.progress["split_remainder"] = 0
        morph_pitch, morph_rhythm = context.controls["morph_pitch"], context.controls["morph_rhythm"]
        if (
            max(abs(morph_pitch - self._morph_pitch), abs(morph_rhythm - self._morph_rhythm))
            > _MORPH_TOLERANCE
        ):
            self._morph_pitch, self._morph_rhythm = morph_pitch, morph_rhythm
            self.clear_piece_memory()
        is_same_phrase = (theme_key, phrase_tick, phrase.chorus) == (
            self._theme_key,
            self.phrase_tick,
            self._chorus,
        )
        if not is_same_phrase or tick <= self.latest_step_tick:
            self._finish_phrase(phrase.chorus, phrase.seed_index)
            self._theme_key, self.phrase_tick, self._chorus = theme_key, phrase_tick, phrase.chorus
            self._start_phrase(context, tick, bar_ticks, phrase_ticks)
        elif self._queued_guide and self._queued_guide.is_new:
            self._install_guide(network.guide["notes"][: network.guide["planned_count"]], tick)

    def clear_piece_memory(self) -> None:
        """Drop the themes, the guide, the chorus's history and the volatile memory."""
        self.themes.clear_themes()
        self.network.leak_volatile_memory(0.0)
        self.network.set_guide(EMPTY_GUIDE)
        self.network.history["note_count"], self.is_phrase_complete = 0, False

    def reset_memories(self, is_wiped: bool) -> None:
        """Drop everything learned in play. If `is_wiped`, also stop using the seeds."""
        self.clear_piece_memory()
        network, plastic = self.network, self.network.plastic
        plastic["charges"] = plastic["fatigues"] = plastic["overrides"] = plastic["firing_count"] = 0
        network.histograms["offsets"] = 0
        network.is_wiped, network.context_key = is_wiped, ()
        self._queued_guide, self.pending_input, self.themes.evolved_phrases = None, None, {}

    def _finish_phrase(self, next_chorus: int, next_seed_index: int) -> None:
        """Store the phrase as a theme if it has none at this voltage, and handle the end of a chorus."""
        network = self.network
        notes, theme = network.get_played_notes(), self.themes.get_theme(self._theme_key)
        if self.is_phrase_complete and len(notes):
            voltage_percent = notes.item(-1, VOLTAGE_PERCENT)
            if (
                not len(theme)
                or abs(voltage_percent - theme.item(0, VOLTAGE_PERCENT)) > VOLTAGE_TOLERANCE_PERCENT
            ):
                self.themes.store_theme(self._theme_key, notes)
        if self._is_final_phrase and self._theme_key:
            self.clear_piece_memory()
            network.context["features"] = network.context["tick"] = 0
        elif next_chorus != self._chorus and self._theme_key:
            self.themes.start_chorus(network.draw_uniform)
            network.leak_volatile_memory(_CHORUS_RETENTION)
        if self._is_final_phrase or (next_chorus, next_seed_index) != (self._chorus, network.seed_index):
            network.seed_draw, network.seed_index = network.draw_uniform(), next_seed_index
            network.history["note_count"] = 0
            network.load_reference_seed()
            reset_excesses(network.histograms, get_repetition(network.pitch_style))
        network.limit_volatile_load()

    def _start_phrase(self, context: StepContext, tick: int, bar_ticks: int, phrase_ticks: int) -> None:
        network, phrase, controls = self.network, context.phrase, context.controls
        motifs, draw = network.pitch_style["motifs"], network.draw_uniform
        chorus_tick = max(0, phrase.index_in_chorus) * PHRASE_BARS * bar_ticks
        outline_ticks = get_outline_ticks(network, context, bar_ticks, phrase_ticks, chorus_tick)
        if outline_ticks is None or not self.themes.defers_to_outline(self._theme_key, controls, draw):
            outline_ticks = 0
        plan = plan_phrase(network, context, chorus_tick, outline_ticks)
        if steps := plan.register_steps - int(network.plan["register_steps"]):
            history = network.history["notes"][: network.history["note_count"]]
            for notes in (history, *map(self.themes.get_theme, self.themes.keys)):
                shift_register(notes, steps)
        network.set_plan(plan)
        self.is_phrase_complete, self._is_final_phrase = tick == self.phrase_tick, phrase.final
        if outline_ticks:
            guide = (
                EMPTY_GUIDE if chorus_tick else choose_opening_motif(motifs, bar_ticks, phrase_ticks, draw)
            )
        else:
            guide = self.themes.plan_guide(self._theme_key, bar_ticks, phrase_ticks, controls, motifs, draw)
        if len(guide) and phrase.closed and not np.count_nonzero(guide[:, IS_CADENCE]):
            free_tick = plan.cadence_tick - _FREE_CADENCE_PULSES * network.pulse_ticks
            guide[guide[:, ONSET] >= free_tick, CONSTRAINT] = KEEP_RHYTHM
        if len(guide) and guide[0, CHORD_ID] != UNKNOWN_CHORD and self.is_phrase_complete:
            # A theme returns with its opening rest.
            self.next_note_tick, self._is_interruptible = self.phrase_tick + int(guide[0, ONSET]), False
        self.next_note_tick = min(self.next_note_tick, self._phrase_end_tick - bar_ticks)
        self._install_guide(guide, tick)

    def queue_guide(self, notes: Array, start_tick: int | None) -> None:
        """Play `notes` from `start_tick`, or from the next step if it is None, overriding the plan."""
        self._queued_guide, self.network.context_key = QueuedGuide(notes, start_tick, True), ()

    def _install_guide(self, guide: Array, tick: int) -> None:
        """Set the network's guide to `guide`, overlaid with the queued notes that fall in this phrase."""
        if queued := self._queued_guide:
            start_tick = tick if queued.start_tick is None else queued.start_tick
            position, phrase_ticks = tick - self.phrase_tick, self._phrase_end_tick - self.phrase_tick
            notes = queued.notes.astype(np.int64)
            notes[:, ONSET] += start_tick - self.phrase_tick
            upcoming = notes[(notes[:, ONSET] >= position) & (notes[:, ONSET] < phrase_ticks)]
            if len(upcoming):
                guide, entry_tick = overlay_guide(guide, upcoming), self.phrase_tick + int(upcoming[0, ONSET])
                has_started = notes[0, ONSET] <= position or queued.start_tick is None
                self.next_note_tick = entry_tick if has_started else min(self.next_note_tick, entry_tick)
                self._is_interruptible = False
            continues = (
                notes[-1, ONSET] + notes[-1, IOI] > phrase_ticks and notes[0, ONSET] < 2 * phrase_ticks
            )
            self._queued_guide = QueuedGuide(queued.notes, start_tick, False) if continues else None
        self.network.set_guide(guide[:MAX_PHRASE_NOTES])
