"""Transcription of a recording of one voice or instrument."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from oscmem.analysis.transcription.pitch_frames import SAMPLE_RATE, SILENCE_DB, PitchAnalyser, PitchFrame
from oscmem.analysis.transcription.segmenter import NoteSegmenter, TrackedNote
from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.music.score import DEFAULT_MIDI_TEMPO, NoteArray, Part, Score
from oscmem.storage.audio import read_duration_seconds, read_mono_blocks

_NORMALISED_PEAK_DB = -15.0
_MIN_NOTE_SECONDS = 0.06
_BACKGROUND_DB = 28.0
"""A note this far below the loud ones is background, such as mains hum before the performance."""
_MAX_OVERLAP_SECONDS = 0.22
_MIN_SUBHARMONIC_SEMITONES = 12


def parse_recording(path: Path) -> Score:
    """Return a performed score with one part, timed like a MIDI file that has no tempo."""
    limits.check_limit(read_duration_seconds(path) / 60, limits.MAX_AUDIO_MINUTES, "minutes in a recording")
    notes, tuning_offset = transcribe_frames(read_pitch_frames(path))
    if not notes:
        raise OscmemError(
            "no pitched notes were found; record one voice or instrument, without accompaniment"
        )
    beats = np.array([(note.onset, note.end) for note in notes]).clip(0) * DEFAULT_MIDI_TEMPO / 60
    pitches, velocities = np.array([(note.pitch, note.velocity) for note in notes]).T
    part = Part(NoteArray.from_times(beats[:, 0], beats[:, 1], pitches, velocities), "recording")
    remark = f"recording: {len(notes)} notes, tuned {100 * tuning_offset:+.0f} cents from A = 440 Hz"
    return Score((part,), is_notated=False, remarks=(remark,))


def read_pitch_frames(path: Path) -> list[PitchFrame]:
    """Return the file's frames with normalised levels, so that the recording's gain does not matter."""
    analyser = PitchAnalyser()
    frames = [
        frame for block in read_mono_blocks(path, SAMPLE_RATE) for frame in analyser.analyse_block(block)
    ]
    gain_db = _NORMALISED_PEAK_DB - max((frame.level_db for frame in frames), default=SILENCE_DB)
    return [frame._replace(level_db=frame.level_db + gain_db) for frame in frames]


def transcribe_frames(frames: Iterable[PitchFrame]) -> tuple[list[TrackedNote], float]:
    """Return the notes and their tuning offset in semitones. Unlike live, a pitch uses the whole note."""
    segmenter = NoteSegmenter()
    detected_notes = dict.fromkeys(map(segmenter.process_frame, frames))
    notes = [note for note in detected_notes if note and note.end - note.onset >= _MIN_NOTE_SECONDS]
    loud_level_db = np.quantile([note.level_db for note in notes] or [0], 0.9)
    notes = [note for note in notes if note.level_db > loud_level_db - _BACKGROUND_DB]
    for note in notes:
        note.pitch = round(note.centre - segmenter.tuning_offset)
    for previous, note, following in zip(notes, notes[1:], notes[2:], strict=False):
        # While two notes overlap in a room, their common period is far below both.
        is_transition = following.onset - previous.end < _MAX_OVERLAP_SECONDS
        if is_transition and min(previous.pitch, following.pitch) - note.pitch >= _MIN_SUBHARMONIC_SEMITONES:
            following.onset = note.end = note.onset
    return [note for note in notes if note.end > note.onset], segmenter.tuning_offset
