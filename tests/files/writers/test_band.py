"""Drums, programs, the mix and sections in the written files."""

from pathlib import Path
from xml.etree import ElementTree

import mido

from oscmem import Instrument
from oscmem.events import Section, Value
from oscmem.files.writers.midi import TICKS_PER_BEAT, write_midi
from oscmem.files.writers.musicxml import write_musicxml
from tests.files.writers.support import WRITER_OPTIONS, beat_to_seconds, make_beats, make_note

VOICES = [{"instrument": "flute", "level": 0.5, "pan": -1.0}, {"role": "drums"}, {"role": "drums"}]


def read_messages(path):
    """Return (beat, message) pairs in the order in which a player merges the tracks."""
    tick = 0
    tracks = mido.MidiFile(path, charset="utf-8").tracks
    return [((tick := tick + each.time) / TICKS_PER_BEAT, each) for each in mido.merge_tracks(tracks)]


def write_and_read(events, tmp_path):
    write_midi(make_beats(0, 8) + events, tmp_path / "a.mid", **WRITER_OPTIONS | {"voices": VOICES})
    return read_messages(tmp_path / "a.mid")


def test_midi_has_programs_mix_changes_and_section_markers(tmp_path):
    time = beat_to_seconds(4)
    changes = [Value(time, 4, "voice/1/instrument", "violin"), Value(time, 4, "volume", 0.2)]
    notes = [make_note(0), make_note(0, 36, voice=2), make_note(4)]
    messages = write_and_read([*changes, Section(time, 4, "припев", 2), *notes], tmp_path)
    assert [(beat, each.bytes()) for beat, each in messages if getattr(each, "channel", 9) == 0][:11] == [
        *[(0, data) for data in ([0xC0, 73], [0xB0, 7, 64], [0xB0, 10, 1], [0xB0, 11, 89], [0x90, 60, 80])],
        (0.9, [0x80, 60, 0]),
        *[(4, data) for data in ([0xC0, 40], [0xB0, 11, 25], [0x90, 60, 80])],
        (4.9, [0x80, 60, 0]),
    ]
    assert [each.note for _, each in messages if each.type == "note_on" and each.channel == 9] == [36]
    assert [(beat, each.text) for beat, each in messages if each.type == "marker"] == [(4, "[припев]")]


def test_note_off_of_one_kit_does_not_end_the_hit_of_another(tmp_path):
    messages = write_and_read([make_note(0, 38, 4, voice=3), make_note(1, 38, voice=2)], tmp_path)
    assert [each.type for _, each in messages if each.type.startswith("note")] == ["note_on", "note_off"] * 2


def test_musicxml_has_a_percussion_staff(tmp_path):
    events = [*make_beats(0, 4), make_note(0), make_note(0, 36, 0.1, 2), make_note(0, 42, 0.1, 2)]
    write_musicxml(events, tmp_path / "a.musicxml", **WRITER_OPTIONS | {"voices": VOICES})
    score = ElementTree.parse(tmp_path / "a.musicxml")
    drums = score.findall("part")[1]
    assert drums.findtext(".//clef/sign") == "percussion" and drums.find(".//pitch") is None
    sounds = {
        each.get("id"): (each.findtext("midi-channel"), each.findtext("midi-unpitched"))
        for each in score.iter("midi-instrument")
    }
    assert [
        (
            note.findtext(".//display-step"),
            note.findtext("notehead"),
            *sounds[note.find("instrument").get("id")],
        )
        for note in drums.iterfind(".//note[unpitched]")
    ] == [("F", "normal", "10", "37"), ("G", "x", "10", "43")]


def test_capture_has_the_instruments_that_each_note_had():
    instrument = Instrument("gale", voices=1, instrument="flute")
    instrument.take(bars=1)
    instrument.send("instrument", "jazz-drums")
    instrument.take(bars=1)
    messages = [each for _, each in read_messages(Path(instrument.send("capture")))]
    programs = [(each.channel, each.program) for each in messages if each.type == "program_change"]
    assert programs == [(0, 73), (9, 32)]
    assert {each.channel for each in messages if each.type == "note_on"} == {0, 9}
