from hypothesis import given
from hypothesis import strategies as st

from oscmem.controls.voice_controls import VoiceControls
from oscmem.music import midi_protocol as midi
from oscmem.music.midi_channels import DRUM_CHANNEL, MidiRoute, get_midi_route
from oscmem.music.midi_encoder import BEND_RANGE_SEMITONES, MidiEncoder


def create_encoder(voices):
    messages, controls = [], VoiceControls(voices)
    return MidiEncoder(controls.voices, lambda voice, port, data: messages.append(data), 1.0, True), messages


def test_voice_16_takes_the_channel_that_a_kit_leaves_free():
    assert get_midi_route(4, {4}.__contains__) == MidiRoute(0, DRUM_CHANNEL)
    assert get_midi_route(16, {4}.__contains__) == MidiRoute(0, 3)


def test_bend_range_is_set_before_a_tuned_note_and_the_bend_is_centred_on_reset():
    encoder, messages = create_encoder([])
    encoder.start_note(1, 60.25, 90, 0, 1)
    encoder.reset_channels()
    assert messages[4:7] == [[0xB0, 101, 0], [0xB0, 100, 0], [0xB0, 6, 2]]
    assert messages[-4:] == [[0xE0, 0, 72], [0x90, 60, 90], [0x80, 60, 0], [0xE0, 0, 64]]


PITCHES = st.integers(0, 127) | st.floats(0, 127)


@given(st.lists(st.tuples(st.floats(0, 0.1), st.integers(1, 3), PITCHES, st.floats(0.01, 9)), max_size=60))
def test_every_note_sounds_at_its_pitch_and_program_until_its_note_off(script):
    encoder, messages = create_encoder([{"instrument": name} for name in ("piano", "flute", "violin")])
    time = 0.0
    for wait, voice, pitch, duration in script:
        time += wait
        encoder.end_notes(time)
        encoder.start_note(voice, pitch, 90, time, time + duration)
    encoder.reset_channels()
    bends, programs, held, expected_notes = [0.0] * 16, {}, set(), iter(script)
    for status, *data in messages:
        channel = status & midi.CHANNEL_MASK
        assert channel != DRUM_CHANNEL
        match status & midi.STATUS_MASK:
            case midi.PITCH_BEND:
                bend = (data[0] + 128 * data[1] - 8192) / 8192 * BEND_RANGE_SEMITONES
                assert bend == bends[channel] or channel not in {key[0] for key in held}
                bends[channel] = bend
            case midi.PROGRAM_CHANGE:
                programs[channel] = data[0]
            case midi.NOTE_ON:
                _, voice, pitch, _ = next(expected_notes)
                assert abs(data[0] + bends[channel] - pitch) < 0.001
                assert programs[channel] == (0, 73, 40)[voice - 1] and (channel, data[0]) not in held
                held.add((channel, data[0]))
            case midi.NOTE_OFF:
                held.remove((channel, data[0]))
    assert not held and not any(bends) and next(expected_notes, None) is None
