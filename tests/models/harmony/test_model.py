from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.analysis.harmony.harmonisation import merge_repeated_chords
from oscmem.controls import get_default_controls
from oscmem.files import read_seeds
from oscmem.models.form import FormModel
from oscmem.models.harmony.model import HarmonyModel
from oscmem.music import Key, Melody, Metre, Phrase
from oscmem.music.key import MODES
from oscmem.music.melody import find_commonest_mode
from oscmem.music.scale_mapping import ScaleMapping
from oscmem.physics.plasticity import MAX_CHARGE
from oscmem.runtime.paths import list_style_names
from oscmem.storage.state import capture_state, restore_state

C_MAJOR, COMMON_TIME = Key(), Metre()


@cache
def learn_style(style, chords=True):
    return HarmonyModel.learn_seeds(
        [tune if chords else replace(tune, chords=()) for tune in read_seeds([style])]
    )


def plan_phrases(harmony, phrases, key=C_MAJOR, metre=COMMON_TIME, **controls):
    """Return `phrases` phrases with their chords. The form is AABA unless `controls` set it."""
    controls, result = get_default_controls() | {"form": "AABA"} | controls, []
    form = FormModel(FormModel.learn_melodies(read_seeds(["folk"])), 1)
    for _ in range(phrases):
        phrase = form.generate_phrase(sum(each.length for each in result), metre, controls)
        result.append(phrase._replace(chords=harmony.plan_chords(phrase, key, metre, controls)))
    return result


def get_symbols(phrase):
    return [str(chord) for _, chord in phrase.chords]


def get_transitions(phrases):
    return [transition for phrase in phrases for transition in pairwise(get_symbols(phrase))]


def get_seed_transitions(style):
    lines = [[str(c.transpose_by(-tune.key.shift)) for _, c in tune.chords] for tune in read_seeds([style])]
    return {transition for line in lines for transition in pairwise([*line, line[0]])}


@pytest.mark.parametrize("style", list_style_names())
def test_chord_changes_match_the_seeds_in_kind_and_rate(style):
    tunes, known = read_seeds([style]), get_seed_transitions(style)
    form = "twelve-bar" if style == "blues" else "free"
    mode = find_commonest_mode(tunes)
    harmony, key = HarmonyModel(learn_style(style), None, 1), Key(MODES[mode], mode)
    phrases = plan_phrases(harmony, 96, key, tunes[0].metre, form=form)
    assert np.mean([transition in known for transition in get_transitions(phrases)]) > 0.93
    seed_rate = sum(len(merge_repeated_chords(tune.chords)) for tune in tunes) / sum(
        tune.onsets[-1] + tune.durations[-1] for tune in tunes
    )
    generated_rate = sum(len(phrase.chords) for phrase in phrases) / sum(phrase.length for phrase in phrases)
    assert generated_rate == pytest.approx(seed_rate, rel=0.25)


@pytest.mark.parametrize("style", ["folk", "jazz", "chorale"])
def test_closed_phrases_cadence_and_open_ones_do_not(style):
    phrases = plan_phrases(HarmonyModel(learn_style(style), None, 2), 96, Key.parse("D"), form="free")
    closed, opened = (
        [[c.root for _, c in p.chords] for p in phrases if p.closed == is_closed]
        for is_closed in (True, False)
    )
    assert {roots[-1] for roots in closed} == {2}
    assert np.mean([roots[-2] == 9 for roots in closed]) > 0.8
    assert np.mean([roots[-1] == 9 for roots in opened]) > 0.6
    assert np.mean([roots[-1] == 2 for roots in opened]) < 0.1


@pytest.mark.parametrize(("style", "beat"), [("folk", 12), ("chorale", 14)])
def test_tonic_arrives_on_the_same_beat_as_in_the_seeds(style, beat):
    arrivals = [
        p.chords[-1].onset
        for p in plan_phrases(HarmonyModel(learn_style(style), None, 1), 48, form="free")
        if p.closed
    ]
    assert np.median(arrivals) == beat


def test_a_theme_keeps_its_chords_for_a_chorus():
    phrases = plan_phrases(HarmonyModel(learn_style("jazz"), None, 1), 48)
    themes = {(phrase.chorus, phrase.label, phrase.chords) for phrase in phrases}
    assert len(themes) == len({theme[:2] for theme in themes}) == 24
    assert len({theme[2] for theme in themes}) > 10


def test_key_change_transposes_the_current_phrase():
    harmony = HarmonyModel(learn_style("jazz"), None, 1)
    (phrase,) = plan_phrases(harmony, 1)
    moved = harmony.plan_chords(phrase, Key.parse("Eb"), COMMON_TIME, get_default_controls())
    assert [(onset, chord.transpose_by(-3)) for onset, chord in moved] == list(phrase.chords)


@pytest.mark.parametrize("style", ["blues", "folk", "jazz"])
def test_twelve_bar_form_has_blues_roots_in_any_style(style):
    phrases = plan_phrases(HarmonyModel(learn_style(style), None, 1), 30, form="twelve-bar")
    openings = [phrase.chords[0].chord.root for phrase in phrases]
    assert (set(openings[::3]), set(openings[1::3])) == ({0}, {5})
    assert set(openings[2::3]) <= {2, 7}


