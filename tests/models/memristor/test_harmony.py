import numpy as np
import pytest

from oscmem import Instrument
from oscmem.music import Chord
from tests.support import select_notes


@pytest.mark.parametrize("style", ["folk", "jazz"])
@pytest.mark.parametrize(
    ("symbol", "excluded"),
    [("G7alt", (2, 9)), ("G7b9", (9,)), ("G13sus4", (11,)), ("F#m7b5", (1,)), ("Fm", (9,)), ("C7#11", (5,))],
)
def test_melody_does_not_contradict_the_chord_symbol(style, symbol, excluded):
    instrument = Instrument("solo", [style], chords=f"C | {symbol}", key="C")
    notes = select_notes(instrument.take(bars=200))
    notes = [note for note in notes if note.beat % 8 >= 4 and note.beat % 8 + note.length <= 8]
    contradictions = [note for note in notes if note.pitch % 12 in excluded]
    assert len(contradictions) < 0.03 * len(notes)
    assert all(note.beat % 2 and note.length <= 1 for note in contradictions)
    assert np.mean([note.pitch % 12 in Chord.parse(symbol).pitch_classes for note in notes]) > 0.65
