"""Estimation of the metre and the bar lines from accents.

A linear model rates each hypothesis, a metre and a position in the bar for every frame, in log odds. Its
features are the correlation of each signal of `bar_signals` with the downbeats and with all metric stresses,
the positions of the first and last notes, and the repetition at whole numbers of bars. A Viterbi search finds
the best positions in each metre, and may shorten or lengthen a bar at a cost. The file's own metre and bar
lines get a prior bonus.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oscmem.analysis.rhythm.accents import MIN_EVIDENCE_NOTES
from oscmem.analysis.rhythm.bar_signals import (
    FRAME_BEATS,
    SIGNAL_NAMES,
    BarEvidence,
    collect_bar_evidence,
    measure_repetition,
    standardise_rows,
)
from oscmem.music import Metre
from oscmem.music.score import Part
from oscmem.physics import nonallocating_kernel
from oscmem.storage.state import Array

SIMPLE_METRES = (Metre(4, 4), Metre(3, 4))
COMPOUND_METRES = (Metre(6, 8),)
FEATURE_WEIGHTS = np.array(
    [
        *(-0.7, 2.0, 3.6, 1.9, 4.0, 2.8, -1.4, 3.2, -1.3, 0.7),  # each signal on the downbeat
        *(2.2, 4.5, 3.7, 1.0, 3.1, 2.9, 1.2, 2.6, 1.5, 0.9),  # each signal on all stresses
        *(2.0, 2.2, 0.5),  # the first note is on the downbeat, in the last beat, on a pulse
        *(0.2, 1.4),  # the last note is on the downbeat, on a pulse
        *(4.4, 11.6, -2.3, -1.8),  # melodic repetition, autocorrelation; three beats per bar; compound time
    ]
)
"""Fitted by tools/fit_bar_weights.py."""
_SIGNAL_WEIGHTS, _FIRST_NOTE_WEIGHTS, _LAST_NOTE_WEIGHTS, _METRE_WEIGHTS = np.split(
    FEATURE_WEIGHTS, np.cumsum([2 * len(SIGNAL_NAMES), 3, 2])
)
_STRESS_BY_METRIC_WEIGHT = {1.0: 1.0, 0.75: 0.8, 0.5: 0.4}
_CONFIDENT_RATING = 5.0
"""If the best rating is lower, the accents are weak, and the shortfall is added to the file's prior."""
_FULL_CONFIDENCE_NOTES = 64
_FREE_TRIPLE_BONUS = 1.2
_FULL_PRIOR_FRAMES = 256
_WINDOW_FRAMES = 96
"""The costs of irregular bars are in the log odds of a passage of this length."""
_IRREGULAR_BAR_COSTS = np.array([3.5, 1.8, 3.5])
"""Of a short bar, a half bar and a long bar."""
_FREE_TIME_COSTS = np.array([2.0, 1.5, 1.5])
_MIN_PAIRED_BARS, _MAX_PAIRED_CHANGE_RATIO = 12, -0.12
_UNACCOMPANIED_COST_FACTOR = 5.0


class BarLines(NamedTuple):
    metre: Metre
    onsets: Array
    """From the bar of the first note or earlier, which may start before beat 0, to that of the last."""
    is_stated: bool = False
    """Whether they are the file's own."""


class _MetreTemplates(NamedTuple):
    """Features of each position in the bar."""

    accents: Array
    """Shape (2, position): the downbeat and the stresses, standardised."""
    first_note: Array
    last_note: Array