def test_seeds_without_chords_still_give_progressions_in_the_key():
    phrases = plan_phrases(HarmonyModel(learn_style("folk", chords=False), None, 1), 32)
    planned_symbols = [symbol for phrase in phrases for symbol in get_symbols(phrase)]
    assert {"C", "F", "G"} <= set(planned_symbols) <= {"C", "Dm", "Em", "F", "G", "Am", "D"}


def test_other_mode_uses_only_chords_that_map_to_chords():
    harmony, tuning = HarmonyModel(learn_style("jazz"), None, 1), ScaleMapping(C_MAJOR, "C minor", "auto")
    controls = get_default_controls() | {"key": "C minor"}
    plans = [
        harmony.plan_chords(Phrase(16 * n, chorus=n // 4, label=f"A{n % 4}"), C_MAJOR, COMMON_TIME, controls)
        for n in range(32)
    ]
    for chord in {chord for plan in plans for _, chord in plan}:
        moved = {(note + tuning.shifts[note]) % 12 for note in chord.pitch_classes}
        assert moved == set(tuning.map_chord(chord).pitch_classes)


def test_one_note_seed_gives_varied_chords():
    seed = Melody(np.zeros(1), np.ones(1), np.array([60]))
    phrases = plan_phrases(HarmonyModel(HarmonyModel.learn_seeds([seed]), None, 1), 32)
    assert len({symbol for phrase in phrases for symbol in get_symbols(phrase)}) >= 3


def test_high_voltage_adds_changes_absent_from_the_seeds():
    known = get_seed_transitions("jazz")
    low, high = (
        np.mean(
            [
                transition not in known
                for transition in get_transitions(
                    plan_phrases(HarmonyModel(learn_style("jazz"), None, 1), 160, voltage=voltage)
                )
            ]
        )
        for voltage in (0.1, 1.0)
    )
    assert high > low + 0.01


def test_morph_adds_the_chords_of_the_target_style():
    own_size, target_size = (
        np.mean(
            [
                len(c.pitch_classes)
                for p in plan_phrases(
                    HarmonyModel(learn_style("folk"), learn_style("jazz"), 1), 24, morph_pitch=m
                )
                for _, c in p.chords
            ]
        )
        for m in (0.0, 1.0)
    )
    assert own_size < 3.1 < 3.8 < target_size


def test_plastic_charge_is_bounded_and_zero_without_plasticity():
    fixed, plastic = (HarmonyModel(learn_style("folk"), None, 1) for _ in range(2))
    plan_phrases(fixed, 16, plasticity=0.0)
    plan_phrases(plastic, 400, plasticity=1.0, voltage=1.0)
    assert not fixed.plastic_charges.any()
    assert 0 < np.abs(plastic.plastic_charges).max() <= MAX_CHARGE


def test_restored_network_continues_identically():
    first, second = (HarmonyModel(learn_style("jazz"), None, seed) for seed in (1, 2))
    plan_phrases(first, 11)
    restore_state(second, capture_state(first))
    assert plan_phrases(first, 16) == plan_phrases(second, 16)


def test_a_written_progression_loops_across_phrases_and_ends_on_its_tonic():
    harmony, written = HarmonyModel(learn_style("folk"), None, 1), {"chords": "Cmaj7 | Am | Dm G7"}
    assert [get_symbols(phrase) for phrase in plan_phrases(harmony, 2, **written)] == [
        ["Cmaj7", "Am", "Dm", "G7", "Cmaj7"],
        ["Am", "Dm", "G7", "Cmaj7", "Am"],
    ]
    last = harmony.plan_chords(
        Phrase(16, 16, final=True), C_MAJOR, COMMON_TIME, get_default_controls() | written
    )
    assert (last[-1].onset, str(last[-1].chord)) == (8, "Cmaj7")
    assert plan_phrases(harmony, 1, chords="none")[0].chords == ()


@given(
    style=st.sampled_from(list_style_names()),
    key=st.builds(Key, st.integers(0, 11), st.sampled_from(list(MODES))),
    metre=st.builds(Metre, st.integers(1, 13), st.sampled_from([2, 4, 8, 16])),
    bars=st.integers(1, 16),
    voltage=st.floats(0, 1),
    form=st.sampled_from(["AABA", "twelve-bar"]),
)
def test_any_phrase_has_chords_from_its_start_and_closes_on_the_tonic(style, key, metre, bars, voltage, form):
    for phrase in plan_phrases(
        HarmonyModel(learn_style(style), None, 1), 4, key, metre, phrase=bars, voltage=voltage, form=form
    ):
        onsets = [onset for onset, _ in phrase.chords]
        assert onsets == sorted(set(onsets)) and onsets[0] == 0 and onsets[-1] < phrase.length
        assert not phrase.closed or phrase.chords[-1].chord.root == key.tonic
