"""Gale's walk

Notes per second of the pitch network alone, with feedback and relaxation, and of isobar's first-order
`PMarkov` learned from the same notes of the `jazz` style. Each is the best of five runs of 200,000 notes, in
CPU time.
"""

from time import process_time
from timeit import repeat

import numpy as np
from isobar import PMarkov

from benchmarks.report import report_figure
from oscmem import read_seeds
from oscmem.models import StepContext
from oscmem.models.gale.model import PITCH, GaleModel
from oscmem.models.gale.walk import run_walk
from oscmem.models.transitions import transpose_to_white_keys
from oscmem.music.pitch import fold_into_range

NOTE_COUNT = 200_000
LOW, HIGH = 60, 83


def measure_notes_per_second(generate_notes):
    return NOTE_COUNT / min(repeat(generate_notes, timer=process_time, number=1))


def main():
    melodies = read_seeds(["jazz"])
    model = GaleModel(GaleModel.learn_melodies(melodies), None, 1)
    walk_args = model.prepare_walk(StepContext(low=LOW, high=HIGH), PITCH)
    pitches = np.concatenate([transpose_to_white_keys(melody) for melody in melodies]).tolist()
    markov = PMarkov([fold_into_range(pitch, LOW, HIGH) for pitch in [*pitches, pitches[0]]])
    assert len(markov.nextn(NOTE_COUNT)) == run_walk(*walk_args, np.empty(NOTE_COUNT, np.int64)) == NOTE_COUNT
    walk_rate = measure_notes_per_second(lambda: run_walk(*walk_args, np.empty(NOTE_COUNT, np.int64)))
    isobar_rate = measure_notes_per_second(lambda: markov.nextn(NOTE_COUNT))
    ratio = walk_rate / isobar_rate
    figure = f"{walk_rate / 1e6:.1f} million against {isobar_rate / 1e6:.1f} million: {ratio:.1f} times"
    report_figure("Notes per second, against isobar", figure, "2 times", ratio >= 2)


if __name__ == "__main__":
    main()
