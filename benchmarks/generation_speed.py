"""The memristor model's speed

Notes per second are in CPU time, the best of three runs of 20,000 notes. `Instrument.take` includes the
engine, its clock, and its beat and spike events; `age_network` runs the model alone. The 7,000 tunes are
random splices of Nottingham's, with each segment transposed diatonically so that they fill the slow memory as
distinct tunes would. `/step` is sent over loopback to a server process that was seeded with them from MIDI
files.
"""

import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import mido
import numpy as np

from benchmarks.corpora import CORPUS_DIRECTORIES, read_corpus
from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.models import StepContext
from oscmem.models.memristor import MemristorModel
from oscmem.models.memristor.context import DIATONIC_STEPS, WHITE_KEYS
from oscmem.models.transitions import transpose_to_white_keys
from tests.models.memristor.driver import age_model
from tests.support import LoopbackClient, ServerProcess

NOTE_COUNT, SPLICED_TUNE_COUNT = 20_000, 7000
WARM_UP_STEP_COUNT, TIMED_STEP_COUNT = 100, 3000
SEGMENT_COUNT, SEGMENT_NOTES, MIDI_TICKS_PER_BEAT = 8, 24, 480


def measure_cpu_seconds(function, *args, **kwargs):
    """Return the shortest of three calls, with garbage collection enabled."""
    call = partial(function, *args, **kwargs)
    return min(timeit.repeat(call, "gc.enable()", timer=time.process_time, repeat=3, number=1))


def write_spliced_tunes(melodies, output_directory):
    rng = np.random.default_rng(0)
    steps = np.concatenate([DIATONIC_STEPS[transpose_to_white_keys(melody)][:-1] for melody in melodies])
    iois = np.rint(
        np.concatenate([np.diff(melody.onsets) for melody in melodies]) * MIDI_TICKS_PER_BEAT
    ).astype(int)
    for tune_index in range(SPLICED_TUNE_COUNT):
        starts = rng.integers(len(steps) - SEGMENT_NOTES, size=(SEGMENT_COUNT, 1))
        indices = (starts + np.arange(SEGMENT_NOTES)).ravel()
        pitches = WHITE_KEYS[steps[indices] + rng.integers(-2, 3, SEGMENT_COUNT).repeat(SEGMENT_NOTES)]
        track = mido.MidiTrack()
        for pitch, ticks in zip(pitches.tolist(), iois[indices].tolist(), strict=True):
            track.append(mido.Message("note_on", note=pitch, velocity=80))
            track.append(mido.Message("note_off", note=pitch, time=ticks))
        file = mido.MidiFile(ticks_per_beat=MIDI_TICKS_PER_BEAT, tracks=[track])
        file.save(Path(output_directory) / f"{tune_index}.mid")


def measure_step_latencies_ms(seed_directory):
    latencies = []
    with ServerProcess(seed_directory, "--preset", "solo") as server, LoopbackClient(server.port) as client:
        client.send("subscribe", 0, "ontime", "notes")
        for _ in range(WARM_UP_STEP_COUNT + TIMED_STEP_COUNT):
            start_time = time.perf_counter()
            client.send("step")
            latencies.append(client.expect_message("note").arrived - start_time)
            time.sleep(0.001)
    return 1000 * np.array(latencies[WARM_UP_STEP_COUNT:])


def main(data_directory):
    melodies = read_corpus(data_directory, CORPUS_DIRECTORIES["Nottingham"])
    seconds = measure_cpu_seconds(MemristorModel.learn_melodies, melodies)
    report_figure(f"learning {len(melodies)} tunes", f"{seconds:.2f} s")
    for name, seeds in (("folk", ["folk"]), ("Nottingham", melodies)):
        rate = NOTE_COUNT / measure_cpu_seconds(Instrument("solo", seeds).take, notes=NOTE_COUNT)
        report_figure(
            f"`Instrument.take`, seeded with {name}", f"{rate:,.0f} notes/s", "50,000", rate >= 50_000
        )
    model = MemristorModel(MemristorModel.learn_melodies(melodies), None, 1)
    rate = NOTE_COUNT / measure_cpu_seconds(age_model, model, StepContext(), NOTE_COUNT)
    report_figure("`age_network`, seeded with Nottingham", f"{rate:,.0f} notes/s")
    with tempfile.TemporaryDirectory() as seed_directory:
        write_spliced_tunes(melodies, seed_directory)
        median, p99 = np.percentile(measure_step_latencies_ms(seed_directory), (50, 99))
    figure = f"median {median:.2f} ms, p99 {p99:.2f} ms"
    report_figure(
        f"`/step` to `/note` with {SPLICED_TUNE_COUNT:,} tunes", figure, "p99 at most 0.5 ms", p99 <= 0.5
    )


if __name__ == "__main__":
    main(sys.argv[1])
