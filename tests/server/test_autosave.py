"""The autosave files that launches, clean exits and crashes leave."""

import time

import pytest

from oscmem import Instrument
from oscmem.cli.resume import resume_session
from oscmem.instrument import snapshots
from oscmem.server.autosave import AFTER_CHANGE_SECONDS, Autosave


@pytest.fixture(autouse=True)
def two_earlier_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    for tempo in (80, 90):
        Instrument("gale", tempo=tempo).send("save", "autosave-1")


def read_tempo(name):
    instrument = Instrument("gale")
    instrument.send("recall", name)
    return instrument.get("tempo")


def start_playing_run(tempo, warn=pytest.fail):
    instrument = Instrument("gale", tempo=tempo)
    instrument.take(bars=1)
    autosave = Autosave(instrument, 1, warn)
    autosave.save_if_due(time.perf_counter() + AFTER_CHANGE_SECONDS, 1.0)
    return autosave


def test_launch_backs_up_previous_run():
    Autosave(Instrument("gale"), 1, pytest.fail).close()
    assert (read_tempo("autosave-1.previous"), read_tempo("autosave-1")) == (90, 90)


def test_damaged_autosave_does_not_replace_its_backup():
    snapshots.get_snapshot_path("autosave-1").write_text("damaged")
    instrument = Instrument("gale")
    resume_session(instrument, 1, {}, lambda _: None)
    Autosave(instrument, 1, pytest.fail).close()
    assert instrument.get("tempo") == read_tempo("autosave-1.previous") == 80


def test_playback_without_commands_is_saved():
    start_playing_run(100).close()
    assert (read_tempo("autosave-1.previous"), read_tempo("autosave-1")) == (90, 100)


def test_crashed_run_survives_later_launches():
    start_playing_run(133)._executor.shutdown()  # As after a kill, `close` is never called.
    warnings = []
    for tempo in (100, 110, 120):
        start_playing_run(tempo, warnings.append).close()
    (crash_name,) = [name for name in snapshots.list_snapshot_names() if name.startswith("crashed-1-")]
    assert read_tempo(crash_name) == 133
    assert len(warnings) == 1 and crash_name in warnings[0]
