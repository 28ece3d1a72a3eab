"""A band learned from one song.

python -m benchmarks.band DATA_DIRECTORY [--tuning-half] [--rolls DIRECTORY]

Each measurable song of `bands` seeds the default preset alone, which plays 96 bars to a MIDI file. The songs
at even indices served to choose the model's weights; the figures are from the others. `style_profiles` has
the measures. A seed is identified if its mean fit to the output is higher than that of every other song.

For harmony the same band plays `PROGRESSION`. A bar's chroma is the sounding time of each pitch class in all
pitched voices. Its fit to a triad is the share of that time on the triad's notes. A tie for
the best triad, as over a bare fifth, counts as a miss.

The live figures are those of a server that plays the first song with eight parts to one subscriber.

For groove, each take of `grooves` supplies the drums under the `folk` tunes. Timing is the mean offset from
the sixteenth-note grid and velocity the mean velocity, of each (drum, sixteenth) with at least four strokes.
The figure is the median over the takes of the correlation between the drummer's means and ours.
"""

import csv
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import psutil

import oscmem
from benchmarks import style_profiles
from benchmarks.report import report_figure
from benchmarks.style_profiles import PROFILE_NAMES, read_midi_notes
from oscmem.files.writers.canvas import VOICE_COLOURS, create_figure
from tests.support import LoopbackClient, ServerProcess

BAR_COUNT = 96
PROGRESSION = ("Ebm", "B", "F#", "Bbm", "E", "Abm", "D", "Bb")
PROGRESSION_TRIADS = (15, 11, 6, 22, 4, 20, 2, 10)
"""Indices into `TRIAD_TEMPLATES`: twelve major triads, then twelve minor ones."""
TRIAD_TEMPLATES = np.array(
    [np.roll(np.bincount([0, third, 7], minlength=12), root) for third in (4, 3) for root in range(12)]
)
MIN_STROKE_COUNT = 4
LIVE_SECONDS = 30


def render_notes(seeds, bar_count=BAR_COUNT, **controls):
    """Return the notes of a piece as a MIDI file has them, its tempo, and the CPU seconds per note."""
    instrument = oscmem.Instrument("default", seeds, warn=lambda _: None, **controls)
    start = time.process_time()
    events = instrument.piece(bar_count)
    seconds = (time.process_time() - start) / sum(type(event) is oscmem.Note for event in events)
    with tempfile.TemporaryDirectory() as directory:
        oscmem.write(events, path := Path(directory) / "output.mid", instrument)
        return read_midi_notes(path), instrument.get("tempo"), seconds


def measure_chord_fit(notes):
    """Return the share of bars whose best triad is the written one, and the mean fit to the written one."""
    pitched, bar_count = notes.select_pitched(), 4 * len(PROGRESSION)
    bar_starts = 4 * np.arange(bar_count)[:, None]
    ends = np.minimum(pitched.onsets + pitched.durations, bar_starts + 4)
    chroma = (ends - np.maximum(pitched.onsets, bar_starts)).clip(0) @ np.eye(12)[pitched.pitches % 12]
    is_sounding = chroma.sum(axis=1) > 0
    fits = chroma[is_sounding] @ TRIAD_TEMPLATES.T / chroma[is_sounding].sum(axis=1, keepdims=True)
    written = fits[np.arange(len(fits)), np.resize(PROGRESSION_TRIADS, bar_count)[is_sounding]]
    return np.mean(written > np.sort(fits)[:, -2] + 1e-9), written.mean()


def draw_rolls(source, output, path):
    """Draw 16 bars of the song above 16 bars of the output. The drums are at the bottom, in white."""
    with create_figure(path, 16, 8) as figure:
        for axes, notes in zip(figure.subplots(2, sharex=True, sharey=True), (source, output), strict=True):
            draw_roll(axes, notes)


def draw_roll(axes, notes):
    notes = notes.select_notes((notes.onsets >= 64) & (notes.onsets < 128))
    is_drum = notes.channels == style_profiles.DRUM_CHANNEL
    colours = np.where(is_drum, "white", np.take(VOICE_COLOURS, notes.channels, mode="wrap"))
    heights = np.where(is_drum, notes.pitches / 2 - 12, notes.pitches)
    ends = notes.onsets + np.where(is_drum, 0.12, np.maximum(0.1, notes.durations - 0.05))
    axes.hlines(heights, notes.onsets, ends, colours, linewidth=2)
    axes.set(xlim=(64, 128), xticks=range(64, 129, 4))


