"""The synth

Offline figures come from files written by `write_audio`, and speeds are relative to CPU time. A band's speed
covers the audio of 32 bars; the whole command also starts Python, learns and composes. Maximum load is
sixteen voices of four-note chords at velocity 127 with every fader at 1.

Live, the synth runs on JACK's dummy driver at 48 kHz with 256-sample buffers, and a scripted server sends
notes 40 ms ahead. One voice plays wood-block hits on the left, whose onsets are read from a recording of the
ports. The others play overlapping chords on the right, where a silent or repeated buffer is a dropout. The
SoundFont is the first that `oscmem doctor` lists. The first argument is the data directory, with `bands`.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile

from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.music.instruments.tone import pitch_to_hz
from oscmem.synth.offline import SAMPLE_RATE, write_audio
from oscmem.synth.soundfont_files import list_soundfonts
from tests.jack import run_jack_server
from tests.synth.soundfonts import write_soundfont
from tests.synth.support import (
    ScriptedServer,
    find_onsets,
    make_note,
    measure_cents_error,
    record_synth,
    run_live_synth,
)

BAND = ("piano", "finger-bass", "strings", "clean-guitar", "tenor-sax", "organ", "drums")
PERIOD = 256


def render_timed(path, events, voices, soundfont=None):
    """Return the rendered samples and the speed as a multiple of real time."""
    start_time = time.process_time()
    write_audio(events, path, voices, soundfont=soundfont)
    seconds = time.process_time() - start_time
    samples = soundfile.read(path)[0]
    return samples, len(samples) / SAMPLE_RATE / seconds


def measure_accuracy(path):
    rng = np.random.default_rng(0)
    onsets, pitches = np.arange(30) * 2 * SAMPLE_RATE + rng.integers(0, 5000, 30), rng.uniform(36, 96, 30)
    notes = [
        make_note(start / SAMPLE_RATE, pitch, duration=1)
        for start, pitch in zip(onsets, pitches, strict=True)
    ]
    sine_font = write_soundfont(path.with_name("sine.sf2"), {(0, 0): 0})
    for name, font in (("built-in", None), ("a sine SoundFont", sine_font)):
        samples = render_timed(path, notes, [{"reverb": 0.0}], font)[0][:, 0]
        error_ms = np.abs(find_onsets(samples) - 1 - onsets).max() * 1000 / SAMPLE_RATE
        report_figure(
            f"Offline onsets, {name}, worst error", f"{error_ms:.2f} ms", "within 1 ms", error_ms < 1
        )
        cents = max(
            abs(measure_cents_error(samples[start:][:SAMPLE_RATE], SAMPLE_RATE, pitch_to_hz(pitch)))
            for start, pitch in zip(onsets, pitches, strict=True)
        )
        report_figure(
            f"Fractional pitches, {name}, worst error", f"{cents:.2f} cents", "within 1 cent", cents < 1
        )


def measure_band_speed(path, song_paths):
    for name, seeds_list in (
        ("the default band", [[]]),
        (f"{len(song_paths)} learned bands, worst", [[each] for each in song_paths]),
    ):
        speeds, peaks = [], []
        for seeds in seeds_list:
            instrument = Instrument(seeds=seeds)
            events = instrument.piece(32)
            samples, speed = render_timed(path, events, instrument.get_initial_voice_settings(events))
            speeds.append(speed)
            peaks.append(20 * np.log10(np.abs(samples).max()))
        figure = f"{min(speeds):.0f} times real time, peak {max(peaks):.1f} dBFS"
        report_figure(f"Offline speed, {name}", figure, "at least 30", min(speeds) >= 30)
    for flags in ([], ["--bars", "128"]):
        start_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-m", "oscmem", "render", "-o", path, *flags], check=True)
        speed = soundfile.info(path).duration / (
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_seconds
        )
        command = " ".join(["oscmem render", *flags])
        report_figure(
            f"The whole command `{command}`", f"{speed:.0f} times real time", "at least 30", speed >= 30
        )


def measure_maximum_load(path):
    rng, faders = np.random.default_rng(0), {"level": 1.0, "volume": 1.0, "reverb": 1.0}
    chords = [
        make_note(i / 2, int(rng.integers(30, 90)), 127, 0.45, v // 4 + 1)
        for i in range(20)
        for v in range(64)
    ]
    samples, speed = render_timed(
        path, chords, [faders | {"instrument": BAND[v % len(BAND)]} for v in range(16)]
    )
    peak = 20 * np.log10(np.abs(samples).max())
    report_figure("Offline speed, maximum load", f"{speed:.1f} times real time")
    report_figure("Peak at maximum load", f"{peak:.2f} dBFS", "under 0", peak < 0)


def send_band_notes(server, voice_count, step_count):
    rng = np.random.default_rng(0)
    for due_time in time.monotonic() + 0.2 + np.arange(step_count) * 0.5003:
        time.sleep(max(0, due_time - 0.04 - time.monotonic()))
        server.send_event("note", float(due_time), 1, 72, 127, 30.0)
        for voice in range(2, voice_count + 1):
            for pitch in rng.integers(40, 76, 3):
                server.send_event("note", float(due_time), voice, int(pitch), 60, 600.0)


def measure_live_timing(path, name, voice_count, arguments, seconds=10):
    values = {f"voice/{voice}/instrument": BAND[voice % len(BAND)] for voice in range(2, voice_count + 1)}
    values = {"reverb": 0.0, "pan": 1.0, "voice/1/pan": -1.0, "voice/1/instrument": "woodblock"} | values
    with run_jack_server(period=PERIOD, wait_for_clients=False) as jack, ScriptedServer(**values) as server:
        start_time = time.perf_counter()
        with run_live_synth(server.port, jack, *arguments) as synth:
            launch_seconds, process = time.perf_counter() - start_time, psutil.Process(synth.pid)
            time.sleep(1)
            process.cpu_percent()
            samples, rate = record_synth(
                jack, path, seconds + 1, lambda: send_band_notes(server, voice_count, 2 * seconds)
            )
            usage = f"{process.cpu_percent():.0f}% of a core, {process.memory_info().rss >> 20} MB"
    onsets = find_onsets(samples[:, 0])
    errors_ms = (onsets / rate - np.arange(len(onsets)) * 0.5003) * 1000
    error_ms = np.ptp(errors_ms) / 2
    band = samples[onsets[0] + PERIOD : onsets[-1], 1]
    buffers = band[: len(band) // PERIOD * PERIOD].reshape(-1, PERIOD // 2)
    dropout_count = np.sum(~buffers[2:].any(axis=1) | (buffers[2:] == buffers[:-2]).all(axis=1)) // 2
    report_figure(f"Live, {name}", f"{usage}, ready in {launch_seconds:.1f} s")
    report_figure(
        f"Live, {name}: worst onset error about a constant latency",
        f"{error_ms:.2f} ms",
        "within 1 ms",
        error_ms < 1,
    )
    report_figure(f"Live, {name}: dropouts in {seconds} s", dropout_count, "0", not dropout_count)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        take_path = Path(directory) / "take.wav"
        measure_accuracy(take_path)
        measure_band_speed(take_path, sorted(Path(sys.argv[1], "bands").glob("*.mid"))[::24])
        measure_maximum_load(take_path)
        measure_live_timing(take_path, "16 built-in parts", 16, [])
        measure_live_timing(take_path, "8 sampled parts", 8, ["--soundfont", list_soundfonts()[0]])
