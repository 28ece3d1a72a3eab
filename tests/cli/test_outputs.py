"""The writers refuse to replace an input, keep what cannot be made again, and reject unusable requests."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

import oscmem
from oscmem import Instrument, OscmemError
from oscmem.cli import root_command
from oscmem.instrument.recorder import PerformanceRecorder

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"


def run_command_line(text):
    root_command.main(text.split(), standalone_mode=False)


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE", "OSCMEM_DATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    instrument = Instrument("gale")
    events = instrument.take(bars=4)
    for name in ("tune.mid", "songs/deep/a.mid"):
        oscmem.write(events, name, instrument)
    Path("idea.txt").write_text("C4 E4 G4 C4")
    Path("my.yaml").write_text("model: gale\nseeds: tune.mid")
    Path("morph.yaml").write_text("model: gale\nmorph_seeds: songs")
    Path("preset.txt").write_text("model: circuit")
    shutil.copy(STORED_DIRECTORY / "v1.texture", "sound.texture")
    for source, link in (("tune.mid", "link.mid"), ("sound.texture", "sound.wav"), ("idea.txt", "idea.png")):
        Path(link).hardlink_to(source)
    instrument = Instrument("gale", "tune.mid")
    with closing(PerformanceRecorder(Path("set.jsonl"), instrument, pytest.fail)) as recorder:
        recorder.record_events(instrument.take(bars=2))


@pytest.mark.parametrize(
    "text",
    [
        "render --preset my.yaml -o tune.mid",
        "render --preset morph.yaml -o songs/deep/a.mid",
        "render ~/tune.mid --preset gale -o tune.mid",
        "render tune.mid --preset gale -o ~/tune.mid",
        "render link.mid --preset gale -o tune.mid",
        "render songs --preset gale -o songs/deep/a.mid",
        "render --preset gale --texture sound.texture -o sound.wav",
        "render --replay set.jsonl -o tune.mid",
        "render --replay ~/set.jsonl -o set.jsonl",
        "netlist idea.txt -o idea.txt",
        "netlist --preset preset.txt -o preset.txt",
        "inspect idea.txt --plot idea.png",
    ],
)
def test_command_refuses_to_replace_its_input(text, tmp_path):
    files_before = read_files(tmp_path)
    with pytest.raises(OscmemError, match="also an input"):
        run_command_line(text)
    assert read_files(tmp_path) == files_before


def test_version_1_replay_refuses_to_replace_its_seed():
    Path("old.jsonl").write_text(
        (STORED_DIRECTORY / "v1.jsonl").read_text().replace('"seeds": []', '"seeds": ["tune.mid"]')
    )
    with pytest.raises(OscmemError, match="also an input"):
        run_command_line("render --replay old.jsonl -o tune.mid")


def test_write_and_capture_refuse_to_replace_seed_loaded_by_command():
    instrument = Instrument("gale")
    events = instrument.take(bars=4)
    capture_path = instrument.send("capture", "take")
    instrument.send("seed", capture_path)
    with pytest.raises(OscmemError, match="also an input"):
        oscmem.write(events, capture_path, instrument)
    with pytest.raises(OscmemError, match="also an input"):
        instrument.send("capture", "take")


def test_output_that_is_not_a_seed_can_be_replaced_inside_seed_directory():
    for _ in range(2):
        run_command_line("render songs --preset gale --bars 1 -o songs/out.jsonl")
    assert sorted(path.name for path in Path("songs").iterdir()) == ["deep", "out.jsonl"]


def test_replaced_recording_is_kept(capsys):
    recording = Path("set.jsonl").read_bytes()
    for _ in range(2):
        run_command_line("render --preset gale --bars 1 -o set.jsonl")
    assert Path("set.previous.jsonl").read_bytes() == recording != Path("set.jsonl").read_bytes()
    assert capsys.readouterr().err.count("kept as set.previous.jsonl") == 1


def test_replaced_trained_model_is_kept(capsys):
    pytest.importorskip("jax")
    shutil.copy(STORED_DIRECTORY / "v1.lstm", "my.lstm")
    run_command_line("train lstm --experiment 1 --steps 10 -o my.lstm")
    original = (STORED_DIRECTORY / "v1.lstm").read_bytes()
    assert Path("my.previous.lstm").read_bytes() == original != Path("my.lstm").read_bytes()
    assert "kept as my.previous.lstm" in capsys.readouterr().out


def test_lstm_with_untrained_seed_suggests_training():
    with pytest.raises(OscmemError, match=r"oscmem train lstm idea\.txt"):
        run_command_line("render idea.txt --preset solo --model lstm -o out.mid")
    run_command_line("render lstm-blues --preset solo --model lstm --bars 1 -o out.mid")
    assert Path("out.mid").exists()


def test_overlong_wav_is_rejected_before_composing(monkeypatch):
    monkeypatch.setattr(Instrument, "piece", lambda *_: pytest.fail("composing started"))
    with pytest.raises(OscmemError, match="at most 4 hours"):
        run_command_line("render --preset gale --bars 20000 -o out.wav")
