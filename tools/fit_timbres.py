"""Fits the built-in synth's harmonic timbres to a General MIDI SoundFont, and writes `fitted.npy`.

    python -m tools.fit_timbres FluidR3Mono_GM.sf3

Each program is played at velocity 100 in each register. Only levels in whole decibels are kept, no audio.
"""

import sys
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np

from oscmem.events import Note
from oscmem.music.instruments import INSTRUMENTS, fitted
from oscmem.music.instruments.general_midi import PROGRAM_NAMES
from oscmem.music.instruments.tone import CONTOUR_SECONDS, LOUDNESS_WINDOW_SECONDS, pitch_to_hz
from oscmem.synth.soundfont_source import SoundFontSource

RATE = 44_100
BLOCK_SIZE = 4096
HELD_SECONDS, SHORT_SECONDS, RING_SECONDS = 4.0, 0.3, 1.5
MIN_RELEASE_SECONDS = 0.06
SILENCE_DB = -75
MAX_LEVEL_DEVIATION_DB = 2
"""Half of a note's deviation from the font's median loudness is kept, up to this much."""
MIN_DECAY_DB = 1.5
"""A smaller fall between the last two contour levels is a fluctuation of a sustained tone."""


class NotePlayer:
    def __init__(self, source):
        self._source, self._position = source, 0

    def play_note(self, name, pitch, duration, seconds, velocity=100):
        """Return `seconds` of mono samples, and let the note die away."""
        source, blocks = self._source, []
        note = source.prepare_note(Note(0, 0, 1, pitch, velocity, duration, 0), INSTRUMENTS[name])
        source.start_note(note, self._position)
        while len(blocks) * BLOCK_SIZE < seconds * RATE or np.abs(blocks[-1]).max() > 1e-5:
            source.render_block(self._position)
            self._position += BLOCK_SIZE
            blocks.append(source.buffers[0].mean(axis=0))
        return np.concatenate(blocks)[: round(seconds * RATE)].astype(float)


def to_decibels(power):
    return 10 * np.log10(power + 1e-14)


def slice_around(samples, seconds, width_seconds):
    start = max(0, round((seconds - width_seconds / 2) * RATE))
    return samples[start : start + round(width_seconds * RATE)]


def measure_loudness_db(samples):
    """Return the level of the loudest window in the first second, with 4 dB of emphasis above 2 kHz."""
    hz = np.fft.rfftfreq(RATE, 1 / RATE)
    weighted = np.fft.irfft(np.fft.rfft(samples, RATE) * (1 + 0.58 * hz**2 / (hz**2 + 1500**2)))
    energy, width = np.cumsum(np.append(0, weighted**2)), round(LOUDNESS_WINDOW_SECONDS * RATE)
    return to_decibels((energy[width:] - energy[:-width]).max() / width)


def measure_contour_db(samples, hz):
    widths = [max(1, round(0.6 * seconds * hz)) / hz for seconds in CONTOUR_SECONDS]
    windows = [slice_around(samples, *each) for each in zip(CONTOUR_SECONDS, widths, strict=True)]
    contour = to_decibels(np.array([np.mean(window**2) for window in windows]))
    if contour[-2] - contour[-1] < MIN_DECAY_DB or contour[-1] > contour.max() - 6:
        contour[-2:] = contour[-2:].mean()
    return contour


def measure_spectrum_db(samples, seconds, hz):
    window = slice_around(samples, seconds, max(5 / hz, 0.8 * seconds))
    fft_size = 1 << max(13, len(window).bit_length())
    power = np.abs(np.fft.rfft(window * np.hanning(len(window)), fft_size)) ** 2
    edges = [round((edge - 0.5) * hz * fft_size / RATE) for edge in fitted.BAND_EDGES]
    bands = np.array([power[low:high].sum() for low, high in pairwise(edges)])
    return to_decibels(bands / (bands.sum() + 1e-30) / np.diff(fitted.BAND_EDGES))


def measure_release_seconds(held, released):
    """The synth's release curve is at -25 dB after 60% of its time."""
    start, width = round(SHORT_SECONDS * RATE), RATE // 50
    held_db, released_db = (
        to_decibels(np.mean(each[start:][: round(RING_SECONDS * RATE)].reshape(-1, width) ** 2, axis=1))
        for each in (held, released)
    )
    is_over = (released_db < held_db - 25) | (released_db < held_db[0] - 40)
    seconds = (is_over.argmax() + 0.5) * width / RATE / 0.6 if is_over.any() else RING_SECONDS
    return np.clip(seconds, MIN_RELEASE_SECONDS, RING_SECONDS)


def measure_note(player, name, pitch):
    """Return (loudness, contour, spectra, release time), or None if the font has no such note."""
    held, hz = player.play_note(name, pitch, HELD_SECONDS, HELD_SECONDS), pitch_to_hz(pitch)
    if (loudness := measure_loudness_db(held)) < SILENCE_DB:
        return None
    contour = measure_contour_db(held, hz) - loudness
    last_audible = max(t for t, level in zip(CONTOUR_SECONDS, contour, strict=True) if level > -45)
    spectra = [measure_spectrum_db(held, min(t, last_audible), hz) for t in fitted.SPECTRUM_SECONDS]
    released = player.play_note(name, pitch, SHORT_SECONDS, SHORT_SECONDS + RING_SECONDS)
    return loudness, contour, np.array(spectra), measure_release_seconds(held, released)


def fit_timbres(player):
    notes = [
        [measure_note(player, name, pitch) for pitch in fitted.REGISTER_PITCHES] for name in PROGRAM_NAMES
    ]
    median_db = np.median([note[0] for registers in notes for note in registers if note])
    print(f"median loudness {median_db:.1f} dB")
    data = np.zeros((len(notes), len(fitted.REGISTER_PITCHES)), fitted.FITTED_DTYPE)
    for program, register in np.ndindex(data.shape):
        nearest = min((abs(index - register), index) for index, note in enumerate(notes[program]) if note)[1]
        loudness, contour, spectra, release_seconds = notes[program][nearest]
        contour = contour + np.clip(
            (loudness - median_db) / 2, -MAX_LEVEL_DEVIATION_DB, MAX_LEVEL_DEVIATION_DB
        )
        data[program, register] = (
            np.clip(contour, -100, 20).round(),
            np.clip(spectra, -100, 0).round(),
            round(100 * release_seconds),
        )
    return data


if __name__ == "__main__":
    with closing(SoundFontSource(Path(sys.argv[1]), RATE, BLOCK_SIZE)) as soundfont:
        np.save(fitted.DATA_PATH, fit_timbres(NotePlayer(soundfont)))
