"""Musical and notational checks of the bundled styles."""

import re
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from benchmarks.harmony import measure_melody_fit
from oscmem.files import read_seeds
from oscmem.runtime.paths import STYLES_DIRECTORY, list_style_names

STYLE_NAMES = list_style_names()
for_each_style = pytest.mark.parametrize("style", STYLE_NAMES)


@cache
def load_style(style):
    return read_seeds([style], warn=pytest.fail)


def measure_bar_lengths(tune):
    """Yield each bar's length as a fraction of the metre, computed without the ABC parser."""
    fields = dict(re.findall(r"^([A-Z]):(.*)$", tune, re.MULTILINE))
    body = re.sub(r'"[^"]*"', "", tune.split(f"K:{fields['K']}")[1])
    for bar in filter(str.strip, re.split(r"\|\]?", body)):
        notes = re.findall(r"[A-Ga-gz][,']*(\d*)(/?)", bar)
        units = sum(Fraction(int(count or 1), 2 if half else 1) for count, half in notes) - bar.count("(3")
        yield units * Fraction(fields["L"]) / Fraction(fields["M"])


def test_styles_are_bundled():
    assert {"blues", "chorale", "folk", "jazz", "light-opera", "rock-n-roll"} <= set(STYLE_NAMES)


@for_each_style
def test_style_has_six_tunes_of_12_to_32_complete_bars(style):
    texts = (STYLES_DIRECTORY / f"{style}.abc").read_text(encoding="utf-8").split("\nX:")[1:]
    assert len(texts) == len(load_style(style)) >= 6
    for text in texts:
        bars = list(measure_bar_lengths(text))
        assert set(bars) == {1}, text
        assert 12 <= len(bars) <= 32


@for_each_style
def test_tunes_have_title_tempo_chords_and_common_metre(style):
    assert all(tune.title and tune.tempo and len(tune.chords) >= 6 for tune in load_style(style))
    assert len({tune.metre for tune in load_style(style)}) == 1


@for_each_style
def test_tunes_end_on_tonic(style):
    for tune in load_style(style):
        long_notes = tune.onsets[tune.durations >= 2]
        chord = [chord for onset, chord in tune.chords if onset <= long_notes[-1] + 1][-1]
        assert tune.pitches[tune.durations >= 2][-1] % 12 == chord.root == tune.key.tonic, tune.title


@for_each_style
def test_strong_beats_fit_chords_and_range_is_singable(style):
    min_fit = {"blues": 0.6, "jazz": 0.65}.get(style, 0.8)  # Blue notes and ninths are not chord tones.
    for tune in load_style(style):
        assert np.mean(measure_melody_fit(tune)) >= min_fit, tune.title
        assert np.ptp(tune.pitches) <= 19, tune.title


@for_each_style
def test_tunes_share_no_run_of_12_intervals(style):
    interval_lists = [np.diff(tune.pitches).tolist() for tune in load_style(style)]
    runs = [
        {tuple(intervals[start : start + 12]) for start in range(len(intervals) - 11)}
        for intervals in interval_lists
    ]
    assert not any(first & second for first, second in combinations(runs, 2))
