"""Causal note tracking of one voice or instrument, shared by recordings and the live input."""
