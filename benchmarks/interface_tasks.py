"""The inputs of `interfaces`, and its tasks in Python. They write to the working directory."""

import json
from contextlib import closing
from pathlib import Path

import numpy as np
import soundfile

import oscmem
from oscmem.instrument.recorder import PerformanceRecorder
from oscmem.models.circuit import CircuitModel
from oscmem.models.circuit.spice import format_netlist, record_initial_run
from tests.engine.players import play_notes, voice_blocks

PLAYER_CHORDS = ("C", "Am", "F", "G7", "Em7", "A7", "Dm", "G")
CUES = (("fill",), ("section", "B"), ("fill",), ("section", "A"))


def create_instrument(*args, **options):
    return oscmem.Instrument(*args, warn=lambda _: None, **options)


def list_by_size(directory, pattern):
    """Return the matching paths from the smallest file to the largest, so that no input is hand-picked."""
    paths = sorted(directory.glob(pattern), key=lambda path: (path.stat().st_size, path.name))
    return [str(path) for path in paths]


def write_preset(**fields):
    Path("own.yaml").write_text(json.dumps({"version": 1, **fields}), encoding="utf-8")
    return "own.yaml"


def write_recording(source_path, seconds):
    """Return the path of a recording that repeats `source_path` for `seconds`."""
    samples, rate = soundfile.read(source_path, dtype="int16", always_2d=True)
    soundfile.write(path := f"{seconds}.wav", np.resize(samples[:, 0], seconds * rate), rate)
    return path


def write_performance(bar_count):
    """Return the path of a recorded performance in which `voltage` changes on every beat."""
    instrument, path = create_instrument(tempo=120), Path(f"{bar_count}.jsonl")
    path.unlink(missing_ok=True)
    with closing(PerformanceRecorder(path, instrument, print)) as recorder:
        instrument.send("start")
        for beat in range(4 * bar_count):
            recorder.record_events(instrument.advance(beat / 2))
            instrument.send("voltage", 0.4 + beat % 20 / 100)
    return path


def render_piece(bar_count, path, seeds=(), soundfont=None, **controls):
    instrument = create_instrument(seeds=seeds, **controls)
    oscmem.write(instrument.piece(bar_count), path, instrument, soundfont=soundfont)


def play_cued_set(bar_count):
    """Give a cue every four bars, and then play to the end."""
    instrument = create_instrument(form="AABA")
    for index in range(bar_count // 4):
        instrument.send("start")
        instrument.send(*CUES[index % len(CUES)])
        instrument.take(bars=4)
    instrument.send("end")
    instrument.take(bars=16)


def play_duo(bar_count):
    """Play a block chord in each bar, under a melody in quarter notes that rests in every other phrase."""
    chords = voice_blocks(" ".join(np.resize(PLAYER_CHORDS, bar_count)))
    melody = [(beat, beat + 0.9, 72 + beat * 5 % 7) for beat in range(4 * bar_count) if beat % 32 < 16]
    play_notes(create_instrument("duo"), chords + melody)


def build_netlist(seeds):
    engine = create_instrument("circuit", seeds).engine
    circuit = CircuitModel(engine.memory.style.learned["circuit"], None, 0)
    return format_netlist(record_initial_run(circuit, engine.update_context(engine.voices[0]), 4))
