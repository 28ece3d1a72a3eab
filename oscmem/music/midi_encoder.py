"""Converts notes and mix controls to MIDI channel messages, for both files and ports.

General MIDI's volume and expression controllers have the square-law curve of the synth's faders, so `level`
and `volume` map to them linearly.

An integer pitch plays on its voice's channel. A float pitch is tuned: it needs a pitch bend, which applies to
a whole channel, so it takes a channel that only notes of the same voice and bend share.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from operator import itemgetter
from typing import Any

from oscmem.music import midi_protocol as midi
from oscmem.music.instruments import get_voice_instrument
from oscmem.music.midi_channels import DRUM_CHANNEL, MELODIC_CHANNELS, MidiRoute, get_midi_route

INSTRUMENT_CONTROLS = ("instrument", "role")
MIDI_CONTROLS = frozenset((*INSTRUMENT_CONTROLS, "level", "pan", "volume"))
"""The controls that the encoder reads."""
_get_midi_controls = itemgetter(*MIDI_CONTROLS)
BEND_RANGE_SEMITONES = 2
_BEND_RANGE_CONTROLLERS = ((101, 0), (100, 0), (6, BEND_RANGE_SEMITONES), (38, 0), (101, 127), (100, 127))
"""Selects registered parameter 0, sets it, and deselects it."""

type VoiceMessageSender = Callable[[int, int, list[int]], None]
"""Receives a voice, a port and a message."""


type _SoundingNote = tuple[float, int, _ChannelState, int, int]
"""The end time, a sequence number, the channel, the note number and the voice."""


@dataclass(slots=True)
class _ChannelState:
    port: int
    channel: int
    voice: int = 0
    """The voice whose program and mix it has, or 0."""
    bend: int = 0
    has_bend_range: bool = False
    last_note_time: float = -math.inf
    """The time of the latest note-on or note-off."""
    notes: dict[int, _SoundingNote] = field(default_factory=dict)
    """By note number."""
    settings: dict[tuple[int, ...], int] = field(default_factory=dict)
    """The last byte sent of each message, by its other bytes."""
    control_values: tuple[Any, ...] = ()
    """The values of `MIDI_CONTROLS` that `settings` came from."""


class MidiEncoder:
    """Every note-on gets exactly one note-off. Calls must be in order of time, in any one unit."""

    def __init__(
        self,
        voices: Sequence[Mapping[str, Any]],
        send_message: VoiceMessageSender,
        release_time: float,
        has_one_port: bool,
    ) -> None:
        """`voices` holds the controls of each voice. The caller changes them, then calls `update_voice`.

        After `release_time` without a note, a channel is taken to be silent, so that it can be bent again.
        """
        self._release_time = release_time
        self._voices, self._send_message, self._has_one_port = voices, send_message, has_one_port
        self._channels: dict[MidiRoute, _ChannelState] = {}
        self._own_channels: dict[int, _ChannelState] = {}
        """By voice: a cache for `_find_own_channel`."""
        self._sounding_notes: list[_SoundingNote] = []
        """A heap. A note that was ended early stays in it until its end time."""
        self._sequence_numbers = count()

    @property
    def next_end_time(self) -> float:
        return self._sounding_notes[0][0] if self._sounding_notes else math.inf

    def prepare_voice(self, voice: int) -> None:
        """Send the program and mix of `voice` ahead of its first note."""
        self._assign_channel(self._find_own_channel(voice), voice)

    def update_voice(self, voice: int) -> None:
        """Send the settings of `voice` that have changed, on each channel that it holds."""
        self._own_channels.clear()
        for state in self._channels.values():
            if state.voice == voice:
                self._send_settings(state)

    def start_note(self, voice: int, pitch: float, velocity: int, time: float, end_time: float) -> None:
        state, number, bend = self._own_channels.get(voice), round(pitch), 0
        control_values = _get_midi_controls(self._voices[voice - 1])
        if state is None or state.voice != voice or state.control_values != control_values:
            state = self._find_own_channel(voice)
        if isinstance(pitch, float) and state.channel != DRUM_CHANNEL:
            bend = round((pitch - number) * midi.BEND_CENTRE / BEND_RANGE_SEMITONES)
            own_route = MidiRoute(state.port, state.channel)
            state = self._get_channel(self._select_tuned_route(own_route, voice, bend, time))
        if bend != state.bend:  # The bend would detune every other note.
            for sounding_number in list(state.notes):
                self._end_note(state, sounding_number, time)
        elif number in state.notes:  # A channel sounds each note number once.
            self._end_note(state, number, time)
        is_new_voice = state.voice != voice
        if is_new_voice or state.control_values != control_values:
            self._assign_channel(state, voice)
        if bend != state.bend or (is_new_voice and state.has_bend_range):
            self._send_bend(state, bend)
        self._send_message(voice, state.port, [midi.NOTE_ON | state.channel, number, velocity])
        note = end_time, next(self._sequence_numbers), state, number, voice
        state.notes[number], state.last_note_time = note, time
        heappush(self._sounding_notes, note)

    def end_notes(self, time: float, ends_all: bool = False) -> None:
        """End the notes that are due at `time`, or with `ends_all` every note."""
        notes = self._sounding_notes
        while notes and (ends_all or notes[0][0] <= time):
            _, _, state, number, _ = note = heappop(notes)
            if state.notes.get(number) is note:
                self._end_note(state, number, time)

    def reset_channels(self) -> None:
        """End every note and centre every bend. Each later note sends its settings again."""
        self.end_notes(0.0, ends_all=True)
        for state in self._channels.values():
            if state.bend:
                self._send_bend(state, 0)
        self._channels.clear()
        self._own_channels.clear()

    def _get_channel(self, route: MidiRoute) -> _ChannelState:
        if route not in self._channels:
            self._channels[route] = _ChannelState(*route)
        return self._channels[route]

    def _find_own_channel(self, voice: int) -> _ChannelState:
        route = get_midi_route(voice, lambda other: get_voice_instrument(self._voices[other - 1]).is_kit)
        self._own_channels[voice] = self._get_channel(route._replace(port=0) if self._has_one_port else route)
        return self._own_channels[voice]

    def _select_tuned_route(self, own_route: MidiRoute, voice: int, bend: int, time: float) -> MidiRoute:
        """Prefer a channel with this voice and bend, then a silent one of this voice, then the least used."""

        def compute_cost(route: MidiRoute) -> tuple[bool, bool, bool, float, bool]:
            state = self._get_channel(route)
            is_own, is_released = state.voice == voice, time - state.last_note_time >= self._release_time
            return (
                not (is_own and state.bend == bend),
                bool(state.notes),
                not (is_own and is_released),
                # If every channel is busy, the notes that have least left to sound are ended.
                max((note[0] for note in state.notes.values()), default=state.last_note_time),
                state.voice != 0 or route != own_route,
            )

        return min((MidiRoute(own_route.port, channel) for channel in MELODIC_CHANNELS), key=compute_cost)

    def _assign_channel(self, state: _ChannelState, voice: int) -> None:
        if state.voice != voice:  # A sequencer can play each voice's track alone, so it gets every setting.
            state.voice, state.settings = voice, {}
        self._send_settings(state)

    def _send_settings(self, state: _ChannelState) -> None:
        controls = self._voices[state.voice - 1]
        instrument, state.control_values = get_voice_instrument(controls), _get_midi_controls(controls)
        settings: dict[tuple[int, ...], int] = {}
        if instrument.is_kit == (state.channel == DRUM_CHANNEL):
            settings[midi.PROGRAM_CHANGE,] = instrument.program
        settings[midi.CONTROL_CHANGE, midi.CHANNEL_VOLUME] = round(127 * controls["level"])
        settings[midi.CONTROL_CHANGE, midi.PAN] = round(64 + 63 * controls["pan"])
        settings[midi.CONTROL_CHANGE, midi.EXPRESSION] = round(127 * controls["volume"])
        for prefix, value in settings.items():
            if state.settings.get(prefix) != value:
                state.settings[prefix] = value
                self._send(state, *prefix, value)

    def _send_bend(self, state: _ChannelState, bend: int) -> None:
        for number, value in () if state.has_bend_range else _BEND_RANGE_CONTROLLERS:
            self._send(state, midi.CONTROL_CHANGE, number, value)
        state.bend, state.has_bend_range = bend, True
        high_bits, low_bits = divmod(midi.BEND_CENTRE + bend, 128)
        self._send(state, midi.PITCH_BEND, low_bits, high_bits)

    def _end_note(self, state: _ChannelState, number: int, time: float) -> None:
        state.last_note_time, voice = time, state.notes.pop(number)[-1]
        self._send_message(voice, state.port, [midi.NOTE_OFF | state.channel, number, 0])

    def _send(self, state: _ChannelState, status: int, *data: int) -> None:
        self._send_message(state.voice, state.port, [status | state.channel, *data])
