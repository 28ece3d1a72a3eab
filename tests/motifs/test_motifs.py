"""Motif search and its permutation test."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.motifs import find_hooks, find_motifs
from oscmem.motifs.significance import shuffle_transitions
from tests.motifs.synthetic import (
    MOTIF_BEATS,
    MOTIF_PITCHES,
    make_melody,
    matches_planted_motif,
    plant_motif,
    shuffle_notes,
)

PITCH_LISTS = st.lists(st.lists(st.integers(60, 63), min_size=1, max_size=60), min_size=1, max_size=4)


@pytest.mark.parametrize("is_isochronous", [False, True])
def test_planted_motif_is_found_in_every_transposition(is_isochronous):
    (hook,) = find_hooks([plant_motif(np.random.default_rng(0), is_isochronous=is_isochronous)])
    assert matches_planted_motif(hook.motif)
    assert hook.motif.places == ((0, 30), (0, 67), (0, 104), (0, 141))
    assert hook.by_chance < 4


def test_motif_matches_at_half_speed():
    best = find_motifs([plant_motif(np.random.default_rng(1), time_scales=(1, 2))])[0]
    assert (best.pitches, best.durations, len(best.places)) == (tuple(MOTIF_PITCHES), tuple(MOTIF_BEATS), 4)


def test_hook_is_found_across_melodies():
    rng = np.random.default_rng(2)
    hook = find_hooks([plant_motif(rng, transpositions=[shift]) for shift in range(6)])[0]
    assert hook.motif.places == tuple((tune, 30) for tune in range(6))


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_notes_have_no_hook(seed):
    rng = np.random.default_rng(seed)
    assert find_hooks([shuffle_notes(plant_motif(rng), rng)]) == []


def test_first_order_loop_is_motif_but_not_hook():
    loop = make_melody([60, 62, 64, 67] * 8)
    assert find_motifs([loop])[0].pitches == (60, 62, 64, 67)
    assert find_hooks([loop]) == []


def test_markov_odds_equal_product_of_transition_probabilities():
    tune = plant_motif(np.random.default_rng(0))
    hook = find_hooks([tune])[0]
    transition_counts, source_counts = Counter(pairwise(tune.pitches)), Counter(tune.pitches[:-1])
    assert hook.markov_odds == pytest.approx(
        np.prod([transition_counts[pair] / source_counts[pair[0]] for pair in pairwise(hook.motif.pitches)])
    )


@pytest.mark.parametrize("pitches", [[60], [60, 62], [60] * 50])
def test_short_or_constant_melody_has_no_motif(pitches):
    tune = make_melody(pitches)
    assert find_motifs([tune]) == find_hooks([tune]) == find_motifs([]) == []


@given(PITCH_LISTS)
def test_occurrences_lie_in_one_melody_and_match_intervals(pitch_lists):
    for motif in find_motifs([make_melody(pitches) for pitches in pitch_lists]):
        assert len(motif.places) > 1
        for tune, start in motif.places:
            occurrence = pitch_lists[tune][start : start + len(motif.pitches)]
            assert np.diff(occurrence).tolist() == np.diff(motif.pitches).tolist()


@given(PITCH_LISTS)
def test_shuffle_preserves_transitions_of_each_melody(pitch_lists):
    symbols = np.concatenate(pitch_lists)
    tune = np.repeat(np.arange(len(pitch_lists)), [len(pitches) for pitches in pitch_lists])
    permuted = symbols[shuffle_transitions(symbols, tune, np.random.default_rng(0))]
    for index, pitches in enumerate(pitch_lists):
        assert Counter(pairwise(permuted[tune == index])) == Counter(pairwise(pitches))
