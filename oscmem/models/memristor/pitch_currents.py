"""The currents that a performance adds to the pitch network's own.

`currents` is indexed by pitch. The loops cover only the voice's range.
"""

import math

import numpy as np

from oscmem.models.memristor import phrase
from oscmem.models.memristor.context import LAG_IOI, LAG_PITCH, PITCH
from oscmem.models.memristor.harmony import NO_CHORD, STRONG_BEAT
from oscmem.models.memristor.histograms import (
    IS_IN_TRIAD,
    LAGGED_PITCH_TRAIT,
    MOTION_HISTOGRAM,
    PITCH_HISTOGRAM,
    TRIAD_TRAIT,
    classify_interval,
    classify_motion,
    get_bin_current,
    get_trait_current,
)
from oscmem.models.memristor.layers import PITCH_NETWORK
from oscmem.models.memristor.plastic import get_gate_current
from oscmem.physics import Record, kernel_subroutine
from oscmem.storage.state import Array

# All weights in this module are heuristic.

# Chords.
_CHORD_GAIN = 1.25
_CHORD_TONE_THRESHOLD = -1.0  # A foreign chord disables the gate for pitch classes with a larger current.

# Histograms and contour.
_PITCH_HISTOGRAM_GAIN_OVER_CHORD = 0.3  # Below 1, so that the chord outweighs the pitch histogram.
_INTERVAL_GAIN = 0.6  # Below 1, because the motions already hold each size of interval.
_FIRST_NOTE_GAIN = 3.0  # Multiplies the pitch histogram's log ratio for the first note of a line.
_TRIAD_CURRENT = 0.4  # For a long note in the tonic triad, when there is no chord.
_LEAP_SEMITONES, _LEAP_PENALTY = 5, 1.0  # For larger intervals.
_UNISON_PENALTY = 0.25
_REVERSAL_PENALTY = 0.3

# The outline's range, per semitone, with the largest number of semitones that counts.
_RANGE_EXTENSION_CURRENT, _MAX_RANGE_EXTENSION = 0.6, 3
_RANGE_EXCESS_PENALTY, _MAX_RANGE_EXCESS = 0.8, 4

# The cadence note.
_CADENCE_CURRENTS = np.array(
    [
        # Open: by semitones above the tonic.
        [0.4, -0.8, 1.6, 1.2, 1.2, 0.4, -0.8, 1.6, -0.8, 0.4, -0.8, 1.2],
        [8, -2, -2, 2, 2, -2, -2, 0, -2, -2, -2, -2],  # By semitones above the planned pitch class.
        [20, -4, -4, -2, -2, -4, -4, -3, -4, -4, -4, -4],  # The same, at the end of a piece.
    ]
)
_CADENCE_DISTANCE_PENALTIES = (0.3, 0.55, 1.5)  # Per semitone from the previous note, by the same rows.

# The approach to the cadence, in the bar before it.
_TARGET_FREQUENCY_GAIN = 30.0  # In semitones of distance, when choosing an octave.
_MAX_TARGET_FREQUENCY = 0.1
_FREE_SEMITONES, _FREE_SEMITONES_PER_PULSE = 2.0, 4.0  # The distance from the target that has no penalty.
_DISTANCE_PENALTY = 1.2  # Per further semitone.
_RARE_TRANSITION, _RARE_APPROACH_PENALTY = 0.1, 5.0
"""For a penultimate note that seldom leads to the target. The penalty is doubled if it never does."""
_FINAL_INTERVAL_CURRENT = 5.0  # For approaching the target as the reference seed approaches its last note.

# Guides.
_GUIDE_PITCH_CURRENT, _CLASHING_GUIDE_PITCH_CURRENT = 7.0, -1.0
_GUIDE_NEIGHBOUR_SEMITONES, _GUIDE_NEIGHBOUR_CURRENT = 2, 1.5
_GUIDE_LEAD_IN_CURRENT = 4.0  # For a pitch from which the seeds reach the guide's next pitch,
_GUIDE_LEAD_IN_FREQUENCY_GAIN = 0.5  # and more if they do so often.


