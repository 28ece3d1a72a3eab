import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.events import Beat, ChordChange
from tests.support import list_sections, select_events, select_notes

BLUES = """X:1
M:4/4
L:1/4
K:F
C | "F7"F2 A c | "Bb7"d4 | "F7"c A F2 | z4 | "Bb7"B2 d f | "Bdim7"_a4 |
"F7"f c A2 | "D7b9"z4 | "Gm7"G B d2 | "C7"c2 B G | "F7"F2 "D7"^F2 | "Gm7"z2 "C7/E"z2 |]
"""
CHORDS = [
    *[(0, "F7"), (4, "Bb7"), (8, "F7"), (16, "Bb7"), (20, "Bdim7"), (24, "F7"), (28, "D7b9"), (32, "Gm7")],
    *[(36, "C7"), (40, "F7"), (42, "D7"), (44, "Gm7"), (46, "C7/E")],
]
HEAD = [
    *[(-1, 60), (0, 65), (2, 69), (3, 72), (4, 74), (8, 72), (9, 69), (10, 65), (16, 70), (18, 74), (19, 77)],
    *[(20, 80), (24, 77), (25, 72), (26, 69), (32, 67), (33, 70), (34, 74), (36, 72), (38, 70), (39, 67)],
    *[(40, 65), (42, 66)],
]
CHORUS_STARTS = (4, 52, 100, 148)


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    (path := tmp_path_factory.mktemp("chart") / "blues.abc").write_text(BLUES)
    return path


def list_melody(events, start, end):
    return [
        (note.beat - start, note.pitch) for note in select_notes(events, 1) if start - 1 <= note.beat < end
    ]


def test_chart_plays_head_solos_and_head_over_its_own_changes(sheet):
    instrument = Instrument("default", sheet, form="chart")
    events = instrument.piece(instrument.engine.conductor.get_default_piece_bars())
    expected = [(start + beat, symbol) for start in CHORUS_STARTS for beat, symbol in CHORDS]
    changes = [
        (change.beat, change.symbol) for change in select_events(events, ChordChange) if change.beat >= 4
    ]
    assert changes == [*expected[:-2], (192, "F7")]
    assert list_sections(events) == [
        ("intro", 1),
        ("head", 2),
        ("solo", 14),
        ("solo", 26),
        ("head", 38),
        ("ending", 46),
    ]
    assert list_melody(events, 4, 52) == list_melody(events, 148, 196) == HEAD
    assert len(set(list_melody(events, 52, 100)) - set(HEAD)) > 12


def test_solos_are_busier_than_the_same_changes_at_the_heads_voltage(sheet, monkeypatch):
    def count_solo_notes():
        instrument = Instrument("solo", sheet, form="chart", memory=0.3)
        return len(list_melody(instrument.take(bars=49), 52, 196))

    note_count = count_solo_notes()
    monkeypatch.setattr("oscmem.models.memristor.voice._SOLO_VOLTAGE_RISE", 0)
    assert note_count > count_solo_notes()


def test_chart_is_transposed_to_the_key(sheet):
    events = Instrument("solo", sheet, form="chart", key="G").take(bars=13)
    assert list_melody(events, 4, 52) == [(beat, pitch + 2) for beat, pitch in HEAD]
    assert [change.symbol for change in select_events(events, ChordChange)][1:4] == ["G7", "C7", "G7"]


def test_fours_alternate_across_choruses(sheet):
    notes = select_notes(Instrument("default", sheet, form="fours").take(bars=37), 1)
    assert {(note.beat - 52) // 16 for note in notes if note.beat >= 52} == {0, 2, 4}


def test_backing_has_no_melody(sheet):
    events = Instrument("default", sheet, form="backing").piece(24)
    assert not select_notes(events, 1) and select_notes(events, 2)


@pytest.mark.parametrize(("cue_bar", "last_bar"), [(3, 13), (11, 13), (15, 37), (23, 37)])
def test_end_finishes_with_a_whole_head(sheet, cue_bar, last_bar):
    instrument = Instrument("solo", sheet, form="chart")
    events = instrument.take(bars=cue_bar)
    instrument.send("end")
    events += instrument.take(bars=99)
    assert select_events(events, Beat)[-1].bar == last_bar
    assert list_melody(events, 4 * last_bar - 48, 4 * last_bar) == HEAD


def test_cued_head_starts_from_the_top(sheet):
    instrument = Instrument("solo", sheet, form="chart")
    instrument.send("section", "solo")
    assert list_sections(instrument.take(bars=5)) == [("solo", 1)]
    instrument.send("section", "head")
    assert list_melody(instrument.take(bars=12), 20, 68) == HEAD[1:]


def test_host_jump_finds_the_position_in_the_chart(sheet):
    instrument = Instrument("solo", sheet, form="chart")
    instrument.send("sync", 4 + 48 * 9 + 20, 120)
    instrument.send("start")
    assert [change.symbol for change in select_events(instrument.advance(3), ChordChange)] == ["Bdim7", "F7"]


@settings(max_examples=10, deadline=None)
@given(st.integers(1, 70))
def test_piece_is_whole_choruses(sheet, bar_count):
    last_bar = select_events(Instrument("solo", sheet, form="chart").piece(bar_count), Beat)[-1].bar
    assert last_bar % 12 == 1 and abs(last_bar - max(13, bar_count)) <= 6


@pytest.mark.parametrize("pitches", ["C", "C D E F G", "z4 z4 C4"])
def test_melody_without_chords_is_harmonised(tmp_path, pitches):
    (path := tmp_path / "tune.abc").write_text(f"X:1\nM:4/4\nL:1/4\nK:C\n{pitches} C D E|")
    events = Instrument("default", path, form="chart").piece(8)
    assert select_events(events, ChordChange) and select_notes(events, 1)[0].pitch % 12 == 0
