"""The effect of the sustain pedal on a part, in any file format."""

import numpy as np

from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import Part


def apply_pedal(part: Part) -> Part:
    """Lengthen `played_durations` until the pedal goes up or the same key is struck again."""
    if not len(part.pedal):
        return part
    notes = part.notes
    releases = notes.onsets + notes.played_durations
    spans = part.pedal[:, 0].searchsorted(releases - BEAT_TOLERANCE) - 1
    ends = np.where(spans >= 0, np.maximum(releases, part.pedal[spans, 1]), releases)
    order = notes.pitches.argsort(kind="stable")
    is_restruck = notes.pitches[order[1:]] == notes.pitches[order[:-1]]
    earlier, later = order[:-1][is_restruck], order[1:][is_restruck]
    ends[earlier] = np.minimum(ends[earlier], np.maximum(notes.onsets[later], releases[earlier]))
    return part._replace(notes=notes._replace(played_durations=ends - notes.onsets))
