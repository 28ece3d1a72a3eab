"""A quick run of each fuzz target, and the findings in stored files. `benchmarks.fuzzing` runs more."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument, OscmemError, melody_from_notes, replay
from oscmem.instrument import snapshots
from oscmem.instrument.recorder import PerformanceRecorder
from oscmem.runtime.paths import get_data_directory
from oscmem.storage.stored_types import encode_tree
from tools.fuzzer.targets import TARGETS

_VOICE_RECORDS = "state/engine/memory/models/memristor/voices/0/network/records"
_SLOW_TARGETS = ("commands", "snapshot", "snapshot-v1", "lstm", "preset")


@pytest.mark.parametrize("name", TARGETS)
def test_generated_input_gives_a_result_or_an_oscmem_error(name):
    @settings(max_examples=3 if name in _SLOW_TARGETS else 15)
    @given(st.randoms(use_true_random=True))
    def run_target(rng):
        with suppress(OscmemError):
            TARGETS[name](rng, get_data_directory())

    run_target()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("state/engine/clock/tempo", -1.5, "tempo is -1.5"),
        ("state/engine/clock/time", 1e6, "the clock is at beat"),
        ("state/engine/conductor/origin", float("nan"), "number is nan"),
        ("state/engine/conductor/metre/numerator", 1000, "invalid metre"),
        ("state/engine/settings/overrides", [{}] * 32, "32 voices"),
        ("recipe/style/key/mode", "x", "invalid key"),
        ("recipe/style/learned/memristor/slow_junctions/tag", 1, "junction table"),
        ("recipe/style/learned/memristor/statistics/ngram_size", 99, "ngram_size"),
        (f"{_VOICE_RECORDS}/context/features", 1000, "context pitches"),
        (f"{_VOICE_RECORDS}/guide/cursor", 162, "no sentinel"),
        (f"{_VOICE_RECORDS}/progress/note_count", -1000, "note_count"),
        ("state/engine/clock/player_follower/notes/hypothesis_count", -48, "hypothesis_count"),
    ],
)
def test_snapshot_with_an_invalid_value_is_refused(path, value, message):
    instrument = Instrument("solo")
    instrument.take(bars=1)
    parent = snapshot = encode_tree(instrument.performance.create_snapshot())
    *keys, last_key = path.split("/")
    for key in keys:
        parent = parent[int(key) if key.isdigit() else key]
    parent[last_key] = parent[last_key] * 0 + value if hasattr(parent[last_key], "shape") else value
    snapshots.write_snapshot("edited", snapshot)
    with pytest.raises(OscmemError, match=message):
        instrument.send("recall", "edited")


def test_snapshot_with_a_queued_answer_and_evolved_phrases_is_recalled():
    instrument = Instrument("solo")
    instrument.take(bars=1)
    instrument.send("evolve")
    voice = instrument.engine.voices[0]
    voice.model.answer_call(instrument.engine.update_context(voice), melody_from_notes("C4 E4 G4"))
    instrument.send("save", "answer")
    state = snapshots.read_snapshot("answer")["state"]["engine"]["memory"]["models"]["memristor"]["voices"][0]
    assert state["queued_guide"] and state["themes"]["evolved_phrases"]
    assert instrument.send("recall", "answer") == "answer"


@pytest.mark.parametrize(
    "event",
    [
        {"type": "note", "voice": 1, "pitch": 128, "velocity": 9, "duration": 1, "length": 1},
        {"type": "note", "voice": 0, "pitch": 60, "velocity": 9, "duration": 1, "length": 1},
        {"type": "chord", "symbol": 7, "pitch_classes": [0]},
        {"type": "value", "name": "voice/1/pan", "value": "left"},
        {"type": "tempo", "bpm": 0},
    ],
)
def test_recording_with_an_invalid_event_is_refused(tmp_path, event):
    PerformanceRecorder(path := tmp_path / "take.jsonl", Instrument("gale"), print).close()
    with path.open("a") as file:
        print(json.dumps({"time": 1, "events": [{"time": 1, "beat": 2} | event]}), file=file)
    with pytest.raises(OscmemError, match="is damaged"):
        replay(path)
