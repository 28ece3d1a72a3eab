"""Harmony and the band

Each band preset renders eight pieces of 32 bars. A strong beat is a downbeat or the middle of a bar. The
melody fits if its note there is in the chord, and is compared with the same figure for the style's own tunes.
A clash is a note of the band a minor second or ninth from the melody's on a strong beat. Parallels are fifths
or octaves between two parts in a row. Chords for tunes that have none are inferred from the melodies of the
Nottingham set and compared, beat by beat, with the roots of the chords that were removed. A fifth of those
tunes served to choose the one weight that was fitted.
"""

import sys
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

import oscmem
from benchmarks.report import report_figure
from oscmem.analysis.harmony.harmonisation import get_chords_at, harmonise_melody
from oscmem.events import ChordChange, Note
from oscmem.files import read_seeds
from oscmem.music import Chord, ChordSpan

PRESETS = {
    "default": "jazz",
    "jazz": "jazz",
    "blues-band": "blues",
    "rock-n-roll": "rock-n-roll",
    "folk": "folk",
    "light-opera": "light-opera",
    "chorale": "chorale",
}


class BandPiece:
    """The pitched notes of a piece, with the melody in voice 1 and the bass in voice 2."""

    def __init__(self, preset="default", bars=32, **options):
        instrument = oscmem.Instrument(preset=preset, **options)
        events = instrument.piece(bars=bars)
        self.key, self.metre, self.bars = instrument.key, instrument.metre, bars
        drums = {voice for voice in range(1, 17) if instrument.get(f"voice/{voice}/role") == "drums"}
        self.notes = [event for event in events if isinstance(event, Note) and event.voice not in drums]
        self.chords = tuple(
            ChordSpan(e.beat, Chord.parse(e.symbol)) for e in events if isinstance(e, ChordChange)
        )

    def get_voice_notes(self, number):
        return [note for note in self.notes if note.voice == number]

    def get_notes_at(self, beat):
        return [note for note in self.notes if note.beat <= beat + 1e-6 < note.beat + note.length]

    def get_strong_notes(self):
        return [note for note in self.get_voice_notes(1) if is_strong(note.beat, self.metre)]

    def check_chord_fit(self):
        notes = self.get_strong_notes()
        return check_pitches_in_chords(
            self.chords, [note.beat for note in notes], [note.pitch for note in notes]
        )

    def find_clashes(self):
        return [
            any(
                abs(other.pitch - note.pitch) in (1, 13)
                for other in self.get_notes_at(note.beat)
                if other.voice != 1
            )
            for note in self.get_strong_notes()
        ]

    def check_roots_in_bass(self):
        return [
            any(note.voice == 2 and note.pitch % 12 == chord.root for note in self.get_notes_at(beat))
            for beat, chord in self.chords
        ]

    def find_parallels(self):
        """Return whether each move from beat to beat of each pair of single lines is a parallel."""
        beats = [
            {note.voice: note.pitch for note in self.get_notes_at(beat)}
            for beat in range(int(self.notes[-1].beat) + 1)
        ]
        return [
            (current[a] - current[b]) % 12 == (previous[a] - previous[b]) % 12
            and abs(current[a] - current[b]) % 12 in (0, 7)
            and (current[a] - previous[a]) % 12 != 0
            for previous, current in pairwise(beats)
            for a, b in combinations(previous.keys() & current.keys(), 2)
        ]


def is_strong(beat, metre):
    return metre.get_stress(beat % metre.bar_beats) >= 0.75


def check_pitches_in_chords(spans, beats, pitches):
    chords = get_chords_at(spans, np.array(beats))
    return [pitch % 12 in chord.pitch_classes for pitch, chord in zip(pitches, chords, strict=True)]


def measure_melody_fit(melody):
    strong = [is_strong(beat, melody.metre) for beat in melody.onsets]
    return check_pitches_in_chords(melody.chords, melody.onsets[strong], melody.pitches[strong])


def measure_root_accuracy(melody):
    """For each beat: whether the inferred root is the tune's own, and whether the tonic is."""
    beats = np.arange(np.ceil(melody.chords[0].onset), min(melody.onsets[-1], 32 * melody.metre.bar_beats))
    inferred = get_chords_at(harmonise_melody(replace(melody, chords=())), beats)
    labelled = get_chords_at(melody.chords, beats)
    return [(a.root == b.root, b.root == melody.key.tonic) for a, b in zip(inferred, labelled, strict=True)]


def get_true_fraction(lists):
    return float(np.mean(np.concatenate(list(lists))))


def main(data_directory):
    for preset, style in PRESETS.items():
        pieces, tunes = [BandPiece(preset, random_seed=seed) for seed in range(8)], read_seeds([style])
        fit, seed_fit = (
            get_true_fraction(piece.check_chord_fit() for piece in pieces),
            get_true_fraction(map(measure_melody_fit, tunes)),
        )
        report_figure(
            f"{preset}: melody fits the chord on strong beats", f"{fit:.0%} (its tunes: {seed_fit:.0%})"
        )
        report_figure(
            f"{preset}: strong beats with a clash",
            f"{get_true_fraction(piece.find_clashes() for piece in pieces):.1%}",
        )
        report_figure(
            f"{preset}: chords whose root is in the bass",
            f"{get_true_fraction(p.check_roots_in_bass() for p in pieces):.0%}",
        )
        if preset == "chorale":
            report_figure(
                "chorale: moves in parallel fifths or octaves",
                f"{get_true_fraction(p.find_parallels() for p in pieces):.1%}",
            )
    if data_directory:
        tunes = [tune for tune in read_seeds([data_directory / "nottingham" / "abc_original"]) if tune.chords]
        inferred, tonic = np.concatenate([measure_root_accuracy(tune) for tune in tunes]).mean(axis=0)
        report_figure(
            f"Inferred roots that are right, {len(tunes)} tunes",
            f"{inferred:.0%} (always the tonic: {tonic:.0%})",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
