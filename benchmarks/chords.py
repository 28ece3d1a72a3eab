"""Chords from symbols and from notes

The POP909-CL songs that the classifier was not fitted to are read without their label channel, through the
whole analysis, and compared with the labels in the middle of each labelled beat. A label is named from its
notes; of two names, such as C6 and Am7/C, the one on the bass is taken. A suffix of the jazz charts passes if
it parses and its canonical form parses to the same chord; tests/music/test_chord.py checks the notes.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from benchmarks.chord_corpus import get_beat_phase, list_songs, read_labelled_song, sample_chords
from benchmarks.report import report_figure
from oscmem.analysis.pipeline import analyse_score
from oscmem.errors import OscmemError
from oscmem.music import Chord
from oscmem.music.score import merge_notes


def compare_chords(chord, label):
    """Return whether they agree in the root; in root, triad and bass; and in everything."""
    has_root = chord is not None and chord.root == label.root
    has_triad = has_root and chord.intervals[:3] == label.intervals[:3]
    return has_root, has_triad and chord.bass_interval == label.bass_interval, chord == label


def measure_song(path):
    score, labels = read_labelled_song(path)
    analysed = analyse_score(score)
    written, aligned = (merge_notes([part.notes for part in each.parts]) for each in (score, analysed))
    beats = np.arange(get_beat_phase(labels) + 0.5, labels[-1].onset)
    # The analysis moves the notes to its own grid. Notes of equal rank in time map the beats to it.
    ranks = np.linspace(0, written.size - 1, aligned.size).round().astype(int)
    played = np.sort(aligned.onsets + aligned.offsets)
    aligned_beats = beats + np.interp(beats, written.onsets[ranks], played - written.onsets[ranks])
    pairs = zip(sample_chords(analysed.chords, aligned_beats), sample_chords(labels, beats), strict=True)
    return [compare_chords(chord, label) for chord, label in pairs if label]


def check_suffix(suffix):
    try:
        chord = Chord.parse("C" + suffix)
    except OscmemError:
        return False
    return chord.root == 0 and Chord.parse(str(chord)) == chord


def main(data_directory):
    with open(data_directory / "chord_symbols" / "suffixes.tsv", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    parsed = np.average(
        [check_suffix(row["suffix"]) for row in rows], weights=[int(row["count"]) for row in rows]
    )
    report_figure("Uses of chord suffixes that parse", f"{parsed:.1%}", "99.9%", parsed >= 0.999)
    paths = list_songs(data_directory, is_held_out=True)
    root, triad, whole = np.mean([beat for path in paths for beat in measure_song(path)], axis=0)
    report_figure(f"Root, per beat of {len(paths)} held-out songs", f"{root:.1%}", "92%", root >= 0.92)
    report_figure("Root, triad and bass", f"{triad:.1%}", "87%", triad >= 0.87)
    report_figure("The whole label, with sevenths", f"{whole:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
