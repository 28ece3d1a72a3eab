from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument, OscmemError
from oscmem.events import Beat, ChordChange, Spike, Tempo
from oscmem.music import SCALES
from tests.support import parse_melody, select_notes

PRESETS = ["default", "solo", "gale", "circuit", "oscillators", "blues"]


def start_instrument(preset, *seeds, **controls):
    instrument = Instrument(preset, seeds, **controls)
    instrument.send("start")
    return instrument


def get_note_fields(events):
    return [(note.beat, note.voice, note.pitch, note.velocity) for note in select_notes(events)]


@pytest.mark.parametrize("preset", PRESETS)
def test_the_notes_do_not_depend_on_the_block_size(preset):
    played = []
    for block in (20.0, 1.0, 0.0125):
        instrument, events = start_instrument(preset, groove=0.4), []
        for count in range(1, round(20 / block) + 1):
            events += instrument.advance(round(count * block, 6))
        played.append(events)
    assert len(select_notes(played[0])) > 15 and played[0] == played[1] == played[2]
    assert all(a.time <= b.time for a, b in pairwise(played[0]))


@pytest.mark.parametrize("preset", PRESETS)
def test_reset_repeats_the_same_notes(preset):
    instrument = Instrument(preset)
    first = get_note_fields(instrument.take(bars=12))
    instrument.send("reset")
    assert get_note_fields(instrument.take(bars=12)) == first


@pytest.mark.parametrize("preset", ["solo", "gale", "default"])
def test_manual_steps_match_clocked_notes(preset):
    instrument = Instrument(preset)
    for _ in range(100):
        instrument.send("step")
        instrument.plan_next_phrase()
    assert get_note_fields(instrument.advance(0)) == get_note_fields(
        select_notes(Instrument(preset).take(notes=100), voice=1)
    )


def test_manual_step_while_running_always_plays_a_note():
    instrument = start_instrument("default")
    for _ in range(100):
        instrument.send("step", 2)
    assert len(select_notes(instrument.advance(0), voice=2)) == 100


def test_random_seed_selects_the_notes():
    changed = Instrument("solo")
    changed.send("random_seed", 2)
    second = get_note_fields(Instrument("solo", random_seed=2).take(notes=50))
    assert (
        get_note_fields(changed.take(notes=50))
        == second
        != get_note_fields(Instrument("solo").take(notes=50))
    )


def test_an_hour_drifts_less_than_a_millisecond():
    beats = [event for event in start_instrument("gale", tempo=133).advance(3600) if type(event) is Beat]
    assert len(beats) in (7980, 7981)
    assert max(abs(beat.time - beat.beat * 60 / 133) for beat in beats) < 0.001


def test_kick_changes_only_note_times():
    steady, kicked = start_instrument("gale"), start_instrument("gale")
    steady.advance(1.1), kicked.advance(1.1)
    kicked.send("kick", 1)
    before, after = select_notes(steady.take(notes=20)), select_notes(kicked.take(notes=20))
    assert get_note_fields(before) == get_note_fields(after) and abs(before[-1].time - after[-1].time) > 0.005


def test_tempo_change_keeps_the_phase():
    instrument = start_instrument("gale", tempo=120)
    instrument.advance(1.25)
    instrument.send("tempo", 60)
    events = instrument.advance(4)
    assert [event.bpm for event in events if type(event) is Tempo] == [60]
    assert [event.time for event in events if type(event) is Beat] == pytest.approx(
        [1.75, 2.75, 3.75], abs=1e-5
    )


def test_groove_delays_the_offbeats_only():
    notes = select_notes(Instrument("solo", ["jazz"], groove=1, tempo=60).take(notes=100))
    assert {round(note.time - note.beat, 3) for note in notes if note.beat % 1 == 0} == {0}
    assert {round(note.time - note.beat, 3) for note in notes if note.beat % 1 == 0.5} == {0.167}


@pytest.mark.parametrize("preset", ["default", "solo", "gale"])
def test_note_density_rises_with_voltage(preset):
    counts = [len(select_notes(Instrument(preset, voltage=v).take(bars=64))) for v in (0, 0.15, 0.5, 0.9)]
    assert counts[0] == 0 and all(more > 1.15 * fewer for fewer, more in pairwise(counts))


def test_high_voltage_plays_transitions_absent_from_the_seed():
    seed = parse_melody("60 1 62 1 64 1 65 1 67 1 60 1")
    seed_transitions = set(pairwise(seed.pitches.tolist()))

    def measure_novel_share(voltage):
        notes = select_notes(Instrument("gale", [seed], voltage=voltage).take(notes=300))
        return np.mean([(a.pitch, b.pitch) not in seed_transitions for a, b in pairwise(notes)])

    assert measure_novel_share(0.5) == 0 < 0.1 < measure_novel_share(1.0)


