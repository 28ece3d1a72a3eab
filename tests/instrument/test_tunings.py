import json
import re
from pathlib import Path

import pytest

from oscmem import Instrument
from oscmem.errors import OscmemError
from oscmem.events import Note
from oscmem.instrument.seeding import FileAccess
from oscmem.offline.render import write
from oscmem.osc.protocol import parse_command
from tests.server.simulation import Simulation

SEVEN_EQUAL = "Seven equal steps\n7\n" + "".join(f"{1200 * step / 7:.5f}\n" for step in range(1, 8))


@pytest.fixture
def scale_path(tmp_path):
    (tmp_path / "seven.scl").write_text(SEVEN_EQUAL)
    return tmp_path / "seven.scl"


def take_pitches(instrument, bars=2):
    return [event.pitch for event in instrument.take(bars=bars) if type(event) is Note]


def get_degrees(pitches, tonic, count):
    steps = [(pitch - tonic) * count / 12 for pitch in pitches]
    assert steps and steps == pytest.approx([round(step) for step in steps], abs=1e-3)
    return {round(step) % count for step in steps}


def test_band_plays_the_nearest_degrees_and_drums_stay_integers(tmp_path):
    plain, tuned = Instrument(transpose=2), Instrument(transpose=2, tuning="19edo")
    events = tuned.take(bars=4)
    drum_voices = {n for n in range(1, 17) if tuned.get(f"voice/{n}/role") == "drums"}
    notes = [event for event in events if type(event) is Note]
    assert {type(note.pitch) for note in notes if note.voice in drum_voices} == {int}
    pitches = [note.pitch for note in notes if note.voice not in drum_voices]
    assert {type(pitch) for pitch in pitches} == {float} and get_degrees(pitches, tuned.key.tonic, 19)
    assert [round(note.pitch) for note in notes] == take_pitches(plain, 4)
    for extension in ("jsonl", "musicxml", "mid"):
        write(events, tmp_path / f"a.{extension}", tuned)
    lines = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert [line["pitch"] for line in lines if line["type"] == "note"] == [note.pitch for note in notes]
    tuned.send("tuning", "none")
    tuned.take(bars=1)
    assert {type(pitch) for pitch in take_pitches(tuned)} == {int}


def test_oscillator_plays_every_degree():
    instrument = Instrument(model="oscillator", voices=1, tuning="19edo", scale="chromatic")
    pitches = []
    for voltage in (0.3, 0.45, 0.6, 0.8, 0.9, 1.0):
        instrument.send("voltage", voltage)
        pitches += take_pitches(instrument, 8)
    assert get_degrees(pitches, instrument.key.tonic, 19) == set(range(19))


def test_snapshot_keeps_the_tuning_after_its_file_is_deleted(scale_path):
    instrument = Instrument("gale", voices=1)
    assert instrument.send("tuning", scale_path).endswith("7 degrees in 1200 cents")
    instrument.send("save", "tuned")
    scale_path.unlink()
    instrument.send("tuning", "none")
    with pytest.raises(OscmemError, match=re.escape("seven.scl")):
        instrument.send("tuning", scale_path)
    assert instrument.get("tuning") == "none"
    instrument.send("recall", "tuned")
    assert len(get_degrees(take_pitches(instrument), instrument.key.tonic, 7)) > 1


def test_preset_schedules_a_file_from_its_own_directory(scale_path):
    preset = scale_path.with_name("preset.yaml")
    preset.write_text("model: gale\nvoices: 1\ntuning: 31edo\nschedule: [{bar: 3, set: {tuning: seven.scl}}]")
    instrument = Instrument(preset)
    instrument.send("tuning", "22edo")
    assert get_degrees(take_pitches(instrument), instrument.key.tonic, 22)
    assert get_degrees(take_pitches(instrument), instrument.key.tonic, 7)
    instrument.send("reset")
    assert get_degrees(take_pitches(instrument), instrument.key.tonic, 31)


def test_remote_sender_may_name_only_library_files(scale_path):
    instrument = Instrument("gale")

    def run_job(name, library):
        return instrument.create_job(parse_command("tuning", [name]), FileAccess(library, True)).run()

    assert run_job("19edo", None).tuning and run_job("seven.scl", str(scale_path.parent)).tuning
    for library in None, str(Path(scale_path.parent, "library")):
        with pytest.raises(OscmemError, match="another machine"):
            run_job(str(scale_path), library)


def test_server_sends_a_float_pitch_only_while_tuned(scale_path):
    commands = [("tuning", str(scale_path)), ("step",), ("tuning", "none"), ("step",)]
    notes = Simulation(Instrument("gale"), enumerate(commands)).run().select_messages("note")
    assert [type(note.args[1]) for note in notes] == [float, int]
