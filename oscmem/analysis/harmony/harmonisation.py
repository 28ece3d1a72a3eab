"""Harmonisation of a melody that has no chords, and the common-practice priors that it uses.

The melody is divided into segments: half bars, or single notes in a hymn. A Viterbi search finds the sequence
of `BASIC_CHORDS` that maximises

    sum over segments of  w_fit * (stress-weighted fraction of the melody that is in the chord)
                          + w_prior * log P(chord) + log P(chord | previous chord)

The search and the priors work on the white keys; the result is transposed to the melody's key. The priors
are our estimates, not fitted to data.
"""

from functools import cache

import numpy as np

from oscmem.music import Chord, ChordSpan, Key, Melody, Metre
from oscmem.music.key import MODES
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.storage.state import Array

BASIC_CHORDS = tuple(map(Chord.parse, ("C", "Dm", "Em", "F", "G", "Am", "Bdim", "E", "D", "Bb")))
"""The seven white-key triads in scale order, then the three commonest chromatic triads."""
MAX_HARMONISED_BARS = 64

_FIT_WEIGHT, _PRIOR_WEIGHT = 7.0, 0.3
_OUTER_TONIC_BONUS = 2
"""For the tonic triad in the first and last segments."""
_BASE_STRESS = 0.5
_WHITE_KEYS = frozenset(Key().pitch_classes)
_ROOT_MOTION_WEIGHTS = np.array([0.3, 0.3, 1.0, 0.3, 0.3, 1.6, 0.05, 0.8, 0.5, 0.5, 0.5, 0.2])
"""By the root's ascent in semitones."""
_CHROMATIC_RESOLUTION_FACTOR = 6
_DEGREE_PRIORS = {0: 1.0, 7: 0.8, 5: 0.55, 10: 0.5, 3: 0.35, 2: 0.3, 8: 0.3, 9: 0.3, 1: 0.3}
"""By the root's semitones above the tonic."""
_OTHER_DEGREE_PRIOR = 0.12
_MINOR_KEY_MAJOR_DOMINANT_PRIOR, _MINOR_KEY_MINOR_DOMINANT_PRIOR = 0.6, 0.3
_CHROMATIC_NOTE_FACTOR, _DIMINISHED_FACTOR = 0.04, 0.05
# Probabilities that a segment repeats the previous chord.
_BAR_LINE_HOLD, _MID_BAR_HOLD, _HYMN_HOLD = 0.35, 0.7, 0.06
_HYMN_WHOLE_BEAT_FRACTION, _HYMN_CHORDS_PER_BEAT, _HYMN_STEPWISE_FRACTION = 0.6, 0.5, 0.65


def get_diatonic_triad(mode: str, degree: int = 0) -> Chord:
    """Return the white-key triad `degree` scale steps above the tonic of `mode`."""
    return BASIC_CHORDS[(list(MODES).index(mode) + degree) % 7]


def get_chord_prior(chord: Chord, mode: str) -> float:
    """Return the relative frequency, from 0 to 1, of `chord` in `mode` on the white keys."""
    degree = (chord.root - MODES[mode]) % 12
    if mode == "minor" and degree == 7:
        return _MINOR_KEY_MINOR_DOMINANT_PRIOR if chord.is_minor else _MINOR_KEY_MAJOR_DOMINANT_PRIOR
    chromatic_count = len({*chord.pitch_classes[:4]} - _WHITE_KEYS)
    prior = _DEGREE_PRIORS.get(degree, _OTHER_DEGREE_PRIOR) * _CHROMATIC_NOTE_FACTOR**chromatic_count
    return prior * _DIMINISHED_FACTOR if "dim" in chord.quality else prior


def build_transition_prior(chords: tuple[Chord, ...], mode: str) -> Array:
    """Return the (from, to) probabilities of a change between `chords`. The diagonal is 0.

    Chromatic chords tend to resolve down a fifth.
    """
    roots = np.array([chord.root for chord in chords])
    root_motions = (roots - roots[:, None]) % 12
    weights = _ROOT_MOTION_WEIGHTS[root_motions] * [get_chord_prior(chord, mode) for chord in chords]
    is_chromatic = np.array([not _WHITE_KEYS.issuperset(chord.pitch_classes[:4]) for chord in chords])
    weights[is_chromatic[:, None] & (root_motions == 5)] *= _CHROMATIC_RESOLUTION_FACTOR
    np.fill_diagonal(weights, 0)
    return weights / weights.sum(axis=1, keepdims=True)


