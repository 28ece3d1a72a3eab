"""A beam search over a player's rhythm and tempo, one onset at a time, for files and for live input.

A hypothesis places the latest onset on a tick of the beat, and has a Kalman filter of that tick's time and of
the beat period. An onset at `time` extends it by n ticks with the log likelihood

    log P(n | tick, usage) + log p(time | n, regime) + log P(regime | previous regime) + accent * strength

- Rhythm. Each tick has an onset with a probability that mixes a fixed prior with the hypothesis's own recent
  usage. Repeating the last interval is likelier, and a syncopation less likely.
- Timing. The noise switches between a steady, an expressive and a free regime. The period is drawn to a
  slowly moving base period, and may return to it at once after a free passage (a tempo).
- An onset may instead be an ornament, which advances nothing. The best hypothesis may also restart on any
  tick, which covers a pause and lets the search recover from a wrong phase.

Of the extensions that share a tick, a regime and a period, only the likeliest is kept.
"""

import math

import numpy as np

from oscmem.analysis.rhythm.beam_layout import (
    BASE_PERIOD,
    COVARIANCE,
    EXPRESSIVE,
    FREE,
    LAST_STEP,
    LISTED_SLOT,
    PARENT,
    PERIOD,
    PERIOD_BIN_COUNT,
    PERIOD_VARIANCE,
    RANK,
    REGIME,
    SCORE,
    SLIP,
    STEP,
    TICK,
    TICKS_PER_BEAT,
    TIME,
    TIME_VARIANCE,
    USAGE,
)
from oscmem.physics import kernel_subroutine, nonallocating_kernel
from oscmem.storage.state import Array

_REGIME_LOG_TRANSITIONS = np.log([[0.992, 0.006, 0.002], [0.01, 0.96, 0.03], [0.02, 0.23, 0.75]])
_REPEAT_PROBABILITY = 0.25
_USAGE_WEIGHT, _USAGE_RATE = 0.75, 0.15
_BASE_SECONDS, _BASE_LOG_DEVIATION = 50.0, 0.2
_ORNAMENT_SECONDS, _ORNAMENT_LOG_RATE, _STRAY_LOG_RATE = 0.11, -1.0, -5.5
_SLIP_LOG_RATE, _PAUSE_LOG_RATE, _PAUSE_SECONDS = -11.5, -5.5, 0.25
_PRUNING_LOG_RATIO, _PRUNING_PER_HYPOTHESIS = 17.0, 0.55
"""How far below the best a score is kept. A small beam has no room for the unlikely ones."""
_MAX_LOG_DENSITY = 3.0
_BEST_OF_TICK_FACTOR = 0.4
_PERIOD_BIN_WIDTH = 0.08


@nonallocating_kernel
def extend_beam(
    beam: Array, onset: tuple[float, float, float], tables: Array, noise: Array, slots: Array, result: Array
) -> int:
    """Write the best extensions of `beam` to the first rows of `result`, and return their count.

    `onset` is its time, the seconds since the previous one, and its accent in log odds of a beat. `tables`
    has three rows by tick: the prior probability of an onset, the metric strength, and the cost of a
    syncopation. `noise` is like `REGIME_NOISE`.
    """
    time, interval, accent = onset
    best_row = 0
    for slot in range(len(slots)):
        slots[slot, SCORE] = -np.inf
    for row in range(len(beam)):
        if beam[row, SCORE] > beam[best_row, SCORE]:
            best_row = row
    margin = min(_PRUNING_LOG_RATIO, _PRUNING_PER_HYPOTHESIS * len(result))
    best_score = _add_restarts(beam, best_row, time, accent, tables, slots)
    for index in range(len(beam)):
        row = (best_row + index) % len(beam)
        best_score = max(best_score, _add_ornament(beam, row, interval, slots))
        best_score = max(
            best_score, _add_steps(beam, row, time, accent, tables, noise, slots, best_score - margin)
        )
    return _collect_slots(beam, slots, _rank_slots(slots, best_score, margin), margin, result)


@kernel_subroutine
def _get_slot(tick: int, kind: int, period: float) -> int:
    return (tick * 4 + kind) * PERIOD_BIN_COUNT + int(
        math.log(period) / _PERIOD_BIN_WIDTH + 400
    ) % PERIOD_BIN_COUNT


@kernel_subroutine
def _add_ornament(beam: Array, row: int, interval: float, slots: Array) -> float:
    """Explain the onset as an ornament, and return that score."""
    score = beam[row, SCORE] + (_ORNAMENT_LOG_RATE if interval < _ORNAMENT_SECONDS else _STRAY_LOG_RATE)
    slot = _get_slot(int(beam[row, TICK]), FREE + 1, beam[row, PERIOD])
    if score > slots[slot, SCORE]:
        for column in range(USAGE):
            slots[slot, column] = beam[row, column]
        slots[slot, SCORE], slots[slot, PARENT], slots[slot, STEP], slots[slot, SLIP] = score, row, 0, 0
    return float(score)


