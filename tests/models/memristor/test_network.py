from itertools import pairwise

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument, Melody
from oscmem.models.memristor import MemristorModel, layers, learning
from oscmem.models.memristor.context import CONTEXT
from oscmem.models.memristor.crossbar import JUNCTION, VOLATILE_TABLE_SIZE, leak_charge
from oscmem.models.memristor.generation import generate_note
from oscmem.models.memristor.grid import TICKS_PER_BEAT, encode_melodies
from oscmem.models.memristor.network import RANDOM_STREAM, charge_memory, sample_column
from oscmem.models.memristor.themes import MAX_THEMES
from tests.models.memristor.driver import (
    create_context,
    create_crotchets,
    create_model,
    generate_phrase,
    generate_phrases,
    generate_pitches,
    generate_until,
    read_style,
    seed_model,
)
from tests.support import parse_melody, select_notes


@numba.njit
def sample_columns(currents, streams, count):
    return [sample_column(currents, streams[0], 0, len(currents), 1.0) for _ in range(count)]


def get_interval_ngrams(pitches, size):
    intervals = np.diff(pitches).tolist()
    return {tuple(intervals[start : start + size]) for start in range(len(intervals) - size + 1)}


def test_no_rhythm_layer_reads_the_ioi_that_it_predicts():
    rhythm_layers = layers.LAYERS[layers.LAYER_BOUNDS[layers.RHYTHM_NETWORK, 0] :]
    features = {feature for _, row in rhythm_layers for feature in row}
    assert not [
        name for name in features if name.startswith(("current_ioi", "ending_distance", "lag_ioi_match"))
    ]


def test_columns_are_sampled_in_proportion_to_the_exponential_of_their_current():
    probabilities = np.array([0.5, 0.05, 0.3, 0.15])
    columns = sample_columns(np.log(probabilities).astype(np.float32), np.zeros(1, RANDOM_STREAM), 5000)
    assert np.bincount(columns) / len(columns) == pytest.approx(probabilities, abs=0.02)


def test_next_pitch_follows_the_odds_of_the_network_view():
    model, context = seed_model([create_crotchets([60, 62, 60, 64, 60, 67] * 2)]), create_context(memory=0.0)
    generate_until(model, context, 5)
    network, view, pitches = model.voices[0].network, model.get_network_view(context, "pitch"), []
    saved_states, saved_volatile = network.states.copy(), network.volatile.copy()
    for random_state in range(1000):
        network.states[:], network.volatile[:], network.random_state[0] = (
            saved_states,
            saved_volatile,
            random_state,
        )
        pitches.append(generate_note(*network.kernel_arrays, 5 * TICKS_PER_BEAT, 0.5, 0.0)[0])
    assert view.odds.sum() == pytest.approx(1) and view.odds.max() < 0.95
    assert [pitches.count(label) / len(pitches) for label in view.labels] == pytest.approx(
        view.odds, abs=0.05
    )


@given(st.lists(st.integers(0, 127), min_size=1, max_size=60), st.floats(0, 1))
def test_junction_count_matches_the_table_after_charging_and_leaking(pitches, retention):
    table, notes = np.zeros(VOLATILE_TABLE_SIZE, JUNCTION), encode_melodies(create_crotchets(pitches))
    charged_count = charge_memory(np.zeros(1, CONTEXT), table, notes, layers.VOLATILE_MEMORY, 0)
    assert charged_count == np.count_nonzero(table["tag"]) > 0
    assert leak_charge(table, retention) == np.count_nonzero(table["tag"]) <= charged_count


def test_model_plays_when_the_slow_memory_is_full(monkeypatch):
    monkeypatch.setattr(learning, "MAX_SLOW_TABLE_SIZE", 4096)
    style = MemristorModel.learn_melodies([*read_style("folk"), *read_style("jazz")])
    assert np.count_nonzero(style["slow_junctions"]["tag"]) < len(style["slow_junctions"]) == 4096
    assert len(set(generate_pitches(MemristorModel(style, None, 1), create_context(), 4))) > 6


def test_volatile_memory_and_themes_stay_bounded_in_an_endless_chorus():
    model, context = create_model("jazz"), create_context(voltage=1.0)
    for index in range(300):
        generate_phrase(model, context, f"{chr(65 + index % 26)}{index}")
        assert np.count_nonzero(model.voices[0].network.volatile["tag"]) < VOLATILE_TABLE_SIZE
    assert len(model.voices[0].themes.keys) == MAX_THEMES


@pytest.mark.parametrize("seed_count", [1, 3, None])
def test_unobserved_transitions_are_rare_until_the_voltage_rises(seed_count):
    seeds = read_style("folk")[:seed_count]
    observed = {pair for seed in seeds for pair in pairwise((seed.pitches - seed.key.shift).tolist())}

    def measure_unobserved_share(voltage):
        pitches = generate_pitches(seed_model(seeds), create_context(voltage=voltage), 60)
        return np.mean([pair not in observed for pair in pairwise(pitches)])

    assert (
        measure_unobserved_share(0.5) < 0.02 < measure_unobserved_share(0.8) < measure_unobserved_share(1.0)
    )


@pytest.mark.parametrize("text", ["60 1 62 1 64 1", "67 1", "60 .5 63 .5 67 1 70 .5 67 .5 63 1"])
def test_short_seed_yields_exactly_its_own_pitches(text):
    seed, context = parse_melody(text), create_context()
    context.key = seed.key
    assert set(generate_pitches(seed_model([seed]), context, 16)) == set(seed.pitches.tolist())


@pytest.mark.parametrize("controls", [{}, {"key": "E minor"}, {"key": "Ab dorian"}, {"scale": "pentatonic"}])
def test_sounding_notes_copy_no_ngram_of_a_large_corpus(controls):
    seeds = [*read_style("folk"), *read_style("chorale")]
    size = int(MemristorModel.learn_melodies(seeds)["statistics"]["ngram_size"][0])
    notes = select_notes(Instrument("solo", seeds, low=24, high=108, **controls).take(notes=3000))
    seed_ngrams = set().union(*(get_interval_ngrams(seed.pitches, size) for seed in seeds))
    assert 0 < size < min(map(len, seeds)) / 2
    assert not get_interval_ngrams([note.pitch for note in notes], size) & seed_ngrams


def test_morph_endpoints_play_like_the_unmorphed_styles():
    def generate_at(model, morph):
        return generate_phrases(model, create_context(morph_pitch=morph, morph_rhythm=morph), 8)

    assert generate_at(create_model("folk", "jazz"), 0.0) == generate_at(create_model("folk"), 0.0)
    assert generate_at(create_model("folk", "jazz"), 1.0) == generate_at(create_model("jazz"), 0.0)


@pytest.mark.parametrize("morph", [0.0, 0.3, 0.7, 1.0])
def test_pitch_morph_sets_the_share_of_the_second_style_and_leaves_the_rhythm(morph):
    high_quavers = Melody(np.arange(4) / 2, np.full(4, 0.5), np.array([79, 81, 84, 81]))
    styles = [
        MemristorModel.learn_melodies([seed]) for seed in (create_crotchets([60, 62, 64, 62]), high_quavers)
    ]
    phrases = generate_phrases(MemristorModel(*styles, 1), create_context(morph_pitch=morph), 12)
    notes = [note for phrase in phrases for note in phrase]
    assert np.mean([note.pitch > 70 for note in notes]) == pytest.approx(morph, abs=0.1)
    assert {note.length for note in notes} == {1.0}
