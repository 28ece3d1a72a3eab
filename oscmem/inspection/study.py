"""Statistics of a set of melodies.

Reducibility and symmetry are those of Gale et al., measured on their network: the melodies transposed to the
white keys and folded into the two octaves from C4. Reducibility is the number of pitches in use, and symmetry
the fraction of the 576 junctions whose count equals that of the reverse junction.

The size k of an interval, in semitones, is fitted by maximum likelihood with

    P(k) = (1 - q) q^k,    q = exp(-1 / scale) = mean / (1 + mean)
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oscmem.analysis.normalisation import get_written_melody
from oscmem.models import transitions
from oscmem.motifs import Hook, find_hooks
from oscmem.music import Melody
from oscmem.music.chord import format_chord
from oscmem.music.score import Part, Score
from oscmem.storage.state import Array

NETWORK_LOW_PITCH, NETWORK_HIGH_PITCH = 60, 83
"""The inclusive pitch range of the paper's network."""
_JSON_VERSION = 1


class IntervalFit(NamedTuple):
    scale: float
    """Semitones over which an interval's probability falls by a factor of e."""
    overlap: float
    """The overlap of the fitted and observed distributions, from 0 to 1."""

    def compute_probabilities(self, sizes: Array) -> Array:
        ratio = math.exp(-1 / self.scale) if self.scale else 0.0
        return (1 - ratio) * ratio**sizes


@dataclass(frozen=True, eq=False)
class Study:
    melodies: Sequence[Melody]
    pitch_network: Array
    """(from, to) transition counts for `NETWORK_LOW_PITCH` to `NETWORK_HIGH_PITCH`."""
    rhythm_network: Array
    """(from, to) transition counts for `transitions.DURATION_BEATS`."""
    pitches: dict[int, int]
    """Note counts by MIDI pitch, after transposition to the white keys."""
    intervals: dict[int, int]
    """Interval counts by signed size in semitones."""
    hooks: Sequence[Hook]

    @property
    def reducibility(self) -> int:
        return int(np.count_nonzero(self.pitch_network.sum(axis=0) + self.pitch_network.sum(axis=1)))

    @property
    def symmetry(self) -> float:
        return float(np.mean(self.pitch_network == self.pitch_network.T))

    @property
    def interval_distribution(self) -> Array:
        """The fraction of intervals of each absolute size, from 0 to at least 12 semitones."""
        sizes = np.abs(np.array([*self.intervals], dtype=int))
        counts = np.bincount(sizes, [*self.intervals.values()], minlength=13)
        return counts / max(1, counts.sum())

    @property
    def interval_fit(self) -> IntervalFit:
        observed = self.interval_distribution
        sizes = np.arange(len(observed))
        mean = float(sizes @ observed)
        fit = IntervalFit(1 / math.log1p(1 / mean) if mean else 0.0, 0.0)
        return fit._replace(overlap=float(np.minimum(observed, fit.compute_probabilities(sizes)).sum()))

    def as_json(self) -> dict[str, Any]:
        """Return the document of `inspect --json`, for `json.dumps`."""
        return {
            "version": _JSON_VERSION,
            "melodies": [_serialise_melody(melody) for melody in self.melodies],
            "reducibility": self.reducibility,
            "symmetry": self.symmetry,
            "pitch_histogram": self.pitches,
            "interval_histogram": self.intervals,
            "interval_fit": self.interval_fit._asdict(),
            "motifs": [_serialise_hook(hook) for hook in self.hooks],
        }


def study(
    melodies: Sequence[Melody], motifs: int = 8, progress: Callable[[int, int], None] | None = None
) -> Study:
    """Measure one or more melodies, and find up to `motifs` hooks. `progress` is as for `find_hooks`."""
    pitched_indices = [index for index, melody in enumerate(melodies) if len(melody)]
    pitched = [melodies[index] for index in pitched_indices]
    if not pitched:
        network_size, rhythm_size = (
            NETWORK_HIGH_PITCH + 1 - NETWORK_LOW_PITCH,
            len(transitions.DURATION_BEATS),
        )
        return Study(melodies, np.zeros((network_size,) * 2), np.zeros((rhythm_size,) * 2), {}, {}, [])
    counts = transitions.count_transitions(pitched)
    hooks = find_hooks(pitched, motifs, progress=progress) if motifs else []
    pitch_counts = transitions.fold_counts(counts["pitch"], NETWORK_LOW_PITCH, NETWORK_HIGH_PITCH)
    network_range = slice(NETWORK_LOW_PITCH, NETWORK_HIGH_PITCH + 1)
    return Study(
        melodies,
        pitch_counts[network_range, network_range],
        counts["rhythm"],
        _count_values([transitions.transpose_to_white_keys(melody) for melody in pitched]),
        _count_values([np.diff(melody.pitches) for melody in pitched]),
        [_reindex_hook(hook, pitched_indices) for hook in hooks],
    )


def _reindex_hook(hook: Hook, melody_indices: Sequence[int]) -> Hook:
    places = tuple((melody_indices[melody], note) for melody, note in hook.motif.places)
    return hook._replace(motif=hook.motif._replace(melody=melody_indices[hook.motif.melody], places=places))


def _count_values(arrays: Sequence[Array]) -> dict[int, int]:
    values, counts = np.unique(np.concatenate(arrays), return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _serialise_melody(melody: Melody) -> dict[str, Any]:
    """Return the tune at its file's own beats and pitches, which modulations and irregular bars change."""
    score = melody.score or Score((), key=melody.key)
    melody = get_written_melody(score, melody.source) if melody.score else melody
    notes = zip(melody.onsets.tolist(), melody.durations.tolist(), melody.pitches.tolist(), strict=True)
    return {
        "source": melody.source,
        "title": melody.title,
        "key": str(melody.key),
        "metre": str(melody.metre),
        "tempo": melody.tempo,
        "reasons": list(melody.reasons),
        "chords": [
            [float(onset), format_chord(chord, score.get_key_at(onset))] for onset, chord in melody.chords
        ],
        "notes": [list(note) for note in notes],
        "bar_onsets": score.bar_onsets.tolist(),
        "keys": [[float(onset), str(key)] for onset, key in score.key_map or ((0, melody.key),)],
        "parts": [_serialise_part(part) for part in score.parts],
    }


def _serialise_part(part: Part) -> dict[str, Any]:
    return {
        "name": part.name,
        "role": part.role,
        "program": part.program,
        "note_count": part.notes.size,
        "track": part.track_number,
        "volume": round(part.volume, 3),
        "pan": round(part.pan, 3),
    }


def _serialise_hook(hook: Hook) -> dict[str, Any]:
    motif = hook.motif
    return {
        "melody": motif.melody,
        "pitches": list(motif.pitches),
        "durations": list(motif.durations),
        "count": len(motif.places),
        "places": [list(occurrence) for occurrence in motif.places],
        "saved": motif.saved,
        "by_chance": hook.by_chance,
        "shuffles": hook.shuffles,
        "markov_odds": hook.markov_odds,
    }
