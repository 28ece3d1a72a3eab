"""The features of a melodic line at its next note, from which each layer's row address is computed.

A note passes through `set_position`, `set_ioi` and `append_note`, in that order.
"""

import numpy as np

from oscmem.models.memristor.grid import IOI_SYMBOLS
from oscmem.physics import Record, kernel_subroutine

LAG_BARS = (1, 2, 4, 8)
INTERVAL_HISTORY_SIZE = 16
_TRACK_TICKS = 2048
_TRACK_MASK = _TRACK_TICKS - 1

# Blocks that run backwards from the latest note, with their sizes: pitch1, pitch2, ...
_HISTORY_FEATURES = {
    "pitch": 10,  # 0 before the first note.
    "pitch_class": 2,  # Plus 1.
    "interval": INTERVAL_HISTORY_SIZE,  # Semitones.
    "step": 6,  # Diatonic steps.
    "ioi": 8,  # The symbol, plus 1.
}
# Blocks with an entry for each of LAG_BARS: lag_pitch4 is the pitch that sounded four bars earlier.
_LAG_FEATURES = (
    "lag_pitch",
    "lag_offset",  # Diatonic steps from the latest note's lag_pitch to its pitch.
    "lag_offset_run",  # For how many notes that offset has been constant.
    "lag_ioi",  # 1 + the symbol of the note that began then, or 0 if none did.
    "lag_ioi_match",  # 0: no note began then; 1: it had another IOI; 2: it had this note's.
    "lag_ioi_run",  # For how many notes the IOIs have matched.
)
_SCALAR_FEATURES = (
    "zero",
    "current_ioi",  # The symbol.
    "pulse_position",  # Ticks into the pulse, combined with the pulse's length.
    "stress",  # 3: downbeat; 2: middle of the bar; 1: another pulse; 0: between pulses.
    "bar_position",  # Ticks into the bar, combined with the metre.
    "ticks_left",  # In the bar.
    "group_position",  # bar_position combined with bar_index.
    "bar_index",  # In a group of four bars.
    "tonic",
    "ending_distance",  # As grid.ENDING_DISTANCE.
    "mean_pitch",
    "height",  # Of the latest pitch above mean_pitch, in units of three semitones.
)
FEATURE_NAMES = (
    *(f"{block}{age + 1}" for block, size in _HISTORY_FEATURES.items() for age in range(size)),
    *(f"{block}{lag}" for block in _LAG_FEATURES for lag in LAG_BARS),
    *_SCALAR_FEATURES,
)
"""Snapshots store the features in this order."""
PITCH, PITCH_CLASS, INTERVAL, STEP, IOI = (FEATURE_NAMES.index(f"{block}1") for block in _HISTORY_FEATURES)
LAG_PITCH, LAG_OFFSET, LAG_OFFSET_RUN, LAG_IOI, LAG_IOI_MATCH, LAG_IOI_RUN = (
    FEATURE_NAMES.index(f"{block}1") for block in _LAG_FEATURES
)
CURRENT_IOI, PULSE_POSITION, STRESS, BAR_POSITION, TICKS_LEFT, GROUP_POSITION = map(
    FEATURE_NAMES.index, _SCALAR_FEATURES[1:7]
)
BAR_INDEX, TONIC, ENDING_DISTANCE, MEAN_PITCH, HEIGHT = map(FEATURE_NAMES.index, _SCALAR_FEATURES[7:])

DIATONIC_STEPS = (
    np.arange(128) // 12 * 7 + np.array([0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6])[np.arange(128) % 12]
)
"""The staff position of each pitch, with the black keys spelled C#, Eb, F#, G# and Bb."""
WHITE_KEYS = np.flatnonzero(np.isin(np.arange(128) % 12, (0, 2, 4, 5, 7, 9, 11)))
"""The pitch at each staff position."""

# Heuristic. The gains are fitted to the resulting features, so fit them again after a change.
_MEAN_PITCH_RATE = 0.1  # Of the exponential moving average, per note.
_MAX_RUN_NOTES = 3

CONTEXT = np.dtype(
    [
        ("features", np.int64, len(FEATURE_NAMES)),
        ("tick", np.int64),  # The sum of the IOIs so far.
        ("mean_pitch", np.float64),
        ("pitch_track", np.uint8, _TRACK_TICKS),  # Ring buffer by tick: the sounding pitch.
        ("onset_track", np.uint8, _TRACK_TICKS),  # Ring buffer by tick: 1 + the IOI symbol at an onset.
    ],
    align=True,
)
"""All zeros is a line with no notes."""


