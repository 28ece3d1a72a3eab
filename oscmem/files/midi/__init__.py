"""Parser for MIDI files of types 0, 1 and 2: from the tables that `smf` decodes to a `Score`."""

from oscmem.files.midi.parser import parse_midi

__all__ = ["parse_midi"]
