"""The layer table, which defines the rows and columns of each crossbar, and the layers' fitted gains.

A layer is written `reference: features`, in the feature names of `context`. The features select the row.
Columns count semitones from the reference feature, or diatonic steps if it has a `~`; with `zero` they are
absolute pitches or IOI symbols. Most layers were chosen greedily from about two hundred candidates, on the
melodies that the gains were fitted on. After changing the table, run `python -m tools.fit_gains`.
"""

import re
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from oscmem.models.memristor.context import DIATONIC_STEPS, FEATURE_NAMES, INTERVAL_HISTORY_SIZE, WHITE_KEYS
from oscmem.storage.archive import read_tree
from oscmem.storage.state import Array

PITCH_NETWORK, RHYTHM_NETWORK = range(2)
SLOW_MEMORY, VOLATILE_MEMORY = range(2)
COLUMN_COUNT = 128

_SLOW_PITCH_LAYERS = """
    zero:
    zero: pitch1
    zero: pitch1-4
    zero: current_ioi stress tonic
    zero: pitch1-10
    pitch1: pitch_class1 ending_distance tonic
    ~pitch1: ending_distance current_ioi
    mean_pitch:
    pitch1:
    pitch1: interval1
    pitch1: pitch_class1 tonic
    pitch1: height ioi1
    pitch1: pitch_class1 interval1 current_ioi ioi1 stress
    ~pitch1: step1
    ~pitch1: step1-3 bar_position
    ~pitch1: current_ioi ioi1-2 bar_position
    lag_pitch8: lag_offset_run8 lag_ioi_match8 lag_ioi_run8
"""
_VOLATILE_PITCH_LAYERS = """
    zero: pitch1-3
    zero:
    zero: pitch1
    zero: pitch1-5 current_ioi ioi1-4
    zero: bar_position current_ioi
    pitch1: interval1-8
    pitch1: pitch_class1 group_position tonic
    pitch1: current_ioi ioi1 pulse_position
    pitch2: ioi1-2 stress
    ~pitch1: step1 current_ioi ioi1 pulse_position
    ~pitch1: current_ioi ioi1-2 bar_position
"""
_SLOW_RHYTHM_LAYERS = """
    zero: ioi1
    zero: ticks_left
    zero: pulse_position
    zero: group_position ioi1
    zero: pulse_position ioi1-3
"""
_VOLATILE_RHYTHM_LAYERS = """
    zero: ioi1
    zero: pulse_position
    zero: bar_position
    zero: group_position ioi1-2
    zero: pitch1-4 ioi1
"""
_MAX_ROW_FEATURES = 12
_CURRENT_NOTE_FEATURES = (
    *("zero", "current_ioi", "pulse_position", "stress"),
    *("bar_position", "ticks_left", "tonic", "ending_distance"),
)


def _parse_layer(line: str) -> tuple[str, list[str]]:
    """Return the reference and the row features, with ranges such as `pitch1-4` expanded."""
    reference, row = line.split(":")
    features = []
    for word in row.split():
        match = re.fullmatch(r"(\D+)1-(\d+)", word)
        features += [f"{match[1]}{age + 1}" for age in range(int(match[2]))] if match else [word]
    return reference.strip(), features


def _get_feature_order(feature: str) -> float:
    """Return the number of earlier notes that `feature` depends on."""
    if match := re.fullmatch(r"(pitch|pitch_class|ioi|interval|step)(\d+)", feature):
        return int(match[2]) + (match[1] in ("interval", "step"))
    return 0 if feature in _CURRENT_NOTE_FEATURES else np.inf


_GROUPS = [
    [_parse_layer(line) for line in table.strip().splitlines()]
    for table in (_SLOW_PITCH_LAYERS, _VOLATILE_PITCH_LAYERS, _SLOW_RHYTHM_LAYERS, _VOLATILE_RHYTHM_LAYERS)
]
LAYERS = [layer for group in _GROUPS for layer in group]
_GROUP_STARTS = list(accumulate(map(len, _GROUPS), initial=0))
LAYER_BOUNDS = np.array([_GROUP_STARTS[:3], _GROUP_STARTS[2:]])
"""A memory's layers are `range(LAYER_BOUNDS[network, memory], LAYER_BOUNDS[network, memory + 1])`."""
FOUR_GRAM_LAYER = LAYER_BOUNDS[PITCH_NETWORK, VOLATILE_MEMORY]
"""The layer that holds the sequences of four pitches that have occurred in the piece."""

