import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.events import ChordChange
from oscmem.music import Chord, Key
from oscmem.storage.state import capture_state, restore_state
from tests.engine.players import play_notes, voice_blocks
from tests.support import select_notes

PROGRESSION = "E C#m A B "
MELODY = [64, 68, 71, 68, 69, 73, 76, 73, 71, 75, 78, 75, 76, 71, 68, 64]


def get_changes(events, start=0.0, end=float("inf")):
    return [(e.beat, e.symbol) for e in events if type(e) is ChordChange and start <= e.beat < end]


def get_symbol_at(events, beat):
    return get_changes(events, end=beat)[-1][1]


def build_line(pitches, beats=1.0):
    return [(index * beats, (index + 0.9) * beats, pitch) for index, pitch in enumerate(pitches)]


def test_band_takes_the_chords_and_key_and_continues_with_them():
    band = Instrument(tempo=120)
    events = play_notes(band, voice_blocks(PROGRESSION * 2, first_beat=0.02), extra_beats=200)
    assert [get_symbol_at(events, 4 * bar + 1) for bar in range(24)] == (PROGRESSION * 6).split()
    assert band.key == Key.parse("E")
    later_roots = [Chord.parse(symbol).root for _, symbol in get_changes(events, 190)]
    assert sum(root in band.key.pitch_classes for root in later_roots) > 0.75 * len(later_roots) > 0
    pitches = [note.pitch % 12 for note in select_notes(events, 1) if 16 <= note.beat < 160]
    assert sum(pitch in band.key.pitch_classes for pitch in pitches) > 0.9 * len(pitches)


@pytest.mark.parametrize("symbols", ["G7b9 Cmaj7 F/A Dsus4 Bm7b5 Ab", "Cm C C7 Cdim"])
@pytest.mark.parametrize("gate", [0.2, 1.02])
def test_block_chord_is_taken_within_30_ms(symbols, gate):
    notes = voice_blocks(symbols, 2.3, gate, first_beat=1.1)
    for index, (onset, end, pitch) in enumerate(notes):  # A key is released before it is struck again.
        next_onset = min([later for later, _, other in notes if other == pitch and later > onset], default=99)
        notes[index] = onset, min(end, next_onset - 0.01), pitch
    events = play_notes(Instrument(tempo=120, key="C"), notes)
    delay_beats = 0.06 + max(0, gate - 1) * 2.3
    assert [
        get_symbol_at(events, 1.1 + 2.3 * i + delay_beats) for i in range(len(symbols.split()))
    ] == symbols.split()


def test_notes_written_ahead_move_into_the_new_chord():
    events = play_notes(Instrument(tempo=60), voice_blocks("F# Ebm B", first_beat=3.95))
    bass_notes = select_notes(events, 2)
    assert [next(n for n in bass_notes if n.beat >= beat).pitch % 12 for beat in (4, 8, 12)] == [6, 3, 11]


def test_progression_heard_once_is_anticipated():
    events = play_notes(Instrument(tempo=120), voice_blocks(PROGRESSION * 2, first_beat=0.1))
    assert get_changes(events, 19, 31) == [(20, "C#m"), (24, "A"), (28, "B")]


def test_anticipated_chord_is_withdrawn_if_the_player_holds_on():
    notes = voice_blocks(PROGRESSION) + voice_blocks("E", 8, first_beat=16)
    assert get_symbol_at(play_notes(Instrument(tempo=120), notes), 21.5) == "E"


@pytest.mark.parametrize(
    ("intervals", "lowest_root", "beats"),
    [((0, 7, 12, 7), 36, 1), ((0, 2, "third", 7), 33, 1), ((0, "third", 7, "third") * 2, 60, 0.5)],
)
def test_broken_chords_and_walking_lines_are_followed(intervals, lowest_root, beats):
    chords = [*map(Chord.parse, (PROGRESSION * 2).split())]
    pitches = [
        lowest_root + (chord.root - lowest_root) % 12 + (chord.intervals[1] if step == "third" else step)
        for chord in chords
        for step in intervals
    ]
    events = play_notes(Instrument(tempo=120), build_line(pitches, beats))
    assert [Chord.parse(get_symbol_at(events, 4 * bar + 3.5)).root for bar in range(8)] == [
        c.root for c in chords
    ]


