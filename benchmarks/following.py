"""Following a player

A simulated player has 15 ms of jitter and never adapts to the clock, which runs 50 ms ahead of the player.
Errors are between the clock's beats and those that the player intended. The lock beat is the first of 8 beats
in a row within 30 ms; 200 trials tap 16 beats at one tempo and 32 at another, at the default `follow`. The
melodies are up to 30 from each corpus, up to 96 beats of the longest stretch without a gap of over 6 beats,
played around 108 BPM with a tempo that varies sinusoidally over 48 to 96 beats, at a `follow` of 0.7. A tune
is lost if its mean error is over 40 ms; lost tunes count in the errors. The follower was tuned on these
corpora.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.report import report_figure
from oscmem.files import read_seeds
from tests.engine.clock.simulation import generate_rubato, measure_errors, measure_tempo_step, simulate_onsets

TEMPO_STEPS = [(100, 130, 0), (130, 100, 0), (100, 70, 0), (100, 130, 0.2)]
CORPORA = {"chorales": "chorales/*.mid", "Nottingham": "nottingham/midi/*.mid", "POP909": "pop909/*/*.mid"}


def report_tempo_step(old_tempo, new_tempo, missed_share):
    lock_beats, error = np.array(
        [measure_tempo_step(old_tempo, new_tempo, trial, missed_share=missed_share) for trial in range(200)]
    ).T
    name = f"Taps from {old_tempo} to {new_tempo} BPM" + (
        f", {missed_share:.0%} missed" if missed_share else ""
    )
    figure = f"locked on beat {np.median(lock_beats):g} at the median, mean error {error.mean() * 1e3:.1f} ms"
    report_figure(name, figure, "4 beats, 10 ms", np.median(lock_beats) <= 4 and error.mean() < 0.01)


def get_longest_passage(melody):
    onsets = max(np.split(melody.onsets, np.flatnonzero(np.diff(melody.onsets) > 6) + 1), key=len)
    onsets = onsets - np.floor(onsets[0])
    return onsets[onsets < 96]


def report_onset_following(name, rhythms, depth):
    errors_by_melody = []
    for trial, rhythm in enumerate(rhythms):
        onsets, intended_times = generate_rubato(rhythm, trial, depth=depth)
        errors_by_melody.append(
            measure_errors(simulate_onsets(108, onsets, intended_times[-1] + 1, 0.7), intended_times)
        )
    error, lost_count = (
        np.concatenate(errors_by_melody) * 1e3,
        sum(tune.mean() > 0.04 for tune in errors_by_melody),
    )
    figure = f"mean error {error.mean():.1f} ms, median {np.median(error):.1f} ms, "
    figure += f"{lost_count} of {len(errors_by_melody)} lost"
    report_figure(
        f"Onsets of {name} melodies, tempo drifting by ±{depth:.0%}", figure, "10 ms", error.mean() < 10
    )


def main(data_directory):
    for step in TEMPO_STEPS:
        report_tempo_step(*step)
    for name, pattern in CORPORA.items():
        files = sorted(data_directory.glob(pattern))
        rhythms = [
            get_longest_passage(melody) for melody in read_seeds(files[:: max(1, len(files) // 30)][:30])
        ]
        for depth in (0.03, 0.08):
            report_onset_following(name, rhythms, depth)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
