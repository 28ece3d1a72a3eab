"""Direct naming of an accompaniment of block chords."""

from oscmem.analysis.harmony.chord_track import name_chord_track
from oscmem.music import Metre
from oscmem.music.chord import parse_chord_or_silence
from tests.analysis.test_roles import BASS, CHORDS, make_part


def test_blocks_are_named_and_a_silent_bar_has_no_chord():
    blocks = {0: (48, 52, 55), 4: (47, 50, 55), 12: (43, 47, 50, 53)}
    part = make_part([(onset, 4, pitch) for onset, pitches in blocks.items() for pitch in pitches])
    expected = {0: "C", 4: "G/B", 8: "N.C.", 12: "G7"}
    assert list(name_chord_track([part], Metre())) == [
        (onset, parse_chord_or_silence(symbol)) for onset, symbol in expected.items()
    ]


def test_bass_and_after_beats_are_not_a_chord_track():
    assert not name_chord_track([make_part(BASS + CHORDS)], Metre())
