"""The path of a note: model, expression, tuning, event."""

from oscmem.controls.model_registry import MELODY_ROLE
from oscmem.engine.ensemble import Ensemble
from oscmem.engine.expression import apply_expression, compute_gain, get_metric_stress
from oscmem.engine.health import HEALTH_STATES
from oscmem.engine.lock import PlayedStep
from oscmem.engine.tuning import tune_note, tune_pitch
from oscmem.engine.voice import Voice
from oscmem.events import Health, Note, Signal, Spike
from oscmem.models.base import NEUTRAL_STRESS, Step, StepContext, new_tuple

_SUPPORTING_ROLES = ("bass", "chords")
"""The melody rests in an intro or a break only while one of these is audible."""


class StepPlayer(Ensemble):
    def _play_step(
        self, voice: Voice, beat: float, time: float, position: float | None = None, is_silenced: bool = False
    ) -> Step:
        """Generate the step of `voice` at the written `beat`, and output its events.

        `position` is the step's clock position, or None for a manual step, which sounds at `time`.
        """
        context = self.update_context(voice, beat)
        step, is_repeat = voice.generate_step(is_silenced)
        if step.chord:
            self.conductor.set_leader_chord(str(step.chord), beat)
            self.announce_chord(time, beat)
        if context.controls["ecology"] and not is_repeat and self._is_suppressed_by_ecology(voice):
            step = step._replace(notes=(), spikes=())
        is_audible = not (is_silenced or context.controls["mute"])
        if context.phrase.melody_rests and position is not None and self._is_resting(context):
            is_audible = False
        if step.notes:
            self._play_notes(voice, step, time, position, is_audible)
        if step.spikes and is_audible and self.outputs_spikes:
            events, number, surge = self.output_events, context.voice_index + 1, context.surge
            for network, source, target, strength in step.spikes:
                strength = min(1.0, strength + abs(surge)) if surge else strength
                events.append(new_tuple(Spike, (time, beat, number, network, source, target, strength)))
        if step.signals and is_audible:
            self.output_events += [Signal(time, beat, *signal) for signal in step.signals]
        if voice.monitor.state != self.health:
            self._update_health(time, beat)
        return step

    def _play_notes(
        self, voice: Voice, step: Step, time: float, position: float | None, is_audible: bool
    ) -> None:
        """Pass each note through expression and tuning to an event, and record the step for the lock."""
        context, stress, shifts = voice.context, step.stress, self.conductor.pitch_class_shifts
        beat, index = context.beat, context.voice_index
        if stress is None:
            stress = get_metric_stress(context.metre, beat - context.bar_start)
        notes, pitches, onsets = step.notes, [], []
        if (
            (expression := self._seed_expression) is not None
            and voice.spec.takes_seed_expression
            and not (self.listener.is_active and context.controls["respond"])
        ):
            notes = tuple([expression.shape_note(note, step.wait_beats, context) for note in notes])
            stress = NEUTRAL_STRESS if expression.has_accents else stress
        if self.listener.is_active:
            with self.isolate_listener():
                notes = self.listener.shape_notes(notes, step.wait_beats, context)
        gain, table = compute_gain(stress, context), context.pitch_table
        for note in notes:
            length, offset = note.length or step.wait_beats, note.onset_offset
            pitch = (
                tune_note(note, shifts, context, table) if table else tune_pitch(note.pitch, shifts, context)
            )
            if (onset := (pitch, offset)) in onsets:  # Tuning has merged two notes of a chord.
                continue
            onsets.append(onset)
            pitches.append(round(pitch))
            if not is_audible:
                continue
            velocity, duration = apply_expression(note, length, gain, context)
            event = new_tuple(Note, (time, beat, index + 1, pitch, velocity, duration, length))
            if not offset:
                self.output_events.append(event)
            elif position is None:
                self.output_events.append(event._replace(time=time + max(0.0, offset) * 60 / context.tempo))
            else:
                self.pending.add_events(position + offset, (event,))
        voice.latest_pitches = self._latest_pitches[index] = pitches
        played = beat, step.notes, context.key, context.chord, step.wait_beats, stress
        voice.lock.history.append(new_tuple(PlayedStep, played))

    def _is_resting(self, context: StepContext) -> bool:
        """Return whether the phrase's melody rest silences this step. The voice goes on generating."""
        controls, phrase = context.controls, context.phrase
        if controls["role"] != MELODY_ROLE or not self.melody_may_rest or phrase.is_written_at(context.beat):
            return False
        if phrase.chart_bar is not None:
            return True
        is_steered = controls["respond"] or controls["lock_pitch"] or controls["lock_rhythm"]
        return not is_steered and any(
            each["role"] in _SUPPORTING_ROLES and each["voltage"] and not each["mute"]
            for each in self.settings.voices[: controls["voices"]]
        )

    def _is_suppressed_by_ecology(self, voice: Voice) -> bool:
        """Return whether the ecology has removed `voice`. If it removes every voice, voice 1 remains."""
        beat, depth = voice.context.beat, voice.context.controls["ecology"]
        present_voices = [
            each
            for each in self.active_voices
            if self.ecology.is_present(each.context.voice_index, beat, depth)
        ]
        return voice not in (present_voices or self.voices[:1])

    def _update_health(self, time: float, beat: float) -> None:
        """Set `health` to the worst state among the active voices, and output any change."""
        health = max((voice.monitor.state for voice in self.active_voices), key=HEALTH_STATES.index)
        if health != self.health:
            self.health = health
            self.output_events.append(Health(time, beat, health))
