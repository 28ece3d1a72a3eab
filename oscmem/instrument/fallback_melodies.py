"""Bundled tunes for the melody models, when the seeds have only drums, chords or accompaniment."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from oscmem.files import read_seeds
from oscmem.music import ChordSpan, Key, Melody, Metre
from oscmem.music.score import Score

_SOURCE_STYLES = ("ballad", "folk", "downtempo")


def build_fallback_melodies(scores: Sequence[Score]) -> list[Melody]:
    """Return the bundled tunes nearest to `scores` in mode and metre, in the scores' key, metre and tempo."""
    metre = Counter(score.metre or Metre() for score in scores).most_common(1)[0][0]
    tempos = [score.tempo for score in scores if score.tempo]
    keys = Counter(
        score.key for score in scores if score.chords or any(part.is_pitched for part in score.parts)
    )
    key = keys.most_common(1)[0][0] if keys else Key()
    tunes = read_seeds(_SOURCE_STYLES)
    tunes = [tune for tune in tunes if tune.key.mode == key.mode] or tunes
    tunes = [tune for tune in tunes if tune.metre == metre] or tunes
    return [
        replace(
            _transpose_melody(tune, key), metre=metre, tempo=median(tempos) if tempos else None, score=None
        )
        for tune in tunes
    ]


def _transpose_melody(melody: Melody, key: Key) -> Melody:
    shift = key.shift - melody.key.shift
    chords = tuple(ChordSpan(onset, chord and chord.transpose_by(shift)) for onset, chord in melody.chords)
    return replace(melody, pitches=melody.pitches + shift, key=key, chords=chords)
