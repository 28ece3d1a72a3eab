"""The chord that the band plays while a player plays, and the progression that it continues afterwards.

Notes only mark a decision as due. It is made before the band's next step, and at the latest when the rest of
a chord has had time to arrive, so that the notes of one chord cause one change.
"""

from collections.abc import Callable
from typing import NamedTuple

from oscmem.analysis.harmony.block_chords import list_block_chords
from oscmem.analysis.harmony.keyboard_state import NEVER, KeyboardState
from oscmem.engine.following.chord_choice import (
    HIGHEST_BASS_PITCH,
    ChordPrior,
    choose_accompaniment_chord,
    choose_melody_chord,
)
from oscmem.engine.following.heard_progression import HeardProgression
from oscmem.engine.following.key_follower import follow_key
from oscmem.music import Chord, Key, Metre, Phrase
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.storage.state import Array, Stateful

SETTLE_SECONDS = 0.025
"""The longest wait for the other notes of a chord."""
MIN_MELODY_CHORD_BEATS = 1.8
"""A chord under a lone melody lasts two beats, less the player's inexactness."""
ACCOMPANIMENT_TIMEOUT_BARS, MELODY_TIMEOUT_BARS = 2, 1
"""After this much silence the player has stopped."""
LOOP_BARS = 32
"""Phrases that start this soon after the player has stopped keep the player's progression."""
_MELODY_RETURN_BEATS = 8.0
"""After this long without a chord or a bass note, single notes are a lone melody."""
_RECENT_NOTE_COUNT = 4
_MIN_MELODY_PITCH_CLASSES = 2
"""Repeated single notes are taps for the tempo, not harmony."""
_LEGATO_BEATS = 0.4
"""A release this soon after an onset may uncover the new chord, so it is decided again."""
_EARLY_BEATS = 0.2
"""A note this far before an expected change already belongs to it."""


class BarPosition(NamedTuple):
    beat: float
    bar_start: float
    metre: Metre

    @property
    def stress(self) -> float:
        """The stress of the nearest sixteenth."""
        return self.metre.get_stress(round(4 * (self.beat - self.bar_start)) / 4 % self.metre.bar_beats)


