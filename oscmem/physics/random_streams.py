"""SplitMix64 random streams. The state of a stream is one uint64 element of an array.

A numpy Generator is slow to pass to a kernel, and a snapshot cannot copy it as an array.
"""

import zlib
from statistics import NormalDist

import numpy as np

from oscmem.physics import kernel_subroutine, nonallocating_kernel
from oscmem.storage.state import Array

_QUANTILE_COUNT = 2048
_HALF_NORMAL_QUANTILES = np.array(
    [NormalDist().inv_cdf(0.5 + (index + 0.5) / (2 * _QUANTILE_COUNT)) for index in range(_QUANTILE_COUNT)]
)


def create_streams(random_seed: int, purpose: str, count: int = 1) -> Array:
    """Return the states of `count` streams, independent of each other and of those of any other `purpose`."""
    seed_sequence = np.random.SeedSequence([random_seed, zlib.crc32(purpose.encode())])
    return seed_sequence.generate_state(count, np.uint64)


@nonallocating_kernel
def draw_uniform(stream_states: Array, stream_index: int) -> float:
    """Advance a stream and return a uniform number in the open interval (0, 1)."""
    z = stream_states[stream_index] + np.uint64(0x9E3779B97F4A7C15)
    stream_states[stream_index] = z
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (((z ^ (z >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2.0**52


@kernel_subroutine
def draw_half_normal(stream_states: Array, stream_index: int) -> float:
    """Advance a stream and return the magnitude of a standard normal variate, from a quantile table."""
    return _HALF_NORMAL_QUANTILES[int(draw_uniform(stream_states, stream_index) * _QUANTILE_COUNT)]
