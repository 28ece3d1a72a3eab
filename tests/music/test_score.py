"""Operations on note arrays and key signatures."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oscmem.music.score import KeySignature, NoteArray, merge_notes

NOTE_ROWS = st.lists(st.tuples(st.integers(0, 16), st.integers(1, 8), st.integers(0, 127)), min_size=1)


def make_notes(rows):
    onsets, durations, pitches = np.array(sorted(rows)).T
    return NoteArray.from_times(onsets / 2, (onsets + durations) / 2, pitches, pitches)


def list_rows(notes):
    return list(zip(*notes, strict=True))


@given(NOTE_ROWS, NOTE_ROWS)
def test_merge_notes_keeps_every_note_in_onset_order(first_rows, second_rows):
    first, second = make_notes(first_rows), make_notes(second_rows)
    merged = merge_notes([first, second])
    assert (np.diff(merged.onsets) >= 0).all()
    assert sorted(list_rows(merged)) == sorted(list_rows(first) + list_rows(second))


@given(NOTE_ROWS)
def test_remove_overlaps_keeps_one_note_per_onset(rows):
    notes = make_notes(rows)
    line = notes.remove_overlaps()
    assert line.onsets.tolist() == np.unique(notes.onsets).tolist()
    assert (line.durations > 0).all()
    assert (line.ends[:-1] <= line.onsets[1:]).all()


def test_key_signature_from_fifths():
    assert str(KeySignature.from_fifths(2, is_minor=False).key) == "D major"
    assert str(KeySignature.from_fifths(-3, is_minor=True).key) == "C minor"
    assert KeySignature.from_fifths(8, is_minor=False) is None
