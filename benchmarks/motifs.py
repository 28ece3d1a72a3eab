"""Motifs

A seven-note motif is planted in transposition among random notes of a ten-note scale, 30 before and after
each occurrence; it counts as found if it is the first hook. Then the notes of each tune are shuffled, and any
hook is a false positive. With a data directory, the same test runs on 40 Nottingham tunes and 20 POP909
songs. Mining is timed in CPU seconds on random tunes of 270 notes.
"""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.report import report_figure
from oscmem.files import read_seeds
from oscmem.motifs import find_hooks, find_motifs
from tests.motifs.synthetic import matches_planted_motif, plant_motif, shuffle_notes

TRIAL_COUNT = 40


def report_false_hooks(name, tunes, rng):
    false_count = sum(bool(find_hooks([shuffle_notes(tune, rng)])) for tune in tunes)
    report_figure(
        f"{name}, shuffled: tunes with a hook", f"{false_count} of {len(tunes)}", "none", false_count == 0
    )


def main():
    rng = np.random.default_rng(1)
    for name, is_isochronous in (("with a rhythm", False), ("in even notes", True)):
        tunes = [
            plant_motif(rng, transpositions=(0, 5, -3), is_isochronous=is_isochronous)
            for _ in range(TRIAL_COUNT)
        ]
        found_count = sum(
            any(matches_planted_motif(hook.motif) for hook in find_hooks([tune], limit=1)) for tune in tunes
        )
        report_figure(
            f"A motif planted three times, {name}: found",
            f"{found_count} of {TRIAL_COUNT}",
            "all",
            found_count == TRIAL_COUNT,
        )
        report_false_hooks(f"The same tunes {name}", tunes, rng)
    for corpus, stride in (("nottingham", 18), ("pop909", 2)) if sys.argv[1:] else ():
        tunes = read_seeds(sorted(Path(sys.argv[1], corpus).rglob("*.mid"))[::stride][:TRIAL_COUNT])
        report_figure(
            f"{corpus}: tunes with a hook",
            f"{sum(bool(find_hooks([tune])) for tune in tunes)} of {len(tunes)}",
        )
        report_false_hooks(corpus, tunes, rng)
    for count in (700, 7000):
        tunes = [plant_motif(rng, filler_count=48) for _ in range(count)]
        start = time.process_time()
        find_motifs(tunes)
        report_figure(
            f"Mining {count:,} tunes, without the test against chance", f"{time.process_time() - start:.2f} s"
        )


if __name__ == "__main__":
    main()
