"""The notes of the running chorus, and their repetition where the outline has an echo."""

import numpy as np

from oscmem.models.memristor.context import DIATONIC_STEPS, WHITE_KEYS
from oscmem.models.memristor.grid import MAX_IOI
from oscmem.models.memristor.outline import (
    ECHO_CONSTRAINT,
    ECHO_END,
    ECHO_LAG,
    ECHO_START,
    ECHO_STEPS,
    MAX_ECHOES,
)
from oscmem.models.memristor.phrase import (
    CHORD_ID,
    CONSTRAINT,
    DURATION,
    GUIDE_SENTINEL,
    IOI,
    IS_CADENCE,
    MAX_TICK,
    NOTE_COLUMN_COUNT,
    ONSET,
    PITCH,
    UNKNOWN_CHORD,
)
from oscmem.physics import Record, kernel_subroutine
from oscmem.storage.state import Array

MAX_CHORUS_NOTES = 1024
CHORUS_HISTORY = np.dtype(
    [
        ("notes", np.int16, (MAX_CHORUS_NOTES, NOTE_COLUMN_COUNT)),  # Onsets count from the chorus's start.
        ("note_count", np.int64),
    ],
    align=True,
)


@kernel_subroutine
def append_to_history(history: Record, note: Array, chorus_tick: int) -> None:
    """Append a note of the phrase that starts at `chorus_tick`, replacing any notes that are not earlier."""
    notes, count, onset = history["notes"], history["note_count"], chorus_tick + note[ONSET]
    while count and notes[count - 1, ONSET] >= onset:
        count -= 1
    if (count < MAX_CHORUS_NOTES) & (onset < MAX_TICK):
        for column in range(NOTE_COLUMN_COUNT):
            notes[count, column] = note[column]
        notes[count, ONSET], history["note_count"] = onset, count + 1


@kernel_subroutine
def _find_first_note(history: Record, tick: int) -> int:
    """Return the index of the first note at or after `tick`, by binary search."""
    low, high = 0, history["note_count"]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if history["notes"][middle, ONSET] < tick else (low, middle)
    return low


@kernel_subroutine
def extend_guide(
    guide: Record, history: Record, outline: Record, plan: Record, position: int, has_cadenced: bool
) -> None:
    """Write the next two echoed notes at or after `position` behind the guide's planned notes."""
    notes, first, offset = guide["notes"], guide["planned_count"], plan["chorus_tick"]
    guide["cursor"], row, limit, cadence_tick = first, first, plan["outline_ticks"], plan["cadence_tick"]
    for index in range(MAX_ECHOES):
        echo = outline["echoes"][index]
        start, end, shift = echo[ECHO_START] - offset, echo[ECHO_END] - offset, echo[ECHO_LAG] - offset
        if (start >= limit) | (echo[ECHO_END] == 0) | (row == first + 2):
            break
        if end <= position:
            continue
        source = _find_first_note(history, max(position, start) - shift)
        while (source < history["note_count"]) & (row < first + 2):
            note, onset = notes[row], history["notes"][source, ONSET] + shift
            if onset >= min(end, limit):
                break
            for column in range(NOTE_COLUMN_COUNT):
                note[column] = history["notes"][source, column]
            stop = min(end, cadence_tick) if plan["is_final"] & (onset < cadence_tick) else end
            note[ONSET], note[IOI], note[CONSTRAINT] = (
                onset,
                min(note[IOI], stop - onset),
                echo[ECHO_CONSTRAINT],
            )
            note[DURATION] = min(note[DURATION], note[IOI])
            note[IS_CADENCE] = (not has_cadenced) & (onset + note[IOI] > cadence_tick)
            if echo[ECHO_STEPS]:
                step = DIATONIC_STEPS[note[PITCH]] + echo[ECHO_STEPS]
                note[CHORD_ID] = UNKNOWN_CHORD
                note[PITCH] = WHITE_KEYS[max(0, min(len(WHITE_KEYS) - 1, step))]
            if (row > first) & (notes[first, ONSET] + notes[first, IOI] == start):  # Adjacent echoes.
                notes[first, IOI] = min(MAX_IOI, onset - notes[first, ONSET])
            source, row = source + 1, row + 1
    for column in range(NOTE_COLUMN_COUNT):
        notes[row, column] = GUIDE_SENTINEL[column]
