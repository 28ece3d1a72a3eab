"""An internal error outside the engine's voices does not restart the piece."""

import pytest

from oscmem import Instrument
from oscmem.engine.clock import SpikeClock
from oscmem.instrument import handlers
from oscmem.instrument.job_results import MemoryResult
from oscmem.instrument.jobs import SeedJob
from oscmem.server.autosave import Autosave
from tests.server.simulation import Simulation


def raise_error(*_):
    raise ZeroDivisionError("injected")


def run_script(*entries, seconds=7, **controls):
    script = [
        (0, ("subscribe", 0, "ahead", "beats", "state")),
        (0, ("start",)),
        *entries,
        (seconds, ("ping",)),
    ]
    return Simulation(Instrument("gale", tempo=240, **controls), script).run()


def list_downbeat_bars(simulation):
    return [beat.args[0] for beat in simulation.select_messages("beat") if beat.args[1] == 1]


def list_error_addresses(simulation):
    return [error.args[0] for error in simulation.select_messages("error")]


@pytest.mark.parametrize(("quantise", "expected"), [("now", ["wipe", "wipe"]), ("bar", [])])
def test_error_in_handler_is_reported_once_and_playback_continues(monkeypatch, quantise, expected):
    monkeypatch.setattr(handlers, "wipe_networks", raise_error)
    simulation = run_script((1.5, ("wipe",)), (2.5, ("wipe",)), quantise=quantise)
    assert list_downbeat_bars(simulation)[:7] == [1, 2, 3, 4, 5, 6, 7]
    assert list_error_addresses(simulation) == ["internal", *expected]
    assert sum("internal error in the command wipe" in line for line in simulation.log_lines) == 1


@pytest.mark.parametrize("quantise", ["now", "bar"])
@pytest.mark.parametrize(("owner", "name"), [(SeedJob, "copy_inputs"), (MemoryResult, "install_memory")])
def test_error_in_job_is_answered_and_later_jobs_run(monkeypatch, quantise, owner, name):
    monkeypatch.setattr(owner, name, raise_error)
    simulation = run_script(
        (1.5, ("seed/notes", 60, 1, 62, 1)), (1.5, ("tuning", "19edo")), quantise=quantise
    )
    assert list_downbeat_bars(simulation)[:7] == [1, 2, 3, 4, 5, 6, 7]
    assert list_error_addresses(simulation)[-1] == "seed/notes"
    assert [done.args[0] for done in simulation.select_messages("done")] == ["tuning"]


def test_error_in_every_tick_is_reported_once_and_playback_continues(monkeypatch):
    monkeypatch.setattr(Autosave, "save_if_due", raise_error)
    simulation = run_script()
    assert list_downbeat_bars(simulation)[:7] == [1, 2, 3, 4, 5, 6, 7]
    assert sum("internal error in the server" in line for line in simulation.log_lines) == 1


@pytest.mark.parametrize(
    ("error_count", "expected_bars"), [(1, [1, 2, 3, 4, 5]), (2, [1, 2, 1, 2, 3]), (3, [1, 2])]
)
def test_repeated_error_in_the_clock_skips_then_restarts_then_stops(monkeypatch, error_count, expected_bars):
    advance_to_beat, errors = SpikeClock.advance_to_beat, [ZeroDivisionError("injected")] * error_count

    def advance_or_raise(clock, *arguments):
        if clock.time > 1.3 and errors:
            raise errors.pop()
        return advance_to_beat(clock, *arguments)

    monkeypatch.setattr(SpikeClock, "advance_to_beat", advance_or_raise)
    simulation = run_script()
    assert list_downbeat_bars(simulation)[:5] == expected_bars
    assert list_error_addresses(simulation) == ["internal"] * error_count
    if error_count == 1:
        beats = simulation.select_messages("beat")
        expected_times = [bar - 1 + (pulse - 1) / 4 for bar, pulse, *_ in (beat.args for beat in beats)]
        assert [beat.timetag - beats[0].timetag for beat in beats] == pytest.approx(expected_times, abs=1e-3)
