"""Beat tracking for a whole performance without a click: the beat position of each onset.

`pulse_search` follows a pulse well, but half or double that pulse explains the timing equally. So it is run
on an excerpt from a range of tempos, in simple and in compound time, and each reading is rated by its
likelihood, by how closely the music repeats at whole numbers of its beats, and by how usual its tempo and its
number of onsets per beat are. The best reading is then extended to the whole performance.
"""

from typing import NamedTuple

import numpy as np

from oscmem.analysis.rhythm import beam_layout as layout
from oscmem.analysis.rhythm.bar_signals import standardise_rows
from oscmem.analysis.rhythm.beam_layout import PARENT, SCORE, STEP, TICKS_PER_BEAT
from oscmem.analysis.rhythm.onset_accents import Onsets
from oscmem.analysis.rhythm.pulse_search import extend_beam
from oscmem.music import Metre
from oscmem.physics import nonallocating_kernel
from oscmem.storage.state import Array

_SIMPLE_PRIOR = layout.build_tick_table({1: 0.85, 2: 0.55, 4: 0.2, 3: 0.03, 8: 0.015, 6: 0.01})
_TERNARY_PRIOR = layout.build_tick_table({1: 0.9, 3: 0.55, 6: 0.08, 12: 0.008})
"""The probability of an onset on each tick."""
_PERIODS_SECONDS = np.geomspace(0.33, 1.5, 7)
_INTERVALS_PER_PULSE_RANGE = (0.8, 7.5)
_PERIOD_SPREAD = np.array([0.92, 1.0, 1.08])
_MELODY_EXCERPT, _POLYPHONIC_EXCERPT = (250, 14), (220, 12)
"""The onsets and the hypotheses of the search for a reading. A lone melody has less evidence."""
_FINAL_HYPOTHESES = 24
_SIMILARITY_ONSETS = 25
# The rating of a reading. The weights are set by reasoning, not fitted.
_LIKELIHOOD_WEIGHT, _SIMILARITY_WEIGHT, _ACCENT_WEIGHT, _COVERAGE_WEIGHT = 7.0, 6.0, 2.0, 1.5
_FULL_CONFIDENCE_ONSETS = 100
_MELODY_PRIOR, _POLYPHONIC_PRIOR = (0.55, 6.0, 2.0), (0.68, 3.5, 12.0)
"""The usual period in seconds, the cost of the squared log ratio to it, and that of a slow subdivision."""
_MIN_POLYPHONIC_CHORD_FRACTION = 0.1
_SLOWEST_SUBDIVISION_SECONDS = 0.3
"""Slower even onsets are beats themselves, as in a waltz or a hymn."""
_TERNARY_COST = 0.5


class BeatTrack(NamedTuple):
    beats: Array
    """The position of each onset, in pulses. An ornament has that of the onset before it."""
    is_ternary: bool
    """Whether a pulse divides into three."""
    log_likelihood: float


