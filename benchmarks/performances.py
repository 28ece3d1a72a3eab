"""Loaders and the measure for recorded piano performances with annotated beats."""

from typing import NamedTuple

import numpy as np

from oscmem.files.midi import parse_midi
from oscmem.music import Metre
from oscmem.music.score import Score

TOLERANCE_SECONDS = 0.07


class AnnotatedPerformance(NamedTuple):
    name: str
    score: Score
    beat_times: np.ndarray
    downbeat_times: np.ndarray
    metre: Metre
    """The first."""
    is_held_out: bool


def read_performances(data_directory):
    """Every second piece in name order is held out: it was not examined while the trackers were written."""
    for index, path in enumerate(sorted((data_directory / "performances").glob("*.mid"))):
        rows = [line.split("\t") for line in path.with_suffix(".tsv").read_text().splitlines()]
        times, labels = np.array([float(row[0]) for row in rows]), [row[2].split(",") for row in rows]
        metre = next(Metre.parse(label[1]) for label in labels if len(label) > 1 and label[1])
        is_downbeat = [label[0] == "db" for label in labels]
        score = parse_midi(path.read_bytes())
        yield AnnotatedPerformance(path.stem, score, times, times[is_downbeat], metre, index % 2 == 1)


def compute_f_measure(actual_times, expected_times):
    """Return the F-measure of sorted times, with each matched at most once within `TOLERANCE_SECONDS`."""
    match_count = index = 0
    for time in expected_times:
        while index < len(actual_times) and actual_times[index] < time - TOLERANCE_SECONDS:
            index += 1
        if index < len(actual_times) and actual_times[index] <= time + TOLERANCE_SECONDS:
            match_count, index = match_count + 1, index + 1
    return 2 * match_count / (len(actual_times) + len(expected_times))
