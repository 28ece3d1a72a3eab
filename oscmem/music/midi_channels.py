"""The MIDI channel of each voice, shared by MIDI files, MusicXML and MIDI ports."""

from collections.abc import Callable
from typing import NamedTuple

CHANNEL_COUNT = 16
DRUM_CHANNEL = 9
"""General MIDI's percussion channel, which devices display as 10."""
MELODIC_CHANNELS = [channel for channel in range(CHANNEL_COUNT) if channel != DRUM_CHANNEL]


class MidiRoute(NamedTuple):
    """Both fields count from 0. An output with a single port ignores `port`."""

    port: int
    channel: int


def get_midi_route(voice: int, is_kit: Callable[[int], bool]) -> MidiRoute:
    """Return the route of `voice` (from 1). `is_kit` tells whether a voice plays a drum kit.

    A port has 15 melodic channels, so voice 16 takes the one that a kit leaves free, or else is on port 1.
    """
    if is_kit(voice):
        return MidiRoute(0, DRUM_CHANNEL)
    if voice > len(MELODIC_CHANNELS):
        voice = next(filter(is_kit, range(1, voice)), voice)
    port, index = divmod(voice - 1, len(MELODIC_CHANNELS))
    return MidiRoute(port, MELODIC_CHANNELS[index])
