from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.errors import OscmemError
from oscmem.events import Health, Signal, Spike
from oscmem.music import Key
from oscmem.storage.state import capture_state, restore_state
from tests.models.circuit.helpers import (
    find_shortest_loop,
    get_first_pitches,
    make_circuit,
    make_context,
    measure_second_order_bits,
    measure_seeded_fraction,
    take_onsets,
    take_pitches,
)
from tests.support import parse_melody, select_notes

CALL = parse_melody("61 1 66 1 63 1 70 1")


@pytest.mark.parametrize(("low", "high", "count"), [(60, 71, 600), (60, 83, 1500), (21, 108, 300)])
def test_default_voltage_plays_seeded_transitions_without_looping(low, high, count):
    onsets = take_onsets(make_circuit(), make_context(low, high), count)
    pitches = get_first_pitches(onsets)
    assert measure_seeded_fraction(pitches) > 0.95
    assert find_shortest_loop(pitches) is None
    assert 1 < count / onsets[-1][0] < 2.5


def test_next_pitch_has_second_order_dependence():
    assert measure_second_order_bits(take_pitches(make_circuit(), make_context(), 2000)) > 0.15


@pytest.mark.parametrize(("low", "high"), [(60, 83), (36, 96)])
def test_voltage_ranges_from_silence_through_loop_to_fast_loud_chords(low, high):
    minimum, resting, default, maximum = (
        take_onsets(make_circuit(), make_context(low, high, voltage), count)
        for voltage, count in ((0.02, 10), (0.12, 100), (0.5, 200), (1.0, 200))
    )
    assert not minimum
    assert len(set(get_first_pitches(resting)[-50:])) <= 4
    assert maximum[-1][0] < 0.6 * default[-1][0]
    chord_fractions = [np.mean([len(step.notes) > 1 for _, step in run]) for run in (default, maximum)]
    velocities = [np.mean([step.notes[0].velocity_factor for _, step in run]) for run in (default, maximum)]
    assert 0 < chord_fractions[0] < chord_fractions[1] and velocities[0] < velocities[1]


@given(
    voltage=st.floats(0.01, 1),
    tempo=st.floats(20, 400),
    snap=st.floats(0, 1),
    polyphony=st.integers(1, 4),
    low=st.integers(0, 127),
    span=st.integers(0, 40),
    tonic=st.integers(0, 11),
)
def test_any_controls_respect_minimum_interval_polyphony_and_range(
    voltage, tempo, snap, polyphony, low, span, tonic
):
    high = min(127, low + span)
    context = make_context(low, high, voltage, tempo, snap=snap, polyphony=polyphony, octaves=snap)
    context.key = Key(tonic)
    onsets = take_onsets(make_circuit(), context, 20)
    assert all((later - earlier) * 60 / tempo > 0.089 for (earlier, _), (later, _) in pairwise(onsets))
    assert all(len(step.notes) <= polyphony for _, step in onsets)
    assert all(low <= pitch <= high for _, step in onsets for pitch in step.pitches)


@pytest.mark.parametrize(
    ("low", "high", "expected"), [(0, 127, (21, 108)), (0, 95, (8, 95)), (30, 127, (30, 117))]
)
def test_range_is_limited_to_88_pitches(low, high, expected):
    labels = make_circuit().get_network_view(make_context(low, high), "pitch").labels
    assert (labels[0], labels[-1]) == expected


def test_output_depends_on_voice_but_not_on_random_seed():
    onsets = take_onsets(make_circuit(random_seed=1), make_context(), 50)
    assert onsets == take_onsets(make_circuit(random_seed=2), make_context(), 50)
    assert get_first_pitches(onsets) != take_pitches(make_circuit(), make_context(voice_index=1), 50)


def test_snap_quantises_onsets_and_preserves_pitches():
    free, snapped = (take_onsets(make_circuit(), make_context(snap=snap), 100) for snap in (0.0, 1.0))
    assert get_first_pitches(free) == get_first_pitches(snapped)
    assert all(beat % 0.25 == 0 for beat, _ in snapped)
    assert np.mean([abs(beat - round(4 * beat) / 4) for beat, _ in free]) > 0.04


def test_octaves_control_widens_pitch_range():
    narrow, wide = (
        np.ptp(take_pitches(make_circuit(), make_context(21, 108, 0.8, octaves=octaves), 200))
        for octaves in (0.0, 1.0)
    )
    assert wide > narrow + 12


