"""The engine's state, the context that each voice derives from it, and its recovery from an exception."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from oscmem.controls import MAX_VOICES
from oscmem.engine.clock import SpikeClock
from oscmem.engine.conductor import Conductor
from oscmem.engine.ecology import VoiceEcology
from oscmem.engine.faults import FaultReporter
from oscmem.engine.listening.listener import Listener
from oscmem.engine.memory import StyleMemory
from oscmem.engine.pending import PendingEvents
from oscmem.engine.settings import Settings
from oscmem.engine.tuning import get_pitch_table
from oscmem.engine.voice import Voice
from oscmem.events import ChordChange, Event
from oscmem.models.base import MAX_EARLY_BEATS, StepContext
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.storage.state import Stateful

FILL_START_SURGE, FILL_END_SURGE = 0.35, 0.6
"""The surge rises between these during a `/fill`, which makes every part busier and louder."""
_EVENTS_PER_PULSE = 4
"""How far back in the output a chord change of the same pulse can be."""


class Ensemble(Stateful):
    """The voices and what they share. `StepPlayer`, `Sequencer` and `Engine` extend it, in that order."""

    STATE = {
        "settings": "settings",
        "memory": "memory",
        "clock": "clock",
        "conductor": "conductor",
        "voices": "voices",
        "ecology": "ecology",
        "listener": "listener",
        "pending": "pending",
        "running": "running",
        "health": "health",
        "has_stepped": "has_stepped",
    }

    def __init__(self, memory: StyleMemory, settings: Settings) -> None:
        self.memory, self.settings = memory, settings
        self.clock = SpikeClock(settings.shared["tempo"])
        self.running = False
        self.melody_may_rest = True
        """False while the melody's notes are being counted."""
        self.outputs_spikes = True
        """False saves time and memory if no consumer reads `Spike` events, which are most of the output."""
        self.output_events: list[Event] = []
        self.time_offset = 0.0
        """Seconds added to the clock's time in events, because a recalled clock keeps its own time."""
        self.faults = FaultReporter()
        self.on_voice_revived: Callable[[Voice], None] = lambda voice: None
        """Called after `recover` has returned a voice's networks to their seeded state."""
        self.reset_playback_state()

    def reset_playback_state(self) -> None:
        """Reset the conductor and the voices. The memory, the clock and the controls are unchanged."""
        self.conductor = Conductor(self.memory, self.settings)
        # A reference cycle would keep a replaced engine's networks until a full collection, which is rare.
        ensemble = weakref.proxy(self)
        self.voices = tuple(
            Voice(index, self.memory.random_seed, lambda voice: ensemble.on_voice_revived(voice))
            for index in range(MAX_VOICES)
        )
        self.ecology, self.listener, self.pending = VoiceEcology(), Listener(), PendingEvents()
        self.health = "alive"
        self.has_stepped = False
        """Whether a manual step has been played since the clock last stopped."""
        self.rebuild_derived_state()

    def rebuild_derived_state(self) -> None:
        """Derive from the settings everything that is looked up for each note."""
        for voice in self.voices:
            voice.configure_models(self.settings.voices, self.memory.models)
        voices = self.voices[: self.settings.shared["voices"]]
        self.active_voices = sorted(voices, key=lambda voice: not voice.spec.leads_harmony)
        """In the order in which they are generated on a shared beat."""
        if not any(voice.spec.leads_harmony for voice in voices):
            self.conductor.leader_chord = None
        if self.listener.is_active:
            self.listener.adapt_voices(voices)
        expression = self.memory.expression
        self._seed_expression = expression or None
        plays_early = any(
            voice.spec.plays_early or (voice.spec.takes_seed_expression and expression.plays_early)
            for voice in voices
        )
        self.advance_beats = MAX_EARLY_BEATS if plays_early else 0.0
        """How far ahead of the clock pulses and steps are processed."""
        self._latest_pitches = [voice.latest_pitches for voice in self.voices]

    @property
    def time(self) -> float:
        return self.clock.time + self.time_offset

    @property
    def beat(self) -> float:
        """The clock's position or, while it is stopped, the beat of voice 1's next step."""
        return self.clock.get_beat_at(self.clock.time) if self.running else self.voices[0].next_beat

    def update_context(self, voice: Voice, beat: float | None = None) -> StepContext:
        """Update and return the context of `voice` for `beat`, by default that of its next step."""
        context, conductor = voice.context, self.conductor
        context.beat = voice.next_beat if beat is None else beat
        context.bar_start, context.metre = conductor.bar_start, conductor.metre
        context.phrase = phrase = conductor.phrase
        if phrase.chords and conductor.chord_override:  # The planned chords will not sound.
            context.phrase = phrase._replace(chords=())
        context.key, context.chord = conductor.tuning.written_key, conductor.chord
        source, context.tempo = voice.voltage_source, self.clock.tempo
        context.surge = source.get_surge(self.clock.time) if source.initial_surge else 0.0
        if (beats_to_end := conductor.fill_end - context.beat) > 0 and context.beat >= conductor.fill_start:
            share = beats_to_end / (conductor.fill_end - conductor.fill_start)
            context.surge = FILL_END_SURGE + share * (FILL_START_SURGE - FILL_END_SURGE)
        context.latest_pitches = self._latest_pitches
        context.pitch_table = get_pitch_table(self.settings, context) if self.settings.tunings else None
        context.pitch_class_shifts = conductor.tuning.shifts
        if transposition := context.controls["transpose"]:
            context.latest_pitches = _remove_transposition(self._latest_pitches, transposition)
        return context

    def announce_chord(self, time: float, beat: float, advance_beats: float = 0.0) -> None:
        """Take the chord of `beat + advance_beats`. If it is new, output it and drop unsounded ones."""
        try:
            change = self.conductor.update_chord(beat + advance_beats)
        except Exception as error:
            self.faults.report_error("the conductor", error, time)
            return
        if change:
            events = self.output_events
            self.pending.discard_chord_changes()
            for index in range(max(0, len(events) - _EVENTS_PER_PULSE), len(events)):
                if type(events[index]) is ChordChange and events[index].time == time:
                    del events[index]  # A leading model has overridden the planned chord of this beat.
                    break
            events.append(ChordChange(time, beat, *change))

    @contextmanager
    def isolate_voice(self, voice: Voice, beat: float) -> Iterator[None]:
        """Pass an exception from the block to `silence_failed_voice`."""
        try:
            yield
        except Exception as error:
            self.silence_failed_voice(voice, beat, error)

    def silence_failed_voice(self, voice: Voice, beat: float, error: Exception) -> None:
        """Report `error`, and move the next step of `voice` to the first bar line after `beat`."""
        self.faults.report_error(f"voice {voice.context.voice_index + 1}", error, self.time)
        if self.running:
            bar_start, bar_beats = self.conductor.bar_start, self.conductor.metre.bar_beats
            voice.next_beat = bar_start + ((beat - bar_start + BEAT_TOLERANCE) // bar_beats + 1) * bar_beats

    @contextmanager
    def isolate_listener(self) -> Iterator[None]:
        """Report an exception from the block, and drop the notes that the listener holds."""
        try:
            yield
        except Exception as error:
            self.faults.report_error("the listener", error, self.time)
            self.listener.forget_timeline()

    @contextmanager
    def isolate_follower(self) -> Iterator[None]:
        """Report an exception from the block, and return to the planned chords."""
        try:
            yield
        except Exception as error:
            self.faults.report_error("the chord follower", error, self.time)
            self.conductor.forget_player_chords()


def _remove_transposition(pitches_by_voice: Sequence[Sequence[int]], semitones: int) -> list[Sequence[int]]:
    return [pitches and [pitch - semitones for pitch in pitches] for pitches in pitches_by_voice]
