"""The band against a player: its balance, and the parts that it takes over."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.events import ChordChange, HeardChord, PlayerNote, PlayerPedal
from tests.engine.listening.test_calls import TUNE, write_line
from tests.engine.players import play_notes, voice_blocks
from tests.support import select_notes

BASS, CHORDS, DRUMS = 2, 3, 4
PROGRESSION = [(40, (56, 59, 64)), (37, (56, 61, 64)), (45, (57, 61, 64)), (35, (54, 59, 63))]
BASS_POSITIONS, CHORD_POSITIONS = (0, 1.5, 3), (0.5, 2, 2.75)
STROKES = {(0, 36), (0.75, 36), (1, 39), (2.5, 36), (3, 39), (3.5, 56)}


def create_duo(**controls):
    return Instrument("duo", tempo=120, follow=0, **controls)


def write_comping(bar_count=8, first_beat=0):
    notes = []
    for bar in range(bar_count):
        (root, voicing), start = PROGRESSION[bar % 4], first_beat + 4 * bar
        notes += [(start + at, start + at + 0.45, root) for at in BASS_POSITIONS]
        notes += [(start + at, start + at + 0.25, pitch) for at in CHORD_POSITIONS for pitch in voicing]
    return notes


def write_drums(bar_count=8):
    return [(4 * bar + at, 4 * bar + at, pitch, 90, 10) for bar in range(bar_count) for at, pitch in STROKES]


def select_span(events, voice, start, end=np.inf):
    return [note for note in select_notes(events, voice) if start <= note.beat < end]


def list_positions(events, voice, start):
    return tuple(sorted({note.beat % 4 for note in select_span(events, voice, start)}))


def test_band_continues_the_comping_and_bass_line_over_the_players_chords():
    events = play_notes(create_duo(), write_comping(), 36)
    assert list_positions(events, BASS, 34) == BASS_POSITIONS
    assert list_positions(events, CHORDS, 34) == CHORD_POSITIONS
    for voice in (BASS, CHORDS):
        for note in select_span(events, voice, 36):
            root, voicing = PROGRESSION[int(note.beat // 4) % 4]
            assert note.pitch % 12 in {pitch % 12 for pitch in ([root] if voice == BASS else voicing)}


def test_band_loops_all_eight_bars_although_two_chords_recur_at_their_end():
    events = play_notes(create_duo(), voice_blocks("C Em Dm Am Bb G F G"), 66)
    symbols = [event.symbol for event in events if type(event) is ChordChange and event.beat >= 33]
    assert symbols[:9] == ["C", "Em", "Dm", "Am", "Bb", "G", "F", "G", "C"]


def test_parts_are_layered_and_pads_are_not_heard_as_harmony():
    events = play_notes(create_duo(), write_drums() + write_comping(first_beat=32), 20)
    assert min(event.beat for event in events if type(event) is HeardChord) >= 32
    assert {(note.beat % 4, note.pitch) for note in select_span(events, DRUMS, 68)} == STROKES
    assert list_positions(events, BASS, 68) == BASS_POSITIONS


def test_pedalled_broken_chords_are_taken_over_as_bass_and_chords():
    notes = [
        (4 * bar + index / 2, 4 * bar + index / 2 + 0.48, root + interval)
        for bar, (root, third) in enumerate([(48, 16), (45, 15), (41, 16), (43, 16)] * 2)
        for index, interval in enumerate([0, 7, 12, third, 19, third, 12, 7])
    ]
    events = play_notes(create_duo(), notes, 20, [(4 * bar + 0.1, 4 * bar + 3.95) for bar in range(8)])
    assert list_positions(events, BASS, 36) in ((0,), (0, 0.5))
    assert list_positions(events, CHORDS, 36)[-6:] == (1, 1.5, 2, 2.5, 3, 3.5)


def test_pickup_bar_is_not_learned():
    notes = [(3.5, 3.6, 38, 90, 10), *((onset + 4, end + 4, *rest) for onset, end, *rest in write_drums(7))]
    strokes = select_span(play_notes(create_duo(), notes, 70), DRUMS, 36, 100)
    assert len(strokes) == 16 * len(STROKES)


def test_lone_bass_line_supplies_only_the_bass_and_keeps_its_swing():
    events = play_notes(
        create_duo(), write_line([40, 40, 47, 47, 52, 50, 47, 43] * 8, 0.5, 0, swing=0.64), 16
    )
    assert {round(note.time * 2 % 1, 2) % 1 for note in select_span(events, BASS, 36)} == {0, 0.64}
    assert len(select_span(events, CHORDS, 36)) > 8


@pytest.mark.parametrize(
    ("notes", "controls"),
    [(write_comping(4), {}), (write_line(TUNE * 4, first_beat=0), {}), (write_comping(), {"adapt": 0})],
    ids=["four bars", "melody", "adapt 0"],
)
def test_band_keeps_its_own_parts(notes, controls):
    own_positions = list_positions(create_duo().take(bars=32), BASS, 0)
    positions = list_positions(play_notes(create_duo(**controls), notes, 40), BASS, 40)
    assert positions != BASS_POSITIONS and {*positions} <= {*own_positions}


@pytest.mark.parametrize("command", ["reset", "forget"])
def test_command_removes_the_learned_parts(command):
    instrument = create_duo()
    play_notes(instrument, write_comping(), 8)
    instrument.send(command)
    instrument.take(bars=1)
    assert list_positions(instrument.take(bars=4), CHORDS, 0) != CHORD_POSITIONS


def test_level_of_the_player_holds_until_the_learned_parts_are_forgotten():
    instrument = create_duo()
    held = select_span(play_notes(instrument, [(*note, 40) for note in write_comping()], 48), DRUMS, 64)
    instrument.send("forget")
    instrument.take(bars=8)
    restored = select_notes(instrument.take(bars=4), DRUMS)
    assert np.mean([note.velocity for note in held]) < 0.7 * np.mean([note.velocity for note in restored])


def test_stopping_at_once_also_hands_the_parts_over():
    instrument = create_duo()
    play_notes(instrument, write_comping(), 0.3)
    instrument.send("stop")
    instrument.advance(instrument.time + 1)
    assert list_positions(instrument.take(bars=4), CHORDS, 0) == CHORD_POSITIONS


@pytest.mark.parametrize("extra_beats", [0.1, 9])
def test_snapshot_continues_identically_before_and_after_the_takeover(extra_beats):
    instrument = create_duo()
    play_notes(instrument, write_comping() + write_drums() + write_line([76, 78, 80, 83], 1, 28), extra_beats)
    instrument.send("save", "duo")
    expected = [note[1:5] for note in select_notes(instrument.take(bars=8))]
    recalled = create_duo()
    recalled.send("recall", "duo")
    assert [note[1:5] for note in select_notes(recalled.take(bars=8))] == expected


def test_band_is_softer_and_sparser_under_a_soft_player_and_then_recovers():
    soft, loud = (play_notes(create_duo(), write_line(TUNE * 4, velocity=each), 64) for each in (40, 100))
    for voice in (BASS, DRUMS):
        soft_notes, loud_notes = (select_span(events, voice, 12, 36) for events in (soft, loud))
        assert len(soft_notes) < 0.8 * len(loud_notes)
        assert np.mean([n.velocity for n in soft_notes]) < 0.7 * np.mean([n.velocity for n in loud_notes])
    assert np.mean([note.velocity for note in select_span(soft, BASS, 84)]) > 75


@pytest.mark.parametrize("transposition", [-9, 0])
def test_chords_and_lead_leave_the_register_of_the_melody(transposition):
    pitches = [pitch + transposition for pitch in TUNE]
    events = play_notes(create_duo(respond=0), write_line(pitches * 8, 0.5))
    notes = select_span(events, CHORDS, 12) + select_span(events, 1, 12)
    assert len(notes) > 30
    assert np.mean([min(pitches) < note.pitch < max(pitches) for note in notes]) < 0.05


def test_player_events_echo_the_notes_the_pedal_and_the_chord():
    notes = [*voice_blocks("E C#m"), (1, 1.1, 38, 70, 26)]
    events = play_notes(create_duo(transpose=2), notes, 16, [(0.5, 3)])
    assert [event.symbol for event in events if type(event) is HeardChord] == ["E", "C#m", "N.C."]
    assert [event.is_down for event in events if type(event) is PlayerPedal] == [1, 0]
    assert {(40, 80, 1), (38, 70, 10)} <= {event[2:] for event in events if type(event) is PlayerNote}


BAR_NOTES = st.lists(
    st.tuples(
        st.floats(0, 4),
        st.floats(0, 5),
        st.integers(0, 127),
        st.integers(1, 127),
        st.sampled_from([1, 1, 10]),
    ),
    min_size=1,
    max_size=8,
)


@settings(max_examples=12)
@given(BAR_NOTES, st.sampled_from(["4/4", "6/8", "7/8"]))
def test_any_repeated_bar_leaves_the_band_playing_valid_notes(bar_notes, metre):
    notes = [
        (4 * bar + at, 4 * bar + at + length, *rest) for bar in range(8) for at, length, *rest in bar_notes
    ]
    events = play_notes(create_duo(metre=metre), notes, 24, [(3, 17)])
    assert select_span(events, DRUMS, 44)
    for note in select_notes(events):
        assert 0 <= note.pitch <= 127 and 1 <= note.velocity <= 127 and 0 < note.duration < 60