@kernel_subroutine
def set_chord_and_gate_currents(
    currents: Array,
    settings: Record,
    chords: Record,
    plastic: Record,
    style: Record,
    previous: int,
    gate: float,
) -> None:
    """Favour chord tones, and apply `gate` to transitions from pitch `previous` that were never observed."""
    for pitch in range(settings["low_pitch"], settings["high_pitch"] + 1):
        is_exempt = chords["is_foreign"] & (
            chords["currents"][STRONG_BEAT, pitch % 12] > _CHORD_TONE_THRESHOLD
        )
        gate_current = get_gate_current(
            plastic, style, PITCH_NETWORK, previous, pitch, gate * (not is_exempt)
        )
        currents[pitch] = _CHORD_GAIN * chords["note_currents"][pitch % 12] + gate_current


@kernel_subroutine
def add_histogram_currents(
    currents: Array, settings: Record, histograms: Record, context: Record, chord_id: int, is_long: bool
) -> None:
    """Favour the reference seed's pitches, motions and traits, and a smooth contour."""
    features, previous_motion = context["features"], histograms["previous_motion"]
    previous, has_chord = features[PITCH], chord_id != NO_CHORD
    pitch_gain = _PITCH_HISTOGRAM_GAIN_OVER_CHORD if has_chord else 1.0
    triad_current = (is_long & (not has_chord)) * (
        _TRIAD_CURRENT + get_trait_current(histograms, TRIAD_TRAIT)
    )
    for pitch in range(settings["low_pitch"], settings["high_pitch"] + 1):
        interval = (pitch - previous) * (previous > 0)
        currents[pitch] += (
            get_bin_current(histograms, MOTION_HISTOGRAM, classify_motion(interval, previous_motion))
            + get_bin_current(histograms, MOTION_HISTOGRAM, classify_interval(interval)) * _INTERVAL_GAIN
            + get_bin_current(histograms, PITCH_HISTOGRAM, pitch) * pitch_gain
            + triad_current * IS_IN_TRIAD[(pitch - settings["tonic"]) % 12]
            - _LEAP_PENALTY * (abs(interval) > _LEAP_SEMITONES)
            - _UNISON_PENALTY * (interval == 0)
            - _REVERSAL_PENALTY * (interval * previous_motion < 0)
            + _FIRST_NOTE_GAIN * histograms["log_ratios"][PITCH_HISTOGRAM, pitch] * (previous == 0)
        )


@kernel_subroutine
def add_lagged_pitch_currents(currents: Array, histograms: Record, context: Record) -> None:
    """Match the reference seed's rate of repeating the pitches of one and two bars earlier."""
    features = context["features"]
    for lag in range(2):
        lag_current = get_trait_current(histograms, LAGGED_PITCH_TRAIT + lag)
        currents[features[LAG_PITCH + lag]] += lag_current * (features[LAG_IOI + lag] > 0)


@kernel_subroutine
def add_range_currents(currents: Array, settings: Record, plan: Record, progress: Record) -> None:
    """Keep the phrase within its planned range, and favour the part of that range not yet reached."""
    low, high, note_count = plan["low_pitch"], plan["high_pitch"], progress["note_count"]
    lowest, highest = (127, 0) if note_count else (low, high)
    for index in range(note_count):
        played = progress["notes"][index, phrase.PITCH]
        lowest, highest = min(lowest, played), max(highest, played)
    for pitch in range(settings["low_pitch"], settings["high_pitch"] + 1):
        extension = min(_MAX_RANGE_EXTENSION, max(0, min(pitch, high) - highest, lowest - max(pitch, low)))
        excess = min(_MAX_RANGE_EXCESS, max(0, low - pitch, pitch - high))
        currents[pitch] += _RANGE_EXTENSION_CURRENT * extension - _RANGE_EXCESS_PENALTY * excess


