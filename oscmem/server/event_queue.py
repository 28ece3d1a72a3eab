"""Events that wait for their send time, and their encoding as OSC messages."""

import heapq
import math
import time
from collections import deque
from collections.abc import Sequence
from itertools import batched, count, groupby
from typing import Any, NamedTuple

from oscmem.events import (
    Beat,
    ChordChange,
    Event,
    Health,
    HeardChord,
    Note,
    Off,
    PlayerNote,
    PlayerPedal,
    Section,
    Signal,
    Spike,
    Tempo,
    Value,
    is_dropped,
)
from oscmem.music.midi_encoder import INSTRUMENT_CONTROLS
from oscmem.osc import codec
from oscmem.osc.protocol import CLOCK_WRAP_MS
from oscmem.server.transport import Address, Subscriber, UdpTransport, encode_reply

STALE_SECONDS = 0.1
"""Notes later than this are dropped, so that a stall never ends in a burst."""
LATE_SECONDS = 0.01
"""`/status` counts an `ontime` event that is later than this, and an `ahead` event that is late at all."""
SPIN_SECONDS = 0.0005
"""`ontime` messages are encoded this early and sent after a busy wait, which hides the wake-up latency."""
MESSAGES_PER_BUNDLE = 24
"""Keeps a bundle well under Pd's limit of 4 KB."""
_MAX_CLOCK_MS = CLOCK_WRAP_MS - 0.004
"""Rounding this to float32 gives less than `CLOCK_WRAP_MS`."""


class _EventBatch(NamedTuple):
    """Simultaneous events for the subscribers of one timing."""

    send_time: float
    sequence_number: int
    is_ahead: bool
    events: list[Event]


def _to_clock_ms(wall_time: float) -> float:
    return min(wall_time * 1000 % CLOCK_WRAP_MS, _MAX_CLOCK_MS)


