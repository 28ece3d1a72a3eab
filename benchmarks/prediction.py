"""Prediction: the memristor model against a Markov chain and PPM*

Pitch bits per note on the test set: the quarter of each corpus that is not used for seeding, for choosing
layers or for fitting gains. Tunes with the same title or opening are on the same side of the split.

The baselines are our implementations of a smoothed first-order Markov chain, of IDyOM's pitch model (PPM*
with long- and short-term memory), and of an order-10 PPM with tuned weights for its two memories, which is
stronger on tunes that repeat. All models get the same notes, transposed to the white keys. Only ours is given
the rhythm, and only the baselines are given the pitch alphabet.

"With relations" allows other settings of a test chorale's hymn among the seeds, as a random split would. "3
seeds" is the mean over three sets of three. No gain was fitted on Ryan's collection, from music21.
"""

import sys
from importlib.resources import files

import numpy as np

from benchmarks.corpora import CORPUS_DIRECTORIES, read_corpus, split_corpus
from benchmarks.prediction_baselines import compute_markov_bits, compute_ppm_bits
from benchmarks.report import report_figure
from oscmem.models.memristor import MemristorModel
from oscmem.models.transitions import transpose_to_white_keys

TUNED_PPM_ORDER, FOLD_COUNT = 10, 6


def compute_bits(seeds, test_set, alphabet):
    """Return bits by (model, note). The models are ours, PPM*, tuned PPM and the Markov chain."""
    model = MemristorModel(MemristorModel.learn_melodies(seeds), None, 1)
    training_lines, test_lines = (
        [np.searchsorted(alphabet, transpose_to_white_keys(melody)).tolist() for melody in melodies]
        for melodies in (seeds, test_set)
    )
    task = (training_lines, test_lines, len(alphabet))
    ours = np.concatenate([model.compute_surprise(melody)[0] for melody in test_set])
    return np.array(
        [ours, compute_ppm_bits(*task), compute_ppm_bits(*task, TUNED_PPM_ORDER), compute_markov_bits(*task)]
    )


def report_comparison(label, bits, has_targets):
    ours, ppm_star, tuned_ppm, markov = bits.mean(axis=1)
    for name, baseline, target, met in (
        ("PPM*", ppm_star, "20% fewer", ours <= 0.8 * ppm_star),
        ("Markov", markov, "1 bit fewer", ours <= markov - 1),
        ("tuned PPM", tuned_ppm, "", None),
    ):
        saved = baseline - ours
        figure = f"{ours:.2f} against {baseline:.2f} bits: {saved:.2f} or {saved / baseline:.1%} fewer"
        report_figure(f"{label}: ours and {name}", figure, *((target, met) if has_targets else ()))


def report_three_seeds(corpus_name, training_set, test_set, alphabet):
    seed_sets = np.random.default_rng(0).permutation(len(training_set))[:9].reshape(3, 3)
    bits = [
        compute_bits([training_set[index] for index in indices], test_set[offset::3], alphabet)
        for offset, indices in enumerate(seed_sets)
    ]
    ours, *baselines = np.hstack(bits).mean(axis=1)
    figure = ", ".join(f"{value:.2f}" for value in (ours, *baselines))
    label = f"{corpus_name}, 3 seeds: ours, PPM*, tuned PPM, Markov"
    report_figure(label, f"{figure} bits", "ahead of all", ours < min(baselines))


def main(data_directory):
    corpora = {name: read_corpus(data_directory, path) for name, path in CORPUS_DIRECTORIES.items()}
    corpora["Ryan"] = read_corpus(files("music21") / "corpus", "ryansMammoth")[:200]
    for name, melodies in corpora.items():
        training_set, test_set = split_corpus(melodies)
        alphabet = np.unique(np.concatenate([*map(transpose_to_white_keys, melodies)]))
        label = f"{name}, {len(training_set)} seeds, {len(test_set)} scored"
        report_comparison(label, compute_bits(training_set, test_set, alphabet), name in CORPUS_DIRECTORIES)
        if name == "chorales":
            folds = [test_set[offset::FOLD_COUNT] for offset in range(FOLD_COUNT)]
            bits = [
                compute_bits([melody for melody in melodies if melody not in fold], fold, alphabet)
                for fold in folds
            ]
            report_comparison("chorales with relations", np.hstack(bits), False)
        report_three_seeds(name, training_set, test_set, alphabet)


if __name__ == "__main__":
    main(sys.argv[1])
