"""Parsers for music files, and `read_seeds`, which applies them and the analysis to files and directories.

Each parser converts bytes or text to a `Score` and makes no musical decisions; those are in
`oscmem.analysis`, which only `seeds` imports. The exports are lazy, so that importing `limits` or `formats`
loads neither the analysis nor numba.
"""

lazy from oscmem.files.seeds import melody_from_notes, read_seeds

__all__ = ["melody_from_notes", "read_seeds"]
