"""The chords of each phrase, from a learned memristor network or a written progression."""

from oscmem.models.harmony.model import HarmonyModel

__all__ = ["HarmonyModel"]
