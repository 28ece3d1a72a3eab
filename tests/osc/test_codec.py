import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message_builder import OscMessageBuilder

from oscmem import OscmemError
from oscmem.osc import codec
from oscmem.osc.protocol import Command, parse_command
from tests.osc.packets import MALFORMED_PACKETS, TEXT, VOLTAGE_MESSAGE

ARGUMENTS = st.lists(
    st.integers(-(2**31), 2**31 - 1) | st.floats(width=32, allow_nan=False) | TEXT, max_size=6
)


@given(ARGUMENTS)
def test_message_round_trip(args):
    assert codec.decode_packet(codec.encode_message("/a/b", args)) == [("/a/b", args, None)]


def test_bundle_timetags_round_trip_and_match_python_osc():
    packet = codec.encode_bundle(
        [VOLTAGE_MESSAGE, codec.encode_bundle([VOLTAGE_MESSAGE], 1.8e9 + 2)], 1.8e9 + 0.25
    )
    assert [message.timetag for message in codec.decode_packet(packet)] == pytest.approx(
        [1.8e9 + 0.25, 1.8e9 + 2], abs=1e-6
    )
    assert OscBundle(packet).timestamp == pytest.approx(1.8e9 + 0.25, abs=1e-6)
    assert codec.decode_packet(packet[:8] + struct.pack(">II", 0, 1) + packet[16:])[0].timetag is None


@pytest.mark.parametrize("type_tag", "ifdh")
def test_every_numeric_type_tag_is_accepted(type_tag):
    builder = OscMessageBuilder("/oscmem/tempo")
    builder.add_arg(90, type_tag)
    assert parse_command("tempo", codec.decode_packet(builder.build().dgram)[0].args) == Command(
        "tempo", (90.0,)
    )


@pytest.mark.parametrize("name", MALFORMED_PACKETS)
def test_malformed_packet_is_rejected(name):
    with pytest.raises(OscmemError):
        codec.decode_packet(MALFORMED_PACKETS[name])


@settings(max_examples=500)
@given(
    ARGUMENTS, st.integers(0, 3), st.lists(st.tuples(st.integers(0, 200), st.binary(max_size=4)), max_size=4)
)
def test_corrupted_packet_is_decoded_or_rejected(args, depth, edits):
    packet = codec.encode_message("/oscmem/seed", args)
    for _ in range(depth):
        packet = codec.encode_bundle([packet, VOLTAGE_MESSAGE], 1.0)
    for offset, replacement in edits:
        packet = packet[:offset] + replacement + packet[offset + 4 :]
    try:
        messages = codec.decode_packet(packet)
    except OscmemError as error:
        assert "\n" not in str(error)
    else:
        assert all(type(arg) in (int, float, str, bool) for message in messages for arg in message.args)
