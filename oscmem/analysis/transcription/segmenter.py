"""Causal segmentation of pitch frames into notes.

A note starts when the pitch has been stable for some frames away from the current note, and its onset is
dated back to where the change began. A dip and recovery of the level repeats the note. Pitches are rounded
relative to the performer's tuning: the circular mean of the fractional pitches so far.
"""

import cmath
import math
from collections import deque
from dataclasses import dataclass
from statistics import fmean, median

from oscmem.analysis.transcription.pitch_frames import FRAME_SECONDS, SILENCE_DB, PitchFrame

MIN_LEVEL_DB = -60.0
_DYNAMIC_RANGE_DB = 32.0
"""Frames this far below the recent peak are reverberation or background."""
_PEAK_DECAY_DB = 6.0 * FRAME_SECONDS
_MAX_APERIODICITY = 0.25
_HOLD_SEMITONES = 0.65
"""A frame this close to the note's centre continues it. Above 0.5, which gives hysteresis."""
_STABLE_SEMITONES = 0.6
_ATTACK_FRAMES = 5
_LEGATO_FRAMES = 6
_AMBIGUOUS_FRAMES = 10
"""For a semitone, which may be vibrato, and for a leap, which may be the common period of two notes."""
_VIBRATO_SEMITONES, _LEAP_SEMITONES = 1.4, 11.5
_RELEASE_FRAMES = 5
_MAX_TRANSITION_FRAMES = 15
_CENTRE_FRAMES = 100
_VIBRATO_FRAMES = 18
_DIP_DB = 6.0
_DIP_FRAMES = 12
"""The level must fall by `_DIP_DB` within this many frames, and rise by as much again."""
_ARTICULATED_DIP_DB, _ARTICULATION_APERIODICITY = 4.0, 0.03
"""A smaller dip suffices if the tone is also disturbed, as by a tongue or a change of bow."""
_MIN_REPEAT_SECONDS = 0.09
_MAX_ATTACK_SECONDS, _ATTACK_DIP_DB = 0.25, 10.0
"""Within this time, a smaller dip, or one before a louder sound, is part of an uneven attack."""
_TUNING_PRIOR_FRAMES = 30.0
_TUNING_RETENTION = 1 - FRAME_SECONDS / 30
_FULL_VELOCITY_DB = -3.0
_VELOCITY_PER_DB = 2.0


@dataclass(eq=False)
class TrackedNote:
    """The segmenter updates `end` and `pitches` while the note sounds. Times are in seconds."""

    onset: float
    end: float
    pitch: int
    """As decided when the note was detected."""
    level_db: float
    pitches: deque[float]
    """Of its latest frames."""

    @property
    def centre(self) -> float:
        return median(self.pitches)

    @property
    def velocity(self) -> int:
        return max(1, min(127, round(127 + _VELOCITY_PER_DB * (self.level_db - _FULL_VELOCITY_DB))))