def report_style(paths, roll_directory):
    sources = [read_midi_notes(path) for path in paths]
    source_profiles = [style_profiles.compute_style_profiles(notes) for notes in sources]
    rows = []
    for index, (path, source) in enumerate(zip(paths, sources, strict=True)):
        output, tempo, note_seconds = render_notes([path])
        start = time.process_time()
        oscmem.Instrument("default", [path], warn=lambda _: None)
        learning_seconds = time.process_time() - start
        profiles = style_profiles.compute_style_profiles(output)
        fits = np.array([list(map(np.dot, profiles, each, strict=True)) for each in source_profiles])
        rows.append(
            (
                *fits[index],
                fits.mean(axis=1).argmax() == index,
                abs(tempo - oscmem.read_seeds([path], warn=lambda _: None)[0].tempo) < 0.01,
                abs(style_profiles.measure_continuity(output) - style_profiles.measure_continuity(source)),
                *measure_chord_fit(render_notes([path], 40, chords=" | ".join(PROGRESSION))[0]),
                style_profiles.measure_longest_copy(source, output),
                learning_seconds,
                note_seconds,
            )
        )
        if roll_directory:
            click.echo(f"{path.name} {np.round(rows[-1], 2).tolist()} {note_seconds * 1e6:.0f}", err=True)
            draw_rolls(source, output, roll_directory / f"{path.stem}.png")
    *fits, identified, same_tempo, continuity, best_triad, chord_fit = np.mean(rows, axis=0)[:-3]
    copied, learning_seconds, note_seconds = np.median(rows, axis=0)[-3:]
    for name, fit in zip(PROFILE_NAMES, fits, strict=True):
        report_figure(f"Style fit of {name}, mean of {len(paths)} songs", f"{fit:.3f}", "0.92", fit >= 0.92)
    report_figure("Seed identified", f"{identified:.0%}", "95%", identified >= 0.95)
    report_figure("Plays at the seed's tempo", f"{same_tempo:.0%}", "100%", same_tempo == 1)
    report_figure(
        "Continuity, mean distance from the song's", f"{continuity:.3f}", "0.07", continuity <= 0.07
    )
    report_figure("Consecutive bars copied, median", f"{copied:g}", "2", copied <= 2)
    report_figure("New chords: the written triad fits best", f"{best_triad:.1%}", "95%", best_triad >= 0.95)
    report_figure("New chords: mean fit", f"{chord_fit:.3f}", "0.90", chord_fit >= 0.9)
    report_figure("Read and learn, median", f"{learning_seconds:.3f} s", "0.25 s", learning_seconds < 0.25)
    report_figure("CPU per note, median", f"{note_seconds * 1e3:.3f} ms", "0.05 ms", note_seconds <= 5e-5)


def average_strokes(notes):
    """Return the mean (offset, velocity) of each (drum, sixteenth) that has enough strokes."""
    drums = notes.select_drums()
    sixteenths = drums.round_onsets(4)
    keys, values = (
        drums.pitches * 16 + sixteenths % 16,
        np.c_[drums.onsets - sixteenths / 4, drums.velocities],
    )
    return {
        key: values[keys == key].mean(axis=0)
        for key, count in zip(*np.unique(keys, return_counts=True), strict=True)
        if count >= MIN_STROKE_COUNT
    }


def report_groove(paths):
    correlations = []
    for path in paths:
        played = average_strokes(read_midi_notes(path))
        ours = average_strokes(render_notes(["folk", path], metre="4/4")[0])
        pairs = np.array([(played[key], ours[key]) for key in played.keys() & ours.keys()])
        if len(played) >= 8:
            correlations.append([np.corrcoef(pairs[:, :, column].T)[0, 1] for column in (0, 1)])
    for name, correlation in zip(("timing", "velocity"), np.median(correlations, axis=0), strict=True):
        measure = f"Drummers' {name} by position, {len(correlations)} takes"
        report_figure(measure, f"{correlation:.3f}", "0.9", correlation >= 0.9)


def report_live(paths):
    path = next(path for path in paths if oscmem.Instrument("default", [path]).get("voices") == 8)
    with ServerProcess(path) as server, LoopbackClient(server.port) as client:
        client.send("subscribe", 0, "ahead")
        client.send("start")
        client.collect_messages(5)
        process = psutil.Process(server.process.pid)
        process.cpu_percent()
        client.collect_messages(LIVE_SECONDS)
        percent, late_count = process.cpu_percent(), client.get_status()["late"]
    report_figure("Eight parts live: share of a core", f"{percent:.1f}%", "5%", percent < 5)
    report_figure("Eight parts live: late events", late_count, "0", late_count == 0)


@click.command()
@click.argument("data_directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--tuning-half", is_flag=True, help="Measure the songs that the weights were chosen on.")
@click.option("--rolls", type=click.Path(exists=True, path_type=Path), help="Draw piano rolls here.")
def main(data_directory, tuning_half, rolls):
    with (data_directory / "bands" / "index.tsv").open(encoding="utf-8") as file:
        names = [row["file"] for row in csv.DictReader(file, delimiter="\t") if row["is_measurable"] == "1"]
    half = slice(0 if tuning_half else 1, None, 2)
    report_style([data_directory / "bands" / name for name in names[half]], rolls)
    report_live([data_directory / "bands" / name for name in names[half]])
    report_groove(sorted((data_directory / "grooves").glob("*4-4.mid"))[half])


if __name__ == "__main__":
    main()
