"""Chords of an accompaniment that is nothing but block chords, as lead-sheet and arranger programs export.

Such a track states its chords, so they are named directly, without the classifier.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from oscmem.analysis.harmony.block_chords import list_block_chords
from oscmem.music import Chord, ChordSpan, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import NoteArray, Part, find_group_starts, merge_notes

_MIN_NAMED_FRACTION = 0.9
_MIN_PITCH_CLASSES = 3
_MAX_OVERLAP_BEATS = 0.25


@lru_cache(maxsize=4096)
def _name_block(pitch_class_mask: int, bass: int) -> Chord | None:
    pitch_classes = frozenset(tone for tone in range(12) if pitch_class_mask >> tone & 1)
    names = list_block_chords(pitch_classes, bass) if len(pitch_classes) >= _MIN_PITCH_CLASSES else ()
    return names[0] if names else None


def name_chord_track(parts: Sequence[Part], metre: Metre) -> tuple[ChordSpan, ...]:
    """Return the chords of the accompanying `parts`, or none unless they are a chord track.

    Blocks in the melody's own track are not one, because the melody has their top notes.
    """
    melody_tracks = {part.track_number for part in parts if part.role == "melody"}
    others = [part for part in parts if part.is_pitched and part.role != "melody"]
    if not others or any(part.track_number in melody_tracks for part in others):
        return ()
    return tuple(_name_blocks(merge_notes([part.notes for part in others]), metre))


def _name_blocks(notes: NoteArray, metre: Metre) -> list[ChordSpan]:
    """Return the chord changes of the quantised `notes`, or none unless they are block chords on pulses.

    A rest of a bar or more is N.C., and a block that has no name prolongs the previous chord.
    """
    starts = find_group_starts(notes.onsets)
    if notes.size < _MIN_NAMED_FRACTION * _MIN_PITCH_CLASSES * len(starts):
        return []
    onsets, ends = notes.onsets[starts], np.maximum.reduceat(notes.ends, starts)
    on_pulse_fraction = np.count_nonzero(onsets % metre.pulse_beats < BEAT_TOLERANCE) / len(onsets)
    if on_pulse_fraction < _MIN_NAMED_FRACTION or (ends[:-1] > onsets[1:] + _MAX_OVERLAP_BEATS).any():
        return []
    masks = np.bitwise_or.reduceat(1 << notes.pitches % 12, starts)
    basses = np.minimum.reduceat(notes.pitches, starts) % 12
    chords = list(map(_name_block, masks.tolist(), basses.tolist(), strict=True))
    if chords.count(None) > (1 - _MIN_NAMED_FRACTION) * len(chords):
        return []
    spans: list[ChordSpan] = []
    previous_end, previous_chord = np.inf, None
    min_rest_beats = max(2 * metre.pulse_beats, metre.bar_beats)
    for onset, end, chord in zip(onsets.tolist(), ends.tolist(), chords, strict=True):
        if previous_chord and onset - previous_end >= min_rest_beats:
            spans.append(ChordSpan(previous_end + -previous_end % metre.pulse_beats, previous_chord := None))
        if chord and chord != previous_chord:
            spans.append(ChordSpan(onset, previous_chord := chord))
        previous_end = end
    return spans