class NoteSegmenter:
    def __init__(self) -> None:
        self.note: TrackedNote | None = None
        """The note that is sounding."""
        self._transition: deque[PitchFrame] = deque(maxlen=_MAX_TRANSITION_FRAMES)
        """The audible frames since the last one that continued `note`."""
        self._recent_frames: deque[PitchFrame] = deque(maxlen=2 * _DIP_FRAMES)
        self._unpitched_count = 0
        self._peak_db = SILENCE_DB
        self._tuning_vector = complex(_TUNING_PRIOR_FRAMES)

    @property
    def tuning_offset(self) -> float:
        """Semitones above A = 440 Hz, from -0.5 to 0.5."""
        return cmath.phase(self._tuning_vector) / math.tau

    def process_frame(self, frame: PitchFrame) -> TrackedNote | None:
        """Return the note that is sounding after `frame`. A new note is a new object."""
        self._recent_frames.append(frame)
        self._peak_db -= _PEAK_DECAY_DB
        if frame.level_db > max(MIN_LEVEL_DB, self._peak_db - _DYNAMIC_RANGE_DB):
            self._transition.append(frame)
        else:
            self._transition.clear()
        if not self._transition or frame.aperiodicity > _MAX_APERIODICITY:
            self._unpitched_count += 1
            if self._unpitched_count >= _RELEASE_FRAMES:
                self.note = None
            return self.note
        self._unpitched_count, self._peak_db = 0, max(self._peak_db, frame.level_db)
        if self.note and abs(frame.pitch - self.note.centre) < _HOLD_SEMITONES:
            self._continue_note(self.note, frame)
        else:
            self._start_note_if_stable(frame)
        return self.note

    def _continue_note(self, note: TrackedNote, frame: PitchFrame) -> None:
        # An excursion that returns was vibrato, and belongs in the note's centre.
        centre, excursion = note.centre, list(self._transition)[:-1]
        note.pitches.extend(past.pitch for past in excursion if abs(past.pitch - centre) < _VIBRATO_SEMITONES)
        self._transition.clear()
        if (dip_time := self._find_dip(note)) is not None:
            note.end = dip_time
            pitches = deque(list(note.pitches)[-_LEGATO_FRAMES:], _CENTRE_FRAMES)
            note = self.note = TrackedNote(dip_time, frame.time, note.pitch, frame.level_db, pitches)
        note.end = frame.time
        note.pitches.append(frame.pitch)
        self._tuning_vector *= _TUNING_RETENTION
        # The mean over a cycle of vibrato; single frames cluster at its extremes.
        self._tuning_vector += cmath.rect(1, math.tau * fmean(list(note.pitches)[-_VIBRATO_FRAMES:]))

    def _find_dip(self, note: TrackedNote) -> float | None:
        """Return the time of a level minimum within `note` from which the level has just recovered."""
        frames = [frame for frame in self._recent_frames if frame.time > note.onset]
        levels = [frame.level_db for frame in frames]
        lowest = min(levels[-_DIP_FRAMES:])
        index = len(levels) - 1 - levels[::-1].index(lowest)
        is_articulated = frames[index].aperiodicity > _ARTICULATION_APERIODICITY + 5 * frames[-1].aperiodicity
        dip_db = _ARTICULATED_DIP_DB if is_articulated else _DIP_DB
        if levels[-1] - lowest < dip_db or levels[-1] > levels[-2] + 1:  # The peak gives the velocity.
            return None
        age = frames[index].time - note.onset
        is_swelling = age < _MAX_ATTACK_SECONDS and levels[-1] > max(levels[: index + 1]) + _DIP_DB / 2
        if age < _MIN_REPEAT_SECONDS or is_swelling:
            return None
        fall_db = max(levels[max(0, index - _DIP_FRAMES) : index + 1]) - lowest
        # A plucked or struck note has no dip before its repetition, only a steep rise.
        is_struck = max(levels[index : index + 4]) - lowest > _DIP_DB
        min_fall_db = _ATTACK_DIP_DB if age < _MAX_ATTACK_SECONDS else dip_db
        return frames[index].time if fall_db >= min_fall_db or is_struck else None

    def _start_note_if_stable(self, frame: PitchFrame) -> None:
        frame_count = _ATTACK_FRAMES
        if self.note:
            is_ambiguous = not _VIBRATO_SEMITONES < abs(frame.pitch - self.note.centre) < _LEAP_SEMITONES
            frame_count = _AMBIGUOUS_FRAMES if is_ambiguous else _LEGATO_FRAMES
        frames = list(self._transition)[-frame_count:]
        pitches = [frame.pitch for frame in frames if frame.aperiodicity <= _MAX_APERIODICITY]
        if len(pitches) < frame_count or max(pitches) - min(pitches) > _STABLE_SEMITONES:
            return
        level_db = max(frame.level_db for frame in frames)
        pitch = round(median(pitches) - self.tuning_offset)
        if self.note and pitch == self.note.pitch:
            self.note.pitches = deque(pitches, _CENTRE_FRAMES)
            return
        onset = self._find_onset(level_db)
        self.note = TrackedNote(onset, frame.time, pitch, level_db, deque(pitches, _CENTRE_FRAMES))
        self._transition.clear()

    def _find_onset(self, level_db: float) -> float:
        """Return the start of the transition, excluding background noise and the previous note's decay."""
        frames = list(self._transition)
        index = len(frames) - _ATTACK_FRAMES
        while index and frames[index - 1].level_db > level_db - 20:
            index -= 1
        return frames[index].time
