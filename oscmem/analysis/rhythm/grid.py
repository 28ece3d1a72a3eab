"""Detection of a sequencer's grid: whether onsets follow the file's tempo, and at which phase.

Onsets t on a grid of k steps per beat with phase p have a resultant

    R_k = mean exp(2 pi i k t),  which is close to exp(2 pi i k p)

Its magnitude measures how closely they follow the grid, and its angle gives p modulo one step. The accents
then determine which step is the beat.
"""

from typing import NamedTuple

import numpy as np

from oscmem.analysis.rhythm.accents import MIN_EVIDENCE_NOTES, compute_accents
from oscmem.analysis.rhythm.note_values import (
    MIN_EXACT_FRACTION,
    STEPS_PER_BEAT,
    TICK_TOLERANCE_BEATS,
    is_on_note_value,
    round_to_division,
)
from oscmem.music import Metre
from oscmem.music.score import NoteArray, find_group_starts
from oscmem.storage.state import Array

_ACCENT_PROFILE = np.array([1, 0, 0.05, 0.1, 0.1, 0, 0.45, 0, 0.3, 0.2, 0.05, 0])
"""The typical accent on each step of a beat."""
_ROTATED_PROFILES = np.array([np.roll(_ACCENT_PROFILE, step) for step in range(STEPS_PER_BEAT)])
# Factors in favour of the file's own beats. The second pair is divided by the square root of the note count.
_FILE_BEAT_FACTOR = 1.5
_EXACT_SHORT_BONUS, _ALIGNED_SHORT_BONUS = 6, 2
# Thresholds on resultants, tuned on 40 songs of POP909.
_MIN_RESULTANT = 0.55
_IN_PHASE_RESULTANT_RANGE = (0.4, 0.75)
_MIN_32ND_RESULTANT, _MIN_RESULTANT_WITH_32NDS = 0.9, 0.3
_RARE_DIVISION_FACTOR = 0.9
_CHORD_SPREAD_BEATS, _NEAR_BEAT_BEATS, _MIN_EXACT_BEATS = 0.08, 0.1, 5
_MIN_LOOSE_TAKE_NOTES = 300
_MIN_FREE_TAKE_BEATS, _MIN_CLICK_RESULTANT, _MAX_CLICK_ANGLE = 12, 0.25, 1.5
_OTHER_TEMPO_UNITS_BEATS = (2 / 3, 3 / 4, 5 / 6, 5 / 4, 4 / 3)
_OTHER_TEMPO_MIN_INTERVAL_BEATS = 0.55
_OTHER_TEMPO_MIN_RESULTANT, _OTHER_TEMPO_MAX_BEAT_RESULTANT = 0.7, 0.45


class BeatGrid(NamedTuple):
    phase: float
    """The position of a beat relative to the file's beats, from -0.5 to 0.5."""
    is_exact: bool = False
    """Whether the onsets are on the file's grid to within a tick, as a score editor writes them."""
    is_aligned: bool = False
    """Whether they are on the file's grid to within the player's timing error."""


def detect_grid(lead: NoteArray, all_notes: NoteArray, metre: Metre, has_drums: bool) -> BeatGrid | None:
    """Return None if the notes do not follow the file's tempo. `lead` is the melody or another main part."""
    is_exact = _is_exact(lead.onsets) or (all_notes.size > lead.size and _is_exact(all_notes.onsets))
    exact_grid = BeatGrid(0.0, is_exact=True, is_aligned=True)
    if is_exact and (has_drums or all_notes.size < MIN_EVIDENCE_NOTES):
        return exact_grid
    if has_drums and _follows_click(all_notes.onsets):
        return BeatGrid(0.0, is_aligned=True)
    grid = exact_grid if is_exact else _fit_grid(lead.onsets)
    if grid is None and all_notes.size > lead.size:
        grid = _fit_grid(_list_distinct_onsets(all_notes.onsets))
    if grid is None and lead.size >= _MIN_LOOSE_TAKE_NOTES and _follows_click(all_notes.onsets):
        return BeatGrid(0.0, is_aligned=True)
    if grid is None or (_has_other_tempo(all_notes.onsets) and not (is_exact and metre != Metre())):
        return None
    step = _find_beat_step(grid, all_notes, lead.size, metre)
    return BeatGrid((grid.phase + step / STEPS_PER_BEAT + 0.5) % 1 - 0.5) if step else grid


def _list_distinct_onsets(onsets: Array) -> Array:
    """Return the first onset of each chord."""
    return onsets[find_group_starts(onsets, _CHORD_SPREAD_BEATS)]


