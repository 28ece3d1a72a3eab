import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument, OscmemError
from oscmem.events import Beat, ChordChange, Off
from oscmem.instrument.presets import load_preset
from tests.support import list_sections, select_events, select_notes

SET = """
seeds: [folk]
metre: 4/4
key: C
tempo: 120
voices: [{}, {role: bass}, {role: chords, velocity: 60}]
sections:
  verse: {set: {chords: Am F C G, voice/3/mute: on}, intensity: 0.2}
  Refrain: {set: {chords: F G C, velocity: 100}, over: 2, intensity: 0.9}
  outro: {commands: [end]}
"""


def list_chords(events):
    return [event.symbol for event in select_events(events, ChordChange)]


@pytest.fixture
def set_path(tmp_path):
    (path := tmp_path / "set.yaml").write_text(SET)
    return path


def test_sections_of_the_form_are_announced():
    events = Instrument("solo", form="AABA", metre="4/4").piece(32)
    assert list_sections(events) == [("A", 1), ("A", 9), ("B", 17), ("A", 25), ("ending", 29)]


def test_cued_letter_begins_at_next_bar_line_with_its_theme():
    instrument = Instrument("solo", form="AB", metre="4/4", variation=0, plasticity=0)
    first = select_notes(instrument.take(bars=10))
    instrument.advance(instrument.time + 0.3)
    instrument.send("section", "a")
    events = instrument.take(bars=5)
    assert list_sections(events) == [("A", 12)]
    repeated = [(note.beat - 44, note.pitch) for note in select_notes(events) if 44 <= note.beat < 56]
    assert repeated == [(note.beat, note.pitch) for note in first if note.beat < 12]


def test_unknown_section_is_an_error_that_suggests_a_name(set_path):
    with pytest.raises(OscmemError, match="verse"):
        Instrument(set_path).send("section", "vers")


def test_preset_section_sets_its_controls_and_undoes_the_previous_ones(set_path):
    instrument = Instrument(set_path)
    instrument.send("section", "verse")
    events = instrument.take(bars=10)
    assert list_sections(events) == [("verse", 1)]
    assert list_chords(events)[:5] == ["Am", "F", "C", "G", "Am"] and not select_notes(events, 3)
    instrument.send("section", "refrain")
    events = instrument.take(bars=3)
    assert list_sections(events) == [("Refrain", 11)] and select_notes(events, 3)
    assert [instrument.engine.conductor.phrase.start, list_chords(events)[-2:]] == [40, ["G", "C"]]
    assert instrument.get("voice/3/velocity") == 100
    instrument.send("section", "A")
    instrument.take(bars=1)
    assert (instrument.get("voice/3/velocity"), instrument.get("chords")) == (60, "auto")


def test_schedule_cues_sections_and_an_ending(set_path):
    set_path.write_text(
        SET + "schedule: [{bar: 1, commands: [section verse]}, {bar: 7, commands: [section outro]}]"
    )
    instrument = Instrument(set_path)
    events = instrument.piece(200)
    assert list_sections(events) == [("verse", 1), ("ending", 7)]
    assert select_events(events, Beat)[-1].bar == 10 and not instrument.engine.running


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{two words: {}}", "one word"),
        ("{a: {}, A: {}}", "twice"),
        ("{a: {commands: [section a]}}", "another section"),
        ("{a: {bar: 2}}", "section key"),
    ],
)
def test_invalid_section_is_reported(tmp_path, text, message):
    (path := tmp_path / "set.yaml").write_text(f"sections: {text}")
    with pytest.raises(OscmemError, match=message):
        load_preset(path)


@pytest.mark.parametrize("delay_seconds", [0, -1.0])
@pytest.mark.parametrize("path", ["chords", "preset"])
def test_new_progression_starts_at_its_first_bar(set_path, path, delay_seconds):
    instrument = Instrument(set_path, chords="Dm")
    instrument.send("start")
    instrument.take(bars=10) if not delay_seconds else instrument.advance(20 + delay_seconds)
    set_path.write_text(SET + "chords: Am | F | C | G")
    instrument.send(path, set_path if path == "preset" else "Am | F | C | G")
    changes = select_events(instrument.advance(27.5), ChordChange)
    assert [change.symbol for change in changes] == ["Am", "F", "C", "G"]
    assert [change.beat for change in changes[1:]] == [44, 48, 52]