def test_morph_takes_pitches_and_delays_from_other_style():
    styles = [parse_melody("60 .5 62 .5 64 .5 60 .5")], [parse_melody("60 2 64 2 67 2 60 2")]
    unmorphed, pitch_morphed, fully_morphed = (
        take_onsets(make_circuit(*styles), make_context(**controls), 12)
        for controls in ({}, {"morph_pitch": 1.0}, {"morph_pitch": 1.0, "morph_rhythm": 1.0})
    )
    assert set(get_first_pitches(unmorphed)) == {60, 62, 64}
    assert set(get_first_pitches(pitch_morphed)) == {60, 64, 67}
    assert fully_morphed[-1][0] > 1.3 * pitch_morphed[-1][0]


def test_restored_circuit_continues_exactly_after_being_viewed():
    circuit, context = make_circuit(), make_context()
    take_onsets(circuit, context, 30)
    restored, restored_context = restore_state(make_circuit(), capture_state(circuit)), make_context()
    restored_context.beat = context.beat
    restored.get_network_view(make_context(48, 72), "pitch")
    view = restored.get_network_view(restored_context, "pitch")
    expected = take_onsets(circuit, context, 60)
    assert take_onsets(restored, restored_context, 60) == expected
    assert view.labels[view.odds.argmax()] == get_first_pitches(expected)[0]


def test_wiped_circuit_is_silent_until_it_hears_notes_or_is_revived():
    circuit, context = make_circuit(), make_context()
    circuit.wipe_networks()
    assert not take_onsets(circuit, context, 5)
    for index, pitch in enumerate([*CALL.pitches.tolist(), 61]):
        circuit.hear_note(context, pitch, float(index > 0))
    assert set(take_pitches(circuit, context, 12)) == set(CALL.pitches.tolist())
    circuit.revive_voice(context)
    assert len(set(take_pitches(circuit, context, 60))) > 7


def test_answer_starts_with_pitches_of_call():
    circuit, context = make_circuit(), make_context()
    take_onsets(circuit, context, 10)
    circuit.answer_call(context, CALL)
    assert take_pitches(circuit, context, 4) == CALL.pitches.tolist()


def test_cut_junction_never_fires_and_boosted_junction_fires():
    baseline = list(pairwise(take_pitches(make_circuit(), make_context(), 300)))
    (source, target), circuit = max(set(baseline), key=baseline.count), make_circuit()
    circuit.set_junction(make_context(), "pitch", source, target, 0.0)
    circuit.set_junction(make_context(), "pitch", source, 61, 1.0)
    transitions = set(pairwise(take_pitches(circuit, make_context(), 300)))
    assert (source, target) not in transitions and (source, 61) in transitions


def test_out_of_range_junction_and_rhythm_network_are_rejected():
    with pytest.raises(OscmemError, match="60 to 83"):
        make_circuit().set_junction(make_context(), "pitch", 59, 60, 1.0)
    with pytest.raises(OscmemError, match="no rhythm network"):
        make_circuit().get_network_view(make_context(), "rhythm")


def test_reinforce_changes_recent_junctions_and_forget_reverts_them():
    circuit, context = make_circuit(), make_context(plasticity=0.0)
    take_onsets(circuit, context, 20)
    initial_weights = circuit.configure_network(context).weights
    for amount in (1.0, -1.0):
        circuit.reinforce_phrase(context, amount)
        change = amount * (circuit.configure_network(context).weights - initial_weights)
        assert change.min() == 0 and 4 < np.count_nonzero(change) <= 16
        circuit.forget_phrase(context)
        assert np.array_equal(circuit.configure_network(context).weights, initial_weights)


def test_ageing_changes_weights_but_keeps_seeded_transitions():
    circuit, context = make_circuit(), make_context()
    initial_weights = circuit.configure_network(context).weights
    circuit.age_network(context, 100_000)
    assert np.abs(circuit.configure_network(context).weights - initial_weights).max() > 0.1
    assert measure_seeded_fraction(take_pitches(circuit, context, 300)) > 0.95


def test_piece_emits_spikes_and_current_and_ends_on_tonic():
    instrument = Instrument(preset="circuit")
    events = instrument.piece(bars=32)
    notes = select_notes(events)
    spikes = {
        (event.beat, event.target) for event in events if type(event) is Spike and event.network == "pitch"
    }
    currents = [event.value for event in events if type(event) is Signal and event.name == "current"]
    assert all((note.beat, note.pitch) in spikes for note in notes[:-1])
    assert len(currents) > 7 * 124 and min(currents) == 0 < max(currents)
    assert not any(type(event) is Health for event in events)
    assert (notes[-1].beat, notes[-1].pitch % 12) == (124, instrument.key.tonic)
