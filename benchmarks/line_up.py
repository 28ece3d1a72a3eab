"""The line-up and the melody's expression

Every fourth song of `bands` in 4/4 seeds the default preset for 96 bars; none was used for tuning. The
melody's onsets, at 12 to a beat, are counted against velocity (8 classes) and duration (sixths of a beat). A
fit is the cosine of the square-rooted counts of the output and of the seed's melody. The baseline is the same
output without the learned expression. For the choice of an arrangement, each tune is given as a lone melody.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.events import Note
from oscmem.files import read_seeds
from oscmem.models.band.arrangements import list_names
from oscmem.models.band.casting import Repertoire, get_arrangement, learn_repertoire
from oscmem.models.melody_expression import MelodyExpression

BAR_COUNT = 96
CORPORA = {
    "chorales": ("chorales/*.mid", {"hymn"}),
    "Nottingham": ("nottingham/abc_cleaned/*.abc", {"folk", "dance", "jig", "waltz"}),
    "POP909": ("pop909/*/???.mid", {"ballad"}),
}


def compute_histograms(onsets, durations, velocities):
    positions = np.rint(onsets * 12).astype(int) % 48
    classes = (velocities.astype(int) // 16, np.minimum(np.rint(durations * 6), 12).astype(int))
    return [np.sqrt(np.bincount(positions * 13 + each, minlength=48 * 13) / len(onsets)) for each in classes]


def measure_fits(melody, has_expression):
    instrument = Instrument(seeds=melody)
    if not has_expression:
        instrument.engine.memory.expression = MelodyExpression(MelodyExpression.learn_seeds([], []))
        instrument.engine.rebuild_derived_state()
    notes = [each for each in instrument.piece(BAR_COUNT) if type(each) is Note and each.voice == 1]
    rate, seed = instrument.get("tempo") / 60, melody.score.melody_part.notes
    played = np.array([(note.time * rate, note.duration * rate, note.velocity) for note in notes])
    expected = compute_histograms(seed.onsets + seed.offsets, seed.played_durations, seed.velocities)
    return [first @ second for first, second in zip(compute_histograms(*played.T), expected, strict=True)]


def find_arrangement_name(melody):
    song = Repertoire(learn_repertoire([melody], [])).find_arrangement(melody.metre, "bass")
    return next(name for name in list_names() if get_arrangement(name) is song)


def main(data_directory):
    melodies = read_seeds(sorted(Path(data_directory, "bands").glob("*.mid"))[::4], warn=lambda _: None)
    melodies = [each for each in melodies if len(each) and set(np.diff(each.score.bar_onsets)) == {4}]
    fits, baselines = (
        np.mean([measure_fits(each, flag) for each in melodies], axis=0) for flag in (True, False)
    )
    for name, fit, baseline in zip(("velocity", "duration"), fits, baselines, strict=True):
        measure = f"Melody's onset-by-{name} fit, {len(melodies)} songs"
        report_figure(measure, f"{fit:.2f} ({baseline:.2f} without the learned expression)")
    for corpus, (pattern, genre_names) in CORPORA.items():
        tunes = read_seeds(sorted(Path(data_directory).glob(pattern))[:40], warn=lambda _: None)
        counts = Counter(map(find_arrangement_name, tunes))
        share = sum(counts[name] for name in genre_names) / len(tunes)
        report_figure(
            f"{corpus}: tunes that get {' or '.join(sorted(genre_names))}", f"{share:.0%} of {len(tunes)}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
