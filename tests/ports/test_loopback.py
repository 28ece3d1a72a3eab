from oscmem.music import midi_protocol as midi
from oscmem.ports.loopback import ECHO_TIMEOUT_SECONDS, LoopbackFilter

MESSAGES = [[midi.START], [midi.TICK], [midi.NOTE_ON, 60, 90]]


def send_messages(get_time=lambda: 0.0):
    bus = []
    loopback = LoopbackFilter(bus.append, get_time)
    for message in MESSAGES:
        loopback.send_message(message)
    return loopback, bus


def test_each_own_message_is_removed_once_from_a_loopback_bus():
    loopback, bus = send_messages()
    assert [message for message in bus + MESSAGES if not loopback.is_echo(message)] == MESSAGES


def test_equal_messages_of_another_device_pass_without_a_loop():
    loopback, _ = send_messages()
    assert not any(map(loopback.is_echo, MESSAGES))


def test_message_that_did_not_come_back_expires():
    times = [0.0]
    loopback, bus = send_messages(lambda: times[-1])
    assert loopback.is_echo(bus[0])
    times.append(2 * ECHO_TIMEOUT_SECONDS)
    assert not loopback.is_echo([midi.START])
