"""Ranking of repeated patterns by the number of notes that they save in a description of the corpus.

    saved = (occurrences - baseline) (length - 2)

A reference to a motif costs about two notes (which motif, and where). The baseline is 1, or the number of
occurrences expected by chance. Motifs are selected greedily and each note is credited to only one, so the
fragments of a selected motif are not listed.
"""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.motifs.repeats import MAX_MOTIF_NOTES, MIN_MOTIF_NOTES, NoteCorpus, find_repeats
from oscmem.music import Melody
from oscmem.storage.state import Array

_CANDIDATES_PER_MOTIF = 40
"""The number of patterns of each length that are considered for each requested motif."""
_REFERENCE_COST_NOTES = 2


class Motif(NamedTuple):
    """A pattern in its commonest form, which begins at note `start` of `melodies[melody]`."""

    melody: int
    start: int
    pitches: tuple[int, ...]
    """Untransposed."""
    durations: tuple[float, ...]
    """Beats until the next note; for the last note, its duration."""
    places: tuple[tuple[int, int], ...]
    """The melody index and note index of every occurrence. Named as in `inspect --json`."""
    saved: int
    """The number of notes saved."""


class _Candidate(NamedTuple):
    """A heap entry. `first_start` and `length` identify it, so `starts` is never compared."""

    negative_saving: int
    first_start: int
    length: int
    starts: Array


def find_motifs(
    melodies: Sequence[Melody],
    limit: int = 8,
    shortest: int = MIN_MOTIF_NOTES,
    longest: int = MAX_MOTIF_NOTES,
) -> list[Motif]:
    """Return up to `limit` motifs of `shortest` to `longest` notes, best first, with no significance test."""
    if not melodies:
        return []
    baselines = dict.fromkeys(range(shortest, longest + 1), 1)
    return select_motifs(melodies, NoteCorpus.from_melodies(melodies), baselines, limit)


def select_motifs(
    melodies: Sequence[Melody], corpus: NoteCorpus, baselines: dict[int, int], limit: int
) -> list[Motif]:
    """`baselines` maps each motif length to search for to the number of occurrences that save nothing."""
    heap = _list_candidates(corpus, baselines, limit * _CANDIDATES_PER_MOTIF)
    heapq.heapify(heap)
    is_covered = np.zeros(len(corpus.pitches), dtype=bool)
    motifs: list[Motif] = []
    while heap and len(motifs) < limit:
        candidate = heapq.heappop(heap)
        occurrences = candidate.starts[:, None] + np.arange(candidate.length)
        uncovered = occurrences[~is_covered[occurrences].any(axis=1)]
        saving = _compute_saving(len(uncovered), candidate.length, baselines)
        if saving == -candidate.negative_saving:
            is_covered[uncovered] = True
            motifs.append(_build_motif(melodies, corpus, candidate))
        elif saving > 0:
            heapq.heappush(heap, candidate._replace(negative_saving=-saving))
    return motifs


def _compute_saving(occurrence_count: int, length: int, baselines: dict[int, int]) -> int:
    return (occurrence_count - baselines[length]) * (length - _REFERENCE_COST_NOTES)


def _list_candidates(corpus: NoteCorpus, baselines: dict[int, int], max_per_length: int) -> list[_Candidate]:
    candidates = []
    for length, all_starts, bounds, counts in find_repeats(corpus, max(baselines, default=0)):
        if length not in baselines:
            continue
        patterns = np.flatnonzero(counts > baselines[length])
        for pattern in patterns[
            np.lexsort((all_starts[bounds[patterns]], -counts[patterns]))[:max_per_length]
        ]:
            starts = all_starts[bounds[pattern] : bounds[pattern + 1]]
            starts = starts[np.concatenate([[True], starts[1:] - starts[:-1] >= length])]
            saving = _compute_saving(len(starts), length, baselines)
            candidates.append(_Candidate(-saving, int(starts[0]), length, starts))
    return candidates


def _build_motif(melodies: Sequence[Melody], corpus: NoteCorpus, candidate: _Candidate) -> Motif:
    starts = candidate.starts
    melody_indices = corpus.melody_indices[starts]
    note_indices = starts - np.searchsorted(corpus.melody_indices, melody_indices)
    occurrences = tuple(zip(melody_indices.tolist(), note_indices.tolist(), strict=True))
    forms = list(zip(corpus.pitches[starts].tolist(), corpus.beats[starts].round(3).tolist(), strict=True))
    melody_index, start = occurrences[forms.index(Counter(forms).most_common(1)[0][0])]
    melody, span = melodies[melody_index], slice(start, start + candidate.length)
    durations = (*np.diff(melody.onsets[span]).tolist(), float(melody.durations[span][-1]))
    pitches = tuple(melody.pitches[span].tolist())
    return Motif(melody_index, start, pitches, durations, occurrences, -candidate.negative_saving)
