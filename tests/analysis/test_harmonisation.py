"""Harmonisation of melodies without chords."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.harmony import measure_root_accuracy
from oscmem.analysis.harmony.harmonisation import MAX_HARMONISED_BARS, harmonise_melody
from oscmem.files import read_seeds
from oscmem.music import Key, Melody


def make_quarter_notes(pitches, key):
    return Melody(
        np.arange(len(pitches), dtype=float), np.ones(len(pitches)), np.array(pitches), Key.parse(key)
    )


def test_arpeggios_give_their_chords():
    tune = make_quarter_notes([62, 66, 69, 66, 67, 71, 74, 71, 69, 73, 76, 73, 74, 69, 66, 62], "D")
    assert [(onset, str(chord)) for onset, chord in harmonise_melody(tune)] == [
        (0, "D"),
        (4, "G"),
        (8, "A"),
        (12, "D"),
    ]


def test_leading_note_gives_major_dominant_in_minor_key():
    tune = make_quarter_notes([69, 72, 76, 72, 71, 68, 64, 68, 69, 69, 69, 69], "Am")
    assert [str(chord) for _, chord in harmonise_melody(tune)] == ["Am", "E", "Am"]


def test_existing_chords_are_kept():
    tune = read_seeds(["jazz"])[0]
    assert harmonise_melody(tune) == tune.chords != harmonise_melody(replace(tune, chords=()))


@pytest.mark.parametrize("style", ["folk", "light-opera"])
def test_root_accuracy_exceeds_tonic_only_baseline(style):
    accuracy, tonic_only_accuracy = np.concatenate(
        [measure_root_accuracy(tune) for tune in read_seeds([style])]
    ).mean(axis=0)
    assert accuracy > tonic_only_accuracy + 0.15


def test_hymn_gets_chord_for_most_notes():
    tunes = [replace(tune, chords=()) for tune in read_seeds(["chorale"])]
    assert sum(len(harmonise_melody(tune)) for tune in tunes) > 0.6 * sum(map(len, tunes))


def test_harmonisation_stops_at_bar_limit():
    assert (
        harmonise_melody(make_quarter_notes([60, 64, 67, 64, 62, 67, 71, 67] * 5000, "C"))[-1].onset
        < 4 * MAX_HARMONISED_BARS
    )
