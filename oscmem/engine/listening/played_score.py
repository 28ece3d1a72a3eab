"""The player's last bars of accompaniment, as a `Score` that the band can learn."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from statistics import median
from typing import NamedTuple

import numpy as np

from oscmem.analysis.parts.hands import find_bass_notes
from oscmem.engine.clock import get_played_beat
from oscmem.engine.listening.note_log import HeardNote
from oscmem.engine.listening.timing import estimate_timing
from oscmem.music import ChordSpan, Key, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import NoteArray, Part, Score, round_beats
from oscmem.storage.state import Array

WINDOW_BARS, MIN_BARS = 8, 6
"""The band learns the last `WINDOW_BARS` bars, if the player played in at least `MIN_BARS` of them."""
_COMPLETE_BAR_SHARE = 0.6
"""A first or last bar with less than this share of the usual onsets is a pickup or an ending."""
_ROLE_BAR_SHARE = 0.6
_FIGURE_CHORD_TONE_SHARE, _FIGURE_MAX_TOP_SHARE = 0.93, 0.7
"""A top line of chord tones is a figure if it has only this share of the notes, or reaches the bass."""
_FIGURE_STEP_SHARE, _MAX_STEP_SEMITONES = 0.3, 2
_CHORD_DELAY_BEATS = 1.01
_MAX_BASS_PITCH, _MAX_BASS_LINE_MEDIAN, _MAX_BASS_LINE_PITCH = 55, 50, 60
_MIN_BASS_GAP = 6
"""In semitones: the lowest note of a chord is a bass note only if the next one is this far above."""
_MAX_BASS_LINE_OVERLAP = 1.5
"""The notes of a bass line sound for at most this many times its length. A broken chord rings longer."""
_MIN_BLOCK_SHARE = 0.2
_MIN_LENGTH_BEATS = 0.25


class ScoreContext(NamedTuple):
    beat: float
    """The present."""
    bar_start: float
    """Any bar line."""
    metre: Metre
    key: Key
    chords: Sequence[ChordSpan]
    grooves: Mapping[str, float]
    """The `groove` that each role's voice will add to the learned timing."""


