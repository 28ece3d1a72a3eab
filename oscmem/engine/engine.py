"""The operations on a sequencer between two items: transport, controls, new memories and a player's input."""

import math
from collections.abc import Callable, Sequence

from oscmem.controls import CONTROLS, ControlValue
from oscmem.engine.clock import FollowContext
from oscmem.engine.following.chord_follower import SETTLE_SECONDS
from oscmem.engine.listening import routing
from oscmem.engine.memory import StyleMemory
from oscmem.engine.sequencer import Sequencer
from oscmem.engine.settings import Settings
from oscmem.engine.voice import Voice, add_wait
from oscmem.events import Spike, Tempo
from oscmem.models.base import FILL_SURGE
from oscmem.music.metre import BEAT_TOLERANCE

MAX_SKIPPED_RESTS = 256
"""How many rests a manual step skips in search of a note."""
MIN_FILL_DELAY_BEATS = 0.125
MIN_SPIKE_SURGE = 0.05
"""A smaller voltage surge outputs no spike event."""
_VOICE_CONFIGURATION_CONTROLS = ("voices", "model", "role", "clocked_by", "low", "high", "adapt", "respond")


class Engine(Sequencer):
    """Voices are numbered from 1 in these methods. A `voice_number` of None selects every voice."""

    def restart_piece(self) -> None:
        """Restore the freshly seeded networks and go to beat 0. At a pulse, beat 0 falls on that pulse."""
        beats_to_pulse = self.conductor.next_beat - self.beat if self.running and self.at_pulse else math.inf
        is_ahead_of_pulse = self.advance_beats and 0 < beats_to_pulse < self.advance_beats + BEAT_TOLERANCE
        self.memory.reset_networks()
        self.reset_playback_state()
        self.clock.seek_to_beat(self.clock.time, -beats_to_pulse if is_ahead_of_pulse else 0.0)

    def seek_to_beat(self, beat: float, missed_beats: float = 0.0, keeps_player: bool = False) -> None:
        """Move the piece to `beat` now. Items in the `missed_beats` before it are played immediately."""
        routing.leave_timeline(self)
        entry_beat = max(0.0, _round_up_to_half_beat(beat - missed_beats))
        for voice in self.voices:
            voice.seek_to_beat(entry_beat)
        self.clock.seek_to_beat(self.clock.time, beat, keeps_player)
        was_ending = self.conductor.ending_bar
        self.conductor.cancel_ending()
        self.conductor.seek_to_beat(entry_beat)
        if was_ending:
            self.conductor.cue_ending()
        self.pending.clear()

    def take_over_clock(self, previous: Engine) -> None:
        """Continue on the clock of `previous`, whose next item is a bar line, from the start of this bar."""
        beat = previous.conductor.next_beat
        self.clock, self.time_offset, self.pending = previous.clock, previous.time_offset, previous.pending
        self.conductor.move_to_bar(previous.conductor.next_bar, beat)
        for voice in self.voices:
            voice.seek_to_beat(beat)
        self.listener.forget_timeline()

    def play_manual_step(self, voice_number: int, time: float, is_timed_out: Callable[[], bool]) -> None:
        """Play a voice's next note at `time`. While the clock is stopped, the piece advances to that note.

        While the clock runs, the search for that note ends as soon as `is_timed_out` returns True.
        """
        voice, self.has_stepped = self.voices[voice_number - 1], True
        play_step = self._play_step_at_cursor if self.running else self._play_step_while_stopped
        with self.isolate_voice(voice, self.beat + self.advance_beats):
            for _ in range(MAX_SKIPPED_RESTS if voice.context.controls["voltage"] else 0):
                if play_step(voice, time) or (self.running and is_timed_out()):
                    return

    def _play_step_at_cursor(self, voice: Voice, time: float) -> bool:
        """Play one step without moving the voice's clocked position. Return whether it had notes."""
        if not self.conductor.phrase.length:
            self._advance_conductor(self.time)
        voice.context.phrase = self.conductor.phrase
        beat = voice.get_cursor_in_phrase()
        step = self._play_step(voice, beat, time)
        voice.cursor_beat = add_wait(beat, step.wait_beats)
        return bool(step.notes)

    def _play_step_while_stopped(self, voice: Voice, time: float) -> bool:
        """Advance the conductor to the voice's next step and play it. Return whether it had notes."""
        voice.next_beat = max(voice.next_beat, self.conductor.phrase.start)
        while self.conductor.next_beat <= voice.next_beat:
            self._advance_conductor(time)
        step = self._play_step(voice, voice.next_beat, time)
        voice.next_beat = add_wait(voice.next_beat, step.wait_beats)
        return bool(step.notes)

    def hold_chord(self, symbol: str | None) -> None:
        """Override the planned chords with the chord `symbol`, or return to them if it is None."""
        self.conductor.held_chord = symbol
        self.announce_chord(self.time, self.beat, self.advance_beats if self.running else 0.0)

    def announce_tempo(self) -> None:
        """Copy the clock's tempo to the `tempo` control, and output it."""
        self.settings.set_value("tempo", CONTROLS["tempo"].coerce_value(self.clock.tempo))
        self.output_events.append(Tempo(self.time, self.beat, self.clock.tempo))

    def select_voices(self, voice_number: int | None) -> Sequence[Voice]:
        """Return the numbered voice, or all active voices for None."""
        return self.voices[voice_number - 1 : voice_number] if voice_number else self.active_voices

    def set_control(self, name: str, value: ControlValue, voice_number: int | None = None) -> tuple[str, ...]:
        """Set the control `name` to the validated `value`. Return its name and those of linked controls."""
        if name == "voltage":
            self._apply_voltage_step(float(value), voice_number)
        if name in ("lock", "lock_rhythm") and value and self.running:
            for voice in self.select_voices(voice_number):  # Voices on a long note must loop the same beats.
                if not voice.context.controls["lock_rhythm"]:
                    voice.next_beat = min(voice.next_beat, self.conductor.next_pulse)
        if name == "voices":
            for voice in self.voices[self.settings.shared["voices"] : int(value)]:
                voice.enter_at_beat(self.conductor.next_pulse)
        if name == "chords" and value not in ("none", self.settings.shared[name]) and self.running:
            self.conductor.restart_origin()
        played_chart = self.conductor.plays_chart
        names = self.settings.set_value(name, value, voice_number)
        if self.conductor.plays_chart != played_chart:
            self.conductor.restart_sections()
        if name in _VOICE_CONFIGURATION_CONTROLS:
            self.rebuild_derived_state()
        if name in ("lock", "lock_pitch", "loop"):
            self.conductor.update_chord_lock()
        if name == "tempo":
            self.clock.set_tempo(float(value))
            self.announce_tempo()
        if name in ("key", "chords"):
            self.conductor.release_player_harmony()
        if name in ("key", "scale", "chords"):
            self.conductor.update_tuning()
        if name in ("key", "voices", "form") or CONTROLS[name].group == "harmony":
            self.conductor.update_phrase_chords()
        return names

    def _apply_voltage_step(self, voltage: float, voice_number: int | None) -> None:
        """Start the surge for a change to `voltage`. A change before playback causes none."""
        if not (self.running or self.has_stepped):
            return
        strength = 0.0
        for voice in self.select_voices(voice_number):
            controls = voice.context.controls
            surge = voice.voltage_source.apply_step(self.clock.time, voltage - controls["voltage"])
            strength = min(1.0, max(strength, abs(surge)))
            if self.running and surge > FILL_SURGE and not controls["lock_rhythm"]:
                fill_beat = _round_up_to_half_beat(self.beat + self.advance_beats + MIN_FILL_DELAY_BEATS)
                voice.next_beat = min(voice.next_beat, fill_beat)
        if strength > MIN_SPIKE_SURGE:
            self.output_events.append(Spike(self.time, self.beat, voice_number or 1, "clock", 0, 1, strength))

    def install_memory(self, memory: StyleMemory, restart_form: bool) -> None:
        """Continue with `memory`. With `restart_form`, a new chorus begins at the next bar line."""
        self.memory = self.conductor.memory = memory
        if restart_form:
            self.conductor.release_player_harmony()
        self.conductor.update_tuning()
        self.rebuild_derived_state()
        if restart_form and not self.running:
            self.reset_playback_state()
        elif restart_form:
            self.conductor.restart_form = True
            self.conductor.update_phrase_chords()

    def apply_configuration(self, memory: StyleMemory, settings: Settings) -> None:
        """Continue with `memory` and `settings`. Voices that become active enter at the next bar line."""
        self.settings = self.conductor.settings = settings
        self.clock.set_tempo(settings.shared["tempo"])
        previous_voices, entry_beat = self.active_voices, self.conductor.next_bar_line
        self.conductor.pending_cue = None
        self.conductor.restart_sections()
        self.install_memory(memory, restart_form=True)
        for voice in self.voices if self.running else ():
            voice.enter_at_beat(voice.next_beat if voice in previous_voices else entry_beat)

    def _schedule_chord_decision(self) -> None:
        """Call after any input to the chord follower. While the clock is stopped, it decides at once."""
        follower = self.conductor.follower
        if follower.has_new_notes and not self.running:
            self.follow_player()
        elif follower.has_new_notes and follower.decision_position is None:
            settle_beats = SETTLE_SECONDS * self.clock.tempo / 60
            follower.decision_position = self.beat + self.advance_beats + settle_beats

    def receive_note(self, time: float, pitch: int, velocity: int, is_drum: bool = False) -> None:
        """Take a player's note-on, or note-off if `velocity` is 0. `time` may be in the recent past."""
        beat = self.clock.get_beat_at(time - self.time_offset)
        if not is_drum:
            self._receive_key(beat, min(127, max(0, pitch - self.settings.shared["transpose"])), velocity)
        elif velocity:
            with self.isolate_listener():
                self.listener.strike_pad(beat, pitch, velocity)

    def get_follow_context(self) -> FollowContext:
        """Return what the clock needs to follow a player."""
        conductor, follow = self.conductor, self.settings.shared["follow"]
        bar_beats = conductor.metre.bar_beats
        return FollowContext(follow, conductor.bar_start, bar_beats, self.running, self.memory.seed_rhythm)

    def _receive_key(self, beat: float, pitch: int, velocity: int) -> None:
        follower, beats_per_second = self.conductor.follower, self.clock.tempo / 60
        with self.isolate_follower():
            change_key = follower.press_key if velocity else follower.release_key
            change_key(beat if self.running else self.beat, pitch)
        self._schedule_chord_decision()
        with self.isolate_listener():
            if velocity:
                melody = self.listener.press_key(beat, pitch, velocity, beats_per_second)
            else:
                melody = self.listener.release_key(beat, pitch, beats_per_second)
            routing.dispatch_melody_notes(self, melody)

    def receive_pedal(self, time: float, is_down: bool) -> None:
        """Take a change of the player's sustain pedal. `time` may be in the recent past."""
        beat = self.clock.get_beat_at(time - self.time_offset)
        with self.isolate_listener():
            self.listener.log.set_pedal(beat, is_down)
        with self.isolate_follower():
            self.conductor.follower.set_pedal(beat if self.running else self.beat, is_down)
        self._schedule_chord_decision()


def _round_up_to_half_beat(beat: float) -> float:
    return math.ceil(2 * beat - BEAT_TOLERANCE) / 2
