"""Small files that the fuzzer, or a reading of the parsers, showed to crash or to take quadratic time."""

import pytest

from oscmem import OscmemError
from oscmem.files.text import read_text
from tests.files.builders import build_musicxml, build_xml_note, write_and_read

_CHORD = build_xml_note("C3") + build_xml_note("E3", "DURATION", "<chord/>")


def test_ending_number_zero_is_played_once(tmp_path):
    (melody,) = write_and_read(tmp_path, "a.abc", "X:1\nK:C\n[0CDEF|")
    assert melody.pitches.tolist() == [60, 62, 64, 65]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.abc", "X:1\nK:C\n[cC999999999]def|", "100,000 beats"),
        ("a.xml", build_musicxml({"A": [_CHORD.replace("DURATION", "2147483647")]}), "100,000 beats"),
        ("a.xml", build_musicxml({"A": [_CHORD.replace("DURATION", "1e308")]}), "duration is 1e"),
        (
            "a.xml",
            build_musicxml({"A": [build_xml_note("C4")]}).replace(">2</div", ">1e-320</div"),
            "divisions",
        ),
        (
            "a.xml",
            build_musicxml({"A": [""]}, "<transpose><octave-change>1e308</octave-change></transpose>"),
            "octave-change",
        ),
    ],
    ids=["long ABC note", "long chord note", "overflowing duration", "tiny divisions", "huge transposition"],
)
def test_extreme_number_is_refused(tmp_path, name, content, message):
    with pytest.raises(OscmemError, match=message):
        write_and_read(tmp_path, name, content)


@pytest.mark.timeout(60)
def test_marks_in_empty_bars_are_not_rescanned(tmp_path):
    (melody,) = write_and_read(tmp_path, "a.abc", "X:1\nK:C\nCDEF|" + "!p!| " * 50_000 + "GABc|")
    assert len(melody) == 8


@pytest.mark.parametrize("path", ["a\0.scl", "\ud800.scl"])
def test_invalid_path_is_refused(path):
    with pytest.raises(OscmemError, match=r"\.scl"):
        read_text(path, 100)


def test_error_in_typed_chords_names_the_invalid_chord(tmp_path):
    with pytest.raises(OscmemError, match="Gmajj"):
        write_and_read(tmp_path, "a.txt", "C | Am | F Gmajj")
    (chart,) = write_and_read(tmp_path, "a.txt", "C; Am; F")
    assert [str(chord) for _, chord in chart.chords] == ["C", "Am", "F"]
