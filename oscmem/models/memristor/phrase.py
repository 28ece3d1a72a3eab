"""The records of the running phrase, and the note format that phrases, themes and guides share.

A guide is a list of notes for the voice to follow, each as strictly as its `CONSTRAINT` column says.
"""

from typing import NamedTuple, get_type_hints

import numpy as np

MAX_PHRASE_NOTES = 160
"""Later notes are played but not recorded, so they are no part of a theme."""
MAX_TICK = 30_000
"""The longest phrase or outline. Onsets are 16-bit integers."""

# The columns of a phrase note. Times are in ticks.
ONSET = 0  # From the start of the phrase.
IOI = 1
DURATION = 2
PITCH = 3
CHORD_ID = 4  # Of the chord that it was played over, or UNKNOWN_CHORD.
VOLTAGE_PERCENT = 5  # At which it was played, or ANY_VOLTAGE.
IS_CADENCE = 6
CONSTRAINT = 7
NOTE_COLUMN_COUNT = 8
UNKNOWN_CHORD = ANY_VOLTAGE = -1

# The values of CONSTRAINT, from weakest to strongest.
UNCONSTRAINED = 0
KEEP_RHYTHM = 1
PREFER_PITCH = 2  # Keep the rhythm, and favour the pitch.
KEEP_PITCH = 3  # Unless the chord, the gate or the copy limit rejects it.
FORCE_PITCH = 4  # Unless the chord or a cut junction rejects it.

VOLTAGE_TOLERANCE_PERCENT = 10
"""Heuristic. A guide note keeps its rhythm only while the voltage is this close to its VOLTAGE_PERCENT."""
GUIDE_SENTINEL = np.array([32_767, 0, 0, 0, 0, ANY_VOLTAGE, 0, 0], np.int16)
EMPTY_GUIDE = np.zeros((0, NOTE_COLUMN_COUNT), np.int16)
OPEN_CADENCE = -1


class PhrasePlan(NamedTuple):
    """Written as a whole when a phrase starts, and read-only in kernels."""

    length_ticks: int
    cadence_tick: int  # The latest onset of the cadence note,
    earliest_cadence_tick: int  # and the earliest.
    cadence_ioi: int  # 0 for any long IOI.
    cadence_pitch_class: int  # Or OPEN_CADENCE.
    final_note_ticks: int  # The duration of the last note of a piece.
    low_pitch: int  # The range that the phrase should span, or 0 and 0.
    high_pitch: int
    register_steps: int  # The diatonic steps by which the themes and the chorus's history are raised.
    chorus_tick: int  # Of the phrase's start, from the start of the chorus.
    outline_ticks: int  # How much of the phrase follows the outline.
    is_final: bool
    is_closed: bool


PHRASE_PLAN = np.dtype(list(get_type_hints(PhrasePlan).items()), align=True)

PHRASE_PROGRESS = np.dtype(
    [
        ("notes", np.int16, (MAX_PHRASE_NOTES, NOTE_COLUMN_COUNT)),  # Played so far.
        ("note_count", np.int64),
        ("split_remainder", np.int64),  # The second IOI of a note that high voltage has split, or 0.
        ("has_cadenced", np.bool_),
    ],
    align=True,
)

GUIDE = np.dtype(
    [
        # The planned notes, then at most two from `echoes.extend_guide`, then GUIDE_SENTINEL.
        ("notes", np.int16, (MAX_PHRASE_NOTES + 3, NOTE_COLUMN_COUNT)),
        ("planned_count", np.int64),
        ("cursor", np.int64),  # The index of the first note at or after the current position.
    ],
    align=True,
)
