import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.controls import get_default_controls
from oscmem.events import ChordChange
from oscmem.models import StepContext
from oscmem.models.lstm import BUNDLED_MODEL_PATH, LstmModel, blues, generate_melodies, load_learned_arrays
from oscmem.models.lstm.trained import TrainedLstm
from oscmem.music import Key
from oscmem.storage.state import capture_state, restore_state
from tests.models.lstm import metrics
from tests.support import parse_melody, select_notes

LEARNED = load_learned_arrays(BUNDLED_MODEL_PATH)
FORM = [blues.LAYOUT.chords[index] for index in blues.PROGRESSION]
CHORUSES = generate_melodies(LEARNED, 20)


def make_model():
    return LstmModel(LEARNED, None, 1)


def make_context(voltage, **fields):
    return StepContext(controls=get_default_controls() | {"voltage": voltage}, **fields)


def take_steps(model, context, count):
    steps = []
    for _ in range(count):
        steps.append(model.generate_step(context))
        context.beat += steps[-1].wait_beats
    return steps


def test_training_set_has_4096_distinct_choruses():
    assert np.unique(blues.enumerate_choruses(), axis=0).shape == (4096, 96)


def test_bundled_model_keeps_form_where_markov_chain_fails():
    assert blues.count_chord_errors(TrainedLstm.read_file(BUNDLED_MODEL_PATH), 100) == 0
    assert metrics.count_correct_markov_choruses(100, np.random.default_rng(1)) == 0


def test_melodies_fit_chords_better_than_random_walk_and_are_not_copies():
    choruses = metrics.encode_choruses(CHORUSES)
    baseline_fit = metrics.measure_random_walk_fit(50, np.random.default_rng(1))
    assert metrics.measure_chord_fit(choruses) > 0.15 + baseline_fit
    assert not metrics.find_copied_bars(choruses).all(axis=1).any()


def test_higher_voltage_gives_more_notes_and_fewer_chord_notes():
    low_voltage, high_voltage = (
        [
            pitch % 12 in step.chord.pitch_classes
            for step in take_steps(make_model(), make_context(voltage), 960)
            for pitch in step.pitches
        ]
        for voltage in (0.15, 1.0)
    )
    assert len(low_voltage) < 0.8 * len(high_voltage)
    assert np.mean(low_voltage) > np.mean(high_voltage) + 0.05


@given(st.lists(st.integers(0, 2000), min_size=1, max_size=4), st.integers(0, 11), st.floats(0.01, 1))
def test_form_follows_position_after_any_jump_in_any_key(start_slices, tonic, voltage):
    model, context = make_model(), make_context(voltage, key=Key(tonic, "minor"), low=50, high=62)
    for start_slice in start_slices:
        context.beat = start_slice / 2
        for slice_index, step in enumerate(take_steps(model, context, 20), start_slice):
            assert step.chord == FORM[slice_index % 96].transpose_by(tonic)
            assert all(50 <= pitch <= 62 for pitch in step.pitches)


def test_off_grid_step_rests_until_next_slice():
    step = make_model().generate_step(StepContext(beat=1.125))
    assert (step.notes, step.wait_beats) == ((), 0.375)


def test_restored_model_continues_exactly():
    model, context = make_model(), StepContext()
    take_steps(model, context, 37)
    restored, restored_context = restore_state(make_model(), capture_state(model)), replace(context)
    assert take_steps(restored, restored_context, 200) == take_steps(model, context, 200)


def test_generated_chorus_has_lower_surprise_than_its_retrograde():
    chorus = CHORUSES[0]
    forward_bits, _ = make_model().compute_surprise(chorus)
    retrograde_bits, _ = make_model().compute_surprise(replace(chorus, pitches=chorus.pitches[::-1]))
    assert len(forward_bits) == len(chorus) and forward_bits.mean() < 0.5 * retrograde_bits.mean()


def test_surprise_is_finite_for_notes_outside_grid_and_range():
    bits = np.array(make_model().compute_surprise(parse_melody("20 .0625 20 .0625 120 .25 61 40 61 1")))
    assert bits.shape == (2, 5) and np.isfinite(bits).all() and bits.min() >= 0


@pytest.mark.parametrize("preset", ["blues", "blues-solo"])
def test_band_follows_lstm_chords_and_ends_on_tonic_chord(preset):
    events = Instrument(preset=preset).piece(bars=24)
    changes = [(event.beat, event.symbol) for event in events if type(event) is ChordChange]
    expected = [(i / 2, str(FORM[i % 96])) for i in range(184) if FORM[i % 96] != FORM[i % 96 - 1]]
    assert changes == [*expected, (92, "C7")]
    assert all(select_notes(events, voice) for voice in (1, 2, 3))


def test_lstm_file_seeds_memristor_network():
    notes = select_notes(Instrument(preset="gale", seeds=["lstm-blues"]).take(notes=100))
    assert {note.pitch for note in notes} <= set(range(60, 73))


def test_playback_does_not_import_jax():
    script = (
        "import sys, oscmem.models.lstm as lstm; lstm.LstmModel.load_trained(lstm.BUNDLED_MODEL_PATH); "
        "print('jax' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