ROW_FEATURES = np.array(
    [[len(row), *map(FEATURE_NAMES.index, row), *[0] * (_MAX_ROW_FEATURES - len(row))] for _, row in LAYERS]
)
"""For each layer, the number of row features and then their indices."""
REFERENCE_FEATURES = np.array([FEATURE_NAMES.index(reference.lstrip("~")) for reference, _ in LAYERS])
IS_DIATONIC = np.array([int(reference.startswith("~")) for reference, _ in LAYERS])
LAYER_ORDERS = np.array(
    [max(map(_get_feature_order, [reference.lstrip("~"), *row])) for reference, row in LAYERS]
)
ENABLING_FEATURES = np.array(
    [
        FEATURE_NAMES.index("ending_distance" if "ending_distance" in row else "bar_position")
        for _, row in LAYERS
    ]
)
"""A layer is neither read nor charged while this feature is 0. `bar_position` never is."""
COLUMN_ENCODING = np.stack([np.arange(COLUMN_COUNT), DIATONIC_STEPS])
COLUMN_DECODING = np.full((2, 256), 255)
"""Indexed by `IS_DIATONIC`, then by column. Pitches outside the MIDI range go to the unused column 255."""
COLUMN_DECODING[0, :COLUMN_COUNT], COLUMN_DECODING[1, : len(WHITE_KEYS)] = np.arange(COLUMN_COUNT), WHITE_KEYS

_ODD_NUMBERS = np.random.SeedSequence(0).generate_state(128, np.uint64).view(np.int64) | 1
ROW_HASH_MULTIPLIERS = _ODD_NUMBERS[: len(LAYERS)]
NGRAM_HASH_MULTIPLIERS = _ODD_NUMBERS[-INTERVAL_HISTORY_SIZE:]

CONFIDENCE_EDGES = (1.15, 2.3, 4.5, 10.0, 30.0, 120.0, 800.0)
"""Heuristic bin edges for a row's total conductance, in observations. Each bin has its own gains."""
NOVEL_MODE, REPEAT_MODE = range(2)
"""Whether the line is playing new material or repeating a passage. Each mode has its own gains."""
GAIN_SHAPE = (2, len(LAYERS), len(CONFIDENCE_EDGES) + 1, 3)
"""(mode, layer, confidence bin, coefficient)."""
FITTED_ORDERS = (1, 3, np.inf)
"""The highest layer order in use at `memory` 0, 0.5 and 1. Order 1 uses only the slow memory."""
GAINS_PATH, GAINS_FORMAT = Path(__file__).with_name("gains.zip"), ("table of gains", 1)

# Heuristic scaling of the seeds' repetition rate. The gains are fitted with these values.
_MIN_REPETITION, _MID_REPETITION, _MAX_REPETITION = 0.2, 0.5, 0.8
_REPETITION_SCALE = 3


@cache
def _load_fitted_gains() -> Array:
    """Return an array of shape (fitted order, intercept or slope, *GAIN_SHAPE)."""
    return read_tree(GAINS_PATH, *GAINS_FORMAT)["gains"]


def interpolate_gains(memory: float, repetition: float) -> Array:
    """Return the gains for the `memory` control and the seeds' repetition rate, both from 0 to 1."""
    index, fitted = min(1, int(2 * memory)), _load_fitted_gains()
    fraction = 2 * memory - index
    intercept, slope = (1 - fraction) * fitted[index] + fraction * fitted[index + 1]
    return intercept + normalise_repetition(repetition) * slope


def normalise_repetition(repetition: float) -> float:
    """Map a repetition rate (0 to 1) to the gains' regressor (-0.9 to 0.9)."""
    return _REPETITION_SCALE * (min(_MAX_REPETITION, max(_MIN_REPETITION, repetition)) - _MID_REPETITION)
