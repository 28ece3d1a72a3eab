"""What the pitched parts learn from a song, and how they play it over other chords."""

from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.controls import CONTROLS
from oscmem.models.band.chord_scale import IS_HELD, IS_PASSING, get_chord_scale, map_interval
from oscmem.music import Chord, Key
from tests.models.band.songs import (
    BASS,
    BASS_POSITIONS,
    CHORD_POSITIONS,
    CHORDS,
    DRUMS,
    KICK,
    create_band,
    play_voice,
)
from tests.support import select_notes

SYMBOLS = {
    # Symbol: the pitch classes that must sound, and those that must not.
    "G7alt": ({11, 5}, {9, 2, 6}),
    "G7b9": ({11, 5, 8}, {9, 6}),
    "G7#5": ({11, 5, 3}, {2, 6}),
    "G13sus4": ({0, 5}, {11, 10}),
    "F#m7b5": ({9, 0, 4}, {1, 10, 5}),
    "Cm6": ({3, 9}, {4, 8}),
    "Ebmaj7": ({7, 2}, {6, 1}),
}
FEELS = [feel for feel in CONTROLS["feel"].choices if feel != "auto"]


@pytest.mark.parametrize("chords", ["auto", "Ebm | B | F# | Bbm"])
def test_parts_keep_their_rhythm_and_length_over_any_chords(song_path, chords):
    events = create_band([song_path], chords=chords).take(bars=16)
    assert {note.beat % 4 for note in select_notes(events, BASS)} == set(BASS_POSITIONS)
    assert {note.beat % 4 for note in select_notes(events, CHORDS)} == set(CHORD_POSITIONS)
    assert max(note.duration for note in select_notes(events, CHORDS)) == pytest.approx(
        0.25 * 60 / 96, abs=0.01
    )


def test_bass_plays_its_figure_on_each_root_and_with_the_kick(song_path):
    events = create_band([song_path], chords="Eb | F#m | B | Dm").take(bars=8)
    bass = select_notes(events, BASS)
    for bar, root in enumerate([3, 6, 11, 2] * 2):
        pitches = [note.pitch for note in bass if note.beat // 4 == bar]
        assert pitches[0] % 12 == root
        assert [pitch - pitches[0] for pitch in pitches] == [0, 0, 12, 7, 0]
    assert {note.beat for note in select_notes(events, DRUMS) if note.pitch == KICK} <= {n.beat for n in bass}


@pytest.mark.parametrize("voltage", [0.5, 0.9])
@pytest.mark.parametrize("seed", ["song", "jazz", "blues"])
@pytest.mark.parametrize("symbol", SYMBOLS)
def test_band_states_the_symbol_and_never_contradicts_it(song_path, symbol, seed, voltage):
    instrument = create_band([song_path if seed == "song" else seed], chords=symbol, voltage=voltage)
    instrument.send("voice/4/role", "counter")
    pitch_classes = {note.pitch % 12 for note in select_notes(instrument.take(bars=8)) if note.voice > 1}
    required, forbidden = SYMBOLS[symbol]
    assert required <= pitch_classes and not forbidden & pitch_classes


@pytest.mark.parametrize("feel", FEELS)
def test_slash_chord_has_its_bass_note_in_every_feel(feel):
    assert {
        note.pitch % 12 for note in play_voice(create_band(["folk"], chords="C/E", feel=feel), BASS, 8)
    } == {4}


@pytest.mark.parametrize("metre", ["2/4", "3/4", "5/4", "6/8", "7/8", "12/8"])
@pytest.mark.parametrize("feel", ["auto", "rock", "jig"])
def test_every_role_plays_in_any_metre(song_path, metre, feel):
    notes = select_notes(create_band([song_path], metre=metre, feel=feel).take(bars=12))
    assert {note.voice for note in notes} == {1, BASS, CHORDS, DRUMS}


def test_held_chord_is_taken_up_within_a_beat():
    instrument = create_band(["chorale"], feel="downtempo")
    instrument.take(bars=5)
    instrument.advance(instrument.time + 0.4)
    instrument.send("chord", "F#")
    notes = select_notes(instrument.advance(instrument.time + 60 / 96), CHORDS)
    assert notes and {note.pitch % 12 for note in notes} <= {6, 10, 1}


def test_no_chord_silences_the_pitched_parts(song_path):
    events = create_band([song_path], chords="C | N.C.").take(bars=8)
    assert {note.voice for note in select_notes(events) if note.beat % 8 >= 4} <= {1, DRUMS}


def test_band_without_chords_follows_the_melody():
    events = create_band(["folk"], chords="none").take(bars=16)
    assert len({note.pitch % 12 for note in select_notes(events, BASS) if note.beat % 4 == 0}) > 1


@pytest.mark.parametrize("random_seed", [1, 2, 3])
def test_chorale_parts_enter_without_crossing(random_seed):
    onsets, latest = defaultdict(dict), {}
    for note in select_notes(Instrument("chorale", random_seed=random_seed).piece(bars=32)):
        onsets[note.beat][note.voice] = note.pitch
    for beat in sorted(onsets):
        latest |= onsets[beat]
        pitches = [latest[voice] for voice in (1, 3, 4, 2) if voice in latest]
        if onsets[beat].keys() != {1}:  # The melody alone can leap under a note that is already held.
            assert pitches == sorted(pitches, reverse=True), beat


def test_piece_ends_with_the_band_holding_the_tonic(song_path):
    notes = [note for note in select_notes(create_band([song_path]).piece(bars=16)) if note.beat >= 60]
    held = [note for note in notes if note.voice in (BASS, CHORDS)]
    assert {note.voice for note in held} == {BASS, CHORDS}
    assert all(note.beat == 60 and note.length == 4 and note.pitch % 12 in (0, 4, 7) for note in held)


@given(
    symbol=st.sampled_from([*SYMBOLS, "C5", "Bdim7", "Aaug", "Dsus2", "E7#9", "F7#11", "Am"]),
    key=st.builds(Key, st.integers(0, 11), st.sampled_from(["major", "minor", "dorian"])),
)
def test_mapped_intervals_never_contradict_a_given_chord(symbol, key):
    scale = get_chord_scale(Chord.parse(symbol), key)
    for interval in range(12):
        for function in range(3):
            assert map_interval(scale, interval, function, IS_HELD, True) % 12 in scale.tones
            assert map_interval(scale, interval, function, IS_PASSING, True) % 12 not in scale.forbidden
