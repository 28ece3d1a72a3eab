"""A week without a break

The default preset, with its learned band, plays `--days` (7) of engine time offline, one minute per call,
with no commands. Drift is each beat's time minus its time on the strict grid. A note is valid if its pitch
and velocity are in MIDI's range, its duration is positive and finite, and it is in time order. Memory is
resident size; its growth is measured over the second half of the run, when the `/capture` buffer is full. The
first and last tenth are compared for CPU time, snapshot size, melody density, the share of distinct 8-pitch
sequences per hour, and the share of melody notes in the key. The jazz seeds have chromatic notes, so that
share is below 100%.
"""

import argparse
import io
import math
import time
from collections import Counter
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.events import Beat, Health
from oscmem.storage.archive import pack_tree
from tests.support import select_notes

NGRAM_LENGTH = 8
MAX_GROWTH_MB, MIN_IN_KEY_SHARE = 2, 0.85


class HourStatistics(NamedTuple):
    melody_note_count: int
    distinct_ngram_share: float
    in_key_share: float
    cpu_seconds: float
    megabytes: float
    snapshot_bytes: int


class EnduranceRun:
    """Plays the instrument and keeps only totals, so that its own memory use is constant."""

    def __init__(self):
        self.instrument = Instrument()
        self.instrument.send("start")
        self.note_count = self.invalid_count = 0
        self.drift_seconds = self.longest_rest_seconds = self._last_onset = 0.0
        self.faults = Counter()
        self._last_note_times = dict.fromkeys(range(1, self.instrument.get("voices") + 1), 0.0)

    def play_hour(self):
        melody, start_cpu_time = [], time.process_time()
        for _ in range(60):
            events = self.instrument.advance(self.instrument.time + 60)
            self._check_events(events)
            melody += [note.pitch for note in select_notes(events, 1)]
        seconds, snapshot = time.process_time() - start_cpu_time, io.BytesIO()
        ngrams = list(zip(*(melody[start:] for start in range(NGRAM_LENGTH)), strict=False))
        pack_tree(self.instrument.performance.create_snapshot(), snapshot)
        megabytes = psutil.Process().memory_info().rss / 1e6
        ngram_share = len(set(ngrams)) / max(1, len(ngrams))
        in_key_share = np.isin(np.mod(melody, 12), self.instrument.key.pitch_classes).mean()
        return HourStatistics(len(melody), ngram_share, in_key_share, seconds, megabytes, snapshot.tell())

    def _check_events(self, events):
        beat_seconds = 60 / self.instrument.get("tempo")
        errors = [abs(event.time - event.beat * beat_seconds) for event in events if type(event) is Beat]
        self.drift_seconds = max(self.drift_seconds, *errors)
        self.faults.update(
            event.state for event in events if type(event) is Health and event.state != "alive"
        )
        for note in select_notes(events):
            is_valid_midi = 0 <= note.pitch <= 127 and 1 <= note.velocity <= 127
            self.invalid_count += not (
                is_valid_midi and 0 < note.duration < math.inf and note.time >= self._last_onset
            )
            self._record_rest(note.time, note.voice)
            self._last_onset = self._last_note_times[note.voice] = note.time
            self.note_count += 1
        self._record_rest(self.instrument.time, min(self._last_note_times, key=self._last_note_times.get))

    def _record_rest(self, end_time, voice):
        self.longest_rest_seconds = max(self.longest_rest_seconds, end_time - self._last_note_times[voice])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", nargs="?")
    parser.add_argument("--days", type=float, default=7)
    run = EnduranceRun()
    hours = [run.play_hour() for _ in range(max(2, round(24 * parser.parse_args().days)))]
    tenth = math.ceil(len(hours) / 10)
    first, last = (HourStatistics(*np.mean(part, axis=0)) for part in (hours[:tenth], hours[-tenth:]))
    growth, drift_ms = hours[-1].megabytes - hours[len(hours) // 2 - 1].megabytes, 1000 * run.drift_seconds

    report_figure(f"Worst drift in {len(hours)} hours", f"{drift_ms:.2g} ms", "under 1 ms", drift_ms < 1)
    report_figure("Invalid notes", f"{run.invalid_count} of {run.note_count:,}", "0", run.invalid_count == 0)
    figure = f"{last.megabytes:.0f} MB, {growth:+.1f} MB"
    report_figure(
        "Memory, and its growth", figure, f"growth under {MAX_GROWTH_MB} MB", growth < MAX_GROWTH_MB
    )
    faults = ", ".join(f"{state} {count}" for state, count in run.faults.items()) or "none"
    report_figure("Dead, epileptic or resting spells", faults, "none", not run.faults)
    report_figure("Longest gap between one voice's notes", f"{run.longest_rest_seconds:.1f} s")
    min_share = min(hour.in_key_share for hour in hours)
    target = f"at least {MIN_IN_KEY_SHARE:.0%}"
    report_figure(
        "Melody in key, in the worst hour", f"{min_share:.1%}", target, min_share >= MIN_IN_KEY_SHARE
    )
    for measure, format_value in (
        ("Melody in key", lambda hour: f"{hour.in_key_share:.1%}"),
        ("Melody notes an hour", lambda hour: f"{hour.melody_note_count:,.0f}"),
        (f"New runs of {NGRAM_LENGTH} pitches", lambda hour: f"{hour.distinct_ngram_share:.0%}"),
        ("Processor time for an hour", lambda hour: f"{hour.cpu_seconds:.1f} s"),
        ("Snapshot", lambda hour: f"{hour.snapshot_bytes / 1e6:.2f} MB"),
    ):
        report_figure(f"{measure}, first and last tenth", f"{format_value(first)}, {format_value(last)}")


if __name__ == "__main__":
    main()
