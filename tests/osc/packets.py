"""Packets and strategies shared by the OSC and server tests."""

import struct

from hypothesis import strategies as st

from oscmem.osc import codec

TEXT = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=12)
VOLTAGE_MESSAGE = codec.encode_message("/oscmem/voltage", [0.7])


def build_nested_bundle(depth):
    packet = VOLTAGE_MESSAGE
    for _ in range(depth):
        packet = codec.encode_bundle([packet], 1.0)
    return packet


MALFORMED_PACKETS = {
    "empty": b"",
    "not osc": b"GET / HTTP/1.1\r\n",
    "float cut off": VOLTAGE_MESSAGE[:-4],
    "float cut in half": VOLTAGE_MESSAGE[:-2],
    "negative size": codec.encode_bundle([], 1.0) + struct.pack(">i", -4),
    "size past the end": codec.encode_bundle([], 1.0) + struct.pack(">i", 64) + VOLTAGE_MESSAGE,
    "no date": b"#bundle\0",
    "deep": build_nested_bundle(2000),
    "many messages": codec.encode_bundle([b"/a\0\0"] * 5000, 1.0),
    "many empty bundles": codec.encode_bundle([codec.encode_bundle([], 1.0)] * 3000, 1.0),
    "bad text": b"/oscmem/seed\0\0\0\0,s\0\0\xff\xfe\0\0",
    "blob": b"/oscmem/seed\0\0\0\0,b\0\0\x7f\xff\xff\xff",
    "array": b"/oscmem/seed\0\0\0\0,[[[\0\0\0\0",
    "endless address": b"/" + b"a" * 60003,
}
