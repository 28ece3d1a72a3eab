"""The melody corpora of the prediction and generation benchmarks, and their training and test split."""

import re
import zlib
from pathlib import Path

import numpy as np

from oscmem.files import read_seeds

CORPUS_DIRECTORIES = {"chorales": "chorales", "Nottingham": "nottingham/midi", "POP909": "pop909"}
_OPENING_INTERVAL_COUNT = 8
_MERGE_PASS_COUNT = 3


def read_corpus(data_directory, corpus_path):
    return read_seeds([Path(data_directory) / corpus_path], warn=lambda _: None)


def get_family_ids(melodies):
    """Return an ID for each melody, shared by melodies with the same title or opening."""
    melody_keys = []
    for melody in melodies:
        title = re.sub(r"^\d+_", "", Path(melody.source).stem).lower() + melody.title * (
            ".abc" in melody.source
        )
        melody_keys.append((title, tuple(np.diff(melody.pitches[: _OPENING_INTERVAL_COUNT + 1]).tolist())))
    family_names = [title for title, _ in melody_keys]
    for _ in range(_MERGE_PASS_COUNT):
        min_name_by_key = {}
        for name, keys in zip(family_names, melody_keys, strict=True):
            for key in keys:
                min_name_by_key[key] = min(name, min_name_by_key.get(key, name))
        family_names = [min(min_name_by_key[key] for key in keys) for keys in melody_keys]
    return [zlib.crc32(name.encode()) for name in family_names]


def partition_items(items, is_held_out):
    """Return the items whose flag in `is_held_out` is false, and those whose flag is true."""
    pairs = list(zip(items, is_held_out, strict=True))
    return [item for item, flag in pairs if not flag], [item for item, flag in pairs if flag]


def split_corpus(melodies):
    """Return the training set, for seeding and fitting, and the test set: a quarter of the families."""
    return partition_items(melodies, [family_id % 4 == 0 for family_id in get_family_ids(melodies)])