class EventQueue:
    """Wall times are seconds of `time.perf_counter`, which is monotonic and precise on every platform."""

    def __init__(self, transport: UdpTransport) -> None:
        self.transport = transport
        self.origin = time.perf_counter()
        """The wall time of engine time 0."""
        self.late_event_count = 0
        self.pulse_beats = 1.0
        """The length of the metre's pulse in quarter notes, for `/position`."""
        self._batches: list[_EventBatch] = []
        """A heap."""
        self._state_events: deque[Value | Health | Off] = deque()
        """Their messages carry no time, so `ahead` subscribers also receive them on time."""
        self._sequence_numbers = count()

    def get_engine_time(self) -> float:
        """Return the engine time that corresponds to the present."""
        return time.perf_counter() - self.origin

    @property
    def next_send_time(self) -> float:
        state_time = self.origin + self._state_events[0].time if self._state_events else math.inf
        return min(state_time, self._batches[0].send_time) if self._batches else state_time

    def add_events(self, events: list[Event], lookahead: float, immediate_until: float = -math.inf) -> None:
        """Queue `events`, and send at once those up to the engine time `immediate_until`.

        `ahead` subscribers receive each event `lookahead` seconds early.
        """
        for event_time, simultaneous_events in groupby(events, lambda event: event.time):
            is_immediate = event_time <= immediate_until
            timed_events: list[Event] = []
            for event in simultaneous_events:
                if type(event) is Off:
                    self._cancel_events(event)
                if isinstance(event, Value | Health | Off):
                    self._state_events.append(event)
                    if type(event) is Value and event.name.endswith(INSTRUMENT_CONTROLS) and not is_immediate:
                        # `ahead` subscribers also get it early, before the first note that it applies to.
                        send_time = self.origin + event_time - lookahead
                        heapq.heappush(
                            self._batches, _EventBatch(send_time, next(self._sequence_numbers), True, [event])
                        )
                    if is_immediate:  # Queued values go first, so that none overwrites this one.
                        self._send_state_events(math.inf)
                else:
                    timed_events.append(event)
            timed_events.sort(key=lambda event: isinstance(event, Spike | Signal))  # Notes have priority.
            for is_ahead in (True, False) if timed_events else ():
                if is_immediate:
                    self._publish_events(timed_events, is_ahead)
                else:
                    send_time = self.origin + event_time - (lookahead if is_ahead else SPIN_SECONDS)
                    batch = _EventBatch(send_time, next(self._sequence_numbers), is_ahead, timed_events)
                    heapq.heappush(self._batches, batch)

    def _cancel_events(self, off: Off) -> None:
        self._batches = [
            batch._replace(events=[event for event in batch.events if not is_dropped(event, off)])
            for batch in self._batches
        ]

    def _send_state_events(self, until_wall_time: float) -> None:
        while self._state_events and self.origin + self._state_events[0].time <= until_wall_time:
            event = self._state_events.popleft()
            if type(event) is Value:
                self.transport.publish_packet(encode_reply("value", event.name, event.value), "state")
            elif type(event) is Health:
                self.transport.publish_packet(encode_reply("health", event.state), "state")
            else:
                self.transport.publish_packet(encode_reply("off"), None)

    def send_due_events(self) -> None:
        self._send_state_events(time.perf_counter())
        while self._batches and self._batches[0].send_time <= (now := time.perf_counter()):
            _, _, is_ahead, events = heapq.heappop(self._batches)
            lateness = now - self.origin - events[0].time if events else 0.0
            if lateness > (0.0 if is_ahead else LATE_SECONDS) and self._select_subscribers(is_ahead):
                self.late_event_count += len(events)
            if lateness > STALE_SECONDS:
                events = [event for event in events if not isinstance(event, Note | Beat | Spike | Signal)]
            self._publish_events(events, is_ahead)

    def _select_subscribers(self, is_ahead: bool) -> dict[Address, Subscriber]:
        subscribers = self.transport.subscribers.items()
        return {address: subscriber for address, subscriber in subscribers if subscriber.is_ahead == is_ahead}

    def _publish_events(self, events: list[Event], is_ahead: bool) -> None:
        subscribers = self._select_subscribers(is_ahead)
        if events and type(change := events[0]) is Value:
            packet = encode_reply("value", change.name, change.value)
            for address, subscriber in subscribers.items():
                if subscriber.topics >= {"state", "notes"}:
                    self.transport.send_packet(packet, address)
        elif subscribers:
            self.send_events(events, subscribers)

    def send_events(self, events: Sequence[Event], subscribers: dict[Address, Subscriber]) -> None:
        """Send simultaneous `events` to `subscribers`, which all have the same timing."""
        topics = {topic for subscriber in subscribers.values() for topic in subscriber.topics}
        replies = [reply for event in events for reply in self._build_replies(event) if reply[0] in topics]
        if not replies:
            return
        is_ahead = any(subscriber.is_ahead for subscriber in subscribers.values())
        event_time, now = self.origin + events[0].time, time.perf_counter()
        send_time = now if is_ahead else max(now, event_time)
        time_args = max(0.0, event_time - send_time) * 1000, _to_clock_ms(send_time)
        topic_packets = [(topic, encode_reply(name, *args, *time_args)) for topic, name, args in replies]
        timetag = event_time - time.perf_counter() + time.time()
        while time.perf_counter() < min(send_time, now + SPIN_SECONDS):
            pass
        for address, subscriber in subscribers.items():
            packets = [packet for topic, packet in topic_packets if topic in subscriber.topics]
            if is_ahead:
                batches = batched(packets, MESSAGES_PER_BUNDLE, strict=False)
                packets = [codec.encode_bundle(batch, timetag) for batch in batches]
            for packet in packets:
                self.transport.send_packet(packet, address)

    def _build_replies(self, event: Event) -> list[tuple[str, str, Sequence[Any]]]:
        """Return (topic, reply name, arguments before `wait_ms`) for each message of `event`."""
        if type(event) is Note:
            return [("notes", "note", (event.voice, event.pitch, event.velocity, event.duration * 1000))]
        if type(event) is Spike:
            return [("spikes", "spike", event[2:])]
        if type(event) is Signal:
            return [("signals", "signal", event[2:])]
        if type(event) is Beat:
            bar_start = event.beat - (event.pulse - 1) * self.pulse_beats
            return [("beats", "beat", event[2:]), ("position", "position", (event.beat, bar_start))]
        if type(event) is Tempo:
            return [("tempo", "tempo", event[2:])]
        if isinstance(event, ChordChange | HeardChord):
            topic, name = ("chords", "chord") if type(event) is ChordChange else ("player", "heard")
            return [(topic, name, (event.symbol, " ".join(map(str, event.pitch_classes))))]
        if type(event) is Section:
            return [("sections", "section", event[2:])]
        if type(event) is PlayerNote:
            return [("player", "played", event[2:])]
        if type(event) is PlayerPedal:
            return [("player", "pedal", event[2:])]
        return []

    def send_heartbeat(self) -> None:
        if subscribers := self._select_subscribers(is_ahead=True):
            packet = encode_reply("clock", _to_clock_ms(time.perf_counter()))
            for address in subscribers:
                self.transport.send_packet(packet, address)
