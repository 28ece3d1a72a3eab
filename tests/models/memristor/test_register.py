import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.models.memristor.register import compute_arranged_range, compute_pitch_shares
from tests.support import parse_melody, select_notes

FREQUENCIES = np.isin(np.arange(128), np.arange(60, 80)) / 20
pitches = st.integers(1, 127)


@given(pitches, pitches, pitches, pitches, st.floats(0, 1))
def test_arranged_range_is_within_the_limits_and_rises_with_intensity(a, b, c, d, intensity):
    limits, phrase_range = range(min(a, b), max(a, b) + 1), (min(c, d), max(c, d))
    quietest, (low, high) = (
        compute_arranged_range(np.array([phrase_range]), phrase_range, FREQUENCIES, limits, each)
        for each in (0, intensity)
    )
    assert limits.start <= quietest[0] <= low <= high < limits.stop


def test_seed_with_contrasting_phrases_widens_the_rise():
    def measure_rise(outline_ranges):
        quiet, loud = (
            compute_arranged_range(np.array(outline_ranges), (0, 0), FREQUENCIES, range(58, 82), intensity)
            for intensity in (0, 1)
        )
        return loud[0] - quiet[0]

    assert measure_rise([(60, 68), (70, 78)]) > measure_rise([(60, 68), (60, 68)]) > 0


def test_pitch_shares_keep_to_the_range_and_the_seeds_pitch_classes():
    seed_shares = np.isin(np.arange(128), (60, 64, 67)) / 3
    shares = compute_pitch_shares(seed_shares, FREQUENCIES, 70, 79)
    assert shares[[72, 76, 79]].sum() == pytest.approx(1, abs=0.05)


def test_seed_in_another_mode_lends_its_form_and_the_piece_ends_on_the_voices_tonic():
    major = parse_melody("60 1 64 1 67 1 65 1 64 1 62 1 60 2 " * 4)
    minor = parse_melody("69 1 72 1 76 1 74 1 72 1 71 1 69 2 " * 8)
    assert (major.key.mode, minor.key.mode) == ("major", "minor")
    instrument = Instrument("solo", [*[major] * 9, minor])
    notes = select_notes(instrument.piece(16))
    assert instrument.engine.conductor.phrase.seed_index == 9
    assert notes[-1].pitch % 12 == 0
