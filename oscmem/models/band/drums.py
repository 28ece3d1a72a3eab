"""What is particular to a drum part: its fills, the crash after one, and which strokes carry the groove."""

from functools import lru_cache

import numpy as np

from oscmem.models.band.learning import TICKS_PER_BEAT
from oscmem.models.band.song import Pattern, PatternNote, PatternOnset, Song
from oscmem.storage.state import Array

# General MIDI drum numbers.
KICK, CRASH = 36, 49
BACKBONE_DRUMS = frozenset((35, 36, 37, 38, 39, 40))
"""The kicks, the snares, the side stick and the clap."""
CRASHES = frozenset((49, 52, 55, 57))
GHOST_DRUMS = (36, 37, 38, 40, 42, 51, 54, 69, 70)
"""The drums that a high voltage may add between the learned strokes."""
_FILL_DRUMS = (38, 40, 41, 43, 45, 47, 48, 50)
"""The snares and the toms."""

MIN_FILL_SCORE = 2.5
"""About three strokes that the neighbouring bars do not have."""
_NEIGHBOUR_BARS = 4
_CRASH_VELOCITY_FACTOR = 1.1


def score_fills(song: Song) -> Array:
    """Return, for each bar, the weight of the snare and tom strokes in its second half that are unusual."""
    if "drums" not in song.parts_by_role:
        return np.zeros(song.bar_count)
    columns = song.parts_by_role["drums"][0].columns
    is_candidate = np.isin(columns["pitch"], _FILL_DRUMS) & (columns["position"] >= song.metre.bar_beats / 2)
    ticks = np.rint(columns["position"][is_candidate] * TICKS_PER_BEAT).astype(np.int64)
    keys, features = np.unique(ticks * 128 + columns["pitch"][is_candidate], return_inverse=True)
    strokes = np.zeros((song.bar_count, len(keys)))
    strokes[columns["bar"][is_candidate], features] = np.minimum(1, columns["velocity_factor"][is_candidate])
    distances = np.abs(np.subtract.outer(*[np.arange(song.bar_count)] * 2))
    neighbours = (distances > 0) & (distances < _NEIGHBOUR_BARS)
    frequencies = neighbours @ (strokes > 0).astype(float) / np.maximum(1, neighbours.sum(axis=1))[:, None]
    return (strokes * np.maximum(0, 1 - 2 * frequencies)).sum(axis=1)


@lru_cache(maxsize=256)
def extend_fill(pattern: Pattern, bar_beats: float) -> Pattern:
    """Return a bar that plays the second half of `pattern` twice, so that a fill can start anywhere."""
    middle = bar_beats / 2
    second_half = tuple(onset for onset in pattern if onset.position >= middle)
    return tuple(PatternOnset(position - middle, notes) for position, notes in second_half) + second_half


def make_stroke(pitch: int, velocity_factor: float) -> PatternNote:
    return PatternNote(pitch, 0.25, velocity_factor, 1.0, 0.0, 0, 0, 0, 0, 0, pitch, pitch)


ACCENT_STROKES = (make_stroke(KICK, _CRASH_VELOCITY_FACTOR), make_stroke(CRASH, _CRASH_VELOCITY_FACTOR))


def add_crash(pattern: Pattern) -> Pattern:
    """Return `pattern` with a crash cymbal on its downbeat."""
    if not pattern or pattern[0].position:
        return (PatternOnset(0.0, ACCENT_STROKES), *pattern)
    if any(note.pitch in CRASHES for note in pattern[0].notes):
        return pattern
    return (PatternOnset(0.0, (*pattern[0].notes, ACCENT_STROKES[1])), *pattern[1:])
