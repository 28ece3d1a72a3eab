"""Rhythm analysis: `alignment.align_score` quantises MIDI times and finds the bar lines."""
