"""The memristor model on numpy arrays, for networks that are read too rarely to need their own kernel."""

from typing import Any

import numpy as np

from oscmem.physics.memristor import G_OFF, OFF_RATIO, compute_weight
from oscmem.physics.random_streams import draw_uniform
from oscmem.storage.state import Array

FULL_STRENGTH_CHARGE = 0.9
"""The charge of a junction of strength 1. It is below 1 so that feedback can still increase it."""
_FULL_STRENGTH_WEIGHT = compute_weight(FULL_STRENGTH_CHARGE)


def invert_conductance(conductances: Any) -> Any:
    """Return the charges at which junctions have `conductances`, a number or an array."""
    return (OFF_RATIO - 1 / conductances) / (OFF_RATIO - 1)


def program_charges(strengths: Array) -> Array:
    """Return the charges at which junctions have `strengths`, each from 0 to 1."""
    return invert_conductance(G_OFF + strengths * _FULL_STRENGTH_WEIGHT)


def read_strengths(charges: Array) -> Array:
    """Return the conductance above the off state, as a fraction of that at `FULL_STRENGTH_CHARGE`."""
    return compute_weight(np.minimum(np.maximum(charges, 0.0), 1.0)) / _FULL_STRENGTH_WEIGHT


def normalise_conductance(charges: Array) -> Array:
    """Return the conductance at `charges`, scaled for display so that off is 0 and fully on is 1."""
    return read_strengths(charges) * _FULL_STRENGTH_WEIGHT / (1 - G_OFF)


def sample_index(weights: Array, stream_states: Array, stream_index: int) -> int:
    """Draw an index into `weights`, with probability proportional to its non-negative weight."""
    cumulative = weights.cumsum()
    threshold = draw_uniform(stream_states, stream_index) * cumulative[-1]
    return min(len(weights) - 1, int(cumulative.searchsorted(threshold)))
