"""Lock, morph, listening, health and quantised commands."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument, OscmemError
from oscmem.controls import CONTROLS
from oscmem.events import ChordChange, Health, Value
from tests.support import select_notes

PRESETS = ["solo", "gale", "circuit"]
CALL_PITCHES = [67, 71, 74, 71, 72, 69, 66, 67]


def split_loops(events, beats, start):
    """Split the notes after beat `start` into whole loops of `beats` beats, with relative onsets."""
    notes_by_loop = {}
    for note in select_notes(events):
        loop, onset = divmod(round(note.beat - start, 6), beats)
        notes_by_loop.setdefault(loop, []).append((round(onset, 4), note.voice, note.pitch, note.velocity))
    return [sorted(notes_by_loop[loop]) for loop in sorted(notes_by_loop) if loop >= 0][:-1]


def get_health_states(events):
    return [event.state for event in events if type(event) is Health]


@pytest.mark.parametrize("preset", [*PRESETS, "default", "oscillators", "blues"])
@pytest.mark.parametrize("beats", [8, 5])
def test_full_lock_repeats_the_last_loop_exactly(preset, beats):
    instrument = Instrument(preset, loop=beats)
    events = instrument.take(bars=8)
    instrument.send("lock", 1)
    events += instrument.take(bars=40)
    loops = split_loops(events, beats, 32 - beats)
    assert len(loops) > 15 and all(loop == loops[0] for loop in loops)
    assert not get_health_states(events)


def test_higher_partial_lock_mutates_fewer_notes():
    unchanged_shares = []
    for lock in (0, 0.5, 0.8):
        loops = split_loops(Instrument("gale", ["folk"], lock=lock).take(bars=200), 8, 0)
        unchanged_shares.append(
            sum(len(set(a) & set(b)) / len(a) for a, b in pairwise(loops)) / (len(loops) - 1)
        )
    assert unchanged_shares[0] < 0.2 < unchanged_shares[1] < 0.8 < unchanged_shares[2] < 0.99


@pytest.mark.parametrize("preset", PRESETS)
def test_pitch_and_rhythm_lock_separately(preset):
    instrument = Instrument(preset, lock_rhythm=1)
    loops = split_loops(instrument.take(bars=40), 8, 0)
    assert len({tuple(sorted({note[0] for note in loop})) for loop in loops}) == 1
    assert len({tuple(note[2] for note in loop) for loop in loops}) > 3

    events = Instrument(preset, lock_pitch=1).take(bars=40)
    pitches = list({note.beat: note.pitch for note in select_notes(events)}.values())
    period = len({note.beat for note in select_notes(events) if note.beat < 8})
    assert pitches[period:] == pitches[:-period]
    assert len({tuple(note[0] for note in loop) for loop in split_loops(events, 8, 0)}) > 3


@pytest.mark.parametrize("preset", ["default", "blues"])
def test_melody_lock_also_loops_the_chords(preset):
    instrument = Instrument(preset)
    events = instrument.take(bars=10)
    instrument.send("voice/1/lock", 1)
    events += instrument.take(bars=12)
    changes = [event for event in events if type(event) is ChordChange]
    chords = [[change.symbol for change in changes if change.beat <= beat][-1] for beat in range(32, 88)]
    assert len(set(chords)) > 1 and chords == chords[:8] * 7


def test_locked_loop_survives_zero_voltage():
    instrument = Instrument("solo", lock=1)
    first = split_loops(instrument.take(bars=8), 8, 0)[0]
    instrument.send("voltage", 0)
    assert not select_notes(instrument.take(bars=5))
    instrument.send("voltage", 0.5)
    assert [note[:3] for note in split_loops(instrument.take(bars=9), 8, 56)[0]] == [
        note[:3] for note in first
    ]


def test_locked_loop_keeps_its_phase_across_stop_start_and_sync():
    instrument = Instrument("solo", lock=1)
    first = split_loops(instrument.take(bars=7), 8, 0)[0]
    instrument.send("stop")
    assert split_loops(instrument.take(bars=7), 8, 0)[0] == first
    instrument.send("sync", 99, 120)
    assert split_loops(instrument.take(bars=7), 8, 104)[0] == first


@pytest.mark.parametrize("preset", PRESETS)
def test_morph_endpoints_equal_the_two_styles(preset):
    fixed = {"key": "C", "metre": "4/4", "form": "aaba"}
    for morph, style in ((0, "folk"), (1, "jazz")):
        morphed = Instrument(preset, ["folk"], morph=morph, **fixed)
        morphed.send("seed/morph", "jazz")
        assert select_notes(morphed.take(notes=150)) == select_notes(
            Instrument(preset, [style], **fixed).take(notes=150)
        )


@pytest.mark.parametrize("preset", PRESETS)
def test_cut_junction_never_fires_and_boosted_junction_fires_more(preset):
    def count_firings(level):
        instrument = Instrument(preset, ["folk"], key="C", plasticity=0)
        if level is not None:
            instrument.send("junction", "pitch", 67, 69, level)
            assert instrument.send("junction", "pitch", 67, 69) == pytest.approx(level, abs=0.05)
        spikes = [event for event in instrument.take(notes=1500) if getattr(event, "network", "") == "pitch"]
        return sum((spike.source, spike.target) == (67, 69) for spike in spikes)

    assert count_firings(0) == 0 < count_firings(None) < count_firings(1)


def send_call(instrument, start, pitches=CALL_PITCHES, interval_seconds=0.25):
    events = []
    for index, pitch in enumerate(pitches):
        events += instrument.advance(start + index * interval_seconds)
        instrument.send("listen", pitch, 90)
        events += instrument.advance(start + (index + 0.9) * interval_seconds)
        instrument.send("listen", pitch, 0)
    return events


@pytest.mark.parametrize("preset", PRESETS)
def test_response_starts_on_the_beat_and_uses_the_pitches_of_the_call(preset):
    instrument = Instrument(preset, ["blues"], respond=1, tempo=120, key="G")
    instrument.send("start")
    assert not select_notes(send_call(instrument, 4.0))
    answer = select_notes(instrument.advance(30))
    assert answer[0].beat == 13 and answer[-1].beat < 21
    pitches = list({note.beat: note.pitch for note in answer}.values())
    steps = [b - a for a, b in pairwise(pitches)]
    assert len(pitches) >= 4 and sum(pitch in CALL_PITCHES for pitch in pitches) >= 0.7 * len(pitches), (
        pitches,
        steps,
    )


def test_response_stops_when_the_player_resumes():
    instrument = Instrument("solo", respond=1, tempo=120)
    instrument.send("start")
    send_call(instrument, 0.0, CALL_PITCHES * 2)
    assert select_notes(instrument.advance(5.6))
    assert not select_notes(send_call(instrument, 5.6))


@pytest.mark.parametrize("preset", PRESETS)
def test_reward_punish_and_forget_change_conductances(preset):
    def sum_conductances(*commands):
        instrument = Instrument(preset)
        instrument.take(bars=7)
        for command in commands:
            instrument.send(command)
        return instrument.picture().conductance.sum()

    assert sum_conductances("punish") < sum_conductances() < sum_conductances("reward")
    assert sum_conductances("reward", "forget") < sum_conductances("reward")


@pytest.mark.parametrize("preset", PRESETS)
def test_wiped_network_is_reported_dead_and_recovers(preset):
    for recover, expected in ((0, ["dead"]), (1, ["dead", "alive"])):
        instrument = Instrument(preset, recover=recover)
        instrument.take(bars=2)
        instrument.send("wipe")
        events = instrument.take(bars=16)
        assert get_health_states(events) == expected
        assert any(note.beat > 32 for note in select_notes(events)) == bool(recover)


def test_short_cycle_is_reported_resting_and_recovers():
    instrument = Instrument("gale", ["folk"])
    instrument.send("wipe")
    for source, target in ((60, 64), (64, 67), (67, 60)):
        instrument.send("junction", "pitch", source, target, 1)
    assert get_health_states(instrument.take(notes=200)) == ["resting", "alive"]


@pytest.mark.parametrize(
    "controls", [{}, {"voltage": 0}, {"voltage": 0.1}, {"lock": 1, "loop": 1}, {"mute": 1}]
)
@pytest.mark.parametrize("preset", ["default", "solo", "gale"])
def test_deliberate_silence_or_repetition_is_not_a_health_fault(preset, controls):
    assert not get_health_states(Instrument(preset, **controls).take(bars=100))


@pytest.mark.parametrize(("quantise", "time"), [("now", 1.2), ("beat", 1.5), ("bar", 2.0)])
def test_quantise_sets_the_time_of_a_control_change(quantise, time):
    instrument = Instrument("gale", quantise=quantise)
    instrument.send("start")
    instrument.advance(1.2)
    instrument.send("transpose", 24)
    events = instrument.advance(6)
    assert [event.time for event in events if type(event) is Value] == pytest.approx([time])
    assert all((note.pitch >= 84) == (note.time > time - 1e-6) for note in select_notes(events))


def test_quantised_seed_takes_effect_on_the_bar():
    instrument = Instrument("gale", quantise="bar")
    instrument.send("start")
    instrument.advance(0.1)
    instrument.send("seed/notes", 72, 1, 72, 1)
    notes = select_notes(instrument.advance(8))
    assert (
        len({note.pitch for note in notes if note.beat < 4})
        > 1
        == len({n.pitch for n in notes if n.beat >= 4})
    )


def build_control_strategy(control):
    if isinstance(control.default, str):
        values = st.sampled_from(control.choices or [control.default])
    else:
        values = st.sampled_from([control.low, control.high]) | st.floats(control.low - 1, control.high + 1)
    voices = st.sampled_from(["", "voice/1/", "voice/2/", "voice/16/"] if control.per_voice else [""])
    return st.tuples(voices.map(lambda voice: voice + control.name), values)


PITCHES = st.integers(0, 127)
COMMANDS = st.one_of(
    *map(build_control_strategy, CONTROLS.values()),
    st.tuples(st.sampled_from(["start", "stop", "reset", "wipe", "tap", "reward", "punish", "forget"])),
    st.tuples(st.just("step"), st.integers(1, 16)),
    st.tuples(st.just("listen"), PITCHES, st.sampled_from([0, 100])),
    st.tuples(st.just("sync"), st.floats(-8, 1e7), st.floats(0, 500)),
    st.tuples(st.just("kick"), st.floats(-1, 1)),
    st.tuples(st.just("chord"), st.sampled_from(["none", "Cdim7", "F#"])),
    st.tuples(st.just("weight"), st.integers(1, 16), st.integers(1, 16), st.floats(-1, 1)),
    st.tuples(st.just("junction"), st.just("pitch"), PITCHES, PITCHES, st.floats(0, 1)),
    st.tuples(
        st.sampled_from(["seed/notes", "seed/add", "seed/morph"]),
        PITCHES,
        st.floats(0.1, 9),
        PITCHES,
        st.just(1),
    ),
    st.tuples(st.just("age"), st.integers(0, 50)),
)


@settings(max_examples=8)
@given(
    st.sampled_from(["default", "gale"]),
    st.lists(st.tuples(COMMANDS, st.floats(0, 2)), min_size=10, max_size=40),
)
def test_random_commands_leave_the_instrument_playing_valid_notes(preset, script):
    instrument = Instrument(preset)
    events = instrument.take(bars=1)
    for command, pause_seconds in script:
        try:
            instrument.send(*command)
        except OscmemError:
            assert command[0] == "junction"
        events += instrument.advance(instrument.time + pause_seconds)
    for name in (
        "quantise",
        "voltage",
        "mute",
        "respond",
        "recover",
        "lock",
        "clocked_by",
        "model",
        "role",
        "ecology",
    ):
        instrument.send(name, CONTROLS[name].default)
    last = instrument.take(bars=48)
    assert select_notes(last)
    for note in select_notes(events + last):
        assert 0 <= note.pitch <= 127 and 1 <= note.velocity <= 127 and 1 <= note.voice <= 16
        assert type(note.pitch) is int and 0 < note.duration < 600
