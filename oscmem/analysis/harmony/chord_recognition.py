"""Chord recognition from the notes of a score.

The chord classifier rates each pulse. A Viterbi search finds the best sequence of roots, in which a change
costs least on the beats where the piece usually changes; two more find the quality within each root and the
bass note within each chord. Where the accompaniment holds one block chord for a whole span, its exact name
replaces the classifier's, which adds extensions, alterations and foreign basses. A bar or more without
accompaniment is N.C.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oscmem.analysis.harmony.block_chords import list_block_chords
from oscmem.analysis.harmony.chord_classifier import CHORD_MASKS, VOCABULARY, load_classifier
from oscmem.analysis.harmony.harmonisation import merge_repeated_chords
from oscmem.analysis.harmony.pulse_features import (
    SILENT,
    STEPS_PER_PULSE,
    PulseGrid,
    StepRoll,
    compute_pulse_features,
)
from oscmem.analysis.harmony.viterbi import find_best_path
from oscmem.music import Chord, ChordSpan, Metre
from oscmem.music.score import NoteArray, Part, merge_notes
from oscmem.storage.state import Array

_FIRST_CHANGE_COST, _CHANGE_COST, _QUALITY_CHANGE_COST, _BASS_CHANGE_COST = 3.0, 0.8, 1.5, 2.0
"""In log odds."""
_PRIOR_CHANGE_COUNT, _PRIOR_DOWNBEAT_COUNT = 1, 3
_ENSEMBLE_COST_FACTOR, _MIN_ENSEMBLE_PARTS = 2.0, 3
"""This many different instruments have passing notes on most pulses, so a change needs more evidence."""
_EXCLUDED = -1e4
_ROOTS = np.array([chord.root for chord in VOCABULARY])
_MAX_BASS_EXTENSION_BEATS = 2.0
_MIN_HARMONY_DENSITY = 0.25
"""Pitch classes per pulse that the accompaniment must add to the melody's."""
_MIN_BLOCK_FRACTION = 0.85
"""Of the steps on which a span's accompaniment sounds, those that must have all of its pitch classes."""
_BATCH_PULSES = 4096
"""The classifier rates this many pulses at a time, which bounds its memory."""


def recognise_chords(parts: Sequence[Part], bar_onsets: Array, metre: Metre) -> tuple[ChordSpan, ...]:
    """Return the chords of `parts`, which are on one grid and have roles. Drums are ignored.

    Return none if the accompaniment adds too few pitch classes to the melody, as octaves or double stops do.
    """
    melodies, accompaniments = _collect_notes(parts)
    if not accompaniments:
        return ()
    notes = merge_notes(melodies + accompaniments)
    grid = PulseGrid.from_bars(bar_onsets, metre, notes.ends.max())
    roll, accompaniment = (StepRoll.from_notes(each, grid) for each in (notes, merge_notes(accompaniments)))
    if not _has_harmony(roll, accompaniment):
        return ()
    is_ensemble = len({(part.program, part.is_drums) for part in parts}) >= _MIN_ENSEMBLE_PARTS
    cost_factor = _ENSEMBLE_COST_FACTOR if is_ensemble else 1.0
    chord_path, bass_path = _find_chord_paths(compute_pulse_features(roll), grid, cost_factor)
    is_accompanied = accompaniment.note_counts.reshape(len(chord_path), -1).any(axis=1)
    chord_path[_find_breaks(is_accompanied, metre.pulse_count)] = -1
    first_pulse = int(is_accompanied.argmax())
    changes = np.flatnonzero(np.diff(chord_path * 12 + bass_path)[first_pulse:]) + first_pulse + 1
    boundaries = np.array([first_pulse, *changes, len(chord_path)])
    blocks = _find_block_chords(roll, accompaniment, boundaries * STEPS_PER_PULSE)
    spans = []
    for (pulse, end), block in zip(pairwise(boundaries.tolist()), blocks, strict=True):
        index, bass = int(chord_path[pulse]), int(bass_path[pulse])
        names = () if is_ensemble and end - pulse == 1 else block
        chord = _name_chord(VOCABULARY[index], bass, names) if index >= 0 else None
        spans.append(ChordSpan(float(grid.onsets[pulse]), chord))
    return merge_repeated_chords(spans)


def _collect_notes(parts: Sequence[Part]) -> tuple[list[NoteArray], list[NoteArray]]:
    """Return the notes of the melody and of the other pitched parts.

    The notes of a separate bass instrument last until its next one, so that a higher part is not taken for
    the bass during its rests.
    """
    pitched = [part for part in parts if part.is_pitched]
    is_ensemble = len({part.program for part in pitched}) > 1
    melodies: list[NoteArray] = []
    accompaniments: list[NoteArray] = []
    for part in pitched:
        notes = part.notes
        if part.role == "bass" and is_ensemble:
            gaps = np.diff(notes.onsets, append=notes.onsets[-1])
            notes = notes._replace(
                ends=np.maximum(notes.ends, notes.onsets + np.minimum(gaps, _MAX_BASS_EXTENSION_BEATS))
            )
        (melodies if part.role == "melody" else accompaniments).append(notes)
    return melodies, accompaniments


