"""The player's notes for the voices: as melody, as calls, as a level and as parts to take over."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from oscmem.controls.model_registry import MELODY_ROLE
from oscmem.engine.listening.balance import WINDOW_BEATS, BandBalance
from oscmem.engine.listening.calls import CallDetector
from oscmem.engine.listening.hands import HandSeparator
from oscmem.engine.listening.note_log import (
    CHORD_GAP_SECONDS,
    MAX_NOTES,
    HeardNote,
    NoteLog,
    list_notes_since,
)
from oscmem.engine.listening.played_score import WINDOW_BARS, ScoreContext, build_score
from oscmem.engine.voice import Voice
from oscmem.models.base import StepContext, StepNote
from oscmem.music import Metre
from oscmem.music.score import Score
from oscmem.storage.state import Stateful

SETTLE_SECONDS = 0.2
"""A chord is complete this long after its latest note. It allows for a roll and the engine's lookahead."""
KEYS, PADS = "keys", "pads"
_MIN_HELD_SECONDS = 0.15
"""A melody note that overlaps the next by less than this is played legato, and not held over it."""
_STROKE_BEATS, _STROKE_SPREAD_BEATS = 0.25, 0.1
_LEVEL_UPDATE_BEATS = 1.5
"""The band's level follows the player for this long after an onset."""
_LEVEL_HOLD_BARS = 2
_STOP_MARGIN_BEATS = 0.6
"""An accompaniment has stopped when it is silent for this much longer than its longest recent gap."""
_MAX_HELD_BEATS = 2.0
"""A sounding note cannot be cut, and an accompanying player may change chord at any time."""
_MAX_GAP_BARS = 2
_MAX_ONSET_DISORDER_BEATS = 2.0


class MelodyInput(NamedTuple):
    beat: float
    pitch: int
    interval_beats: float
    """From the previous melody note; 0 opens a phrase."""


