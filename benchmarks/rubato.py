"""Recorded pianists

The performances of the ASAP data set (Foscarin et al., ISMIR 2020) have no click, and annotated beats. Each
figure is the mean over pieces of the F-measure within 70 ms. No weight is fitted on them, but every second
piece was examined while the trackers were designed, so the figures are for the others unless they say "all".
A beat at half or twice the annotated rate scores 0.67 at best.

A file is read as a seed, with its metre and tempo unknown. To be followed, it is played into a clock that is
50 ms ahead, at a `follow` of 0.7, after four taps at the median tempo of its first eight beats. The taps lead
to the first beat, which need not be a downbeat. The clock starts at 108 BPM and knows the length of the bar.
"""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.performances import TOLERANCE_SECONDS, compute_f_measure, read_performances
from benchmarks.report import report_figure
from oscmem.analysis.parts.roles import assign_roles
from oscmem.analysis.rhythm.alignment import align_score
from oscmem.analysis.rhythm.time_map import build_seconds_map, warp_score
from oscmem.engine.clock import FollowContext
from oscmem.music.score import merge_notes
from tests.engine.clock.simulation import simulate_player

LEAD_IN_SECONDS = 20.0


def get_first_onset(score):
    return min((part.notes.onsets + part.notes.offsets).min() for part in score.parts)


def measure_reading(performance):
    """Return the beat and downbeat F-measures, and whether the bar has three pulses."""
    score = assign_roles(performance.score)
    aligned = align_score(score)
    to_seconds = build_seconds_map(aligned)
    delay = build_seconds_map(score)(get_first_onset(score)) - to_seconds(get_first_onset(aligned))
    beats = np.arange(
        0, max(part.notes.onsets[-1] for part in aligned.parts) + 0.01, aligned.metre.pulse_beats
    )
    return (
        compute_f_measure(to_seconds(beats) + delay, performance.beat_times),
        compute_f_measure(to_seconds(aligned.bar_onsets) + delay, performance.downbeat_times),
        aligned.metre.pulse_count == 3,
    )


def list_events(performance):
    """Return the taps of the count-in, the key presses and the releases."""
    timed = warp_score(performance.score, build_seconds_map(performance.score))
    notes = merge_notes([part.notes for part in timed.parts]).shift_times(LEAD_IN_SECONDS)
    period = np.median(np.diff(performance.beat_times[:9]))
    first_beat = performance.beat_times[0] + LEAD_IN_SECONDS
    first_beat -= period * max(0, np.floor((first_beat - notes.onsets[0] + TOLERANCE_SECONDS) / period))
    taps = [(float(first_beat - period * count),) for count in range(1, 5)]
    presses = zip(notes.onsets.tolist(), notes.pitches.tolist(), notes.velocities.tolist(), strict=True)
    releases = [
        (end, pitch, 0) for end, pitch in zip(notes.ends.tolist(), notes.pitches.tolist(), strict=True)
    ]
    return sorted([*taps, *presses, *releases])


def measure_following(performance):
    """Return the beat and downbeat F-measures, and the CPU seconds per note."""
    events, start_time = list_events(performance), time.process_time()
    bar_beats = float(np.median(np.diff(performance.beat_times.searchsorted(performance.downbeat_times))))
    end_time = performance.beat_times[-1] + LEAD_IN_SECONDS + TOLERANCE_SECONDS
    times, beats = simulate_player(108, events, end_time, FollowContext(0.7, 0.0, bar_beats))
    note_seconds = (time.process_time() - start_time) / performance.score.note_count
    is_scored = (times > performance.beat_times[0] + LEAD_IN_SECONDS - TOLERANCE_SECONDS) & (times < end_time)
    times, beats = times[is_scored] - LEAD_IN_SECONDS, beats[is_scored]
    return (
        compute_f_measure(times, performance.beat_times),
        compute_f_measure(times[beats % bar_beats == 0], performance.downbeat_times),
        note_seconds,
    )


def report_mean(measure, values, target=None):
    figure = f"{values.mean():.2f} ({len(values)} pieces)"
    report_figure(measure, figure, *(() if target is None else (f"{target:.2f}", values.mean() >= target)))


def main(data_directory):
    performances = list(read_performances(data_directory))
    is_held_out = np.array([performance.is_held_out for performance in performances])
    composers = np.array([performance.name.partition("_")[0] for performance in performances])
    beats, downbeats, is_triple = np.array(list(map(measure_reading, performances))).T
    report_mean("Reading: beats", beats[is_held_out], 0.8)
    report_mean("Reading: downbeats", downbeats[is_held_out], 0.6)
    is_waltz = np.array([str(performance.metre) == "3/4" for performance in performances])
    report_figure(
        "Reading: all pieces in 3/4 read in three", f"{is_triple[is_waltz].sum():.0f} of {is_waltz.sum()}"
    )
    beats, downbeats, note_seconds = np.array(list(map(measure_following, performances))).T
    is_steady = np.isin(composers, ("Bach", "Mozart"))
    report_mean("Following Bach and Mozart: beats", beats[is_steady & is_held_out], 0.8)
    report_mean("The same, all", beats[is_steady], 0.8)
    report_mean("Following Bach and Mozart: downbeats", downbeats[is_steady & is_held_out])
    for composer in np.unique(composers):
        report_mean(f"Following {composer}, all: beats", beats[composers == composer])
    note_ms = 1e3 * np.median(note_seconds)
    report_figure("Following: CPU time for a note and its release", f"{note_ms:.2f} ms", "1 ms", note_ms < 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