def build_score(heard: Sequence[HeardNote], is_drums: bool, context: ScoreContext) -> Score | None:
    """Return the last bars' drums, or their bass and chords. None if they were not played for long enough."""
    played = _quantise_notes(heard, context)
    if not is_drums:
        played = played.select_notes(_find_accompaniment(played, heard, context.chords))
    if not (window := _find_window(played.onsets, context)):
        return None
    (start, end), bar_beats = window, context.metre.bar_beats
    played = played.select_notes(
        (played.onsets > start - BEAT_TOLERANCE) & (played.onsets < end - BEAT_TOLERANCE)
    )
    roles = {"drums": played}
    if not is_drums:
        is_bass = _find_bass(played)
        roles = {"bass": played.select_notes(is_bass), "chords": played.select_notes(~is_bass)}
    bar_onsets = np.arange(round((end - start) / bar_beats)) * bar_beats
    parts = tuple(
        Part(_remove_groove(notes, context.grooves.get(role, 0.0), context.metre, start), role, role)
        for role, notes in roles.items()
        if len({*((notes.onsets - start) // bar_beats).tolist()}) >= _ROLE_BAR_SHARE * len(bar_onsets)
    )
    chords = tuple(ChordSpan(onset - start, chord) for onset, chord in context.chords)
    score = Score(parts, metre=context.metre, chords=chords, bar_onsets=bar_onsets, key=context.key)
    return score if parts else None


def _quantise_notes(notes: Sequence[HeardNote], context: ScoreContext) -> NoteArray:
    """Return `notes` in their own order. One that has not ended lasts until the next onset of its hand."""
    chord_onsets = sorted({note.onset for note in notes})
    timing = estimate_timing(chord_onsets, context.metre)
    positions = dict(zip(chord_onsets, timing.quantise_onsets(chord_onsets), strict=True))
    rows = []
    next_onsets: dict[bool, float] = {}
    ends: dict[bool, float] = {}
    for note in reversed(notes):
        hand = note.is_accompaniment
        if next_onsets.get(hand) != note.onset:
            ends[hand], next_onsets[hand] = next_onsets.get(hand, context.beat), note.onset
        duration = max(0.0, (ends[hand] if note.end is None else note.end) - note.played_onset)
        rows.append(
            (positions[note.onset], note.played_onset - timing.delay, duration, note.pitch, note.velocity)
        )
    onsets, played_onsets, durations, pitches, velocities = np.array(rows[::-1], float).reshape(-1, 5).T
    onsets, durations = round_beats(onsets), np.minimum(durations, 2 * context.metre.bar_beats)
    lengths = np.maximum(_MIN_LENGTH_BEATS, np.rint(durations / _MIN_LENGTH_BEATS) * _MIN_LENGTH_BEATS)
    pitches, velocities = pitches.astype(np.int64), velocities.astype(np.int64)
    return NoteArray(onsets, onsets + lengths, pitches, velocities, played_onsets - onsets, durations)


def _find_accompaniment(notes: NoteArray, heard: Sequence[HeardNote], chords: Sequence[ChordSpan]) -> Array:
    """Return a mask of `notes`. Several bars show what one chord cannot: a top line that is no melody."""
    is_top = np.array([note.is_melody for note in heard], bool)
    if not is_top.any() or _is_bass_line(notes):
        return np.ones(notes.size, bool)
    has_lower_notes = is_top.mean() <= _FIGURE_MAX_TOP_SHARE
    reaches_bass = np.sort(notes.pitches)[notes.size // 5] <= _MAX_BASS_PITCH
    if (has_lower_notes or reaches_bass) and _is_broken_chord(notes.select_notes(is_top), chords):
        return np.ones(notes.size, bool)
    if (~is_top).sum() < MIN_BARS:  # A lone melody, some of which may be low.
        return np.zeros(notes.size, bool)
    return np.array([note.is_accompaniment for note in heard], bool)


def _is_broken_chord(notes: NoteArray, chords: Sequence[ChordSpan]) -> bool:
    """Return whether nearly every note is in its chord. A chord can be heard up to a beat late."""
    if not chords:
        return False
    tones = [chord.pitch_classes if chord else () for _, chord in chords]
    indices, later_indices = (
        (np.searchsorted([onset for onset, _ in chords], notes.onsets + delay) - 1).clip(0).tolist()
        for delay in (BEAT_TOLERANCE, _CHORD_DELAY_BEATS)
    )
    pitches = notes.pitches.tolist()
    chord_tone_count = sum(
        pitch % 12 in tones[index] or pitch % 12 in tones[later_index]
        for pitch, index, later_index in zip(pitches, indices, later_indices, strict=True)
    )
    leap_count = np.count_nonzero(np.abs(np.diff(notes.pitches)) > _MAX_STEP_SEMITONES)
    step_count = np.count_nonzero(np.diff(notes.pitches)) - leap_count
    return bool(
        chord_tone_count >= _FIGURE_CHORD_TONE_SHARE * notes.size
        and step_count <= _FIGURE_STEP_SHARE * notes.size
    )


def _find_window(onsets: Array, context: ScoreContext) -> tuple[float, float] | None:
    """Return the bar lines around the bars to learn."""
    bar_beats = context.metre.bar_beats
    counts = Counter(
        math.floor((onset - context.bar_start) / bar_beats + BEAT_TOLERANCE) for onset in {*onsets.tolist()}
    )
    for bar in {min(counts), max(counts)} if counts else ():
        if counts[bar] < _COMPLETE_BAR_SHARE * median(counts.values()):
            del counts[bar]
    bars = [bar for bar in counts if bar > max(counts) - WINDOW_BARS]
    if len(bars) < MIN_BARS:
        return None
    return context.bar_start + min(bars) * bar_beats, context.bar_start + (max(bars) + 1) * bar_beats


def _is_bass_line(notes: NoteArray) -> bool:
    pitches, span = np.sort(notes.pitches), notes.ends.max() - notes.onsets.min()
    is_low = pitches[notes.size // 2] <= _MAX_BASS_LINE_MEDIAN
    is_low &= pitches[notes.size * 19 // 20] <= _MAX_BASS_LINE_PITCH
    is_single = len({*notes.onsets.tolist()}) > (1 - _MIN_BLOCK_SHARE) * notes.size
    return bool(is_low and is_single and notes.played_durations.sum() <= _MAX_BASS_LINE_OVERLAP * span)


def _find_bass(notes: NoteArray) -> Array:
    """Return a mask of the bass notes: all of a bass line, the lowest of a broken chord, or the left hand."""
    if not notes.size or _is_bass_line(notes):
        return np.ones(notes.size, bool)
    order, onsets, pitches = (
        np.lexsort((notes.pitches, notes.onsets)),
        notes.onsets.tolist(),
        notes.pitches.tolist(),
    )
    chords = [[*group] for _, group in groupby(order.tolist(), onsets.__getitem__)]
    is_bass = np.zeros(notes.size, bool)
    if sum(len(chord) > 1 for chord in chords) < _MIN_BLOCK_SHARE * len(chords):
        is_bass[order] = find_bass_notes(notes.select_notes(order))
        return is_bass & (notes.pitches <= _MAX_BASS_PITCH)
    for lowest, *others in chords:
        gap = pitches[others[0]] - pitches[lowest] if others else _MIN_BASS_GAP
        is_bass[lowest] = pitches[lowest] <= _MAX_BASS_PITCH and gap >= _MIN_BASS_GAP
        if gap == 12 and pitches[others[0]] <= _MAX_BASS_PITCH:
            is_bass[others[0]] = True
    return is_bass


def _remove_groove(notes: NoteArray, groove: float, metre: Metre, start: float) -> NoteArray:
    """Return `notes` sorted and counted from `start`, with offsets from where `groove` puts them."""
    if groove:
        delays = {beat: get_played_beat(beat, groove, metre) - beat for beat in {*notes.onsets.tolist()}}
        notes = notes._replace(offsets=notes.offsets - [delays[beat] for beat in notes.onsets.tolist()])
    return notes.select_notes(notes.onsets.argsort(kind="stable")).shift_times(-start)
