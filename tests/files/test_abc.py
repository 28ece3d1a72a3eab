"""ABC tunes and tune books."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.analysis.pipeline import extract_melody
from oscmem.errors import OscmemError
from oscmem.files.abc import parse_abc_tune, split_tunes
from oscmem.music import Metre
from oscmem.music.pitch import PITCH_CLASS_NAMES
from tests.files.builders import list_notes, write_and_read

BOOK = 'X:1\nT:First\nM:3/4\nL:1/4\nK:G\nD|"G"GAB|"D7"F3|]\n\nX:2\nT:Second\nM:6/8\nK:Ador\nABc def|\n'


def parse_melody(body, header="M:4/4\nL:1/4\nK:C"):
    return extract_melody(parse_abc_tune(next(split_tunes(f"X:1\n{header}\n{body}"))))


def spell_pitch_classes(melody):
    return "".join(PITCH_CLASS_NAMES[pitch % 12] for pitch in melody.pitches)


@pytest.mark.parametrize(
    ("key", "body", "pitches"),
    [
        ("C", "C, C c c'", [48, 60, 72, 84]),
        ("D", "F c =F F | F", [66, 73, 65, 65, 66]),
        ("C", "^F F f | F __B ^^C", [66, 66, 78, 65, 69, 62]),
        ("Gm", "B E A", [70, 63, 69]),
        ("A Mixolydian", "G F c", [67, 66, 73]),
        ("Cb", "C F", [59, 64]),
        ("D phr ^f", "E F B", [63, 66, 70]),
        ("D exp _b", "F B", [65, 70]),
        ("none", "F", [65]),
        ("HP", "G F", [67, 66]),
        ("G clef=treble-8", "G", [55]),
        ("C transpose=-2", "D", [60]),
        ("C", "F [K:G] F [K:clef=bass] F", [65, 66, 66]),
        ("C", '{gag}~C !trill!D (.E "^Fine"TF)', [60, 62, 64, 65]),
    ],
)
def test_key_signatures_and_accidentals_set_pitches(key, body, pitches):
    assert parse_melody(body, f"L:1/4\nK:{key}").pitches.tolist() == pitches


@pytest.mark.parametrize(
    ("body", "beats"),
    [
        ("C2 C/2 C/ C// C3/2", [2, 0.5, 0.5, 0.25, 1.5]),
        ("C>D E<F G>>A", [1.5, 0.5, 0.5, 1.5, 1.75, 0.25]),
        ("(3C/D/E/ F (3:2:2G2A", [0.3333, 0.3333, 0.3333, 1, 1.3333, 0.6667]),
        ('C2- "G"C D -|D4', [3, 5]),
        ("z3 ^F-|F2 F2", [3, 2]),
        ("[CEG]2 [E2G2]/ [DG]-|[DG]4", [2, 1, 5]),
        ("C [L:1/8] C", [1, 0.5]),
    ],
)
def test_lengths_tuplets_and_ties_set_durations(body, beats):
    assert [row[1] for row in list_notes(parse_melody(body))] == beats


def test_rests_advance_onsets():
    assert list_notes(parse_melody("C z2 D|Z2|x E3|")) == [(0, 1, 60), (3, 1, 62), (13, 3, 64)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("C4|:D4|E4:|F4|", "CDEDEF"),
        ("C4|D4:|E4:|", "CDCDEE"),
        ("C4||D4::E4:|", "CDDEE"),
        ("|:C4||D4:|", "CDCD"),
        ("|::C4::|", "CCC"),
        ("|:C4|1D4:|2E4||F4:|", "CDCEFF"),
        ("C4|[1,3 D4:|[2 E4:|[4 F4|]", "CDCECDCF"),
        ("C4|1D4:|2E4|F4|1G4:|2A4|]", "CDCEFGFA"),
    ],
)
def test_repeats_and_endings_are_expanded(body, expected):
    assert spell_pitch_classes(parse_melody(body)) == expected


@pytest.mark.parametrize(("order", "expected"), [("A(BA)2", "CDDCDDC"), ("ABX", "CDD"), ("last time", "CDD")])
def test_part_order_applies_only_if_all_parts_exist(order, expected):
    assert (
        spell_pitch_classes(parse_melody("P:A\nC4|\nP:B\nD4:|", f"P:{order}\nM:4/4\nL:1/4\nK:C")) == expected
    )


def test_pickup_completes_last_bar_on_repeat():
    assert parse_melody("G|C4|D3:|").onsets.tolist() == [3, 4, 8, 11, 12, 16]


def test_short_bar_is_padded_with_rest():
    melody = parse_melody("C4|D3|E4|F4|")
    assert melody.onsets.tolist() == [0, 4, 8, 12]
    assert any("did not add up" in reason for reason in melody.reasons)


def test_metre_change_keeps_written_durations():
    melody = parse_melody("C4|[M:2/4]D2|[M:4/4]E4|F4|G4|")
    assert (melody.metre, melody.score.parts[0].notes.onsets.tolist()) == (Metre(4, 4), [0, 4, 6, 10, 14])


def test_chord_symbols_are_parsed_and_annotations_ignored():
    melody = parse_melody('"Am7/G"C "Coda"C "b"C "(E7)"C|"F#/dim"C2 "^Bb"C "Bb13"C|')
    assert [(onset, str(chord)) for onset, chord in melody.chords] == [
        (0, "Am7/G"),
        (4, "F#dim"),
        (7, "Bb13"),
    ]


def test_header_sets_title_tempo_and_default_unit():
    melody = parse_melody("CD", 'T:Caf\\\'e % a comment\nM:2/4\nQ:"Slow" 3/8=60\nK:C')
    assert (melody.title, melody.tempo, melody.durations[0]) == ("Café", 90, 0.25)


def test_melody_is_selected_among_voices():
    melody = parse_melody("[V:b]C,4|[V:t]cdec|\nV:b\nG,,4|\nV:t\ndBG2|", "M:C\nL:1/4\nV:b\nV:t\nK:C")
    assert spell_pitch_classes(melody) == "CDECDBG"


@pytest.mark.parametrize(
    "content",
    [
        BOOK.encode(),
        BOOK.replace("\n", "\r\n").encode("utf-8-sig"),
        BOOK.replace("\n", "\r").encode("utf-16"),
        BOOK.replace("\n", "  \n\n  ").encode(),
        BOOK.replace('"G"', "“G”").encode(),
        BOOK.replace("\n\n", "\n").replace("X:1\n", "% \xe9\nX: 1\n").encode("latin-1"),
        ("My book, edited by a cab\n\n" + BOOK.replace("X:2", "A fine tune, and easy.\n\nX:2")).encode(),
        BOOK.replace("X:1\n", "").replace("X:2\n", "").encode(),
    ],
    ids=["clean", "windows", "utf-16", "spaced", "curly quotes", "latin-1", "prose", "unnumbered"],
)
def test_book_is_parsed_in_any_encoding_and_layout(tmp_path, content):
    first, second = write_and_read(tmp_path, "book.abc", content)
    assert list_notes(first) == [(2, 1, 62), (3, 1, 67), (4, 1, 69), (5, 1, 71), (6, 3, 66)]
    assert [str(chord) for _, chord in first.chords] == ["G", "D7"]
    assert (second.title, str(second.key), str(second.metre), len(second)) == ("Second", "A dorian", "6/8", 6)


def test_invalid_tune_is_skipped_with_line_number(tmp_path):
    warnings = []
    melodies = write_and_read(tmp_path, "book.abc", BOOK.replace("K:G", "K:Q"), warn=warnings.append)
    assert [melody.title for melody in melodies] == ["Second"]
    assert "tune 1: line 5: K:Q is not a key" in warnings[0]


@given(st.text("ABcdz^_=,'/0123()[]|:<>-&\"{}! \n", max_size=60))
def test_arbitrary_music_code_gives_valid_melody_or_one_line_error(body):
    try:
        melody = parse_melody("C" + body)
    except OscmemError as error:
        assert "\n" not in str(error)
    else:
        assert (melody.durations > 0).all() and (melody.onsets[1:] > melody.onsets[:-1]).all()
