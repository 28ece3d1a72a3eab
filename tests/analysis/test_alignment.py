"""The alignment of whole scores: several parts, drums, irregular bars and free time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.analysis.rhythm.alignment import align_score
from oscmem.analysis.rhythm.time_map import build_seconds_map
from oscmem.music import Metre
from oscmem.music.score import NoteArray, Part, Score
from tests.analysis.performances import record_parts, simulate_beat_times

ROOTS = (43, 48, 45, 50, 43, 40, 48, 50)


def make_part(notes, role):
    onsets, lengths, pitches = np.array(sorted(notes), float).T
    pitches = pitches.astype(np.int64)
    return Part(NoteArray.from_times(onsets, onsets + lengths, pitches, np.full(len(notes), 80)), role=role)


def make_song(bar_lengths):
    """Return a melody and its accompaniment: a bass note and then chords, with a new root in each bar."""
    melody, accompaniment = [], []
    for bar, (start, length) in enumerate(zip(np.cumsum([0, *bar_lengths]), bar_lengths, strict=False)):
        root = ROOTS[bar % len(ROOTS)]
        melody += [(start, 2, root + 31), *((start + beat, 1, root + 26 + beat) for beat in range(2, length))]
        accompaniment.append((start, 1, root))
        accompaniment += [(start + beat, 1, root + step) for beat in range(1, length) for step in (12, 19)]
    return make_part(melody, "melody"), make_part(accompaniment, "chords")


def align_parts(parts, metre_map=((0.0, Metre()),), metre=Metre(), tempo=100.0):  # noqa: B008
    return align_score(Score(tuple(parts), metre=metre, metre_map=metre_map, tempo=tempo, is_notated=False))


def test_stated_short_bar_is_kept():
    metre_map = ((0.0, Metre()), (16.0, Metre(2, 4)), (18.0, Metre()))
    score = align_parts(make_song([4] * 4 + [2] + [4] * 4), metre_map)
    assert score.bar_onsets.tolist() == [0, 4, 8, 12, 16, 18, 22, 26, 30]
    assert (score.metre, score.metre_map) == (Metre(), metre_map)


@pytest.mark.parametrize("length", [2, 3])
def test_unstated_short_bar_is_found(length):
    lengths = [4] * 16 + [length] + [4] * 16
    score = align_parts(make_song(lengths), (), None)
    assert np.diff(score.bar_onsets).tolist() == lengths[:-1]


@pytest.mark.parametrize("click", [Metre(1, 4), Metre(2, 4)])
def test_click_metre_gives_way_to_common_time(click):
    score = align_parts(make_song([4] * 16), ((0.0, click),), click)
    assert (score.metre, score.bar_onsets.tolist()) == (Metre(), list(range(0, 64, 4)))


def test_polka_keeps_its_metre():
    assert align_parts(make_song([2] * 32), ((0.0, Metre(2, 4)),), Metre(2, 4)).metre == Metre(2, 4)


@pytest.mark.parametrize("pause_beats", [0, 0.6, 1, 2])
def test_freely_played_waltz_keeps_its_bars_across_a_pause(pause_beats):
    rng, parts = np.random.default_rng(3), make_song([3] * 16)
    beat_times = simulate_beat_times(52, 131, rng, 0.03)
    beat_times[24:] += pause_beats * 60 / 131
    score = align_score(record_parts(parts, beat_times, rng))
    assert (score.metre, score.bar_onsets.tolist()) == (Metre(3, 4), list(range(0, 48, 3)))
    assert score.parts[0].notes.onsets.tolist() == parts[0].notes.onsets.tolist()
    bar_seconds = np.diff(build_seconds_map(score)(score.bar_onsets))
    assert bar_seconds == pytest.approx(np.diff(beat_times[:48:3]), abs=0.05)


@pytest.mark.parametrize("pattern", [(0, 0.5, 0.75), (0, 2 / 3)], ids=["straight", "shuffle"])
def test_loose_drummer_keeps_the_click_and_one_grid(pattern):
    expected = (4 + np.arange(64)[:, None] + pattern).ravel()
    played = expected + np.random.default_rng(5).normal(-0.02, 0.03, len(expected))
    score = align_parts([make_part([(onset, 0.1, 42) for onset in played], "drums")])
    notes = score.parts[0].notes
    assert (score.tempo, score.bar_onsets.tolist()) == (100, list(range(0, 68, 4)))
    assert np.isclose(notes.onsets, expected).mean() > 0.98
    assert notes.onsets + notes.offsets == pytest.approx(played)


NOTES = st.lists(
    st.tuples(st.floats(0, 40), st.floats(0.01, 6), st.integers(30, 90)), min_size=1, max_size=40
)


@given(st.lists(NOTES, min_size=1, max_size=3), st.sampled_from(["melody", "chords", "drums"]))
def test_any_timing_gives_ordered_notes_within_bars(note_lists, first_role):
    parts = [make_part(notes, "chords" if index else first_role) for index, notes in enumerate(note_lists)]
    score = align_parts(parts)
    assert score.bar_onsets[0] == 0 and (np.diff(score.bar_onsets) > 0).all()
    for part, aligned in zip(parts, score.parts, strict=True):
        notes = aligned.notes
        assert notes.size == part.notes.size or (part.role == "melody" and notes.size)
        assert notes.onsets[0] >= 0 and (np.diff(notes.onsets) >= 0).all() and (notes.durations > 0).all()
        assert notes.onsets[-1] < score.bar_onsets[-1] + score.metre.bar_beats + 1e-6
