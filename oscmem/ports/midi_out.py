"""MIDI output: notes and clock. Events arrive one lookahead early and are queued until they are due."""

import heapq
import math
from collections.abc import Callable
from itertools import count

from oscmem.controls import CONTROLS
from oscmem.controls.voice_controls import VoiceControls
from oscmem.music import midi_protocol as midi
from oscmem.music.midi_encoder import INSTRUMENT_CONTROLS, MIDI_CONTROLS, MidiEncoder
from oscmem.osc.client import RequestSender, ServerReply

type MessageSender = Callable[[list[int]], None]

_JUMP_THRESHOLD_BEATS = 0.9
"""A larger position error is a jump: the server's clock cannot deviate this far within one beat."""
_RELEASE_SECONDS = 1.0
_RETRY_INTERVAL_SECONDS = 1.0


class MidiNoteOutput:
    """Plays the notes, with each voice's program and mix."""

    def __init__(self, send_message: MessageSender, send_requests: RequestSender) -> None:
        self._send_requests, self._controls = send_requests, VoiceControls()
        self._encoder = MidiEncoder(
            self._controls.voices,
            lambda voice, port, data: send_message(data),
            _RELEASE_SECONDS,
            has_one_port=True,
        )
        self._pending_replies: list[tuple[float, int, ServerReply]] = []
        """A heap of notes and values, with their due times and sequence numbers."""
        self._sequence_numbers = count()
        self._request_time = math.inf
        """When to request the controls. Until they arrive, notes have no channel and are dropped."""

    def handle_reply(self, reply: ServerReply) -> None:
        match reply.name, reply.args:
            case "note", _ if self._request_time == math.inf:
                self._enqueue_reply(reply, reply.time)
            case "value", [str(path), _] if (name := path.rpartition("/")[2]) in MIDI_CONTROLS:
                # An instrument applies to the notes received after it, and the mix applies at once.
                earlier = self._pending_replies if name in INSTRUMENT_CONTROLS else []
                self._enqueue_reply(reply, max((entry[0] for entry in earlier), default=-math.inf))
            case "found", _:
                self._request_time = reply.time
            case "done", ["values", *_]:
                self._request_time = math.inf
            case "off" | "lost" | "reopened", _:
                self._pending_replies = sorted(
                    entry for entry in self._pending_replies if entry[2].name == "value"
                )
                self._encoder.end_notes(reply.time, ends_all=True)
                if reply.name != "off":
                    self._encoder.reset_channels()

    def process_due(self, now: float) -> float:
        if now >= self._request_time:
            self._request_time = now + _RETRY_INTERVAL_SECONDS
            self._send_requests(("values",))
        self._encoder.end_notes(now)
        changed_indices: set[int] = set()
        while self._pending_replies and self._pending_replies[0][0] <= now:
            due_time, _, reply = heapq.heappop(self._pending_replies)
            if reply.name == "note":
                voice, pitch, velocity, duration_ms = reply.args[:4]
                self._encoder.start_note(voice, pitch, velocity, now, due_time + duration_ms / 1000)
            else:
                path, value = reply.args
                value = CONTROLS[path.rpartition("/")[2]].coerce_value(value)
                changed_indices.update(self._controls.apply_change(path, value)[1])
        for index in sorted(changed_indices):
            self._encoder.update_voice(index + 1)
        next_time = self._pending_replies[0][0] if self._pending_replies else math.inf
        return min(next_time, self._encoder.next_end_time)

    def close(self) -> None:
        self._encoder.reset_channels()

    def _enqueue_reply(self, reply: ServerReply, due_time: float) -> None:
        heapq.heappush(self._pending_replies, (due_time, next(self._sequence_numbers), reply))


class MidiClockOutput:
    """Sends every tick exactly once, so a follower's bar position survives any tempo change."""

    def __init__(self, send_message: MessageSender) -> None:
        self._send_message = send_message
        self._is_enabled = True
        self._next_tick: int | None = None
        """None while stopped."""
        self._anchor_time, self._anchor_beat, self._bpm = 0.0, 0.0, 120.0

    def handle_reply(self, reply: ServerReply) -> None:
        match reply.name, reply.args:
            case "tempo", [bpm, *_]:
                self._anchor_beat = self._get_beat_at(reply.time)
                self._anchor_time, self._bpm = reply.time, bpm
            case "position", [beat, *_] if self._is_enabled:
                has_jumped = abs(beat - self._get_beat_at(reply.time)) > _JUMP_THRESHOLD_BEATS
                self._anchor_time, self._anchor_beat = reply.time, beat
                if self._next_tick is None or has_jumped:
                    self._start_at(round(beat * midi.TICKS_PER_BEAT / midi.TICKS_PER_SIXTEENTH))
            case "value", ["midi_clock", mode]:
                self._is_enabled = mode in ("out", "both")
                if not self._is_enabled:
                    self.close()
            case "off" | "lost" | "reopened", _:
                self.close()

    def process_due(self, now: float) -> float:
        while self._next_tick is not None:
            beats_from_anchor = self._next_tick / midi.TICKS_PER_BEAT - self._anchor_beat
            tick_time = self._anchor_time + beats_from_anchor * 60 / self._bpm
            if tick_time > now:
                return tick_time
            self._send_message([midi.TICK])
            self._next_tick += 1
        return math.inf

    def close(self) -> None:
        if self._next_tick is not None:
            self._send_message([midi.STOP])
            self._next_tick = None

    def _get_beat_at(self, time: float) -> float:
        return self._anchor_beat + (time - self._anchor_time) * self._bpm / 60

    def _start_at(self, sixteenth: int) -> None:
        """Move the follower to song position `sixteenth`. It starts on the next tick."""
        self.close()
        if sixteenth:
            high_bits, low_bits = divmod(min(sixteenth, midi.MAX_SONG_POSITION), 128)
            self._send_message([midi.SONG_POSITION, low_bits, high_bits])
        self._send_message([midi.CONTINUE if sixteenth else midi.START])
        self._next_tick = sixteenth * midi.TICKS_PER_SIXTEENTH
