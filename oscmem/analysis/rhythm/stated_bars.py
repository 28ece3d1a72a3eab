"""The bar lines that a file states through its time signatures, and the inverse."""

import numpy as np

from oscmem.music import Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import BeatMap, round_beats
from oscmem.storage.state import Array

_MIN_BAR_BEATS = 0.24
"""A time signature this soon after a bar line replaces that bar line."""


def list_stated_bar_lines(metre_map: BeatMap[Metre], last_onset: float) -> Array:
    """Return the bar lines from beat 0 to `last_onset`. Each change of time signature starts a bar."""
    changes = [(0.0, Metre())]
    for beat, metre in metre_map:
        beat = round(beat * 8) / 8
        if beat - changes[-1][0] < _MIN_BAR_BEATS:
            changes[-1] = (changes[-1][0], metre)
        elif beat <= last_onset:
            changes.append((beat, metre))
    ends = [beat - _MIN_BAR_BEATS for beat, _ in changes[1:]] + [last_onset + BEAT_TOLERANCE]
    return np.concatenate(
        [np.arange(beat, end, metre.bar_beats) for (beat, metre), end in zip(changes, ends, strict=True)]
    )


def derive_metre_map(bar_onsets: Array, metre: Metre) -> BeatMap[Metre]:
    """Return the time signatures of `bar_onsets`. The last bar, and each of the usual length, has `metre`."""
    lengths = [*round_beats(bar_onsets[1:] - bar_onsets[:-1]).tolist(), metre.bar_beats]
    return tuple(
        (float(bar_onsets[bar]), _spell_bar(length, metre))
        for bar, length in enumerate(lengths)
        if not bar or length != lengths[bar - 1]
    )


def _spell_bar(bar_beats: float, metre: Metre) -> Metre:
    denominator = metre.denominator
    while denominator < 32 and bar_beats * denominator % 4:
        denominator *= 2
    return Metre(max(1, round(bar_beats * denominator / 4)), denominator)
