"""The copy limit: a line may not copy an n-gram of a seed's intervals, where n depends on the seeds."""

import numpy as np

from oscmem.models.memristor import grid
from oscmem.models.memristor.context import INTERVAL, INTERVAL_HISTORY_SIZE, PITCH
from oscmem.models.memristor.layers import NGRAM_HASH_MULTIPLIERS
from oscmem.models.memristor.plastic import FORBIDDEN_CURRENT
from oscmem.physics import Record, kernel_subroutine
from oscmem.storage.state import Array

# Heuristic thresholds.
LARGE_CORPUS_SEEDS = 10
_MIN_CORPUS_NOTES = 40  # A smaller corpus has no limit.
_MIN_NGRAM_SIZE = 5
_MAX_SHARING_FRACTION = 0.7  # n is the least size at which at most this fraction of seeds share an n-gram.
# A small corpus may offer no other continuation, so a copy is only discouraged.
_SMALL_CORPUS_NGRAM_SIZE, _SMALL_CORPUS_COPY_CURRENT = 10, -4.0
_INDEX_BITS = 20


def hash_ngrams(values: Array, size: int) -> Array:
    """Return the hash of the `size` values that end at each index. The first `size - 1` wrap around."""
    hashes = np.zeros(len(values), np.int64)
    for age in range(size):
        hashes += np.roll(values, age) * NGRAM_HASH_MULTIPLIERS[age]
    return hashes


def get_copy_current(melody_count: int) -> float:
    """Return the current for a pitch that would complete a seed's n-gram."""
    return FORBIDDEN_CURRENT if melody_count >= LARGE_CORPUS_SEEDS else _SMALL_CORPUS_COPY_CURRENT


def _count_sharing_melodies(hashes: Array, melody_indices: Array) -> int:
    """Return the number of melodies that have a hash in common with another melody."""
    keys = np.sort(hashes << _INDEX_BITS | melody_indices)  # Makes equal hashes adjacent.
    is_shared = (keys[1:] >> _INDEX_BITS == keys[:-1] >> _INDEX_BITS) & (keys[1:] != keys[:-1])
    index_mask = (1 << _INDEX_BITS) - 1
    return len(np.union1d(keys[1:][is_shared] & index_mask, keys[:-1][is_shared] & index_mask))


def learn_copy_limit(notes: Array, melody_count: int) -> tuple[int, Array]:
    """Return n (0 for no limit) and the sorted hashes of the interval n-grams in encoded `notes`."""
    if len(notes) < _MIN_CORPUS_NOTES:
        return 0, np.zeros(0, np.int64)
    intervals = np.diff(notes[:, grid.PITCH].astype(np.int64), prepend=0)
    melody_indices = grid.get_melody_indices(notes)
    note_indices = np.arange(len(notes)) - np.flatnonzero(notes[:, grid.IS_FIRST])[melody_indices]
    low, high = _MIN_NGRAM_SIZE, INTERVAL_HISTORY_SIZE
    if melody_count < LARGE_CORPUS_SEEDS:
        low = high = _SMALL_CORPUS_NGRAM_SIZE
    while low < high:
        size = (low + high) // 2
        is_complete = note_indices >= size
        sharing_count = _count_sharing_melodies(
            hash_ngrams(intervals, size)[is_complete], melody_indices[is_complete]
        )
        low, high = (size + 1, high) if sharing_count > _MAX_SHARING_FRACTION * melody_count else (low, size)
    hashes = np.sort(hash_ngrams(intervals, low)[note_indices >= low])
    return low, hashes[np.diff(hashes, prepend=0) != 0]


@kernel_subroutine
def _contains_hash(sorted_hashes: Array, value: int) -> bool:
    low, high = 0, len(sorted_hashes)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if sorted_hashes[middle] <= value else (low, middle)
    return high > low and sorted_hashes[low] == value


@kernel_subroutine
def completes_seed_ngram(context: Record, settings: Record, style: Record, hashes: Array, pitch: int) -> bool:
    """Return whether `pitch` completes an n-gram in `hashes`, before or after `scale_offsets` are applied."""
    features, offsets, written_hash, sounding_hash = context["features"], settings["scale_offsets"], 0, 0
    for age in range(style["ngram_size"]):
        interval = features[INTERVAL + age - 1] if age else pitch - features[PITCH]
        sounding_interval = interval + offsets[pitch % 12] - offsets[(pitch - interval) % 12]
        written_hash += interval * NGRAM_HASH_MULTIPLIERS[age]
        sounding_hash += sounding_interval * NGRAM_HASH_MULTIPLIERS[age]
        pitch -= interval
    return _contains_hash(hashes, written_hash) or (
        sounding_hash != written_hash and _contains_hash(hashes, sounding_hash)
    )
