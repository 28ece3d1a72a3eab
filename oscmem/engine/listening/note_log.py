"""The player's recent notes. Times are in beats of the clock.

A note is pending until the rest of its chord has had time to arrive. Only then can it be classified.
"""

from collections import deque
from collections.abc import Iterator, MutableSequence
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from oscmem.storage.state import Stateful
from oscmem.storage.stored_types import declare_stored_class

MAX_NOTES = 768
CHORD_GAP_SECONDS = 0.045
"""Successive onsets this close are always one chord."""
ROLL_GAP_SECONDS = 0.095
"""So are rising onsets this close, if the lower note is held. Otherwise they are a run."""
_PEDALLED_ROLL_GAP_SECONDS = 0.07
_MIN_ROLL_OVERLAP_SECONDS = 0.05
_MIN_ROLL_SEMITONES = 2
_MAX_PENDING_NOTES = 16
_MAX_SOUNDING_NOTES = 96
"""How many of the latest notes a release or the pedal can end."""
_ROLL_MARGIN_BEATS = 0.08


@declare_stored_class(
    "heard_note",
    {
        "onset": "onset",
        "played_onset": "played_onset",
        "pitch": "pitch",
        "velocity": "velocity",
        "release": "release",
        "end": "end",
        "is_melody": "is_melody",
        "is_accompaniment": "is_accompaniment",
    },
)
class HeardNote(NamedTuple):
    onset: float
    """That of the note's chord."""
    played_onset: float
    pitch: int
    velocity: int
    release: float | None = None
    """When the key went up; None while it is down."""
    end: float | None = None
    """When the sound ended, which the pedal delays; None while it sounds."""
    is_melody: bool = False
    is_accompaniment: bool = True
    """The top of a block chord and a lone bass line are both melody and accompaniment."""


class NoteLog(Stateful):
    STATE = {
        "notes": "notes",
        "pending": "pending",
        "is_pedal_down": "is_pedal_down",
        "has_note_offs": "has_note_offs",
    }

    def __init__(self) -> None:
        self.notes: deque[HeardNote] = deque(maxlen=MAX_NOTES)
        self.pending: list[HeardNote] = []
        self.is_pedal_down = self.has_note_offs = False

    def clear_notes(self) -> None:
        self.notes.clear()
        self.pending = []

    def find_last_melody_note(self) -> HeardNote | None:
        return next((note for note in reversed(self.notes) if note.is_melody), None)

    def may_join_pending(self, beat: float, pitch: int, beats_per_second: float) -> bool:
        """Return whether a note at `beat` can belong to one chord with the pending notes."""
        if not 0 < len(self.pending) < _MAX_PENDING_NOTES:
            return False
        last = self.pending[-1]
        is_rising = pitch - last.pitch >= _MIN_ROLL_SEMITONES
        return beat - last.onset <= (ROLL_GAP_SECONDS if is_rising else CHORD_GAP_SECONDS) * beats_per_second

    def press_key(self, beat: float, pitch: int, velocity: int) -> None:
        for notes, index, note in self._list_sounding_notes():
            if note.pitch == pitch:
                notes[index] = note._replace(release=beat if note.release is None else note.release, end=beat)
        self.pending.append(HeardNote(beat, beat, pitch, velocity))

    def release_key(self, beat: float, pitch: int) -> None:
        self.has_note_offs = True
        for notes, index, note in self._list_sounding_notes():
            if note.pitch == pitch and note.release is None:
                notes[index] = note._replace(release=beat, end=None if self.is_pedal_down else beat)

    def set_pedal(self, beat: float, is_down: bool) -> None:
        self.is_pedal_down = is_down
        for notes, index, note in () if is_down else self._list_sounding_notes():
            if note.release is not None:
                notes[index] = note._replace(end=beat)

    def _list_sounding_notes(self) -> list[tuple[MutableSequence[HeardNote], int, HeardNote]]:
        """Return each note that has not ended, with its container and its index there."""
        return [
            (notes, ~distance, note)
            for notes in (self.pending, self.notes)
            for distance, note in enumerate(islice(reversed(notes), _MAX_SOUNDING_NOTES))
            if note.end is None
        ]

    def pop_chords(self, beats_per_second: float) -> Iterator[list[HeardNote]]:
        """Remove the pending notes and yield them as chords, lowest note first, each with one onset."""
        pending, self.pending = self.pending, []
        chord = pending[:1]
        for previous, note in pairwise(pending):
            if not _is_same_chord(previous, note, beats_per_second):
                yield _align_chord(chord)
                chord = []
            chord.append(note)
        if chord:
            yield _align_chord(chord)


def list_notes_since(notes: deque[HeardNote], beat: float) -> list[HeardNote]:
    """Return those of `notes` from `beat` on, oldest first."""
    return [*takewhile(lambda note: note.onset >= beat, reversed(notes))][::-1]


def _is_same_chord(previous: HeardNote, note: HeardNote, beats_per_second: float) -> bool:
    gap_seconds = (note.onset - previous.onset) / beats_per_second
    held_until = previous.end if gap_seconds <= _PEDALLED_ROLL_GAP_SECONDS else previous.release
    is_held = held_until is None or held_until - note.onset > _MIN_ROLL_OVERLAP_SECONDS * beats_per_second
    return gap_seconds <= CHORD_GAP_SECONDS or is_held


def _align_chord(chord: list[HeardNote]) -> list[HeardNote]:
    """A roll may start or end on the beat, so its onset is the strongest position that it spans."""
    first, last = min(note.onset for note in chord), max(note.onset for note in chord)
    chord = sorted(chord, key=lambda note: note.pitch)
    onset = chord[-1].onset
    if last - first > _ROLL_MARGIN_BEATS:
        middle, reach = (first + last) / 2, (last - first) / 2 + _ROLL_MARGIN_BEATS
        positions = (round(middle * division) / division for division in (1, 2))
        onset = next((position for position in positions if abs(position - middle) <= reach), middle)
    return [note._replace(onset=onset) for note in chord]
