"""Whole-piece features, a classifier of generated against real pieces, and a Markov baseline."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oscmem.models.memristor import grid

PATTERN_NOTES, LONG_PATTERN_NOTES = 5, 12


class EncodedPiece(NamedTuple):
    """A melody in ticks from its first full bar, transposed to the white keys."""

    onsets: np.ndarray
    iois: np.ndarray
    pitches: np.ndarray
    bar_ticks: int
    tonic: int

    @property
    def bar_count(self):
        return int(self.onsets[-1] // self.bar_ticks + 1)


def encode_piece(melody):
    notes = grid.encode_melodies(melody).astype(np.int64)
    return EncodedPiece(
        *notes[:, [grid.ONSET, grid.IOI, grid.PITCH]].T, *notes[0, [grid.BAR_TICKS, grid.TONIC]]
    )


def _extract_ngrams(values, size):
    return [tuple(values[start : start + size]) for start in range(len(values) - size + 1)]


def measure_repeated_share(piece, pattern_notes=PATTERN_NOTES):
    """Return the share of notes in a pattern of intervals and IOIs that occurs more than once in `piece`."""
    pairs = list(zip(np.diff(piece.pitches).tolist(), piece.iois.tolist(), strict=False))
    patterns = _extract_ngrams(pairs, pattern_notes - 1)
    counts, is_covered = Counter(patterns), np.zeros(len(piece.pitches), bool)
    for start, pattern in enumerate(patterns):
        is_covered[start : start + pattern_notes] |= counts[pattern] > 1
    return is_covered.mean()


def _compute_entropy(values):
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return -(shares * np.log2(shares)).sum()


def _measure_self_similarity(piece):
    notes, onsets = (
        set(zip(piece.onsets.tolist(), piece.pitches.tolist(), strict=True)),
        set(piece.onsets.tolist()),
    )
    for lag in (1, 2, 4, 8):
        shifted = [
            (onset - lag * piece.bar_ticks, pitch) for onset, pitch in notes if onset >= lag * piece.bar_ticks
        ]
        yield f"same pitch {lag} bars earlier", sum(note in notes for note in shifted) / max(1, len(shifted))
        yield (
            f"same onset {lag} bars earlier",
            sum(onset in onsets for onset, _ in shifted) / max(1, len(shifted)),
        )


def extract_features(piece):
    intervals, degrees = np.diff(piece.pitches), (piece.pitches - piece.tonic) % 12
    motions, is_long = intervals[intervals != 0], piece.iois > np.median(piece.iois)
    is_in_triad, trigrams = np.isin(degrees, (0, 3, 4, 7)), _extract_ngrams(piece.pitches.tolist(), 3)
    return {
        "mean interval": np.abs(intervals).mean(),
        "unisons": np.mean(intervals == 0),
        "steps": np.mean((intervals != 0) & (np.abs(intervals) <= 2)),
        "leaps": np.mean(np.abs(intervals) > 5),
        "reversals": np.mean(motions[1:] * motions[:-1] < 0),
        "interval entropy": _compute_entropy(intervals),
        "range": np.ptp(piece.pitches),
        "pitch deviation": piece.pitches.std(),
        "degree entropy": _compute_entropy(degrees),
        "black keys": np.isin(piece.pitches % 12, (1, 3, 6, 8, 10)).mean(),
        "in repeated patterns": measure_repeated_share(piece),
        "in long repeated patterns": measure_repeated_share(piece, LONG_PATTERN_NOTES),
        "distinct trigrams": len(set(trigrams)) / len(trigrams),
        "notes per beat": grid.TICKS_PER_BEAT / piece.iois.mean(),
        "IOI entropy": _compute_entropy(piece.iois),
        "onsets on beats": np.mean(piece.onsets % grid.TICKS_PER_BEAT == 0),
        "downbeats with onsets": np.sum(piece.onsets % piece.bar_ticks == 0) / piece.bar_count,
        "ends on the tonic": degrees[-1] == 0,
        "last interval": abs(intervals[-1]),
        "last note is long": is_long[-1],
        "long notes in the triad": is_in_triad[is_long].mean() if is_long.any() else is_in_triad.mean(),
        **dict(_measure_self_similarity(piece)),
    }


def measure_auc(real_pieces, generated_pieces, family_ids, reference_seeds=None):
    """Return the higher cross-validated ROC AUC of a logistic regression and a random forest.

    Real pieces with equal `family_ids` share a fold, so that the forest cannot memorise them. So do generated
    pieces with equal `reference_seeds`, if those are given.
    """
    pieces = [*real_pieces, *generated_pieces]
    features = np.array([list(extract_features(piece).values()) for piece in pieces], float)
    labels, generated_count = np.arange(len(pieces)) < len(real_pieces), len(generated_pieces)
    groups = [*family_ids, *(index - generated_count for index in reference_seeds or range(generated_count))]
    classifiers = (
        make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / 0.3, class_weight="balanced")),
        RandomForestClassifier(60, min_samples_leaf=2, random_state=0),
    )
    folds = StratifiedGroupKFold(4, shuffle=True, random_state=0)
    return max(
        cross_val_score(classifier, features, labels, groups=groups, cv=folds, scoring="roc_auc").mean()
        for classifier in classifiers
    )


def measure_longest_copies(pieces, seeds):
    """Return, for each piece, the length of the longest run of intervals that it shares with any seed."""
    seed_intervals, lengths = b"\xff".join(map(_encode_intervals, seeds)), []
    for intervals in map(_encode_intervals, pieces):
        length = 0
        for start in range(len(intervals)):
            while start + length < len(intervals) and intervals[start : start + length + 1] in seed_intervals:
                length += 1
        lengths.append(length)
    return np.array(lengths)


def _encode_intervals(piece):
    return (np.diff(piece.pitches) + 127).astype(np.uint8).tobytes()


def train_markov_chains(seeds):
    """Return first-order chains of IOI and of pitch, each as {value or None: observed successors}."""
    chains = ({}, {})
    for seed in seeds:
        for values, chain in zip((seed.iois.tolist(), seed.pitches.tolist()), chains, strict=True):
            for previous, value in zip([None, *values], values, strict=False):
                chain.setdefault(previous, []).append(value)
    return chains


def generate_markov_piece(chains, template, rng):
    """Return a random walk on `chains` with the length, metre and tonic of the piece `template`."""
    iois, pitches = [], []
    while sum(iois) < template.bar_count * template.bar_ticks:
        for values, chain in zip((iois, pitches), chains, strict=True):
            successors = chain.get(values[-1] if values else None, chain[None])
            values.append(successors[rng.integers(len(successors))])
    return template._replace(
        onsets=np.cumsum([0, *iois[:-1]]), iois=np.array(iois), pitches=np.array(pitches)
    )
