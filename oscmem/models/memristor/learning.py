"""Learning a style from the seeds: the slow memory, and the statistics that shape a phrase."""

from collections.abc import Sequence

import numpy as np

from oscmem.models import transitions
from oscmem.models.base import LearnedArrays
from oscmem.models.memristor import grid
from oscmem.models.memristor.context import CONTEXT
from oscmem.models.memristor.copy_limit import get_copy_current, hash_ngrams, learn_copy_limit
from oscmem.models.memristor.crossbar import JUNCTION
from oscmem.models.memristor.grid import IOI_ALPHABET, IOI_SYMBOLS, TICKS_PER_BEAT
from oscmem.models.memristor.harmony import learn_chord_table
from oscmem.models.memristor.histograms import HISTOGRAM_SHAPE, learn_histograms
from oscmem.models.memristor.layers import (
    COLUMN_COUNT,
    LAYER_BOUNDS,
    PITCH_NETWORK,
    RHYTHM_NETWORK,
    SLOW_MEMORY,
)
from oscmem.models.memristor.network import charge_memory
from oscmem.models.memristor.outline import OUTLINE, PHRASE_BARS, learn_outlines
from oscmem.models.memristor.plastic import RHYTHM_START_ROW, ROW_COUNT
from oscmem.motifs import find_motifs
from oscmem.music import Melody
from oscmem.physics import Record
from oscmem.storage.state import Array

STYLE_STATISTICS = np.dtype(
    [
        # First-order counts in the layout of `plastic`, as fractions of their row's largest.
        ("transitions", np.float32, (ROW_COUNT, COLUMN_COUNT)),
        ("frequencies", np.float32, (2, COLUMN_COUNT)),  # Of each pitch and of each IOI symbol.
        ("onset_currents", np.float32, TICKS_PER_BEAT),  # For an IOI that ends on each tick of a beat.
        ("duration_cdf", np.float32, (len(IOI_ALPHABET), len(IOI_ALPHABET))),  # By IOI and duration symbol.
        ("tie_current", np.float32),  # For an IOI that crosses a bar line.
        ("min_cadence_ioi", np.int64),
        ("ngram_size", np.int64),  # See `copy_limit`.
        ("copy_current", np.float64),
        ("repetition", np.float64),  # The fraction of notes that complete a repeated 4-gram of pitches.
    ],
    align=True,
)
"""Kernels take this record as `style`."""

MAX_SLOW_TABLE_SIZE = 1 << 22
"""32 MB. When the table is three quarters full, new contexts are dropped, the longest first."""
_MIN_SLOW_TABLE_SIZE, _MAX_SPARSE_TABLE_SIZE = 1 << 12, 1 << 19
_MAX_ANALYSED_MELODIES = 128
"""The sample size for chords, motifs and cadence lengths."""

# Heuristic thresholds.
_MOTIF_COUNT, _MAX_MOTIF_NOTES = 12, 6
_REPEAT_NOTES = 8  # The shortest passage that counts as a repeat.
_FIGURE_NOTES = 4
_MIN_REST_TICKS = grid.QUAVER_TICKS  # A shorter gap is articulation.
# An onset tick or a tie has the current log(frequency / unpenalised frequency), clipped to [log(ratio), 0].
_ON_GRID_FREQUENCY, _OFF_GRID_FREQUENCY, _MIN_ONSET_RATIO = 0.01, 0.15, 1e-4
_TIE_FREQUENCY, _MIN_TIE_RATIO = 0.03, 0.005


