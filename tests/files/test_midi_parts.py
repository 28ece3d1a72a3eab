"""The parts of a MIDI file: sounds, pedal, drums, keyswitches and instruments that use several channels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem.files.midi import parse_midi
from oscmem.music import Metre
from tests.files.builders import (
    SAMPLE_NOTES,
    TICKS_PER_BEAT,
    analyse_tracks,
    encode_meta,
    encode_midi,
    encode_track,
    encode_variable_length,
    list_notes,
)

MPE_CONFIGURATION = [(0, [0xB0, 101, 0]), (0, [0xB0, 100, 6]), (0, [0xB0, 6, 15])]
ROCK_BEAT = sorted(
    [(eighth / 2, 0.1, 42) for eighth in range(64)] + [(beat, 0.1, 36 + beat % 2 * 2) for beat in range(32)]
)


def encode_events(events):
    """Encode `(beat, bytes)` rows. Rows at one beat keep their order."""
    encoded, previous_tick = b"", 0
    for beat, message in sorted(events, key=lambda event: event[0]):
        tick = round(beat * TICKS_PER_BEAT)
        encoded += encode_variable_length(tick - previous_tick) + bytes(message)
        previous_tick = tick
    return encoded


def list_note_events(notes, channels=(0,)):
    """Successive notes take `channels` in turn."""
    events = []
    for index, (onset, beats, pitch) in enumerate(notes):
        channel = channels[index % len(channels)]
        events += [(onset, [0x90 | channel, pitch, 80]), (onset + beats, [0x80 | channel, pitch, 0])]
    return events


def parse_tracks(*tracks):
    return parse_midi(encode_midi(*tracks))


def test_part_has_typical_program_volume_and_pan():
    setup = encode_events([(0, [0xC2, 5]), (0, [0xB2, 7, 0]), (1, [0xC2, 40]), (2, [0xB2, 7, 127])])
    events = [(0, [0xB2, 11, 64]), (0, [0xB2, 10, 0]), *list_note_events(SAMPLE_NOTES, [2])]
    (part,) = parse_tracks(setup, encode_events(events)).parts
    assert (part.program, part.volume, part.pan) == (40, 64 / 127, -1)


def test_tracks_on_one_channel_keep_their_own_programs():
    tracks = [bytes([0, 0xC0, program]) + encode_track(SAMPLE_NOTES) for program in (73, 33)]
    assert [part.program for part in parse_tracks(*tracks).parts] == [73, 33]


def test_score_has_maps_of_tempo_and_metre():
    conductor = encode_meta(0x58, bytes([3, 2, 24, 8])) + encode_meta(0x51, (500_000).to_bytes(3))
    conductor += encode_meta(0x58, bytes([1, 2, 24, 8]), 1440) + encode_meta(0x51, (600_000).to_bytes(3))
    score = parse_tracks(conductor, encode_track(SAMPLE_NOTES))
    assert score.metre_map == ((0, Metre(3, 4)), (3, Metre(1, 4)))
    assert score.tempo_map == ((0, 120), (3, 100))


@pytest.mark.parametrize("configuration", [MPE_CONFIGURATION, []])
@pytest.mark.parametrize("channels", [range(1, 16), range(1, 5), (1, 2)])
def test_instrument_that_rotates_channels_is_one_part(configuration, channels):
    melody = analyse_tracks(encode_events(configuration + list_note_events(SAMPLE_NOTES, channels)))
    assert list_notes(melody) == SAMPLE_NOTES
    assert len(melody.score.parts) == 1


def test_guitar_with_a_channel_for_each_string_is_one_part():
    strums = [(beat, 1, pitch) for beat in range(8) for pitch in (40, 47, 52, 56, 59, 64)]
    programs = [(0, [0xC0 | channel, 25]) for channel in range(6)]
    assert len(parse_tracks(encode_events(programs + list_note_events(strums, range(6)))).parts) == 1


@pytest.mark.parametrize(("delay_beats", "interval"), [(0, -5), (4, 0)])
def test_voices_with_one_sound_stay_separate(delay_beats, interval):
    events = []
    for voice in range(4):
        notes = [
            (onset + voice * delay_beats, beats, pitch + voice * interval)
            for onset, beats, pitch in SAMPLE_NOTES
        ]
        events += list_note_events(notes, [voice])
    assert len(parse_tracks(encode_events(events)).parts) == 4


def test_alternating_instruments_stay_separate():
    programs = [(0, [0xC0, 73]), (0, [0xC1, 71])]
    assert len(parse_tracks(encode_events(programs + list_note_events(SAMPLE_NOTES, (0, 1)))).parts) == 2


CONGAS = [(eighth / 2, 0.1, (62, 63, 64, 62)[eighth % 4]) for eighth in range(64)]


@pytest.mark.parametrize(
    "track",
    [
        encode_track(CONGAS, 1, "Percussion 2"),
        bytes([0, 0xB1, 0, 120]) + encode_track(CONGAS, 1),
        bytes([0, 0xB1, 0, 127]) + encode_track(CONGAS, 1),
        b"\x00\xf0\x08\x43\x10\x4c\x08\x01\x07\x01\xf7" + encode_track(CONGAS, 1),
        encode_track(ROCK_BEAT, 0),
    ],
    ids=["name", "GM2 bank", "XG bank", "XG part mode", "notes"],
)
def test_drums_are_found_outside_channel_10(track):
    melody = analyse_tracks(encode_track(SAMPLE_NOTES), track)
    assert [part.role for part in melody.score.parts] == ["melody", "drums"]
    assert not melody.chords


@pytest.mark.parametrize("name", ["Steel Drums", "The Little Drummer Boy", "Tom's Tune"])
def test_tune_with_drum_word_in_its_name_is_pitched(name):
    assert list_notes(analyse_tracks(encode_track(SAMPLE_NOTES, name=name))) == SAMPLE_NOTES


def test_sampler_track_takes_the_drum_number_of_its_name():
    score = parse_tracks(encode_track(SAMPLE_NOTES), encode_track([(0, 1, 60), (1, 1, 60)], name="Snare 1"))
    assert score.parts[1].notes.pitches.tolist() == [38, 38]


def test_electronic_kit_has_general_midi_numbers_and_played_offsets():
    delays = np.random.default_rng(1).uniform(0, 0.04, len(ROCK_BEAT))
    notes = [
        (onset + delay, 0.1, 22 if pitch == 42 else pitch)
        for (onset, _, pitch), delay in zip(ROCK_BEAT, delays, strict=True)
    ]
    melody = analyse_tracks(encode_track(notes, 9))
    drums = melody.score.parts[0].notes
    assert len(melody) == 0
    assert set(drums.pitches) == {36, 38, 42}
    assert drums.onsets.tolist() == [onset for onset, _, _ in ROCK_BEAT]
    assert drums.offsets.std() == pytest.approx(delays.std(), rel=0.1)


@pytest.mark.parametrize(
    "keyswitches",
    [[(2.5, 0.25, 24), (11.5, 8, 26)], [(4 * bar, 4, 12 + bar % 2) for bar in range(1, 9)], [(3, 1, 108)]],
)
def test_keyswitches_are_left_out(keyswitches):
    melody = analyse_tracks(encode_track(SAMPLE_NOTES + keyswitches))
    assert list_notes(melody) == SAMPLE_NOTES
    assert len(melody.score.parts) == 1


def test_low_bass_notes_are_not_keyswitches():
    melody = analyse_tracks(encode_track(SAMPLE_NOTES + [(4 * bar, 4, 31) for bar in range(1, 9)]))
    assert [(part.role, part.notes.size) for part in melody.score.parts][1:] == [("bass", 8)]


@settings(max_examples=30)
@given(st.lists(st.sampled_from([60, 62]), min_size=2, max_size=12), st.sampled_from([0, 0.05, 0.25]))
def test_overlapping_repeats_last_until_their_own_note_off(pitches, overlap_beats):
    notes = [(beat, 1 + overlap_beats, pitch) for beat, pitch in enumerate(pitches)]
    events = sorted(list_note_events(notes), key=lambda event: -event[1][0])  # Note-ons first at a tick.
    assert (parse_tracks(encode_events(events)).parts[0].notes.durations >= 1).all()


def test_missing_note_off_does_not_lengthen_later_notes():
    events = [(0, [0x90, 60, 80]), *list_note_events([(1, 0.5, 60), (3, 0.5, 60)])]
    assert parse_tracks(encode_events(events)).parts[0].notes.durations.tolist() == [1, 0.5, 0.5]


def test_pedal_lengthens_the_melody():
    events = list_note_events([(onset, 0.25, pitch) for onset, _, pitch in SAMPLE_NOTES])
    for onset, beats, _ in SAMPLE_NOTES:
        events += [(onset + 0.05, [0xB0, 64, 127]), (onset + beats - 0.02, [0xB0, 64, 0])]
    assert list_notes(analyse_tracks(encode_events(events))) == SAMPLE_NOTES


@pytest.mark.parametrize("pedal_beats", [2, 4])
def test_pedal_in_note_lengths_hides_no_melody_note(pedal_beats):
    notes = [
        (onset, max(beats, pedal_beats - onset % pedal_beats), pitch) for onset, beats, pitch in SAMPLE_NOTES
    ]
    assert list_notes(analyse_tracks(encode_track(notes)))[:-1] == SAMPLE_NOTES[:-1]
