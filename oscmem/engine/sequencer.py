"""The engine's time loop.

An item is a pulse or chord change of the conductor, a step of a voice, or a pending event. Items are
processed one at a time in clock order, and only stored state passes between them, so the output does not
depend on how time is divided into blocks.

While a model that plays early is active, pulses and steps are processed `advance_beats` before their
position, in unchanged order, and their events wait in `pending` until the clock reaches them. Otherwise only
notes with an onset offset wait there.
"""

import math
from functools import partial

from oscmem.engine.clock.groove import get_groove_delay, get_played_beat
from oscmem.engine.expression import get_metric_stress
from oscmem.engine.following.refitting import refit_note
from oscmem.engine.listening import routing
from oscmem.engine.step_player import StepPlayer
from oscmem.engine.voice import Voice, add_wait
from oscmem.events import Beat, Off, Section, Spike
from oscmem.models.base import new_tuple


class Sequencer(StepPlayer):
    """Alternate `advance_to_next_item` and `process_item`, and take the events from `output_events`."""

    def rebuild_derived_state(self) -> None:
        super().rebuild_derived_state()
        self._next_voice: Voice | None = None
        self._next_position, self._at_pending_event = 0.0, False
        self.at_pulse = self.conductor.at_pulse
        """Whether the next item is a pulse of the metre."""

    @property
    def next_beat(self) -> float:
        """The written beat of the next pulse, chord change or step, as of `advance_to_next_item`."""
        return (self._next_voice or self.conductor).next_beat

    def advance_to_next_item(self, until: float) -> bool:
        """Run the clock to the next item and return True, or to the time `until` if that comes first."""
        conductor, position, next_voice = self.conductor, math.inf, None
        at_pulse = conductor.at_pulse
        if self.running:
            position, metre = conductor.next_beat, conductor.metre
            if not at_pulse:  # A chord change precedes the step of every voice on its beat.
                position = min(
                    get_played_beat(position, voice.context.controls["groove"], metre)
                    for voice in self.active_voices
                )
            for voice in self.active_voices:
                if (beat := voice.next_beat) < position:  # Groove only delays.
                    if groove := voice.context.controls["groove"]:
                        beat += get_groove_delay(beat % 1, groove, metre)
                        if beat >= position:
                            continue
                    position, next_voice, at_pulse = beat, voice, False
        elif self.listener.log.pending:
            with self.isolate_listener():
                routing.dispatch_settled_notes(self, until - self.time_offset)
        if (deadline := conductor.follower.decision_position) is not None:
            position, at_pulse = min(position, deadline), False
        self._next_position, self._next_voice = position, next_voice
        position -= self.advance_beats
        if (entries := self.pending.entries) and entries[0].position <= position:
            position, self.at_pulse, self._at_pending_event = entries[0].position, False, True
        else:
            self.at_pulse, self._at_pending_event = at_pulse, False
        return self.clock.advance_to_beat(position, until - self.time_offset) is not None

    def process_item(self) -> None:
        """Process the item that `advance_to_next_item` reached."""
        voice, time, events = self._next_voice, self.clock.time + self.time_offset, self.output_events
        if self.conductor.follower.has_new_notes:  # The deadline, or an earlier item that then comes again.
            self.follow_player()
            return
        if self._at_pending_event:
            self.pending.pop_events(time, events)
            return
        first_index = len(events)
        if voice is None:
            if self.conductor.is_at_end:
                self._finish_piece()
                return
            self._advance_conductor(time)
        else:
            beat, controls = voice.next_beat, voice.context.controls
            is_silenced = controls["voltage"] == 0 or (
                controls["respond"] and beat >= self.listener.calls.response_end_beat
            )
            if is_silenced and not (controls["lock_pitch"] or controls["lock_rhythm"]):
                voice.enter_at_beat(math.floor(beat) + 1.0)
            else:
                try:  # `isolate_voice` would cost a microsecond for each step.
                    step = self._play_step(voice, beat, time, self._next_position, is_silenced)
                    voice.next_beat = add_wait(beat, step.wait_beats)
                except Exception as error:
                    self.silence_failed_voice(voice, beat, error)
        if self.advance_beats and len(events) > first_index:
            self.pending.add_events(self._next_position, tuple(events[first_index:]))
            del events[first_index:]

    def stop_playback(self) -> None:
        if self.running:
            routing.leave_timeline(self)
            self.running = self.has_stepped = False
            self.pending.clear()
            self.conductor.last_bar = self.conductor.ending_bar = None

    def _finish_piece(self) -> None:
        beat = self.conductor.next_beat
        self.flush_pending_events()
        self.output_events.append(Off(self.clock.estimate_time(beat) + self.time_offset, beat))
        self.stop_playback()

    def flush_pending_events(self) -> None:
        """Output every pending event now, with the time that the current tempo predicts for it."""
        while entries := self.pending.entries:
            time = self.clock.estimate_time(entries[0].position) + self.time_offset
            self.pending.pop_events(time, self.output_events)

    def follow_player(self) -> None:
        """Take the player's chord. Notes that were written ahead for another chord move into it."""
        conductor, previous_chord = self.conductor, self.conductor.chord
        advance_beats = self.advance_beats if self.running else 0.0
        with self.isolate_follower():
            conductor.follow_player(self.beat + advance_beats)
            routing.announce_heard_chord(self, self.time, self.beat)
            if conductor.phrase.length or conductor.chord_override:
                self.announce_chord(self.time, self.beat, advance_beats)
            if conductor.chord and conductor.chord != previous_chord and conductor.follower.heard_chord:
                self.pending.replace_notes(partial(refit_note, chord=conductor.chord, voices=self.voices))

    def _advance_conductor(self, time: float) -> None:
        conductor, beat = self.conductor, self.conductor.next_beat
        is_pulse = conductor.at_pulse
        if conductor.at_bar_line:
            self._begin_bar()
        if conductor.follower.heard_chord:
            with self.isolate_follower():
                conductor.update_player_harmony()
        conductor.pass_next_item()
        if is_pulse and self.running:
            self.output_events.append(new_tuple(Beat, (time, beat, conductor.bar, conductor.pulse_count)))
            if self.outputs_spikes:
                stress = get_metric_stress(conductor.metre, beat - conductor.bar_start)
                self.output_events.append(new_tuple(Spike, (time, beat, 1, "clock", 0, 0, stress)))
            if conductor.is_section_new:
                conductor.is_section_new = False
                self.output_events.append(Section(time, beat, conductor.phrase.section, conductor.bar))
            if beat == conductor.fill_start:
                for voice in self._interrupt_voices(beat):
                    with self.isolate_voice(voice, beat):
                        voice.model.request_fill(self.update_context(voice, beat))
            if self.listener.is_active:
                with self.isolate_listener():
                    routing.process_pulse(self, beat)
            if self.listener.announced_chord:
                routing.announce_heard_chord(self, time, beat)
        if conductor.phrase.chords or conductor.chord or conductor.chord_override:
            self.announce_chord(time, beat)

    def _begin_bar(self) -> None:
        conductor = self.conductor
        if conductor.is_interrupting:
            self._interrupt_voices(conductor.next_beat)
        try:
            conductor.begin_bar()
        except Exception as error:
            self.faults.report_error("the conductor", error, self.time)
            conductor.hold_chord_for_bar()

    def _interrupt_voices(self, beat: float) -> list[Voice]:
        """Bring the next step of each voice whose rhythm is not locked forward to `beat`. Return those."""
        voices = [voice for voice in self.active_voices if not voice.context.controls["lock_rhythm"]]
        for voice in voices:
            voice.next_beat = min(voice.next_beat, beat)
        return voices