def test_stride_keeps_the_root_in_the_bass():
    notes = []
    for bar, (root, chord) in enumerate([(43, (59, 62, 67)), (50, (60, 62, 66))] * 2):
        notes += [(4 * bar, 4 * bar + 0.8, root), (4 * bar + 2, 4 * bar + 2.8, root - 5)]
        notes += [(4 * bar + beat, 4 * bar + beat + 0.5, pitch) for beat in (1, 3) for pitch in chord]
    events = play_notes(Instrument(tempo=120), notes)
    assert [get_symbol_at(events, 4 * bar + 3.4) for bar in range(4)] == ["G", "D7", "G", "D7"]


def test_inverted_chord_after_a_short_bass_note_keeps_that_bass():
    chords = [(beat, beat + 0.4, pitch) for beat in (1, 2, 3) for pitch in (61, 64, 69)]
    events = play_notes(Instrument(tempo=120), [(0, 0.4, 45), *chords])
    assert [symbol for _, symbol in get_changes(events, 0.5)] == ["A"]


def test_lone_melody_is_harmonised_at_a_human_rate():
    events = play_notes(Instrument(tempo=120), build_line(MELODY * 2))
    chords = [Chord.parse(get_symbol_at(events, beat + 0.5)) for beat in range(32)]
    assert (
        sum(pitch % 12 in chord.pitch_classes for pitch, chord in zip(MELODY * 2, chords, strict=True)) >= 22
    )
    assert len(get_changes(events)) <= 16


def test_typed_progression_and_held_chord_win():
    band = Instrument(tempo=120, chords="G7b9 | C/E | N.C.")
    events = play_notes(band, voice_blocks(PROGRESSION))
    assert [symbol for _, symbol in get_changes(events)][:4] == ["G7b9", "C/E", "N.C.", "G7b9"]
    band = Instrument(tempo=120)
    band.send("chord", "Gb6")
    assert {symbol for _, symbol in get_changes(play_notes(band, voice_blocks(PROGRESSION)))} == {"Gb6"}


@pytest.mark.parametrize(
    ("symbols", "key"),
    [("Dm Gm A7 Dm " * 2, "Dm"), ("C7 C7 C7 C7 F7 F7 C7 C7 G7 F7 C7 C7", "C"), ("Bb Eb F Bb", "Bb")],
)
def test_key_follows_the_chords(symbols, key):
    band = Instrument(tempo=120)
    play_notes(band, voice_blocks(symbols))
    assert band.key == Key.parse(key)


def test_chosen_key_stays_and_taps_change_nothing():
    band = Instrument(tempo=120, key="F")
    play_notes(band, voice_blocks(PROGRESSION * 2))
    assert band.key == Key.parse("F")
    tapped, untouched = Instrument(tempo=120, follow=0), Instrument(tempo=120)
    assert get_changes(play_notes(tapped, build_line([37] * 16))) == get_changes(untouched.take(bars=4))


def test_solo_voice_answers_a_call_in_its_key_without_chords():
    soloist = Instrument("solo", tempo=120, respond=1)
    events = play_notes(soloist, build_line(MELODY), extra_beats=12)
    answer = [note.pitch % 12 for note in select_notes(events)]
    assert not get_changes(events)
    assert sum(pitch in Key.parse("E").pitch_classes for pitch in answer) > 0.85 * len(answer) > 0


@settings(max_examples=10)
@given(st.lists(st.tuples(st.floats(0, 16), st.floats(0, 4), st.integers(0, 127)), min_size=1, max_size=30))
def test_any_playing_resumes_exactly_from_stored_state(notes):
    band = Instrument(tempo=120)
    play_notes(band, [(onset, onset + length, pitch) for onset, length, pitch in notes])
    state = capture_state(band.engine)
    expected = band.take(bars=6)
    restore_state(band.engine, state)
    assert band.take(bars=6) == expected
