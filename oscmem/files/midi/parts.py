"""Division of a MIDI file's notes into parts: one for each channel of each track, or for each instrument."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oscmem.files import limits, smf
from oscmem.files.midi import drums
from oscmem.files.midi.channels import is_one_instrument
from oscmem.files.midi.controllers import ChannelControllers
from oscmem.files.pedal import apply_pedal
from oscmem.music.midi_channels import DRUM_CHANNEL
from oscmem.music.score import NoteArray, Part, find_group_starts, merge_notes
from oscmem.storage.state import Array

_MIN_SYLLABLES, _MIN_ALIGNED_SYLLABLE_FRACTION = 4, 0.8
_SYLLABLE_TOLERANCE_BEATS = 1 / 8


class PartSources(NamedTuple):
    """What a file says about its parts, apart from their notes."""

    controllers: ChannelControllers
    track_names: dict[int, str]
    sysex_payloads: list[bytes]
    syllable_beats: Array


class _ChannelPart(NamedTuple):
    track: int
    channel: int
    part: Part


def build_parts(midi: smf.DecodedMidi, notes: NoteArray, sources: PartSources) -> tuple[Part, ...]:
    """Return the parts in track order. `notes` is parallel to `midi.notes`."""
    if not notes.size:
        return ()
    entries = _merge_instruments(list(_split_channels(midi, notes, sources)))
    declared_channels = drums.find_declared_channels(sources.sysex_payloads)
    parts_per_track = Counter(entry.track for entry in entries)
    parts = []
    for track, channel, part in entries:
        bank = sources.controllers.find_typical_value(track, channel, smf.BANK, part.notes.onsets)
        is_shared_track = parts_per_track[track] > 1
        is_drums = declared_channels.get(channel)
        if is_drums is None:
            is_drums = drums.is_drum_part(part._replace(name="") if is_shared_track else part, channel, bank)
        part = drums.convert_to_drums(part, len(entries) == 1) if is_drums else apply_pedal(part)
        name = part.name if len(midi.track_ticks) > 1 else ""  # The name of an only track is the title.
        if is_shared_track:
            name = f"{name} channel {channel + 1}".strip()
        has_lyrics = _matches_lyrics(part.notes.onsets, sources.syllable_beats)
        parts.append(part._replace(name=name, has_lyrics=has_lyrics))
    return tuple(parts)


def _split_channels(midi: smf.DecodedMidi, notes: NoteArray, sources: PartSources) -> Iterator[_ChannelPart]:
    """Yield each channel of each track. The member channels of an MPE zone count as its manager channel."""
    tracks, channels = midi.notes[:, smf.TRACK], midi.notes[:, smf.CHANNEL]
    if managers := sources.controllers.find_mpe_managers():
        channels = channels.copy()
        for track in np.unique(tracks).tolist():
            rows = slice(*tracks.searchsorted([track, track + 1]))
            if len(np.unique(channels[rows])) > 1:
                channels[rows] = [managers.get(channel, channel) for channel in channels[rows].tolist()]
    # The tracks of a type 2 file are sections of one pitched part and one drum part.
    part_ids = (channels == DRUM_CHANNEL) * 1 if midi.format == 2 else tracks * 16 + channels
    order = part_ids.argsort(kind="stable")
    starts = find_group_starts(part_ids[order]).tolist()
    limits.check_limit(len(starts), limits.MAX_PARTS, "parts in a tune")
    for start, stop in pairwise([*starts, len(order)]):
        rows = order[start:stop]
        track, channel = int(tracks[rows[0]]), int(channels[rows[0]])
        part = sources.controllers.build_part(track, channel, notes.select_notes(rows))
        yield _ChannelPart(track, channel, part._replace(name=sources.track_names.get(track, "")))


def _merge_instruments(entries: list[_ChannelPart]) -> list[_ChannelPart]:
    """Merge the channels that have one name and sound, if their notes show that they are one instrument."""
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.part.name, entry.part.program, entry.part.pan, entry.part.volume].append(entry)
    merged = []
    for group in groups.values():
        channels = {entry.channel for entry in group}
        # An instrument that takes channels in turn reaches the drum channel only through its neighbour.
        if DRUM_CHANNEL in channels and not _is_in_rotation(group):
            merged += [entry for entry in group if entry.channel == DRUM_CHANNEL]
            group = [entry for entry in group if entry.channel != DRUM_CHANNEL]
        parts, track_count = [entry.part for entry in group], len({entry.track for entry in group})
        if len(group) > 1 and len(channels) > 1 and is_one_instrument(parts, track_count == 1):
            first = max(group, key=lambda entry: len(entry.part.pedal))
            notes = merge_notes([part.notes for part in parts])
            group = [group[0]._replace(part=first.part._replace(notes=notes))]
        merged += group
    return sorted(merged, key=lambda entry: entry[:2])


def _is_in_rotation(group: list[_ChannelPart]) -> bool:
    """Return whether the drum channel has about as many notes as the channel below it."""
    sizes = {entry.channel: entry.part.notes.size for entry in group}
    return sizes[DRUM_CHANNEL] <= 1.5 * sizes.get(DRUM_CHANNEL - 1, 0)


def _matches_lyrics(onsets: Array, syllable_beats: Array) -> bool:
    """Return whether syllables number at least half of the notes, and most of them are on an onset."""
    if len(syllable_beats) < max(_MIN_SYLLABLES, len(onsets) / 2):
        return False
    window_starts = np.searchsorted(onsets, syllable_beats - _SYLLABLE_TOLERANCE_BEATS)
    window_ends = np.searchsorted(onsets, syllable_beats + _SYLLABLE_TOLERANCE_BEATS, "right")
    return bool((window_ends > window_starts).mean() > _MIN_ALIGNED_SYLLABLE_FRACTION)