def get_mid_bar_beat(metre: Metre) -> float:
    """Return the beat at which a bar's second chord starts, or the bar's length if it has one pulse."""
    return -(-metre.pulse_count // 2) * metre.pulse_beats


def is_hymn(melody: Melody) -> bool:
    """Return whether `melody` moves in whole beats with frequent chords or, with none, mostly by step."""
    intervals = melody.inter_onset_beats
    if np.mean((intervals >= 1) & (intervals % 1 == 0)) <= _HYMN_WHOLE_BEAT_FRACTION:
        return False
    if melody.chords:
        return len(melody.chords) > _HYMN_CHORDS_PER_BEAT * (melody.onsets[-1] + 1)
    is_step = np.abs(np.diff(melody.pitches, prepend=melody.pitches[0])) <= 2
    return bool(np.mean(is_step) > _HYMN_STEPWISE_FRACTION)


def harmonise_melody(melody: Melody) -> tuple[ChordSpan, ...]:
    """Return `melody.chords` or, if it has none, the likeliest chords for `MAX_HARMONISED_BARS` bars."""
    if melody.chords:
        return melody.chords
    mode = melody.key.mode
    boundaries, hold_probabilities = _split_segments(melody)
    log_priors = np.log([get_chord_prior(chord, mode) for chord in BASIC_CHORDS])
    ratings = _FIT_WEIGHT * _compute_chord_fits(melody, boundaries) + _PRIOR_WEIGHT * log_priors
    ratings[[0, -1], BASIC_CHORDS.index(get_diatonic_triad(mode))] += _OUTER_TONIC_BONUS
    totals, backpointers = ratings[0], []
    for segment in range(1, len(ratings)):
        candidates = totals[:, None] + _build_log_transitions(mode, hold_probabilities[segment])
        backpointers.append(candidates.argmax(axis=0))
        totals = candidates.max(axis=0) + ratings[segment]
    path = [int(totals.argmax())]
    for predecessors in reversed(backpointers):
        path.append(int(predecessors[path[-1]]))
    chords = (BASIC_CHORDS[index].transpose_by(melody.key.shift) for index in reversed(path))
    return merge_repeated_chords(list(map(ChordSpan, boundaries[:-1].tolist(), chords, strict=True)))


def merge_repeated_chords(spans: list[ChordSpan]) -> tuple[ChordSpan, ...]:
    """Drop each span whose chord equals the previous span's."""
    return tuple(
        span for index, span in enumerate(spans) if not index or span.chord != spans[index - 1].chord
    )


def get_chords_at(spans: tuple[ChordSpan, ...], beats: Array) -> list[Chord]:
    """Return the chord at each of `beats`. The first chord extends back, and every chord through N.C."""
    onsets, chords = zip(*(span for span in spans if span.chord), strict=True)
    indices = np.searchsorted(onsets, beats + BEAT_TOLERANCE) - 1
    return [chords[max(0, index)] for index in indices.tolist()]


@cache
def _build_log_transitions(mode: str, hold_probability: float) -> Array:
    changes = build_transition_prior(BASIC_CHORDS, mode)
    return np.log(hold_probability * np.eye(len(BASIC_CHORDS)) + (1 - hold_probability) * changes)


def _split_segments(melody: Melody) -> tuple[Array, list[float]]:
    """Return the segments' boundaries in beats, and each segment's probability of repeating a chord."""
    bar_beats = melody.metre.bar_beats
    first_bar, last_bar = int(melody.onsets[0] // bar_beats), int(melody.onsets[-1] // bar_beats)
    bar_lines = bar_beats * np.arange(first_bar, min(last_bar + 1, first_bar + MAX_HARMONISED_BARS) + 1)
    if is_hymn(melody):
        on_beat_onsets = melody.onsets[(melody.onsets < bar_lines[-1]) & (melody.onsets % 1 == 0)]
        boundaries = np.unique([*on_beat_onsets, melody.onsets[0], bar_lines[-1]])
        return boundaries, [_HYMN_HOLD] * len(boundaries)
    boundaries = np.column_stack([bar_lines, bar_lines + get_mid_bar_beat(melody.metre)]).ravel()[:-1]
    return boundaries, [_BAR_LINE_HOLD, _MID_BAR_HOLD] * len(bar_lines)


def _compute_chord_fits(melody: Melody, boundaries: Array) -> Array:
    """Return shape (segment, chord): the fraction of the melody in the chord, by duration and stress."""
    note_count = int(np.searchsorted(melody.onsets, boundaries[-1]))
    onsets, metre = melody.onsets[:note_count], melody.metre
    stresses = _BASE_STRESS + np.array(
        [metre.get_stress(beat) for beat in (onsets % metre.bar_beats).tolist()]
    )
    ends = np.minimum(onsets + melody.durations[:note_count], boundaries[1:, None])
    note_weights = np.maximum(0, ends - np.maximum(onsets, boundaries[:-1, None])) * stresses
    chord_masks = np.array([np.isin(np.arange(12), chord.pitch_classes) for chord in BASIC_CHORDS])
    is_chord_tone = chord_masks.T[(melody.pitches[:note_count] - melody.key.shift) % 12]
    return note_weights @ is_chord_tone / np.maximum(note_weights.sum(axis=1, keepdims=True), 0.5)
