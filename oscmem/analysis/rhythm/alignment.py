"""Conversion of a MIDI file's times to notated times: all parts quantised, with a bar line at beat 0.

The beats come from the file's grid if the notes follow it (`grid`), or else from `free_time`. The bar lines
are the file's if it was evidently written in them, or else come from the accents (`bar_lines`).
"""

from dataclasses import replace

import numpy as np

from oscmem.analysis.rhythm.bar_lines import (
    COMPOUND_METRES,
    SIMPLE_METRES,
    BarLines,
    are_bars_paired,
    estimate_bar_lines,
)
from oscmem.analysis.rhythm.free_time import align_free_take
from oscmem.analysis.rhythm.grid import BeatGrid, detect_grid
from oscmem.analysis.rhythm.note_values import (
    STEPS_PER_BEAT,
    TICK_TOLERANCE_BEATS,
    move_to_onsets,
    round_to_division,
)
from oscmem.analysis.rhythm.quantisation import quantise_onsets
from oscmem.analysis.rhythm.stated_bars import derive_metre_map, list_stated_bar_lines
from oscmem.analysis.rhythm.time_map import warp_score
from oscmem.music import Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import Part, Score, merge_notes
from oscmem.physics import nonallocating_kernel
from oscmem.storage.state import Array

# Prior log odds of the file's bar lines. A leading rest shows that the notes were positioned in the bar; a
# file without one may have lost the rest before its pickup.
_PRIOR_LEADING_REST, _PRIOR_NO_LEADING_REST = 10.0, 3.5
_MIN_LEADING_REST_BEATS = 0.2
_MAX_EARLY_BEATS = 0.1
_MAX_NOTATED_VELOCITIES = 16
_MIN_ARRANGEMENT_PARTS = 6
_IS_SIMPLE_STEP = np.gcd(np.arange(STEPS_PER_BEAT), STEPS_PER_BEAT) > 1
_POLKA_METRE = Metre(2, 4)


def align_score(score: Score) -> Score:
    """Return `score`, which is in a MIDI file's beats, with its parts quantised and its bar lines found.

    The parts keep their order, and all notes except those of the melody that fall on one position.
    """
    if not score.parts:
        return score
    all_notes = merge_notes([part.notes for part in score.parts])
    lead = score.melody_part or max(score.parts, key=lambda part: part.notes.size)
    has_drums = any(part.is_drums for part in score.parts)
    grid = detect_grid(lead.notes, all_notes, score.metre or Metre(), has_drums)
    if not grid and (aligned := align_free_take(score, _get_stated_metre(score))):
        return _start_on_bar_line(*aligned, score.metre, keeps_empty_bars=False)
    grid = grid or BeatGrid(float(all_notes.onsets[0]))
    score = _align_to_grid(score, grid, float(all_notes.onsets[0]))
    is_arrangement = grid.is_aligned and (has_drums or len(score.parts) >= _MIN_ARRANGEMENT_PARTS)
    bars = _find_bar_lines(score, grid, is_arrangement)
    return _start_on_bar_line(score, bars, score.metre, grid.is_aligned and (grid.is_exact or has_drums))


def _get_stated_metre(score: Score) -> Metre | None:
    """Return the file's metre, unless it is 4/4, a sequencer's default, or a click of one beat."""
    return score.metre if score.metre and score.metre != Metre() and score.metre.numerator > 1 else None


def _align_to_grid(score: Score, grid: BeatGrid, first_onset: float) -> Score:
    if grid.is_aligned:
        reason = "as written" if grid.is_exact else "snapped to the file's grid"
    else:
        reason = f"snapped to a grid that is {grid.phase:+.2f} beats from the file's"
        # One beat is added if the first note would otherwise start before beat 0.
        shift = -grid.phase + (first_onset < grid.phase - _MAX_EARLY_BEATS)
        score = warp_score(score, lambda beats: beats + shift)
    parts = tuple(map(_quantise_part, score.parts))
    return replace(score, parts=parts, remarks=(*score.remarks, f"rhythm: {reason}"))


def _quantise_part(part: Part) -> Part:
    is_melody = part.role == "melody"
    onsets = round_to_division(part.notes.onsets, STEPS_PER_BEAT)
    if not _is_quantised(part.notes.onsets, onsets):
        onsets = np.maximum(quantise_onsets(part.notes.onsets, is_melody), 0.0)
    return part._replace(notes=move_to_onsets(part.notes, onsets, is_melody))


