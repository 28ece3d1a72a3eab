import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.music import midi_protocol as midi
from oscmem.osc.client import ServerReply
from oscmem.ports.midi_out import MidiClockOutput, MidiNoteOutput

LOOKAHEAD_SECONDS = 0.04


def collect_messages(driver_class, replies, end_time, has_settings=False):
    """Return the (time, message) pairs that a driver sends when each reply arrives one lookahead early."""
    log, now = [], -1.0
    arguments = [lambda *requests: None] * (driver_class is MidiNoteOutput)
    driver = driver_class(lambda message: log.append((now, message)), *arguments)
    for reply in [*replies, ServerReply("lost", [], end_time + LOOKAHEAD_SECONDS)]:
        while (due := driver.process_due(now)) < reply.time - LOOKAHEAD_SECONDS:
            now = due
        now = reply.time - LOOKAHEAD_SECONDS
        driver.handle_reply(reply)
    assert driver.process_due(now) == math.inf
    return [entry for entry in log if has_settings or not midi.CONTROL_CHANGE <= entry[1][0] < midi.SYSTEM]


def make_positions(*pairs):
    return [ServerReply("position", [beat, 0], time) for time, beat in pairs]


@pytest.mark.parametrize(("voice", "channel"), [(1, 0), (9, 8), (10, 10), (15, 15), (16, 0)])
def test_note_is_sent_on_time_on_a_melodic_channel(voice, channel):
    log = collect_messages(MidiNoteOutput, [ServerReply("note", [voice, 60, 90, 500], 1)], 9)
    assert log == [(1, [0x90 | channel, 60, 90]), (1.5, [0x80 | channel, 60, 0])]


def test_repeated_pitch_keeps_its_full_duration():
    log = collect_messages(
        MidiNoteOutput, [ServerReply("note", [1, 60, 90, 1500], time) for time in (1, 2)], 9
    )
    assert [(time, message[0]) for time, message in log] == [(1, 0x90), (2, 0x80), (2, 0x90), (3.5, 0x80)]


def test_off_releases_sounding_notes_and_drops_pending_ones():
    replies = [
        ServerReply("note", [1, 60, 90, 9000], 1),
        ServerReply("note", [1, 62, 90, 100], 2),
        ServerReply("off", [], 2.01),
    ]
    assert [message for _, message in collect_messages(MidiNoteOutput, replies, 20)] == [
        [0x90, 60, 90],
        [0x80, 60, 0],
    ]


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 2), st.integers(60, 62), st.floats(0, 3000))))
def test_every_note_on_gets_exactly_one_note_off(script):
    replies, time, held = [], 0, set()
    for wait, voice, pitch, duration in script:
        time += wait
        replies.append(ServerReply("note" if voice else "off", [voice, pitch, 90, duration], time))
    for _, (status, pitch, _) in collect_messages(MidiNoteOutput, replies, time + 0.1):
        assert ((status & 15, pitch) in held) == (status < midi.NOTE_ON)
        held ^= {(status & 15, pitch)}
    assert not held


def test_clock_sends_24_ticks_per_beat_across_tempo_change():
    replies = [
        ServerReply("tempo", [120], 0),
        *make_positions((0, 0), (0.5, 1)),
        ServerReply("tempo", [60], 0.75),
    ]
    log = collect_messages(MidiClockOutput, [*replies, *make_positions((1.25, 2), (2.25, 3))], 2.26)
    assert [message for _, message in log] == [[midi.START], *[[midi.TICK]] * 73, [midi.STOP]]
    ticks = np.array([time for time, _ in log[1:-1]])
    assert ticks[::24] == pytest.approx([0, 0.5, 1.25, 2.25])
    assert np.diff(ticks[37:]) == pytest.approx(1 / 24)


def test_jump_sends_stop_song_position_and_continue():
    log = collect_messages(
        MidiClockOutput, [ServerReply("tempo", [120], 0), *make_positions((0, 0), (0.5, 33))], 1
    )
    transport = [message for _, message in log if message != [midi.TICK]]
    assert transport == [[midi.START], [midi.STOP], [midi.SONG_POSITION, 4, 1], [midi.CONTINUE], [midi.STOP]]


def test_clock_output_can_be_disabled():
    assert not collect_messages(
        MidiClockOutput, [ServerReply("value", ["midi_clock", "in"], 0), *make_positions((0, 0))], 1
    )


def test_program_and_mix_precede_the_first_note_and_a_kit_plays_on_channel_10():
    replies = [
        ServerReply("value", ["voice/2/role", "drums"], 0),
        ServerReply("note", [2, 36, 90, 500], 1),
        ServerReply("value", ["voice/2/level", 1.0], 2),
    ]
    assert [message for _, message in collect_messages(MidiNoteOutput, replies, 9, has_settings=True)] == [
        *([0xC9, 0], [0xB9, 7, 89], [0xB9, 10, 64], [0xB9, 11, 89]),
        *([0x99, 36, 90], [0x89, 36, 0], [0xB9, 7, 127]),
    ]
