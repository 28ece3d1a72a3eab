"""The name and the notation of each General MIDI drum."""

from typing import NamedTuple


class DrumNotation(NamedTuple):
    name: str
    position: str
    """The letter and octave of its line or space, read as in the treble clef."""
    notehead: str = "normal"


# fmt: off
_DRUMS = {
    35: ("Bass drum 2", "E4"), 36: ("Bass drum", "F4"), 37: ("Side stick", "C5", "x"), 38: ("Snare", "C5"),
    39: ("Clap", "B4", "x"), 40: ("Snare 2", "C5"), 41: ("Low floor tom", "G4"),
    42: ("Closed hi-hat", "G5", "x"), 43: ("High floor tom", "A4"), 44: ("Pedal hi-hat", "D4", "x"),
    45: ("Low tom", "B4"), 46: ("Open hi-hat", "G5", "circle-x"), 47: ("Low-mid tom", "D5"),
    48: ("High-mid tom", "E5"), 49: ("Crash", "A5", "x"), 50: ("High tom", "F5"), 51: ("Ride", "F5", "x"),
    52: ("China", "C6", "x"), 53: ("Ride bell", "F5", "diamond"), 54: ("Tambourine", "D5", "diamond"),
    55: ("Splash", "B5", "diamond"), 56: ("Cowbell", "E5", "triangle"), 57: ("Crash 2", "B5", "x"),
    58: ("Vibraslap", "G4", "diamond"), 59: ("Ride 2", "E5", "x"), 60: ("High bongo", "D5", "triangle"),
    61: ("Low bongo", "C5", "triangle"), 62: ("Muted conga", "B4", "diamond"),
    63: ("High conga", "B4", "triangle"), 64: ("Low conga", "A4", "triangle"),
    65: ("High timbale", "G4", "triangle"), 66: ("Low timbale", "F4", "triangle"),
    69: ("Cabasa", "A4", "x"), 70: ("Maracas", "G4", "x"), 75: ("Claves", "D5", "x"),
    76: ("High wood block", "G5", "triangle"), 77: ("Low wood block", "F5", "triangle"),
    80: ("Muted triangle", "A5", "diamond"), 81: ("Triangle", "A5", "triangle"), 82: ("Shaker", "F4", "x"),
}
# fmt: on


def get_drum_notation(number: int) -> DrumNotation:
    return DrumNotation(*_DRUMS.get(number, (f"Percussion {number}", "B4", "square")))
