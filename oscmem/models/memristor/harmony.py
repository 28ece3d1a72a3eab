"""The chord crossbar: the current of each pitch class over a chord, on weak, medium and strong beats.

The prior follows two rules of tonal harmony: chord tones belong on strong beats, and a note a semitone above
a chord tone is avoided. Seeds with chord symbols can weaken these penalties. A note that contradicts the
chord symbol, such as the natural fifth of an altered chord, is excluded except as a rare passing note.
"""

from collections.abc import Sequence

import numpy as np

from oscmem.models.memristor.context import WHITE_KEYS
from oscmem.music import Chord, Melody
from oscmem.music.chord import QUALITIES
from oscmem.physics import Record, kernel_subroutine
from oscmem.storage.state import Array

WEAK_BEAT, MEDIUM_BEAT, STRONG_BEAT = range(3)
NO_CHORD = 0
CHORD_CONTEXT = np.dtype(
    [
        ("currents", np.float32, (3, 12)),  # By beat strength and pitch class.
        ("next_currents", np.float32, (3, 12)),  # Of the next planned chord.
        ("note_currents", np.float32, 12),  # By pitch class, from `compute_note_currents`.
        ("chord_id", np.int64),
        ("start_tick", np.int64),  # In the phrase; -1 if the chord is not the planned one.
        ("end_tick", np.int64),
        ("is_foreign", np.bool_),
    ],
    align=True,
)

# Heuristic weights. The first two are indexed by beat strength.
_NON_CHORD_TONE_CURRENTS = np.array([[-0.2], [-2.0], [-5.5]])
_AVOID_NOTE_CURRENTS = np.array([[-0.2], [-0.9], [-1.5]])  # Added a semitone above a chord tone.
_IMPOSED_CHORD_CURRENTS = np.array([[-2.0], [-4.5], [-8.0]])  # At most, for a note outside an imposed chord.
_PRIOR_NOTE_COUNT = 40  # The prior's weight against the seeds' counts.
_MIN_PENALTY_FRACTION = 0.4  # The seeds cannot reduce a penalty below this fraction of the prior's.
_FOREIGN_FREQUENCY = 0.004  # A chord is foreign if it has a black key that is rarer than this in the seeds.
_FOREIGN_GAIN = 1.5
_CROSS_RELATION_PENALTY, _FOREIGN_CROSS_RELATION_PENALTY = 2.5, 6.0
_EXTENSION_PENALTY_FRACTION = 0.1  # Of the penalty for a note that the symbol names beyond its basic quality.
_CONTRADICTION_CURRENTS = np.array([[-9.0], [-30.0], [-30.0]])  # Above the gate and the cadence's currents.
CONTRADICTION_THRESHOLD = -25.0
"""A note with a lower current contradicts a chord."""
_CONTRADICTED_INTERVALS = {
    "b9": (2,), "#9": (2,), "9": (1,), "b3": (4,), "2": (3, 4), "4": (3, 4), "#11": (5,), "b5": (7,),
    "#5": (7,), "b13": (9,), "b6": (9,), "13": (8,), "6": (8,), "bb7": (10,), "b7": (11,), "7": (10,),
}  # fmt: skip
"""By degree: the semitones above the root that it excludes, unless the chord has those too."""
_ID_MODULUS = 2609  # A prime that keeps an ID within 15 bits.

_QUALITY_INDICES = {quality: index for index, quality in enumerate(QUALITIES)}
_IS_BLACK_KEY = ~np.isin(np.arange(12), WHITE_KEYS)
_IS_SHARP = np.isin(np.arange(12), (1, 6, 8))


def get_chord_id(chord: Chord | None) -> int:
    """Return a hash of the whole chord. That of a basic chord is unique, and is stored in snapshots."""
    return 1 + 12 * (chord.code % _ID_MODULUS) + chord.root if chord else NO_CHORD


def _build_prior(quality: str) -> Array:
    is_chord_tone = np.isin(np.arange(12), QUALITIES[quality])
    return ~is_chord_tone * (_NON_CHORD_TONE_CURRENTS + _AVOID_NOTE_CURRENTS * np.roll(is_chord_tone, 1))


_PRIOR = np.stack([_build_prior(quality) for quality in QUALITIES])


