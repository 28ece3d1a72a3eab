import math

import numpy as np
import pytest

from oscmem.engine.clock.spike_clock import SpikeClock
from tests.engine.clock.simulation import measure_errors, simulate_clock


def simulate_host(tempi, reports_per_beat, reports_tempo, delays=0.0, phase=0.1):
    """Return each beat's error under a host that plays one beat at each of `tempi`, and the jump count."""
    intended_times = phase + np.cumsum([0, *(60 / np.array(tempi))])
    beats = np.arange(len(tempi) * reports_per_beat) / reports_per_beat
    arrivals, jumps = np.interp(beats, range(len(intended_times)), intended_times) + delays, []

    def report_position(clock, index):
        jumps.append(
            clock.follow_host(
                arrivals[index], beats[index], tempi[int(beats[index])] if reports_tempo else None
            )
        )

    return measure_errors(
        simulate_clock(108, arrivals, report_position, intended_times[-1])[0], intended_times
    ), sum(jumps)


@pytest.mark.parametrize("reports_tempo", [True, False])
@pytest.mark.parametrize("reports_per_beat", [1, 4, 24])
def test_clock_follows_host_phase_and_tempo_through_a_change(reports_per_beat, reports_tempo):
    error, jumps = simulate_host([120] * 12 + [140] * 12, reports_per_beat, reports_tempo)
    assert jumps == 0
    assert error[4:12].max() < 0.001 and error[16:].max() < 0.001


@pytest.mark.parametrize("reports_tempo", [True, False])
def test_report_jitter_is_filtered(reports_tempo):
    error, _ = simulate_host([120] * 40, 24, reports_tempo, np.random.default_rng(1).normal(0, 0.003, 960))
    assert error[4:].mean() < 0.001


def test_late_packets_do_not_move_the_clock():
    delays = np.zeros(480)
    delays[236:239] = 0.06, 0.04, 0.02
    assert simulate_host([120] * 20, 24, False, delays)[0][4:].max() < 1e-4


def test_clock_follows_an_unreported_accelerando():
    assert simulate_host(np.linspace(100, 130, 64), 24, False)[0][4:].max() < 0.003


@pytest.mark.parametrize("bpm", [None, 120])
@pytest.mark.parametrize("target_beat", [0, 7, 64])
def test_host_jump_is_reported_and_keeps_the_tempo(target_beat, bpm):
    clock = SpikeClock(120)
    for beat in range(8):
        clock.advance_to_beat(math.inf, beat / 2 + 0.05)
        assert not clock.follow_host(beat / 2, beat, bpm)
    clock.advance_to_beat(math.inf, 4.05)
    assert clock.follow_host(4, target_beat, bpm)
    assert clock.tempo == pytest.approx(120)
