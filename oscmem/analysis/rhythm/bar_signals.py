"""The evidence for bar lines: accent signals and repetition, in frames of half a beat."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.analysis.chroma import compute_chroma
from oscmem.analysis.rhythm.accents import compute_accents
from oscmem.music.score import NoteArray, Part, merge_notes
from oscmem.physics import kernel_subroutine, nonallocating_kernel
from oscmem.storage.state import Array

FRAME_BEATS = 0.5
SIGNAL_NAMES = (
    "melody onset",
    "melody length",
    "melody's harmonic change",
    "accompaniment accent",
    "harmonic change",
    "slow harmonic change",
    "bass",
    "bass change",
    "velocity",
    "pedal",
)
"""The third is used only without accompaniment, and the next five only with it."""
_MAX_FRAME_ERROR = 0.3
_MAX_LENGTH_ACCENT_BEATS = 3
_HARMONY_WINDOW_FRAMES, _SLOW_HARMONY_WINDOW_FRAMES = 3, 7
_BASS_WINDOW_FRAMES, _MAX_BASS_DROP = 2, 12
_NO_PITCH = 128.0
_MIN_VELOCITY_DEVIATION = 4.0
_PEDAL_DELAY_BEATS = 0.2
"""A pianist presses the pedal about this long after the chord that it holds."""
_MIN_PEDAL_PRESSES = 4


class BarEvidence(NamedTuple):
    signals: Array
    """Shape (len(SIGNAL_NAMES), frame). Each row has mean 0 and a variance of at most 1."""
    melody_pitches: Array
    """For each frame, the pitch of the last melody note that starts in it, or 0."""
    first_frame: int
    last_frame: int
    """Of the first and the last onset."""
    note_count: int
    """Of the melody."""
    is_accompanied: bool


def collect_bar_evidence(parts: Sequence[Part]) -> BarEvidence:
    """`parts` are quantised. Without a melody, the highest part takes its role."""
    pitched = [part for part in parts if not part.is_drums] or list(parts)
    melodies = [part for part in pitched if part.role == "melody"]
    lead = melodies[0] if melodies else max(pitched, key=lambda part: part.notes.pitches[:64].mean())
    melody = lead.notes if lead.role == "melody" else lead.notes.remove_overlaps()
    others = [part.notes for part in pitched if part is not lead or melody.size < part.notes.size / 1.2]
    first_frame = int(min(part.notes.onsets[0] for part in parts) / FRAME_BEATS + 0.01)
    last_frame = int(max(part.notes.onsets[-1] for part in parts) / FRAME_BEATS + 0.01)
    frame_count = last_frame + 2 + min(8, int(melody.durations[-1] / FRAME_BEATS))
    signals = np.zeros((len(SIGNAL_NAMES), frame_count))
    intervals = np.concatenate((melody.onsets[1:], melody.ends[-1:])) - melody.onsets
    _add_by_frame(melody.onsets, np.ones(melody.size), signals[0])
    _add_by_frame(melody.onsets, np.minimum(intervals, _MAX_LENGTH_ACCENT_BEATS), signals[1])
    if others:
        accompaniment = merge_notes(others)
        _add_by_frame(accompaniment.onsets, compute_accents(accompaniment), signals[3])
        chroma = _accumulate_chroma(accompaniment, frame_count)
        _fill_harmonic_change(chroma, _HARMONY_WINDOW_FRAMES, signals[4])
        _fill_harmonic_change(chroma, _SLOW_HARMONY_WINDOW_FRAMES, signals[5])
        lowest = np.full(frame_count, _NO_PITCH)
        _find_bass_notes(accompaniment.onsets, accompaniment.pitches * 1.0, lowest, signals[6], signals[7])
    else:
        _fill_harmonic_change(_accumulate_chroma(melody, frame_count), _HARMONY_WINDOW_FRAMES + 1, signals[2])
    for part in parts:
        _add_velocity_accents(part.notes, signals[8])
    presses = max((part.pedal[:, 0] for part in parts), key=len)
    if len(presses) >= _MIN_PEDAL_PRESSES:
        _add_by_frame(np.rint(presses - _PEDAL_DELAY_BEATS), np.ones(len(presses)), signals[9])
    pitches = np.zeros(frame_count)
    pitches[(melody.onsets / FRAME_BEATS + 0.01).astype(np.int64)] = melody.pitches
    return BarEvidence(standardise_rows(signals), pitches, first_frame, last_frame, melody.size, bool(others))


def standardise_rows(rows: Array) -> Array:
    """Scale each row to mean 0 and variance 1. A constant row becomes 0."""
    rows = rows - rows.sum(axis=1, keepdims=True) / rows.shape[1]
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1])[:, None] + 1e-9)


@nonallocating_kernel
def measure_repetition(pitches: Array, signals: Array, bar_frames: int) -> tuple[float, float]:
    """Return the largest fraction of melody `pitches` that recur 2, 4 or 8 bars later, and the mean
    autocorrelation of `signals` at 1, 2 and 4 bars.
    """
    frame_count, max_fraction, correlation_sum, correlation_count = len(pitches), 0.0, 0.0, 0
    for lag in (bar_frames, 2 * bar_frames, 4 * bar_frames):
        if 1.5 * lag <= frame_count:
            correlation_sum += _compute_autocovariance(signals, lag)
            correlation_count += 1
        if 3 * lag <= frame_count:
            onset_count = repeat_count = 0
            for frame in range(2 * lag, frame_count):
                onset_count += pitches[frame] > 0
                repeat_count += (pitches[frame] > 0) & (pitches[frame] == pitches[frame - 2 * lag])
            max_fraction = max(max_fraction, repeat_count / (onset_count + 1))
    variance = _compute_autocovariance(signals, 0) + 1e-9
    return max_fraction, correlation_sum / max(1, correlation_count) / variance


@kernel_subroutine
def _compute_autocovariance(signals: Array, lag: int) -> float:
    total, frame_count = 0.0, signals.shape[1]
    for row in range(len(signals)):
        for frame in range(lag, frame_count):
            total += signals[row, frame] * signals[row, frame - lag]
    return total / (frame_count - lag)


@nonallocating_kernel
def _add_by_frame(onsets: Array, weights: Array, signal: Array) -> None:
    """Add `weights` to `signal` at the nearest frame, ignoring onsets that are between frames."""
    for note in range(len(onsets)):
        position = onsets[note] / FRAME_BEATS
        frame = max(np.rint(position), 0.0)
        if abs(position - frame) < _MAX_FRAME_ERROR and frame < len(signal):
            signal[int(frame)] += weights[note]


def _accumulate_chroma(notes: NoteArray, frame_count: int) -> Array:
    """Return the chroma summed up to each frame, with `_SLOW_HARMONY_WINDOW_FRAMES` more on each side."""
    margin = _SLOW_HARMONY_WINDOW_FRAMES
    cumulative = np.zeros((frame_count + 2 * margin, 12))
    compute_chroma(notes, FRAME_BEATS, frame_count + margin - 1).cumsum(axis=0, out=cumulative[margin + 1 :])
    return cumulative


@nonallocating_kernel
def _fill_harmonic_change(cumulative_chroma: Array, width: int, signal: Array) -> None:
    """Fill `signal` with the squared distance between the chroma of the `width` frames on each side."""
    for frame in range(len(signal)):
        middle = frame + _SLOW_HARMONY_WINDOW_FRAMES
        before_square = after_square = product = 0.0
        for pitch_class in range(12):
            before = cumulative_chroma[middle, pitch_class] - cumulative_chroma[middle - width, pitch_class]
            after = cumulative_chroma[middle + width, pitch_class] - cumulative_chroma[middle, pitch_class]
            before_square += before * before
            after_square += after * after
            product += before * after
        before_norm, after_norm = math.sqrt(before_square) + 0.1, math.sqrt(after_square) + 0.1
        signal[frame] = (
            before_square / (before_norm * before_norm)
            + after_square / (after_norm * after_norm)
            - 2 * product / (before_norm * after_norm)
        )


@nonallocating_kernel
def _find_bass_notes(onsets: Array, pitches: Array, lowest: Array, depths: Array, changes: Array) -> None:
    """Fill `depths` with how far each frame's lowest onset is below those of the frames around it.

    It is a bass note if none of the next is lower. Fill `changes` with 1 for each of a new pitch class.
    """
    for note in range(len(onsets)):
        frame = int(onsets[note] / FRAME_BEATS + 0.01)
        lowest[frame] = min(lowest[frame], pitches[note])
    previous_pitch_class = -1.0
    for frame in range(len(lowest)):
        depth, is_bass = 0.0, lowest[frame] < _NO_PITCH
        for other in range(
            max(0, frame - _BASS_WINDOW_FRAMES), min(len(lowest), frame + _BASS_WINDOW_FRAMES + 2)
        ):
            depth += max(-1.0, min(lowest[other] - lowest[frame], _MAX_BASS_DROP))
            is_bass &= other < frame or lowest[other] >= lowest[frame]
        depths[frame] = max(depth, 0.0) ** 2
        if is_bass and depth > _MAX_BASS_DROP:
            changes[frame] = lowest[frame] % 12 != previous_pitch_class
            previous_pitch_class = lowest[frame] % 12


def _add_velocity_accents(notes: NoteArray, signal: Array) -> None:
    """Add the velocity of each frame's notes above that of their neighbours, unless it is near constant."""
    if notes.size < 9 or notes.velocities.max() - notes.velocities.min() < _MIN_VELOCITY_DEVIATION:
        return
    velocities, window = notes.velocities * 1.0, np.ones(9)
    local_means = np.convolve(velocities, window, "same") / np.convolve(np.ones(notes.size), window, "same")
    _add_by_frame(notes.onsets, velocities - local_means, signal)
