"""Fit and print `bar_lines.FEATURE_WEIGHTS`: `python -m tools.fit_bar_weights DATA_DIRECTORY`.

A multinomial logistic regression on the bundled styles and on the even rows of each corpus. The benchmarks
evaluate the odd rows. Long songs are cut into excerpts whose first and last notes are not used.
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.labelled_corpora import read_annotated_beats, read_anonymised_score, read_index, to_note_array
from oscmem.analysis.parts.roles import assign_roles
from oscmem.analysis.rhythm.alignment import align_score
from oscmem.analysis.rhythm.bar_lines import COMPOUND_METRES, SIMPLE_METRES, compute_bar_features
from oscmem.analysis.rhythm.bar_signals import SIGNAL_NAMES, collect_bar_evidence
from oscmem.files import read_seeds
from oscmem.music import Metre
from oscmem.music.score import Part
from oscmem.runtime import paths

METRES = SIMPLE_METRES + COMPOUND_METRES
RIDGE_PENALTY = 1e-3
PRIOR_WEIGHTS = np.array([2.0] * 2 * len(SIGNAL_NAMES) + [0.0] * 5 + [4.0, 10.0, 0.0, 0.0])
"""The ridge penalty draws the weights to these: every accent and every repetition is positive evidence."""
NEWTON_ITERATIONS, NEWTON_DAMPING = 25, 0.5
EXCERPT_BARS = 8
END_FEATURES = slice(2 * len(SIGNAL_NAMES), 2 * len(SIGNAL_NAMES) + 5)


def load_aligned_score(row):
    """Return the quantised score of an index row's file, and by how many beats it is later than the file."""
    score = assign_roles(read_anonymised_score(row["path"])[0])
    aligned = align_score(score)
    before, after = (
        min((part.notes.onsets + part.notes.offsets).min() for part in each.parts)
        for each in (score, aligned)
    )
    return aligned, after - before, score.metre or Metre()


def cut_parts(parts, start, end):
    """Return the pitched notes from beat `start` to `end`, moved to beat 0."""
    excerpts = [
        part._replace(
            notes=part.notes.select_notes(
                (part.notes.onsets >= start) & (part.notes.onsets < end)
            ).shift_times(-start),
            pedal=part.pedal[(part.pedal[:, 0] >= start) & (part.pedal[:, 0] < end)] - start,
        )
        for part in parts
        if not part.is_drums
    ]
    return [part for part in excerpts if part.notes.size]


def load_tune(row):
    score, delay, metre = load_aligned_score(row)
    return cut_parts(score.parts, round(2 * delay) / 2, np.inf), metre


def cut_excerpts(parts, bar_onsets, metre):
    """Yield each run of `EXCERPT_BARS` regular bars."""
    for start, end in pairwise(bar_onsets[::EXCERPT_BARS]):
        if end - start == EXCERPT_BARS * metre.bar_beats and (excerpt := cut_parts(parts, start, end)):
            yield excerpt, metre


def load_pop_excerpts(row):
    """Omit a song whose annotated downbeats are on beat 2 or 4 of its harmony, a fault of the labels."""
    score, delay, _ = load_aligned_score(row)
    beats, is_downbeat = read_annotated_beats(row["path"])
    excerpts = list(cut_excerpts(score.parts, np.rint(beats[is_downbeat] + delay), Metre()))
    features = sum(compute_bar_features(collect_bar_evidence(parts), metre) for parts, metre in excerpts)
    return (
        excerpts if excerpts and features[:, SIGNAL_NAMES.index("harmonic change")].argmax() % 4 == 0 else []
    )


def load_band_excerpts(row):
    score = load_aligned_score(row)[0]
    return cut_excerpts(score.parts, score.bar_onsets[: 4 * EXCERPT_BARS + 1], score.metre)


def load_corpora(data_directory):
    """Yield a list of (parts, metre) with a bar line at beat 0, and whether they are excerpts."""
    rows = {
        name: read_index(data_directory / name)[::2]
        for name in ("nottingham", "chorales", "pop909", "bands", "leadsheets")
    }
    folk_tunes = [load_tune(row) for row in rows["nottingham"]]
    yield folk_tunes, False
    yield [([part for part in parts if part.role == "melody"], metre) for parts, metre in folk_tunes], False
    yield [load_tune(row) for row in rows["chorales"]], False
    pop_excerpts = [excerpt for row in rows["pop909"] for excerpt in load_pop_excerpts(row)]
    yield pop_excerpts, True
    yield pop_excerpts, True
    yield [excerpt for row in rows["bands"] for excerpt in load_band_excerpts(row)], True
    for seeds in (paths.list_style_names(), [row["path"] for row in rows["leadsheets"]]):
        melodies = [melody for melody in read_seeds(seeds) if len(melody)]
        yield [([Part(to_note_array(melody), role="melody")], melody.metre) for melody in melodies], False


def generate_examples(data_directory):
    """Yield the features of all hypotheses, the index of the correct one, and the example's weight."""
    for tunes, are_excerpts in load_corpora(data_directory):
        for parts, stated_metre in tunes:
            metre = Metre() if stated_metre == Metre(2, 2) else stated_metre
            if metre in METRES and parts:
                tables = [compute_bar_features(collect_bar_evidence(parts), each) for each in METRES]
                features = np.concatenate(tables)
                features[:, END_FEATURES] *= not are_excerpts
                yield features, sum(map(len, tables[: METRES.index(metre)])), 1 / len(tunes)


def fit_weights(examples):
    features, labels, example_weights = map(np.array, zip(*examples, strict=True))
    example_weights /= example_weights.sum()
    weights = PRIOR_WEIGHTS / 2
    for _ in range(NEWTON_ITERATIONS):
        probabilities = np.exp(features @ weights)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        centred = features - np.einsum("nh,nhf->nf", probabilities, features)[:, None]
        gradient = example_weights @ centred[np.arange(len(labels)), labels] - RIDGE_PENALTY * (
            weights - PRIOR_WEIGHTS
        )
        hessian = np.einsum("nh,nhf,nhg->fg", probabilities * example_weights[:, None], centred, centred)
        weights += NEWTON_DAMPING * np.linalg.solve(hessian + RIDGE_PENALTY * np.eye(len(weights)), gradient)
    return weights


if __name__ == "__main__":
    print(fit_weights(generate_examples(Path(sys.argv[1]))).round(1).tolist())