def learn_style(melodies: Sequence[Melody]) -> LearnedArrays:
    """Return the arrays of a style. Those with one entry per seed cover `select_seed_sample`."""
    notes = grid.encode_melodies(*melodies)
    notes[:, grid.IS_REPEAT] = find_repeat_endings(notes)
    encoded = np.split(notes, np.flatnonzero(notes[:, grid.IS_FIRST])[1:])
    is_repeated_figure = _find_repeated_ngrams(notes, notes[:, grid.PITCH], _FIGURE_NOTES)
    is_novel = ~find_repeated_notes(notes)
    novel_indices = grid.get_melody_indices(notes)[is_novel]
    four_gram_rates = np.bincount(novel_indices, is_repeated_figure[is_novel]) / np.bincount(novel_indices)
    references = transitions.select_seed_sample(len(encoded))
    analysed = slice(None, None, -(-len(encoded) // _MAX_ANALYSED_MELODIES))
    statistics = np.zeros(1, STYLE_STATISTICS)
    _count_pitches(statistics[0], encoded, notes)
    _count_iois(statistics[0], notes)
    statistics["min_cadence_ioi"] = _estimate_min_cadence_ioi(encoded[analysed])
    statistics["repetition"] = is_repeated_figure.mean()
    statistics["copy_current"] = get_copy_current(len(encoded))
    statistics["ngram_size"], ngram_hashes = learn_copy_limit(notes, len(encoded))
    return {
        "slow_junctions": _build_slow_memory(notes),
        "statistics": statistics,
        "ngram_hashes": ngram_hashes,
        "chord_table": learn_chord_table(melodies[analysed]),
        "histograms": learn_histograms(encoded[references], four_gram_rates[references]),
        "final_intervals": np.array([*map(_get_final_interval, encoded[references])]),
        "final_notes": np.array([melody[-1] for melody in encoded[references]]),
        "outlines": learn_outlines(encoded[references]),
        "motifs": _encode_motifs(melodies[analysed], encoded[analysed]),
    }


def create_empty_style() -> LearnedArrays:
    """Return a style with no charge on any junction."""
    return {
        "slow_junctions": np.zeros(2, JUNCTION),
        "statistics": np.zeros(1, STYLE_STATISTICS),
        "ngram_hashes": np.zeros(0, np.int64),
        "chord_table": learn_chord_table([]),
        "histograms": np.zeros((1, 2, *HISTOGRAM_SHAPE), np.float32),
        "final_intervals": np.zeros(1, np.int64),
        "final_notes": np.zeros((1, grid.COLUMN_COUNT), np.int32),
        "outlines": np.zeros(1, OUTLINE),
        "motifs": _encode_motifs([], []),
    }


def _build_slow_memory(notes: Array) -> Array:
    """Return a table charged with `notes`. Repeats are skipped, as they add no evidence about the style."""
    slow_layer_count = int((LAYER_BOUNDS[:, SLOW_MEMORY + 1] - LAYER_BOUNDS[:, SLOW_MEMORY]).sum())
    max_count = int((1 - notes[:, grid.IS_REPEAT]).sum()) * slow_layer_count
    # A small corpus shares few junctions between its notes, so it gets twice the slots.
    size = max(_MIN_SLOW_TABLE_SIZE, min(2 * max_count, _MAX_SPARSE_TABLE_SIZE), max_count)
    junctions = np.zeros(1 << (min(MAX_SLOW_TABLE_SIZE, size) - 1).bit_length(), JUNCTION)
    charge_memory(np.zeros(1, CONTEXT), junctions, notes, SLOW_MEMORY, 0)
    return junctions


def _divide_by_row_maximum(counts: Array) -> Array:
    return counts / np.maximum(1, counts.max(axis=1, keepdims=True))


def _count_pitches(statistics: Record, melodies: list[Array], notes: Array) -> None:
    pitches = notes[:, grid.PITCH]
    counts = transitions.count_node_transitions([melody[:, grid.PITCH] for melody in melodies], COLUMN_COUNT)
    counts[0] += np.bincount(pitches[notes[:, grid.IS_FIRST] > 0], minlength=COLUMN_COUNT)
    statistics["transitions"][:RHYTHM_START_ROW] = _divide_by_row_maximum(counts)
    statistics["frequencies"][PITCH_NETWORK] = np.bincount(pitches, minlength=COLUMN_COUNT) / len(notes)


def _count_iois(statistics: Record, notes: Array) -> None:
    onsets, iois, durations = notes[:, grid.ONSET], notes[:, grid.IOI], notes[:, grid.DURATION]
    symbols, size = IOI_SYMBOLS[iois], len(IOI_ALPHABET)
    rows = (np.roll(symbols, 1) + 1) * (1 - notes[:, grid.IS_FIRST])
    counts = np.bincount(rows * COLUMN_COUNT + symbols, minlength=(size + 1) * COLUMN_COUNT)
    statistics["transitions"][RHYTHM_START_ROW:] = _divide_by_row_maximum(counts.reshape(-1, COLUMN_COUNT))
    statistics["frequencies"][RHYTHM_NETWORK] = np.bincount(symbols, minlength=COLUMN_COUNT) / len(notes)

    ticks = np.arange(TICKS_PER_BEAT)
    is_on_grid = (ticks % grid.SEMIQUAVER_TICKS == 0) | (ticks % grid.TRIPLET_TICKS == 0)
    onset_frequencies = np.bincount((onsets + iois) % TICKS_PER_BEAT, minlength=TICKS_PER_BEAT) / len(notes)
    onset_ratios = onset_frequencies / np.where(is_on_grid, _ON_GRID_FREQUENCY, _OFF_GRID_FREQUENCY)
    statistics["onset_currents"][1:] = np.log(np.clip(onset_ratios, _MIN_ONSET_RATIO, 1))[1:]
    tie_frequency = np.mean(onsets % notes[:, grid.BAR_TICKS] + iois > notes[:, grid.BAR_TICKS])
    statistics["tie_current"] = np.log(np.clip(tie_frequency / _TIE_FREQUENCY, _MIN_TIE_RATIO, 1))

    has_rest = iois - durations >= _MIN_REST_TICKS
    duration_symbols = np.where(has_rest, IOI_SYMBOLS[np.minimum(durations, iois)], symbols)
    pairs = np.bincount(symbols * size + duration_symbols, minlength=size * size).reshape(size, size)
    statistics["duration_cdf"] = pairs.cumsum(axis=1) / np.maximum(1, pairs.sum(axis=1, keepdims=True))


def _get_final_interval(melody: Array) -> int:
    pitches = melody[-2:, grid.PITCH].tolist()
    return pitches[-1] - pitches[0]


def _estimate_min_cadence_ioi(melodies: list[Array]) -> int:
    """Return the lower quartile of the longest IOI in every fourth bar, and at least one beat."""
    longest: dict[tuple[int, int], int] = {}
    for index, melody in enumerate(melodies):
        end_bars = (melody[:, grid.ONSET] + melody[:, grid.IOI] - 1) // melody[:, grid.BAR_TICKS]
        for bar, ioi in zip(end_bars.tolist(), melody[:, grid.IOI].tolist(), strict=True):
            if bar % PHRASE_BARS == PHRASE_BARS - 1:
                longest[index, bar] = max(ioi, longest.get((index, bar), 0))
    return max(TICKS_PER_BEAT, sorted(longest.values())[len(longest) // 4]) if longest else TICKS_PER_BEAT


def _find_repeated_ngrams(notes: Array, values: Array, size: int) -> Array:
    """Return whether each note ends an n-gram of `values` that occurs earlier in its melody."""
    is_repeated = np.ones(len(values), bool)
    hashes = hash_ngrams(values, size) + grid.get_melody_indices(notes)
    is_repeated[np.unique(hashes, return_index=True)[1]] = False
    return is_repeated


def find_repeat_endings(notes: Array) -> Array:
    """Return whether each note ends a passage, in pitch and rhythm, that occurs earlier in its melody."""
    return _find_repeated_ngrams(notes, 256 * notes[:, grid.IOI] + notes[:, grid.PITCH], _REPEAT_NOTES)


def find_repeated_notes(notes: Array) -> Array:
    """Return whether each note lies in a passage whose ending is marked in the `IS_REPEAT` column."""
    endings_ahead = np.convolve(notes[:, grid.IS_REPEAT], np.ones(_REPEAT_NOTES, np.int32))[
        _REPEAT_NOTES - 1 :
    ]
    return (endings_ahead > 0) & (notes[:, grid.IS_FIRST] == 0)


def _encode_motifs(melodies: Sequence[Melody], encoded: list[Array]) -> Array:
    """Return the encoded notes of each motif of `melodies`, padded with rows of zeros."""
    motifs = find_motifs(melodies, _MOTIF_COUNT, longest=_MAX_MOTIF_NOTES)
    result = np.zeros((len(motifs), _MAX_MOTIF_NOTES, grid.COLUMN_COUNT), np.int32)
    for notes, motif in zip(result, motifs, strict=True):
        notes[: len(motif.pitches)] = encoded[motif.melody][motif.start : motif.start + len(motif.pitches)]
    return result
