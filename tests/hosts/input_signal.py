"""A synthetic instrument for the audio-input objects."""

import numpy as np

SAMPLE_RATE_HZ = 44100
INPUT_PITCHES = [57, 60, 60, 61, 45, 76]


def synthesise_input():
    """Return `INPUT_PITCHES` as decaying tones of three harmonics with vibrato, between short rests."""
    times = np.arange(int(0.3 * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    envelope = 0.2 * np.minimum(1, np.minimum(times, times[::-1]) / 0.01) * np.exp(-3 * times)
    rest, segments = np.zeros(int(0.08 * SAMPLE_RATE_HZ)), []
    for pitch in INPUT_PITCHES:
        frequencies_hz = 440 * 2 ** ((pitch - 69 + 0.2 * np.sin(2 * np.pi * 6 * times)) / 12)
        phases = 2 * np.pi * np.cumsum(frequencies_hz) / SAMPLE_RATE_HZ
        segments += [rest, envelope * sum(np.sin(number * phases) / number for number in (1, 2, 3))]
    return np.concatenate([*segments, rest])