@kernel_subroutine
def clear_context(context: Record) -> None:
    for index in range(len(FEATURE_NAMES)):
        context["features"][index] = 0
    context["tick"] = 0


@kernel_subroutine
def set_position(context: Record, position: int, bar_ticks: int, pulse_ticks: int, tonic: int) -> None:
    """Set the features of a note that starts `position` ticks into a group of four bars."""
    features, offset = context["features"], position % bar_ticks
    features[PULSE_POSITION] = offset % pulse_ticks + 64 * pulse_ticks
    features[STRESS] = (
        3 if offset == 0 else 0 if offset % pulse_ticks else 2 if 2 * offset == bar_ticks else 1
    )
    features[BAR_POSITION] = offset + 16384 * (bar_ticks + pulse_ticks)
    features[TICKS_LEFT] = bar_ticks - offset
    features[BAR_INDEX] = position // bar_ticks % 4
    features[GROUP_POSITION] = 4 * features[BAR_POSITION] + features[BAR_INDEX]
    features[TONIC] = tonic
    for lag in range(len(LAG_BARS)):
        lag_tick = context["tick"] - (bar_ticks << lag)
        features[LAG_PITCH + lag] = context["pitch_track"][lag_tick & _TRACK_MASK] * (lag_tick >= 0)
        features[LAG_IOI + lag] = context["onset_track"][lag_tick & _TRACK_MASK] * (lag_tick >= 0)


@kernel_subroutine
def set_ioi(context: Record, ioi: int, ending_distance: int) -> None:
    """Set the features that are known after the note's IOI is chosen and before its pitch is."""
    features = context["features"]
    features[CURRENT_IOI], features[ENDING_DISTANCE] = IOI_SYMBOLS[ioi], ending_distance
    for lag in range(len(LAG_BARS)):
        lag_ioi = features[LAG_IOI + lag]
        features[LAG_IOI_MATCH + lag] = (lag_ioi > 0) + (lag_ioi == features[CURRENT_IOI] + 1)


@kernel_subroutine
def append_note(context: Record, ioi: int, pitch: int) -> None:
    """Add the finished note to the history, and advance `tick` by `ioi`."""
    features, previous_pitch = context["features"], context["features"][PITCH]
    # Shift all history blocks at once, then set their first entries.
    for index in range(LAG_PITCH - 1, 0, -1):
        features[index] = features[index - 1]
    features[PITCH], features[PITCH_CLASS], features[IOI] = pitch, pitch % 12 + 1, features[CURRENT_IOI] + 1
    features[INTERVAL] = pitch - previous_pitch
    features[STEP] = DIATONIC_STEPS[pitch] - DIATONIC_STEPS[previous_pitch]
    for lag in range(len(LAG_BARS)):
        offset = DIATONIC_STEPS[pitch] - DIATONIC_STEPS[features[LAG_PITCH + lag]]
        same_offset, same_ioi = offset == features[LAG_OFFSET + lag], features[LAG_IOI_MATCH + lag] == 2
        features[LAG_OFFSET_RUN + lag] = min(_MAX_RUN_NOTES, features[LAG_OFFSET_RUN + lag] + 1) * same_offset
        features[LAG_IOI_RUN + lag] = min(_MAX_RUN_NOTES, features[LAG_IOI_RUN + lag] + 1) * same_ioi
        features[LAG_OFFSET + lag] = offset
    context["mean_pitch"] += (pitch - context["mean_pitch"]) * (_MEAN_PITCH_RATE if previous_pitch else 1.0)
    features[MEAN_PITCH] = int(context["mean_pitch"] + 0.5)
    features[HEIGHT] = (pitch - features[MEAN_PITCH] + 1) // 3
    onset = context["tick"]
    for tick in range(onset, onset + ioi):
        context["pitch_track"][tick & _TRACK_MASK] = pitch
        context["onset_track"][tick & _TRACK_MASK] = features[IOI] * (tick == onset)
    context["tick"] = onset + ioi


@kernel_subroutine
def ends_on_lagged_onset(context: Record, ioi: int, lag_ticks: int) -> bool:
    """Return whether a note began `lag_ticks` before the tick at which a note of `ioi` would end."""
    lag_tick = context["tick"] + ioi - lag_ticks
    return (ioi < lag_ticks) & (lag_tick >= 0) & (context["onset_track"][lag_tick & _TRACK_MASK] > 0)
