"""Decoder for Standard MIDI Files: from bytes to tables of notes, controllers and meta events.

It accepts what MIDI players accept: a RIFF wrapper, unknown chunks, running status after a meta or SysEx
event, data bytes above 127 (clamped to 127), and notes without a note-off.
"""

import struct
from typing import Any, NamedTuple

import numpy as np

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.music import midi_protocol as midi
from oscmem.physics import kernel, kernel_subroutine
from oscmem.storage.state import Array

TRACK, CHANNEL, ON_TICK, OFF_TICK, PITCH, VELOCITY = range(6)
"""The columns of `DecodedMidi.notes`. `OFF_TICK` is -1 for a note without a note-off."""
TICK, CONTROLLER, VALUE = range(2, 5)
"""The columns of `DecodedMidi.controllers` after `TRACK` and `CHANNEL`."""
BANK, DATA_ENTRY = 0, 6
RPN_LOW = 100
RPN_HIGH = 101
PARAMETER_CONTROLLERS = (DATA_ENTRY, 98, 99, RPN_LOW, RPN_HIGH)
PROGRAM = 128
"""The controller number under which a program change is listed."""
_DECODED_CONTROLLERS = (
    BANK,
    midi.CHANNEL_VOLUME,
    midi.PAN,
    midi.EXPRESSION,
    midi.SUSTAIN_PEDAL,
    *PARAMETER_CONTROLLERS,
)
META_TEXT, META_TRACK_NAME, META_LYRIC, META_PORT = 0x01, 0x03, 0x05, 0x21
META_TEMPO, META_TIME_SIGNATURE, META_KEY_SIGNATURE = 0x51, 0x58, 0x59
SYSEX = 0xF0
_META_END_OF_TRACK = 0x2F
_POLY_PRESSURE, _SONG_SELECT, _META = 0xA0, 0xF3, 0xFF
_NOTE_ROW, _OPEN_COUNT = 0, 1
"""The columns of the table of key states: the key's latest note, and its note-ons minus note-offs."""
_FIRST_OFF_TICK = 6
"""A working column of the notes: the first note-off after the onset, or -1."""
_MAX_CHUNKS = 4096
_MAX_META_EVENTS = 100_000
_PADDING_BYTES = 16
"""Appended to the data, so that a truncated event cannot be read out of bounds."""


class DecodedMidi(NamedTuple):
    format: int
    division: int
    """Ticks per quarter note or, if negative, minus the ticks per second."""
    notes: Array
    """One row per note, sorted by track and then by onset."""
    controllers: Array
    """One row for each program change and each event of the controllers that are named above."""
    meta_events: list[tuple[int, int, int, bytes]]
    """The track, tick, type and payload of each meta or SysEx event."""
    track_ticks: list[int]
    """The length of each track."""
    warning: str


