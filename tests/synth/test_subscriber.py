from types import SimpleNamespace

from oscmem.events import Note, Off, Value
from oscmem.osc.client import ServerReply
from oscmem.synth.subscriber import SynthSubscriber


def receive_replies(*replies):
    events, requests = [], []
    connection = SimpleNamespace(
        is_online=True, send_requests=requests.append, receive_replies=lambda _: replies
    )
    subscriber = SynthSubscriber(connection, events.append, lambda local: local - 100)
    subscriber.poll_server(0)
    assert requests == [("values",)]
    return events, subscriber.is_ready


def test_subscriber_is_ready_only_after_all_values():
    assert receive_replies(ServerReply("value", ["voice/2/pan", -1.0], 100)) == (
        [Value(0, 0, "voice/2/pan", -1)],
        False,
    )
    assert receive_replies(ServerReply("done", ["values", "9"], 100)) == ([], True)


def test_value_is_ordered_after_earlier_notes():
    events, _ = receive_replies(
        ServerReply("note", [1, 60, 90, 250.0], 102), ServerReply("value", ["instrument", "pad"], 101)
    )
    assert events == [Note(2, 0, 1, 60, 90, 0.25, 0), Value(2, 0, "instrument", "pad")]


def test_lost_server_releases_notes_and_clears_ready():
    assert receive_replies(ServerReply("done", ["values", "9"], 100), ServerReply("lost", [], 101)) == (
        [Off(0, 0)],
        False,
    )
