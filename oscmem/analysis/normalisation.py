"""The melody that the models learn from an analysed score: in one metre and one key throughout."""

import math
from dataclasses import replace

import numpy as np

from oscmem.music import ChordSpan, Melody, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import Score, round_beats
from oscmem.storage.state import Array


def get_written_melody(score: Score, source: str = "") -> Melody:
    """Return the melody of the analysed `score` at its own beats and pitches. It may have no notes."""
    if part := score.melody_part:
        onsets, durations, pitches = part.notes.onsets, round_beats(part.notes.durations), part.notes.pitches
    else:
        onsets, durations, pitches = np.empty(0), np.empty(0), np.empty(0, np.int64)
    return Melody(
        onsets=onsets,
        durations=durations,
        pitches=pitches,
        key=score.key,
        metre=score.metre or Metre(),
        chords=score.chords,
        tempo=score.tempo,
        title=score.title,
        source=source,
        reasons=score.remarks,
        score=score,
    )


def normalise_melody(score: Score, source: str = "") -> Melody:
    """Return the melody with modulations transposed to the prevailing key and irregular bars filled up."""
    melody = get_written_melody(score, source)
    if len(score.key_map) > 1:
        melody = _undo_modulations(melody, score)
    if (np.abs(score.bar_onsets[1:] - score.bar_onsets[:-1] - melody.metre.bar_beats) > BEAT_TOLERANCE).any():
        melody = _fill_irregular_bars(melody, score.bar_onsets)
    return melody


def _find_span_indices(span_onsets: Array, beats: Array) -> Array:
    return np.maximum(span_onsets.searchsorted(beats + BEAT_TOLERANCE) - 1, 0)


def _undo_modulations(melody: Melody, score: Score) -> Melody:
    key_onsets = np.array([onset for onset, _ in score.key_map])
    shifts = np.array([(score.key.shift - key.shift + 6) % 12 - 6 for _, key in score.key_map])
    pitches = melody.pitches + shifts[_find_span_indices(key_onsets, melody.onsets)]
    chord_shifts = shifts[_find_span_indices(key_onsets, np.array([onset for onset, _ in melody.chords]))]
    chords = tuple(
        ChordSpan(onset, chord and chord.transpose_by(shift) if shift else chord)
        for (onset, chord), shift in zip(melody.chords, chord_shifts.tolist(), strict=True)
    )
    return replace(melody, pitches=pitches + 12 * (pitches < 0) - 12 * (pitches > 127), chords=chords)


def _compute_bar_delays(bar_onsets: Array, bar_beats: float) -> Array:
    """Return the beats to add in each bar so that it starts on a multiple of `bar_beats`.

    Two short bars that make a whole one, such as two of 2/4 in 4/4, stay together.
    """
    lengths = np.diff(bar_onsets).tolist()
    delays, position = [0.0], 0.0
    for onset, length, next_length in zip(bar_onsets[1:].tolist(), lengths, [*lengths[1:], 0.0], strict=True):
        position += length
        if abs(position % bar_beats + next_length - bar_beats) > BEAT_TOLERANCE:
            position = math.ceil(position / bar_beats - BEAT_TOLERANCE) * bar_beats
        delays.append(position - onset)
    return np.array(delays)


def _fill_irregular_bars(melody: Melody, bar_onsets: Array) -> Melody:
    delays = _compute_bar_delays(bar_onsets, melody.metre.bar_beats)

    def delay_beats(beats: Array) -> Array:
        return round_beats(beats + delays[_find_span_indices(bar_onsets, beats)])

    chord_onsets = delay_beats(np.array([onset for onset, _ in melody.chords])).tolist()
    chords = tuple(
        ChordSpan(onset, span.chord) for onset, span in zip(chord_onsets, melody.chords, strict=True)
    )
    return replace(melody, onsets=delay_beats(melody.onsets), chords=chords)