class ChordFollower(Stateful):
    """Give it every pitched note of the player, of both hands, with times in beats of the band's clock."""

    STATE = {
        "keyboard": "keyboard",
        "progression": "progression",
        "heard_chord": "heard_chord",
        "chord_onset": "_chord_onset",
        "recent_pitches": "_recent_pitches",
        "accompaniment_beat": "_accompaniment_beat",
        "has_new_notes": "has_new_notes",
        "decision_position": "decision_position",
        "loop_end_beat": "_loop_end_beat",
    }

    def __init__(self) -> None:
        self.forget_playing()

    def forget_playing(self) -> None:
        self.keyboard, self.progression = KeyboardState(), HeardProgression()
        self.heard_chord: Chord | None = None
        """The player's chord, without anticipation. None unless the player is playing."""
        self._recent_pitches: list[int] = []
        self._chord_onset = self._accompaniment_beat = self._loop_end_beat = NEVER
        self.has_new_notes = False
        """Whether `decide_chord` is due."""
        self.decision_position: float | None = None
        """The engine's deadline for it, in beats of the clock."""

    def release_chords(self) -> None:
        """Drop the current chord and the loop. The keys that are down stay known."""
        self.heard_chord, self._loop_end_beat = None, NEVER

    @property
    def is_accompanying(self) -> bool:
        """Whether the player's latest notes were chords or a bass line, and not a lone melody."""
        return self.keyboard.last_onset - self._accompaniment_beat < _MELODY_RETURN_BEATS

    def press_key(self, beat: float, pitch: int) -> None:
        if beat < self.keyboard.last_onset - 1:  # The clock has jumped back.
            self.forget_playing()
        self.keyboard.press_key(beat, pitch)
        self._recent_pitches = [*self._recent_pitches[1 - _RECENT_NOTE_COUNT :], pitch]
        self.has_new_notes = True

    def release_key(self, beat: float, pitch: int) -> None:
        self.keyboard.release_key(beat, pitch)
        self._review_legato_change(beat)

    def set_pedal(self, beat: float, is_down: bool) -> None:
        self.keyboard.set_pedal(beat, is_down)
        if not is_down:
            self._review_legato_change(beat)

    def _review_legato_change(self, beat: float) -> None:
        if beat - self.keyboard.last_onset < _LEGATO_BEATS and self.is_accompanying and self._recent_pitches:
            self.has_new_notes |= len(self.keyboard.get_sounding_pitches(beat)) >= 3

    def decide_chord(
        self, bar_start: float, metre: Metre, rate_changes: Callable[[Chord | None], Array]
    ) -> None:
        """Update `heard_chord` from the new notes. `rate_changes` gives `ChordPrior.change_probabilities`."""
        self.has_new_notes, self.decision_position = False, None
        keyboard, current = self.keyboard, self.heard_chord
        position = BarPosition(keyboard.last_onset, bar_start, metre)
        beat, tones = position.beat, {pitch % 12 for pitch in self._recent_pitches}
        if self._has_accompaniment_texture():
            self._accompaniment_beat = beat
        elif not current and len(tones) < _MIN_MELODY_PITCH_CLASSES:
            return
        if not current and beat > self._loop_end_beat:
            self.progression = HeardProgression()
        expected = self._get_expected_chord(beat + _EARLY_BEATS, metre)
        prior = ChordPrior(
            current, expected if expected != current else None, rate_changes(current), position.stress
        )
        if self.is_accompanying:
            chord = choose_accompaniment_chord(keyboard, keyboard.last_event_beat, prior)
        elif arpeggio := self._find_arpeggio(tones):
            chord = arpeggio
        elif current and beat - self._chord_onset < MIN_MELODY_CHORD_BEATS:
            return
        else:
            chord = choose_melody_chord(keyboard, beat, prior, self._recent_pitches[-1])
        if chord != current:
            self.heard_chord, self._chord_onset = chord, beat
            self.progression.add_chord(beat, chord, bar_start, metre)

    def estimate_key(self, key: Key) -> Key:
        """Return the player's key, or `key` until there is enough evidence against it."""
        spans = self.progression.spans if self.is_accompanying else ()
        return follow_key(key, self.keyboard.profiles[-1], spans, self.keyboard.last_onset)

    def _has_accompaniment_texture(self) -> bool:
        keyboard, pitches = self.keyboard, self._recent_pitches
        sounding = keyboard.get_sounding_pitches(keyboard.last_onset)
        struck = keyboard.get_struck_pitches(keyboard.last_onset)
        is_bass_line = pitches[-1] <= HIGHEST_BASS_PITCH and len({*pitches}) > 1
        return (
            is_bass_line or len({pitch % 12 for pitch in sounding}) >= 3 or len({p % 12 for p in struck}) >= 2
        )

    def _find_arpeggio(self, tones: set[int]) -> Chord | None:
        """Return the triad that the recent notes spell, if the current chord lacks one of them."""
        if len(tones) != 3 or (self.heard_chord and tones <= {*self.heard_chord.pitch_classes}):
            return None
        names = list_block_chords(frozenset(tones), min(tones))
        return next((name.to_basic() for name in names if name.quality in ("", "m")), None)

    def _get_expected_chord(self, beat: float, metre: Metre) -> Chord | None:
        """Return the chord that the progression predicts, for one pulse from its onset."""
        expected = self.progression.get_expected_span()
        if (
            expected
            and expected.onset - BEAT_TOLERANCE <= beat < expected.onset + metre.pulse_beats - BEAT_TOLERANCE
        ):
            return expected.chord
        return None

    def get_chord(self, beat: float, metre: Metre) -> Chord | None:
        """Return the chord for the band at `beat`, or None if the player is not playing.

        An expected change sounds until the player plays again, or for one pulse if the player holds on.
        """
        expected = self.progression.get_expected_span()
        if not (self.heard_chord and expected and self.is_accompanying):
            return self.heard_chord
        if beat < expected.onset - BEAT_TOLERANCE or self.keyboard.last_onset > expected.onset - _EARLY_BEATS:
            return self.heard_chord
        if self.keyboard.get_silent_beats(beat):
            return self.progression.get_loop_spans(beat, metre.pulse_beats)[0].chord
        return self._get_expected_chord(beat, metre) or self.heard_chord

    def close_progression(self, beat: float, metre: Metre) -> None:
        """If an accompanying player is silent at `beat`, settle the loop that continues their chords."""
        if self.is_accompanying and (silent_beats := self.keyboard.get_silent_beats(beat)):
            self.progression.close_loop(beat - silent_beats, metre)

    def detect_stop(self, beat: float, metre: Metre) -> bool:
        """Return True, once, if the player has stopped by `beat`."""
        timeout_bars = ACCOMPANIMENT_TIMEOUT_BARS if self.is_accompanying else MELODY_TIMEOUT_BARS
        silent_beats = self.keyboard.get_silent_beats(beat)
        if not self.heard_chord or silent_beats < timeout_bars * metre.bar_beats:
            return False
        self.heard_chord, self._recent_pitches = None, []
        self.close_progression(beat, metre)
        has_loop = self.is_accompanying and self.progression.loop
        self._loop_end_beat = beat + LOOP_BARS * metre.bar_beats if has_loop else NEVER
        return True

    def has_loop_for(self, phrase: Phrase) -> bool:
        """Return whether `phrase` continues the player's progression. The last phrase has its own cadence."""
        return phrase.start < self._loop_end_beat and not phrase.final and bool(self.progression.loop)