def track_beats(onsets: Onsets, metre: Metre | None) -> BeatTrack:
    """`onsets` has at least two entries. `metre`, if known, selects simple or compound time."""
    is_polyphonic = onsets.chord_fraction > _MIN_POLYPHONIC_CHORD_FRACTION
    onset_count, hypothesis_count = _POLYPHONIC_EXCERPT if is_polyphonic else _MELODY_EXCERPT
    start = max(0, (len(onsets.times) - onset_count) // 3)
    excerpt = Onsets._make(column[start : start + onset_count] for column in onsets)
    tracks = [
        _follow_pulse(excerpt, period, is_ternary, hypothesis_count)
        for is_ternary in ((True,) if metre and metre.is_compound else (False, True))
        for period in _list_periods(excerpt)
    ]
    similarities = _compute_similarities(excerpt)
    best = max(tracks, key=lambda track: _rate_reading(track, excerpt, similarities))
    return _follow_pulse(
        onsets, measure_period(best.beats, excerpt.times), best.is_ternary, _FINAL_HYPOTHESES
    )


def _list_periods(onsets: Onsets) -> Array:
    """Omit the initial periods that would hold too few or too many typical intervals, but keep some."""
    shortest, longest = np.median(np.diff(onsets.times)) * np.array(_INTERVALS_PER_PULSE_RANGE)
    shortest, longest = min(shortest, _PERIODS_SECONDS[2]), max(longest, _PERIODS_SECONDS[3])
    return _PERIODS_SECONDS[(shortest <= _PERIODS_SECONDS) & (longest >= _PERIODS_SECONDS)]


def measure_period(beats: Array, times: Array) -> float:
    """Return the median seconds per pulse."""
    pulses = np.arange(np.ceil(beats[0]), beats[-1] + 1e-9)
    if len(pulses) < 3:
        return float((times[-1] - times[0]) / max(beats[-1] - beats[0], 0.25))
    pulse_times = np.interp(pulses, beats, times)
    return float(np.median(pulse_times[2:] - pulse_times[:-2])) / 2


def _rate_reading(track: BeatTrack, onsets: Onsets, similarities: Array) -> float:
    count, is_polyphonic = len(onsets.times), onsets.chord_fraction > _MIN_POLYPHONIC_CHORD_FRACTION
    ticks = np.rint(track.beats * TICKS_PER_BEAT).astype(np.int64) % TICKS_PER_BEAT
    is_on_beat = (ticks == 0) & (np.diff(track.beats, prepend=-1) > 0)
    is_same_tick = np.concatenate([ticks[lag:] == ticks[:-lag] for lag in range(1, _SIMILARITY_ONSETS)])
    evidence = (
        _LIKELIHOOD_WEIGHT * track.log_likelihood / count
        + _SIMILARITY_WEIGHT * (similarities @ is_same_tick) / (is_same_tick.sum() + 1)
        + _ACCENT_WEIGHT * is_polyphonic * (onsets.accents @ is_on_beat) / (is_on_beat.sum() + 1)
        + _COVERAGE_WEIGHT * is_on_beat.sum() / (track.beats[-1] - track.beats[0] + 1)
    )
    period, interval = measure_period(track.beats, onsets.times), (onsets.times[-1] - onsets.times[0]) / count
    usual_period, period_cost, slowness_cost = _POLYPHONIC_PRIOR if is_polyphonic else _MELODY_PRIOR
    slowness, subdivision = np.log([interval / _SLOWEST_SUBDIVISION_SECONDS, period / interval]).clip(0)
    cost = period_cost * np.log(period / usual_period) ** 2 + slowness_cost * slowness * subdivision
    confidence = min(1.0, count / _FULL_CONFIDENCE_ONSETS) ** 0.5
    return float(confidence * evidence - cost - _TERNARY_COST * track.is_ternary)


def _compute_similarities(onsets: Onsets) -> Array:
    """Return the likeness in contour and accent of all pairs of onsets 1 apart, then 2 apart, and so on."""
    pitches = np.array([onsets.lowest_pitches, onsets.highest_pitches])
    features = standardise_rows(
        np.vstack((np.sign(np.diff(pitches, prepend=pitches[:, :1])), onsets.accents))
    )
    return np.concatenate(
        [(features[:, lag:] * features[:, :-lag]).mean(axis=0) for lag in range(1, _SIMILARITY_ONSETS)]
    )


def _follow_pulse(onsets: Onsets, period: float, is_ternary: bool, max_hypotheses: int) -> BeatTrack:
    prior, strengths = (
        (_TERNARY_PRIOR, layout.TERNARY_STRENGTHS) if is_ternary else (_SIMPLE_PRIOR, layout.SIMPLE_STRENGTHS)
    )
    tables = layout.build_tables(prior, strengths, onsets.chord_fraction)
    ticks = np.flatnonzero(tables[0] > 0.1).repeat(len(_PERIOD_SPREAD))
    periods = np.resize(period * _PERIOD_SPREAD, len(ticks))
    initial = layout.start_beam(onsets.times[0], periods, ticks, tables[0], 0.05)
    initial[:, SCORE] = 2 * np.log(tables[0, ticks]) + onsets.accents[0] * tables[1, ticks]
    initial[:, layout.REGIME] = layout.EXPRESSIVE
    beams = np.empty((2, max_hypotheses, layout.COLUMN_COUNT))
    beams[0, : len(initial)] = initial
    links = np.empty((len(onsets.times), max_hypotheses, 2), np.int32)
    steps = np.empty(len(onsets.times), np.int64)
    log_likelihood = _search_path(
        onsets.times,
        onsets.accents,
        tables,
        layout.REGIME_NOISE,
        beams,
        len(initial),
        layout.allocate_slots(),
        links,
        steps,
    )
    steps[0] = ticks[steps[0]]
    return BeatTrack(steps.cumsum() / TICKS_PER_BEAT, is_ternary, log_likelihood)


@nonallocating_kernel
def _search_path(
    times: Array,
    accents: Array,
    tables: Array,
    noise: Array,
    beams: Array,
    count: int,
    slots: Array,
    links: Array,
    steps: Array,
) -> float:
    """Return the best path's score. Fill `steps` with its first row, then its ticks between onsets."""
    for index in range(1, len(times)):
        onset = times[index], times[index] - times[index - 1], accents[index]
        count = extend_beam(beams[(index - 1) % 2][:count], onset, tables, noise, slots, beams[index % 2])
        for row in range(count):
            links[index, row, 0], links[index, row, 1] = (
                beams[index % 2, row, PARENT],
                beams[index % 2, row, STEP],
            )
    last_beam, best_row = beams[(len(times) - 1) % 2], 0
    for row in range(count):
        if last_beam[row, SCORE] > last_beam[best_row, SCORE]:
            best_row = row
    score = last_beam[best_row, SCORE]
    for index in range(len(times) - 1, 0, -1):
        best_row, steps[index] = links[index, best_row, 0], links[index, best_row, 1]
    steps[0] = best_row
    return float(score)
