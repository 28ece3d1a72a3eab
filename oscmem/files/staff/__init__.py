"""Notated bars, from the ABC, MusicXML and note-list parsers, and their assembly into a `Score`."""

from oscmem.files.staff.assembly import build_score
from oscmem.files.staff.bars import Bar, Mark, NotatedNote, Staff, make_metre

__all__ = ["Bar", "Mark", "NotatedNote", "Staff", "build_score", "make_metre"]
