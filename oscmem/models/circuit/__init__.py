"""A memristor network simulated as a circuit, whose spikes give the pitches, rhythm and chords."""

from oscmem.models.circuit.model import CircuitModel

__all__ = ["CircuitModel"]
