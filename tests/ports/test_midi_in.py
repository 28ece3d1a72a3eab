import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.controls import CONTROLS
from oscmem.errors import OscmemError
from oscmem.music import midi_protocol as midi
from oscmem.osc import protocol
from oscmem.osc.client import ServerReply
from oscmem.ports.devices import find_port_index
from oscmem.ports.midi_in import MidiInput, parse_controller_map, scale_controller_value

TICK, START, STOP, CONTINUE = [midi.TICK], [midi.START], [midi.STOP], [midi.CONTINUE]


def collect_requests(*messages, clock="both"):
    sent = []
    midi_input = MidiInput(
        lambda *requests, at=None: sent.extend(requests),
        parse_controller_map(["74=voltage", "1 = voice/2/pan"]),
    )
    midi_input.handle_reply(ServerReply("value", ["midi_clock", clock], 0))
    for message in messages:
        midi_input.handle_message(message, 0.0)
    midi_input.close()
    return sent


def test_notes_on_any_channel_are_forwarded_and_released():
    sent = collect_requests([0x93, 60, 90], [0x93, 60, 0], [0x90, 62, 80], [0x80, 62, 64], [0x90, 64, 70])
    assert [args for _, *args in sent] == [
        [60, 90, 4],
        [60, 0, 4],
        [62, 80, 1],
        [62, 0, 1],
        [64, 70, 1],
        [64, 0, 1],
    ]


def test_sustain_pedal_is_sent_once_for_each_change_and_released_on_close():
    sent = collect_requests(*([0xB0, 64, value] for value in (20, 70, 127, 63, 0, 100)))
    assert sent == [("sustain", 1), ("sustain", 0), ("sustain", 1), ("sustain", 0)]


def test_controller_spans_control_range_with_64_at_centre():
    sent = collect_requests([0xB0, 74, 127], [0xB5, 1, 64], [0xB0, 1, 0], [0xB0, 7, 100])
    assert sent == [("voltage", 1.0), ("voice/2/pan", 0.0), ("voice/2/pan", -1.0)]


def test_controller_reaches_every_choice():
    assert {scale_controller_value(CONTROLS["model"], value) for value in range(128)} == set(
        CONTROLS["model"].choices
    )


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("74=voltag", "did you mean 'voltage'"),
        ("voltage", "like 74=voltage"),
        ("123=pan", "119"),
        ("1=save", "save"),
    ],
)
def test_invalid_mapping_error_names_cause(entry, cause):
    with pytest.raises(OscmemError, match=cause):
        parse_controller_map([entry])


def test_playback_starts_on_tick_after_start():
    assert collect_requests(TICK, TICK, START, TICK, TICK)[2:] == [
        ("stop",),
        ("sync", 0),
        ("start",),
        ("sync", 1 / 24),
    ]


def test_continue_resumes_from_stop_position():
    assert collect_requests(START, *[TICK] * 48, STOP, *[TICK] * 9, STOP, CONTINUE, TICK)[-2:] == [
        ("sync", 2),
        ("start",),
    ]


def test_song_position_counts_sixteenths():
    assert collect_requests([midi.SONG_POSITION, 4, 1], TICK, CONTINUE, TICK)[-2:] == [
        ("sync", 33),
        ("start",),
    ]


def test_clock_input_can_be_disabled():
    assert collect_requests(START, TICK, STOP, clock="out") == []


@given(st.lists(st.tuples(st.integers(128, 255), st.lists(st.integers(0, 127), max_size=3))))
def test_any_message_produces_only_valid_commands(messages):
    for path, *args in collect_requests(*([status, *data] for status, data in messages)):
        assert protocol.parse_command(path, args).args == tuple(args)


def test_find_port_index_requires_unambiguous_substring():
    names = ["Synth 1", "Synth 10", "Café keys"]
    assert [find_port_index(names, query, "in") for query in ("Synth 1", "CAFÉ")] == [0, 2]
    with pytest.raises(OscmemError, match=r"more than one .* 'Synth 1', 'Synth 10'$"):
        find_port_index(names, "synth", "in")
    with pytest.raises(OscmemError, match=r"no MIDI output .* 'virtual'"):
        find_port_index(names, "drums", "out")
