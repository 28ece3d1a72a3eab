"""MusicXML scores."""

import pytest

from oscmem.errors import OscmemError
from tests.files.builders import build_musicxml, build_xml_note, build_zip, list_notes, write_and_read


def build_harmony(step, kind):
    return f"<harmony><root><root-step>{step}</root-step></root><kind>{kind}</kind></harmony>"


BARS = [
    build_xml_note("D4"),
    build_harmony("G", "major")
    + build_xml_note("A4", 0, "<grace/>")
    + build_xml_note("G4", 4)
    + build_xml_note("B4", 2, '<tie type="start"/>'),
    build_harmony("A", "minor-seventh")
    + build_xml_note("B4", 1, '<tie type="stop"/>')
    + build_xml_note("r", 1)
    + build_xml_note("F#4", 4),
    build_harmony("D", "dominant-ninth")
    + build_harmony("G", "major")
    + build_xml_note("G4", 6)
    + build_xml_note("D4", 6, "<chord/>"),
]
EXPECTED_NOTES = [(2, 1, 62), (3, 2, 67), (5, 1.5, 71), (7, 2, 66), (9, 3, 67)]
LEAD_SHEET = build_musicxml({"Flute": BARS})
CONTAINER = '<container><rootfiles><rootfile full-path="scores/R & B.xml"/></rootfiles></container>'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.musicxml", LEAD_SHEET.encode()),
        ("a.XML", LEAD_SHEET.encode("utf-8-sig")),
        ("a.xml", ('<?xml version="1.0" encoding="UTF-16"?>' + LEAD_SHEET).encode("utf-16")),
        (
            "a.xml",
            (
                '\r\n<?xml version="1.0"?><!DOCTYPE score-partwise SYSTEM "partwise.dtd">' + LEAD_SHEET
            ).encode(),
        ),
        (
            "a.mxl",
            build_zip({"META-INF/container.xml": CONTAINER, "other.xml": "", "scores/R & B.xml": LEAD_SHEET}),
        ),
        ("a.mxl", build_zip({"a.musicxml": LEAD_SHEET})),
    ],
    ids=["plain", "byte-order mark", "utf-16", "doctype", "zipped", "no container"],
)
def test_lead_sheet_gives_pickup_ties_rests_and_chords(tmp_path, name, content):
    [melody] = write_and_read(tmp_path, name, content)
    assert list_notes(melody) == EXPECTED_NOTES
    assert [(beat, str(chord)) for beat, chord in melody.chords] == [
        (3, "G"),
        (6, "Am7"),
        (9, "D9"),
        (10.5, "G"),
    ]
    assert (melody.title, str(melody.key), str(melody.metre)) == ("Air", "G major", "3/4")


def test_melody_part_is_selected_automatically_or_by_name(tmp_path):
    score = build_musicxml(
        {
            "Cello": [
                build_xml_note("r"),
                build_xml_note("G2", 6),
                build_xml_note("D3", 6),
                build_xml_note("G2", 6),
            ],
            "Flute": BARS,
        }
    )
    assert list_notes(write_and_read(tmp_path, "a.xml", score)[0]) == EXPECTED_NOTES
    assert write_and_read(tmp_path, "a.xml", score, track="cello")[0].pitches.tolist() == [43, 50, 43]


def test_staves_become_separate_parts(tmp_path):
    bar = (
        build_xml_note("E5", 2)
        + build_xml_note("r", 2)
        + build_xml_note("D5", 2)
        + "<backup><duration>6</duration></backup>"
    )
    [melody] = write_and_read(
        tmp_path, "a.xml", build_musicxml({"Piano": [bar + build_xml_note("C3", 2, "<staff>2</staff>") * 3]})
    )
    assert list_notes(melody) == [(0, 1, 76), (2, 1, 74)]


def test_transposing_instrument_gives_sounding_pitch(tmp_path):
    clarinet = "<key><fifths>1</fifths></key><transpose><chromatic>-2</chromatic></transpose>"
    [melody] = write_and_read(tmp_path, "a.xml", build_musicxml({"Clarinet": BARS}, clarinet))
    assert (melody.pitches[1], str(melody.chords[0].chord), str(melody.key)) == (65, "F", "F major")


def test_timewise_score_is_parsed(tmp_path):
    bars = "".join(
        f'<measure><part id="a">{build_xml_note(name, 4)}</part></measure>' for name in ("C4", "E4")
    )
    assert list_notes(write_and_read(tmp_path, "a.xml", f"<score-timewise>{bars}</score-timewise>")[0]) == [
        (0, 4, 60),
        (4, 4, 64),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", LEAD_SHEET[:-30], "not well-formed"),
        ("a.xml", "<html/>", "not a MusicXML score"),
        ("a.xml", LEAD_SHEET.replace("<duration>4", "<duration>four"), "bar 2 is invalid"),
        ("a.mxl", build_zip({"a.xml": LEAD_SHEET})[:-40], "no readable score"),
    ],
    ids=["truncated", "other XML", "bad number", "bad zip"],
)
def test_invalid_score_error_names_cause(tmp_path, name, content, cause):
    with pytest.raises(OscmemError, match=cause):
        write_and_read(tmp_path, name, content)
