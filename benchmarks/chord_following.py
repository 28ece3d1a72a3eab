"""Following a player's chords

Notes are sent to `/listen` of the default band at 80 bpm, one by one in time order, and the band's `/chord`
events are read. The material is what the classifier was not fitted to. The POP909-CL songs are compared with
their labels at 90% of each beat; they start on a beat of the band, but not always on its bar line. The
melodies of the odd lead sheets are sampled on every sixteenth that sounds. The delay of a block chord is the
time from its keys to the band's change, without `lookahead`, over random triads at random times.
"""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.chord_corpus import get_beat_phase, list_songs, read_labelled_song, sample_chords
from benchmarks.labelled_corpora import read_index
from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.events import ChordChange
from oscmem.files import read_seeds
from oscmem.music import Chord
from oscmem.music.chord import parse_chord_or_silence
from tests.engine.players import play_notes
from tests.support import select_notes

TEMPO = 80
MAX_BEATS = 256


def follow_notes(instrument, onsets, ends, pitches):
    """Play the notes to a restarted `instrument`. Return its chord spans and its other events."""
    instrument.send("stop")
    instrument.send("reset")
    instrument.advance(instrument.time)
    notes = [
        note
        for note in zip(onsets.tolist(), ends.tolist(), pitches.tolist(), strict=True)
        if note[0] < MAX_BEATS
    ]
    events = play_notes(instrument, notes)
    return [(e.beat, parse_chord_or_silence(e.symbol)) for e in events if type(e) is ChordChange], events


def measure_song(instrument, path):
    score, labels = read_labelled_song(path)
    notes, shift = score.parts[0].notes, 4 - get_beat_phase(labels)
    spans, _ = follow_notes(instrument, notes.onsets + shift, notes.ends + shift, notes.pitches)
    beats = np.arange(0.9, min(MAX_BEATS, notes.ends.max() + shift))
    pairs = zip(sample_chords(spans, beats), sample_chords(labels, beats - shift), strict=True)
    return [chord is not None and chord.root == label.root for chord, label in pairs if label]


def measure_melody(instrument, melody):
    """Return whether each sounding sixteenth is in the band's chord, the beats and the number of chords."""
    instrument.send("metre", str(melody.metre))
    ends = melody.onsets + melody.durations
    spans, _ = follow_notes(instrument, melody.onsets, ends - 0.02, melody.pitches)
    beats = np.arange(melody.onsets[0], min(MAX_BEATS, ends[-1]), 0.25) + 0.1
    indices = melody.onsets.searchsorted(beats) - 1
    samples = zip(sample_chords(spans, beats), melody.pitches[indices], beats < ends[indices], strict=True)
    fits = [bool(chord) and pitch % 12 in chord.pitch_classes for chord, pitch, sounds in samples if sounds]
    return fits, beats[-1] - beats[0], 1 + sum(beats[0] < beat < beats[-1] for beat, _ in spans)


def measure_block_chords(instrument, rng):
    """Return the delay of each change in ms, and whether the first note after it is in the chord."""
    onsets = 4 + 2.0 * np.arange(120) + rng.uniform(0, 1, 120)
    roots = rng.integers(1, 12, len(onsets)).cumsum() % 12
    chords = [Chord(int(root), str(rng.choice(["", "m"]))) for root in roots]
    pitches = np.array([[48 + chord.root + interval for interval in chord.intervals] for chord in chords])
    ends = np.append(onsets[1:], onsets[-1] + 2) - 0.05
    spans, events = follow_notes(instrument, onsets.repeat(3), ends.repeat(3), pitches.ravel())
    voices = [
        n
        for n, values in enumerate(instrument.engine.settings.voices, 1)
        if values["role"] in ("bass", "chords")
    ]
    notes = [note for note in select_notes(events) if note.voice in voices]
    start_time = events[0].time - events[0].beat * 60 / TEMPO
    delays, fits = [], []
    for onset, chord in zip(onsets, chords, strict=True):
        delays.append(
            next(beat - onset for beat, each in spans if beat > onset - 1 and each == chord) * 6e4 / TEMPO
        )
        note = next((note for note in notes if note.time > start_time + onset * 60 / TEMPO + 0.03), None)
        fits += [note.pitch % 12 in chord.pitch_classes] if note else []
    return delays, fits


def main(data_directory, is_held_out=True):
    instrument = Instrument(tempo=TEMPO)
    paths, start = list_songs(data_directory, is_held_out), time.process_time()
    root = np.mean([beat for path in paths for beat in measure_song(instrument, path)])
    load = (time.process_time() - start) / (len(paths) * MAX_BEATS * 60 / TEMPO)
    report_figure(f"Root right late in the beat, {len(paths)} songs", f"{root:.1%}", "80%", root >= 0.8)
    report_figure("CPU time of the band while it follows them, of real time", f"{load:.1%}")
    delays, fits = measure_block_chords(instrument, np.random.default_rng(0))
    report_figure("Longest delay of a block chord", f"{max(delays):.0f} ms", "30 ms", max(delays) <= 30)
    report_figure("Next bass or chord notes that are tones of it", f"{np.mean(fits):.0%}")
    rows = read_index(data_directory / "leadsheets")[is_held_out::2]
    fits, beats, counts = zip(
        *(measure_melody(instrument, read_seeds([row["path"]])[0]) for row in rows), strict=True
    )
    fit, length = np.concatenate(fits).mean(), sum(beats) / sum(counts)
    report_figure(f"Melody in the band's chord, {len(rows)} lead sheets", f"{fit:.2f}", "0.60", fit >= 0.6)
    report_figure("Mean length of those chords", f"{length:.1f} beats", "2 beats", length >= 2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
