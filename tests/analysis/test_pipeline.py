"""Melody selection, chord recognition and key estimation."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.errors import OscmemError
from oscmem.files import melody_from_notes
from oscmem.music import Chord, Key
from tests.files.builders import (
    SAMPLE_NOTES,
    analyse_tracks,
    encode_meta,
    encode_track,
    list_notes,
    write_and_read,
)

CHORD_CHANGES = [
    (4, "G"),
    (8, "Am"),
    (12, "G"),
    (16, "D"),
    (20, "G"),
    (24, "C"),
    (28, "G"),
    (30, "D"),
    (32, "G"),
]
CHORD_SPANS = [
    (start, stop, [48 + tone for tone in Chord.parse(symbol).pitch_classes])
    for (start, symbol), (stop, _) in zip(CHORD_CHANGES, [*CHORD_CHANGES[1:], (36, "")], strict=True)
]
PAD = [(start, stop - start, pitch) for start, stop, pitches in CHORD_SPANS for pitch in pitches]
BASS = [(beat, 1, pitches[0] - 12) for start, stop, pitches in CHORD_SPANS for beat in range(start, stop)]
ARPEGGIOS = [
    (eighth / 2, 0.5, pitches[eighth % 3])
    for start, stop, pitches in CHORD_SPANS
    for eighth in range(2 * start, 2 * stop)
]


def transpose_notes(notes, semitones):
    return [(onset, beats, pitch + semitones) for onset, beats, pitch in notes]


def test_melody_is_selected_in_any_track_order():
    bells = [(onset, 1, 91) for onset in range(4, 36, 2)]
    others = [
        encode_track(PAD, 1),
        encode_track(BASS, 2),
        encode_track(transpose_notes(ARPEGGIOS, 24), 3),
        encode_track(transpose_notes(SAMPLE_NOTES, 5), 9),
    ]
    for order in list(permutations([encode_track(SAMPLE_NOTES), encode_track(bells, 4), *others]))[::37]:
        assert list_notes(analyse_tracks(*order)) == SAMPLE_NOTES


def test_upper_part_is_selected_unless_lower_has_melody_name():
    assert (
        list_notes(
            analyse_tracks(encode_track(transpose_notes(SAMPLE_NOTES, -5), 1), encode_track(SAMPLE_NOTES))
        )
        == SAMPLE_NOTES
    )
    assert (
        list_notes(
            analyse_tracks(
                encode_track(transpose_notes(SAMPLE_NOTES, 4), 1, "Backing vocals"),
                encode_track(SAMPLE_NOTES, 0, "Lead vocal"),
            )
        )
        == SAMPLE_NOTES
    )


def test_track_option_selects_part_or_lists_choices():
    tracks = encode_track(SAMPLE_NOTES, name="Oboe"), encode_track(BASS, 1, "Upright Bass")
    assert (
        list_notes(analyse_tracks(*tracks, track="bass"))
        == list_notes(analyse_tracks(*tracks, track="2"))
        == BASS
    )
    with pytest.raises(OscmemError, match="no track '3'; choose one of 1 Oboe, 2 Upright Bass"):
        analyse_tracks(*tracks, track="3")


@pytest.mark.parametrize(
    "accompaniment",
    [PAD, ARPEGGIOS, transpose_notes(SAMPLE_NOTES, -12)],
    ids=["chords", "broken chords", "octaves"],
)
def test_two_hand_track_is_reduced_to_top_line(accompaniment):
    assert (
        list_notes(analyse_tracks(encode_track(SAMPLE_NOTES + accompaniment)))[: len(SAMPLE_NOTES)]
        == SAMPLE_NOTES
    )


def test_accompaniment_in_melody_rests_is_excluded():
    with_rest = [note for note in SAMPLE_NOTES if not 14 <= note[0] < 16]
    assert list_notes(analyse_tracks(encode_track(with_rest + ARPEGGIOS[:-2]))) == with_rest


def test_legato_overlaps_keep_all_notes():
    legato = [(onset, beats + 0.15, pitch) for onset, beats, pitch in SAMPLE_NOTES]
    assert list_notes(analyse_tracks(encode_track(legato)))[:-1] == SAMPLE_NOTES[:-1]


@pytest.mark.parametrize("accompaniment", [PAD, ARPEGGIOS], ids=["held", "broken"])
def test_chords_are_recognised_from_accompaniment(accompaniment):
    chords = analyse_tracks(
        encode_track(SAMPLE_NOTES), encode_track(accompaniment, 1), encode_track(BASS, 2)
    ).chords
    assert [(onset, str(chord)) for onset, chord in chords] == CHORD_CHANGES


def test_octave_doubling_gives_no_chords():
    assert (
        analyse_tracks(encode_track(SAMPLE_NOTES), encode_track(transpose_notes(SAMPLE_NOTES, -12), 1)).chords
        == ()
    )


@given(st.integers(-12, 12))
def test_key_follows_transposition_despite_default_signature(semitones):
    melody = analyse_tracks(
        encode_meta(0x59, bytes(2)), encode_track(transpose_notes(SAMPLE_NOTES, semitones))
    )
    assert melody.key == Key((7 + semitones) % 12, "major")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("C4 E4 G4", "C major"),
        ("A3 C4 E4 A4", "A minor"),
        ("E4 G A B 2 A G F# 2 E D# E F# G F# E D# E 4", "E minor"),
        ("D4 2 A4 2 B C B A 2 G F E D 2 F G A B A G F E C D 4", "D dorian"),
        ("G4 2 B D 2 F E D 2 B G 2 F A C A F G B D B A F G 4", "G mixolydian"),
    ],
)
def test_mode_is_estimated_from_notes(text, key):
    assert str(melody_from_notes([text]).key) == key


def test_signature_resolves_ambiguous_key():
    ambiguous_track = encode_track(
        [(beat, 1, pitch) for beat, pitch in enumerate((67, 69, 72, 74, 72, 69, 67, 72) * 2)]
    )
    assert analyse_tracks(ambiguous_track).key.shift != Key.parse("Bb").shift
    assert analyse_tracks(encode_meta(0x59, b"\xff\x00"), ambiguous_track).key.shift == Key.parse("F").shift


def test_notes_override_abc_key_of_c(tmp_path):
    body = "D^FA^F|G2E^C|D^FAd|^cBA2|BG^FE|A^FED|E^FE^C|D4|"
    [melody] = write_and_read(tmp_path, "a.abc", f"X:1\nL:1/4\nK:C\n{body}")
    assert melody.reasons[-1] == "key: D major, from the notes, although the file says C major"
