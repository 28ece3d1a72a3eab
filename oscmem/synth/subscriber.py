"""Converts the server's messages into events on the audio clock."""

from collections.abc import Callable

from oscmem.controls import CONTROLS, MAX_VOICES
from oscmem.events import Event, Note, Off, Spike, Value
from oscmem.osc.client import ServerConnection, ServerReply

POLL_TIMEOUT_SECONDS = 0.02
RETRY_INTERVAL_SECONDS = 1.0
_SYNTH_CONTROLS = {
    "voltage",
    "voices",
    "role",
    *(name for name, control in CONTROLS.items() if control.group == "sound"),
}


class SynthSubscriber:
    def __init__(
        self,
        connection: ServerConnection,
        enqueue_event: Callable[[Event], None],
        to_audio_time: Callable[[float], float],
    ) -> None:
        """`to_audio_time` converts seconds of `time.perf_counter` to the event time of `enqueue_event`."""
        self.is_ready = False
        """Whether the server has sent the value of every control."""
        self._connection, self._enqueue_event, self._to_audio_time = connection, enqueue_event, to_audio_time
        self._next_request_time = self._latest_event_time = 0.0

    def poll_server(self, now: float) -> None:
        if self._connection.is_online and not self.is_ready and now >= self._next_request_time:
            self._connection.send_requests(("values",))
            self._next_request_time = now + RETRY_INTERVAL_SECONDS
        for reply in self._connection.receive_replies(POLL_TIMEOUT_SECONDS):
            self._handle_reply(reply)

    def _handle_reply(self, reply: ServerReply) -> None:
        match reply.name, reply.args:
            case "note", [int(voice), int(pitch) | float(pitch), int(velocity), float(ms)] if (
                0 < voice <= MAX_VOICES
            ):
                self._enqueue_event(Note(self._convert_time(reply), 0, voice, pitch, velocity, ms / 1000, 0))
            case "spike", [voice, network, source, target, float(strength)]:
                self._enqueue_event(
                    Spike(self._convert_time(reply), 0, voice, network, source, target, strength)
                )
            case "value", [str(path), value] if (name := path.rpartition("/")[2]) in _SYNTH_CONTROLS:
                # A value carries no time, so it is ordered after the events received before it.
                self._enqueue_event(
                    Value(self._latest_event_time, 0, path, CONTROLS[name].coerce_value(value))
                )
            case "done", ["values", *_]:
                self.is_ready = True
            case "off" | "lost", []:
                self._enqueue_event(Off(0, 0))
                self._latest_event_time = 0.0
                self.is_ready &= reply.name == "off"

    def _convert_time(self, reply: ServerReply) -> float:
        """Return the audio time of `reply`, and record it if it is the latest so far."""
        event_time = self._to_audio_time(reply.time)
        self._latest_event_time = max(self._latest_event_time, event_time)
        return event_time
