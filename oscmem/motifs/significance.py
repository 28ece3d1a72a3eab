"""A permutation test for motifs.

Each melody is shuffled many times, alternating between two null models. One preserves every pitch-to-pitch
and duration-to-duration transition, which is all that a first-order Markov chain learns. The other permutes
whole notes, which keeps each pitch with its duration. A hook must recur more often than any pattern of its
length does in any shuffle; this corrects for the number of patterns searched.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from oscmem.motifs.ranking import Motif, select_motifs
from oscmem.motifs.repeats import MAX_MOTIF_NOTES, MIN_MOTIF_NOTES, NoteCorpus, find_repeats
from oscmem.music import Melody
from oscmem.storage.state import Array

MIN_SHUFFLES, MAX_SHUFFLES = 12, 1000
_SHUFFLED_NOTE_BUDGET = 1_000_000
"""The number of shuffles is this divided by the number of notes."""
_MIN_STANDARD_DEVIATIONS = 4
"""A hook's count must also be this far above the mean of the shuffles, which matters when they are few."""


class Hook(NamedTuple):
    """A motif that recurs more often than chance."""

    motif: Motif
    by_chance: int
    """The highest occurrence count of any pattern of this length in any shuffle."""
    shuffles: int
    markov_odds: float
    """The probability that a first-order chain of the pitches plays the motif, given its first note."""


def find_hooks(
    melodies: Sequence[Melody],
    limit: int = 8,
    random_seed: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> list[Hook]:
    """Return up to `limit` hooks, best first. `progress` is called with the shuffles done and their total."""
    if not any(map(len, melodies)):
        return []
    corpus = NoteCorpus.from_melodies(melodies)
    rng = np.random.default_rng(random_seed)
    shuffle_count = int(np.clip(_SHUFFLED_NOTE_BUDGET // len(corpus.pitches), MIN_SHUFFLES, MAX_SHUFFLES))
    top_counts = np.ones((shuffle_count, MAX_MOTIF_NOTES + 1), dtype=np.int64)
    for index in range(shuffle_count):
        shuffle_corpus = _permute_notes if index % 2 else _permute_transitions
        for patterns in find_repeats(shuffle_corpus(corpus, rng)):
            top_counts[index, patterns.length] = max(1, patterns.counts.max())
        if progress:
            progress(index + 1, shuffle_count)
    chance_counts = top_counts.max(axis=0)
    upper_bounds = [
        counts.mean(axis=0) + _MIN_STANDARD_DEVIATIONS * counts.std(axis=0)
        for counts in (top_counts[0::2], top_counts[1::2])
    ]
    thresholds = np.max([chance_counts, *upper_bounds], axis=0)
    baselines = {length: int(thresholds[length]) for length in range(MIN_MOTIF_NOTES, MAX_MOTIF_NOTES + 1)}
    return [
        Hook(
            motif, int(chance_counts[len(motif.pitches)]), shuffle_count, _compute_markov_odds(corpus, motif)
        )
        for motif in select_motifs(melodies, corpus, baselines, limit)
    ]


def shuffle_transitions(symbols: Array, melody_indices: Array, rng: np.random.Generator) -> Array:
    """Return a permutation of `symbols` that preserves each melody's first symbol and transition counts.

    A melody is an Eulerian path in its transition graph. Each state's outgoing edges may be taken in any
    order if the last stays last: those edges form a tree towards the final state, so the path is completed.
    """
    symbol_ids = np.unique(symbols, return_inverse=True)[1]
    states = np.unique(melody_indices * (symbol_ids.max() + 1) + symbol_ids, return_inverse=True)[1]
    edges = np.flatnonzero(np.diff(melody_indices) == 0)
    last_edges = np.full(states.max() + 1, -1)
    np.maximum.at(last_edges, states[edges], edges)
    sort_keys = np.where(last_edges[states[edges]] == edges, 0.75, rng.random(len(edges)) / 2)
    edges = edges[np.argsort(states[edges] + sort_keys)]
    next_edges = np.searchsorted(states[edges], np.arange(len(last_edges))).tolist()
    targets, state_list = (edges + 1).tolist(), states.tolist()
    order = []
    current = 0
    for index, is_melody_start in enumerate((np.diff(melody_indices, prepend=-1) != 0).tolist()):
        if is_melody_start:
            current = index
        else:
            state = state_list[current]
            current = targets[next_edges[state]]
            next_edges[state] += 1
        order.append(current)
    return np.array(order)


def _permute_transitions(corpus: NoteCorpus, rng: np.random.Generator) -> NoteCorpus:
    return corpus._replace(
        pitches=corpus.pitches[shuffle_transitions(corpus.pitches, corpus.melody_indices, rng)],
        beats=corpus.beats[shuffle_transitions(corpus.beats.round(3), corpus.melody_indices, rng)],
    )


def _permute_notes(corpus: NoteCorpus, rng: np.random.Generator) -> NoteCorpus:
    order = np.argsort(corpus.melody_indices + rng.random(len(corpus.pitches)) / 2)
    return corpus._replace(pitches=corpus.pitches[order], beats=corpus.beats[order])


def _compute_markov_odds(corpus: NoteCorpus, motif: Motif) -> float:
    start = int(np.searchsorted(corpus.melody_indices, motif.melody)) + motif.start
    pitches = corpus.pitches
    probability = 1.0
    for index in range(start, start + len(motif.pitches) - 1):
        successors = pitches[1:][corpus.is_connected[:-1] & (pitches[:-1] == pitches[index])]
        probability *= float(np.mean(successors == pitches[index + 1]))
    return probability
