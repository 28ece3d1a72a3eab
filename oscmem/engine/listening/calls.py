"""Call and response: detects the end of the player's melodic phrase, and shapes the response like it."""

import math
from statistics import fmean, median

import numpy as np

from oscmem.controls import CONTROLS
from oscmem.engine.clock import get_played_beat
from oscmem.engine.listening.note_log import HeardNote, NoteLog, list_notes_since
from oscmem.engine.listening.timing import apply_swing, estimate_timing
from oscmem.models.base import MAX_EARLY_BEATS, StepContext, StepNote
from oscmem.music import Key, Melody, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.storage.state import Stateful

MAX_CALL_NOTES = 128
END_SILENCE_BEATS = 1.0
"""This much silence after the last melody note ends a call."""
UNRELEASED_TIMEOUT_BEATS = 2.0
"""A call ends this long after its last note-on, if the host has never sent a note-off."""
HELD_TIMEOUT_BEATS = 8.0
"""The same for a host that does send note-offs."""
MAX_PEDAL_BEATS = 2.0
"""The pedal prolongs the last note by at most this much, because many pianists never lift it."""
MAX_FINAL_NOTE_BEATS = 2.0
_MIN_NOTE_BEATS = 0.125
_LEGATO_SHARE = 0.7
"""A note that is held for this share of the time to the next one is written as lasting until then."""
_INTRODUCTION_SEMITONES = 12
"""Opening notes that are further than this under the rest of the call were the left hand."""
_DEFAULT_VELOCITY = float(CONTROLS["velocity"].default)


class CallDetector(Stateful):
    STATE = {
        "start_beat": "start_beat",
        "response_end_beat": "response_end_beat",
        "swing": "_swing",
        "velocity": "_velocity",
    }

    def __init__(self) -> None:
        self.start_beat: float | None = None
        """The onset of the first note of the unfinished call, if there is one."""
        self.response_end_beat = -1.0
        """Voices with `respond` set play until this beat."""
        self._swing: float | None = None
        self._velocity = _DEFAULT_VELOCITY

    def record_melody_note(self, note: HeardNote, previous: HeardNote | None, has_note_offs: bool) -> float:
        """Return the beats since the `previous` melody note, or 0 if `note` opens a call."""
        self.response_end_beat = -1.0
        if self.start_beat is None or not previous or note.onset >= _get_timeout(previous, has_note_offs):
            self.start_beat = note.onset
            return 0.0
        return max(0.0, note.onset - previous.onset)

    def pop_finished_call(self, log: NoteLog, beat: float, key: Key, metre: Metre) -> Melody | None:
        """Return the call, from the pulse before it, if it has ended. The response gets as many bars."""
        if self.start_beat is None:
            return None
        last = log.find_last_melody_note()
        if last and beat < _get_timeout(last, log.has_note_offs) - BEAT_TOLERANCE:
            return None
        notes = [note for note in list_notes_since(log.notes, self.start_beat) if note.is_melody]
        self.start_beat = None
        if not (notes := _remove_introduction(notes[-MAX_CALL_NOTES:])):
            return None
        timing = estimate_timing([note.onset for note in notes], metre)
        # Of notes that share a written position, the earlier ones are grace notes.
        by_position = dict(zip(timing.quantise_onsets([note.onset for note in notes]), notes, strict=True))
        positions, notes = sorted(by_position), [by_position[position] for position in sorted(by_position)]
        onsets = np.array(positions)
        onsets -= (
            beat + math.floor((positions[0] - beat) / metre.pulse_beats + BEAT_TOLERANCE) * metre.pulse_beats
        )
        durations = _list_durations(notes, np.diff(onsets).tolist(), log.has_note_offs)
        bar_count = math.ceil((onsets[-1] + durations[-1]) / metre.bar_beats - BEAT_TOLERANCE)
        self.response_end_beat = beat + bar_count * metre.bar_beats
        self._swing, self._velocity = timing.swing, fmean(note.velocity for note in notes)
        pitches = np.array([note.pitch for note in notes], np.int64)
        return Melody(onsets.clip(0), np.array(durations), pitches, key, metre)

    def shape_response_note(self, note: StepNote, wait_beats: float, context: StepContext) -> StepNote:
        """Return `note` with the call's loudness, and with the call's swing in place of the `groove`."""
        note = note._replace(velocity_factor=note.velocity_factor * self._velocity / _DEFAULT_VELOCITY)
        if self._swing is None:
            return note
        beats = context.beat, context.beat + (note.length or wait_beats)
        start, end = (apply_swing(beat, self._swing) for beat in beats)
        groove_start, groove_end = (
            get_played_beat(beat, context.controls["groove"], context.metre) for beat in beats
        )
        return note._replace(
            articulation=note.articulation * (end - start) / (groove_end - groove_start),
            onset_offset=max(-MAX_EARLY_BEATS, start - groove_start),
        )


def _get_timeout(note: HeardNote, has_note_offs: bool) -> float:
    """Return the beat at which a call ends if `note` is its last."""
    if note.release is None:
        return note.onset + (HELD_TIMEOUT_BEATS if has_note_offs else UNRELEASED_TIMEOUT_BEATS)
    sounding_end = min(note.release + MAX_PEDAL_BEATS, math.inf if note.end is None else note.end)
    return sounding_end + END_SILENCE_BEATS


def _remove_introduction(notes: list[HeardNote]) -> list[HeardNote]:
    for index, note in enumerate(notes):
        later_pitches = [later.pitch for later in notes[index:] if not later.is_accompaniment]
        if not later_pitches or note.pitch >= median(later_pitches) - _INTRODUCTION_SEMITONES:
            return notes[index:]
    return notes


def _list_durations(notes: list[HeardNote], intervals: list[float], has_note_offs: bool) -> list[float]:
    """Return the written length of each note. `intervals` are the written beats between them."""
    last = notes[-1]
    final_beats = _get_timeout(last, has_note_offs) - END_SILENCE_BEATS - last.onset
    durations = []
    for note, following, interval in zip(notes, notes[1:], intervals, strict=False):
        gap = following.onset - note.onset
        held_share = 1.0 if note.end is None or gap <= 0 else (note.end - note.onset) / gap
        is_legato = held_share >= _LEGATO_SHARE or not has_note_offs
        durations.append(
            interval if is_legato else min(interval, max(_MIN_NOTE_BEATS, interval * held_share))
        )
    return [*durations, max(1, round(4 * min(MAX_FINAL_NOTE_BEATS, final_beats))) / 4]
