import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.analysis.harmony.chord_recognition import recognise_chords
from oscmem.analysis.harmony.key_map import find_key_map
from oscmem.analysis.pipeline import extract_melody
from oscmem.music import Chord, Key, Metre
from oscmem.music.chord import format_chord
from oscmem.music.score import NoteArray, Part, Score
from tests.engine.players import voice_blocks

NO_BARS = np.empty(0)
TUNE = [60, 64, 65, 67, 69, 67, 64, 62, 60, 62, 64, 65, 67, 71, 72, 72]


def build_part(notes, role="chords", **fields):
    onsets, ends, pitches = np.array(sorted(notes), float).T
    return Part(
        NoteArray.from_times(onsets, ends, pitches.astype(int), np.full(len(notes), 80)), role=role, **fields
    )


def build_line(pitches, beats=1.0, role="melody", **fields):
    return build_part(
        [(i * beats, (i + 1) * beats, pitch) for i, pitch in enumerate(pitches)], role, **fields
    )


def recognise_symbols(*parts):
    return " ".join(format_chord(chord, Key()) for _, chord in recognise_chords(parts, NO_BARS, Metre()))


@pytest.mark.parametrize(
    "symbols",
    [
        "C G/B Am Am7/G F C/E Dm G",
        "Cmaj7 A7 Dm7 G7 Bm7b5 E7 Am7 Ddim7",
        "C6 Fm6 Gsus4 G Dsus2 G7sus4 G7 C",
        "Dm9 G7b9 Cmaj9 A7#9 D9 G13 C69 Fadd9",
        "E5 G5 A5 C5 D5 E5",
    ],
)
def test_block_chords_are_named_whole(symbols):
    assert recognise_symbols(build_part(voice_blocks(symbols))) == symbols


def test_bar_without_accompaniment_is_no_chord():
    blocks = voice_blocks("C F") + voice_blocks("G C", first_beat=12)
    assert recognise_symbols(build_part(blocks), build_line([72, 76] * 10)) == "C F N.C. G C"


def test_drums_and_octave_doubling_give_no_chords():
    drums = build_line([36, 42, 38, 46] * 8, 0.5, "drums")
    assert not recognise_symbols(build_line(TUNE), drums, build_line(np.subtract(TUNE, 12), role="counter"))


def test_riff_keeps_one_root_until_it_moves():
    riff = np.add.outer([40, 40, 45, 40], [0, 0, 3, 0, 5, 0, -2, 0] * 2).ravel()
    parts = build_line(riff, 0.5, "bass", program=33), build_line(riff + 12, 0.5, "counter", program=30)
    spans = recognise_chords([*parts, build_line([36, 38] * 16, role="drums")], NO_BARS, Metre())
    assert [(onset, chord.root) for onset, chord in spans] == [(0, 4), (16, 9), (24, 4)]


@given(
    st.lists(st.sampled_from(["C", "Dm", "F", "G7", "Am", "E"]), min_size=2, max_size=6), st.integers(-5, 6)
)
def test_transposed_chords_are_recognised_transposed(symbols, semitones):
    notes = [(onset, end, pitch + semitones) for onset, end, pitch in voice_blocks(" ".join(symbols))]
    spans = dict(recognise_chords([build_part(notes)], NO_BARS, Metre()))
    chords = [Chord.parse(symbol).transpose_by(semitones) for symbol in symbols]
    assert spans == {
        4 * bar: chord for bar, chord in enumerate(chords) if not bar or chord != chords[bar - 1]
    }


@pytest.mark.parametrize("semitones", [1, 2, -3, 6])
def test_modulation_is_mapped_and_not_learned(semitones):
    part = build_line(TUNE * 4 + [pitch + semitones for pitch in TUNE] * 2, role="")
    melody = extract_melody(Score((part,), metre=Metre()))
    assert melody.score.key_map == ((0, Key()), (64, Key(semitones % 12)))
    assert (melody.pitches % 12).tolist() == [pitch % 12 for pitch in TUNE] * 6


def test_blues_does_not_modulate():
    part = build_part(voice_blocks("C7 C7 C7 C7 F7 F7 C7 C7 G7 F7 C7 G7 " * 3))
    assert find_key_map([part], (), NO_BARS, Metre(), ()).changes == ()
