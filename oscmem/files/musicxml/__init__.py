"""Parser for MusicXML: plain or compressed, part-wise or time-wise."""

from oscmem.files.musicxml.parser import parse_musicxml

__all__ = ["parse_musicxml"]
