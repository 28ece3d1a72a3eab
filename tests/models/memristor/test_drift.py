import numpy as np
import pytest

from benchmarks.drift import get_charge_norms, measure_distance, play_minutes
from oscmem import Instrument
from tests.support import select_notes


def create_duo(**controls):
    return Instrument("folk", voices=2, **controls)


def test_ageing_moves_the_melody_and_the_chords_and_keeps_the_key():
    distances = {}
    for plasticity in (0.0, 0.5):
        instrument = create_duo(plasticity=plasticity)
        first = play_minutes(instrument, 10)
        instrument.send("age", 6000)
        last = play_minutes(instrument, 10)
        distances[plasticity] = np.array(
            [measure_distance(first[name], last[name]) for name in ("melody", "chords")]
        )
    assert (distances[0.5] > 1.5 * distances[0.0]).all()
    pitches = np.array([note.pitch for note in select_notes(instrument.take(bars=128), 1)])
    assert np.isin((pitches - instrument.key.shift) % 12, (0, 2, 4, 5, 7, 9, 11)).mean() > 0.95


def test_ageing_moves_as_much_charge_as_playing():
    aged, played = create_duo(), create_duo()
    aged.send("age", play_minutes(played, 20)["melody"].total())
    assert get_charge_norms(aged) == pytest.approx(get_charge_norms(played), rel=0.35)


def test_ageing_moves_the_chords_under_another_melody_model():
    instrument = Instrument("folk", voices=2)
    instrument.send("voice/1/model", "gale")
    instrument.send("age", 500)
    assert instrument.engine.memory.harmony.plastic_charges.any()


def test_reset_undoes_playing_and_ageing():
    def get_pitches(instrument):
        return [note.pitch for note in select_notes(instrument.take(bars=64))]

    instrument = create_duo(plasticity=1.0)
    expected = get_pitches(instrument)
    instrument.send("age", 1000)
    instrument.send("reset")
    assert get_pitches(instrument) == expected


def test_minute_at_full_voltage_moves_more_charge_than_a_calm_one():
    calm, wild = create_duo(), create_duo(voltage=1.0)
    play_minutes(calm, 1), play_minutes(wild, 1)
    assert (np.array(get_charge_norms(wild)) > 4 * np.array(get_charge_norms(calm))).all()
