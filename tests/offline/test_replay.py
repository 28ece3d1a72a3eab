"""A recording replays exactly the events that were played, with no other file."""

import json
import os
import threading
import time
from contextlib import closing

import pytest

from oscmem import Instrument, OscmemError, replay
from oscmem.events import Spike, resolve_heard_events
from oscmem.instrument import recorder as recorder_module
from oscmem.instrument.recorder import PerformanceRecorder
from tests.server.support import wait_for_worker
from tests.support import LoopbackClient, ServerProcess, select_events, select_notes


@pytest.fixture
def recording(tmp_path, monkeypatch):
    """Return the path, instrument and events of a performance whose seeds and snapshots are deleted."""
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    path, seed_path = tmp_path / "set.jsonl", tmp_path / "tune.txt"
    seed_path.write_text("D4 F#4 A4 B4 A4 G4 E4 C#4 D4")
    instrument, events = Instrument("gale", seed_path, pan=-0.5), []
    instrument.send("save", "verse")
    script = [
        ("start",),
        ("seed", "folk"),
        ("recall", "verse"),
        ("pan", 0.5),
        ("key", "Eb"),
        ("metre", "3/4"),
    ]
    with closing(PerformanceRecorder(path, instrument, pytest.fail)) as recorder:
        for command in script:
            instrument.send(*command)
            new_events = instrument.advance(instrument.time + 4)
            recorder.record_events(new_events)
            events += new_events
    seed_path.unlink()
    (tmp_path / "snapshots" / "verse.oscmem").unlink()
    return path, instrument, resolve_heard_events(events)


def test_replay_needs_no_seeds_or_snapshots(recording):
    path, original, expected_events = recording
    instrument, events = replay(path)
    assert events == expected_events and len(select_notes(events)) > 20
    assert (instrument.key, instrument.metre) == (original.key, original.metre)
    assert instrument.get_initial_voice_settings(events) == original.get_initial_voice_settings(events)
    original.send("stop")
    notes, expected_notes = (select_notes(each.take(bars=4)) for each in (instrument, original))
    assert [note[1:5] for note in notes] == [note[1:5] for note in expected_notes] != []


def test_truncated_recording_replays_its_complete_lines(recording):
    path, _, expected_events = recording
    text = path.read_text()
    path.write_text(text[: text.rindex('"snapshot"') + 100])
    assert replay(path)[1] == expected_events


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_recording_resaved_by_editor_replays_identically(recording, encoding, newline):
    path, _, expected_events = recording
    path.write_text(path.read_text() + "\n", encoding=encoding, newline=newline)
    assert replay(path)[1] == expected_events


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        ('"version":2', '"version":3', "version 3.*update oscmem"),
        ("oscmem performance", "other", "not a performance"),
        ('"pitch":', '"pitch":"x","unused":', "damaged"),
        ('"events":[', '"events":', "damaged"),
    ],
)
def test_invalid_recording_is_rejected(recording, old, new, expected_message):
    path = recording[0]
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(OscmemError, match=expected_message):
        replay(path)


def test_frequent_reseeding_is_limited_to_checkpoint_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_module, "CHECKPOINT_BURST_BYTES", 0)
    path, instrument = tmp_path / "set.jsonl", Instrument("gale")
    with closing(PerformanceRecorder(path, instrument, pytest.fail)) as recorder:
        for pitch in range(60, 70):
            instrument.send("seed/notes", pitch, 1, pitch + 2, 1)
            recorder.record_events(instrument.advance(instrument.time + 0.1))
    assert sum("snapshot" in json.loads(line) for line in path.read_text().splitlines()) == 2


def test_stalled_disk_loses_spikes_but_no_note(tmp_path, monkeypatch):
    write_line, disk_ready = PerformanceRecorder._write_line, threading.Event()
    monkeypatch.setattr(recorder_module, "MAX_QUEUED_LINES", 10)
    monkeypatch.setattr(
        PerformanceRecorder, "_write_line", lambda *args: disk_ready.wait() and write_line(*args)
    )
    path, instrument, events = tmp_path / "set.jsonl", Instrument("gale"), []
    with closing(PerformanceRecorder(path, instrument, pytest.fail)) as recorder:
        for _ in range(40):
            events += (new_events := instrument.take(bars=1))
            recorder.record_events(new_events)
        disk_ready.set()
    replayed_events = replay(path)[1]
    assert select_notes(replayed_events) == select_notes(events)
    assert 0 < len(select_events(replayed_events, Spike)) < len(select_events(events, Spike)) / 2


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_recording_survives_job_queue_overflow_and_killed_worker_and_server(tmp_path):
    path, seed_path = tmp_path / "set.jsonl", tmp_path / "tune.txt"
    seed_path.write_text("D4 F#4 A4 B4 A4 G4 E4 C#4 D4")
    with (
        ServerProcess(seed_path, "--preset", "gale", "--record", path) as server,
        LoopbackClient(server.port) as listener,
        LoopbackClient(server.port) as client,
    ):
        listener.send("subscribe", 0, "notes")
        for index in range(50):
            client.send("seed/notes", 40 + index, 1, 42 + index, 1)
            client.send("step")
        client.expect_message("error")
        wait_for_worker(server).kill()
        client.send("tempo", 77.0)
        client.send("step")
        played_pitches = [listener.expect_message("note").args[1] for _ in range(51)]
        while path.read_text().count('"pitch":') < len(played_pitches):
            time.sleep(0.02)
        server.process.kill()
    seed_path.unlink()
    instrument, events = replay(path)
    assert [note.pitch for note in select_notes(events)] == played_pitches
    assert instrument.get("tempo") == 77 and select_notes(instrument.take(bars=2))
