import numpy as np
import pytest

from oscmem import Melody
from oscmem.music import Key
from tests.models.memristor.driver import create_crotchets, create_model, read_style, seed_model


def compute_pitch_bits(model, pitches):
    return model.compute_surprise(create_crotchets(pitches))[0]


def test_prediction_uses_more_than_the_previous_note():
    seeds = [[60, 64, 62, 67, 64, 65, 69] * 2, [67, 64, 65, 69, 60, 64, 62] * 2]
    model = seed_model([*map(create_crotchets, seeds)])
    seeded_bits, unseeded_bits = (compute_pitch_bits(model, [60, 64, last])[-1] for last in (62, 65))
    assert seeded_bits < unseeded_bits - 0.5


def test_repeated_theme_costs_fewer_bits():
    theme = [60, 63, 61, 68, 66, 59, 70, 62, 65, 57, 64, 71, 58, 67, 69, 56]
    bits = compute_pitch_bits(create_model(), theme * 2)
    assert bits[20:].mean() < bits[4:16].mean() / 8


def test_held_out_tune_is_predicted_best_by_its_own_style():
    models = {style: seed_model(read_style(style)[1:]) for style in ("folk", "jazz")}
    for style in models:
        bits = {
            name: model.compute_surprise(read_style(style)[0])[0].mean() for name, model in models.items()
        }
        assert min(bits, key=bits.get) == style


def test_pitch_bits_do_not_depend_on_later_pitches():
    opening, model = [60, 62, 64, 65, 67, 64], create_model()
    first, second = (compute_pitch_bits(model, opening + ending) for ending in ([62, 60, 59], [80, 41, 77]))
    assert first[:6].tolist() == second[:6].tolist()


def test_pitch_probabilities_sum_to_one():
    model = create_model()
    total = sum(2 ** -compute_pitch_bits(model, [60, 62, 64, 65, 67, 64, pitch])[-1] for pitch in range(128))
    assert total == pytest.approx(1)


def test_bits_are_invariant_under_transposition():
    pitches, model = np.array([60, 62, 64, 65, 67, 64, 60]), create_model()
    in_d_major = Melody(np.arange(7.0), np.ones(7), pitches + 2, Key(2))
    assert model.compute_surprise(in_d_major)[0].tolist() == compute_pitch_bits(model, pitches).tolist()


def test_bits_stay_finite_when_the_volatile_memory_fills():
    pitches = np.random.default_rng(0).integers(40, 90, 3000)
    assert np.isfinite(create_model().compute_surprise(create_crotchets(pitches))).all()
