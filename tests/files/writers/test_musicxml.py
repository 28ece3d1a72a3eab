from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from music21 import converter, harmony

from oscmem.files.writers.musicxml import write_musicxml
from oscmem.music import Key, Metre
from tests.files.writers.support import WRITER_OPTIONS, make_beats, make_chord, make_note

TYPE_BEATS = {"whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25, "32nd": 0.125}


@pytest.fixture(scope="module")
def export_musicxml(tmp_path_factory):
    def write_score(events, **options):
        path = tmp_path_factory.mktemp("score") / "out.musicxml"
        write_musicxml(make_beats(0, 1) + events, path, **WRITER_OPTIONS | options)
        return path

    return write_score


def read_notes(part):
    notes = [n for n in part.stripTies().flatten().notes if not isinstance(n, harmony.Harmony)]
    return [(float(n.offset), float(n.quarterLength), *(p.midi for p in n.pitches)) for n in notes]


def test_rests_ties_triplets_and_chords_round_trip(export_musicxml):
    tune = [
        (0.5, 1, 67),
        (2, 1 / 3, 69),
        (7 / 3, 2 / 3, 70),
        (3, 2.5, 71),
        (6, 0.375, 72),
        (6.375, 0.125, 73),
    ]
    events = [make_note(beat, pitch, length, delay_seconds=0.02) for beat, length, pitch in tune]
    events += [make_note(4, pitch, 4, voice=2) for pitch in (43, 50)] + [
        make_chord(0, "G"),
        make_chord(4.5, "F#m7b5"),
    ]
    score = converter.parse(export_musicxml(events), forceSource=True)
    assert read_notes(score.parts[0]) == [pytest.approx(row) for row in tune]
    assert read_notes(score.parts[1]) == [(4, 4, 43, 50)]
    symbols = score.parts[0].flatten().getElementsByClass(harmony.ChordSymbol)
    assert [(s.offset, s.root().name, len(s.pitches)) for s in symbols] == [(0, "G", 3), (4.5, "F#", 4)]
    assert score.flatten().getElementsByClass("MetronomeMark")[0].number == 108


@pytest.mark.parametrize(
    ("key", "pitches", "names", "accidentals"),
    [
        ("Eb", [63, 68, 69, 69, 68], "EAAAA", [None, None, "natural", None, "flat"]),
        ("F#", [65, 70, 71], "EAB", [None, None, None]),
        ("Am", [68, 69, 67], "GAG", ["sharp", None, "natural"]),
    ],
)
def test_notes_are_spelled_in_the_key(export_musicxml, key, pitches, names, accidentals):
    events = [make_note(index / 2, pitch, 0.5) for index, pitch in enumerate(pitches)]
    notes = ElementTree.parse(export_musicxml(events, key=Key.parse(key))).findall(".//note[pitch]")
    assert "".join(n.findtext("pitch/step") for n in notes) == names
    assert [n.findtext("accidental") for n in notes] == accidentals


@given(
    st.lists(st.tuples(st.floats(0, 12), st.integers(0, 127), st.floats(0.01, 7)), max_size=25),
    st.sampled_from(["4/4", "3/4", "6/8", "7/8", "2/2", "5/16", "9/16", "12/8"]),
    st.sampled_from([1e6, 6, 8]),
)
def test_any_rhythm_fills_bars_with_valid_note_values(export_musicxml, note_specs, metre, grid):
    metre = Metre.parse(metre)
    events = [
        make_note(round(beat * grid) / grid, pitch, round(beats * grid) / grid)
        for beat, pitch, beats in note_specs
    ]
    score = ElementTree.parse(export_musicxml(events, metre=metre))
    for measure in score.iter("measure"):
        note_elements = [n for n in measure.iter("note") if n.find("chord") is None]
        assert sum(int(n.findtext("duration")) for n in note_elements) == 24 * metre.bar_beats
        for element in (n for n in note_elements if n.find("rest[@measure]") is None):
            beats = TYPE_BEATS[element.findtext("type")] * (1.5 if element.find("dot") is not None else 1)
            assert beats * (16 if element.find("time-modification") is not None else 24) == int(
                element.findtext("duration")
            )
        assert [t.get("type") for t in measure.iter("tuplet")] == ["start", "stop"] * len(
            measure.findall(".//tuplet[@type='stop']")
        )
    assert len(score.findall(".//tie[@type='start']")) == len(score.findall(".//tie[@type='stop']"))
    assert len(score.findall(".//pitch")) >= len({event.pitch % 12 for event in events})


def test_inexact_eighths_are_quantised_to_eighths(export_musicxml):
    events = [make_note(index / 2 + 0.04 * (-1) ** (index + 1) * (index > 0), 60, 0.47) for index in range(8)]
    score = converter.parse(export_musicxml(events), forceSource=True)
    assert read_notes(score.parts[0]) == [(index / 2, 0.5, 60) for index in range(8)]