def _has_harmony(roll: StepRoll, accompaniment: StepRoll) -> bool:
    all_counts, counts = (
        each.note_counts.reshape(-1, STEPS_PER_PULSE, 12).sum(axis=1) for each in (roll, accompaniment)
    )
    added_count = np.count_nonzero((counts > 0) & (counts == all_counts))
    return bool(added_count >= _MIN_HARMONY_DENSITY * np.count_nonzero(all_counts.any(axis=1)))


def _find_chord_paths(features: Array, grid: PulseGrid, cost_factor: float) -> tuple[Array, Array]:
    """Return for each pulse an index into `VOCABULARY` and the pitch class of the bass."""
    classifier = load_classifier("score")
    batches = np.split(features, range(_BATCH_PULSES, len(features), _BATCH_PULSES))
    chord_logits, bass_logits = map(np.concatenate, zip(*map(classifier.rate_chords, batches), strict=True))
    position_costs = _estimate_position_costs(chord_logits, grid.positions)
    roots = _ROOTS[find_best_path(chord_logits.copy(), cost_factor * (_CHANGE_COST + position_costs))]

    def search_within(outer_path: Array, logits: Array, is_allowed: Array, change_cost: float) -> Array:
        costs = cost_factor * (change_cost + position_costs) * (np.diff(outer_path, prepend=-1) == 0)
        return find_best_path(np.where(is_allowed, logits, _EXCLUDED), costs)

    chord_path = search_within(roots, chord_logits, roots[:, None] == _ROOTS, _QUALITY_CHANGE_COST)
    return chord_path, search_within(chord_path, bass_logits, CHORD_MASKS[chord_path], _BASS_CHANGE_COST)


def _estimate_position_costs(chord_logits: Array, positions: Array) -> Array:
    """Return a cost for each pulse from how rarely a first search changes root at its position in the bar.

    Metric stress would do for most songs, but not for pushed chords or for misplaced bar lines.
    """
    roots = _ROOTS[find_best_path(chord_logits.copy(), np.full(len(positions), _FIRST_CHANGE_COST))]
    counts = np.bincount(positions, np.diff(roots, prepend=roots[0]) != 0) + _PRIOR_CHANGE_COUNT
    counts[0] += _PRIOR_DOWNBEAT_COUNT
    return np.log(counts.max() / counts)[positions]


def _find_breaks(is_accompanied: Array, min_pulses: int) -> Array:
    """Return a mask of the pulses in runs of at least `min_pulses` without accompaniment."""
    run_indices = is_accompanied.cumsum()
    run_lengths = np.bincount(run_indices, ~is_accompanied)
    return ~is_accompanied & (run_lengths[run_indices] >= max(2, min_pulses))


def _find_block_chords(roll: StepRoll, accompaniment: StepRoll, boundaries: Array) -> list[tuple[Chord, ...]]:
    """For each span between `boundaries`, in steps, return the names of its block chord, if it is one.

    Three notes are one only if the melody adds none, and two only next to another such span: a bare fifth
    among triads implies its third.
    """
    is_sounding = accompaniment.lowest_pitches < SILENT
    lowest = np.minimum.reduceat(accompaniment.lowest_pitches, boundaries[:-1])
    sizes, step_sizes = (lowest < SILENT).sum(axis=1), is_sounding.sum(axis=1)[boundaries[0] :]
    starts = boundaries[:-1] - boundaries[0]
    full_counts = np.add.reduceat(step_sizes == np.repeat(sizes, np.diff(boundaries)), starts)
    is_block = full_counts >= _MIN_BLOCK_FRACTION * np.add.reduceat(step_sizes > 0, starts)
    struck_sizes = np.count_nonzero(accompaniment.onset_counts, axis=1)
    is_block &= np.maximum.reduceat(struck_sizes, boundaries[:-1]) >= np.maximum(2, sizes - 1)
    is_block &= (sizes > 3) | (
        sizes == np.count_nonzero(np.add.reduceat(roll.note_counts, boundaries[:-1]), axis=1)
    )
    is_dyad = np.pad(is_block & (sizes == 2), 1)
    is_block &= (sizes > 2) | is_dyad[:-2] | is_dyad[2:]
    return [
        list_block_chords(frozenset(pitch % 12 for pitch in pitches if pitch < SILENT), min(pitches) % 12)
        if has_block
        else ()
        for pitches, has_block in zip(lowest.tolist(), is_block.tolist(), strict=True)
    ]


def _name_chord(chord: Chord, bass: int, block_names: tuple[Chord, ...]) -> Chord:
    """Return the classifier's `chord` over `bass`, or the name of a block chord that adds notes to it."""
    same_root = next((name for name in block_names if name.root == chord.root), None)
    name = same_root or next(iter(block_names), None)
    return name or Chord(chord.root, chord.quality, (bass - chord.root) % 12)
