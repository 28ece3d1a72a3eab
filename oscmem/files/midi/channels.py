"""Detection of one instrument that is spread over several channels, without an MPE configuration."""

import re
from collections.abc import Sequence

import numpy as np

from oscmem.music.score import Part, merge_notes

_GUITAR_PROGRAMS = range(24, 32)
_GUITAR_NAME = re.compile(r"guit|gtr", re.IGNORECASE)
_STRING_COUNTS = range(4, 8)
_LEGATO_BEATS = 0.1
_MAX_OVERLAP_FRACTION = 0.1
_MIN_SWITCH_FRACTION = 0.2
_MAX_REGISTER_VARIANCE_FRACTION = 0.5
_MAX_VELOCITY_RATIO = 1.2


def is_one_instrument(parts: Sequence[Part], is_one_track: bool) -> bool:
    """Return whether `parts`, which have the same sound on different channels, are played by one player.

    That is so for a guitar with a channel for each string, and for notes that take the next free channel.
    Separate voices differ from those: each has its own register, or they sound together most of the time.
    """
    notes = merge_notes([part.notes for part in parts])
    overlap_count = sum(
        np.count_nonzero(part.notes.ends[:-1] > part.notes.onsets[1:] + _LEGATO_BEATS) for part in parts
    )
    if overlap_count > _MAX_OVERLAP_FRACTION * notes.size or len(parts) < (2 if is_one_track else 4):
        return False
    is_guitar = parts[0].program in _GUITAR_PROGRAMS or _GUITAR_NAME.search(parts[0].name)
    if is_guitar and is_one_track and len(parts) in _STRING_COUNTS:
        return True
    if len(parts) == 2:  # An echo alternates with its source, but is quieter.
        quieter, louder = sorted(part.notes.velocities.mean() for part in parts)
        if louder > _MAX_VELOCITY_RATIO * quieter:
            return False
    order = np.concatenate([part.notes.onsets for part in parts]).argsort(kind="stable")
    part_indices = np.repeat(np.arange(len(parts)), [part.notes.size for part in parts])[order]
    mean_pitches = np.array([part.notes.pitches.mean() for part in parts])
    previous_ends = np.append(0, np.maximum.accumulate(notes.ends)[:-1])
    sounding_beats = np.maximum(notes.ends - np.maximum(notes.onsets, previous_ends), 0).sum()
    # With few notes on each channel, the channels' mean pitches differ by chance.
    chance_fraction = (len(parts) - 1) / (notes.size - 1)
    max_fraction = chance_fraction + _MAX_REGISTER_VARIANCE_FRACTION * (1 - chance_fraction)
    return bool(
        np.count_nonzero(np.diff(part_indices)) >= _MIN_SWITCH_FRACTION * notes.size
        and mean_pitches[part_indices].var() <= max_fraction * notes.pitches.var() + 1e-9
        and notes.durations.sum() <= max(1.2, 0.4 * len(parts)) * sounding_beats
    )
