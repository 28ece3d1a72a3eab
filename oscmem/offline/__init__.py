"""Offline output: rendering events to files and replaying recordings."""
