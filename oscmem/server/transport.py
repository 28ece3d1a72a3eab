"""The server's UDP socket and its subscribers."""

import errno
import ipaddress
import select
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.osc import codec
from oscmem.osc.protocol import ADDRESS_PREFIX, DEFAULT_TOPICS, REPLY_TYPES, TOPICS

type Address = tuple[str, int]
MAX_SUBSCRIBERS = 64
REMOTE_SUBSCRIBER_TIMEOUT_SECONDS = 60
"""At `MAX_SUBSCRIBERS`, a remote subscriber that has not renewed for this long is evicted."""
MAX_TEXT_LENGTH = 900
_RECEIVE_BUFFER_BYTES = 2**21
_TIMINGS = ("ontime", "ahead")
_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass
class Subscriber:
    is_ahead: bool
    topics: frozenset[str]
    renewal_time: float = field(default_factory=time.perf_counter)


def encode_reply(name: str, *args: Any) -> bytes:
    """Encode the reply `name` with the type tags of the reply table, except that a tuned pitch is a float."""
    type_tags = REPLY_TYPES[name]
    if name == "note" and isinstance(args[1], float):
        type_tags = f"{type_tags[0]}f{type_tags[2:]}"
    return codec.encode_message(ADDRESS_PREFIX + name, args, type_tags)


def sanitise_text(text: str) -> str:
    """Return `text` as one line of valid UTF-8, without NUL, of at most `MAX_TEXT_LENGTH` characters."""
    return " ".join(text.replace("\0", " ").split())[:MAX_TEXT_LENGTH].encode(errors="replace").decode()


class UdpTransport:
    """A non-blocking UDP socket that is bound to `host` and `port`. Port 0 selects a free port."""

    def __init__(self, host: str, port: int) -> None:
        self.socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self.socket.bind((host, port))
        except OSError as error:
            self.socket.close()
            if error.errno == errno.EADDRINUSE:
                raise OscmemError(
                    f"port {port} is in use; stop the other program, or choose another with --port"
                ) from None
            raise OscmemError(
                f"cannot listen on {host}:{port}: {error.strerror}; check --host and --port"
            ) from None
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
        self.host, self.port = self.socket.getsockname()[:2]
        self.subscribers: dict[Address, Subscriber] = {}
        self._permanent_subscribers: dict[Address, Subscriber] = {}
        self._reply_addresses: dict[Address, Address] = {}

    @property
    def local_address(self) -> str:
        """`HOST:PORT` for clients on this machine."""
        return f"{_LOOPBACK_FOR_WILDCARD.get(self.host, self.host)}:{self.port}"

    def is_remote(self, host: str) -> bool:
        return host != self.host and not ipaddress.ip_address(host).is_loopback

    def wait_for_packet(self, timeout: float) -> bool:
        """Return whether a packet arrives within `timeout` seconds."""
        return bool(select.select([self.socket], [], [], timeout)[0])

    def receive_packet(self) -> tuple[bytes, Address] | None:
        try:
            packet, sender = self.socket.recvfrom(codec.MAX_PACKET_BYTES)
        except OSError:  # No packet, or Windows reports that an earlier packet reached a closed port.
            return None
        return packet, sender[:2]

    def send_packet(self, packet: bytes, address: Address) -> None:
        with suppress(OSError):  # An unreachable client must not affect the others.
            self.socket.sendto(packet, address)

    def get_reply_address(self, sender: Address) -> Address:
        """Return the address that `sender` subscribed with, or else `sender`."""
        return self._reply_addresses.get(sender, sender)

    def send_reply(self, packet: bytes, sender: Address) -> None:
        self.send_packet(packet, self.get_reply_address(sender))

    def publish_packet(self, packet: bytes, topic: str | None) -> None:
        """Send `packet` to the subscribers of `topic`, or to all subscribers if `topic` is None."""
        for address, subscriber in self.subscribers.items():
            if topic is None or topic in subscriber.topics:
                self.send_packet(packet, address)

    def add_destination(self, destination: str) -> None:
        """Add a permanent subscriber for `--send`. `destination` is `HOST:PORT` or `PORT`."""
        host, _, port = destination.rpartition(":")
        try:
            candidates = socket.getaddrinfo(
                host.strip("[]") or "localhost", None, self.socket.family, socket.SOCK_DGRAM
            )
            address = str(candidates[0][4][0]), int(port)
            if not 0 < address[1] < 65536:
                raise ValueError(port)
        except OSError, ValueError:
            raise OscmemError(
                f"cannot send to {destination!r}; write HOST:PORT, as in 127.0.0.1:9000"
            ) from None
        if self.is_remote(address[0]) and ipaddress.ip_address(self.host).is_loopback:
            raise OscmemError(f"{address[0]} cannot be reached from {self.host}; add --host 0.0.0.0")
        self._insert_subscriber(address, Subscriber(False, frozenset(DEFAULT_TOPICS)))
        self._permanent_subscribers[address] = self.subscribers[address]

    def add_subscriber(self, sender: Address, options: Sequence[Any]) -> Address:
        """Add or renew a subscription, and return its address. `options` is `[port] [timing] [topic ...]`."""
        words = list(options)
        port = min(65535, max(0, round(words.pop(0)))) if words and not isinstance(words[0], str) else 0
        for word in words:
            if word not in (*_TIMINGS, *TOPICS):
                raise make_unknown_name_error("timing or topic", str(word), (*_TIMINGS, *TOPICS))
        topics = frozenset(words).difference(_TIMINGS) or frozenset(DEFAULT_TOPICS)
        address = sender[0], port or sender[1]
        self._insert_subscriber(address, Subscriber("ahead" in words, topics))
        self._delete_reply_address(address)
        self._reply_addresses[sender] = address
        return address

    def remove_subscriber(self, sender: Address, port: int) -> None:
        """End the subscription of `port` on the sender's host; port 0 means the sender's own."""
        self._delete_subscriber((sender[0], port) if port else self.get_reply_address(sender))

    def _insert_subscriber(self, address: Address, subscriber: Subscriber) -> None:
        if address[1] == self.port and not self.is_remote(address[0]):
            raise OscmemError(f"{self.port} is the server's own port; receive on another")
        if address not in self.subscribers and len(self.subscribers) >= MAX_SUBSCRIBERS:
            stale_address = next(filter(self._is_stale, self.subscribers), None)
            if stale_address is None:
                raise OscmemError(f"there are already {MAX_SUBSCRIBERS} subscribers; unsubscribe one")
            self._delete_subscriber(stale_address)
        self.subscribers[address] = subscriber

    def _is_stale(self, address: Address) -> bool:
        if address in self._permanent_subscribers:
            return False
        if self.is_remote(address[0]):
            idle_seconds = time.perf_counter() - self.subscribers[address].renewal_time
            return idle_seconds > REMOTE_SUBSCRIBER_TIMEOUT_SECONDS
        with socket.socket(self.socket.family, socket.SOCK_DGRAM) as probe, suppress(OSError):
            probe.bind(address)  # Succeeds only if the subscriber has closed its port.
            return True
        return False

    def _delete_subscriber(self, address: Address) -> None:
        self.subscribers.pop(address, None)
        if address in self._permanent_subscribers:
            self.subscribers[address] = self._permanent_subscribers[address]
        self._delete_reply_address(address)

    def _delete_reply_address(self, address: Address) -> None:
        pairs = self._reply_addresses.items()
        self._reply_addresses = {sender: target for sender, target in pairs if target != address}
