"""The POP909-CL songs with their chord labels, for the chord benchmarks and the fitting tool."""

from dataclasses import replace

import numpy as np

from oscmem.analysis.harmony.block_chords import list_block_chords
from oscmem.files.midi import parse_midi
from oscmem.music import ChordSpan

HELD_OUT_INTERVAL = 3
"""Every third file is left out of fitting and tuning."""


def list_songs(data_directory, is_held_out):
    paths = sorted((data_directory / "pop909_chords").glob("*.mid"))
    return [path for index, path in enumerate(paths) if (index % HELD_OUT_INTERVAL == 0) == is_held_out]


def read_labelled_song(path):
    """Return the score without its label channel, and the labels. A gap or an unnamed label is None."""
    score = parse_midi(path.read_bytes())
    labels, spans = score.parts[-1].notes, []
    for onset in np.unique(labels.onsets).tolist():
        block = labels.select_notes(labels.onsets == onset)
        names = list_block_chords(frozenset((block.pitches % 12).tolist()), int(block.pitches.min()) % 12)
        spans = [span for span in spans if span.onset < onset - 0.1]
        spans += [ChordSpan(onset, next(iter(names), None)), ChordSpan(float(block.ends.max()), None)]
    return replace(score, parts=score.parts[:-1]), spans


def sample_chords(spans, beats):
    """Return the chord at each of `beats`; None before the first span."""
    chords = [None, *(span[1] for span in spans)]
    return [chords[index] for index in np.searchsorted([span[0] for span in spans], beats, "right")]


def get_beat_phase(spans):
    """Return how far, -0.5 to 0.5 beat, the labelled beats of a song are from those of its file."""
    return float(np.angle(np.exp(2j * np.pi * np.array([span.onset for span in spans])).sum()) / (2 * np.pi))
