"""Motifs: note patterns that recur in a melody or a corpus, in any transposition and at any speed.

`find_motifs` ranks the recurring patterns. `find_hooks` keeps only those that recur more often than chance.
"""

from oscmem.motifs.ranking import Motif, find_motifs
from oscmem.motifs.significance import Hook, find_hooks

__all__ = ["Hook", "Motif", "find_hooks", "find_motifs"]
