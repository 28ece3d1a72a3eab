"""Musical values. A beat is always a quarter note and a pitch a MIDI note number."""

from oscmem.music.chord import Chord, ChordSpan
from oscmem.music.key import SCALES, Key
from oscmem.music.metre import Metre
from oscmem.music.phrase import Phrase
lazy from oscmem.music.melody import Melody  # It needs numpy, which `--help` does not load.

__all__ = ["SCALES", "Chord", "ChordSpan", "Key", "Melody", "Metre", "Phrase"]