def play_with_host(instrument, start_beat, end_beat):
    events = []
    for beat in range(start_beat, end_beat):
        instrument.send("sync", beat, 120)
        instrument.send("start")
        events += instrument.advance((beat + 1) / 2)
    return events


@pytest.mark.parametrize("saved_seconds", [0, 0.7])
def test_recall_under_host_sync_starts_at_its_own_first_bar(set_path, saved_seconds, tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    saved = Instrument(set_path, chords="Am F C G")
    if saved_seconds:
        saved.send("start")
        saved.advance(saved_seconds)
    saved.send("save", "verse")
    instrument = Instrument(set_path, chords="Dm")
    play_with_host(instrument, 0, 70)
    instrument.send("recall", "verse")
    events = play_with_host(instrument, 70, 87)
    changes = [(change.symbol, change.beat) for change in select_events(events, ChordChange)]
    assert changes == [("Am", 72), ("F", 76), ("C", 80), ("G", 84)]
    beats = select_events(events, Beat)
    assert all(beat.time == pytest.approx(beat.beat / 2, abs=0.01) for beat in beats)
    assert [beat.bar for beat in beats] == [beat // 4 + 1 for beat in range(int(beats[0].beat), 88)][
        : len(beats)
    ]


@settings(max_examples=12, deadline=None)
@given(st.floats(0.1, 30), st.sampled_from(["auto", "AABA", "twelve-bar"]), st.sampled_from([1, 3, 4, 16]))
def test_end_closes_on_the_tonic_and_stops(seconds, form, phrase):
    instrument = Instrument("solo", form=form, phrase=phrase, metre="4/4", tempo=120, chords="I IV V V")
    instrument.send("start")
    instrument.advance(seconds)
    instrument.send("end")
    events = instrument.advance(seconds + 60)
    last_bar = select_events(events, Beat)[-1].bar
    assert not instrument.engine.running and select_events(events, Off)[0].beat == 4 * last_bar
    if form == "twelve-bar":
        assert last_bar % 12 == 0 and last_bar <= seconds / 2 + 13
    else:
        assert 4 <= last_bar - seconds / 2 <= 8 and list_sections(events)[-1][0] == "ending"
        assert select_notes(events)[-1].pitch % 12 == instrument.key.tonic
    assert instrument.engine.conductor.chord.root == instrument.key.tonic


def test_second_end_finishes_in_two_bars_and_start_begins_again():
    instrument = Instrument("solo", form="twelve-bar", metre="4/4")
    instrument.take(bars=1)
    instrument.send("end")
    instrument.send("end")
    assert select_events(instrument.take(bars=50), Beat)[-1].bar == 3
    assert select_events(instrument.take(bars=8), Beat)[-1].bar == 8


@pytest.mark.parametrize("preset", ["solo", "folk", "rock-n-roll"])
def test_fill_lifts_the_second_half_of_the_bar(preset):
    def measure_second_half(has_fill):
        instrument = Instrument(preset, metre="4/4")
        instrument.take(bars=5)
        if has_fill:
            instrument.send("fill")
        return sum(note.velocity for note in select_notes(instrument.take(bars=2)) if 22 <= note.beat < 24)

    assert measure_second_half(True) > 1.25 * measure_second_half(False)


def test_cued_letter_returns_with_its_theme_in_a_seeds_own_form():
    instrument = Instrument("solo", variation=0.3)
    first = select_notes(instrument.take(bars=8))
    instrument.send("section", "A")
    repeated = select_notes(instrument.take(bars=2))
    assert [note.pitch for note in repeated[1:]] == [note.pitch for note in first[1 : len(repeated)]]


def test_twelve_bar_preset_loaded_in_the_first_chorus_starts_at_its_own_bar_1():
    instrument = Instrument("solo", metre="4/4")
    instrument.take(bars=6)
    instrument.send("preset", "blues-band")
    chords = {
        change.beat / 4 - 5: change.symbol for change in select_events(instrument.take(bars=12), ChordChange)
    }
    assert (chords[1], chords[5], chords[9]) == ("A7", "D7", "E7")
