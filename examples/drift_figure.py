"""Plot how feedback moves the melody, the rhythm and the chords of the `folk` preset over three hours.

Usage: python examples/drift_figure.py docs/images/drift.png
"""

import sys
from collections import Counter
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np

from oscmem import Instrument
from oscmem.events import ChordChange, Note

WINDOW_MINUTES, WINDOW_COUNT, PAIR_COUNT = 5, 36, 12
RUNS = ((0.0, 1), (0.5, 1), (0.5, 2))
"""The plasticity and the random seed of each column."""
NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
ROW_TITLES = ("Melody: pitch pairs", "Rhythm: pairs of lengths, in beats", "Chord changes")


def count_pairs(plasticity, random_seed):
    """Return, for each of `ROW_TITLES`, a `Counter` of consecutive pairs for each window."""
    instrument, rows = Instrument("folk", random_seed=random_seed, plasticity=plasticity), ([], [], [])
    instrument.send("start")
    for _ in range(WINDOW_COUNT):
        events = instrument.advance(instrument.time + 60 * WINDOW_MINUTES)
        melody = [event for event in events if isinstance(event, Note) and event.voice == 1]
        sequences = (
            [NOTE_NAMES[note.pitch % 12] for note in melody],
            [f"{second.beat - first.beat:.2g}" for first, second in pairwise(melody)],
            [event.symbol for event in events if isinstance(event, ChordChange)],
        )
        for row, sequence in zip(rows, sequences, strict=True):
            row.append(Counter(pairwise(sequence)))
    return rows


def main(output_path):
    runs = [count_pairs(*run) for run in RUNS]
    figure, axes = plt.subplots(3, 3, figsize=(12, 8), sharex=True, sharey="row", layout="constrained")
    for row_index, title in enumerate(ROW_TITLES):
        pairs = [pair for pair, _ in sum(runs[0][row_index], Counter()).most_common(PAIR_COUNT)]
        counts = np.array([[[window[pair] for window in run[row_index]] for pair in pairs] for run in runs])
        log_ratios = np.log2((counts + 1) / (counts[0].mean(axis=1, keepdims=True) + 1))
        extent = (0, WINDOW_MINUTES * WINDOW_COUNT, len(pairs) - 0.5, -0.5)
        for axis, values in zip(axes[row_index], log_ratios, strict=True):
            image = axis.imshow(values, cmap="RdBu_r", vmin=-3, vmax=3, aspect="auto", extent=extent)
        axes[row_index, 0].set_yticks(range(len(pairs)), [" → ".join(pair) for pair in pairs])
        axes[row_index, 0].set_ylabel(title)
    for column_index, (plasticity, random_seed) in enumerate(RUNS):
        axes[0, column_index].set_title(f"plasticity {plasticity:g}, random seed {random_seed}")
        axes[-1, column_index].set_xlabel("Minutes")
    colour_bar = figure.colorbar(image, ax=axes, shrink=0.6, label="Frequency, relative to plasticity 0")
    colour_bar.set_ticks(range(-3, 4), labels=["1/8", "1/4", "1/2", "1", "2", "4", "8"])
    figure.savefig(output_path, dpi=90)


if __name__ == "__main__":
    main(sys.argv[1])
