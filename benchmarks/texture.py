"""The texture model

Trained at the default size on two sets from Debian's `sonic-pi-samples` (CC0): `guit_*` and `tabla_*`.
Every tenth block of 128 ms is held out. Linear prediction has the order of the model's own predictors.
Spectra are long-term, in third-octave bands, of a minute of playing at voltage 0.5; `ambi_*` is a third set
that no model is trained on. `--steps 0` uses the command's default step count,
and `--minutes 60` generates one hour. The live test runs on JACK's dummy driver with 256-sample buffers.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.audio_baselines import (
    measure_count_model_bits,
    measure_linear_prediction_bits,
    measure_spectral_distance,
)
from benchmarks.report import report_figure
from oscmem.models.texture.corpus import read_recordings
from oscmem.models.texture.likelihood import measure_held_out_bits
from oscmem.models.texture.mulaw import AMPLITUDES, SAMPLE_RATE
from oscmem.models.texture.player import TexturePlayer
from oscmem.models.texture.training import MAX_STEPS, get_default_step_count, train_texture_model
from tests.jack import run_jack_server
from tests.synth.support import ScriptedServer, measure_level_db, record_synth, run_live_synth

SAMPLE_DIRECTORY = Path("/usr/share/sonic-pi/samples")


def measure_prediction(name, codes, steps):
    """Return the trained model and the mean seconds per training step."""
    step_times = []
    model = train_texture_model(codes, steps, progress=lambda *_: step_times.append(time.perf_counter()))
    bits, count_bits, (fixed_scale_bits, adaptive_scale_bits) = (
        measure_held_out_bits(model, codes),
        measure_count_model_bits(codes),
        measure_linear_prediction_bits(codes),
    )
    report_figure(
        f"{name}: held-out bits per sample, after {steps} steps",
        f"{bits:.3f}",
        "lowest",
        bits < min(count_bits, fixed_scale_bits, adaptive_scale_bits),
    )
    report_figure(f"{name}: order-2 counts", f"{count_bits:.3f}")
    report_figure(
        f"{name}: linear prediction, fixed / adaptive scale",
        f"{fixed_scale_bits:.3f} / {adaptive_scale_bits:.3f}",
    )
    memoryless_bits = measure_held_out_bits(train_texture_model(codes, steps, memory=False), codes)
    report_figure(
        f"{name}: trained without the memory layer", f"{memoryless_bits:.3f} ({memoryless_bits - bits:+.3f})"
    )
    return model, np.diff(step_times).mean()


def measure_timbre(name, model, recording_sets):
    samples = TexturePlayer(model, SAMPLE_RATE).read_samples(60 * SAMPLE_RATE)
    distances = {
        other: measure_spectral_distance(samples, AMPLITUDES[codes])
        for other, codes in recording_sets.items()
    }
    figure = ", ".join(f"{other} {distance:.1f} dB" for other, distance in distances.items())
    report_figure(
        f"{name}: spectral distance from",
        figure,
        "closest to its training set",
        min(distances, key=distances.get) == name,
    )


def measure_long_playback(model, minutes):
    player, resident_mb, levels = TexturePlayer(model, 48000), [], []
    start_time = time.process_time()
    for _ in range(minutes * 12):
        levels.append(measure_level_db(player.read_samples(5 * 48000)))
        resident_mb.append(psutil.Process().memory_info().rss / 2**20)
    speed, growth_mb = 60 * minutes / (time.process_time() - start_time), max(resident_mb) - resident_mb[1]
    report_figure("Generation on one core", f"{speed:.1f} times real time", "at least 2", speed >= 2)
    report_figure(
        f"Memory growth in {minutes} minutes",
        f"{growth_mb:.1f} MB",
        "at most the 9.2 MB ring buffer",
        growth_mb < 11,
    )
    report_figure("Quietest and loudest 5 s", f"{min(levels):.0f} and {max(levels):.0f} dBFS")


def measure_live_playback(model, directory, seconds=10):
    """The left channel is the texture. Right minus left is a held note, which reveals any dropout."""
    model.write_file(directory / "a.texture")
    with (
        run_jack_server(period=256, wait_for_clients=False) as jack,
        ScriptedServer(reverb=0.0, pan=1.0, instrument="pad") as server,
        run_live_synth(server.port, jack, "--texture", directory / "a.texture"),
    ):
        server.send_event("note", time.monotonic(), 1, 36, 70, 60000.0)
        time.sleep(3)

        def send_spikes():
            for _ in range(seconds * 4):
                server.send_event("spike", time.monotonic(), 1, "pitch", 0, 1, 0.5)
                time.sleep(0.25)

        samples, _ = record_synth(jack, directory / "take.wav", seconds, send_spikes)
    note_samples = samples[:, 1] - samples[:, 0]
    dropout_count = len(set(np.flatnonzero(np.abs(np.diff(note_samples, 3)) > 5e-4) // 512))
    silent_block_count = int(
        (np.abs(samples[: len(samples) // 256 * 256, 0]).reshape(-1, 256).max(axis=1) == 0).sum()
    )
    report_figure(
        f"Live for {seconds} s: dropouts in a held note",
        dropout_count,
        "0",
        dropout_count == 0 and note_samples.std() > 0.01,
    )
    report_figure(
        f"Live for {seconds} s: buffers without the texture", silent_block_count, "0", silent_block_count == 0
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="?")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--minutes", type=int, default=2)
    args = parser.parse_args()
    if not SAMPLE_DIRECTORY.is_dir():
        parser.error(f"{SAMPLE_DIRECTORY} does not exist; install the Debian package sonic-pi-samples")
    recording_sets = {
        name: read_recordings(sorted(SAMPLE_DIRECTORY.glob(f"{name}_*")))
        for name in ("guit", "tabla", "ambi")
    }
    for name in ("guit", "tabla"):
        model, step_seconds = measure_prediction(
            name, recording_sets[name], args.steps or get_default_step_count(recording_sets[name])
        )
        measure_timbre(name, model, recording_sets)
    minutes = step_seconds * MAX_STEPS / 60
    report_figure(
        f"Longest default training run ({MAX_STEPS} steps), extrapolated",
        f"{minutes:.1f} minutes",
        "at most 10",
        minutes <= 10,
    )
    measure_long_playback(model, args.minutes)
    with tempfile.TemporaryDirectory() as directory:
        measure_live_playback(model, Path(directory))


if __name__ == "__main__":
    main()
