"""File writers: `midi.write_midi`, `musicxml.write_musicxml` and `piano_roll.write_piano_roll`.

Each takes `(events, path, *, key, metre, voices)`, where `voices` holds each voice's initial controls.
"""
