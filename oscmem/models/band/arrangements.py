"""The bundled arrangements, as the band has learned them, and the choice of one for a lone melody.

`python -m tools.compile_arrangements` learns each file of presets/arrangements/ with `learn_song` and stores
the tables in one archive, because parsing and analysing them all would delay every launch. The archive also
has the mean features of the tunes of each arrangement's style. The nearest arrangement is the one whose
means are closest to the seeds', with each feature in units of its deviation within a style.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from oscmem.models.base import LearnedArrays
from oscmem.music import Melody, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.runtime.paths import PRESETS_DIRECTORY
from oscmem.storage.archive import read_tree
from oscmem.storage.state import Array

MAX_ARRANGEMENTS = 20
ARCHIVE_PATH = PRESETS_DIRECTORY / "models" / "arrangements.zip"
ARCHIVE_FORMAT = ("table of arrangements", 1)
_MAX_MELODIES = 32
"""More seeds than this are sampled evenly."""


@cache
def load_tables() -> LearnedArrays:
    """Return the result of `pack_songs` for all arrangements, with their `names` and features."""
    return read_tree(ARCHIVE_PATH, *ARCHIVE_FORMAT)


@cache
def list_names() -> list[str]:
    return load_tables()["names"].tolist()


@cache
def list_metres() -> dict[str, Metre]:
    return dict(zip(list_names(), map(Metre._make, load_tables()["song_metre"].tolist()), strict=True))


def _compute_chord_features(melody: Melody) -> list[float]:
    """Return the shares of dominant sevenths and of other sevenths, and the log of the chords per pulse."""
    chords = [chord for _, chord in melody.chords if chord]
    if not chords:
        return [np.nan] * 3
    intervals = [
        {(each - chord.root) % 12 for each in chord.pitch_classes}
        for chord in chords
        if (chord.root - melody.key.tonic) % 12 != 7  # Every genre has V7.
    ] or [{0}]
    dominant_share = np.mean([{4, 10} <= each for each in intervals])
    seventh_share = np.mean([not each.isdisjoint((10, 11)) for each in intervals])
    change_count = 1 + sum(first != second for first, second in pairwise(chords))
    beats = max(melody.metre.bar_beats, melody.chords[-1][0] - melody.chords[0][0])
    return [dominant_share, seventh_share - dominant_share, np.log(change_count / beats)]


def compute_features(melody: Melody) -> Array:
    """Return the log tempo, the mean log inter-onset interval, and the shares of off-beat notes, sixteenths,
    syncopations, rests, leaps, chromatic notes and minor thirds and sevenths; then the chord features.

    A feature that the melody does not state is NaN. A square root spreads out a small share.
    """
    gaps, pulse_beats = melody.inter_onset_beats, melody.metre.pulse_beats
    phases = melody.onsets % (pulse_beats if melody.metre.is_compound else 1)
    degrees = (melody.pitches - melody.key.tonic) % 12
    steps = np.abs(np.diff(melody.pitches, prepend=melody.pitches[0]))
    is_off_beat = phases > BEAT_TOLERANCE
    return np.array(
        [
            np.log(melody.tempo) if melody.tempo else np.nan,
            np.mean(np.log(np.clip(gaps, 0.125, 4))),
            np.mean(is_off_beat),
            np.mean(melody.onsets % 0.5 == 0.25) ** 0.5,
            np.mean(is_off_beat & (phases + gaps > 1 + BEAT_TOLERANCE) & (not melody.metre.is_compound))
            ** 0.5,
            np.mean(gaps - melody.durations >= 0.5) ** 0.5,
            np.mean(steps > 2),
            np.mean(~np.isin(melody.pitches % 12, melody.key.pitch_classes)) ** 0.5,
            np.mean(np.isin(degrees, (3, 10))),
            *_compute_chord_features(melody),
        ]
    )


def rank_arrangements(melodies: Sequence[Melody]) -> list[str]:
    """Return the names of the arrangements, the one that suits `melodies` best first."""
    if not melodies:
        return list_names()
    tables, sample = load_tables(), melodies[:: -(-len(melodies) // _MAX_MELODIES)]
    features = np.array([compute_features(melody) for melody in sample])
    deviations = (features[:, None] - tables["feature_means"]) / tables["feature_scales"]
    # The negative log of a heavy-tailed density, so that no single feature decides.
    distances = np.nansum(np.log1p(deviations**2 / 4), axis=(0, 2)) - len(sample) * tables["log_priors"]
    return [list_names()[index] for index in distances.argsort(kind="stable")]
