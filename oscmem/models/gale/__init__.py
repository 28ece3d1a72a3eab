"""The memristor random walk of Gale et al., "Beyond Markov Chains"."""

from oscmem.models.gale.model import GaleModel

__all__ = ["GaleModel"]
