"""The tick grid, the alphabet of inter-onset intervals (IOIs), and melodies encoded in both."""

import numpy as np

from oscmem.models.transitions import transpose_to_white_keys
from oscmem.music import Key, Melody, Metre
from oscmem.storage.state import Array

TICKS_PER_BEAT = 24
"""Makes triplets and demisemiquavers whole numbers of ticks."""
SEMIQUAVER_TICKS, TRIPLET_TICKS, QUAVER_TICKS = 6, 8, 12
IOI_ALPHABET = np.array([
    2, 3, 4, 6, 8, 9, 10, 12, 14, 16, 18, 24, 30, 32, 36, 42, 48, 54, 60, 66, 72, 84, 96, 108, 120, 144, 168,
    192,
])  # fmt: skip
"""The IOIs, in ticks, that the rhythm network can choose. An index into this array is an IOI symbol."""
MAX_IOI = int(IOI_ALPHABET[-1])
IOI_SYMBOLS = np.searchsorted(np.sqrt(IOI_ALPHABET[:-1] * IOI_ALPHABET[1:]), np.arange(MAX_IOI + 1))
"""The nearest symbol, by ratio, for each number of ticks from 0 to `MAX_IOI`."""
SYMBOL_BOUNDS = np.searchsorted(IOI_SYMBOLS, np.arange(len(IOI_ALPHABET) + 1)).clip(2)
"""A symbol stands for the IOIs in `range(SYMBOL_BOUNDS[symbol], SYMBOL_BOUNDS[symbol + 1])`."""

# The columns of an encoded note. Times are in ticks.
ONSET = 0  # From the first full bar; negative in an upbeat.
IOI = 1
DURATION = 2
PITCH = 3
BAR_TICKS = 4
PULSE_TICKS = 5
TONIC = 6  # Pitch class.
IS_FIRST = 7  # 1 for the first note of a melody.
ENDING_DISTANCE = 8  # 1 + the pulses until the last note, or 0 beyond MAX_ENDING_PULSES.
IS_REPEAT = 9  # 1 for a note that the slow memory skips.
COLUMN_COUNT = 10
MAX_ENDING_PULSES = 6


def get_metre_ticks(metre: Metre) -> tuple[int, int]:
    """Return the ticks in a bar and in a pulse."""
    return round(metre.bar_beats * TICKS_PER_BEAT), round(metre.pulse_beats * TICKS_PER_BEAT)


def get_white_key_tonic(key: Key) -> int:
    """Return the tonic's pitch class after `key` is transposed to the white keys."""
    return (key.tonic - key.shift) % 12


def encode_melodies(*melodies: Melody) -> Array:
    """Return the concatenated notes of `melodies`, with shape (note count, COLUMN_COUNT)."""
    note_counts = np.array([*map(len, melodies)])
    firsts, lasts = note_counts.cumsum() - note_counts, note_counts.cumsum() - 1
    onsets = np.rint(np.concatenate([melody.onsets for melody in melodies]) * TICKS_PER_BEAT)
    durations = np.concatenate([melody.durations for melody in melodies])
    signatures = np.array([(*get_metre_ticks(m.metre), get_white_key_tonic(m.key)) for m in melodies])
    bar_ticks, pulse_ticks = signatures[:, 0], signatures[:, 1]
    first_downbeats = (onsets[firsts] + bar_ticks // 2) // bar_ticks * bar_ticks
    notes = np.zeros((len(onsets), COLUMN_COUNT), np.int32)
    notes[:, ONSET] = onsets - first_downbeats.repeat(note_counts)
    notes[:, DURATION] = np.rint(np.minimum(durations * TICKS_PER_BEAT, MAX_IOI))
    notes[:-1, IOI], notes[lasts, IOI] = np.diff(onsets), notes[lasts, DURATION]
    notes[:, IOI] = notes[:, IOI].clip(1, MAX_IOI)
    notes[:, PITCH] = np.concatenate([*map(transpose_to_white_keys, melodies)])
    notes[:, BAR_TICKS : TONIC + 1] = signatures.repeat(note_counts, axis=0)
    notes[firsts, IS_FIRST] = 1
    pulses_left = np.ceil((onsets[lasts].repeat(note_counts) - onsets) / pulse_ticks.repeat(note_counts))
    notes[:, ENDING_DISTANCE] = (1 + pulses_left) * (pulses_left <= MAX_ENDING_PULSES)
    return notes


def get_melody_indices(notes: Array) -> Array:
    """Return the index of the melody that each encoded note belongs to."""
    return notes[:, IS_FIRST].cumsum() - 1


def get_median_ioi(notes: Array) -> int:
    """Return the median IOI, rounded down. On one melody, `np.median` takes ten times as long."""
    iois = np.sort(notes[:, IOI])
    return int(iois[len(iois) // 2] + iois[(len(iois) - 1) // 2]) // 2
