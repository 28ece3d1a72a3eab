"""The key of a player, from the recent notes and chords, with the file reader's key classifier."""

import math
from collections.abc import Sequence

import numpy as np

from oscmem.analysis.harmony.key_estimation import CANDIDATE_KEYS, rate_passage_keys
from oscmem.analysis.harmony.key_map import SIGNATURE_COSTS
from oscmem.music import ChordSpan, Key
from oscmem.storage.state import Array

MIN_PITCH_CLASSES = 5
"""Fewer different notes than this do not establish a key."""
_MIN_NOTE_COUNT = 0.3
"""The decayed count above which a pitch class has been played."""
_MIN_FOREIGN_COUNT, _MIN_FOREIGN_CHORD_COUNT, _MIN_FOREIGN_FRACTION = 1.1, 0.6, 0.035
"""Another signature must explain this many more notes (fewer in a progression), and this fraction of all."""
_KEY_MARGIN, _MODE_MARGIN = 1.0, 1.5
"""In log odds: for another signature, and for the relative major or minor."""
_MIN_MODE_CHORDS = 4
_CHORD_DECAY_BEATS, _MAX_CHORD_BEATS = 24.0, 8.0
_TONIC_CHORD_FRACTION = 0.45
"""The key stays while its tonic chord has this share of the time, whatever foreign notes pass."""
_BLUES_FRACTION, _BLUES_TONIC_FRACTION, _BLUES_MEMORY_BEATS = 0.85, 0.4, 48.0
"""In a blues nearly every chord is a dominant seventh, and the tonic is the root that lasts longest."""
_SHIFTS = np.array([key.shift % 12 for key in CANDIDATE_KEYS])


def _find_blues_tonic(spans: Sequence[ChordSpan], ends: Sequence[float], beat: float) -> int | None:
    by_root, total = np.zeros(12), 0.0
    for (onset, chord), end in zip(spans, ends, strict=False):
        beats = max(0.0, end - max(onset, beat - _BLUES_MEMORY_BEATS))
        total += beats
        if chord and chord.basic_quality == "7":
            by_root[chord.root] += beats
    is_blues = by_root.sum() > _BLUES_FRACTION * total and by_root.max() > _BLUES_TONIC_FRACTION * total
    return int(by_root.argmax()) if is_blues else None


def follow_key(key: Key, note_counts: Array, spans: Sequence[ChordSpan], beat: float) -> Key:
    """Return the player's key, or `key` until there is enough evidence against it.

    `note_counts` has a decayed count for each pitch class. `spans` is empty for a lone melody.
    """
    if np.count_nonzero(note_counts > _MIN_NOTE_COUNT) < MIN_PITCH_CLASSES:
        return key
    ends = [*(onset for onset, _ in spans[1:]), beat + 2]
    weights = [
        (chord, min(end - onset, _MAX_CHORD_BEATS) * math.exp((end - beat) / _CHORD_DECAY_BEATS))
        for (onset, chord), end in zip(spans, ends, strict=False)
        if chord and end > onset
    ]
    if (tonic := _find_blues_tonic(spans, ends, beat)) is not None:
        return key if tonic == key.tonic else Key(tonic)
    is_minor = (key.tonic + 3) % 12 in key.pitch_classes
    tonic_weight = sum(w for chord, w in weights if chord.root == key.tonic and chord.is_minor == is_minor)
    if tonic_weight > _TONIC_CHORD_FRACTION * sum(weight for _, weight in weights):
        return key
    ratings, foreign_counts = rate_passage_keys(note_counts, weights), note_counts @ SIGNATURE_COSTS
    best = CANDIDATE_KEYS[ratings.argmax()]
    if best.shift == key.shift:
        if key not in CANDIDATE_KEYS or len(spans) < _MIN_MODE_CHORDS:
            return key
        return best if ratings.max() > ratings[CANDIDATE_KEYS.index(key)] + _MODE_MARGIN else key
    explained_count = foreign_counts[key.shift] - foreign_counts[best.shift]
    min_count = _MIN_FOREIGN_CHORD_COUNT if len(spans) >= _MIN_MODE_CHORDS else _MIN_FOREIGN_COUNT
    is_established = explained_count > max(min_count, _MIN_FOREIGN_FRACTION * note_counts.sum())
    is_likelier = ratings.max() > ratings[key.shift % 12 == _SHIFTS].max() + _KEY_MARGIN
    return best if is_established and is_likelier else key
