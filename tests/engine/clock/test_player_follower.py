import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.engine.clock import FollowContext
from tests.engine.clock.simulation import (
    generate_rubato,
    measure_errors,
    measure_tempo_step,
    simulate_onsets,
    simulate_player,
    simulate_taps,
)

DOTTED_ONSETS = np.cumsum([0, *[1, 0.5, 0.5, 0.75, 0.25, 1, 1.5, 0.5, 2] * 12])


@pytest.mark.parametrize(
    ("old_tempo", "new_tempo", "missed_share"),
    [(100, 130, 0), (130, 100, 0), (100, 70, 0), (60, 180, 0), (100, 130, 0.2)],
)
def test_clock_locks_to_a_new_tempo_in_four_beats_within_ten_ms(old_tempo, new_tempo, missed_share):
    lock_beats, error = np.array(
        [measure_tempo_step(old_tempo, new_tempo, trial, missed_share=missed_share) for trial in range(40)]
    ).T
    assert np.median(lock_beats) <= 4
    assert error.mean() < 0.010


@pytest.mark.parametrize("tempo", [40, 54, 90, 216, 300])
def test_eight_taps_set_tempo_and_phase_which_then_hold(tempo):
    intended_times = 0.3 + np.arange(30) * 60 / tempo
    beat_times = simulate_taps(108, intended_times[:8], intended_times[-1] + 1)
    assert 60 / np.diff(beat_times)[-1] == pytest.approx(tempo, rel=0.005)
    assert measure_errors(beat_times, intended_times[8:12]).max() < 0.01
    assert np.ptp(np.diff(beat_times)[-15:]) < 1e-9


def test_bounced_or_stray_tap_moves_the_clock_under_ten_ms():
    intended_times = np.arange(1, 30) / 2
    beat_times = simulate_taps(120, np.sort([*intended_times, 4.03, 8.21]), 16)
    assert measure_errors(beat_times, intended_times).max() < 0.01


def test_higher_follow_tracks_rubato_more_closely():
    onsets, intended_times = generate_rubato(DOTTED_ONSETS, 1)
    unfollowed, loose, tight = (
        measure_errors(simulate_onsets(108, onsets, intended_times[-1], follow), intended_times[:-1])
        for follow in (0, 0.2, 1)
    )
    assert tight.mean() < 0.015 and tight.max() < 0.06
    assert tight.mean() < loose.mean() < unfollowed.mean()


def test_onsets_are_ignored_at_follow_zero():
    assert np.diff(simulate_onsets(120, generate_rubato(DOTTED_ONSETS, 1)[0], 60, 0)) == pytest.approx(0.5)


def test_chord_counts_as_one_onset():
    intended_times = np.arange(1, 40) * 0.48
    spread = np.sort([*intended_times, *(intended_times + 0.02), *(intended_times + 0.04)])
    assert measure_errors(simulate_onsets(120, spread, 20, 1), intended_times[8:]).max() < 0.005


def list_piano_events(beat_times, first_beat=0):
    """Return two hands in 4/4: a bass note on each downbeat, a chord on each beat, and running sixteenths."""
    events = []
    for sixteenth in range(4 * (len(beat_times) - 1)):
        time = float(np.interp(sixteenth / 4, range(len(beat_times)), beat_times))
        bar, step = divmod(sixteenth + 4 * first_beat, 16)
        root = (48, 53, 45, 55)[bar % 4]
        pitches = [root + 24 + (0, 7, 2, 12)[step % 4]]
        pitches += [root, root + 7] * (step % 4 == 0) + [root - 12] * (step == 0)
        events += [(time + 0.004 * index, pitch, 70) for index, pitch in enumerate(pitches)]
    return events


@pytest.mark.parametrize("slip_beats", [-0.25, 0.25, 0.5])
def test_clock_recovers_from_a_slip_within_three_bars(slip_beats):
    before, after = 1 + np.arange(17) * 0.6, 1 + (np.arange(16, 57) + slip_beats) * 0.6
    events = [event for event in list_piano_events(before) if event[0] < after[0] - 0.01]
    events = [(0.4,), *events, *list_piano_events(after)]
    beat_times = simulate_player(100, events, after[-1], FollowContext(0.7))[0]
    assert measure_errors(beat_times, after[12:-1]).max() < 0.02


@pytest.mark.parametrize("first_beat", [0, 1, 2, 3])
def test_clock_finds_the_downbeat_and_keeps_the_beat(first_beat):
    intended_times = np.arange(49) * 0.6
    events = list_piano_events(intended_times, first_beat)
    times, beats = simulate_player(100, events, intended_times[-1], FollowContext(0.7))
    downbeat_times = intended_times[32 - first_beat : -1 : 4]
    assert measure_errors(times[beats % 4 == 0], downbeat_times).max() < 0.02
    assert measure_errors(times, intended_times[:-1]).max() < 0.02


def test_clock_follows_a_ritardando_and_its_return():
    intended_times = np.cumsum([0, *[0.6] * 16, *np.linspace(0.6, 0.9, 8), *[0.6] * 16])
    times = simulate_player(100, list_piano_events(intended_times), intended_times[-1], FollowContext(0.7))[0]
    assert np.median(measure_errors(times, intended_times[16:25])) < 0.04
    assert measure_errors(times, intended_times[28:-1]).max() < 0.02


@given(
    st.lists(st.tuples(st.floats(0, 3), st.integers(0, 127), st.integers(-1, 127)), min_size=1, max_size=40)
)
def test_any_input_keeps_the_beats_in_order(steps):
    event_times = np.cumsum([interval for interval, _, _ in steps]).tolist()
    events = [
        (time,) if velocity < 0 else (time, pitch, velocity)
        for time, (_, pitch, velocity) in zip(event_times, steps, strict=True)
    ]
    times, beats = simulate_player(108, events, event_times[-1] + 4, FollowContext(1.0))
    assert np.isfinite(times).all() and (np.diff(times) >= 0).all() and len(beats)