class Listener(Stateful):
    """Times are in beats of the clock, and pitches are those that the models write."""

    STATE = {
        "log": "log",
        "strokes": "_strokes",
        "hands": "_hands",
        "calls": "calls",
        "balance": "_balance",
        "accompanying_sources": "_accompanying_sources",
        "is_active": "is_active",
        "announced_chord": "announced_chord",
    }

    def __init__(self) -> None:
        self.log, self._balance = NoteLog(), BandBalance()
        self._strokes: deque[HeardNote] = deque(maxlen=MAX_NOTES)
        self.is_active = False
        """False when no note has been heard that still affects the voices."""
        self.announced_chord: str | None = None
        """The symbol of the latest `HeardChord` event; None for no chord."""
        self.forget_timeline()

    def forget_timeline(self) -> None:
        """Drop everything that is tied to a beat, because the clock has jumped."""
        self.log.clear_notes()
        self._strokes.clear()
        self._balance.set_register(())
        self._hands, self.calls = HandSeparator(), CallDetector()
        self._accompanying_sources: list[str] = []
        """Which of `KEYS` and `PADS` have played an accompaniment that the band has yet to take over."""

    def detect_clock_jump(self, beat: float) -> None:
        """Forget the notes if `beat`, which is the present, lies well before them."""
        logs = self.log.pending, self.log.notes, self._strokes
        if any(notes and beat < notes[-1].onset - _MAX_ONSET_DISORDER_BEATS for notes in logs):
            self.forget_timeline()

    def press_key(self, beat: float, pitch: int, velocity: int, beats_per_second: float) -> list[MelodyInput]:
        """Take a note-on. Return the melody notes among the earlier notes that it shows to be complete."""
        log, self.is_active = self.log, True
        self.detect_clock_jump(beat)
        is_joining = log.may_join_pending(beat, pitch, beats_per_second)
        melody = [] if is_joining else self.classify_pending_notes(beat, beats_per_second)
        log.press_key(beat, pitch, velocity)
        if self._hands.may_be_melody(log.pending[-1], log.find_last_melody_note()):
            self.calls.response_end_beat = -1.0
        return melody

    def release_key(self, beat: float, pitch: int, beats_per_second: float) -> list[MelodyInput]:
        """Take a note-off. Return the melody notes of a chord that it completes."""
        log = self.log
        log.release_key(beat, pitch)
        is_complete = log.pending and all(note.end is not None for note in log.pending)
        if is_complete and beat - log.pending[-1].onset > CHORD_GAP_SECONDS * beats_per_second:
            return self.classify_pending_notes(beat, beats_per_second)
        return []

    def strike_pad(self, beat: float, pitch: int, velocity: int) -> None:
        strokes = self._strokes
        is_joining = strokes and abs(beat - strokes[-1].onset) < _STROKE_SPREAD_BEATS
        onset = strokes[-1].onset if is_joining else beat
        strokes.append(HeardNote(onset, beat, pitch, velocity, beat, beat + _STROKE_BEATS))
        self._mark_accompanying(PADS)
        self.is_active = True

    def classify_settled_notes(self, beat: float, beats_per_second: float) -> list[MelodyInput]:
        """Return the melody notes among the pending notes, if their chord is complete at `beat`."""
        pending = self.log.pending
        if pending and beat - pending[-1].onset >= SETTLE_SECONDS * beats_per_second:
            return self.classify_pending_notes(
                pending[-1].onset + SETTLE_SECONDS * beats_per_second, beats_per_second
            )
        return []

    def classify_pending_notes(self, beat: float, beats_per_second: float) -> list[MelodyInput]:
        log, melody = self.log, []
        for chord in log.pop_chords(beats_per_second):
            previous = log.find_last_melody_note()
            release = beat if previous is None or previous.release is None else previous.release
            is_held = log.has_note_offs and release - chord[0].onset > _MIN_HELD_SECONDS * beats_per_second
            for note in self._hands.classify_chord(chord, previous, is_held):
                log.notes.append(note)
                if note.is_accompaniment:
                    self._mark_accompanying(KEYS)
                if note.is_melody:
                    interval_beats = self.calls.record_melody_note(note, previous, log.has_note_offs)
                    melody.append(MelodyInput(note.onset, note.pitch, interval_beats))
        return melody

    def _mark_accompanying(self, source: str) -> None:
        if source not in self._accompanying_sources:
            self._accompanying_sources.append(source)

    @property
    def is_melody_pending(self) -> bool:
        """Whether a pending note may continue the call."""
        log = self.log
        return any(self._hands.may_be_melody(note, log.find_last_melody_note()) for note in log.pending)

    def _list_notes(self, source: str, start_beat: float) -> list[HeardNote]:
        return list_notes_since(self.log.notes if source == KEYS else self._strokes, start_beat)

    def list_stopped_sources(self, beat: float, metre: Metre) -> Iterator[str]:
        """Yield each source whose accompaniment has stopped by `beat`."""
        for source in self._accompanying_sources:
            notes = self._list_notes(source, beat - WINDOW_BARS * metre.bar_beats)
            onsets = [note.onset for note in notes if note.is_accompaniment]
            gap = max((later - earlier for earlier, later in pairwise(onsets)), default=metre.bar_beats)
            timeout = min(gap, _MAX_GAP_BARS * metre.bar_beats) + _STOP_MARGIN_BEATS
            if (not onsets or beat - onsets[-1] > timeout) and not (
                source == KEYS and self._has_pending_chord()
            ):
                yield source

    def _has_pending_chord(self) -> bool:
        return len(self.log.pending) > 1 or bool(self.log.pending and not self.is_melody_pending)

    def pop_score(self, source: str, context: ScoreContext) -> Score | None:
        """Return the last bars that `source` has accompanied, unless they are too few or already taken."""
        if source not in self._accompanying_sources:
            return None
        self._accompanying_sources.remove(source)
        start_beat = context.beat - (WINDOW_BARS + 2 + _MAX_GAP_BARS) * context.metre.bar_beats
        notes = self._list_notes(source, start_beat)
        return build_score(notes, source == PADS, context)

    def update_balance(self, beat: float, metre: Metre, voices: Sequence[Voice]) -> None:
        """Call on each pulse. A band that has taken over the player's parts also keeps their level."""
        balance, start_beat = self._balance, beat - WINDOW_BEATS - _LEVEL_UPDATE_BEATS
        keys = [*self._list_notes(KEYS, start_beat), *self.log.pending]
        notes = keys + self._list_notes(PADS, start_beat)
        silent_beats = beat - max(
            (note.onset for note in notes), default=start_beat - _LEVEL_HOLD_BARS * metre.bar_beats
        )
        if silent_beats <= _LEVEL_UPDATE_BEATS:
            balance.follow_level(notes)
        elif silent_beats > _LEVEL_HOLD_BARS * metre.bar_beats and not any(map(_has_player_part, voices)):
            balance.relax_level()
        if KEYS not in self._accompanying_sources and not self.log.pending[1:]:
            keys = [note for note in keys if not note.is_accompaniment and self.calls.start_beat is not None]
        balance.set_register(keys)
        is_responding = self.calls.start_beat is not None or beat < self.calls.response_end_beat
        self.is_active = bool(notes or self._accompanying_sources or is_responding or not balance.is_neutral)

    def adapt_voices(self, voices: Sequence[Voice]) -> None:
        """Set each voice's energy and, for a lead in a band, its range."""
        balance = self._balance
        has_band = any(voice.context.controls["role"] != MELODY_ROLE for voice in voices)
        for voice in voices:
            context, role = voice.context, voice.context.controls["role"]
            adapts = context.controls["adapt"] and not context.controls["respond"]
            source = PADS if role == "drums" else KEYS
            has_taken_over = _has_player_part(voice) and source not in self._accompanying_sources
            context.energy_factor = balance.energy_factor if adapts and not has_taken_over else 1.0
            is_lead = adapts and has_band and role == MELODY_ROLE
            context.low, context.high = (
                balance.get_lead_range(*voice.pitch_range) if is_lead else voice.pitch_range
            )

    def shape_notes(
        self, notes: tuple[StepNote, ...], wait_beats: float, context: StepContext
    ) -> tuple[StepNote, ...]:
        """Return a step's `notes` in the call's feel or, if the voice does not respond, in balance."""
        controls, balance = context.controls, self._balance
        if controls["respond"]:
            return tuple(self.calls.shape_response_note(note, wait_beats, context) for note in notes)
        if not controls["adapt"]:
            return notes
        if controls["role"] in ("chords", "counter") and not controls["lock_pitch"]:
            notes = balance.clear_register(notes, context)
        if controls["role"] in ("bass", "chords") and KEYS in self._accompanying_sources:
            notes = tuple(note._replace(length=min(note.length, _MAX_HELD_BEATS)) for note in notes)
        return tuple(note._replace(velocity_factor=note.velocity_factor * balance.gain) for note in notes)


def _has_player_part(voice: Voice) -> bool:
    return voice.model.has_player_part(voice.context)
