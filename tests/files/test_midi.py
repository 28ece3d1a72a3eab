"""The MIDI parser, including the nonstandard files that sequencers write."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem.analysis.pipeline import extract_melody
from oscmem.errors import OscmemError
from oscmem.files.midi import parse_midi
from oscmem.music import Metre
from tests.files.builders import (
    END_OF_TRACK,
    SAMPLE_NOTES,
    encode_chunk,
    encode_meta,
    encode_midi,
    encode_track,
    list_notes,
    write_and_read,
)

SCALE = [(float(beat), 1.0, pitch) for beat, pitch in enumerate((60, 62, 64, 65))]
SCALE_FILE = encode_midi(encode_track(SCALE), file_format=0)
ONE_BEAT_DELTA = b"\x83\x60"


def parse_notes(data):
    return list_notes(extract_melody(parse_midi(data)))


def encode_with_running_status(interruption):
    later = b"".join(
        interruption + bytes([0, pitch, 80]) + ONE_BEAT_DELTA + bytes([pitch, 0]) for pitch in (62, 64, 65)
    )
    return encode_midi(b"\x00\x90\x3c\x50" + ONE_BEAT_DELTA + b"\x3c\x00" + later)


SCALE_FILE_VARIANTS = {
    "type 0": SCALE_FILE,
    "type 1 with a conductor": encode_midi(encode_meta(0x51, b"\x07\xa1\x20"), encode_track(SCALE)),
    "type 2": encode_midi(
        encode_track(SCALE[:2]), encode_track([(0, 1, 64), (1, 1, 65)], channel=1), file_format=2
    ),
    "RIFF": b"RIFF"
    + struct.pack("<I", len(SCALE_FILE) + 12)
    + b"RMIDdata"
    + struct.pack("<I", len(SCALE_FILE))
    + SCALE_FILE,
    "SMPTE, 24 frames of 40 ticks": encode_midi(encode_track(SCALE), division=-24 * 256 + 40),
    "an unknown chunk": SCALE_FILE[:14] + encode_chunk(b"Junk", b"MTrk and more") + SCALE_FILE[14:],
    "running status after a meta event": encode_with_running_status(encode_meta(1, b"hello")),
    "running status after SysEx": encode_with_running_status(b"\x00\xf0\x03\x7e\x7f\xf7"),
    "a key of 99 sharps": encode_midi(encode_meta(0x59, b"\x63\xff") + encode_track(SCALE)),
    "a metre and tempo of zero": encode_midi(
        encode_meta(0x58, bytes(4)) + encode_meta(0x51, bytes(3)) + encode_track(SCALE)
    ),
    "data bytes over 127": encode_midi(b"\x00\xb0\x07\xff" + encode_track(SCALE, velocity=200)),
    "a lost last byte": SCALE_FILE[:-1],
    "padding at the end": SCALE_FILE + b"\x1a" * 30,
    "a wrong chunk length": SCALE_FILE[:18] + struct.pack(">I", 9) + SCALE_FILE[22:],
    "no end of track": SCALE_FILE[:14] + encode_chunk(b"MTrk", encode_track(SCALE)),
    "notes never released": encode_midi(
        b"\x00\x90\x3c\x50" + b"".join(ONE_BEAT_DELTA + bytes([p, 80]) for p in (62, 64, 65))
    ),
}


@pytest.mark.parametrize("variant", SCALE_FILE_VARIANTS)
def test_file_variants_give_same_notes(variant):
    assert parse_notes(SCALE_FILE_VARIANTS[variant]) == SCALE


@pytest.mark.parametrize("length", range(len(SCALE_FILE) - len(END_OF_TRACK)))
def test_truncated_file_is_refused(length):
    with pytest.raises(OscmemError, match="again"):
        parse_midi(SCALE_FILE[:length])


def test_missing_tracks_give_warning(tmp_path):
    warnings = []
    [melody] = write_and_read(
        tmp_path, "a.mid", SCALE_FILE[:10] + b"\x00\x03" + SCALE_FILE[12:], warn=warnings.append
    )
    assert list_notes(melody) == SCALE
    assert "2 of its 3 tracks are missing" in warnings[0]


def test_retriggered_key_keeps_both_notes():
    events = b"\x00\x90\x3c\x50" + ONE_BEAT_DELTA + b"\x3c\x50\x00\x3c\x00" + ONE_BEAT_DELTA + b"\x3c\x00"
    assert parse_notes(encode_midi(events)) == [(0, 1, 60), (1, 1, 60)]


def test_channels_become_parts_and_channel_10_is_drums():
    score = parse_midi(encode_midi(encode_track(SCALE, 0) + encode_track(SCALE, 9), file_format=0))
    assert [(part.name, part.is_drums) for part in score.parts] == [
        ("channel 1", False),
        ("channel 10", True),
    ]


def test_gs_sysex_marks_drum_channel():
    gs_message = b"\x00\xf0\x0a\x41\x10\x42\x12\x40\x11\x15\x02\x18\xf7"
    assert [
        part.is_drums
        for part in parse_midi(encode_midi(gs_message + encode_track(SCALE), encode_track(SCALE, 1))).parts
    ] == [
        True,
        False,
    ]


def test_longest_lasting_tempo_and_metre_are_used():
    conductor = encode_meta(0x58, b"\x01\x02\x18\x08") + encode_meta(0x51, b"\x0f\x42\x40")
    conductor += encode_meta(0x58, b"\x03\x02\x18\x08", delta=480) + encode_meta(0x51, b"\x09\x27\xc0")
    melody = extract_melody(parse_midi(encode_midi(conductor, encode_track(SCALE))))
    assert (melody.metre, melody.tempo) == (Metre(3, 4), 100)
    assert melody.onsets.tolist() == [2, 3, 4, 5], "a short first bar is a pickup"


def test_karaoke_events_select_melody_and_title():
    lyrics = encode_meta(1, b"@TMorning") + b"".join(encode_meta(1, b"la", delta=480) for _ in range(8))
    sung, instrumental = [(b + 1, 1, 55 + b) for b in range(8)], [(b + 0.5, 1, 72 + b) for b in range(8)]
    melody = extract_melody(
        parse_midi(encode_midi(lyrics, encode_track(instrumental), encode_track(sung, 1)))
    )
    assert (melody.title, melody.pitches[0]) == ("Morning", 55)


@given(st.lists(st.tuples(st.integers(14, 200), st.integers(0, 255)), max_size=6))
def test_corrupted_bytes_give_valid_melody_or_one_line_error(changes):
    data = bytearray(encode_midi(encode_track(SAMPLE_NOTES), encode_track(SCALE, 1)))
    for offset, byte in changes:
        data[offset] = byte
    try:
        melody = extract_melody(parse_midi(bytes(data)))
    except OscmemError as error:
        assert "\n" not in str(error)
    else:
        assert melody.onsets[0] >= 0 and (melody.durations > 0).all()
        assert (melody.onsets[:-1] + melody.durations[:-1] <= melody.onsets[1:] + 1e-6).all()
