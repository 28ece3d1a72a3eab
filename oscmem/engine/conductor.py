"""The state that all voices share: the bar, the phrase, the chord and the scale mapping."""

import math
from functools import cache, partial

from oscmem.controls.model_registry import MELODY_ROLE
from oscmem.engine.following.chord_follower import ChordFollower
from oscmem.engine.lock import ChordLock, PulseChord
from oscmem.engine.memory import StyleMemory
from oscmem.engine.phrase_planner import PhrasePlanner
from oscmem.engine.settings import Settings
from oscmem.models.base import new_tuple
from oscmem.music import Chord, ChordSpan, Key, Metre, Phrase
from oscmem.music.chord import NO_CHORD_SYMBOL, format_chord, parse_chord_or_silence
from oscmem.music.key import MODES
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.progression import infer_progression_key
from oscmem.music.scale_mapping import ScaleMapping
from oscmem.physics.random_streams import create_streams

_PLANNING_LEAD_BARS = 2
"""How near the end of a phrase `plan_next_phrase` takes effect."""


@cache
def _get_bar_and_pulse_beats(metre: Metre) -> tuple[float, float]:
    return metre.bar_beats, metre.pulse_beats


class Conductor(PhrasePlanner):
    """Its items are the pulses of the metre and the planned chord changes between them."""

    STATE = PhrasePlanner.STATE | {
        "pulse_count": "pulse_count",
        "next_beat": "next_beat",
        "next_pulse": "next_pulse",
        "at_pulse": "at_pulse",
        "at_bar_line": "at_bar_line",
        "fill_start": "fill_start",
        "fill_end": "fill_end",
        "chord": "chord",
        "held_chord": "held_chord",
        "leader_chord": "leader_chord",
        "looped_chord": "_looped_chord",
        "announced_chord": "announced_chord",
        "chord_lock": "_chord_lock",
        "follower": "follower",
        "player_chord": "_player_chord",
        "player_key": "_player_key",
    }

    def __init__(self, memory: StyleMemory, settings: Settings) -> None:
        super().__init__(memory, settings)
        self.held_chord: str | None = None
        """The symbol set by `/chord`."""
        self.leader_chord: str | None = None
        """The symbol from a model that leads the harmony."""
        self.chord: Chord | None = None
        """The current chord as the models see it, before scale mapping and transposition."""
        self.follower = ChordFollower()
        self._player_chord: str | None = None
        """The symbol that the follower gives while the player plays."""
        self._player_key: Key | None = None
        """The player's key, once it has differed from the seeds'."""
        self._chord_lock = ChordLock(create_streams(memory.random_seed, "chord lock"))
        self.update_tuning()
        self.seek_to_beat(0.0)

    def rebuild_derived_state(self) -> None:
        self.update_tuning()

    @property
    def next_bar_position(self) -> float:
        """The position of the next item in bars, where 1.0 is the first downbeat."""
        return self.bar + (self.next_beat - self.bar_start) / self.metre.bar_beats

    @property
    def next_bar_line(self) -> float:
        """The beat of the first bar line that has not been passed."""
        return self.next_beat if self.at_bar_line else self.bar_start + self.metre.bar_beats

    @property
    def next_bar(self) -> int:
        """The number of the bar that begins at `next_bar_line`."""
        return self.bar + (self.next_bar_line > self.bar_start)

    @property
    def is_at_end(self) -> bool:
        """Whether the next item is the bar line at which a cued ending stops playback."""
        return bool(self.ending_bar and self.at_bar_line and self.last_bar and self.next_bar > self.last_bar)

    @property
    def is_interrupting(self) -> bool:
        """Whether a cue takes effect at the next bar line, so that a long note or rest must not cross it."""
        return self.pending_cue is not None or self.next_bar == self.ending_bar

    @property
    def chord_override(self) -> str | None:
        """The symbol that replaces the planned chord, if any."""
        return self.held_chord or self._looped_chord or self._player_chord or self.leader_chord

    @property
    def key(self) -> Key:
        """The sounding key, before transposition."""
        return self._player_key or self.tuning.key

    @property
    def _has_user_chord(self) -> bool:
        if self.held_chord or self._player_chord:
            return True
        is_written = self.settings.shared["chords"] != "auto" or self.follower.has_loop_for(self.phrase)
        return is_written and not self.leader_chord

    @property
    def _has_accompaniment(self) -> bool:
        voices = self.settings.voices[: self.settings.shared["voices"]]
        return any(controls["role"] != MELODY_ROLE for controls in voices)

    def seek_to_beat(self, beat: float) -> None:
        """Move to just before the first pulse at or after `beat`, as if the metre had held from beat 0."""
        self.metre = metre = self._resolve_metre()
        bar_index = math.floor(beat / metre.bar_beats + BEAT_TOLERANCE)
        self.bar, self.bar_start = bar_index + 1, bar_index * metre.bar_beats
        self.pulse_count = math.ceil((beat - self.bar_start) / metre.pulse_beats - BEAT_TOLERANCE)
        """How many pulses of this bar have been passed."""
        self.chord = self.leader_chord = None
        self.forget_player_chords()
        self._looped_chord: str | None = None
        self.announced_chord: str | None = None
        """The symbol of the latest `ChordChange`."""
        self.fill_start = self.fill_end = -1.0
        """The beats between which the latest `/fill` is played."""
        self._seek_phrase(beat)
        self.update_phrase_chords()
        self._schedule_next_item(math.inf)

    def move_to_bar(self, bar: int, bar_start: float) -> None:
        """Rewind to the last bar line, unless one is next, and renumber it as `bar` at `bar_start`."""
        if self.at_bar_line:
            self.bar, self.bar_start = self.next_bar, self.next_bar_line
        self._shift_phrases(bar, bar_start)
        self.forget_player_chords()
        self.pulse_count, self.fill_start, self.fill_end = 0, -1.0, -1.0
        self.announced_chord = None
        self._schedule_next_item(math.inf)

    def cue_ending(self) -> None:
        self._cue_ending(self.next_bar, self.next_bar_line)
        self.update_phrase_chords()

    def cue_fill(self) -> None:
        """Fill the second half of this bar from its next pulse; or, if it has none left, of the next bar."""
        metre, end = self.metre, self.bar_start + self.metre.bar_beats
        self.fill_end = end if self.next_pulse < end - BEAT_TOLERANCE else end + metre.bar_beats
        middle = self.fill_end - metre.bar_beats + metre.pulse_count // 2 * metre.pulse_beats
        self.fill_start = max(self.next_pulse, middle)

    def begin_bar(self) -> None:
        """Enter the bar that begins at `next_beat`, and a new phrase if one is due."""
        self.bar += self.pulse_count > 0
        self.bar_start, self.pulse_count = self.next_beat, 0
        if self._advance_phrase(self._resolve_metre()):
            self.update_phrase_chords()
        self.update_chord_lock()

    def hold_chord_for_bar(self) -> None:
        """After an exception in `begin_bar`: make this bar a phrase of its own over the current chord."""
        chords = (ChordSpan(0.0, self.chord),) if self.chord else ()
        self.phrase, self._next_phrase = (
            Phrase(self.bar_start, self.metre.bar_beats, section=self.phrase.section, chords=chords),
            None,
        )

    def update_player_harmony(self) -> None:
        """Take the follower's chord at `next_beat`, or its loop if the player has stopped."""
        if self.follower.detect_stop(self.next_beat, self.metre):
            self.update_phrase_chords()
        self._update_player_chord(self.next_beat)

    def pass_next_item(self) -> None:
        """Move past the item at `next_beat`. At a bar line, call `begin_bar` first."""
        beat, is_pulse = self.next_beat, self.at_pulse
        if is_pulse and (self.phrase.chords or self.held_chord or self._player_chord or self.leader_chord):
            self._looped_chord = self._chord_lock.get_looped_chord(beat, self.metre.pulse_beats)
            symbol = self.chord_override or str(self.phrase.get_chord_at(beat) or NO_CHORD_SYMBOL)
            self._chord_lock.history.append(new_tuple(PulseChord, (beat, symbol)))
        elif is_pulse:
            self._looped_chord = None
        self.pulse_count += is_pulse
        self._schedule_next_item(beat)

    def plan_next_phrase(self) -> None:
        """Near the end of a phrase, generate the next one and let the harmony model cache its chords."""
        is_near_end = self.phrase.end - self.bar_start <= _PLANNING_LEAD_BARS * self.metre.bar_beats
        if not self._next_phrase and self.phrase.length and is_near_end:
            self._next_phrase = self._generate_phrase(self.phrase.end)
            self._plan_chords(self._next_phrase)

    def set_leader_chord(self, symbol: str, beat: float) -> None:
        """Take the chord that a leading model played at `beat`, unless a chart supplies the chords."""
        if self.plays_chart:
            self.leader_chord = None
            return
        self.leader_chord, history = symbol, self._chord_lock.history
        if history and history[-1].beat == beat:
            history[-1] = PulseChord(beat, self.chord_override or symbol)

    def follow_player(self, beat: float) -> None:
        """Take the chord and the key from the player's new notes. `beat` is where the band is writing."""
        follower, harmony, shared = self.follower, self.memory.harmony, self.settings.shared
        previous_chord = follower.heard_chord
        follower.decide_chord(self.bar_start, self.metre, partial(harmony.rate_changes, key=self.key))
        if shared["key"] == "auto" and shared["chords"] in ("auto", "none"):
            key = follower.estimate_key(self.key)
            if key != self.key:
                self._player_key = key
                self.update_tuning()
                self.update_phrase_chords()
        chord = follower.heard_chord
        if chord and previous_chord and chord != previous_chord and follower.is_accompanying:
            harmony.hear_change(previous_chord, chord, self.key, float(self.settings.voices[0]["plasticity"]))
        self._update_player_chord(beat)

    def continue_player_chords(self, beat: float) -> None:
        """Go on with the player's progression from `beat`, because the band has taken over their parts."""
        self.follower.close_progression(beat, self.metre)
        self._update_player_chord(beat)

    def forget_player_chords(self) -> None:
        self.follower.forget_playing()
        self._player_chord = None

    def release_player_harmony(self) -> None:
        """Return to the key and chords that the controls and seeds give, until the player's next note."""
        self._player_key = self._player_chord = None
        self.follower.release_chords()

    def _update_player_chord(self, beat: float) -> None:
        """A lone melody is harmonised only for an accompaniment, so that a solo voice answers it freely."""
        chord = self.follower.get_chord(beat, self.metre)
        is_needed = self.follower.is_accompanying or self._has_accompaniment
        self._player_chord = (
            str(chord) if chord and is_needed and self.settings.shared["chords"] == "auto" else None
        )

    def update_chord_lock(self) -> None:
        self._chord_lock.draw_loop(self.settings.voices[: self.settings.shared["voices"]])

    def update_phrase_chords(self) -> None:
        """Plan the phrase's chords again. Until its own bar 1, a new progression plays its first bar."""
        is_charted = self.phrase.chart_bar is not None
        if is_charted and not self.restart_form:  # After a change of seeds, the old chart finishes its bar.
            self.phrase = self._add_chart_content(self.phrase, self.tuning.written_key)
        if self.phrase.length and not (is_charted and self.settings.shared["chords"] == "auto"):
            phrase = self.phrase._replace(origin=self.bar_start) if self._restart_origin else self.phrase
            self.phrase = self.phrase._replace(chords=self._plan_chords(phrase))

    def update_chord(self, beat: float) -> tuple[str, tuple[int, ...]] | None:
        """Set `chord` for `beat`. Return the sounding symbol and pitch classes, if the symbol is new."""
        symbol, transposition = self.chord_override, self.settings.shared["transpose"]
        self.chord = chord = parse_chord_or_silence(symbol) if symbol else self.phrase.get_chord_at(beat)
        self._update_pitch_class_shifts()
        if chord:
            chord = chord if self._has_user_chord else self.tuning.map_chord(chord)
            chord = chord.transpose_by(transposition) if transposition else chord
        if self.held_chord and not transposition % 12:
            symbol = self.held_chord
        elif chord or symbol or self.phrase.chords:
            symbol = format_chord(chord, self.key.transpose_by(transposition))
        previous_symbol, self.announced_chord = self.announced_chord, symbol
        if symbol and symbol != previous_symbol:
            return symbol, chord.pitch_classes if chord else ()
        return None

    def update_tuning(self) -> None:
        """Rebuild the scale mapping. A progression in letters, or the player, supplies the key signature."""
        shared, seed_key = self.settings.shared, self.memory.style.key
        if signature_key := infer_progression_key(shared["chords"]) or self._player_key:
            seed_key = Key((signature_key.shift + MODES[seed_key.mode]) % 12, seed_key.mode)
        self.tuning = ScaleMapping(seed_key, shared["key"], shared["scale"])
        self._update_pitch_class_shifts()

    def _update_pitch_class_shifts(self) -> None:
        """Take the mapping's shifts, except that the notes of a chord named by the user stay in place."""
        shifts = self.tuning.shifts
        if self.chord and self._has_user_chord:
            chord_tones = self.chord.pitch_classes
            shifts = [0 if pitch_class in chord_tones else shift for pitch_class, shift in enumerate(shifts)]
        self.pitch_class_shifts = shifts

    def _resolve_metre(self) -> Metre:
        text = self.settings.shared["metre"]
        return self.memory.style.metre if text == "auto" else Metre.parse(text)

    def _schedule_next_item(self, after_beat: float) -> None:
        bar_beats, pulse_beats = _get_bar_and_pulse_beats(self.metre)
        bar_start, beat_in_bar = self.bar_start, self.pulse_count * pulse_beats
        beat = self.next_pulse = bar_start + (beat_in_bar if beat_in_bar < bar_beats else bar_beats)
        for onset, _ in self.phrase.chords:
            if after_beat + BEAT_TOLERANCE < self.phrase.start + onset < beat - BEAT_TOLERANCE:
                beat = self.phrase.start + onset
        self.next_beat, self.at_pulse = beat, beat == self.next_pulse
        self.at_bar_line = beat in (bar_start, bar_start + bar_beats)

    def _plan_chords(self, phrase: Phrase) -> tuple[ChordSpan, ...]:
        """Return the chords of `phrase`: none unless they are typed or played, or a voice accompanies."""
        shared, voices = self.settings.shared, self.settings.voices
        if shared["chords"] != "auto":
            return self.memory.harmony.plan_chords(phrase, self.tuning.key, self.metre, voices[0])
        if self.follower.has_loop_for(phrase):
            return self.follower.progression.get_loop_spans(phrase.start, phrase.length)
        if self._has_accompaniment:
            key = self._player_key or self.tuning.written_key
            return self.memory.harmony.plan_chords(phrase, key, self.metre, voices[0])
        return ()
