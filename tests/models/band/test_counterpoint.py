"""The band's pitches against the melody and each other."""

from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harmony import BandPiece
from oscmem import Instrument
from oscmem.models.band import BandModel
from oscmem.models.band.casting import get_arrangement
from oscmem.models.band.chord_scale import get_chord_scale
from oscmem.models.band.voicing import VoicingContext, voice_chord
from oscmem.music import Chord, Key
from oscmem.music.pitch import format_pitch


def test_jazz_band_avoids_minor_ninths_under_the_melody():
    clashes = [each for seed in range(4) for each in BandPiece(random_seed=seed).find_clashes()]
    assert len(clashes) > 100
    assert np.mean(clashes) < 0.015


def test_typed_major_seventh_is_played_under_the_melody():
    piece = BandPiece(bars=8, chords="Cmaj7", key="C")
    assert all(note.pitch % 12 == 11 for note in piece.get_voice_notes(3) if note.pitch % 12 in (9, 11))


def test_chorale_seldom_moves_in_parallel_fifths_or_octaves():
    moves = [each for seed in range(3) for each in BandPiece("chorale", random_seed=seed).find_parallels()]
    assert np.mean(moves) < 0.015


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 11), st.sampled_from(["", "m7", "maj7", "9", "13"]), st.integers(36, 50), st.booleans())
def test_block_chord_has_no_low_cluster_in_any_range(root, suffix, low, is_strict):
    song, key = get_arrangement("swing"), Key()
    part = song.parts_by_role["chords"][0]
    scale = get_chord_scale(Chord.parse(format_pitch(60 + root)[:-1] + suffix), key)
    target = VoicingContext(scale, is_strict, key.shift, low, low + 14, -1)
    pitches = sorted(set(voice_chord(part.get_pattern(0, song.metre)[0].notes, part, target)))
    assert low <= pitches[0] <= pitches[-1] <= low + 14
    assert all(upper - lower > 2 for lower, upper in pairwise(pitches) if lower < 52)


def test_clocked_voice_skips_at_most_two_bars_of_a_resting_part(monkeypatch):
    instrument, calls = Instrument(voices=1, role="counter", clocked_by=2), []
    generate_step = BandModel.generate_step

    def count_call(model, context):
        calls.append(context.beat)
        return generate_step(model, context)._replace(notes=(), wait_beats=4.0)

    monkeypatch.setattr(BandModel, "generate_step", count_call)
    instrument.engine.voices[0]._generate_next_note()
    assert len(calls) == 2
