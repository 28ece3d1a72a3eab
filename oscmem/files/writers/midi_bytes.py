"""The bytes of a Standard MIDI File. A library's message objects would take most of a long render's time."""

import struct
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter

from oscmem.files.smf import META_TIME_SIGNATURE
from oscmem.music import Metre
from oscmem.music import midi_protocol as midi

META_MARKER, _META_END_OF_TRACK = 0x06, 0x2F
_META_STATUS = 0xFF
_THIRTY_SECONDS_PER_BEAT = 8

type TimedMessage = tuple[int, bytes]
"""An absolute tick and a complete message."""


@lru_cache(maxsize=4096)
def _encode_quantity(value: int) -> bytes:
    """Return the variable-length quantity for `value`: groups of 7 bits, all but the last with bit 7 set."""
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.append(value & 0x7F | 0x80)
    return bytes(reversed(groups))


def encode_meta(meta_type: int, data: Sequence[int]) -> bytes:
    return bytes([_META_STATUS, meta_type, *_encode_quantity(len(data)), *data])


def encode_time_signature(metre: Metre) -> bytes:
    exponent, click_ticks = metre.denominator.bit_length() - 1, round(midi.TICKS_PER_BEAT * metre.pulse_beats)
    return encode_meta(
        META_TIME_SIGNATURE, [metre.numerator, exponent, click_ticks, _THIRTY_SECONDS_PER_BEAT]
    )


def _encode_track(messages: Sequence[TimedMessage]) -> bytes:
    data, previous_tick, running_status = bytearray(), 0, 0
    for tick, message in sorted(messages, key=itemgetter(0)):
        data += _encode_quantity(tick - previous_tick)
        data += message[1:] if message[0] == running_status != _META_STATUS else message
        previous_tick, running_status = tick, message[0]
    data += _encode_quantity(0) + encode_meta(_META_END_OF_TRACK, b"")
    return struct.pack(">4sI", b"MTrk", len(data)) + data


def encode_file(tracks: Sequence[Sequence[TimedMessage]], ticks_per_beat: int) -> bytes:
    """Return a file of type 1. The messages of one tick keep their order."""
    header = struct.pack(">4sIHHH", b"MThd", 6, 1, len(tracks), ticks_per_beat)
    return b"".join([header, *map(_encode_track, tracks)])
