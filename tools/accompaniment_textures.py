"""Random accompaniments with known chords, as training data for the chord classifier.

They cover what pop piano does not: block chords of every quality, stride, walking basses and rock riffs.
A note is (onset, end, pitch), in beats. A texture returns the notes of one chord from beat 0.
"""

import numpy as np

from oscmem.analysis.harmony.chord_classifier import RECOGNISED_QUALITIES
from oscmem.music import Chord

DIATONIC_CHORDS = (
    "C C C C F F F G G G Am Am Am Dm Dm Em G7 Dm7 Am7 Em7 Cmaj7 Fmaj7 E7 D7 A7 E D Bb Fm Bm7b5 Gsus4 Csus2 "
    "C/E G/B C/G F/A D/F# Am7/G G7/F Cmaj7/B"
)
RIFF_INTERVALS = {"m": (0, 0, 0, 3, 5, 7, 10, 12, -2, -5), "5": (0, 0, 0, 0, 5, 7, 10, 12, -2, -5)}
BOOGIE_INTERVALS = (0, 0, 4, 7, 9, 10, 12, -5)


def voice_chord(chord, lowest_pitch):
    return sorted(lowest_pitch + (tone - lowest_pitch) % 12 for tone in chord.pitch_classes)


def get_bass_pitch(chord, lowest_pitch):
    return lowest_pitch + (chord.bass_pitch_class - lowest_pitch) % 12


def strike_pitches(pitches, beats, interval, gate, first=0.0):
    return [
        (onset, min(beats, onset + interval * gate), pitch)
        for onset in np.arange(first, beats, interval)
        for pitch in pitches
    ]


def play_blocks(chord, beats, rng, style):
    pitches = voice_chord(chord, style["middle"])
    if style["has_bass"] or chord.bass_interval or chord.quality not in ("", "m", "7"):
        bass = get_bass_pitch(chord, style["low"])
        pitches = [bass, *pitches] if style["has_bass"] else [bass + 12, *voice_chord(chord, bass + 13)]
    return strike_pitches(pitches, beats, min(beats, style["interval"] * 4), style["gate"])


def play_stride(chord, beats, rng, style):
    bass = get_bass_pitch(chord, style["low"])
    fifth = bass if chord.bass_interval else bass + chord.intervals[:3][-1] - 12
    notes = strike_pitches([bass], beats, 4, 0.22) + strike_pitches([fifth], beats, 4, 0.22, first=2)
    return notes + strike_pitches(voice_chord(chord, style["middle"]), beats, 2, 0.35, first=1)


def play_arpeggio(chord, beats, rng, style):
    bass = get_bass_pitch(chord, style["low"] + (0 if style["has_bass"] else 19))
    pitches = [bass, *voice_chord(chord, bass + style["spread"])]
    cycle = (pitches + pitches[-2:0:-1]) if style["is_varied"] else pitches[:4]
    step = min(style["interval"], beats / 4)
    length = step * style["gate"] if style["gate"] < 0.95 else 4
    onsets = np.arange(0, beats, step)
    return [(onset, min(beats, onset + length), cycle[i % len(cycle)]) for i, onset in enumerate(onsets)]


def play_walking_bass(chord, beats, rng, style):
    bass, notes = get_bass_pitch(chord, style["low"]), []
    second, third = 2, chord.intervals[1]
    line = rng.choice([(0, third, 7, 9), (0, second, third, 7), (0, 7, third, second), (0, third, 7, third)])
    for beat in range(int(beats)):
        is_approach = beat and beat == beats - 1 and rng.random() < 0.4
        interval = rng.integers(-3, 10) if is_approach else line[beat % 4]
        notes.append((beat, beat + 0.9, bass + (interval - chord.bass_interval if beat else 0)))
    if style["has_bass"]:
        first = rng.choice([0, 0, 0.5, 1])
        notes += strike_pitches(voice_chord(chord, style["middle"]), beats, 1.5, 0.5, first)
    return notes