def _is_exact(onsets: Array) -> bool:
    """Return whether `onsets` are on note values or, with swing or tuplets between them, on exact beats."""
    beat_errors = np.abs(onsets - np.rint(onsets))
    on_beat_count = np.count_nonzero(beat_errors < TICK_TOLERANCE_BEATS / 2)
    near_beat_count = np.count_nonzero(beat_errors < _NEAR_BEAT_BEATS)
    if on_beat_count >= max(MIN_EXACT_FRACTION * near_beat_count, len(onsets) / 8, _MIN_EXACT_BEATS):
        return True
    step_errors = np.abs(onsets - round_to_division(onsets, STEPS_PER_BEAT))
    return bool(
        np.count_nonzero(is_on_note_value(onsets)) >= MIN_EXACT_FRACTION * len(onsets)
        and 2 * np.count_nonzero(step_errors < TICK_TOLERANCE_BEATS / 2) >= len(onsets)
    )


def _follows_click(onsets: Array) -> bool:
    """A lenient test, for drums and for long takes. A very short take is presumed to follow the click."""
    if onsets[-1] - onsets[0] < _MIN_FREE_TAKE_BEATS:
        return True
    resultants = [_compute_resultant(onsets, division) for division in (1, 2, 3, 4, 6)]
    return any(
        abs(resultant) > _MIN_CLICK_RESULTANT and abs(np.angle(resultant)) < _MAX_CLICK_ANGLE
        for resultant in resultants
    )


def _find_beat_step(grid: BeatGrid, notes: NoteArray, melody_size: int, metre: Metre) -> int:
    """Return the step of `grid` at which the accents of `notes` best match `_ACCENT_PROFILE`."""
    steps = np.rint((notes.onsets - grid.phase) * STEPS_PER_BEAT).astype(np.int64)
    ratings = _ROTATED_PROFILES @ np.bincount(steps % STEPS_PER_BEAT, compute_accents(notes), STEPS_PER_BEAT)
    if metre.denominator >= 8:  # The unit is an eighth note; the bar-line search chooses between the two.
        ratings = ratings[: STEPS_PER_BEAT // 2] + ratings[STEPS_PER_BEAT // 2 :]
    if grid.is_aligned:
        bonus = _EXACT_SHORT_BONUS if grid.is_exact else _ALIGNED_SHORT_BONUS
        ratings[0] *= _FILE_BEAT_FACTOR + bonus / melody_size**0.5
    return int(ratings.argmax())


def _fit_grid(onsets: Array) -> BeatGrid | None:
    """Return the grid that `onsets` follow best, with its phase modulo one step, or None if none fits."""
    resultants = {division: _compute_resultant(onsets, division) for division in (2, 3, 4, 6)}
    division = max(
        resultants,
        key=lambda steps: abs(resultants[steps]) * (1 if steps in (3, 4) else _RARE_DIVISION_FACTOR),
    )
    resultant = resultants[division]
    chance_level = 2 / len(onsets) ** 0.5
    in_phase_low, in_phase_high = _IN_PHASE_RESULTANT_RANGE
    if not (
        abs(resultant) > max(_MIN_RESULTANT, chance_level)
        or resultant.real > min(in_phase_high, max(in_phase_low, chance_level))
        or (
            abs(_compute_resultant(onsets, 8)) > _MIN_32ND_RESULTANT
            and abs(resultant) > max(_MIN_RESULTANT_WITH_32NDS, chance_level)
        )
    ):
        return None
    phase = float(np.angle(resultant)) / (2 * np.pi * division)
    median_error = np.median(np.abs(onsets - phase - round_to_division(onsets - phase, 2 * division)))
    return BeatGrid(phase, is_aligned=abs(phase) <= 4 * median_error + TICK_TOLERANCE_BEATS / 4)


def _compute_resultant(onsets: Array, division: float) -> complex:
    return complex(np.exp(2j * np.pi * division * onsets).mean())


def _has_other_tempo(onsets: Array) -> bool:
    """Detect a steady tempo in a simple ratio to the file's.

    Eighth notes at 80 or 90 bpm are on the sixteenths or triplets of a file at 120 bpm, but not on its beats.
    """
    onsets = _list_distinct_onsets(onsets)
    if len(onsets) < MIN_EVIDENCE_NOTES:
        return False
    if np.sort(onsets[1:] - onsets[:-1])[len(onsets) // 8] < _OTHER_TEMPO_MIN_INTERVAL_BEATS:
        return False
    return abs(_compute_resultant(onsets, 1)) < _OTHER_TEMPO_MAX_BEAT_RESULTANT and any(
        abs(_compute_resultant(onsets, 1 / unit)) > _OTHER_TEMPO_MIN_RESULTANT
        for unit in _OTHER_TEMPO_UNITS_BEATS
    )
