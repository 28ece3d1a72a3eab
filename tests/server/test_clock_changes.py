"""A stalled or suspended machine, and a step of the wall clock."""

from itertools import pairwise

import pytest

from oscmem import Instrument
from oscmem.server.event_queue import STALE_SECONDS
from tests.server.simulation import SimulatedClock, Simulation

BEAT_SECONDS = 0.15


def collect_positions(timing, change_clock):
    """Return the `/position` messages of six seconds. `change_clock` is called after the first."""
    clock = SimulatedClock()

    def generate_script():
        yield from ((0, ("subscribe", 0, timing, "position")), (0, ("start",)), (1, ("ping",)))
        change_clock(clock)
        yield 6, ("ping",)

    instrument = Instrument("gale", tempo=60 / BEAT_SECONDS)
    return Simulation(instrument, generate_script(), clock).run().select_messages("position")


@pytest.mark.parametrize(("pause_seconds", "skips_beats"), [(0.7, True), (1.5, False)])
def test_suspension_causes_no_burst_of_stale_events(pause_seconds, skips_beats):
    positions = collect_positions("ontime", lambda clock: setattr(clock, "now", clock.now + pause_seconds))
    intervals = [second.arrived - first.arrived for first, second in pairwise(positions)]
    assert min(intervals) > BEAT_SECONDS - STALE_SECONDS and max(intervals) > pause_seconds
    assert (positions[-1].args[0] - positions[0].args[0] > len(positions)) == skips_beats


@pytest.mark.parametrize("step_seconds", [3600, -3600])
def test_wall_clock_step_shifts_timetags_but_not_beats(step_seconds):
    positions = collect_positions("ahead", lambda clock: setattr(clock, "wall_offset", step_seconds))
    assert positions[-1].timetag - positions[-1].arrived == pytest.approx(step_seconds + 0.04, abs=0.002)
    intervals = [second.arrived - first.arrived for first, second in pairwise(positions)]
    assert intervals == pytest.approx([BEAT_SECONDS] * len(intervals), abs=0.002) and len(intervals) > 35
