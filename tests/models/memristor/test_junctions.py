from itertools import pairwise

import numpy as np
import pytest

from oscmem import Instrument
from oscmem.errors import OscmemError
from tests.models.memristor.driver import (
    age_model,
    create_context,
    create_model,
    generate_phrase,
    generate_pitches,
)


def get_levels(model, context):
    return model.get_network_view(context, "pitch").conductance


def test_conductances_drift_with_age_unless_plasticity_is_zero():
    model, context = create_model(), create_context()
    seeded, drifts = get_levels(model, context), []
    age_model(model, create_context(plasticity=0.0), 1000)
    assert (get_levels(model, context) == seeded).all()
    for note_count in (100, 1000, 10_000):
        age_model(model, context, note_count)
        drifts.append(np.abs(get_levels(model, context) - seeded).sum())
    assert 0 < drifts[0] < drifts[1] < drifts[2]
    assert len(set(generate_pitches(model, context, 8))) > 7


def test_feedback_grows_with_voltage():
    def get_aged_charges(voltage):
        model = create_model()
        age_model(model, create_context(voltage=voltage), 50)
        return model.voices[0].network.plastic["charges"][:128]

    low, middle, high = map(get_aged_charges, (0.3, 0.5, 0.9))
    assert np.abs(low).sum() < np.abs(middle).sum() < np.abs(high).sum()


def test_full_plasticity_changes_the_pitches_within_four_phrases():
    fixed, plastic = (
        generate_pitches(create_model(), create_context(plasticity=value), 4) for value in (0.0, 1.0)
    )
    assert fixed != plastic


def test_reinforcement_moves_the_last_phrase_and_forgetting_undoes_it():
    model, context = create_model(), create_context()
    seeded = model.get_network_view(context, "pitch")
    junction = tuple(seeded.labels.index(note.pitch) for note in generate_phrase(model, context)[3:5])
    for amount in (0.4, -0.4):
        before = get_levels(model, context)[junction]
        model.reinforce_phrase(context, amount)
        assert amount * (get_levels(model, context)[junction] - before) > 0
    model.reinforce_phrase(context, 1.0)
    model.forget_phrase(context)
    assert get_levels(model, context) == pytest.approx(seeded.conductance, abs=0.005)


def test_cut_junction_never_fires_and_boosted_junction_does():
    model, context = create_model(), create_context()
    model.set_junction(context, "pitch", 62, 60, 0.0)
    model.set_junction(context, "pitch", 64, 70, 1.0)
    transitions = set(pairwise(generate_pitches(model, context, 60)))
    assert (62, 60) not in transitions and (64, 70) in transitions
    assert (62, 60) in set(pairwise(generate_pitches(create_model(), create_context(), 60)))


def test_junction_outside_the_range_is_an_error():
    with pytest.raises(OscmemError, match=r"no junction from 5 to 60; its notes are \d+ to \d+"):
        create_model().set_junction(create_context(), "pitch", 5, 60, 1.0)


def test_wiped_network_is_silent_until_taught_or_revived():
    model, context = create_model(), create_context()
    model.wipe_networks()
    assert not generate_phrase(model, context) and not get_levels(model, context).any()
    for index, pitch in enumerate([61, 66, 63, 61, 66, 63, 61]):
        model.hear_note(context, pitch, min(index, 1))
    assert {note.pitch for note in generate_phrase(model, context, closed=False)[1:]} == {61, 63, 66}
    model.revive_voice(context)
    assert len(set(generate_pitches(model, context, 4))) > 6


def test_viewing_the_network_does_not_change_the_notes():
    (viewed, viewed_context), (plain, plain_context) = ((create_model(), create_context()) for _ in range(2))
    for label in ("A1", "A2", "A1"):
        viewed.get_network_view(viewed_context, "pitch")
        assert generate_phrase(viewed, viewed_context, label) == generate_phrase(plain, plain_context, label)


def test_rhythm_view_is_computed_afresh_before_every_note():
    instrument = Instrument("solo", ["folk"])
    for _ in range(80):
        instrument.take(notes=1)
        expected = instrument.picture("rhythm").odds
        instrument.engine.voices[0].model.voices[0].network.readout["currents"] = 0
        assert instrument.picture("rhythm").odds == pytest.approx(expected)
