"""The built-in timbres against a SoundFont

Each of the 112 musical programs plays a 1 s note in both synths, at a pitch and a velocity that the timbres
were not fitted at. Spectra are the levels of third-octave bands over the note, and envelopes are the levels
of 50 ms windows; both are relative to the note's total and floored at -40 dB. The baseline compares each
program with the font's other programs. The font is the first that `oscmem doctor` lists. Loudness is the
level of the loudest 250 ms, with 4 dB of treble emphasis. Tuning is read from a 1 s note at a fractional
pitch.
"""

from contextlib import closing

import numpy as np

from benchmarks.report import report_figure
from oscmem.music.instruments.general_midi import PROGRAM_NAMES
from oscmem.music.instruments.tone import pitch_to_hz
from oscmem.synth.soundfont_files import list_soundfonts
from oscmem.synth.sources import open_source
from tests.synth.support import measure_cents_error
from tools.fit_timbres import BLOCK_SIZE, RATE, NotePlayer, measure_loudness_db, to_decibels

NAMES = PROGRAM_NAMES[:112]
PITCH, VELOCITY = 57, 84


def to_relative_levels(power):
    return np.maximum(-40, to_decibels(power / power.sum(axis=1, keepdims=True)))


def compute_features(notes):
    band_edges = np.geomspace(100, 12_800, 22).astype(int)
    spectra = np.add.reduceat(np.abs(np.fft.rfft(notes[:, :RATE])) ** 2, band_edges, axis=1)
    envelopes = (notes.reshape(len(notes), -1, RATE // 20) ** 2).sum(axis=2)
    return {"Spectrum": to_relative_levels(spectra), "Envelope": to_relative_levels(envelopes)}


def play_programs(font, pitch):
    with closing(open_source(font, RATE, BLOCK_SIZE, is_live=False)) as source:
        player = NotePlayer(source)
        return np.array([player.play_note(name, pitch, 1, 1.5, VELOCITY) for name in NAMES])


if __name__ == "__main__":
    built_in, sampled = (play_programs(font, PITCH) for font in (None, list_soundfonts()[0]))
    sampled_features = compute_features(sampled)
    for feature, levels in compute_features(built_in).items():
        distances = np.sqrt(((levels[:, None] - sampled_features[feature]) ** 2).mean(axis=2))
        figure = f"{np.median(distances.diagonal()):.1f} dB (other programs: {np.median(distances):.1f} dB)"
        report_figure(f"{feature}: median RMS difference from the same program", figure)
    for synth, notes in (("built-in", built_in), ("SoundFont", sampled)):
        loudness = [*map(measure_loudness_db, notes)]
        figure = (
            f"{np.median(loudness):.1f} dB, deviation {np.std(loudness):.1f}, range {np.ptp(loudness):.1f}"
        )
        report_figure(f"Loudness of the programs, {synth}", figure)
    cents = max(
        abs(measure_cents_error(note[:RATE], RATE, pitch_to_hz(pitch)))
        for pitch in (45.37, 76.81)
        for note in play_programs(None, pitch)
    )
    report_figure("Tuning of the built-in programs, worst", f"{cents:.2f} cents", "within 1 cent", cents < 1)
