"""Roles, the user's choice of them, copies of the melody, and the melody that the models learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oscmem.analysis.normalisation import normalise_melody
from oscmem.analysis.parts.doubling import select_accompaniment
from oscmem.analysis.parts.roles import assign_roles
from oscmem.analysis.pipeline import analyse_score
from oscmem.errors import OscmemError
from oscmem.music import Chord, ChordSpan, Key, Metre
from oscmem.music.score import PART_ROLES, NoteArray, Part, Score
from tests.files.builders import SAMPLE_NOTES

ROOTS = list(enumerate((43, 48, 43, 38, 43, 48, 38, 43), 1))
BASS = [(4 * bar + beat, 2, root) for bar, root in ROOTS for beat in (0, 2)]
CHORDS = [(4 * bar + beat, 1, root + step) for bar, root in ROOTS for beat in (1, 3) for step in (12, 16, 19)]
COUNTER = [(4 * bar, 4, root + 16) for bar, root in ROOTS]


def make_part(rows, **fields):
    onsets, beats, pitches = np.array(sorted(rows), float).T
    notes = NoteArray.from_times(onsets, onsets + beats, pitches.astype(int), np.full(len(rows), 80))
    return Part(notes, **fields)


def make_score(*parts):
    return Score(tuple(part if isinstance(part, Part) else make_part(part) for part in parts))


def list_roles(score, track=None):
    return [(part.track_number, part.role, part.notes.size) for part in assign_roles(score, track).parts]


def move_notes(rows, beats=0, semitones=0):
    return [(onset + beats, length, pitch + semitones) for onset, length, pitch in rows]


BAND = make_score(CHORDS, BASS, SAMPLE_NOTES, make_part(COUNTER, name="Horn"))


def test_roles_follow_from_the_notes():
    assert [role for _, role, _ in list_roles(BAND)] == ["chords", "bass", "melody", "counter"]


def test_solo_piano_splits_into_three_roles():
    roles = list_roles(make_score(SAMPLE_NOTES + BASS + CHORDS))
    assert [role for _, role, _ in roles] == ["melody", "chords", "bass"]
    assert roles[2] == (1, "bass", len(BASS))


def test_piano_is_split_only_if_no_part_is_a_bass():
    piano = make_part(BASS + CHORDS, name="Piano")
    assert list_roles(make_score(SAMPLE_NOTES, piano))[1:] == [
        (2, "chords", len(CHORDS)),
        (2, "bass", len(BASS)),
    ]
    assert list_roles(make_score(SAMPLE_NOTES, piano, BASS))[1] == (2, "chords", piano.notes.size)


def test_backing_track_has_no_melody():
    score = make_score(
        [(4 * bar, 4, root + step) for bar, root in ROOTS for step in (12, 16, 19)],
        make_part(BASS, program=33),
    )
    assert [role for _, role, _ in list_roles(score)] == ["chords", "bass"]


def test_block_chords_do_not_displace_a_low_melody():
    pad = [(4 * bar, 4, root + step) for bar, root in ROOTS for step in (24, 28, 31)]
    assert (
        assign_roles(make_score(pad, move_notes(SAMPLE_NOTES, semitones=-24))).melody_part.track_number == 2
    )


def test_lone_bass_line_is_the_melody():
    assert list_roles(make_score(make_part(BASS, name="bass", program=33))) == [(1, "melody", len(BASS))]


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        ("horn", ["chords", "bass", "counter", "melody"]),
        ("4,chords=3", ["chords", "bass", "chords", "melody"]),
        ("Drums = 1 + off=Horn", ["drums", "bass", "melody"]),
        ("melody=none", ["chords", "bass", "counter", "counter"]),
    ],
)
def test_user_overrules_roles(track, expected):
    assert [role for _, role, _ in list_roles(BAND, track)] == expected


@pytest.mark.parametrize(
    ("track", "message"),
    [
        ("base=2", "bass"),
        ("bass=9", "no track '9'; choose one of 1 unnamed"),
        ("bass=", "no track"),
        ("bass=2,drums=2", "both bass and drums"),
        ("off=1,off=2,off=3,off=4", "every track is off"),
    ],
)
def test_invalid_role_request_raises(track, message):
    with pytest.raises(OscmemError, match=message):
        assign_roles(BAND, track)


@pytest.mark.parametrize(
    "copy",
    [
        move_notes(SAMPLE_NOTES, semitones=-12),
        move_notes(SAMPLE_NOTES, beats=0.75),
        move_notes(SAMPLE_NOTES, beats=32, semitones=2),
        [(onset, beats, pitch - 3 - (pitch % 12 in (6, 11, 4))) for onset, beats, pitch in SAMPLE_NOTES],
    ],
    ids=["octave", "echo", "second verse", "thirds"],
)
def test_copy_of_the_melody_is_not_accompaniment(copy):
    score = analyse_score(make_score(SAMPLE_NOTES, copy, COUNTER, BASS), "1")
    assert [part and part.notes.size for part in select_accompaniment(score)] == [None, None, 8, 16]


def test_counter_line_keeps_its_own_notes_where_it_also_doubles_the_melody():
    own_notes = [(40 + beat, 1, 60 + beat % 3) for beat in range(40)]
    score = analyse_score(make_score(SAMPLE_NOTES, SAMPLE_NOTES + own_notes), "1")
    assert select_accompaniment(score)[1].notes.onsets.tolist() == [onset for onset, _, _ in own_notes]


NOTE_ROWS = st.lists(
    st.tuples(st.integers(0, 16), st.integers(1, 4), st.integers(0, 127)), min_size=1, max_size=20
)


@settings(max_examples=60)
@given(st.lists(NOTE_ROWS, min_size=1, max_size=4))
def test_every_note_gets_one_role(rows_by_part):
    score = make_score(*rows_by_part)
    assigned = assign_roles(score)
    assert assigned.note_count == score.note_count
    assert all(part.role in PART_ROLES and part.notes.size for part in assigned.parts)
    assert sum(part.role == "melody" for part in assigned.parts) <= 1
    assert all(part is None or part.notes.size for part in select_accompaniment(assigned))


@settings(max_examples=40)
@given(st.lists(st.sampled_from([1, 3, 4, 5, 6]), min_size=1, max_size=8))
def test_bar_lines_survive_normalisation(bar_lengths):
    bar_lengths = [length for bar_length in bar_lengths for length in (bar_length, 4)]
    bar_onsets = np.cumsum([0.0, *bar_lengths])
    part = make_part([(onset, 1, 60) for onset in bar_onsets], role="melody")
    melody = normalise_melody(Score((part,), metre=Metre(), bar_onsets=bar_onsets))
    assert (melody.onsets % 4 == 0).all()
    assert (np.diff(melody.onsets) >= bar_lengths).all()


def test_modulation_is_transposed_to_the_prevailing_key():
    score = replace(
        make_score(make_part(SAMPLE_NOTES + move_notes(SAMPLE_NOTES, 36, 2), role="melody")),
        key=Key(7),
        key_map=((0, Key(7)), (36, Key(9))),
        chords=(ChordSpan(4, Chord(7)), ChordSpan(38, None), ChordSpan(40, Chord(9))),
    )
    melody = normalise_melody(score)
    assert melody.pitches.tolist() == 2 * [pitch for _, _, pitch in SAMPLE_NOTES]
    assert [chord for _, chord in melody.chords] == [Chord(7), None, Chord(7)]
