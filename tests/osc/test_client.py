import socket
import time

import pytest

from oscmem.errors import OscmemError
from oscmem.osc import client, codec
from oscmem.osc.client import ServerConnection
from oscmem.osc.protocol import ADDRESS_PREFIX


@pytest.fixture
def connected_pair():
    """A socket that acts as the server, and a connection that has subscribed to it."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(30)
        connection = ServerConnection(f"127.0.0.1:{server.getsockname()[1]}", [("subscribe", 0, "ahead")])
        assert connection.receive_replies(0) == []
        packet, sender = server.recvfrom(4096)
        assert codec.decode_packet(packet)[0].args == [0, "ahead"]
        server.connect(sender)
        yield server, connection
        connection.close()


def test_connection_reports_found_and_lost_and_maps_event_times(connected_pair, monkeypatch):
    server, connection = connected_pair
    server.send(codec.encode_message(ADDRESS_PREFIX + "tempo", [120.0, 40.0, 59999.0]))
    found, tempo = connection.receive_replies(30)
    assert (found.name, tempo.name, tempo.args, tempo.is_timed) == ("found", "tempo", [120], True)
    assert tempo.time == pytest.approx(found.time + 0.04, abs=1e-6)
    monkeypatch.setattr(client, "HEARTBEAT_TIMEOUT_SECONDS", 0)
    assert [reply.name for reply in connection.receive_replies(0.001)] == ["lost"]
    assert not connection.is_online


def test_malformed_packet_is_ignored(connected_pair):
    server, connection = connected_pair
    server.send(b"/oscmem/no")
    assert connection.receive_replies(30) == [] and not connection.is_online


def test_timed_requests_share_one_bundle_at_double_precision(connected_pair):
    server, connection = connected_pair
    connection.send_requests(("sync", 100000.001), ("start",), at=time.perf_counter() + 100)
    sync, start = codec.decode_packet(server.recv(4096))
    assert sync.args == [100000.001] and sync.timetag == start.timetag == pytest.approx(
        time.time() + 100, abs=5
    )


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:99999", ""])
def test_invalid_address_error_shows_the_format(address):
    with pytest.raises(OscmemError, match="write it like"):
        ServerConnection(address, [])