def learn_chord_table(melodies: Sequence[Melody]) -> Array:
    """Return currents by (chord quality, beat strength, semitones above the root)."""
    counts = np.zeros(_PRIOR.shape)
    for melody in (melody for melody in melodies if melody.chords):
        onsets, chords = zip(*(span for span in melody.chords if span.chord), strict=True)
        spans = np.searchsorted(onsets, melody.onsets + 1e-6) - 1
        roots, qualities = np.array(
            [(chord.root, _QUALITY_INDICES[chord.basic_quality]) for chord in chords]
        )[spans].T
        beats, beat_indices = np.unique(melody.onsets % melody.metre.bar_beats, return_inverse=True)
        strengths = np.array(
            [max(0, min(2, int(4 * melody.metre.get_stress(beat)) - 1)) for beat in beats.tolist()]
        )
        np.add.at(
            counts, (qualities, strengths[beat_indices], (melody.pitches - roots) % 12), 1.0 * (spans >= 0)
        )
    prior = np.exp(_PRIOR)
    counts += _PRIOR_NOTE_COUNT * prior / prior.sum(axis=2, keepdims=True)
    return np.clip(np.log(counts / counts.max(axis=2, keepdims=True)), _PRIOR, _PRIOR * _MIN_PENALTY_FRACTION)


def compute_chord_currents(
    table: Array, pitch_frequencies: Array, chord: Chord | None, is_imposed: bool
) -> tuple[Array, bool]:
    """Return currents by (beat strength, pitch class), and whether `chord` is foreign to the style.

    `chord` is transposed like the pitches, to the white keys. A chord that the user has imposed counts as
    foreign, and its other notes are penalised whatever the seeds did.
    """
    if chord is None:
        return np.zeros((3, 12)), False
    is_chord_tone = np.isin(np.arange(12), chord.pitch_classes)
    frequencies = np.bincount(np.arange(len(pitch_frequencies)) % 12, pitch_frequencies)
    is_altered = is_chord_tone & _IS_BLACK_KEY
    is_foreign = bool((frequencies[is_altered] < _FOREIGN_FREQUENCY).any())
    # The white key that an altered note replaces: F under a D major chord, B under a G minor one.
    is_replaced = (np.roll(is_altered & _IS_SHARP, -1) | np.roll(is_altered & ~_IS_SHARP, 1)) & ~is_chord_tone
    currents = np.roll(_get_whole_chord_currents(table, chord), chord.root, axis=1)
    if is_foreign:
        currents = currents * _FOREIGN_GAIN - is_replaced * _FOREIGN_CROSS_RELATION_PENALTY
    else:
        currents -= is_replaced * _CROSS_RELATION_PENALTY
    if is_imposed:
        currents = np.minimum(currents, _IMPOSED_CHORD_CURRENTS * ~is_chord_tone)
    return currents, is_foreign or is_imposed


def _get_whole_chord_currents(table: Array, chord: Chord) -> Array:
    """Return currents by (beat strength, semitones above the root): the basic quality's, corrected."""
    currents, intervals = table[_QUALITY_INDICES[chord.basic_quality]].copy(), set(chord.intervals)
    currents[:, list(intervals - set(QUALITIES[chord.basic_quality]))] *= _EXTENSION_PENALTY_FRACTION
    if chord.bass_interval and (above_bass := (chord.bass_interval + 1) % 12) not in intervals:
        currents[:, [above_bass]] += _AVOID_NOTE_CURRENTS
    excluded = {interval for degree in chord.degrees for interval in _CONTRADICTED_INTERVALS.get(degree, ())}
    currents[:, list(excluded - intervals)] = _CONTRADICTION_CURRENTS
    return currents


@kernel_subroutine
def compute_note_currents(chords: Record, position: int, ioi: int, stress: int, pulse_ticks: int) -> None:
    """Set `note_currents` from each chord that the note substantially overlaps.

    A note longer than a pulse, or on a chord change, counts as on a strong beat.
    """
    is_strong = (stress >= STRONG_BEAT) | (ioi > pulse_ticks) | (position == chords["start_tick"])
    strength = STRONG_BEAT if is_strong else min(MEDIUM_BEAT, stress)
    ticks_before, ticks_after = chords["end_tick"] - position, position + ioi - chords["end_tick"]
    overlaps_chord = (2 * ticks_before > pulse_ticks) | (ticks_after < ticks_before)
    overlaps_next = (ticks_after >= pulse_ticks) | (ticks_after >= ticks_before)
    for pitch_class in range(12):
        chords["note_currents"][pitch_class] = (
            overlaps_chord * chords["currents"][strength, pitch_class]
            + overlaps_next * chords["next_currents"][STRONG_BEAT, pitch_class]
        )
