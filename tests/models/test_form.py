import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Melody, OscmemError
from oscmem.controls import CONTROLS, get_default_controls
from oscmem.models.form import FormModel
from oscmem.music import Metre

VERSE = [60, 62, 64, 65, 67, 69, 67, 65, 64, 62, 64, 67, 65, 64, 62, 62]
BRIDGE = [72, 71, 72, 74, 76, 72, 69, 71, 74, 77, 76, 74, 71, 67, 69, 60]


def learn_form(*phrases, pickup=()):
    pitches = np.array([*pickup, *(pitch for phrase in phrases for pitch in phrase)])
    onsets = np.arange(len(pitches), dtype=float) + -len(pickup) % 4
    return FormModel(FormModel.learn_melodies([Melody(onsets, np.ones(len(pitches)), pitches)]), 1)


def generate_phrases(form, count, /, **controls):
    return [form.generate_phrase(0.0, Metre(), get_default_controls() | controls) for _ in range(count)]


def test_aaba_has_an_open_bridge_and_repeats():
    phrases = generate_phrases(learn_form(VERSE), 9, form="AABA")
    assert " ".join(phrase.label for phrase in phrases) == "A1 A2 A1 A2 B1 B2 A1 A2 A1"
    assert [index for index, phrase in enumerate(phrases) if phrase.closed] == [1, 3, 7]
    assert [phrase.chorus for phrase in phrases[7:]] == [0, 1]


def test_twelve_bar_form_ignores_the_phrase_control():
    phrases = generate_phrases(learn_form(VERSE), 3, form="twelve-bar", phrase=7)
    assert [(phrase.label, phrase.length) for phrase in phrases] == [("A1", 16), ("A1'", 16), ("B1", 16)]


def test_free_form_never_repeats_a_phrase():
    assert (
        len(
            {(phrase.label, phrase.chorus) for phrase in generate_phrases(learn_form(VERSE), 20, form="free")}
        )
        == 20
    )


@pytest.mark.parametrize("pickup", [(), (55,)])
def test_auto_uses_the_form_of_a_seed(pickup):
    form = learn_form(VERSE, VERSE, [*VERSE[:11], 71, 72, 74, 71, 67], BRIDGE, pickup=pickup)
    assert [(p.label, p.closed) for p in generate_phrases(form, 4)] == [
        *[("A1", False)] * 2,
        ("A1'", False),
        ("A2", True),
    ]


def test_every_seed_is_used_before_any_is_reused():
    seeds = [Melody(np.arange(32.0), np.ones(32), np.array(VERSE + BRIDGE) + step) for step in range(5)]
    phrases = generate_phrases(FormModel(FormModel.learn_melodies(seeds), 1), 10)
    assert sorted(phrase.seed_index for phrase in phrases[::2]) == [0, 1, 2, 3, 4]
    assert [phrase.index_in_chorus for phrase in phrases[:4]] == [0, 1, 0, 1]


def test_piece_slightly_longer_than_its_form_repeats_the_last_phrases():
    form = learn_form(VERSE, VERSE, BRIDGE, VERSE[::-1])
    phrases = [
        form.generate_phrase(0.0, Metre(), get_default_controls(), remaining_bars)
        for remaining_bars in range(24, 0, -4)
    ]
    assert [phrase.label for phrase in phrases[4:]] == [phrase.label for phrase in phrases[2:4]]
    assert {phrase.chorus for phrase in phrases} == {0}


def test_seed_too_short_for_a_form_gives_aaba():
    assert generate_phrases(learn_form([60, 62, 64]), 8) == generate_phrases(
        learn_form(VERSE), 8, form="aaba"
    )


@given(st.integers(1, 70), st.integers(1, 16), st.sampled_from(["auto", "free", "twelve-bar", "ABAC", "A"]))
def test_a_piece_closes_exactly_on_its_last_bar(bars, length, name):
    form, controls = (
        learn_form(VERSE, BRIDGE, VERSE),
        get_default_controls() | {"form": name, "phrase": length},
    )
    while bars > 0:
        phrase = form.generate_phrase(0.0, Metre(3, 4), controls, bars)
        bars -= round(phrase.length / 3)
        assert phrase.final == (bars == 0)
    assert phrase.closed and bars == 0


def test_invalid_form_error_lists_the_valid_forms():
    with pytest.raises(OscmemError, match=r"twelve-bar.*AABA"):
        CONTROLS["form"].coerce_value("sonata")
