"""Notes typed as text, or sent as a list."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.errors import OscmemError
from oscmem.files import melody_from_notes
from tests.files.builders import list_notes, write_and_read

LENGTHS = st.sampled_from([1 / 16, 0.1, 1 / 3, 0.375, 0.5, 1, 1.5, 8])


@given(st.lists(st.tuples(st.integers(0, 127), LENGTHS), min_size=1, max_size=40))
def test_pitches_and_durations_round_trip(notes):
    melody = melody_from_notes([np.float32(number) for note in notes for number in note])
    pitches, lengths = zip(*notes, strict=True)
    assert melody.pitches.tolist() == list(pitches)
    assert melody.durations == pytest.approx(lengths, abs=1e-9)
    assert melody.onsets == pytest.approx(np.cumsum(lengths) - lengths, abs=1e-9)


@pytest.mark.parametrize(
    "items",
    [
        ["C4 Eb4 G4"],
        ["C4", "D#4", "G4"],
        ["c4, e♭4, g4"],
        ["C Eb G"],
        ["C4-EB4-G4"],
        [60, 63, 67],
        ["[60, 63, 67]"],
    ],
    ids=str,
)
def test_default_duration_is_one_beat(items):
    assert list_notes(melody_from_notes(items)) == [(0, 1, 60), (1, 1, 63), (2, 1, 67)]


@pytest.mark.parametrize(
    "text",
    [
        "C4 1.5 r 0.5 F#4 2",
        "C4:3/2 rest:1/2 F#4:2",
        "60,1.5 -1,.5 66,2",
        "60 1,5 r 0,5 66 2",
        "# an idea\r\nC4 1.5  # long\r\n\r\nr\t.5\r\nF#4 2\r\n",
        "60;1,5\nr;0,5\n66;2\n",
    ],
)
def test_separators_and_number_formats_are_equivalent(tmp_path, text):
    assert list_notes(write_and_read(tmp_path, "idea.txt", text.encode("utf-8-sig"))[0]) == [
        (0, 1.5, 60),
        (2, 2, 66),
    ]


def test_bar_lines_set_metre_and_pickup():
    melody = melody_from_notes(["G4 | C5 2 B4 | A4 G4 F4 | E4 3"])
    assert (str(melody.metre), melody.onsets[0]) == ("3/4", 2)


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([], "no notes"),
        (["r", 1], "no notes"),
        ([60, 1, 62], "62 has no length"),
        ([60, 0], "lasts 0 beats"),
        ([60, 1e9, 62, 1], "lasts 1e"),
        ([200, 1], "not a MIDI pitch"),
        ([60.5, 1], "not a MIDI pitch"),
        ([float("nan"), 1], "not a note"),
        (["My tune\n60 1"], "line 1: 'My' is not a note"),
        (["C4 D4\nH4"], "line 2: 'H4' is not a note"),
    ],
)
def test_invalid_note_list_error_names_cause(items, cause):
    with pytest.raises(OscmemError, match=cause):
        melody_from_notes(items)
