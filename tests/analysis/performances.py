"""Simulated performances of melodies whose notated rhythm is known."""

import numpy as np

from oscmem.music import Metre
from oscmem.music.score import NoteArray, Part, Score

ONSET_DEVIATION_S = 0.015


def simulate_beat_times(beat_count, bpm, rng, rubato):
    """The log tempo follows a slow sine of amplitude `rubato`, plus a random walk."""
    sine = np.sin(2 * np.pi * (np.arange(beat_count) / rng.uniform(16, 48) + rng.random()))
    random_walk = rng.normal(0, 0.08, beat_count).cumsum()
    times_s = np.cumsum(60 / bpm * np.exp(rubato * (sine + random_walk)))
    return times_s + rng.uniform(1, 3) - times_s[0]


def record_parts(parts, beat_times_s, rng):
    """Return `parts` played to `beat_times_s`, as recorded by a sequencer that is set to 120 bpm and 4/4."""
    beats, recorded = np.arange(len(beat_times_s)), []
    for part in parts:
        notes = part.notes
        onsets_s = np.interp(notes.onsets, beats, beat_times_s) + rng.normal(0, ONSET_DEVIATION_S, notes.size)
        gates = rng.uniform(0.75, 1.05, notes.size)
        ends_s = np.interp(notes.onsets + notes.durations * gates, beats, beat_times_s)
        onsets_s = np.maximum.accumulate(onsets_s.clip(0))
        velocities = (notes.velocities + rng.integers(-20, 20, notes.size)).clip(1, 127)
        played = NoteArray.from_times(
            2 * onsets_s, 2 * np.maximum(ends_s, onsets_s + 0.03), notes.pitches, velocities
        )
        recorded.append(part._replace(notes=played, pedal=2 * np.interp(part.pedal, beats, beat_times_s)))
    return Score(tuple(recorded), metre=Metre(), tempo=120.0, is_notated=False)


def to_part(melody):
    ends = melody.onsets + melody.durations
    return Part(NoteArray.from_times(melody.onsets, ends, melody.pitches, np.full(len(melody), 80)))


def simulate_performance(melody, bpm, rng, *, rubato=0.04):
    """Return `melody` played at about `bpm` with no click."""
    beat_count = int(np.ceil(melody.onsets[-1] + melody.durations[-1] + 2))
    return record_parts([to_part(melody)], simulate_beat_times(beat_count, bpm, rng, rubato), rng)


def measure_rhythm_accuracy(actual, expected, time_scale=1.0):
    """Return the fraction of inter-onset intervals of `actual`, times `time_scale`, that match `expected`."""
    if len(actual) != len(expected):
        return 0.0
    return float(np.isclose(np.diff(actual.onsets) * time_scale, np.diff(expected.onsets), atol=1e-3).mean())
