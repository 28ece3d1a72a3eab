"""Parser for ABC notation, standard 2.1: tune books, voices, repeats, parts and chord symbols."""

from oscmem.files.abc.book import split_tunes
from oscmem.files.abc.tune import parse_abc_tune

__all__ = ["parse_abc_tune", "split_tunes"]
