"""`--resume` restores the last run, and explicit arguments win over it."""

import pytest

from oscmem import Instrument
from oscmem.cli.resume import resume_session
from oscmem.server.autosave import Autosave
from tests.support import LoopbackClient, ServerProcess, select_notes

LAUNCH_ARGUMENTS = {"preset": "gale", "seeds": ("jazz",), "tempo": 140.0, "random_seed": 5}


@pytest.fixture
def last_run(tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    instrument = Instrument(**LAUNCH_ARGUMENTS)
    for command in (("voltage", 0.8), ("volume", 0.3), ("quantise", "bar")):
        instrument.send(*command)
    instrument.take(notes=13)
    Autosave(instrument, 1, pytest.fail).close()
    return instrument


def resume_with(**arguments):
    instrument = Instrument(**arguments)
    resume_session(instrument, 1, arguments, lambda _: None)
    return instrument


def test_repeated_command_line_continues_identically(last_run):
    resumed = resume_with(**LAUNCH_ARGUMENTS)
    notes, expected = (select_notes(each.take(bars=4)) for each in (resumed, last_run))
    assert [note[1:5] for note in notes[-10:]] == [note[1:5] for note in expected[-10:]]
    assert (resumed.get("volume"), resumed.get("quantise")) == (0.3, "bar")


def test_explicit_seed_and_flag_apply_at_once(last_run):
    resumed = resume_with(preset="gale", seeds=("folk",), tempo=60.0)
    assert resumed.engine.memory.style.name == "folk"
    assert [resumed.get(name) for name in ("tempo", "voltage", "quantise")] == [60, 0.8, "bar"]


def test_different_preset_wins(last_run):
    assert resume_with(preset="oscillators").get("voice/1/model") == "oscillator"


def test_serve_applies_arguments_after_resume(last_run):
    with ServerProcess("folk", "--tempo", 60, "--resume") as server, LoopbackClient(server.port) as client:
        for name, expected in (("tempo", 60), ("voltage", 0.8)):
            client.send(name)
            assert client.expect_message("value").args == [name, pytest.approx(expected)]
        assert client.get_status()["style"] == "folk"
