from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from oscmem import Instrument, read_seeds
from oscmem.controls import get_default_controls
from oscmem.events import Spike
from oscmem.models import StepContext
from oscmem.models.gale.model import BASE_FEEDBACK, PITCH, GaleModel
from oscmem.models.gale.walk import run_walk
from oscmem.models.transitions import fold_counts
from tests.support import parse_melody, select_notes

STYLES = ["jazz", "rock-n-roll", "light-opera", "folk", "blues", "chorale"]


def make_context(**controls):
    """Return a context with the published range of 24 pitches."""
    return StepContext(low=60, high=83, controls=get_default_controls() | controls)


def make_model(style):
    """Return a model seeded with `style`, and its pitch transition counts in the published range."""
    learned = GaleModel.learn_melodies(read_seeds([style]))
    return GaleModel(learned, None, 1), fold_counts(learned["pitch"], 60, 83)


def take_pitches(model, count):
    pitches = np.empty(count, np.int64)
    assert run_walk(*model.prepare_walk(make_context(), PITCH), pitches) == count
    return pitches.tolist()


def test_preset_has_published_network_sizes():
    pitch_view, rhythm_view = (Instrument("gale").picture(network) for network in ("pitch", "rhythm"))
    assert list(pitch_view.labels) == list(range(60, 84))
    assert [label / 24 for label in rhythm_view.labels] == [0.25, 0.375, 0.5, 0.75, 1, 1.5, 2, 3, 8]
    assert (pitch_view.conductance.size, rhythm_view.conductance.size) == (576, 81)


def test_seeds_are_transposed_to_c_and_folded_into_range():
    melody = parse_melody("43 1 47 1 50 1 54 1 55 1 48 1 45 1 43 4")
    assert str(melody.key) == "G major"
    pitches = {note.pitch for note in select_notes(Instrument("gale", [melody]).take(notes=200))}
    assert pitches == {60, 62, 64, 65, 67, 71}


def test_walk_starts_from_c4():
    events = Instrument("gale").take(notes=1)
    assert next(event.source for event in events if type(event) is Spike and event.network == "pitch") == 60


@pytest.mark.parametrize(("plasticity", "expected_charge"), [(0, 0), (0.5, BASE_FEEDBACK)])
def test_plasticity_scales_feedback(plasticity, expected_charge):
    model, _ = make_model("jazz")
    model.generate_step(make_context(plasticity=plasticity))
    assert model.pitch_charges.max() == pytest.approx(expected_charge)


def test_final_pitch_of_seed_does_not_absorb_walk():
    notes = select_notes(
        Instrument("gale", [parse_melody("60 1 64 1 67 1 72 1 72 1")], recover=0).take(notes=200)
    )
    assert {note.pitch for note in notes[100:]} == {60, 64, 67, 72}


@pytest.mark.parametrize("style", STYLES)
def test_only_seeded_transitions_fire_including_rare_ones(style):
    model, seed_counts = make_model(style)
    counts = Counter(pairwise(take_pitches(model, 20000)))
    assert sum(count for pair, count in counts.items() if not seed_counts[pair]) / 20000 < 0.02
    assert sum(seed_counts[pair] == 1 for pair in counts) > 0.25 * (seed_counts == 1).sum()


@pytest.mark.parametrize("style", STYLES)
def test_ageing_increases_distance_from_seed_and_preserves_entropy(style):
    distances, entropies = [], []
    for note_count in (0, 1000, 10_000, 100_000):
        model, seed_counts = make_model(style)
        model.age_network(make_context(), note_count)
        distances.append(np.abs(model.pitch_charges[0]).sum())
        pitches = take_pitches(model, 5000)
        pair_counts, source_counts = Counter(pairwise(pitches)), Counter(pitches[:-1])
        bits = sum(-count * np.log2(count / source_counts[pair[0]]) for pair, count in pair_counts.items())
        entropies.append(bits / pair_counts.total())
        assert all(seed_counts[pair] for pair in pair_counts)
    assert all(later > 2 * earlier for earlier, later in pairwise(distances))
    assert 0.6 * entropies[0] < min(entropies) and max(entropies) < 1.3 * entropies[0]


@pytest.mark.parametrize(("low", "high"), [(0, 127), (21, 108), (60, 64), (70, 70)])
def test_network_has_one_node_per_pitch_of_range(low, high):
    instrument = Instrument("gale", low=low, high=high)
    assert instrument.picture().conductance.shape == (high - low + 1,) * 2
    assert all(low <= note.pitch <= high for note in select_notes(instrument.take(notes=100)))


def test_high_voltage_causes_lasting_conductance_change():
    changes = []
    for voltage in (0.5, 1.0):
        instrument = Instrument("gale", voltage=voltage)
        initial_conductance = instrument.picture().conductance
        instrument.take(bars=30)
        instrument.send("voltage", 0.5)
        changes.append(np.abs(instrument.picture().conductance - initial_conductance).sum())
    assert changes[1] > 20 * changes[0]


def test_cut_junction_stays_silent_at_full_voltage_and_plasticity():
    instrument = Instrument("gale", voltage=1, plasticity=1)

    def count_transitions():
        return Counter(pairwise(note.pitch for note in select_notes(instrument.take(bars=300))))

    source, target = next(pair for pair, _ in count_transitions().most_common() if pair[0] != pair[1])
    instrument.send("junction", "pitch", source, target, 0)
    for _ in range(2):
        assert count_transitions()[source, target] == 0
        instrument.send("forget")
