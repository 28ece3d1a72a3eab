"""Keeps the band's own sound, from speakers or a loopback, from being heard as the player.

The gate knows the band's notes but not its audio. While the band sounds, input frames outside an accepted
note count as background: the band's echo with speakers, and room noise with headphones. A note is accepted
if it is clearly louder than the recent background, with a larger margin if the band could have produced its
pitch. So a player on headphones is heard even on the band's chord tones.

An echo can be accepted when the speakers are turned up, and would then never count as background. So the
frames of a note that began just after the same band note are suspect, and count once they are the majority.
A frame never counts if it is one clean pitch while the band plays several notes or a different one.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from oscmem.analysis.transcription.pitch_frames import FRAME_SECONDS, SILENCE_DB, PitchFrame
from oscmem.analysis.transcription.segmenter import TrackedNote

_WINDOW_FRAMES = round(1.5 / FRAME_SECONDS)
_ATTACK_FRAMES = 12
"""The newest frames may belong to a note that is not yet detected, and are left out of the background."""
_MIN_FRAMES = 45
"""Until the band has sounded for this many frames, its level at the input is unknown."""
_MAX_ECHO_DELAY_SECONDS = 0.3
"""Output latency, air and input latency. Covers Bluetooth speakers."""
_ONSET_ERROR_SECONDS = 0.1
_TAIL_SECONDS = 1.5
"""Release and reverberation after a band note's end."""
_MARGIN_DB, _BAND_PITCH_MARGIN_DB = 3.0, 9.0
_BACKGROUND_SHARE = 0.25
"""A level is the background's if this share of the window is that loud; the player's attacks are fewer."""
_MAX_CREST_DB = 15.0
_PEAK_DECAY_DB = 1.0 * FRAME_SECONDS
_CLEAN_APERIODICITY = 0.015
_HARMONIC_SEMITONES = (12, 19, 24, 28, 31, 34, 36)


class _BandNote(NamedTuple):
    onset: float
    end: float
    pitch: float


class _Observation(NamedTuple):
    level_db: float
    is_background: bool
    is_suspect: bool


class EchoGate:
    def __init__(self) -> None:
        self._band_notes: list[_BandNote] = []
        self._window: deque[_Observation] = deque(maxlen=_WINDOW_FRAMES)
        self._background_db = SILENCE_DB
        self._note: TrackedNote | None = None
        self._is_accepted = self._follows_band = False

    def add_band_note(self, onset: float, end: float, pitch: float) -> None:
        """Times are local, like `start_time` of `filter_note`."""
        self._band_notes.append(_BandNote(onset, end, pitch))

    def end_band_notes(self, time: float) -> None:
        self._band_notes = [
            note._replace(end=min(note.end, time)) for note in self._band_notes if note.onset <= time
        ]

    def filter_note(
        self, frame: PitchFrame, note: TrackedNote | None, start_time: float
    ) -> TrackedNote | None:
        """Return `note`, which sounds at `frame`, if it is the player's. Both count from `start_time`."""
        now = start_time + frame.time
        self._band_notes = [band for band in self._band_notes if band.end + _TAIL_SECONDS > now]
        audible = [band for band in self._band_notes if band.onset - _ONSET_ERROR_SECONDS <= now]
        if note is not self._note:
            self._note = note
            self._classify_note(start_time, audible)
        if any(band.onset <= now <= band.end + _MAX_ECHO_DELAY_SECONDS for band in audible):
            is_polyphonic = len({round(band.pitch) for band in audible if band.onset <= now <= band.end}) > 1
            is_clean = frame.aperiodicity < _CLEAN_APERIODICITY
            is_isolated = is_clean and (is_polyphonic or not _is_band_pitch(frame.pitch, audible))
            is_background, is_suspect = not self._is_accepted, self._follows_band
            self._window.append(
                _Observation(
                    frame.level_db, is_background and not is_isolated, is_suspect and not is_isolated
                )
            )
            self._update_background()
        return note if self._is_accepted else None

    def _classify_note(self, start_time: float, audible: list[_BandNote]) -> None:
        if not self._note or not audible:
            self._is_accepted, self._follows_band = bool(self._note), False
            return
        margin_db = _BAND_PITCH_MARGIN_DB if _is_band_pitch(self._note.centre, audible) else _MARGIN_DB
        is_louder = self._note.level_db > self._background_db + margin_db
        self._is_accepted = is_louder and len(self._window) >= _MIN_FRAMES
        self._follows_band = _follows_band_note(self._note, start_time, audible)

    def _update_background(self) -> None:
        if len(self._window) <= _ATTACK_FRAMES:
            return
        levels, is_background, is_suspect = np.array(self._window)[:-_ATTACK_FRAMES].T
        is_echo = np.maximum(is_background, is_suspect)
        counted = np.sort(levels[(is_echo if is_suspect.mean() > 0.5 else is_background) > 0])
        rank = math.ceil(_BACKGROUND_SHARE * len(levels))
        peak_db = min(counted[-1], counted[-rank] + _MAX_CREST_DB) if len(counted) >= rank else SILENCE_DB
        self._background_db = max(peak_db, self._background_db - _PEAK_DECAY_DB)


def _is_same_pitch_class(first: float, second: float) -> bool:
    return abs(math.remainder(first - second, 12)) < 0.7


def _follows_band_note(note: TrackedNote, start_time: float, band_notes: list[_BandNote]) -> bool:
    return any(
        -_ONSET_ERROR_SECONDS < start_time + note.onset - band.onset < _MAX_ECHO_DELAY_SECONDS
        and _is_same_pitch_class(note.centre, band.pitch)
        for band in band_notes
    )


def _is_band_pitch(pitch: float, band_notes: list[_BandNote]) -> bool:
    """Return whether `pitch` is one of `band_notes` in any octave, or the common period of two of them."""
    harmonics = {round(band.pitch - pitch) for band in band_notes}.intersection(_HARMONIC_SEMITONES)
    return len(harmonics) > 1 or any(_is_same_pitch_class(pitch, band.pitch) for band in band_notes)
