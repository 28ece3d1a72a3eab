"""Quantisation of spike times to note onsets, and resampling of the supply current between them."""

import math

import numpy as np

from oscmem.models.base import StepContext
from oscmem.models.circuit.firing import Firing

MIN_INTERVAL_SECONDS = 0.09
SAMPLE_BEATS = 0.125
"""The sampling period of the signal `current`."""
_SEMIQUAVER_GRID_LIMIT_BEATS, _QUAVER_GRID_LIMIT_BEATS = 0.36, 1.1


def quantise_interval(context: StepContext, simulated_beats: float) -> float:
    """Return the beats until the next onset, for a spike that is `simulated_beats` away.

    The control `snap` interpolates from the simulated time (0) to the nearest grid line (1).
    """
    min_beats = MIN_INTERVAL_SECONDS * context.tempo / 60
    simulated_beats = max(simulated_beats, min_beats)
    grid_beats = _select_grid_beats(simulated_beats, context.metre.pulse_beats)
    beat_in_bar = context.beat - context.bar_start
    grid_index = max(
        math.floor((beat_in_bar + simulated_beats) / grid_beats + 0.5),
        math.ceil((beat_in_bar + min_beats) / grid_beats - 1e-6),
    )
    snap = context.controls["snap"]
    return float((1 - snap) * simulated_beats + snap * (grid_index * grid_beats - beat_in_bar))


def _select_grid_beats(interval_beats: float, pulse_beats: float) -> float:
    """A longer interval uses a coarser grid, so that long notes end on strong beats."""
    if interval_beats < _SEMIQUAVER_GRID_LIMIT_BEATS:
        return 0.25
    return 0.5 if interval_beats < _QUAVER_GRID_LIMIT_BEATS else pulse_beats


def resample_supply_current(firing: Firing, duration_beats: float) -> list[float]:
    """Return the mean supply current in each `SAMPLE_BEATS` of `firing`, stretched to `duration_beats`."""
    sample_count = max(1, round(duration_beats / SAMPLE_BEATS))
    integral = np.concatenate((np.zeros(firing.delay_steps + 1), firing.supply_currents.cumsum()))
    edge_steps = np.arange(sample_count + 1) * (firing.step_count / sample_count)
    integral_at_edges = np.interp(edge_steps, np.arange(len(integral)), integral)
    return (np.diff(integral_at_edges) * (sample_count / firing.step_count)).tolist()
