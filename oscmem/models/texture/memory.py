"""The decaying-resolution buffer: the whole history in a fixed number of slots.

The latest m samples are all kept, and the ages of the rest grow geometrically. For N samples in n slots:

    m     = the smallest integer >= 1 with (N/m)^(1/(n-m)) >= 1 + 1/m
    age_k = k for k <= m,   floor(m (N/m)^((k-m)/(n-m))) for m < k <= n
"""

import numpy as np

from oscmem.models.texture.mulaw import COMPANDED, SAMPLE_RATE, SILENCE_CODE
from oscmem.storage.state import Array

HORIZON_SAMPLES = 600 * SAMPLE_RATE
"""Samples older than ten minutes are discarded, so playback uses bounded memory."""


def get_buffer_indices(sample_count: int, slot_count: int) -> Array:
    """Return sample indices, oldest first. Some are negative if `sample_count` < `slot_count`."""
    ages = np.arange(1, slot_count + 1)
    if sample_count > slot_count:
        candidates = ages[:-1]
        is_sparse_enough = (sample_count / candidates) ** (
            1 / (slot_count - candidates)
        ) >= 1 + 1 / candidates
        dense_count = candidates[is_sparse_enough.argmax()]
        exponents = (ages[dense_count:] - dense_count) / (slot_count - dense_count)
        ages[dense_count:] = np.floor(dense_count * (sample_count / dense_count) ** exponents + 1e-9)
        ages[-1] = sample_count
    return sample_count - ages[::-1]


def build_memory_buffer(codes: Array, position: int, slot_count: int) -> Array:
    """Return the companded buffer before `position`. `codes` may be a ring of `HORIZON_SAMPLES` or more."""
    history_length = min(position, HORIZON_SAMPLES)
    indices = position - history_length + get_buffer_indices(history_length, slot_count)
    return COMPANDED[np.where(indices < 0, SILENCE_CODE, codes.take(indices, mode="wrap"))]
