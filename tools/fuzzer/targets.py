"""The fuzz targets. Each takes a `random.Random` and a scratch directory, which is also the data directory.

A target leaves its input in that directory as `input.*`.
"""

import json
import math
import zipfile
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np

from oscmem import Instrument, Note, OscmemError, replay, write
from oscmem.controls.model_registry import MELODY_MODELS
from oscmem.files import melody_from_notes, read_seeds
from oscmem.instrument import snapshots
from oscmem.instrument.recorder import PerformanceRecorder
from oscmem.instrument.recording_format import decode_event, encode_event
from oscmem.instrument.snapshot_validation import validate_snapshot
from oscmem.models.lstm.trained import BUNDLED_MODEL_PATH
from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.player import TexturePlayer
from oscmem.music import Chord, Key
from oscmem.music.chord import normalise_chord_symbol
from oscmem.osc import codec
from oscmem.osc.address_patterns import expand_pattern, is_address_pattern
from oscmem.osc.protocol import ADDRESS_PREFIX, parse_command
from oscmem.storage import archive
from oscmem.storage.stored_types import encode_tree
from tools.fuzzer import commands, music_files
from tools.fuzzer.mutations import mutate_bytes, mutate_text, mutate_tree

STORED_DIRECTORY = Path(__file__).parents[2] / "tests" / "stored"
_PLAYED_FRACTION = 0.25
"""Of the accepted music files. Playing one takes much longer than reading it."""
_PLAYED_SECONDS = 10


def _write_input(directory, extension, content):
    path = directory / f"input{extension}"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _play_instrument(instrument, directory, seconds=_PLAYED_SECONDS):
    """Play, check that the notes are valid and can be recorded, and write them as MIDI."""
    instrument.send("start")
    events = instrument.advance(instrument.time + seconds)
    for note in (event for event in events if type(event) is Note):
        assert 0 <= note.pitch <= 127 and 1 <= note.velocity <= 127, note
        assert math.isfinite(note.time) and 0 <= note.duration < math.inf, note
    for event in events[:200]:
        decode_event(json.loads(json.dumps(encode_event(event), default=np.generic.item)))
    write(events, directory / "output.mid", instrument)


@contextmanager
def _forbid_refusal():
    """What oscmem itself has written must be read again."""
    try:
        yield
    except OscmemError as error:
        raise AssertionError(str(error)) from error


def _create_instrument(*arguments, **controls):
    return Instrument(*arguments, warn=str, **controls)


def _make_seed_target(extension, generate_content):
    def fuzz_seed_file(rng, directory):
        melodies = read_seeds([_write_input(directory, extension, generate_content(rng))])
        for melody in melodies:
            assert (np.diff(melody.onsets) > 0).all() and (melody.durations > 0).all(), (
                "empty or unsorted notes"
            )
            assert melody.tempo is None or 0 < melody.tempo < math.inf, melody.tempo
        if rng.random() < _PLAYED_FRACTION:
            model = rng.choice(("memristor", "memristor", "gale", "circuit"))
            form = rng.choice(("auto", "auto", "chart"))
            _play_instrument(_create_instrument("default", melodies, model=model, form=form), directory)

    return fuzz_seed_file


def fuzz_chord_symbol(rng, directory):
    symbol = mutate_text(rng, music_files.generate_chord_symbol(rng))
    _write_input(directory, ".txt", symbol)
    chord = Chord.parse(symbol)
    for spelling in (chord.format_symbol(Key(rng.randrange(12))), normalise_chord_symbol(symbol)):
        with _forbid_refusal():
            assert Chord.parse(spelling) == chord == Chord.from_code(chord.root, chord.code), spelling


def fuzz_progression(rng, directory):
    text = music_files.generate_progression(rng)
    _write_input(directory, ".txt", text)
    parse_command("chords", [text])
    _play_instrument(_create_instrument(rng.choice(("default", "quartet")), chords=text), directory)


def fuzz_scala_files(rng, directory):
    texts = zip((".scl", ".kbm"), music_files.generate_scala_files(rng), strict=True)
    paths = [str(_write_input(directory, extension, text)) for extension, text in texts]
    tuning = " ".join(rng.choice((paths, paths[:1], paths[1:])))
    _play_instrument(_create_instrument("gale", tuning=tuning, key=str(Key(rng.randrange(12)))), directory)


def fuzz_packet(rng, directory):
    packet = commands.generate_packet(rng)
    _write_input(directory, ".bin", packet)
    for address, args, _ in codec.decode_packet(packet):
        for each in expand_pattern(address) if is_address_pattern(address) else [address]:
            parse_command(each.removeprefix(ADDRESS_PREFIX), args)


def fuzz_commands(rng, directory):
    instrument = _create_instrument(rng.choice(("default", "quartet", "duo", "oscillators", "blues")))
    instrument.send("start")
    with (directory / "input.txt").open("w", encoding="utf-8", buffering=1) as log:
        for _ in range(20):
            path, args = commands.generate_command(rng)
            print(path, args, file=log)
            with suppress(OscmemError):
                instrument.send(path, *args)
            instrument.advance(instrument.time + rng.choice((0, 0.1, 1)))
    snapshot = instrument.performance.create_snapshot()
    with _forbid_refusal():
        validate_snapshot(snapshot, "a valid snapshot")
    _play_instrument(instrument, directory, 2)


def fuzz_preset(rng, directory):
    _play_instrument(
        _create_instrument(_write_input(directory, ".yaml", commands.generate_preset(rng))), directory
    )


