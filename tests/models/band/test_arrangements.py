"""The bundled arrangements, their compiled tables, and the choice of one for a lone melody."""

from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest

from oscmem.controls import CONTROLS
from oscmem.files import read_seeds
from oscmem.models.band import arrangements
from oscmem.models.band.casting import get_arrangement
from oscmem.runtime.paths import ARRANGEMENTS_DIRECTORY, list_style_names
from tools.compile_arrangements import compile_arrangements

NAMES = sorted(path.stem for path in ARRANGEMENTS_DIRECTORY.glob("*.abc"))


@cache
def read_score(name):
    return read_seeds([ARRANGEMENTS_DIRECTORY / f"{name}.abc"], warn=pytest.fail)[0].score


def test_archive_is_current():
    stored, compiled = arrangements.load_tables(), compile_arrangements()
    assert stored.keys() == compiled.keys()
    for key, array in compiled.items():
        is_equal = np.allclose if array.dtype.kind == "f" else np.array_equal
        assert array.shape == stored[key].shape and is_equal(array, stored[key]), (
            f"{key} is out of date; run python -m tools.compile_arrangements"
        )


def test_feel_takes_every_arrangement():
    assert set(CONTROLS["feel"].choices) == {"auto", *NAMES}


@pytest.mark.parametrize("style", list_style_names())
def test_style_ranks_its_own_arrangement_first(style):
    expected = NAMES[arrangements.load_tables()["styles"].tolist().index(style)]
    assert arrangements.rank_arrangements(read_seeds([style]))[0] == expected


@pytest.mark.parametrize("name", NAMES)
def test_parts_have_the_roles_that_they_name(name):
    assert all(part.name.startswith(part.role) for part in read_score(name).parts)
    assert 24 <= get_arrangement(name).bar_count <= 32


@pytest.mark.parametrize("name", NAMES)
def test_loudest_four_bars_are_9_db_above_quietest(name):
    score = read_score(name)
    energies = np.zeros(len(score.bar_onsets) // 4 + 1)
    for notes, volume in ((part.notes, part.volume) for part in score.parts):
        groups = (notes.onsets // (4 * score.metre.bar_beats)).astype(int)
        np.add.at(energies, groups, (notes.velocities * volume) ** 4.0 * notes.played_durations)
    assert 10 * np.log10(energies.max() / energies[energies > 0].min()) >= 9


def test_hymn_voices_neither_cross_nor_move_in_parallel():
    parts = sorted(read_score("hymn").parts, key=lambda part: -part.notes.pitches.mean())
    beats = np.arange(0, parts[0].notes.ends[-1], 0.5)
    lines = [part.notes.pitches[part.notes.onsets.searchsorted(beats, "right") - 1] for part in parts]
    assert len(lines) == 4 and all((upper >= lower).all() for upper, lower in pairwise(lines))
    for upper, lower in combinations(lines, 2):
        intervals, both_move = (upper - lower) % 12, (np.diff(upper) != 0) & (np.diff(lower) != 0)
        assert not np.any(both_move & (np.diff(intervals) == 0) & np.isin(intervals[1:], (0, 7)))
