import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oscmem.models.texture.memory import HORIZON_SAMPLES, build_memory_buffer, get_buffer_indices
from oscmem.models.texture.mulaw import AMPLITUDES, COMPANDED, SILENCE_CODE, encode_mulaw


def test_buffer_indices_match_the_papers_example():
    assert list(get_buffer_indices(20, 10)) == [0, 5, 9, 12, 14, 15, 16, 17, 18, 19]


def test_longer_history_is_sampled_more_sparsely():
    assert list(get_buffer_indices(100, 10)) == [0, 39, 63, 77, 86, 92, 95, 97, 98, 99]


@given(st.integers(2, 1024), st.integers(0, 50) | st.integers(0, HORIZON_SAMPLES))
def test_buffer_spans_history_with_gaps_that_grow_with_age(slot_count, extra_count):
    indices = get_buffer_indices(slot_count + extra_count, slot_count)
    gaps = np.diff(indices)
    assert (len(indices), indices[0], indices[-1]) == (slot_count, 0, slot_count + extra_count - 1)
    assert gaps.min() >= 1 and np.diff(gaps).max(initial=0) <= 1  # Rounding may add one.


def test_buffer_is_silent_before_first_sample():
    assert list(build_memory_buffer(np.uint8([7, 9, 200]), 2, 4)) == list(
        COMPANDED[[SILENCE_CODE, SILENCE_CODE, 7, 9]]
    )


def test_ring_buffer_reaches_back_to_horizon():
    ring, position = np.zeros(HORIZON_SAMPLES + 256, np.uint8), 6 * HORIZON_SAMPLES + 5
    ring[(position - HORIZON_SAMPLES) % len(ring)], ring[(position - 1) % len(ring)] = 11, 22
    assert list(build_memory_buffer(ring, position, 128)[[0, 1, -1]]) == list(COMPANDED[[11, 0, 22]])


def test_mulaw_round_trips_codes_with_bounded_relative_error():
    assert list(encode_mulaw(AMPLITUDES)) == list(range(256))
    assert list(encode_mulaw(np.array([-9, 0, 9]))) == [0, SILENCE_CODE, 255]
    amplitudes = np.geomspace(0.03, 1, 500)
    assert np.abs(AMPLITUDES[encode_mulaw(amplitudes)] / amplitudes - 1).max() < 0.025