def _pack_version_1_tree(tree, file):
    def write_array(array):
        with members.open(f"{len(members.namelist())}.npy", "w") as member:
            np.save(member, array)
        return {"$array": len(members.namelist()) - 1}

    with zipfile.ZipFile(file, "w") as members:
        members.writestr("tree.json", json.dumps(tree, default=write_array))


@contextmanager
def _write_damaged_archive(rng, source, path):
    """Copy an archive with changed bytes, or with one changed value and valid checksums.

    An exception in the block gets a note that describes the change.
    """
    path.parent.mkdir(exist_ok=True)
    if rng.random() < 0.15:
        description = "changed bytes"
        path.write_bytes(mutate_bytes(rng, source.read_bytes()))
    else:
        with source.open("rb") as file:
            tree = archive.unpack_plain_tree(file)
        description = mutate_tree(rng, tree)
        with path.open("wb") as file:
            (_pack_version_1_tree if STORED_DIRECTORY in source.parents else archive.pack_tree)(tree, file)
    try:
        yield path
    except BaseException as error:
        error.add_note(description)
        raise


@cache
def _create_sample_snapshot(model):
    """Return the state of a band in mid-phrase, whose first voice has `model`, with a player."""
    instrument = _create_instrument("default", ["funk"])
    for command in (("voice/1/model", model), ("tuning", "19edo"), ("lock", 0.3), ("start",)):
        instrument.send(*command)
    for index in range(12):
        instrument.send("listen", 60 + index, 90)
        instrument.advance(instrument.time + 0.45)
    with suppress(OscmemError):  # Not every model has this junction.
        instrument.send("junction", "pitch", 72, 74, 1)
    return encode_tree(instrument.performance.create_snapshot())


def _recall_damaged_snapshot(rng, source, directory):
    with _write_damaged_archive(rng, source, snapshots.get_snapshot_path("input")):
        instrument = _create_instrument("gale", [melody_from_notes("C4 D4")])
        instrument.send("recall", "input")
        for command in (("start",), ("listen", 64, 90), ("reward",), ("step",), ("forget",)):
            instrument.send(*command)
        _play_instrument(instrument, directory)


def fuzz_snapshot(rng, directory):
    model = rng.choice(("memristor", *MELODY_MODELS))
    if not (source := snapshots.get_snapshot_path(model)).exists():
        snapshots.write_snapshot(model, _create_sample_snapshot(model))
    _recall_damaged_snapshot(rng, source, directory)


def fuzz_version_1_snapshot(rng, directory):
    _recall_damaged_snapshot(rng, rng.choice(sorted(STORED_DIRECTORY.rglob("*.oscmem"))), directory)


def _record_performance(path):
    instrument = _create_instrument("gale")
    recorder = PerformanceRecorder(path, instrument, str)
    for name, *args in (("start",), ("tempo", 90.0), ("listen", 60, 90), ("chord", "Dm"), ("voice/1/pan", 1)):
        instrument.send(name, *args)
        recorder.record_entry(time=instrument.time, do=name, args=args, lag=0.04)
        recorder.record_events(instrument.advance(instrument.time + 1))
    recorder.close()


def fuzz_recording(rng, directory):
    if not (source := directory / "sample.jsonl").exists():
        _record_performance(source)
    lines = rng.choice((source, source, STORED_DIRECTORY / "v1.jsonl")).read_text("utf-8").splitlines()
    entries = [json.loads(line) for line in lines[: rng.choice((None, -1))]]  # A crash loses the last line.
    mutate_tree(rng, rng.choice((entries, entries, rng.choice(entries))))
    text = "".join(json.dumps(entry, default=np.ndarray.tolist) + "\n" for entry in entries).encode()
    instrument, events = replay(
        _write_input(directory, ".jsonl", mutate_bytes(rng, text) if rng.random() < 0.15 else text)
    )
    write(events, directory / f"output{rng.choice(('.mid', '.musicxml', '.jsonl'))}", instrument)


def fuzz_lstm_model(rng, directory):
    source = rng.choice((BUNDLED_MODEL_PATH, *sorted(STORED_DIRECTORY.glob("*.lstm"))))
    with _write_damaged_archive(rng, source, directory / "input.lstm") as path:
        _play_instrument(_create_instrument("solo", [path], model="lstm"), directory)


def fuzz_texture_model(rng, directory):
    sources = (STORED_DIRECTORY / "v1.texture", directory / "sample.texture")
    if not sources[1].exists():
        TextureModel.read_file(sources[0]).write_file(sources[1])
    with _write_damaged_archive(rng, rng.choice(sources), directory / "input.texture") as path:
        samples = TexturePlayer(TextureModel.read_file(path), 16000).read_samples(2000)
        assert (np.abs(samples) <= 1).all(), "samples are NaN or clipped"


TARGETS = {
    "packet": fuzz_packet,
    "commands": fuzz_commands,
    "midi": _make_seed_target(".mid", music_files.generate_midi),
    "abc": _make_seed_target(".abc", music_files.generate_abc),
    "musicxml": _make_seed_target(".musicxml", music_files.generate_musicxml),
    "mxl": _make_seed_target(".mxl", music_files.generate_compressed_musicxml),
    "notes": _make_seed_target(".txt", music_files.generate_note_list),
    "chord": fuzz_chord_symbol,
    "progression": fuzz_progression,
    "scala": fuzz_scala_files,
    "preset": fuzz_preset,
    "snapshot": fuzz_snapshot,
    "snapshot-v1": fuzz_version_1_snapshot,
    "recording": fuzz_recording,
    "lstm": fuzz_lstm_model,
    "texture": fuzz_texture_model,
}