@nonallocating_kernel
def _is_quantised(onsets: Array, rounded_onsets: Array) -> bool:
    """Odd twelfths are excluded: they are a delay or a light swing more often than they are notation."""
    for index in range(len(onsets)):
        is_simple = _IS_SIMPLE_STEP[int(np.rint(rounded_onsets[index] * STEPS_PER_BEAT)) % STEPS_PER_BEAT]
        if not is_simple or abs(onsets[index] - rounded_onsets[index]) >= TICK_TOLERANCE_BEATS / 2:
            return False
    return True


def _find_bar_lines(score: Score, grid: BeatGrid, is_arrangement: bool) -> BarLines:
    metre, is_metre_stated = score.metre or Metre(), _get_stated_metre(score) is not None
    last_onset = max(part.notes.onsets[-1] for part in score.parts)
    onsets = list_stated_bar_lines(score.metre_map or ((0.0, metre),), last_onset)
    bar_lengths = onsets[1:] - onsets[:-1]
    if not is_arrangement and metre == _POLKA_METRE and _is_half_of_common_time(score, grid, onsets):
        return estimate_bar_lines(score.parts, SIMPLE_METRES[:1])
    metres = (metre,) if is_metre_stated else SIMPLE_METRES + COMPOUND_METRES
    is_click = not is_metre_stated and np.count_nonzero(bar_lengths <= 1) > max(1, len(bar_lengths) / 2)
    if is_click or not grid.is_aligned:
        return estimate_bar_lines(score.parts, metres)
    has_leading_rest = min(part.notes.onsets[0] for part in score.parts) > _MIN_LEADING_REST_BEATS
    has_changes = bool((np.abs(bar_lengths - metres[0].bar_beats) > BEAT_TOLERANCE).any())
    if is_arrangement or has_changes or (is_metre_stated and has_leading_rest):
        return BarLines(metres[0], onsets, is_stated=True)
    prior_log_odds = _PRIOR_LEADING_REST if has_leading_rest else _PRIOR_NO_LEADING_REST
    return estimate_bar_lines(score.parts, metres, prior_log_odds, float(onsets[-1]))


def _is_half_of_common_time(score: Score, grid: BeatGrid, bar_onsets: Array) -> bool:
    """Return whether a file that states 2/4 does so only for its click: it was played in, or moves in 4/4."""
    velocity_count = max(len(np.unique(part.notes.velocities)) for part in score.parts)
    is_played = len(score.parts) > 1 and velocity_count > _MAX_NOTATED_VELOCITIES
    return is_played or not grid.is_aligned or are_bars_paired(score.parts, bar_onsets)


def _start_on_bar_line(
    score: Score, bars: BarLines, file_metre: Metre | None, keeps_empty_bars: bool
) -> Score:
    """Shift `score` so that beat 0 is a bar line. A short first bar becomes the end of a whole one."""
    onsets, bar_beats = bars.onsets, bars.metre.bar_beats
    if not (keeps_empty_bars and bars.is_stated):
        first_onset = min(part.notes.onsets[0] for part in score.parts)
        onsets = onsets[max(0, onsets.searchsorted(first_onset + BEAT_TOLERANCE) - 1) :]
    is_first_metre_repeated = len(onsets) > 2 and onsets[2] - onsets[1] == onsets[1] - onsets[0]
    if len(onsets) > 1 and onsets[1] - onsets[0] < bar_beats and not is_first_metre_repeated:
        onsets = np.append(onsets[1] - bar_beats, onsets[1:])
    if start := float(onsets[0]):
        score = warp_score(score, lambda beats: beats - start)
    reason = f"metre: {bars.metre}, from the {'file' if bars.metre == file_metre else 'accents'}"
    if not bars.is_stated and bars.metre == file_metre:
        reason += "; the bar lines are moved to the accents"
    if irregular_count := np.count_nonzero(np.abs(onsets[1:] - onsets[:-1] - bar_beats) > BEAT_TOLERANCE):
        reason += f"; bars of another length: {irregular_count}"
    return replace(
        score,
        metre=bars.metre,
        metre_map=derive_metre_map(onsets - start, bars.metre),
        bar_onsets=onsets - start,
        remarks=(*score.remarks, reason),
    )
