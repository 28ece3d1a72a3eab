"""MIDI ports and Ableton Link: an OSC client of the server, in a separate process."""
