"""Builders of small MIDI, MusicXML and ZIP files, independent of the code under test."""

import io
import struct
import zipfile

import numpy as np

from oscmem.analysis.pipeline import extract_melody
from oscmem.files import limits, melody_from_notes, read_seeds
from oscmem.files.midi import parse_midi

TICKS_PER_BEAT = 480
END_OF_TRACK = b"\x00\xff\x2f\x00"
SAMPLE_NOTE_LIST = """D4 1 | G4 1.5 A4 .5 B4 1 G4 1 | C5 1 B4 1 A4 2 | B4 1.5 C5 .5 D5 1 B4 1 | A4 3 D4 1 |
G4 1.5 A4 .5 B4 1 D5 1 | E5 2 C5 1 A4 1 | G4 1.5 B4 .5 A4 1 F#4 1 | G4 3 |"""
"""Eight bars of 4/4 in G major, after a pickup."""


def list_notes(melody):
    """Return `(onset, beats, pitch)` for each note."""
    columns = np.round(melody.onsets, 4), np.round(melody.durations, 4), melody.pitches
    return list(zip(*(column.tolist() for column in columns), strict=True))


SAMPLE_NOTES = list_notes(melody_from_notes([SAMPLE_NOTE_LIST]))


def write_and_read(directory, name, content, **options):
    """Write `content` to a file and return its melodies. `options` are passed to `read_seeds`."""
    (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_seeds([directory / name], **options)


def analyse_tracks(*tracks, track=None):
    """Return the melody of a MIDI file with these encoded tracks."""
    return extract_melody(parse_midi(encode_midi(*tracks)), track=track)


def encode_variable_length(number):
    septets = [number >> shift & 0x7F for shift in range(21, -1, -7) if number >> shift or not shift]
    return bytes([septet | 0x80 for septet in septets[:-1]] + septets[-1:])


def encode_meta(event_type, payload, delta=0):
    header = encode_variable_length(delta) + bytes([0xFF, event_type])
    return header + encode_variable_length(len(payload)) + payload


def encode_track(notes, channel=0, name="", velocity=80):
    """Return the events of `(onset, beats, pitch)` rows."""
    events = [(round(onset * TICKS_PER_BEAT), 0x90, pitch) for onset, _, pitch in notes]
    events += [(round((onset + beats) * TICKS_PER_BEAT), 0x80, pitch) for onset, beats, pitch in notes]
    encoded = [encode_meta(3, name.encode())] if name else []
    previous_tick = 0
    for tick, status, pitch in sorted(events):
        encoded.append(
            encode_variable_length(tick - previous_tick) + bytes([status | channel, pitch, velocity])
        )
        previous_tick = tick
    return b"".join(encoded)


def encode_chunk(chunk_type, payload):
    return chunk_type + struct.pack(">I", len(payload)) + payload


def encode_midi(*tracks, file_format=1, division=TICKS_PER_BEAT):
    header = encode_chunk(b"MThd", struct.pack(">HHh", file_format, len(tracks), division))
    return header + b"".join(encode_chunk(b"MTrk", events + END_OF_TRACK) for events in tracks)


def build_xml_note(name, duration=2, extra=""):
    """`name` is like `F#4`, or `r` for a rest. `duration` is in eighth notes."""
    alter = name.count("#") - name.count("b")
    pitch = f"<pitch><step>{name[0]}</step><alter>{alter}</alter><octave>{name[-1]}</octave></pitch>"
    return f"<note>{extra}{'<rest/>' if name == 'r' else pitch}<duration>{duration}</duration></note>"


def build_musicxml(parts, attributes="<time><beats>3</beats><beat-type>4</beat-type></time>"):
    """`parts` maps each part's name to the contents of its measures."""
    start = f"<attributes><divisions>2</divisions>{attributes}</attributes>"
    names = "".join(f'<score-part id="{name}"><part-name>{name}</part-name></score-part>' for name in parts)
    music = "".join(
        f'<part id="{name}"><measure>{start}{"</measure><measure>".join(bars)}</measure></part>'
        for name, bars in parts.items()
    )
    title = "<work><work-title>Air</work-title></work>"
    return f"<score-partwise>{title}<part-list>{names}</part-list>{music}</score-partwise>"


def build_zip(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def _build_nested_entities():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    return f'<!DOCTYPE s [<!ENTITY e0 "ha">{entities}]><score-partwise>&e12;</score-partwise>'.encode()


OVERSIZED_FILE_BUILDERS = {
    "zip-bomb.mxl": lambda: build_zip({"score.xml": b" " * (limits.MAX_XML_BYTES + 1)}),
    "tag-bomb.mxl": lambda: build_zip({"score.xml": b"<a>" * (limits.MAX_XML_TAGS + 1)}),
    "entity-bomb.musicxml": _build_nested_entities,
    "too-many-bytes.mid": lambda: encode_midi(bytes(limits.MAX_FILE_BYTES)),
    "too-many-notes.mid": lambda: encode_midi(b"\x00\x90\x3c\x40" + b"\x01\x3c\x40" * limits.MAX_TUNE_NOTES),
    "too-many-beats.mid": lambda: encode_midi(encode_track([(0, 1, 60), (500_000, 1, 62)])),
    "too-many-parts.abc": lambda: b"X:1\nP:(((A999)999)999)999\nK:C\nP:A\nCDEF|",
    "too-many-repeats.abc": lambda: b"X:1\nK:C\n|:" + b"CDEF|" * 50 + b"C" + b":" * 9999 + b"|",
    "too-many-endings.abc": lambda: b"X:1\nK:C\n|:CDEF|[1-999999999 GABc:|",
}
