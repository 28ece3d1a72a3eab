"""Notes from recordings and the audio input

`solo_audio` has three Bach10 chorales, each on violin, clarinet, saxophone and bassoon, and one sung clip of
vocadito. The thresholds were set on the first chorale, which is left out here. Accuracy is one minus the edit
distance between the pitch sequences over the number of annotated notes, whose pitches are rounded to A = 440
Hz. The baseline gives pyo's `Yin` to the same segmenter, at the better of two window sizes. Through JACK
(dummy driver, 256 frames at 48 kHz), each annotated onset is paired with the nearest note-on of its pitch,
and one without any within half a second counts as half a second. Echo is the synth's sound of eight presets
given to the tracker 60 ms late.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.analysis.transcription.pitch_frames import HOP_SIZE, SAMPLE_RATE
from oscmem.analysis.transcription.segmenter import NoteSegmenter
from oscmem.files.audio import read_pitch_frames, transcribe_frames
from oscmem.storage.audio import read_duration_seconds, read_mono_blocks
from oscmem.synth.pyo_loader import pyo
from tests.jack import run_jack_server
from tests.microphone.support import list_onsets, play_through_jack, render_band, track_samples

ECHO_PRESETS = ("duo", "folk", "jazz", "solo", "ballad", "funk", "blues-band", "quartet")


def read_annotation(path):
    """Return the onsets and the rounded pitches."""
    if path.stem.startswith("vocadito"):
        onsets, hz, _ = np.loadtxt(path.with_suffix(".csv"), delimiter=",").T
        return onsets, np.rint(69 + 12 * np.log2(hz / 440))
    onsets, _, pitches = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1).T
    return onsets, np.rint(pitches)


def count_edits(expected, actual):
    row = list(range(len(actual) + 1))
    for index, pitch in enumerate(expected, 1):
        previous, row = row, [index]
        for column, other in enumerate(actual):
            row.append(min(previous[column + 1] + 1, row[-1] + 1, previous[column] + (pitch != other)))
    return row[-1]


def measure_accuracy(frames_by_path, is_live):
    edit_count = note_count = 0
    for path, frames in frames_by_path.items():
        if is_live:
            notes = filter(None, dict.fromkeys(map(NoteSegmenter().process_frame, frames)))
        else:
            notes, _ = transcribe_frames(frames)
        _, expected = read_annotation(path)
        edit_count += count_edits(expected, [note.pitch for note in notes])
        note_count += len(expected)
    return 1 - edit_count / note_count


def replace_with_pyo_pitches(frames_by_path, window_size):
    """pyo's `Yin` reports no confidence, so every audible frame counts as pitched."""
    server = pyo.Server(SAMPLE_RATE, 1, HOP_SIZE, duplex=0, audio="manual", verbosity=0)
    server.deactivateMidi()
    server.boot().start()
    result = {}
    for path, frames in frames_by_path.items():
        table = pyo.DataTable(len(samples := np.concatenate(list(read_mono_blocks(path, SAMPLE_RATE)))))
        np.asarray(table.getBuffer())[: len(samples)] = samples
        yin = pyo.Yin(pyo.TableRead(table, table.getRate()).play(), maxfreq=3000, winsize=window_size)
        result[path] = []
        for frame in frames:
            server.process()
            result[path].append(frame._replace(pitch=pyo.hzToMidi(max(yin.get(), 1)), aperiodicity=0))
        yin.stop()
    server.stop()
    server.shutdown()
    return result


def report_files(paths):
    start = time.process_time()
    frames = {path: read_pitch_frames(path) for path in paths}
    accuracy = measure_accuracy(frames, is_live=False)
    speed = sum(map(read_duration_seconds, paths)) / (time.process_time() - start)
    report_figure(
        "Pitch sequence from a file, all held-out notes", f"{accuracy:.1%}", "95%", accuracy >= 0.95
    )
    for label, is_sung in (("Instruments", False), ("The sung clip", True)):
        subset = {path: frames[path] for path in paths if path.stem.startswith("vocadito") == is_sung}
        accuracy = measure_accuracy(subset, is_live=False)
        report_figure(f"{label} alone", f"{accuracy:.1%}", "95%", accuracy >= 0.95)
    report_figure("Pitch sequence as decided live", f"{measure_accuracy(frames, is_live=True):.1%}")
    baselines = [replace_with_pyo_pitches(frames, window_size) for window_size in (512, 1024)]
    for label, is_live in (("from a file", False), ("live", True)):
        accuracy = max(measure_accuracy(baseline, is_live) for baseline in baselines)
        report_figure(f"With pyo's `Yin`, {label}", f"{accuracy:.1%}")
    report_figure("Seconds of audio read in a CPU second", f"{speed:.0f}")


def report_jack(paths):
    errors = []
    with run_jack_server(period=256) as environment:
        for path in paths:
            sent = np.array(play_through_jack(environment, path, read_duration_seconds(path)))
            for onset, pitch in zip(*read_annotation(path), strict=True):
                delays = sent[(sent[:, 2] == pitch) & (abs(sent[:, 0] - onset) < 0.5), :2] - onset
                errors.append(min(abs(delays).tolist(), default=[0.5, 0.5]))
    timetag_ms, arrival_ms = 1000 * np.median(errors, axis=0)
    report_figure(
        "Through JACK, median error of the timetag", f"{timetag_ms:.0f} ms", "40 ms", timetag_ms <= 40
    )
    report_figure("Median time from the onset to the message's arrival", f"{arrival_ms:.0f} ms")


def report_echo():
    gated_count = ungated_count = 0
    with tempfile.TemporaryDirectory() as directory:
        for preset in ECHO_PRESETS:
            notes, samples = render_band(Instrument(preset, random_seed=7), 12, Path(directory, "band.wav"))
            echo = np.pad(samples, (round(0.06 * SAMPLE_RATE), 0))
            gated_count += len(list_onsets(track_samples(echo, notes)))
            ungated_count += len(list_onsets(track_samples(echo)))
    figure = f"{gated_count} ({ungated_count} without the gate)"
    report_figure("Notes heard in the band's own echo", figure, "0", gated_count == 0)


def main(data_directory):
    paths = sorted(Path(data_directory, "solo_audio").glob("*.flac"))
    paths = [path for path in paths if not path.name.startswith("01")]
    report_files(paths)
    report_echo()
    report_jack(paths[::4])


if __name__ == "__main__":
    main(sys.argv[1])
