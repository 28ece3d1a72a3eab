"""Grid detection, quantisation, beat tracking and bar lines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.analysis.pipeline import extract_melody
from oscmem.files import melody_from_notes
from oscmem.music import Metre
from tests.analysis.performances import measure_rhythm_accuracy, simulate_performance
from tests.files.builders import (
    SAMPLE_NOTE_LIST,
    SAMPLE_NOTES,
    analyse_tracks,
    encode_meta,
    encode_track,
    list_notes,
)

MIXED_DIVISIONS = list_notes(
    melody_from_notes(["C4 1 D 1/3 E 1/3 F 1/3 G .75 F .25 E .5 r .5 | D .25 E .25 F .5 G 1 C 1 r 1 |" * 4])
)
WALTZ = "G4 2 A | B 2 D | C B A | G 3 | E 2 F# | G 2 B | A G F# | G 3 |"
JIG = "G4 1 A .5 B .5 A .5 G .5 | D5 1 B .5 G 1.5 | A 1 B .5 C .5 B .5 A .5 | G 3 |"


def analyse_notes(notes, conductor=b""):
    return analyse_tracks(conductor, encode_track(notes))


def shift_notes(notes, beats):
    return [(onset + beats, length, pitch) for onset, length, pitch in notes]


@given(
    st.lists(st.tuples(st.sampled_from([0.25, 0.5, 1, 1.5, 2]), st.integers(55, 80)), min_size=1, max_size=30)
)
def test_sequenced_rhythm_is_unchanged(notes):
    lengths, pitches = zip(*notes, strict=True)
    melody = analyse_notes(list(zip(np.cumsum(lengths) - lengths, lengths, pitches, strict=True)))
    assert melody.durations.tolist() == list(lengths)
    assert np.diff(melody.onsets).tolist() == list(lengths[:-1])


@pytest.mark.parametrize("gate", [1, 0.95, 0.8])
def test_articulation_gaps_are_closed_and_rests_kept(gate):
    assert (
        list_notes(analyse_notes([(onset, beats * gate, pitch) for onset, beats, pitch in MIXED_DIVISIONS]))
        == MIXED_DIVISIONS
    )


@pytest.mark.parametrize("beats", [0.07, 0.25, 0.37, 0.81, 2.6])
def test_offset_grid_is_detected(beats):
    assert list_notes(analyse_notes(shift_notes(SAMPLE_NOTES, beats))) == SAMPLE_NOTES
    beat_positions = [
        (round(onset % 1, 3), length)
        for onset, length, _ in list_notes(analyse_notes(shift_notes(MIXED_DIVISIONS, beats)))
    ]
    assert beat_positions == [(round(onset % 1, 3), length) for onset, length, _ in MIXED_DIVISIONS]


def test_jittered_onsets_are_quantised_to_sixteenths_and_triplets():
    errors = np.random.default_rng(1).normal(0, 0.02, len(MIXED_DIVISIONS))
    jittered = [
        (4 + onset + error, 0.9 * beats, pitch)
        for (onset, beats, pitch), error in zip(MIXED_DIVISIONS, errors, strict=True)
    ]
    assert list_notes(analyse_notes(jittered)) == MIXED_DIVISIONS


@pytest.mark.parametrize("bpm", [80, 90, 97, 133])
@pytest.mark.parametrize("rubato", [0, 0.05])
def test_free_performance_gives_rhythm_tempo_and_pickup(bpm, rubato):
    expected = melody_from_notes([SAMPLE_NOTE_LIST * 2])
    melody = extract_melody(simulate_performance(expected, bpm, np.random.default_rng(bpm), rubato=rubato))
    assert measure_rhythm_accuracy(melody, expected) == 1
    assert (melody.metre, melody.onsets[0]) == (Metre(4, 4), 3)
    assert melody.tempo == pytest.approx(bpm, rel=0.08)


def test_free_performance_of_jig_gives_compound_metre():
    expected = melody_from_notes([JIG * 4])
    melody = extract_melody(simulate_performance(expected, 160, np.random.default_rng(2)))
    assert (melody.metre, measure_rhythm_accuracy(melody, expected)) == (Metre(6, 8), 1)


def test_waltz_accents_override_default_metre():
    melody = analyse_notes(list_notes(melody_from_notes([WALTZ * 2])), encode_meta(0x58, b"\x04\x02\x18\x08"))
    assert (melody.metre, melody.onsets[0]) == (Metre(3, 4), 0)


def test_pickup_at_tick_zero_shifts_bar_lines():
    chords = [
        (1 + 4 * bar, 4, root + step) for bar, root in enumerate([43, 48, 43, 50] * 2) for step in (0, 4, 7)
    ]
    melody = analyse_tracks(encode_track(shift_notes(SAMPLE_NOTES, -3)), encode_track(chords, 1))
    assert list_notes(melody) == SAMPLE_NOTES
    assert melody.chords[0].onset == 4


def test_quintuplets_and_sextuplets_are_kept():
    onsets = [0, *(1 + np.arange(6) / 6), 2, 3, 4, *(5 + np.arange(5) / 5), 6, 7, 8]
    lengths = np.diff(onsets, append=9)
    melody = analyse_notes(list(zip(onsets, lengths, 60 + np.arange(len(onsets)), strict=True)))
    assert np.diff(melody.onsets) == pytest.approx(lengths[:-1])
    assert melody.durations == pytest.approx(lengths)


@pytest.mark.parametrize("swing", [0.54, 0.57, 0.6, 0.62, 0.66, 0.7, 0.73])
def test_swing_is_notated_at_one_position_with_its_depth_in_offsets(swing):
    notes = [(4 + beat + offset, 0.25, 60 + beat % 5) for beat in range(24) for offset in (0, swing)]
    played = analyse_notes(notes).score.melody_part.notes
    assert played.onsets[1::2] % 1 == pytest.approx(2 / 3 if swing > 0.58 else 0.5)
    assert (played.onsets + played.offsets)[1::2] % 1 == pytest.approx(swing, abs=0.003)
