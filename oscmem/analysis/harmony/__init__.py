"""Harmony analysis: chord recognition, key estimation and harmonisation of unaccompanied melodies."""