def play_riff(chord, beats, rng, style):
    """Repeat a bar-long riff on the root, doubled in octaves or power chords, under optional held chords."""
    root = get_bass_pitch(chord._replace(bass_interval=0), style["low"] - 5)
    intervals = RIFF_INTERVALS.get("m" if chord.is_minor else chord.quality, BOOGIE_INTERVALS)
    riff_rng, step = np.random.default_rng(style["seed"]), min(0.5, style["interval"])
    riff = [0, *riff_rng.choice(intervals, int(4 / step) - 1)]
    is_played = [True, *(riff_rng.random(len(riff) - 1) < 0.7)]
    doublings = (0, 12) if style["is_varied"] else (0, 12, 19) if chord.quality == "5" else (0,)
    notes = [
        (onset, onset + step * style["gate"], root + riff[index % len(riff)] + doubling)
        for index, onset in enumerate(np.arange(0, beats, step))
        for doubling in doublings
        if is_played[index % len(riff)]
    ]
    if style["has_bass"]:
        notes += strike_pitches(voice_chord(chord, style["middle"]), beats, 2, style["gate"])
    return notes


TEXTURES = (play_blocks, play_blocks, play_stride, play_arpeggio, play_arpeggio, play_walking_bass)


def draw_style(rng):
    return {
        "low": rng.integers(31, 44),
        "middle": rng.integers(50, 64),
        "spread": rng.choice([1, 1, 5, 8]),
        "interval": rng.choice([0.25, 0.5, 0.5, 1.0]),
        "gate": rng.choice([0.5, 0.8, 0.9, 1.0]),
        "has_bass": rng.random() < 0.65,
        "is_varied": rng.random() < 0.5,
        "seed": rng.integers(1 << 30),
    }


def draw_progression(rng, is_rock):
    """Return 64 beats of (onset, chord): diatonic, of any quality on any root, or the chords of a riff."""
    symbols = DIATONIC_CHORDS.split()
    if is_rock:
        symbols = rng.choice(["A5 A5 C5 D5 G5 F5 E5", "Am Am7 Am Dm Em G F", "A7 A7 A D7 E7 D G"]).split()
    is_free = not is_rock and rng.random() < 0.4
    spans, onset = [], 0.0
    while onset < 64:
        chord = Chord.parse(str(rng.choice(symbols)))
        if is_free:
            chord = Chord(int(rng.integers(12)), str(rng.choice([*RECOGNISED_QUALITIES, "", "m"])))
        spans.append((onset, chord))
        onset += 2.0 if onset % 4 else rng.choice([4, 8, 8, 16] if is_rock else [2, 4, 4, 4, 8])
    return spans, onset


def accompany_chords(spans, end_beat, texture, rng):
    style, notes = draw_style(rng), []
    for (onset, chord), (end, _) in zip(spans, [*spans[1:], (end_beat, None)], strict=True):
        if end - onset >= 1:
            played = texture(chord, end - onset, rng, style)
            notes += [(onset + start, onset + stop, pitch) for start, stop, pitch in played]
    return notes


def improvise_line(spans, end_beat, rng):
    """Return a line of chord tones and white-key passing notes."""
    notes, pitch, onset = [], 72, 0.0
    while onset < end_beat:
        chord = next(chord for start, chord in reversed(spans) if start <= onset)
        tones = chord.pitch_classes if rng.random() < 0.55 else (0, 2, 4, 5, 7, 9, 11)
        pitch = rng.choice([p for p in range(62, 85) if p % 12 in tones and abs(p - pitch) < 8])
        length = rng.choice([0.25, 0.5, 0.5, 1, 2 if pitch % 12 in chord.pitch_classes else 0.5])
        notes += [(onset, onset + length, pitch)] * (rng.random() < 0.8)
        onset += length
    return notes
