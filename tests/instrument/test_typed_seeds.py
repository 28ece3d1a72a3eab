"""Typed notes and chords as seeds."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument, OscmemError, read_seeds
from oscmem.cli.inspect import command as inspect_command
from oscmem.files.typed_music import parse_typed_music
from oscmem.music import Chord
from tests.support import select_notes

PROGRESSION = "Am | F | C/E | Dm7 G7"


def test_typed_chords_play_the_same_notes_as_a_chart_file(tmp_path):
    (tmp_path / "chart.abc").write_text('X:1\nM:4/4\nL:1/4\nK:none\n"Am"z4|"F"z4|"C/E"z4|"Dm7"z2"G7"z2|\n')
    (tmp_path / "chart.txt").write_text("# verse\nAm | F\r\nC/E | Dm7 G7\n")
    reseeded = Instrument("quartet")
    assert reseeded.send("seed/chords", *PROGRESSION.split()).startswith(f"{PROGRESSION}: ")
    instruments = [Instrument("quartet", seed) for seed in (PROGRESSION, *tmp_path.iterdir())]
    expected_notes, *other_notes = (select_notes(each.take(bars=8)) for each in (*instruments, reseeded))
    assert expected_notes and all(notes == expected_notes for notes in other_notes)


@pytest.mark.parametrize(("text", "expected_counts"), [("A7 D7 E7", (3, 0)), ("Chords: A7 D7 E7", (0, 3))])
def test_ambiguous_text_is_notes_unless_prefixed(text, expected_counts):
    (melody,) = json.loads(CliRunner().invoke(inspect_command, [text, "--json"]).stdout)["melodies"]
    assert (len(melody["notes"]), len(melody["chords"])) == expected_counts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chords:", "no chords"),
        ("chords: Am Hm", "Hm"),
        ("chords:" + " C" * 9000, "limit"),
        ("my song", "unknown"),
    ],
    ids=range(4),
)
def test_invalid_typed_seed_names_its_cause(text, message):
    with pytest.raises(OscmemError, match=message):
        read_seeds(text)


@given(st.lists(st.sampled_from(["C", "F#m7", "Bb7", "G/B", "Ddim"]), min_size=1, max_size=20))
def test_each_typed_chord_has_one_bar(symbols):
    score = parse_typed_music("chords: " + " ".join(symbols))
    assert list(score.chords) == [(4 * index, Chord.parse(symbol)) for index, symbol in enumerate(symbols)]