def estimate_bar_lines(
    parts: Sequence[Part],
    metres: Sequence[Metre],
    prior_log_odds: float = 0.0,
    stated_bar_line: float = 0.0,
    is_free: bool = False,
) -> BarLines:
    """Return the best of `metres` for the quantised `parts`, with its bar lines.

    `prior_log_odds`, if not 0, favours regular bars of `metres[0]` with a bar line at `stated_bar_line`.
    `is_free` means that the beats were tracked, so that a pause or a tracking error may have added some.
    """
    evidence, bar_beats = collect_bar_evidence(parts), metres[0].bar_beats
    if not prior_log_odds:
        stated_bar_line = np.ceil(evidence.first_frame * FRAME_BEATS)
    last_beat = (evidence.last_frame + 0.99) * FRAME_BEATS
    regular_onsets = np.arange(-(-stated_bar_line % bar_beats), last_beat, bar_beats)
    stated = BarLines(metres[0], regular_onsets, is_stated=prior_log_odds > 0)
    if evidence.note_count < MIN_EVIDENCE_NOTES or bar_beats % FRAME_BEATS or stated_bar_line % FRAME_BEATS:
        return stated
    # Only a file that may have lost the rest before its pickup can have bar lines between its beats.
    allows_off_beat = prior_log_odds > 0 and evidence.first_frame == 0
    tables = [_rate_positions(evidence, metre, len(metres) > 1) for metre in metres]
    costs = (_FREE_TIME_COSTS if is_free else _IRREGULAR_BAR_COSTS) * min(1, _WINDOW_FRAMES / len(tables[0]))
    costs *= 1 if evidence.is_accompanied else _UNACCOMPANIED_COST_FACTOR
    results = [
        _search_bar_lines(evidence, metre, table, costs, allows_off_beat)
        for metre, table in zip(metres, tables, strict=True)
    ]
    shortfall = max(0.0, _CONFIDENT_RATING - max(rating for rating, _ in results))
    # Performances are in triple time more often than the tunes on which the weights were fitted.
    results[0] = results[0][0] + (-_FREE_TRIPLE_BONUS if is_free else shortfall / 2), results[0][1]
    if prior_log_odds:
        # A rating is a mean over frames, so the same margin is stronger evidence in a longer piece.
        prior_log_odds *= min(1, _FULL_PRIOR_FRAMES / len(tables[0])) if evidence.is_accompanied else 1
        frames = np.arange(len(tables[0]))
        positions = (frames - round(stated_bar_line / FRAME_BEATS)) % tables[0].shape[1]
        results.append((tables[0][frames, positions].sum() + prior_log_odds + 1.5 * shortfall, stated))
    return max(results, key=lambda result: result[0])[1]


def are_bars_paired(parts: Sequence[Part], bar_onsets: Array) -> bool:
    """Return whether the accompaniment's harmony changes on every second bar line, and hardly between."""
    changes = collect_bar_evidence(parts).signals[SIGNAL_NAMES.index("harmonic change")]
    changes = changes[(bar_onsets / FRAME_BEATS).astype(np.int64)]
    if len(changes) < _MIN_PAIRED_BARS:
        return False
    weaker, stronger = sorted((changes[::2].mean(), changes[1::2].mean()))
    return bool(weaker < _MAX_PAIRED_CHANGE_RATIO * stronger)


def compute_bar_features(evidence: BarEvidence, metre: Metre) -> Array:
    """Return the features of regular bars, shape (the position of frame 0, len(FEATURE_WEIGHTS))."""
    templates, frame_count = _build_templates(metre), evidence.signals.shape[1]
    bar_frames = len(templates.first_note)
    rows = []
    for phase in range(bar_frames):
        positions = (np.arange(frame_count) + phase) % bar_frames
        correlations = templates.accents[:, positions] @ evidence.signals.T / frame_count
        rows.append(
            [
                *correlations.ravel() * _get_confidence(evidence),
                *templates.first_note[positions[evidence.first_frame]],
                *templates.last_note[positions[evidence.last_frame]],
                *_compute_metre_features(evidence, metre),
            ]
        )
    return np.array(rows)


def _get_confidence(evidence: BarEvidence) -> float:
    return (min(evidence.note_count, _FULL_CONFIDENCE_NOTES) / _FULL_CONFIDENCE_NOTES) ** 0.5


def _compute_metre_features(evidence: BarEvidence, metre: Metre) -> Array:
    bar_frames, confidence = round(metre.bar_beats / FRAME_BEATS), _get_confidence(evidence)
    melodic, accentual = measure_repetition(evidence.melody_pitches, evidence.signals, bar_frames)
    return np.array(
        [melodic * confidence, accentual * confidence, metre.numerator in (3, 9), metre.is_compound]
    )


