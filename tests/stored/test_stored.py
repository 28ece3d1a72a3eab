"""Files written by released versions. They are never regenerated: a new format version adds its own."""

import shutil
from itertools import pairwise
from pathlib import Path

import pytest

from oscmem import Instrument, replay
from oscmem.instrument import snapshots
from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.player import TexturePlayer
from tests.support import select_notes

STORED_DIRECTORY = Path(__file__).parent


def recall_snapshot(file_name):
    snapshots.get_snapshot_path("old").parent.mkdir(exist_ok=True)
    shutil.copy(STORED_DIRECTORY / file_name, snapshots.get_snapshot_path("old"))
    instrument = Instrument("gale")
    instrument.send("recall", "old")
    return instrument


def test_version_1_snapshot_keeps_the_cuts_of_accompanying_voices():
    """Over a C major chord, the chords were cut from C to E and the bass from C to G."""
    events = recall_snapshot("v1-band-cuts.oscmem").take(bars=16)
    assert {note.pitch % 12 for note in select_notes(events, 3)} & {0, 4, 7} == {0, 7}
    bass = [note.pitch % 12 for note in select_notes(events, 2)]
    assert len(bass) >= 16 and (0, 7) not in set(pairwise(bass))


def test_version_1_snapshot_restores_every_model():
    instrument = recall_snapshot("v1.oscmem")
    models = [instrument.get(f"voice/{voice}/model") for voice in range(1, 6)]
    assert models == ["memristor", "gale", "circuit", "oscillator", "lstm"]
    assert (instrument.get("tempo"), instrument.get("voice/6/role")) == (97, "bass")
    memory = instrument.engine.memory
    assert memory.style.get_melodies()[0].pitches.tolist() == [62, 66, 69, 71, 69, 67, 64, 61, 62]
    assert memory.morph_style.get_melodies()[0].pitches.tolist() == [60, 63, 67, 60]
    assert instrument.get_conductance("pitch", 62, 74, voice=2) == pytest.approx(1, abs=0.01)
    notes = select_notes(instrument.take(bars=8))
    assert notes[0].beat >= 16 and {note.voice for note in notes} == {1, 2, 3, 4, 5, 6}


def test_version_1_preset_loads_every_section():
    instrument = Instrument(STORED_DIRECTORY / "v1.yaml")
    instrument.take(bars=4)
    paths = ("tempo", "voices", "voice/1/pan", "voice/2/role", "morph")
    assert [instrument.get(path) for path in paths] == [96, 2, -0.3, "bass", 1]
    assert instrument.preset.cc == {74: "voltage"} and instrument.engine.memory.morph_style.name == "jazz"


def test_version_1_recording_replays_from_commands():
    instrument, events = replay(STORED_DIRECTORY / "v1.jsonl")
    assert {note.pitch for note in select_notes(events) if note.time > 2.5} == {60, 64, 67}
    assert instrument.get("tempo") == 200


def test_version_1_models_play():
    assert (
        len(select_notes(Instrument("solo", [STORED_DIRECTORY / "v1.lstm"], model="lstm").take(bars=12))) > 12
    )
    assert (
        TexturePlayer(TextureModel.read_file(STORED_DIRECTORY / "v1.texture"), 16000).read_samples(8000).std()
        > 0
    )