def measure_spike_strengths(*changes):
    """Apply each (time, voltage) in `changes` and return the strength of its spike."""
    instrument, strengths = start_instrument("gale", voltage=0.2), []
    for time, voltage in changes:
        instrument.advance(time)
        instrument.send("voltage", voltage)
        strengths += [event.strength for event in instrument.advance(time) if type(event) is Spike] or [0]
    return strengths


def test_voltage_spike_scales_with_the_step_and_is_smaller_before_relaxation():
    assert measure_spike_strengths((1, 0.4)) + measure_spike_strengths((1, 0.9)) == pytest.approx([0.2, 0.7])
    first, _, soon, _, rested = measure_spike_strengths((1, 0.9), (2, 0.2), (2.3, 0.9), (20, 0.2), (40, 0.9))
    assert soon < 0.7 * first and rested == pytest.approx(first, abs=0.01)


def test_voltage_step_adds_a_decaying_accent():
    instrument = start_instrument("gale", voltage=0.2)
    instrument.advance(4)
    instrument.send("voltage", 0.8)
    velocities = [note.velocity for note in select_notes(instrument.advance(20))]
    assert velocities[0] > 100 and velocities[-1] == 84


def test_strong_beats_are_louder():
    notes = select_notes(Instrument("gale", ["folk"], accent=1).take(notes=200))
    velocities = {
        position: {note.velocity for note in notes if note.beat % 4 == position}
        for position in (0, 2, 1, 0.5)
    }
    assert velocities == {0: {103}, 2: {93}, 1: {84}, 0.5: {75}}


def test_articulation_scales_note_duration():
    for note in select_notes(Instrument("gale", articulation=0.5).take(notes=20)):
        assert note.duration == pytest.approx(note.length * 0.5 * 0.5)


def test_key_and_transpose_shift_the_same_notes():
    def render_pitches(**controls):
        return np.array(
            [n.pitch for n in select_notes(Instrument("gale", low=0, high=127, **controls).take(notes=60))]
        )

    assert set(render_pitches(key="D") - render_pitches()) == {2}
    assert set(render_pitches(transpose=-5) - render_pitches()) == {-5}


def test_minor_key_maps_major_seeds_to_minor():
    events = Instrument("gale", [parse_melody("C4 D4 E4 F4 G4 A4 B4 C5 G4 E4 C4")], key="A minor").take(
        bars=40
    )
    assert {note.pitch % 12 for note in select_notes(events)} == {0, 2, 4, 5, 7, 9, 11}


@pytest.mark.parametrize("chords", ["Am Dm E7 C", "i iv V7 bIII"])
def test_user_chords_bypass_mode_and_scale_mapping(chords):
    events = Instrument("default", key="A minor", chords=chords, scale="minor-pentatonic").take(bars=4)
    assert [event.symbol for event in events if type(event) is ChordChange] == ["Am", "Dm", "E7", "C"]
    assert 8 in {note.pitch % 12 for note in select_notes(events, voice=3) if 8 <= note.beat < 12}


@given(st.sampled_from(sorted(SCALES)), st.integers(0, 115), st.integers(12, 60))
def test_notes_stay_in_the_scale_and_range(scale, low, span):
    high = min(127, low + span)
    for note in select_notes(
        Instrument(
            "gale", [parse_melody("60 1 61 1 66 1 71 1 80 1")], key="E", scale=scale, low=low, high=high
        ).take(notes=12)
    ):
        assert low <= note.pitch <= high and (note.pitch - 4) % 12 in SCALES[scale]


def test_sixteen_voices_are_distinct_and_independent():
    events = Instrument("gale", voices=16).take(bars=8)
    lines = [tuple(note.pitch for note in select_notes(events, voice)) for voice in range(1, 17)]
    assert len(set(lines)) == 16
    assert get_note_fields(select_notes(events, 1)) == get_note_fields(Instrument("gale").take(bars=8))


def test_a_new_metre_begins_at_the_next_bar():
    instrument = start_instrument("solo", tempo=60)
    events = instrument.advance(1.5)
    instrument.send("metre", "6/8")
    beats = [event[1:] for event in events + instrument.advance(7.5) if type(event) is Beat]
    assert beats == [(0, 1, 1), (1, 1, 2), (2, 1, 3), (3, 1, 4), (4, 2, 1), (5.5, 2, 2), (7, 3, 1)]


def test_held_chord_lasts_until_chord_none():
    instrument = start_instrument("default")
    instrument.advance(1)
    instrument.send("chord", "F#m7")
    events = instrument.take(bars=8)
    assert [event.symbol for event in events if type(event) is ChordChange] == ["F#m7"]
    instrument.send("chord", "none")
    assert sum(type(event) is ChordChange for event in instrument.take(bars=8)) > 3


def test_taking_notes_of_a_silent_voice_raises():
    with pytest.raises(OscmemError, match="silent"):
        Instrument("gale", voltage=0).take(notes=1)
