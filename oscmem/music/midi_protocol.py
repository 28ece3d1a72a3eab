"""The MIDI 1.0 constants that ports and files use."""

STATUS_MASK = 0xF0
"""Selects the message type of a status byte, without the channel."""
CHANNEL_MASK = 0x0F
NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL_CHANGE = 0xB0
PROGRAM_CHANGE = 0xC0
PITCH_BEND = 0xE0
SYSTEM = 0xF0
"""Also the first byte of a System Exclusive message."""
END_OF_EXCLUSIVE = 0xF7
SONG_POSITION = 0xF2
TICK = 0xF8
START = 0xFA
CONTINUE = 0xFB
STOP = 0xFC

MAX_CONTROLLER = 119
"""Higher controller numbers are channel mode messages."""
CHANNEL_VOLUME = 7
PAN = 10
EXPRESSION = 11
SUSTAIN_PEDAL = 64
MIN_SWITCH_ON_VALUE = 64
"""A switch controller, such as the sustain pedal, is on from this value."""
ALL_SOUND_OFF = 120
ALL_NOTES_OFF = 123

BEND_CENTRE = 2**13

TICKS_PER_BEAT = 24
TICKS_PER_SIXTEENTH = 6
MAX_SONG_POSITION = 2**14 - 1
"""In sixteenth notes."""
