"""Choosing a note's pitch: the guide's if nothing rejects it, or else a sample from the pitch network."""

import math

from oscmem.models.memristor import phrase
from oscmem.models.memristor.context import PITCH, STRESS
from oscmem.models.memristor.copy_limit import completes_seed_ngram
from oscmem.models.memristor.harmony import CONTRADICTION_THRESHOLD, compute_note_currents
from oscmem.models.memristor.histograms import FOUR_GRAM_TRAIT, count_trait, get_trait_current
from oscmem.models.memristor.layers import (
    FOUR_GRAM_LAYER,
    NOVEL_MODE,
    PITCH_NETWORK,
    REPEAT_MODE,
    VOLATILE_MEMORY,
)
from oscmem.models.memristor.network import compute_currents, read_layer, sample_column
from oscmem.models.memristor.pitch_currents import (
    add_approach_currents,
    add_cadence_currents,
    add_guide_currents,
    add_histogram_currents,
    add_lagged_pitch_currents,
    add_range_currents,
    set_chord_and_gate_currents,
)
from oscmem.models.memristor.plastic import get_gate_current
from oscmem.physics import Record, kernel_subroutine, to_int64
from oscmem.storage.state import Array

NEUTRAL_VOLTAGE = 0.5
"""The voltage at which the networks are sampled unaltered."""

# Heuristic weights.
_PITCH_GATE = 9.0  # Against an unobserved transition, up to the neutral voltage. It falls to 0 at voltage 1.
_SHARPNESS_GAIN = 0.8  # The log of the inverse temperature, per unit of voltage below neutral.
_CLASH_THRESHOLD = -1.5  # A guide's pitch is rejected if a different chord gives it a lower current,
_GATE_THRESHOLD = -3.0  # or if its gate current is below this.
_MAX_SAMPLE_ATTEMPTS = 4


@kernel_subroutine
def _add_phrase_currents(
    state: Record, style: Record, position: int, ioi: int, is_cadence: bool, gate: float
) -> None:
    """Add the currents for the phrase's range, the chord, the gate, the histograms and the cadence."""
    context, settings, chords, plan = state["context"], state["settings"], state["chords"], state["plan"]
    currents, biases = state["readout"]["currents"][PITCH_NETWORK], state["readout"]["pitch_biases"]
    previous, is_long = context["features"][PITCH], ioi > state["outline"]["median_ioi"]
    has_target = (plan["cadence_pitch_class"] != phrase.OPEN_CADENCE) & (
        not state["progress"]["has_cadenced"]
    )
    if (plan["high_pitch"] > 0) & (not (is_cadence & has_target)):
        add_range_currents(currents, settings, plan, state["progress"])
    set_chord_and_gate_currents(biases, settings, chords, state["plastic"], style, previous, gate)
    add_histogram_currents(biases, settings, state["histograms"], context, chords["chord_id"], is_long)
    ticks_left = plan["cadence_tick"] - position - ioi
    if is_cadence:
        add_cadence_currents(biases, settings, plan, previous)
    elif has_target & (ticks_left < settings["bar_ticks"]):
        add_approach_currents(biases, settings, plan, style, previous, ticks_left)
    for pitch in range(settings["low_pitch"], settings["high_pitch"] + 1):
        currents[pitch] += biases[pitch]
    add_lagged_pitch_currents(currents, state["histograms"], context)


@kernel_subroutine
def _sample_pitch(
    state: Record, style: Record, volatile: Array, ngram_hashes: Array, voltage: float, copy_current: float
) -> int:
    """Sample the pitch currents. After a sample that copies a seed, add `copy_current` to it and retry."""
    readout, context = state["readout"], state["context"]
    settings, histograms = state["settings"], state["histograms"]
    currents = readout["currents"][PITCH_NETWORK]
    four_gram_count = read_layer(readout, context, volatile, FOUR_GRAM_LAYER, VOLATILE_MEMORY)[0]
    for index in range(four_gram_count):
        currents[readout["columns"][index]] += get_trait_current(histograms, FOUR_GRAM_TRAIT)
    pitch, sharpness = 0, math.exp(_SHARPNESS_GAIN * (NEUTRAL_VOLTAGE - voltage))
    for _ in range(_MAX_SAMPLE_ATTEMPTS):
        pitch = sample_column(
            currents, state["stream"], settings["low_pitch"], settings["high_pitch"] + 1, sharpness
        )
        if not completes_seed_ngram(context, settings, style, ngram_hashes, pitch):
            break
        currents[pitch] += copy_current
    repeats_four_gram = False
    for index in range(four_gram_count):
        repeats_four_gram |= readout["columns"][index] == pitch
    count_trait(histograms, FOUR_GRAM_TRAIT, repeats_four_gram)
    return pitch


@kernel_subroutine
def choose_pitch(
    state: Record,
    style: Record,
    slow: Array,
    volatile: Array,
    ngram_hashes: Array,
    position: int,
    timing: tuple[int, int, bool, int],
    voltage: float,
) -> int:
    """Return the pitch of the note at `position`. `timing` is (IOI, duration, is cadence, constraint)."""
    ioi, _, is_cadence, constraint = timing
    context, settings, chords, plan = state["context"], state["settings"], state["chords"], state["plan"]
    plastic, guide, previous = state["plastic"], state["guide"], context["features"][PITCH]
    guide_note = guide["notes"][guide["cursor"]]
    pitch = to_int64(guide_note[phrase.PITCH])
    gate = _PITCH_GATE * min(1.0, (1 - voltage) / (1 - NEUTRAL_VOLTAGE)) ** 2
    compute_note_currents(chords, position, ioi, context["features"][STRESS], settings["pulse_ticks"])
    is_new_chord = guide_note[phrase.CHORD_ID] != chords["chord_id"]
    clash_threshold = _CLASH_THRESHOLD if is_new_chord else CONTRADICTION_THRESHOLD
    clashes = chords["note_currents"][pitch % 12] < clash_threshold
    guide_gate = gate * (constraint < phrase.FORCE_PITCH)
    is_gated = get_gate_current(plastic, style, PITCH_NETWORK, previous, pitch, guide_gate) < _GATE_THRESHOLD
    is_repeat = (constraint >= phrase.KEEP_PITCH) & (not clashes)
    is_usable = (
        is_repeat & (not is_gated) & (pitch >= settings["low_pitch"]) & (pitch <= settings["high_pitch"])
    )
    if is_usable and not (
        constraint == phrase.KEEP_PITCH
        and completes_seed_ngram(context, settings, style, ngram_hashes, pitch)
    ):
        return pitch

    currents = state["readout"]["currents"][PITCH_NETWORK]
    gains = state["layers"]["gains"][REPEAT_MODE if is_repeat else NOVEL_MODE]
    compute_currents(state["readout"], context, plastic, gains, slow, volatile, PITCH_NETWORK)
    _add_phrase_currents(state, style, position, ioi, is_cadence, gate)
    add_guide_currents(
        currents, settings, guide, style, position + ioi, constraint >= phrase.PREFER_PITCH, clashes
    )
    copy_current = style["copy_current"] * (not (is_cadence & plan["is_final"]))
    return _sample_pitch(state, style, volatile, ngram_hashes, voltage, copy_current)
