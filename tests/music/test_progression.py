import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.errors import OscmemError
from oscmem.music import Key, Metre
from oscmem.music.progression import Progression, infer_progression_key


def format_bars(text, key="C"):
    return " | ".join(" ".join(map(str, bar)) for bar in Progression.parse(text, Key.parse(key)).bars)


@pytest.mark.parametrize(
    "text",
    [
        "C Am F G7",
        "| C | Am | F | G7 |",
        "C, Am, F, G7",
        "|: C | Am | F | G7 :|",
        "C - Am - F - G7",
        "I vi IV V7",
    ],
)
def test_equivalent_notations_parse_alike(text):
    assert format_bars(text) == "C | Am | F | G7"


def test_a_bar_can_hold_several_chords_and_repeat():
    assert format_bars("Dm7 G7 | % | C / / A7") == "Dm7 G7 | Dm7 G7 | C C C A7"


def test_numerals_follow_the_key_and_letters_do_not():
    assert format_bars("ii7 V7 Imaj7 bVII Bb", "G") == "Am7 | D7 | Gmaj7 | F | Bb"
    assert format_bars("i VI iiø V7", "Am") == "Am | F | Bm7b5 | E7"


@pytest.mark.parametrize("text", ["", "|", "H7", "C Axe", "% C", "C-Am-F-G", "V7/V", "C/Am/F"])
def test_invalid_progression_raises(text):
    with pytest.raises(OscmemError):
        Progression.parse(text)


@given(st.text("ABCGIViv#bm7 |%/-,ø", max_size=12))
def test_any_text_parses_or_raises_a_one_line_error(text):
    try:
        assert all(Progression.parse(text).bars)
    except OscmemError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("text", "metre", "onsets"),
    [
        ("C G |", "4/4", [0, 2]),
        ("C G |", "3/4", [0, 2]),
        ("C G |", "6/8", [0, 1.5]),
        ("C F G |", "4/4", [0, 2, 3]),
    ],
)
def test_chords_change_on_pulses(text, metre, onsets):
    assert [onset for onset, _ in Progression.parse(text).get_spans(0, 1, Metre.parse(metre))] == onsets


@pytest.mark.parametrize(
    ("text", "key"),
    [("C Am F G", "C"), ("Dm7 G7 Cmaj7", "C"), ("Am G F E7", "Am"), ("E A B7 E", "E"), ("A7 D7 A7 E7", "A")],
)
def test_key_is_inferred_from_letter_chords(text, key):
    assert infer_progression_key(text) == Key.parse(key)


def test_no_key_is_inferred_from_numerals():
    assert [infer_progression_key(text) for text in ("I IV V", "auto", "none")] == [None] * 3
