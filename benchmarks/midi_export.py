"""Exported MIDI and tunings

Loudness: 32 bars of each preset, with a fade of `volume`, a fade of one voice's `level` and a change of
instrument, are rendered by the built-in synth and exported as MIDI. The `fluidsynth` program plays the export
with the first font that `oscmem doctor` lists. Levels are those of 1 s windows, and the error is the RMS
difference once the mean is removed. The baseline is the same export without its controllers.

Tuning: each scale in DATA_DIRECTORY/tunings, alone, and each keyboard map on 31edo.scl, plays 12 isolated
notes through the built-in synth, and through an exported file and the `fluidsynth` program. The frequency is
the peak of each note's spectrum. The font's samples have errors of their own, so its notes are measured
against the same keys without a bend.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import mido
import numpy as np
import soundfile

from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.errors import OscmemError
from oscmem.events import Note, Tempo
from oscmem.files.scala import read_tuning
from oscmem.files.writers.midi import write_midi
from oscmem.instrument.presets import load_preset
from oscmem.music import Key, Metre
from oscmem.music.instruments.tone import pitch_to_hz
from oscmem.music.tuning import build_pitch_table
from oscmem.offline.render import write
from oscmem.osc.protocol import parse_command
from oscmem.synth.offline import SAMPLE_RATE, write_audio
from oscmem.synth.soundfont_files import list_soundfonts
from tests.synth.support import measure_cents_error

PRESETS = ("jazz", "funk", "ballad", "quartet")
CHANGES = ((5, 6, "volume", 0.25), (13, 4, "volume", 0.7), (19, 4, "voice/1/level", 0.2))
NOTE_SECONDS = 2


def read_mono(path):
    return soundfile.read(path)[0].mean(axis=1)


def play_with_fluidsynth(path, *flags):
    output = path.with_suffix(".played.wav")
    command = ["fluidsynth", "-niq", "-r", str(SAMPLE_RATE), "-O", "float", *flags, "-F", output]
    subprocess.run([*command, list_soundfonts()[0], path], check=True, capture_output=True)
    return read_mono(output)


def compute_levels_db(samples, seconds):
    return 10 * np.log10((samples[: seconds * SAMPLE_RATE].reshape(seconds, -1) ** 2).mean(axis=1) + 1e-12)


def measure_loudness(name, directory):
    preset = load_preset(name)
    preset.schedule = [
        {"bar": bar, "over": bars, "set": [parse_command(path, [value])], "commands": []}
        for bar, bars, path, value in (*CHANGES, (27, 0, "voice/1/instrument", "flute"))
    ]
    instrument = Instrument(preset)
    events = instrument.piece(32)
    for extension in ("wav", "mid"):
        write(events, directory / f"band.{extension}", instrument)
    file = mido.MidiFile(directory / "band.mid")
    for track in file.tracks:
        track[:] = [
            mido.MetaMessage("text", time=each.time) if each.type == "control_change" else each
            for each in track
        ]
    file.save(directory / "plain.mid")
    seconds = int(max(event.time for event in events if type(event) is Note))
    own = compute_levels_db(read_mono(directory / "band.wav"), seconds)
    played, plain = (
        compute_levels_db(play_with_fluidsynth(directory / f"{stem}.mid"), seconds)
        for stem in ("band", "plain")
    )
    figure = (
        f"correlation {np.corrcoef(own, played)[0, 1]:.2f}, error {np.std(own - played):.1f} dB "
        f"(without controllers: {np.corrcoef(own, plain)[0, 1]:.2f}, {np.std(own - plain):.1f} dB)"
    )
    report_figure(f"Loudness of the export against the render, `{name}`", figure)


def make_notes(pitches):
    times = NOTE_SECONDS * np.arange(len(pitches), dtype=float)
    notes = (Note(time, time, 1, pitch, 90, 1.2, 1) for time, pitch in zip(times, pitches, strict=True))
    return [Tempo(0.0, 0.0, 60.0), *notes]


def measure_errors(samples, pitches):
    starts = (round((NOTE_SECONDS * index + 0.2) * SAMPLE_RATE) for index in range(len(pitches)))
    return np.array(
        [
            measure_cents_error(samples[start : start + SAMPLE_RATE], SAMPLE_RATE, pitch_to_hz(pitch))
            for start, pitch in zip(starts, pitches, strict=True)
        ]
    )


def measure_exported_errors(pitches, path):
    write_midi(make_notes(pitches), path, key=Key(), metre=Metre(), voices=[{"instrument": "piano"}])
    return measure_errors(play_with_fluidsynth(path, "-R0", "-C0"), pitches)


def measure_tunings(tuning_directory, directory):
    names = [str(path) for path in sorted(tuning_directory.glob("*.scl"))]
    names += [f"{tuning_directory / '31edo.scl'} {path}" for path in sorted(tuning_directory.glob("*.kbm"))]
    pitches, refused_count = set(), 0
    for name in names:
        try:
            pitches.update(build_pitch_table(read_tuning(name), 0).note_pitches[60:72])
        except OscmemError as error:
            refused_count += 1
            print(error, file=sys.stderr)
    report_figure("Tuning files read", f"{len(names) - refused_count} of {len(names)}; the rest name a cause")
    pitches = sorted(pitches)
    write_audio(make_notes(pitches), directory / "tuned.wav", [{"instrument": "piano", "reverb": 0.0}])
    keys = sorted(set(map(round, pitches)))
    key_errors = dict(zip(keys, measure_exported_errors(keys, directory / "keys.mid"), strict=True))
    exported = measure_exported_errors(pitches, directory / "tuned.mid")
    for output, errors in (
        ("built-in synth", measure_errors(read_mono(directory / "tuned.wav"), pitches)),
        ("exported MIDI", exported - [key_errors[round(pitch)] for pitch in pitches]),
    ):
        worst = np.abs(errors).max()
        measure = f"Worst of {len(pitches)} tuned pitches, {output}"
        report_figure(measure, f"{worst:.2f} cents", "within 1 cent", worst < 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        measure_tunings(Path(sys.argv[1], "tunings"), Path(temporary_directory))
        for preset_name in PRESETS:
            measure_loudness(preset_name, Path(temporary_directory))
