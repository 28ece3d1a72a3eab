"""The clock, the followers and the oscillators, through the whole instrument."""

import time

import numpy as np
import pytest

import oscmem
from oscmem.events import Beat, Signal
from tests.models.oscillator.helpers import compute_correlation
from tests.support import LoopbackClient, ServerProcess, select_notes


def make_instrument(**controls):
    return oscmem.Instrument(preset="gale", **{"tempo": 120, "metre": "4/4"} | controls)


def select_beats(events):
    return [event for event in events if type(event) is Beat]


def select_time_range(events, start, end):
    return [event for event in events if start <= event.time < end]


def get_node_outputs(events, nodes):
    signals = [event for event in events if type(event) is Signal and event.name == "node"]
    return [[signal.value for signal in signals if signal.number == node] for node in nodes]


def test_kick_advances_notes_and_keeps_their_pitches():
    steady, kicked = make_instrument(), make_instrument()
    for each in steady, kicked:
        each.send("start")
        each.advance(1.1)
    kicked.send("kick", 1)
    pairs = list(zip(select_notes(steady.advance(20)), select_notes(kicked.advance(20)), strict=False))
    assert len(pairs) > 10
    assert all(one.pitch == other.pitch and one.time > other.time for one, other in pairs)


@pytest.mark.parametrize("offset_ms", [0, 30, -30])
def test_instrument_follows_host_position_and_loop_with_sync_offset(offset_ms):
    follower, events = make_instrument(sync_offset=offset_ms), []
    for eighth in range(32):
        events += follower.advance(1 + eighth * 0.2)
        follower.send("sync", 16 + eighth / 2 % 8, 150)
        follower.send("start")
    beats = select_beats(events)
    assert [beat.bar for beat in beats[:16]] == [5] * 4 + [6] * 4 + [7] * (offset_ms < 0) + (
        [5] * 4 + [6] * 4
    )[: 8 - (offset_ms < 0)]
    assert (np.array([beat.time for beat in beats[-6:]]) - 1 - offset_ms / 1000 + 0.2) % 0.4 == pytest.approx(
        0.2
    )


def test_played_notes_set_the_tempo():
    band = make_instrument(follow=0.7)
    band.send("start")
    for onset in np.cumsum([1, 0.5, 0.5, 2] * 8) * 60 / 126:
        band.advance(onset)
        band.send("listen", 60, 90)
    assert 60 / np.diff([beat.time for beat in select_beats(band.advance(20))])[-1] == pytest.approx(
        126, abs=0.5
    )


def test_two_nodes_clock_memristor_voices_three_against_four():
    pair = make_instrument(voices=2, trigger="spike", division=3, coupling=0)
    for voice, cycle in (1, 1), (2, 4 / 3):
        pair.send(f"voice/{voice}/cycle", cycle)
        pair.send(f"voice/{voice}/clocked_by", voice)
    events = pair.take(bars=4)
    assert [note.beat for note in select_notes(events, 1)] == pytest.approx(np.arange(16))
    assert [note.beat for note in select_notes(events, 2)] == pytest.approx(np.arange(12) * 4 / 3)


def test_two_nodes_make_memristor_voices_take_turns():
    pair = make_instrument(voices=2, trigger="turn", cycle=8, coupling=-0.5)
    for voice in 1, 2:
        pair.send(f"voice/{voice}/clocked_by", voice)
    first, second = (
        {note.beat for note in select_notes(events, v)} for events in [pair.take(bars=32)] for v in (1, 2)
    )
    assert min(len(first), len(second)) > 100 and len(first & second) < 0.3 * len(first)


def test_oscillators_preset_switches_voices_on_and_off():
    notes = select_notes(oscmem.Instrument(preset="oscillators").take(bars=64))
    bars = [{note.beat // 4 for note in notes if note.voice == voice} for voice in range(1, 6)]
    assert all(16 < len(played) < 64 for played in bars) and len(set.union(*bars)) == 64


def test_weights_preset_moves_from_antiphase_to_unison():
    events = oscmem.Instrument(preset="oscillators-weights").take(bars=48)
    assert select_notes(events, 1)[0].time == pytest.approx(20, abs=0.5)
    assert compute_correlation(get_node_outputs(select_time_range(events, 25, 55), (1, 2))) < -0.85
    assert compute_correlation(get_node_outputs(select_time_range(events, 72, 96), (1, 2))) > 0.85


def test_entraining_preset_pauses_voice_1_and_releases_voice_2():
    events = oscmem.Instrument(preset="oscillators-entraining").take(bars=24)
    intervals = np.diff([note.beat for note in select_notes(events, 1)])
    assert intervals.max() > 3 and np.median(intervals) <= 0.5
    assert len({note.pitch for note in select_notes(select_time_range(events, 0, 16), 2)}) == 1
    assert len({note.pitch for note in select_notes(select_time_range(events, 16, 48), 2)}) >= 4


def test_input_preset_thins_the_notes_and_returns_to_its_cycle():
    events = oscmem.Instrument(preset="oscillators-input").take(bars=72)
    opening, clamped, ending = (
        len(select_notes(select_time_range(events, start, start + 16))) for start in (4, 80, 128)
    )
    assert clamped < 0.5 * opening and ending == pytest.approx(opening, rel=0.1)
    for output in get_node_outputs(select_time_range(events, 128, 144), (1, 3)):
        assert output[8:] == pytest.approx(output[:-8], abs=0.01)


def test_osc_taps_set_the_tempo_and_input_clamps_node_signals():
    with (
        ServerProcess("--preset", "gale", "--model", "oscillator", "--cycle", 1) as server,
        LoopbackClient(server.port) as client,
    ):
        client.send("subscribe", 0, "ahead", "tempo", "signals")
        client.send("input", 1.0)
        client.send("start")
        now = time.time()
        for tap in range(5):
            client.send("tap", at=now + 0.3 + tap * 0.25)
        while abs(client.expect_message("tempo").args[0] - 240) > 2:
            pass
        while (signal := client.expect_message("signal").args)[0] != "node":
            pass
        assert signal[1:3] == [1, pytest.approx(0.6 / 3.5, abs=0.005)]
