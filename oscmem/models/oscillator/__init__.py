"""Melodies from the outputs of a network of Matsuoka oscillators."""

from oscmem.models.oscillator.model import OscillatorModel

__all__ = ["OscillatorModel"]
