"""Size limits of the parsers. Each is far above real use, and input that exceeds one is refused."""

from oscmem.errors import OscmemError

MAX_FILE_BYTES = 16 * 2**20
MAX_XML_BYTES = 32 * 2**20
"""Of a MusicXML score, uncompressed."""
MAX_XML_TAGS = 2_000_000
MAX_AUDIO_MINUTES = 10
MAX_TEXT_LINES = 500_000
MAX_TUNE_CHARACTERS = 2**19
"""Of one ABC tune or one note list."""
MAX_TUNE_NOTES = 200_000
"""In all parts of one tune, with repeats expanded."""
MAX_TUNE_BARS = 20_000
MAX_REPEAT_FACTOR = 32
"""Expanded bars per written bar, for tunes that expand to more than a few hundred bars."""
MAX_TUNE_BEATS = 100_000
MAX_PARTS = 256
MAX_INVALID_TUNES = 1000
"""In one ABC book; the rest of the book is then skipped."""
MAX_DIRECTORY_ENTRIES = 100_000
"""Files and subdirectories of any kind under one directory."""
MAX_STYLE_NOTES = 5_000_000
"""In all the melodies of one style."""
MAX_SCORE_NOTES = 5_000_000
"""In all parts of the tunes that are read together. Later tunes of a directory keep only their melodies."""


def check_limit(amount: float, limit: int, description: str) -> None:
    """Raise `OscmemError` if `amount` exceeds `limit`. `description` is the unit, as in "notes in a tune"."""
    if amount > limit:
        raise OscmemError(f"exceeds the limit of {limit:,} {description}; use a smaller selection")
