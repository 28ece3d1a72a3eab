"""The OSC wire format. python-osc handles messages; bundles are framed here, because its parser can hang."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.parsing.ntp import ntp_time_to_system_epoch, system_time_to_ntp

from oscmem.errors import OscmemError

MAX_PACKET_BYTES = 65536
MAX_BUNDLE_DEPTH = 8
MAX_BUNDLE_ELEMENTS = 1024
_BUNDLE_PREFIX = b"#bundle\0"
_BUNDLE_HEADER_BYTES = 16
_MESSAGE_HEADER = re.compile(rb"/[^\0]{0,255}\0{1,4}(?:,([^\0]*)\0|\Z)")
"""The address and, in group 1, the type tags."""
_FIXED_ARGUMENT_BYTES = {"i": 4, "f": 4, "d": 8, "h": 8, "T": 0, "F": 0, "s": 0, "S": 0, "N": 0, "I": 0}
_EQUIVALENT_TYPE_TAGS = bytes.maketrans(b"SI", b"sN")
"""python-osc has no symbol or impulse tag. They are encoded as a string and as nil are."""
_SUPPORTED_TYPE_TAGS = re.compile(f"[{''.join(_FIXED_ARGUMENT_BYTES)}]*")


class DecodedMessage(NamedTuple):
    address: str
    args: list[Any]
    timetag: float | None = None
    """The enclosing bundle's time in seconds since 1970, or None for "immediately"."""


def infer_type_tags(args: Sequence[Any], float_tag: str = "f") -> str:
    """Return `s` for each string in `args`, `i` for each int, and `float_tag` for anything else."""
    return "".join(
        "s" if isinstance(arg, str) else "i" if isinstance(arg, int) else float_tag for arg in args
    )


def encode_message(address: str, args: Sequence[Any] = (), type_tags: str = "") -> bytes:
    """Encode one message. If `type_tags` is empty, the tags are inferred from `args`."""
    builder = OscMessageBuilder(address)
    type_tags = type_tags or infer_type_tags(args)
    for index, value in enumerate(args):
        builder.add_arg(value, type_tags[index])
    return builder.build().dgram


def encode_bundle(messages: Iterable[bytes], timetag: float) -> bytes:
    """Bundle encoded `messages`. `timetag` is in seconds since 1970."""
    elements = b"".join(struct.pack(">i", len(message)) + message for message in messages)
    return _BUNDLE_PREFIX + system_time_to_ntp(timetag) + elements


def decode_packet(packet: bytes) -> list[DecodedMessage]:
    """Return all messages in `packet`. Raise OscmemError if any part of it is malformed."""
    messages = []
    for index, (element, timetag) in enumerate(_iterate_elements(packet, None, 0)):
        if index == MAX_BUNDLE_ELEMENTS:
            raise OscmemError(f"a bundle may hold at most {MAX_BUNDLE_ELEMENTS} messages")
        if element is not None:
            messages.append(_decode_message(element, timetag))
    return messages


def _iterate_elements(
    packet: bytes, timetag: float | None, depth: int
) -> Iterator[tuple[bytes | None, float | None]]:
    """Yield (message, timetag). A nested bundle yields None, so that empty ones count towards the limit."""
    if not packet.startswith(_BUNDLE_PREFIX):
        yield packet, timetag
        return
    if depth == MAX_BUNDLE_DEPTH:
        raise OscmemError(f"bundles may be nested at most {MAX_BUNDLE_DEPTH} deep")
    if len(packet) < _BUNDLE_HEADER_BYTES or len(packet) % 4:
        raise OscmemError(f"the bundle is truncated ({len(packet)} bytes)")
    seconds, fraction = struct.unpack_from(">II", packet, len(_BUNDLE_PREFIX))
    if seconds:  # Zero seconds means "immediately".
        timetag = max(timetag or 0, ntp_time_to_system_epoch(seconds + fraction / 2**32))
    if depth:
        yield None, timetag
    offset = _BUNDLE_HEADER_BYTES
    while offset < len(packet):
        (size,) = struct.unpack_from(">i", packet, offset)
        offset += 4
        if size <= 0 or size % 4 or offset + size > len(packet):
            raise OscmemError(f"a bundle element has the invalid size {size}")
        yield from _iterate_elements(packet[offset : offset + size], timetag, depth + 1)
        offset += size


def _decode_message(packet: bytes, timetag: float | None) -> DecodedMessage:
    header = _MESSAGE_HEADER.match(packet)
    if not header or len(packet) % 4 or (header[1] is not None and header.start(1) % 4 != 1):
        raise OscmemError("the packet is not an OSC message")
    type_tags = (header[1] or b"").decode("latin-1")
    if not _SUPPORTED_TYPE_TAGS.fullmatch(type_tags):
        raise OscmemError("arguments must be numbers or strings")
    if type_tags:
        start, end = header.span(1)
        packet = packet[:start] + header[1].translate(_EQUIVALENT_TYPE_TAGS) + packet[end:]
    try:
        message = OscMessage(packet)
    except (ParseError, UnicodeDecodeError) as error:
        raise OscmemError("the message is truncated, or a string in it is not UTF-8") from error
    args = [arg for arg in message.params if arg is not None]  # Nil and impulse carry no value.
    # python-osc pads a truncated float with zeros, which would turn a damaged /voltage into silence.
    expected_size = header.end() + sum(map(_FIXED_ARGUMENT_BYTES.__getitem__, type_tags))
    expected_size += sum(len(arg.encode()) // 4 * 4 + 4 for arg in args if isinstance(arg, str))
    if expected_size > len(packet):
        raise OscmemError(f"the message is truncated ({len(packet)} of {expected_size} bytes)")
    return DecodedMessage(message.address, args, timetag)