@kernel_subroutine
def _add_restarts(beam: Array, row: int, time: float, accent: float, tables: Array, slots: Array) -> float:
    """Restart on each usual tick at the base period. Return the score of a restart on the beat."""
    period, start_tick = beam[row, BASE_PERIOD], int(beam[row, TICK])
    expected_step = int((time - beam[row, TIME]) / period * TICKS_PER_BEAT)
    usual_step, smallest_error = 0, np.inf
    for step in range(max(1, expected_step - 5), expected_step + 6):
        error = abs(step - expected_step - 0.5) - 4 * beam[row, USAGE + (start_tick + step) % TICKS_PER_BEAT]
        if error < smallest_error:
            usual_step, smallest_error = step, error
    is_pause = time - beam[row, TIME] > 1.3 * beam[row, LAST_STEP] / TICKS_PER_BEAT * period + _PAUSE_SECONDS
    score = beam[row, SCORE] + (_PAUSE_LOG_RATE if is_pause or beam[row, REGIME] == FREE else _SLIP_LOG_RATE)
    for tick in range(TICKS_PER_BEAT):
        if beam[row, USAGE + tick] < 0.1 and tick:
            continue
        step = (tick - start_tick - 1) % TICKS_PER_BEAT + 1
        step += max(0, expected_step + TICKS_PER_BEAT // 4 - step) // TICKS_PER_BEAT * TICKS_PER_BEAT
        slot = _get_slot(tick, EXPRESSIVE, period)
        slots[slot, SCORE] = score + (accent + 1) * tables[1, tick] - 1
        slots[slot, TICK], slots[slot, REGIME], slots[slot, PARENT] = tick, EXPRESSIVE, row
        slots[slot, STEP], slots[slot, LAST_STEP] = step, beam[row, LAST_STEP]
        slots[slot, SLIP] = 0 if is_pause else step - usual_step
        slots[slot, TIME], slots[slot, PERIOD], slots[slot, BASE_PERIOD] = time, period, period
        slots[slot, TIME_VARIANCE], slots[slot, COVARIANCE] = 0.02**2, 0.0
        slots[slot, PERIOD_VARIANCE] = (0.06 * period) ** 2
    return float(score)


@kernel_subroutine
def _add_steps(
    beam: Array, row: int, time: float, accent: float, tables: Array, noise: Array, slots: Array, floor: float
) -> float:
    """Extend by each plausible number of ticks. Skip scores below `floor`, and return the best."""
    start_tick, elapsed = int(beam[row, TICK]), time - beam[row, TIME]
    expected_step = elapsed / beam[row, PERIOD] * TICKS_PER_BEAT
    radius = min(TICKS_PER_BEAT, 0.45 * expected_step + 0.06 / beam[row, PERIOD] * TICKS_PER_BEAT)
    tempo_cost = (math.log(beam[row, PERIOD] / beam[row, BASE_PERIOD]) / _BASE_LOG_DEVIATION) ** 2 / 2
    score = beam[row, SCORE] - tempo_cost * min(elapsed, 1.0)
    silence, skipped_strength, best_score = 1.0, 0.0, -np.inf
    for step in range(max(1, int(expected_step) - 3 * TICKS_PER_BEAT), int(expected_step + radius) + 2):
        tick = (start_tick + step) % TICKS_PER_BEAT
        if tables[0, tick] == 0:
            continue
        hazard = tables[0, tick] + _USAGE_WEIGHT * (beam[row, USAGE + tick] - tables[0, tick])
        if step >= expected_step - radius:
            probability = (1 - _REPEAT_PROBABILITY) * hazard * (silence + 0.004)
            if step == beam[row, LAST_STEP]:
                probability += _REPEAT_PROBABILITY * min(1.0, 0.15 + 10 * hazard)
            syncopation = max(0.0, skipped_strength - tables[1, start_tick]) * tables[2, start_tick]
            total = score + math.log(probability) + accent * tables[1, tick] - syncopation
            for regime in range(FREE + 1):
                best_score = max(
                    best_score, _add_step(beam, row, step, regime, time, total, noise, slots, floor)
                )
        silence *= 1 - hazard * (1.0 if step <= TICKS_PER_BEAT // 2 else 0.5)
        skipped_strength = max(skipped_strength, tables[1, tick])
    return best_score


@kernel_subroutine
def _add_step(
    beam: Array,
    row: int,
    step: int,
    regime: int,
    time: float,
    score: float,
    noise: Array,
    slots: Array,
    floor: float,
) -> float:
    """Run one Kalman step, and keep the result if it is the best in its slot. Return its score."""
    score += _REGIME_LOG_TRANSITIONS[int(beam[row, REGIME]), regime]
    if score + _MAX_LOG_DENSITY < floor:
        return -np.inf
    period, base_period, beats = beam[row, PERIOD], beam[row, BASE_PERIOD], step / TICKS_PER_BEAT
    covariance, period_variance = beam[row, COVARIANCE], beam[row, PERIOD_VARIANCE]
    if beam[row, REGIME] == FREE and regime != FREE:
        period, covariance, period_variance = (period + 2 * base_period) / 3, 0.0, (0.07 * period) ** 2
    seconds = beats * period
    drift = (noise[regime, 2] * period) ** 2 * seconds
    time_variance = beam[row, TIME_VARIANCE] + noise[regime, 1] ** 2 * seconds
    time_variance += beats * (2 * covariance + beats * (period_variance + drift / 3))
    covariance += beats * (period_variance + drift / 2)
    variance, error = time_variance + noise[regime, 0] ** 2, time - beam[row, TIME] - seconds
    score -= error * error / variance / 2
    if score + _MAX_LOG_DENSITY < floor:
        return -np.inf
    score -= math.log(math.tau * variance) / 2
    period = min(max(period + error * covariance / variance, 0.6 * base_period), 1.8 * base_period)
    tick = (int(beam[row, TICK]) + step) % TICKS_PER_BEAT
    slot = _get_slot(tick, regime, period)
    if score > slots[slot, SCORE]:
        remainder = 1 - time_variance / variance
        slots[slot, SCORE], slots[slot, TICK], slots[slot, REGIME], slots[slot, SLIP] = score, tick, regime, 0
        slots[slot, PARENT], slots[slot, STEP], slots[slot, LAST_STEP] = row, step, step
        slots[slot, TIME], slots[slot, PERIOD] = time - error * remainder, period
        slots[slot, BASE_PERIOD] = base_period + (period - base_period) * min(seconds, 2.0) / _BASE_SECONDS
        slots[slot, TIME_VARIANCE], slots[slot, COVARIANCE] = (
            time_variance * remainder,
            covariance * remainder,
        )
        slots[slot, PERIOD_VARIANCE] = period_variance + drift - covariance * covariance / variance
    return score


@kernel_subroutine
def _rank_slots(slots: Array, best_score: float, margin: float) -> int:
    """List the slots within `margin` of `best_score` in the columns LISTED_SLOT and RANK. Return the count.

    The best slot of each tick is ranked as if it were much likelier, so that every phase stays in the beam.
    """
    count, slots_per_tick = 0, len(slots) // TICKS_PER_BEAT
    for first_slot in range(0, len(slots), slots_per_tick):
        best_entry = count
        for slot in range(first_slot, first_slot + slots_per_tick):
            if slots[slot, SCORE] > best_score - margin:
                slots[count, LISTED_SLOT] = slot
                slots[count, RANK] = slots[slot, SCORE] - best_score
                if slots[count, RANK] > slots[best_entry, RANK]:
                    best_entry = count
                count += 1
        if best_entry < count:
            slots[best_entry, RANK] *= _BEST_OF_TICK_FACTOR
    return count


@kernel_subroutine
def _collect_slots(beam: Array, slots: Array, entry_count: int, margin: float, result: Array) -> int:
    """Copy the best listed slots that fit in `result`, and update their usage of the passed ticks."""
    count = entry_count
    while count > len(result) and margin > 0.1:
        margin, count = 0.85 * margin, 0
        for entry in range(entry_count):
            count += slots[entry, RANK] > -margin
    count = 0
    for entry in range(entry_count):
        if slots[entry, RANK] <= -margin or count == len(result):
            continue
        slot = int(slots[entry, LISTED_SLOT])
        parent, end_tick, slip = int(slots[slot, PARENT]), int(slots[slot, TICK]), int(slots[slot, SLIP])
        for column in range(USAGE):
            result[count, column] = slots[slot, column]
        for tick in range(TICKS_PER_BEAT):
            result[count, USAGE + ((tick + slip) % TICKS_PER_BEAT if slip else tick)] = beam[
                parent, USAGE + tick
            ]
        for distance in range(min(int(slots[slot, STEP]) - slip, TICKS_PER_BEAT)):
            column = USAGE + (end_tick - distance) % TICKS_PER_BEAT
            result[count, column] += _USAGE_RATE * ((distance == 0) - result[count, column])
        count += 1
    return count
