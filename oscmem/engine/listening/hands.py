"""Separation of melody from accompaniment, one chord at a time and without looking ahead.

The candidate is the top of the chord. It is the melody unless it lies under a held melody note, or nearer to
the accompaniment's recent register than to the melody's. A note that is much softer than the melody must lie
higher to count. The weights are heuristic; `benchmarks/listening.py` measures them.
"""

from oscmem.engine.listening.note_log import HeardNote
from oscmem.storage.state import Stateful

MAX_BASS_LINE_PITCH = 52
"""A melody note up to this pitch may also be a bass line."""
_MELODY_MEMORY_BEATS, _ACCOMPANIMENT_MEMORY_BEATS = 32.0, 8.0
_RESTART_SILENCE_BEATS = 4.0
"""After this long without any onset, a player may start a melody in any register."""
_MAX_MELODY_FALL, _MAX_CHORD_FALL = 12, 8
"""In semitones, to a single note and to the top of a chord, while no accompaniment has been heard."""
_MAX_LEFT_HAND_PITCH = 60
_MAX_STEP_SEMITONES = 2
_MIN_REGISTER_MARGIN, _MAX_REGISTER_MARGIN = 4.0, 11.0
"""How far under its mean pitch the melody can go: half of the way to the accompaniment, within these."""
_CLEAR_SEMITONES = 3.5
"""The melody can also fall to this far above the accompaniment."""
_VELOCITY_PER_SEMITONE, _VELOCITY_TOLERANCE = 2.0, 12.0
_VOICED_VELOCITY_MARGIN = 20
"""An inner note that is this much louder than the top of its chord is the candidate."""
_SMOOTHING = 0.25
_MAX_BLOCK_GAP, _MAX_BLOCK_SPAN = 5, 12
"""In semitones from the top of a block chord down to its second and its third note."""


class HandSeparator(Stateful):
    STATE = {
        "melody_pitch": "_melody_pitch",
        "melody_velocity": "_melody_velocity",
        "accompaniment_pitch": "_accompaniment_pitch",
        "accompaniment_beat": "_accompaniment_beat",
        "onset_beat": "_onset_beat",
    }

    def __init__(self) -> None:
        self._melody_pitch: float | None = None
        """A running mean, like the next two. None until a melody has begun."""
        self._melody_velocity = 0.0
        self._accompaniment_pitch = 0.0
        """Of the highest accompanying note of each chord."""
        self._accompaniment_beat: float | None = None
        self._onset_beat = 0.0

    def may_be_melody(self, note: HeardNote, previous: HeardNote | None, chord_size: int = 1) -> bool:
        """Judge `note` by its pitch and velocity. `previous` is the latest melody note."""
        if previous is None or self._melody_pitch is None or self._has_restarted(note, previous):
            return True
        if not self._is_two_handed(note.onset):
            max_fall = _MAX_CHORD_FALL if chord_size > 2 else _MAX_MELODY_FALL
            return previous.pitch - note.pitch <= max_fall or note.pitch > _MAX_LEFT_HAND_PITCH
        margin = (self._melody_pitch - self._accompaniment_pitch) / 2
        margin = min(_MAX_REGISTER_MARGIN, max(_MIN_REGISTER_MARGIN, margin))
        floor = min(self._melody_pitch - margin, previous.pitch - _MAX_STEP_SEMITONES)
        clear_pitch = max(self._accompaniment_pitch + _CLEAR_SEMITONES, previous.pitch - _MAX_CHORD_FALL)
        floor = min(floor, clear_pitch)
        softness = max(0.0, self._melody_velocity - note.velocity - _VELOCITY_TOLERANCE)
        return note.pitch >= floor + softness / _VELOCITY_PER_SEMITONE

    def classify_chord(
        self, chord: list[HeardNote], previous: HeardNote | None, is_previous_held: bool
    ) -> list[HeardNote]:
        """Return `chord`, which is sorted by pitch, with each note marked as melody or accompaniment."""
        top, loudest = chord[-1], max(reversed(chord), key=lambda note: note.velocity)
        is_voiced = loudest.velocity >= top.velocity + _VOICED_VELOCITY_MARGIN
        candidate = loudest if is_voiced and loudest.pitch >= _MAX_LEFT_HAND_PITCH else top
        is_masked = previous and is_previous_held and candidate.pitch < previous.pitch - _MAX_STEP_SEMITONES
        melody = candidate if not is_masked and self.may_be_melody(candidate, previous, len(chord)) else None
        self._update_registers(chord, melody, previous)
        is_shared = candidate.pitch <= MAX_BASS_LINE_PITCH or (candidate is top and _is_block_chord(chord))
        return [
            note._replace(is_melody=True, is_accompaniment=is_shared) if note is melody else note
            for note in chord
        ]

    def _has_restarted(self, note: HeardNote, previous: HeardNote) -> bool:
        is_after_silence = note.onset - self._onset_beat >= _RESTART_SILENCE_BEATS
        is_after_silence &= not self._is_two_handed(note.onset)
        return is_after_silence or note.onset - previous.onset > _MELODY_MEMORY_BEATS

    def _is_two_handed(self, beat: float) -> bool:
        latest = self._accompaniment_beat
        return latest is not None and beat - latest < _ACCOMPANIMENT_MEMORY_BEATS

    def _update_registers(
        self, chord: list[HeardNote], melody: HeardNote | None, previous: HeardNote | None
    ) -> None:
        beat = chord[0].onset
        if melody and (self._melody_pitch is None or not previous or self._has_restarted(melody, previous)):
            self._melody_pitch, self._melody_velocity = float(melody.pitch), float(melody.velocity)
        elif melody and self._melody_pitch is not None:
            # Far above the line so far, the other hand has entered, and that line was the accompaniment.
            is_entry = melody.pitch - self._melody_pitch > _MAX_MELODY_FALL
            weight = 1.0 if is_entry and self._melody_pitch < _MAX_LEFT_HAND_PITCH else _SMOOTHING
            self._melody_pitch += weight * (melody.pitch - self._melody_pitch)
            self._melody_velocity += weight * (melody.velocity - self._melody_velocity)
        if pitches := [note.pitch for note in chord if note is not melody]:
            weight = _SMOOTHING if self._is_two_handed(beat) else 1.0
            self._accompaniment_pitch += weight * (pitches[-1] - self._accompaniment_pitch)
            self._accompaniment_beat = beat
        self._onset_beat = beat


def _is_block_chord(chord: list[HeardNote]) -> bool:
    top = chord[-1].pitch
    return (
        len(chord) > 2
        and top - chord[-2].pitch <= _MAX_BLOCK_GAP
        and top - chord[-3].pitch <= _MAX_BLOCK_SPAN
    )
