from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.controls import CONTROLS
from oscmem.errors import OscmemError
from oscmem.models.oscillator import OscillatorModel
from oscmem.music import Chord, Key
from oscmem.storage.state import capture_state, restore_state
from tests.models.oscillator.helpers import (
    OscillatorDriver,
    measure_chain_periods,
    measure_longest_interval,
    measure_pair_correlations,
    measure_period,
)
from tests.support import select_notes


def generate_notes(**controls):
    """Return 32 beats of one voice, as (beat, pitch, length)."""
    return OscillatorDriver({}, **controls).run_beats(32)[1][0]


def generate_pitches(**controls):
    return get_pitches(generate_notes(**controls))


def get_pitches(notes):
    return [pitch for _, pitch, _ in notes]


@pytest.mark.parametrize("period_ratio", [1.0, 1.05])
def test_weight_sign_selects_antiphase_or_in_phase(period_ratio):
    negative, positive = measure_pair_correlations(period_ratio)
    assert negative < -0.9 and positive > 0.9


def test_chain_entrains_to_input_and_recovers_its_period():
    assert measure_chain_periods(5.0) == pytest.approx(np.repeat([[4], [5], [4]], 4, axis=1), abs=0.005)


def test_slow_strong_input_clamps_pitch():
    assert measure_longest_interval(0) < 0.5 and measure_longest_interval(0.8) > 16


def test_streamed_input_entrains_node():
    driver, outputs = OscillatorDriver({}, division=4), []
    for beat in range(120):
        driver.set_controls(input=0.4 * np.sin(2 * np.pi * beat / 5))
        outputs += list(driver.run_beats(1)[0][0])
    assert measure_period(np.array(outputs[160:]), 4) == pytest.approx(5, abs=0.01)


def test_change_trigger_ties_repeated_pitches():
    notes = generate_notes(bias=0.3)
    assert len({length for _, _, length in notes}) > 1
    for (beat, pitch, length), (next_beat, next_pitch, _) in pairwise(notes):
        assert pitch != next_pitch and beat + length == next_beat


def test_clamped_node_is_silent_or_repeats_according_to_trigger():
    assert generate_notes(input=0.6)[-1][0] < 8
    pitches = generate_pitches(input=0.6, trigger="step", division=1)[8:]
    assert len(pitches) == 24 and len(set(pitches)) == 1


def test_minimum_trigger_plays_lowest_pitch_once_per_cycle():
    notes = generate_notes(trigger="minimum")
    assert np.diff([beat for beat, _, _ in notes]) == pytest.approx([4] * 7)
    assert set(get_pitches(notes)) == {min(generate_pitches())}


def test_bias_widens_pitch_range():
    narrow, medium, wide = (np.ptp(generate_pitches(bias=bias)) for bias in (0.2, 0.6, 1.0))
    assert narrow < medium < wide


def test_voltage_increases_note_count():
    counts = [len(generate_notes(voltage=voltage, bias=0.6, division=2)) for voltage in (0.05, 0.2, 0.5, 0.9)]
    assert counts == sorted(set(counts))


def test_shape_changes_contour_but_keeps_period_within_five_percent():
    assert generate_pitches(shape=1.0) != generate_pitches(shape=4.0)
    for shape in (1.0, 4.0):
        (output,), _ = OscillatorDriver({}, shape=shape).run_beats(64)
        assert measure_period(output) == pytest.approx(4, rel=0.05)


def test_node_restarts_after_zero_bias():
    driver = OscillatorDriver({}, bias=0.0)
    driver.run_beats(400)
    driver.set_controls(bias=1.0)
    assert np.ptp(driver.run_beats(32)[0][0]) > 0.9


@pytest.mark.parametrize(
    ("scale", "chord", "expected"),
    [
        ("auto", None, Key(2).pitch_classes),
        ("auto", Chord(9), (9, 1, 4)),
        ("pentatonic", Chord(9), (2, 4, 6, 9, 11)),
    ],
)
def test_pitch_classes_come_from_scale_then_chord_then_key(scale, chord, expected):
    driver, pitch_classes = OscillatorDriver({}, scale=scale, division=12), set()
    for step_index in range(48):
        context = driver.make_context(0, step_index / 12)
        context.key, context.chord = Key(2), chord
        pitch_classes |= {pitch % 12 for pitch in driver.model.generate_step(context).pitches}
    assert pitch_classes == set(expected)


def test_node_triggers_keep_three_against_four_without_drift():
    driver = OscillatorDriver({"cycle": 1.0}, {"cycle": 4 / 3}, division=3, trigger="spike")
    step_indices = range(3 * 400)
    contexts = (driver.make_context(0, step_index / 3) for step_index in step_indices)
    triggers = np.array(
        [[driver.model.get_node_trigger(context, node)[0] for node in (0, 1)] for context in contexts]
    )
    assert list(np.flatnonzero(triggers[:, 0])) == list(step_indices[::3])
    assert list(np.flatnonzero(triggers[:, 1])) == list(step_indices[::4])


def test_position_jump_preserves_phase_in_bar():
    driver = OscillatorDriver({}, trigger="spike")
    for start_beat in (0, 101, 6):
        driver.beat = start_beat
        assert {beat % 4 for beat, _, _ in driver.run_beats(12)[1][0]} == {0}


@pytest.mark.parametrize("nodes", [(0, 0), (-1, 2), (3, 16)])
def test_set_weight_rejects_equal_or_out_of_range_nodes(nodes):
    with pytest.raises(OscmemError, match="two different nodes"):
        OscillatorModel({}, None, 1).set_weight(*nodes, 0.2)


def make_value_strategy(control):
    if control.choices:
        return st.sampled_from(control.choices)
    return st.floats(control.low, control.high).map(control.coerce_value)


VOICE_CONTROLS = st.fixed_dictionaries(
    {
        name: make_value_strategy(control)
        for name, control in CONTROLS.items()
        if control.group == "oscillators" or name in ("voltage", "scale")
    }
)


@given(VOICE_CONTROLS, VOICE_CONTROLS, st.integers(0, 127), st.integers(0, 40), st.floats(-2, 2))
def test_any_controls_give_valid_notes_and_restore_exactly(first, second, low, span, weight):
    high = min(127, low + span)
    original, restored = (OscillatorDriver(first, second, low=low, high=high) for _ in range(2))
    original.model.set_weight(1, 0, weight)
    original.run_beats(4)
    restored.model, restored.beat = (
        restore_state(restored.model, capture_state(original.model)),
        original.beat,
    )
    outputs, notes = original.run_beats(8)
    assert notes == restored.run_beats(8)[1]
    assert np.abs(np.concatenate(outputs)).max() < 1
    assert all(low <= pitch <= high and length > 0 for voice in notes for _, pitch, length in voice)


@pytest.mark.parametrize("preset", ["oscillators", "oscillators-weights"])
def test_piece_ends_on_tonic_within_last_bar(preset):
    instrument = Instrument(preset)
    notes, end_beat = select_notes(instrument.piece(bars=16)), 16 * instrument.metre.bar_beats
    last_bar_notes = [note for note in notes if note.beat >= end_beat - instrument.metre.bar_beats]
    assert {note.pitch % 12 for note in last_bar_notes} == {instrument.key.tonic}
    assert max(note.beat + note.length for note in notes) <= end_beat + 1e-6
