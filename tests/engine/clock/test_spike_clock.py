import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.engine.clock import FollowContext, SpikeClock, get_played_beat
from oscmem.engine.clock.spike_clock import MAX_SPEED_RATIO
from oscmem.music import Metre
from oscmem.storage.state import capture_state, restore_state


def get_beat_times(clock, beats):
    return np.array([clock.advance_to_beat(beat, math.inf) for beat in beats])


@pytest.mark.parametrize("tempo", [20, 108, 133.7, 400])
def test_free_running_clock_drifts_under_a_microsecond_in_an_hour(tempo):
    beats = np.arange(0, 60 * tempo, 2 / 3)
    assert np.abs(get_beat_times(SpikeClock(tempo), beats) - beats * 60 / tempo).max() < 1e-6


def test_tempo_change_keeps_the_phase():
    clock = SpikeClock(120)
    clock.advance_to_beat(2.3, math.inf)
    output = clock.output
    clock.set_tempo(60)
    assert clock.output == pytest.approx(output)
    assert get_beat_times(clock, [2.5, 3, 5]) == pytest.approx([1.35, 1.85, 3.85])
    assert [clock.get_beat_at(time) for time in (1.0, 1.35)] == pytest.approx([2, 2.5])


def test_seek_starts_within_a_beat():
    clock = SpikeClock(120)
    clock.seek_to_beat(10, 32.25)
    assert get_beat_times(clock, [32, 32.25, 32.5, 34]) == pytest.approx([10, 10, 10.125, 10.875])


def test_beat_at_block_end_belongs_to_the_next_block():
    clock = SpikeClock(120)
    assert clock.advance_to_beat(0, 0) is None
    assert clock.advance_to_beat(0, 0.1) == 0
    assert (clock.advance_to_beat(3, 1.2), clock.time) == (None, 1.2)


def test_beat_is_the_upward_zero_crossing_of_the_output():
    clock, output = SpikeClock(120), []
    for beat in (0.95, 1, 1.05):
        clock.advance_to_beat(beat, math.inf)
        output.append(clock.output)
    assert output[0] < -0.05 and abs(output[1]) < 0.01 and output[2] > 0.05


@pytest.mark.parametrize("phase", [0.1, 0.3, 0.6, 0.8])
@pytest.mark.parametrize("strength", [-1, 1])
def test_kick_shifts_the_phase_and_keeps_the_tempo(phase, strength):
    clock = SpikeClock(120)
    clock.advance_to_beat(phase, math.inf)
    clock.apply_kick(strength)
    advances = np.arange(1, 12) / 2 - get_beat_times(clock, range(1, 12))
    assert 0.004 < advances[0] * strength < 0.1
    assert advances[-1] == pytest.approx(advances[-2], abs=1e-6)


def test_repeated_kicks_cannot_stall_the_clock():
    clock = SpikeClock(120)
    for block in range(4000):
        clock.advance_to_beat(math.inf, block / 1000)
        clock.apply_kick(-1)
    assert 6.5 < clock.get_beat_at(4) < 8.5


def test_full_groove_delays_the_off_beat_to_a_triplet():
    assert [get_played_beat(beat, 1, Metre()) for beat in (3, 3.5, 4)] == pytest.approx([3, 3 + 2 / 3, 4])
    assert get_played_beat(3.37, 0, Metre()) == get_played_beat(3.37, 1, Metre(6, 8)) == 3.37
    assert np.diff([get_played_beat(beat, 1, Metre()) for beat in np.linspace(-1, 1, 999)]).min() > 0


INPUT_SCRIPTS = st.lists(
    st.tuples(st.floats(0, 0.7), st.sampled_from(["kick", "tempo", "tap", "onset", "sync"]), st.floats(0, 1)),
    max_size=20,
)


def run_script(script, block, recall=False):
    """Apply `script` to a clock and return the time of every sixteenth note."""
    clock, note_times, now = SpikeClock(120), [], 0.0
    for wait, input_kind, amount in [*script, (2, "kick", 0)]:
        end = now + wait
        while now < end:
            now = min(now + block, end)
            while (time := clock.advance_to_beat(len(note_times) / 4, now)) is not None:
                note_times.append(time)
        match input_kind:
            case "kick":
                clock.apply_kick(2 * amount - 1)
            case "tempo":
                clock.set_tempo(20 + 380 * amount)
            case "sync":
                clock.follow_host(now - 0.05, len(note_times) / 4 - amount, None)
            case "tap":
                clock.follow_tap(now - 0.05, FollowContext(amount))
            case _:
                clock.follow_note(now - 0.05, int(127 * amount), 80, FollowContext(amount))
        if recall:
            clock = restore_state(SpikeClock(60), capture_state(clock))
    return note_times


@given(INPUT_SCRIPTS, st.floats(0.005, 0.5))
def test_beat_times_do_not_depend_on_block_size_or_recall(script, block):
    assert run_script(script, block, recall=True) == run_script(script, 10)


@given(INPUT_SCRIPTS)
def test_input_keeps_note_intervals_within_the_speed_limits(script):
    intervals = np.diff(run_script(script, 10))
    assert np.all(intervals > 0.99 * 15 / 400 / MAX_SPEED_RATIO) and np.all(
        intervals < 1.01 * 15 / 20 * MAX_SPEED_RATIO
    )
