"""Estimation of a tune's key and mode.

A multinomial logistic regression rates the 24 major and minor keys in log odds, from the pitch-class
distributions in `FEATURE_NAMES`. The key that the file declares gets a prior bonus. The mode is then refined:
for example, a major tune whose sevenths are all flat is mixolydian.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from oscmem.analysis.harmony.key_weights import KEY_WEIGHTS
from oscmem.music import SCALES, Chord, ChordSpan, Key, Metre
from oscmem.music.score import KeySignature, NoteArray
from oscmem.storage.state import Array

CANDIDATE_KEYS = [Key(tonic, mode) for mode in ("major", "minor") for tonic in range(12)]
DEGREE_PITCH_CLASSES = (np.arange(12)[:, None] + np.arange(12)) % 12
"""Shape (tonic, semitones above the tonic)."""
FEATURE_NAMES = (
    *("melody", "opening quarter", "downbeats", "every eighth bar", "first note", "last note"),
    *("major chords", "minor chords", "dominant sevenths", "chords reached from their dominant"),
    *("chords of every eighth bar", "first chord", "last chord"),
)
_MELODY_ROW, _OPENING_ROW, _LAST_NOTE_ROW, _FIRST_CHORD_ROW, _OPENING_CHORD_ROW = 0, 1, 5, 6, 11
_CHORD_TYPE_ROWS = slice(6, 9)
_MINOR_TYPE, _DOMINANT_TYPE = 1, 2
_TONICS, _SHIFTS = np.array([(key.tonic, key.shift) for key in CANDIDATE_KEYS]).T
_STRAIN_BARS = 8
_MAX_PICKUP_OFFSET_BARS = 0.3
"""If the first note is later than this in its bar, that bar is a pickup."""

# Bonuses, in log odds.
_FRAGMENT_NOTES = 16
_FRAGMENT_FIRST_NOTE_BONUS, _FRAGMENT_WHITE_KEYS_BONUS = 3.5, 1.5
"""They fade linearly to 0 at `_FRAGMENT_NOTES` notes."""
_MODAL_FINAL_BONUS = 3.0
"""For a pitch class that is the first, the last and the longest in total."""
_SIGNATURE_BONUS, _EMPTY_SIGNATURE_BONUS = 4.0, 0.7
"""Programs write C major by default."""
_STATED_MODE_BONUS, _STATED_MAJOR_BONUS, _STATED_C_MAJOR_BONUS = 9.0, 4.5, 3.0
"""ABC transcribers often write K:G for E minor."""


class _ModeRule(NamedTuple):
    mode: str
    present_degree: int
    """Semitones above the tonic."""
    absent_degree: int
    min_fraction: float
    """Of the melody that is on `present_degree`."""


_MODE_RULES = {
    "major": (_ModeRule("mixolydian", 10, 11, 0.06), _ModeRule("lydian", 6, 5, 0.06)),
    "minor": (_ModeRule("dorian", 9, 8, 0.05), _ModeRule("phrygian", 1, 2, 0.06)),
}


def estimate_key(
    melody: NoteArray, chords: tuple[ChordSpan, ...], metre: Metre, signature: KeySignature | None
) -> tuple[Key, str]:
    """Return the key and the reason for it."""
    features = compute_key_features(melody, chords, metre)
    ratings = _rate_keys(melody, features)
    if signature is not None:
        _add_signature_prior(ratings, signature)
    best = CANDIDATE_KEYS[ratings.argmax()]
    if signature is not None and signature.has_tonic and best == reduce_to_major_or_minor(signature.key):
        return signature.key, f"key: {signature.key}, as written"
    key = _refine_mode(best, features[_MELODY_ROW] ** 2)
    reason = f"key: {key}, from the notes"
    if signature is not None:
        is_consistent = key.shift == signature.key.shift
        reason += ", and the signature" if is_consistent else f", although the file says {signature.key}"
    return key, reason


def reduce_to_major_or_minor(key: Key) -> Key:
    """Return the major or minor key with the same tonic and third."""
    return Key(key.tonic, "minor" if SCALES[key.mode][2] == 3 else "major")


def compute_key_features(melody: NoteArray, chords: tuple[ChordSpan, ...], metre: Metre) -> Array:
    """Return the square roots of pitch-class distributions, shape (len(FEATURE_NAMES), 12)."""
    pitch_classes, durations = melody.pitches % 12, np.minimum(melody.durations, 2)
    onset_bars = melody.onsets / metre.bar_beats
    first_bar = math.ceil(onset_bars[0] - _MAX_PICKUP_OFFSET_BARS)
    is_strain_end = (onset_bars - first_bar) // 1 % _STRAIN_BARS == _STRAIN_BARS - 1
    opening_size = max(8, melody.size // 4)
    features = np.zeros((len(FEATURE_NAMES), 12))
    features[0] = np.bincount(pitch_classes, np.sqrt(durations), 12)
    features[1] = np.bincount(pitch_classes[:opening_size], durations[:opening_size], 12)
    features[2] = np.bincount(pitch_classes, durations * (onset_bars % 1 == 0), 12)
    features[3] = np.bincount(pitch_classes, durations**2 * is_strain_end, 12)
    features[4, pitch_classes[0]] = features[5, pitch_classes[-1]] = 1
    if chords := tuple(filter(attrgetter("chord"), chords)):
        cadence_bars = first_bar + np.arange(_STRAIN_BARS - 0.4, onset_bars[-1] - first_bar + 1, _STRAIN_BARS)
        _count_chord_roots(
            chords, melody.ends[-1], cadence_bars * metre.bar_beats, features[_FIRST_CHORD_ROW:]
        )
    totals = features.sum(axis=1, keepdims=True)
    totals[_CHORD_TYPE_ROWS] = totals[_CHORD_TYPE_ROWS].sum()
    features = np.sqrt(features / (totals + 1e-9))
    # The last note of a fragment is weak evidence of a cadence.
    features[_LAST_NOTE_ROW] *= min(1, melody.size / _FRAGMENT_NOTES)
    return features


@lru_cache(maxsize=1024)
def _get_feature_index(chord: Chord) -> int:
    """Return the flat index of `chord` in `_CHORD_TYPE_ROWS`."""
    return chord.root + 12 * (_DOMINANT_TYPE if chord.basic_quality == "7" else chord.is_minor)


def _count_chord_roots(
    chords: tuple[ChordSpan, ...], end_beat: float, cadence_beats: Array, rows: Array
) -> None:
    """Fill `rows`, the seven chord features of `FEATURE_NAMES`."""
    onsets, symbols = zip(*chords, strict=True)
    boundaries = np.array((*onsets, end_beat))
    types, roots = np.divmod(np.fromiter(map(_get_feature_index, symbols), np.int64, len(symbols)), 12)
    durations = np.maximum(boundaries[1:] - boundaries[:-1], 0)
    follows_dominant = ((roots[1:] - roots[:-1]) % 12 == 5) & (types[:-1] != _MINOR_TYPE)
    rows[:3] = np.bincount(12 * types + roots, durations, 36).reshape(3, 12)
    rows[3] = np.bincount(roots[1:], follows_dominant, 12)
    rows[4] = np.bincount(roots[boundaries[1:-1].searchsorted(cadence_beats, "right")], minlength=12)
    rows[5, roots[0]] = rows[6, roots[-1]] = 1


def _apply_weights(features: Array) -> Array:
    return np.einsum("mrd,rtd->mt", KEY_WEIGHTS, features[:, DEGREE_PITCH_CLASSES]).ravel()


def rate_passage_keys(note_counts: Array, weighted_chords: Sequence[tuple[Chord, float]]) -> Array:
    """Return the log odds of each of `CANDIDATE_KEYS` for a passage that has no ending yet."""
    features = np.zeros((len(FEATURE_NAMES), 12))
    features[_MELODY_ROW] = features[_OPENING_ROW] = note_counts / note_counts.sum()
    total = sum(weight for _, weight in weighted_chords)
    for chord, weight in weighted_chords:
        features[_CHORD_TYPE_ROWS].flat[_get_feature_index(chord)] += weight / total
    if weighted_chords:
        first_chord, weight = weighted_chords[0]
        features[_OPENING_CHORD_ROW, first_chord.root] = min(1, weight)
    return _apply_weights(np.sqrt(features))


def _rate_keys(melody: NoteArray, features: Array) -> Array:
    """Return the log odds of each of `CANDIDATE_KEYS`, without the signature's prior."""
    ratings = _apply_weights(features)
    pitch_classes = melody.pitches % 12
    starts_on_tonic = pitch_classes[0] == _TONICS
    if melody.size < _FRAGMENT_NOTES:
        bonuses = _FRAGMENT_FIRST_NOTE_BONUS * starts_on_tonic + _FRAGMENT_WHITE_KEYS_BONUS * (_SHIFTS == 0)
        ratings += (1 - melody.size / _FRAGMENT_NOTES) * bonuses
    if pitch_classes[0] == pitch_classes[-1] == np.bincount(pitch_classes, melody.durations).argmax():
        ratings += _MODAL_FINAL_BONUS * starts_on_tonic
    return ratings


def _add_signature_prior(ratings: Array, signature: KeySignature) -> None:
    key = signature.key
    is_c_major = key == Key()
    ratings[key.shift == _SHIFTS] += _EMPTY_SIGNATURE_BONUS if is_c_major else _SIGNATURE_BONUS
    if signature.has_tonic:
        major_bonus = _STATED_C_MAJOR_BONUS if is_c_major else _STATED_MAJOR_BONUS
        index = CANDIDATE_KEYS.index(reduce_to_major_or_minor(key))
        ratings[index] += major_bonus if key.mode == "major" else _STATED_MODE_BONUS


def _refine_mode(key: Key, pitch_class_fractions: Array) -> Key:
    """Return the church mode that the melody's degrees show, or else `key`."""
    fractions = pitch_class_fractions[DEGREE_PITCH_CLASSES[key.tonic]]
    if key.mode == "minor" and fractions[11] > fractions[10] / 4:
        return key  # With a leading note, a raised sixth is melodic minor, not dorian.
    for rule in _MODE_RULES[key.mode]:
        present, absent = fractions[rule.present_degree], fractions[rule.absent_degree]
        if present >= rule.min_fraction and absent <= present / 10:
            return Key(key.tonic, rule.mode)
    return key