@kernel_subroutine
def add_cadence_currents(currents: Array, settings: Record, plan: Record, previous: int) -> None:
    """Favour the cadence's pitch class, in the octave nearest to pitch `previous`."""
    has_target = plan["cadence_pitch_class"] != phrase.OPEN_CADENCE
    reference = plan["cadence_pitch_class"] if has_target else settings["tonic"]
    row = int(has_target) + plan["is_final"]
    for pitch in range(settings["low_pitch"], settings["high_pitch"] + 1):
        distance = abs(pitch - previous) * (previous > 0)
        currents[pitch] += (
            _CADENCE_CURRENTS[row, (pitch - reference) % 12] - _CADENCE_DISTANCE_PENALTIES[row] * distance
        )


@kernel_subroutine
def add_approach_currents(
    currents: Array, settings: Record, plan: Record, style: Record, previous: int, ticks_left: int
) -> None:
    """Lead towards the cadence's pitch. `ticks_left` runs from the end of this note to the cadence.

    The target is the octave of `cadence_pitch_class` that is near pitch `previous` and frequent in the seeds.
    """
    low, stop, target, best_score = settings["low_pitch"], settings["high_pitch"] + 1, -1, -math.inf
    for pitch in range(low + (plan["cadence_pitch_class"] - low) % 12, stop, 12):
        frequency = style["frequencies"][PITCH_NETWORK, pitch]
        score = _TARGET_FREQUENCY_GAIN * min(_MAX_TARGET_FREQUENCY, frequency) - abs(pitch - previous)
        if (frequency > 0) & (score > best_score):
            target, best_score = pitch, score
    if target < 0:
        return
    free_distance = _FREE_SEMITONES + _FREE_SEMITONES_PER_PULSE * max(0, ticks_left) / settings["pulse_ticks"]
    is_penultimate = ticks_left <= 0
    for pitch in range(low, stop):
        frequency = style["transitions"][pitch, target]
        rarity = is_penultimate * (int(frequency < _RARE_TRANSITION) + int(frequency == 0))
        is_like_seed = is_penultimate & plan["is_closed"] & (pitch == target - settings["final_interval"])
        currents[pitch] += (
            _FINAL_INTERVAL_CURRENT * is_like_seed
            - _RARE_APPROACH_PENALTY * rarity
            - _DISTANCE_PENALTY * max(0.0, abs(pitch - target) - free_distance)
        )


@kernel_subroutine
def add_guide_currents(
    currents: Array,
    settings: Record,
    guide: Record,
    style: Record,
    end_tick: int,
    is_preferred: bool,
    clashes: bool,
) -> None:
    """Favour the guide's pitch if `is_preferred`, and pitches that lead to its note at `end_tick`."""
    note = guide["notes"][guide["cursor"]]
    following = guide["notes"][guide["cursor"] + (note[phrase.ONSET] < end_tick)]
    is_followed = (following[phrase.ONSET] == end_tick) & (following[phrase.CONSTRAINT] >= phrase.KEEP_PITCH)
    lead_in_current = _GUIDE_LEAD_IN_CURRENT * (is_followed & (not clashes))
    guide_pitch_current = _CLASHING_GUIDE_PITCH_CURRENT if clashes else _GUIDE_PITCH_CURRENT
    for pitch in range(settings["low_pitch"], settings["high_pitch"] + 1):
        distance = abs(pitch - note[phrase.PITCH])
        preference = (
            _GUIDE_NEIGHBOUR_CURRENT * (distance <= _GUIDE_NEIGHBOUR_SEMITONES)
            if distance
            else guide_pitch_current
        )
        frequency = style["transitions"][pitch, following[phrase.PITCH]]
        lead_in = (frequency > 0) + _GUIDE_LEAD_IN_FREQUENCY_GAIN * math.sqrt(frequency)
        currents[pitch] += is_preferred * preference + lead_in_current * lead_in
