"""Fit and print `beam_layout.ACCENT_WEIGHTS`: `python -m tools.fit_accent_weights DATA_DIRECTORY`.

A logistic regression on the even rows of POP909, of onsets on an annotated beat against those on its second
or fourth sixteenth. The pedal is left out, because these files lift it well before the beat.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.labelled_corpora import read_anonymised_score, read_index
from oscmem.analysis.rhythm.onset_accents import group_onsets
from oscmem.analysis.rhythm.time_map import build_seconds_map, warp_score

NEWTON_ITERATIONS = 12


def load_examples(path):
    """Return the features of a song's onsets, with a constant, and whether each is on a beat."""
    score = read_anonymised_score(path)[0]
    onsets = group_onsets(warp_score(score, build_seconds_map(score)).parts)
    beat_times = np.loadtxt(path.with_name("beat_midi.txt"))[:, 0]
    sixteenths = np.rint(4 * np.interp(onsets.times, beat_times, np.arange(len(beat_times)))) % 4
    features = np.column_stack((onsets.features[:, :-1], np.ones(len(sixteenths))))
    return features[sixteenths != 2], sixteenths[sixteenths != 2] == 0


def fit_weights(features, labels):
    weights = np.zeros(features.shape[1])
    for _ in range(NEWTON_ITERATIONS):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        hessian = features.T * (probabilities * (1 - probabilities)) @ features
        weights += np.linalg.solve(hessian, (labels - probabilities) @ features)
    return weights[:-1]


if __name__ == "__main__":
    examples = [load_examples(row["path"]) for row in read_index(Path(sys.argv[1]) / "pop909")[::2]]
    print(fit_weights(*map(np.concatenate, zip(*examples, strict=True))).round(3).tolist())
