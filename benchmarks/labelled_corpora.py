"""Loaders for the labelled corpora in a data directory, for the reading benchmark and the fitting tools."""

import csv
import random
from dataclasses import replace

import numpy as np

from oscmem.files import smf
from oscmem.files.midi import parse_midi
from tests.analysis.performances import to_part


def read_index(directory):
    """Return the rows of the corpus's `.tsv` index, each with its file's `path`."""
    with open(next(directory.glob("*.tsv")), encoding="utf-8") as table:
        return [row | {"path": directory / row["file"]} for row in csv.DictReader(table, delimiter="\t")]


def read_anonymised_score(path):
    """Parse a MIDI file and hide its track names, track order and key signature.

    Return the score and the new index of the file's first part, which is the melody.
    """
    score = parse_midi(path.read_bytes())
    order = list(range(len(score.parts)))
    random.Random(path.name).shuffle(order)
    parts = tuple(score.parts[index]._replace(name="", has_lyrics=False) for index in order)
    return replace(score, parts=parts, key_signature=None), order.index(0)


def list_single_key_tunes(data_directory):
    return [row for row in read_index(data_directory / "nottingham") if row["distinct_keys"] == "1"]


def to_note_array(melody):
    return to_part(melody).notes


def read_annotated_beats(path):
    """Return a POP909 song's annotated beats, in the file's quarter notes, and a mask of its downbeats."""
    midi = smf.decode_midi(path.read_bytes())
    tempo_changes = sorted(
        (tick, int.from_bytes(payload, "big"))
        for _, tick, event_type, payload in midi.meta_events
        if event_type == smf.META_TEMPO
    )
    ticks, beat_microseconds = np.array(tempo_changes).T
    change_beats = np.append(ticks / midi.division, 1e5)
    change_seconds = np.append(0, np.cumsum(np.diff(change_beats) * beat_microseconds / 1e6))
    annotations = np.loadtxt(path.with_name("beat_midi.txt"))
    return np.interp(annotations[:, 0], change_seconds, change_beats), annotations[:, 2] > 0