def decode_midi(data: bytes) -> DecodedMidi:
    start = data.find(b"MThd", 0, 1024)  # Skips a RIFF or MacBinary wrapper.
    if start < 0 or len(data) < start + 14:
        raise OscmemError("not a Standard MIDI File; export it again as MIDI type 0 or 1")
    header_size, file_format, declared_tracks, division = struct.unpack_from(">IHHh", data, start + 4)
    if division < 0:
        division = round((-29.97 if division >> 8 == -29 else division >> 8) * (division & 0xFF))
    if not division or file_format > 2:
        raise OscmemError("the MIDI header is invalid; export the file again")
    spans = _find_track_spans(data, start + 8 + header_size)
    notes = np.empty((min(len(data) // 3, limits.MAX_TUNE_NOTES) + 1, 7), np.int64)
    controllers = np.empty((len(data) // 2 + 1, 5), np.int64)
    meta_rows = np.empty((min(len(data) // 3, _MAX_META_EVENTS) + 1, 5), np.int64)
    track_ticks = np.zeros(len(spans), np.int64)
    padded = np.frombuffer(data + bytes(_PADDING_BYTES), np.uint8)
    note_count, controller_count, meta_count, damaged_track = _decode_tracks(
        padded, spans, notes, controllers, meta_rows, track_ticks
    )
    limits.check_limit(note_count, limits.MAX_TUNE_NOTES, "notes in a tune")
    limits.check_limit(meta_count, _MAX_META_EVENTS, "meta events in a file")
    if damaged_track or not len(spans):
        raise OscmemError(
            f"track {max(damaged_track, 1)} is truncated or damaged; copy or export the file again"
        )
    missing_tracks = declared_tracks - len(spans)
    warning = f"{missing_tracks} of its {declared_tracks} tracks are missing" if missing_tracks > 0 else ""
    meta_events = [
        (track, tick, event_type, data[payload_start:payload_end])
        for track, tick, event_type, payload_start, payload_end in meta_rows[:meta_count].tolist()
    ]
    return DecodedMidi(
        file_format,
        division,
        notes[:note_count, :_FIRST_OFF_TICK],
        controllers[:controller_count],
        meta_events,
        track_ticks.tolist(),
        warning,
    )


def _find_track_spans(data: bytes, offset: int) -> Array:
    """Return a row for each track: its start and end offsets, and whether it has its declared length.

    If a chunk's length is wrong, the chunk ends at the next `MTrk`.
    """
    spans: list[tuple[int, int, bool]] = []
    for chunk_count in range(_MAX_CHUNKS + 2):
        limits.check_limit(chunk_count, _MAX_CHUNKS, "tracks in a file")
        if offset + 8 > len(data):
            break
        end = declared_end = offset + 8 + int.from_bytes(data[offset + 4 : offset + 8], "big")
        is_length_valid = end == len(data) or (data[end : end + 4].isalpha() and end + 8 <= len(data))
        if not is_length_valid:
            next_track = data.find(b"MTrk", offset + 4)
            end = next_track if next_track >= 0 else len(data)
        if data[offset : offset + 4] == b"MTrk":
            spans.append((offset + 8, end, end >= declared_end))
        offset = end
    return np.array(spans, np.int64).reshape(-1, 3)


@kernel_subroutine
def _read_byte(data: Array, offset: int) -> Any:
    """Return an int64, because numba promotes sums of signed and unsigned integers to float."""
    return np.int64(data[offset])


@kernel_subroutine
def _read_variable_length(data: Array, offset: int) -> tuple[int, int]:
    """Return a variable-length quantity and the offset after it."""
    value = 0
    for _ in range(4):
        byte = _read_byte(data, offset)
        value, offset = value << 7 | byte & 0x7F, offset + 1
        if byte < 0x80:
            break
    return value, offset


@kernel_subroutine
def _end_note(notes: Array, key_states: Array, key: int, tick: int, is_note_on: bool) -> None:
    """Apply a note-on or note-off to the latest note on `key`.

    Where repeats of a pitch overlap, the first note-off belongs to the earlier note, so the latest note ends
    at the next note-on or at the note-off that leaves none open.
    """
    row, open_count = key_states[key, _NOTE_ROW], key_states[key, _OPEN_COUNT]
    key_states[key, _OPEN_COUNT] = open_count + 1 if is_note_on else max(open_count - 1, 0)
    if open_count == 0:
        return
    if is_note_on or open_count == 1:
        notes[row, OFF_TICK] = tick
    elif notes[row, _FIRST_OFF_TICK] < 0 and tick > notes[row, ON_TICK]:
        notes[row, _FIRST_OFF_TICK] = tick


@kernel_subroutine
def _end_unmatched_notes(notes: Array, key_states: Array) -> None:
    """On a key that lacks some note-offs, end each note at the first note-off after its onset."""
    for note in notes:
        if note[_FIRST_OFF_TICK] >= 0 and key_states[note[CHANNEL] * 128 + note[PITCH], _OPEN_COUNT] > 0:
            note[OFF_TICK] = note[_FIRST_OFF_TICK]


@kernel
def _decode_tracks(
    data: Array, spans: Array, notes: Array, controllers: Array, meta_rows: Array, track_ticks: Array
) -> tuple[int, int, int, int]:
    """Fill the tables until one is full. Return their row counts and the number of a damaged track, or 0."""
    note_count = controller_count = meta_count = damaged_track = 0
    key_states = np.empty((16 * 128, 2), np.int64)
    for track in range(len(spans)):
        for key in range(len(key_states)):
            key_states[key, _NOTE_ROW], key_states[key, _OPEN_COUNT] = -1, 0
        first_row = note_count
        offset, end, is_complete = spans[track, 0], spans[track, 1], spans[track, 2]
        tick = running_status = 0
        while offset < end and note_count < len(notes) and meta_count < len(meta_rows):
            delta, offset = _read_variable_length(data, offset)
            tick += delta
            status = running_status
            if data[offset] >= 0x80:
                status, offset = _read_byte(data, offset), offset + 1
            if status == 0:
                offset = end + 1
            elif status < SYSEX:
                running_status = status
                message_type, channel = status & midi.STATUS_MASK, status & midi.CHANNEL_MASK
                pitch, velocity = min(_read_byte(data, offset), 127), min(_read_byte(data, offset + 1), 127)
                offset += 1 if midi.PROGRAM_CHANGE <= status < midi.PITCH_BEND else 2
                if status < _POLY_PRESSURE and offset <= end:
                    key, is_note_on = channel * 128 + pitch, bool(status >= midi.NOTE_ON and velocity > 0)
                    _end_note(notes, key_states, key, tick, is_note_on)
                    if is_note_on:
                        for column, value in enumerate((track, channel, tick, -1, pitch, velocity, -1)):
                            notes[note_count, column] = value
                        key_states[key, _NOTE_ROW] = note_count
                        note_count += 1
                elif offset <= end and (
                    message_type == midi.PROGRAM_CHANGE
                    or (message_type == midi.CONTROL_CHANGE and pitch in _DECODED_CONTROLLERS)
                ):
                    number, setting = (PROGRAM, pitch) if status >= midi.PROGRAM_CHANGE else (pitch, velocity)
                    for column, value in enumerate((track, channel, tick, number, setting)):
                        controllers[controller_count, column] = value
                    controller_count += 1
            elif status in (_META, SYSEX, midi.END_OF_EXCLUSIVE):
                event_type = _read_byte(data, offset) if status == _META else SYSEX
                size, offset = _read_variable_length(data, offset + (status == _META))
                if event_type == _META_END_OF_TRACK:
                    offset, is_complete = end, 1
                    break
                for column, value in enumerate((track, tick, event_type, offset, min(offset + size, end))):
                    meta_rows[meta_count, column] = value
                meta_count += 1
                offset += size
            else:  # System common and real-time messages are invalid in a file; skip their data bytes.
                offset += 2 if status == midi.SONG_POSITION else 1 if status <= _SONG_SELECT else 0
        _end_unmatched_notes(notes[first_row:note_count], key_states)
        track_ticks[track] = tick
        if offset > end or not is_complete:
            damaged_track = track + 1
    return note_count, controller_count, meta_count, damaged_track