def _rate_positions(evidence: BarEvidence, metre: Metre, compares_metres: bool) -> Array:
    """Return shape (frame, position in the bar). The sum along a path is its rating."""
    templates, frame_count = _build_templates(metre), evidence.signals.shape[1]
    weights = _SIGNAL_WEIGHTS.reshape(2, -1) * (_get_confidence(evidence) / frame_count)
    table = (weights @ evidence.signals).T @ templates.accents
    table[evidence.first_frame] += templates.first_note @ _FIRST_NOTE_WEIGHTS
    table[evidence.last_frame] += templates.last_note @ _LAST_NOTE_WEIGHTS
    if compares_metres:
        table[0] += _compute_metre_features(evidence, metre) @ _METRE_WEIGHTS
    return table


def _search_bar_lines(
    evidence: BarEvidence, metre: Metre, table: Array, costs: Array, allows_off_beat: bool
) -> tuple[float, BarLines]:
    frame_count = len(table)
    pulse_frames = max(1, round(metre.pulse_beats / FRAME_BEATS))
    ratings = table.copy()
    if metre.denominator < 8 and not allows_off_beat:
        ratings[0, 1::2] = -np.inf
    positions = np.empty(frame_count, np.int64)
    rating = _decode_positions(ratings, pulse_frames, costs, np.empty(table.shape, np.int64), positions)
    frames = (positions[: evidence.last_frame + 1] == 0).nonzero()[0]
    if positions[0]:
        frames = np.concatenate((-positions[:1], frames))
    return rating, BarLines(metre, frames * FRAME_BEATS)


@nonallocating_kernel
def _decode_positions(
    ratings: Array, pulse_frames: int, costs: Array, origins: Array, positions: Array
) -> float:
    """Fill `positions` with the best path and return its rating. `ratings` and `origins` are overwritten.

    A bar may end after any pulse, or repeat its last pulse.
    """
    frame_count, bar_frames = ratings.shape
    last_pulse = bar_frames - pulse_frames
    for frame in range(1, frame_count):
        for position in range(bar_frames):
            origin = (position + bar_frames - 1) % bar_frames
            best = ratings[frame - 1, origin]
            if position == 0:
                for length in range(pulse_frames, bar_frames, pulse_frames):
                    cost = costs[1] if 2 * length == bar_frames else costs[0]
                    if ratings[frame - 1, length - 1] - cost > best:
                        best, origin = ratings[frame - 1, length - 1] - cost, length - 1
            elif position == last_pulse:
                lengthened = ratings[frame - 1, bar_frames - 1] - costs[2]
                if lengthened > best:
                    best, origin = lengthened, bar_frames - 1
            ratings[frame, position] += best
            origins[frame, position] = origin
    position = 0
    for candidate in range(bar_frames):
        if ratings[frame_count - 1, candidate] > ratings[frame_count - 1, position]:
            position = candidate
    rating = ratings[frame_count - 1, position]
    for frame in range(frame_count - 1, -1, -1):
        positions[frame], position = position, origins[frame, position]
    return float(rating)


@lru_cache(maxsize=64)
def _build_templates(metre: Metre) -> _MetreTemplates:
    beats = np.arange(0, metre.bar_beats, FRAME_BEATS)
    weights = np.array([metre.get_stress(beat) for beat in beats])
    if metre.denominator == 2:  # The half notes are the stresses, also where one is not mid-bar.
        weights[2::2] = np.where(beats[2::2] % 2, 0.5, 0.75)
    stresses = np.array([_STRESS_BY_METRIC_WEIGHT.get(weight, 0.0) for weight in weights])
    return _MetreTemplates(
        standardise_rows(np.array([beats == 0, stresses])),
        np.column_stack((beats == 0, beats >= metre.bar_beats - 1, weights >= 0.5)) * 1.0,
        np.column_stack((beats == 0, weights >= 0.5)) * 1.0,
    )
