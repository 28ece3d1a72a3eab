"""Repeats, endings and jumps in ABC and MusicXML."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.errors import OscmemError
from oscmem.files.musicxml import parse_musicxml
from oscmem.music.pitch import PITCH_CLASS_NAMES
from tests.files import test_abc_parts, test_musicxml_parts
from tests.files.builders import build_musicxml, build_xml_note
from tests.files.test_musicxml_parts import build_direction

C, D, E, F = (build_xml_note(f"{letter}4", 6) for letter in "CDEF")
FORWARD = '<barline location="left"><repeat direction="forward"/></barline>'
BACKWARD = '<barline><repeat direction="backward"/></barline>'


def spell_part(part):
    return "".join(PITCH_CLASS_NAMES[pitch % 12] for pitch in part.notes.pitches)


def build_ending(number, kind="start"):
    return f'<barline><ending number="{number}" type="{kind}"/></barline>'


def build_words(text):
    return build_direction(f"<words>{text}</words>")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("C4|!segno!D4|E4!fine!||F4!D.S.!|]", "CDEFDE"),
        ('C4|S D4|"^Fine"E4||"_D.S. al Fine"F4|]', "CDEFDE"),
        ("C4|!fine!|D4|!D.C.!|]", "CDC"),
        ('C4|D4"D.C."|]', "CDCD"),
        ("C4!coda!|D4!D.C.alcoda!||!coda!E4|]", "CDCE"),
        ("C4|SD4!dacoda!|E4!D.S.!||O|:F4:|", "CDEDFF"),
        ("|:C4|1D4:|2E4!fine!||:F4!D.C.!:|", "CDCEFFCE"),
        ("|:C4|1D4!fine!:|2E4||F4!D.C.!|]", "CDCEFCD"),
        ("C4!fine!||D4!D.C.!||E4!D.C.!|]", "CDCEC"),
        ("C4|D4!D.S.!|]", "CD"),
        ("C4!fine!|D4|]", "CD"),
        ("|:C4|2D4:|2E4|]", "CDCE"),
    ],
)
def test_abc_jumps_are_taken_once(body, expected):
    assert spell_part(test_abc_parts.parse_score(body).parts[0]) == expected


@pytest.mark.parametrize(
    ("bars", "expected"),
    [
        ([C, FORWARD + D, E + BACKWARD, F], "CDEDEF"),
        ([C + BACKWARD.replace("/>", ' times="3"/>'), D], "CCCD"),
        ([C, build_ending("1, 2") + D + BACKWARD, build_ending(3) + E], "CDCDCE"),
        (
            [C, build_ending(1) + D + BACKWARD, build_ending(2) + E, F + BACKWARD, build_ending(3) + D],
            "CDCEFCD",
        ),
        ([C + '<sound fine="yes"/>', D + '<sound dacapo="yes"/>'], "CDC"),
        (
            [
                C,
                '<sound segno="a"/>' + D + '<sound tocoda="b"/>',
                E + '<sound dalsegno="a"/>',
                '<sound coda="b"/>' + F,
            ],
            "CDEDF",
        ),
        ([C, build_direction("<segno/>") + D + build_words("Fine"), E + build_words("D.S. al Fine")], "CDED"),
    ],
    ids=["repeat", "times", "shared ending", "long ending", "da capo", "coda", "printed only"],
)
def test_musicxml_repeats_and_jumps_are_expanded(bars, expected):
    assert spell_part(test_musicxml_parts.parse_score(*bars).parts[0]) == expected


def test_jump_in_one_part_applies_to_all():
    score = parse_musicxml(build_musicxml({"a": [C, D + build_words("D.C.")], "b": [E, F]}).encode())
    assert list(map(spell_part, score.parts)) == ["CDCD", "EFEF"]


def test_expansion_past_the_limit_is_refused():
    with pytest.raises(OscmemError, match="with its repeats"):
        test_musicxml_parts.parse_score(C + BACKWARD.replace("/>", ' times="1000000000"/>'))
    with pytest.raises(OscmemError, match="with its repeats"):
        test_abc_parts.parse_score("C4!D.C.!|" * 200)


BAR_ENDS = [
    "|",
    ":|",
    "|:",
    "::",
    "!fine!|",
    "!D.C.!|",
    "!D.S.!|",
    "|S",
    "O|",
    "|O",
    "|!p!",
    "|!<(!",
    "|!>)!.",
]


@given(st.lists(st.sampled_from(BAR_ENDS), min_size=1, max_size=7))
def test_every_written_bar_is_played_on_a_bar_line(bar_ends):
    score = test_abc_parts.parse_score(
        "".join(f"{letter}4{end} " for letter, end in zip("CDEFGAB", bar_ends, strict=False))
    )
    [part] = score.parts
    assert "".join(dict.fromkeys(spell_part(part))) == "CDEFGAB"[: len(bar_ends)]
    assert np.array_equal(part.notes.onsets, score.bar_onsets)
    assert ((part.notes.velocities > 0) & (part.notes.velocities < 128)).all()
