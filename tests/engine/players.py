"""A scripted player for tests and benchmarks. A note has the fields of `PlayedNote`, in beats."""

from typing import NamedTuple

from oscmem.music import Chord


class PlayedNote(NamedTuple):
    onset: float
    end: float
    pitch: int
    velocity: int = 80
    channel: int = 1


def list_messages(notes, pedal=()):
    """Return (beat, command) in time order. `pedal` has the beats of each press and its release."""
    messages = [(beat, ("sustain", 1 - index)) for press in pedal for index, beat in enumerate(press)]
    for onset, end, pitch, velocity, channel in (PlayedNote(*note) for note in notes):
        messages += [(onset, ("listen", pitch, velocity, channel))]
        messages += [(max(end, onset + 0.02), ("listen", pitch, 0, channel))]
    return sorted(messages, key=lambda message: (message[0], message[1][2:3], message[1]))


def play_notes(instrument, notes, extra_beats=0.0, pedal=()):
    """Start `instrument`, send `notes` to `/listen` with beat 0 now, and return its events."""
    instrument.send("start")
    start, beat_seconds = instrument.time, 60 / instrument.engine.clock.tempo
    events, messages = [], list_messages(notes, pedal)
    for beat, command in messages:
        events += instrument.advance(start + beat * beat_seconds)
        instrument.send(*command)
    return events + instrument.advance(start + (messages[-1][0] + extra_beats) * beat_seconds + 1e-9)


def voice_blocks(symbols, beats=4.0, gate=0.95, first_beat=0.0):
    """Return a bass note and a close chord for each of the space-separated `symbols`."""
    notes = []
    for index, chord in enumerate(map(Chord.parse, symbols.split())):
        onset = first_beat + index * beats
        pitches = [36 + chord.bass_pitch_class, *(55 + (tone - 55) % 12 for tone in chord.pitch_classes)]
        notes += [(onset, onset + beats * gate, pitch) for pitch in pitches]
    return notes
