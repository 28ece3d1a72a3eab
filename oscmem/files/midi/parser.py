"""The timing, metadata and maps of a MIDI file."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from oscmem.files import limits, smf
from oscmem.files.midi.controllers import ChannelControllers
from oscmem.files.midi.parts import PartSources, build_parts
from oscmem.files.staff import make_metre
from oscmem.files.text import decode_text
from oscmem.music import Metre
from oscmem.music.score import DEFAULT_MIDI_TEMPO, BeatMap, KeySignature, NoteArray, Score
from oscmem.storage.state import Array

type _MetaEvent = tuple[int, bytes]
"""A tick from the start of the piece, and a payload."""
type _EventsByType = defaultdict[int, list[_MetaEvent]]

_MICROSECONDS_PER_MINUTE = 6e7
_MIN_TEMPO, _MAX_TEMPO = 10, 1000
_MAX_TEXT_BYTES = 200


def parse_midi(data: bytes) -> Score:
    """Of several tempos, metres or key signatures, the score has the one that lasts longest."""
    midi = smf.decode_midi(data)
    track_starts = np.zeros(len(midi.track_ticks), np.int64)
    if midi.format == 2:  # The tracks are sequential.
        track_starts[1:] = np.cumsum(midi.track_ticks)[:-1]
    events: _EventsByType = defaultdict(list)
    for track, tick, event_type, payload in midi.meta_events:
        events[event_type].append((tick + int(track_starts[track]), payload))
    note_offsets = track_starts[midi.notes[:, smf.TRACK]]
    end_tick = int((midi.notes[:, smf.ON_TICK] + note_offsets).max(initial=0)) + 1

    tempo = _find_tempo(events[smf.META_TEMPO], end_tick)
    # SMPTE ticks are fractions of a second; the analysis then treats the file as played without a click.
    beat_ticks = midi.division if midi.division > 0 else -midi.division * 60 / (tempo or DEFAULT_MIDI_TEMPO)
    limits.check_limit(end_tick / beat_ticks, limits.MAX_TUNE_BEATS, "beats in a tune")
    track_names = {
        track: _decode_name(payload)
        for track, _, event_type, payload in reversed(midi.meta_events)
        if event_type == smf.META_TRACK_NAME
    }
    controller_ticks = midi.controllers[:, smf.TICK] + track_starts[midi.controllers[:, smf.TRACK]]
    syllable_ticks = [tick for tick, _ in events[smf.META_LYRIC] or events[smf.META_TEXT] if tick]
    sources = PartSources(
        ChannelControllers(midi.controllers, controller_ticks / beat_ticks, _find_ports(midi)),
        track_names,
        [payload for _, payload in events[smf.SYSEX]],
        np.array(syllable_ticks) / beat_ticks,
    )
    return Score(
        build_parts(midi, _convert_notes(midi.notes, note_offsets, beat_ticks), sources),
        title=_find_title(midi, track_names, events),
        key_signature=_find_key_signature(events[smf.META_KEY_SIGNATURE], end_tick),
        metre=_find_metre(events[smf.META_TIME_SIGNATURE], end_tick),
        tempo=tempo,
        key_signature_map=_build_map(events[smf.META_KEY_SIGNATURE], _decode_key_signature, beat_ticks),
        metre_map=_build_map(events[smf.META_TIME_SIGNATURE], _decode_any_metre, beat_ticks),
        tempo_map=_build_map(events[smf.META_TEMPO], _decode_tempo, beat_ticks) if midi.division > 0 else (),
        is_notated=False,
        warning=midi.warning,
    )


def _convert_notes(rows: Array, tick_offsets: Array, beat_ticks: float) -> NoteArray:
    """Convert ticks to beats, keeping the order of `rows`. A note without a note-off lasts one beat."""
    onsets = (rows[:, smf.ON_TICK] + tick_offsets) / beat_ticks
    ends = np.minimum((rows[:, smf.OFF_TICK] + tick_offsets) / beat_ticks, limits.MAX_TUNE_BEATS + 1)
    ends = np.where(rows[:, smf.OFF_TICK] < 0, onsets + 1, ends)
    return NoteArray.from_times(onsets, ends, rows[:, smf.PITCH], rows[:, smf.VELOCITY])


def _decode_name(payload: bytes) -> str:
    return " ".join(decode_text(payload[:_MAX_TEXT_BYTES].replace(b"\0", b"")).split())


def _find_prevailing_event(events: list[_MetaEvent], end_tick: int) -> _MetaEvent | None:
    """Return the payload that is in effect for the most ticks, with the start of its longest span."""
    if len(events) < 2:
        return events[0] if events else None
    events = sorted(events, key=lambda event: event[0])
    ends = [min(tick, end_tick) for tick, _ in events[1:]] + [end_tick]
    spans = [(end - tick, tick, payload) for (tick, payload), end in zip(events, ends, strict=True)]
    total_ticks: Counter[bytes] = Counter()
    for length, _, payload in spans:
        total_ticks[payload] += max(length, 0)
    prevailing = total_ticks.most_common(1)[0][0]
    return max(span for span in spans if span[2] == prevailing)[1:]


def _find_tempo(events: list[_MetaEvent], end_tick: int) -> float | None:
    event = _find_prevailing_event(events, end_tick)
    tempo = _decode_tempo(event[1]) if event else None
    return tempo and round(tempo, 2)


def _decode_tempo(payload: bytes) -> float | None:
    beat_microseconds = int.from_bytes(payload[:3], "big")
    tempo = _MICROSECONDS_PER_MINUTE / beat_microseconds if beat_microseconds else 0
    return tempo if _MIN_TEMPO <= tempo <= _MAX_TEMPO else None


def _find_metre(events: list[_MetaEvent], end_tick: int) -> Metre | None:
    valid_events = [(tick, payload[:2]) for tick, payload in events if _decode_metre(payload)]
    event = _find_prevailing_event(valid_events, end_tick)
    return _decode_metre(event[1]) if event else None


def _decode_metre(payload: bytes) -> Metre | None:
    # Some sequencers write a one-beat bar when no metre was set.
    return _decode_any_metre(payload) if payload[:1] > b"\x01" else None


def _decode_any_metre(payload: bytes) -> Metre | None:
    return make_metre(payload[0], 2 ** payload[1]) if len(payload) > 1 else None


def _find_key_signature(events: list[_MetaEvent], end_tick: int) -> KeySignature | None:
    event = _find_prevailing_event(
        [(tick, payload) for tick, payload in events if len(payload) == 2], end_tick
    )
    return _decode_key_signature(event[1]) if event else None


def _decode_key_signature(payload: bytes) -> KeySignature | None:
    if len(payload) != 2:
        return None
    fifths, mode = int.from_bytes(payload[:1], "big", signed=True), payload[1]
    return KeySignature.from_fifths(fifths, is_minor=mode == 1) if mode < 2 else None


def _find_title(midi: smf.DecodedMidi, track_names: dict[int, str], events: _EventsByType) -> str:
    """Return a karaoke title, or else the first track's name unless that is one instrument of several."""
    for _, payload in events[smf.META_TEXT]:
        if payload.startswith(b"@T"):
            return _decode_name(payload[2:])
    first_track_has_notes = len(midi.notes) > 0 and midi.notes[0, smf.TRACK] == 0
    return "" if first_track_has_notes and len(midi.track_ticks) > 1 else track_names.get(0, "")


def _build_map[T](
    events: list[_MetaEvent], decode_payload: Callable[[bytes], T | None], beat_ticks: float
) -> BeatMap[T]:
    """Return the valid values of `events` by beat. Of several at one tick, the last counts."""
    values = {tick: value for tick, payload in events if (value := decode_payload(payload))}
    return tuple((tick / beat_ticks, values[tick]) for tick in sorted(values))


def _find_ports(midi: smf.DecodedMidi) -> Array:
    """Return each track's output port. Each port has its own 16 channels."""
    ports = np.zeros(len(midi.track_ticks), np.int64)
    for track, _, event_type, payload in midi.meta_events:
        if event_type == smf.META_PORT and payload:
            ports[track] = payload[0]
    return ports
