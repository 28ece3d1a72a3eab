"""The synthesizer on a booted pyo server: schedules events to the sample, and runs a source and the mix."""

import heapq
import math
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from oscmem.controls import MAX_VOICES, ControlValue
from oscmem.controls.voice_controls import VoiceControls
from oscmem.events import Event, Note, Off, Spike, Value
from oscmem.synth.master_bus import MasterBus
from oscmem.synth.mixer import Mixer
from oscmem.synth.sources import SoundSource
from oscmem.synth.texture_layer import TextureLayer, TextureSource

MAX_QUEUED_EVENTS = 4096
MIX_RAMP_SECONDS = 0.03
UNTRIMMED_VOICE_COUNT = 4
"""With more voices, the master gain keeps their total power at that of this many."""
_UNITY_FADER_POSITION = 0.7
_CHANNEL_CONTROLS = ("pan", "level")
_MASTER_CONTROLS = ("volume", "reverb", "texture_level", "voices")


def fader_to_gain(position: ControlValue) -> float:
    """Return the linear gain of a fader `position` from 0 to 1."""
    return (float(position) / _UNITY_FADER_POSITION) ** 2


class Synthesizer:
    """One other thread may call `enqueue_event`. Everything else runs in pyo's callback."""

    def __init__(
        self,
        pyo_server: Any,
        source: SoundSource,
        voice_controls: Sequence[Mapping[str, ControlValue]] = (),
        texture_source: TextureSource | None = None,
    ) -> None:
        """`voice_controls` holds each voice's initial values."""
        self.sample_rate, self.block_size = pyo_server.getSamplingRate(), pyo_server.getBufferSize()
        self.sample_position = 0
        """The index of the next block's first sample."""
        self._source = source
        self._enqueued_controls, self._controls = VoiceControls(voice_controls), VoiceControls(voice_controls)
        self._incoming_events: deque[tuple[Event, Any]] = deque()
        """Each with its prepared note, if it has one."""
        self._scheduled_events: list[tuple[int, int, Event, Any]] = []
        """A heap of (sample, sequence number, event, prepared note)."""
        self._sequence_numbers = count()
        self._mixer = Mixer(self.sample_rate, self.block_size)
        self._texture = TextureLayer(texture_source, self.block_size) if texture_source else None
        dry = self._mixer.output + self._texture.output if self._texture else self._mixer.output
        self.master_bus = MasterBus(dry, self._mixer.voice_peak, self.sample_rate)
        self.output = self.master_bus.output
        self._update_channels(range(MAX_VOICES))
        self._update_master()

    def enqueue_event(self, event: Event) -> None:
        """`event.time` is in seconds from the first sample. `Off` and late events apply in the next block.

        A note takes the instrument of the `Value` events enqueued before it.
        """
        queued_count = len(self._incoming_events) + len(self._scheduled_events)
        if queued_count >= MAX_QUEUED_EVENTS and not isinstance(event, Value | Off):
            return
        prepared_note = None
        if isinstance(event, Value):
            self._enqueued_controls.apply_change(event.name, event.value)
        elif isinstance(event, Note) and event.velocity:
            prepared_note = self._source.prepare_note(
                event, self._enqueued_controls.get_instrument(event.voice)
            )
        self._incoming_events.append((event, prepared_note))

    def prepare_block(self) -> None:
        """Apply the events of the next block and render it. Call it once before each block."""
        self._schedule_incoming_events()
        block_end = self.sample_position + self.block_size
        while self._scheduled_events and self._scheduled_events[0][0] < block_end:
            due_sample, _, event, prepared_note = heapq.heappop(self._scheduled_events)
            if prepared_note:
                self._source.start_note(prepared_note, max(due_sample, self.sample_position))
            if isinstance(event, Value):
                self._set_control(event)
            if self._texture and isinstance(event, Note | Spike):
                self._texture.trigger_envelope(event)
        self._source.render_block(self.sample_position)
        self._mixer.mix_block(self._source.buffers)
        if self._texture:
            self._texture.fill_block(float(self._controls.voices[0]["voltage"]))
        self.sample_position = block_end

    def _schedule_incoming_events(self) -> None:
        while self._incoming_events:
            event, prepared_note = self._incoming_events.popleft()
            if isinstance(event, Off):
                self._release_all_notes()
                continue
            due_sample = round(event.time * self.sample_rate)
            heapq.heappush(
                self._scheduled_events, (due_sample, next(self._sequence_numbers), event, prepared_note)
            )

    def _release_all_notes(self) -> None:
        """Release every sounding note, and drop every scheduled event except control changes."""
        self._scheduled_events = sorted(
            entry for entry in self._scheduled_events if isinstance(entry[2], Value)
        )
        self._source.release_all_notes()
        if self._texture:
            self._texture.release_envelope()

    def _set_control(self, change: Value) -> None:
        name, voice_indices = self._controls.apply_change(change.name, change.value)
        if name in _CHANNEL_CONTROLS:
            self._update_channels(voice_indices)
        elif name in _MASTER_CONTROLS:
            self._update_master()

    @property
    def _ramp_seconds(self) -> float:
        return MIX_RAMP_SECONDS if self.sample_position else 0

    def _update_channels(self, voice_indices: Sequence[int]) -> None:
        for index in voice_indices:
            controls = self._controls.voices[index]
            self._mixer.set_channel(
                index, fader_to_gain(controls["level"]), float(controls["pan"]), self._ramp_seconds
            )

    def _update_master(self) -> None:
        controls = self._controls.voices[0]
        trim = min(1.0, math.sqrt(UNTRIMMED_VOICE_COUNT / int(controls["voices"])))
        self.master_bus.set_levels(
            trim * fader_to_gain(controls["volume"]), float(controls["reverb"]), self._ramp_seconds
        )
        if self._texture:
            self._texture.set_gain(fader_to_gain(controls["texture_level"]), self._ramp_seconds)
