"""The OSC client of the synth, the ports and the dashboard. Times are seconds of `time.perf_counter`."""

import select
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from oscmem.errors import OscmemError
from oscmem.osc import codec
from oscmem.osc.clock_map import ClockMap
from oscmem.osc.protocol import ADDRESS_PREFIX, CLOCK_WRAP_MS, DEFAULT_PORT, TIMED_REPLIES

type OscRequest = tuple[Any, ...]
"""An address without its prefix, and its arguments."""

RENEWAL_INTERVAL_SECONDS = 1.0
RETRY_INTERVAL_SECONDS = 0.05
"""How often the subscription is repeated while the server is offline."""
HEARTBEAT_TIMEOUT_SECONDS = 1.0
"""With no heartbeat for this long, the server counts as offline."""
_RECEIVE_BUFFER_BYTES = 2**20


class ServerReply(NamedTuple):
    name: str
    """The address without its prefix, or `found` or `lost` when the server goes online or offline."""
    args: list[Any]
    """Without `wait_ms` and `clock_ms`."""
    time: float
    """The local time of a timed event, or the arrival time of any other message."""
    is_timed: bool = False


class RequestSender(Protocol):
    def __call__(self, *requests: OscRequest, at: float | None = None) -> None: ...


class ServerConnection:
    """Repeats `subscribe_requests`, which must subscribe `ahead`, to reach a late or restarted server."""

    def __init__(self, address: str, subscribe_requests: Sequence[OscRequest]) -> None:
        self._socket = _connect_socket(address)
        self.is_online = False
        self._subscribe_requests = subscribe_requests
        self._last_subscribe_time = self._last_receive_time = -RENEWAL_INTERVAL_SECONDS
        self._clock = ClockMap(CLOCK_WRAP_MS / 1000)

    def send_requests(self, *requests: OscRequest, at: float | None = None) -> None:
        """Send `requests`; with `at`, in one bundle with that time as its timetag. Thread-safe."""
        # Floats are sent as doubles: a float32 position is off by a millisecond after an hour or two.
        packets = [
            codec.encode_message(ADDRESS_PREFIX + name, args, codec.infer_type_tags(args, "d"))
            for name, *args in requests
        ]
        if at is not None:
            packets = [codec.encode_bundle(packets, at + time.time() - time.perf_counter())]
        with suppress(OSError):  # The server is not running.
            for packet in packets:
                self._socket.send(packet)

    def receive_replies(self, timeout: float) -> list[ServerReply]:
        """Return the messages of the next packet within `timeout` seconds. Call it several times a second."""
        interval = RENEWAL_INTERVAL_SECONDS if self.is_online else RETRY_INTERVAL_SECONDS
        if time.perf_counter() - self._last_subscribe_time >= interval:
            self._last_subscribe_time = time.perf_counter()
            self.send_requests(*self._subscribe_requests)
        if select.select([self._socket], [], [], max(0.0, timeout))[0]:
            with suppress(OSError, OscmemError):
                return self._decode_replies(self._socket.recv(codec.MAX_PACKET_BYTES), time.perf_counter())
        if self.is_online and time.perf_counter() - self._last_receive_time > HEARTBEAT_TIMEOUT_SECONDS:
            self.is_online, self._clock = False, ClockMap(CLOCK_WRAP_MS / 1000)
            return [ServerReply("lost", [], time.perf_counter())]
        return []

    def close(self) -> None:
        self.send_requests(("unsubscribe",))
        self._socket.close()

    def _decode_replies(self, packet: bytes, now: float) -> list[ServerReply]:
        replies = [] if self.is_online else [ServerReply("found", [], now)]
        for address, args, _ in codec.decode_packet(packet):
            match address.removeprefix(ADDRESS_PREFIX), args:
                case "clock", [float(clock_ms)]:
                    self._clock.add_reading(now, clock_ms / 1000)
                case name, [*fields, float(wait_ms), float(clock_ms)] if name in TIMED_REPLIES:
                    event_time = self._clock.add_reading(now, clock_ms / 1000) + wait_ms / 1000
                    replies.append(ServerReply(name, fields, event_time, is_timed=True))
                case name, _:
                    replies.append(ServerReply(name, args, now))
        self.is_online, self._last_receive_time = True, now
        return replies


def _connect_socket(address: str) -> socket.socket:
    """Return a UDP socket connected to `address` (HOST:PORT). Only a host with a colon means IPv6."""
    host, _, port = address.rpartition(":")
    udp_socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    try:
        udp_socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
        udp_socket.connect((host.strip("[]") or "127.0.0.1", int(port)))
    except (OSError, ValueError, OverflowError) as error:
        udp_socket.close()
        raise OscmemError(
            f"cannot use the server {address!r} ({error}); write it like 127.0.0.1:{DEFAULT_PORT}"
        ) from error
    udp_socket.setblocking(False)
    return udp_socket
