"""The kernel that generates one note: its timing, its pitch and its expression, and then learns from it."""

from oscmem.models.memristor import phrase
from oscmem.models.memristor.context import (
    CURRENT_IOI,
    IOI,
    MEAN_PITCH,
    PITCH,
    append_note,
    set_ioi,
    set_position,
)
from oscmem.models.memristor.echoes import append_to_history, extend_guide
from oscmem.models.memristor.grid import IOI_ALPHABET, MAX_ENDING_PULSES, MAX_IOI
from oscmem.models.memristor.histograms import count_note, update_ioi_offsets
from oscmem.models.memristor.layers import PITCH_NETWORK, RHYTHM_NETWORK, VOLATILE_MEMORY
from oscmem.models.memristor.network import charge_layers
from oscmem.models.memristor.pitch import NEUTRAL_VOLTAGE, choose_pitch
from oscmem.models.memristor.plastic import apply_feedback
from oscmem.models.memristor.rhythm import choose_ioi, sample_duration
from oscmem.physics import Record, kernel_subroutine, nonallocating_kernel, to_int64
from oscmem.storage.state import Array

# Heuristic response to a change of voltage.
_FILL_SURGE = 0.15  # A larger surge, of either sign, releases the rhythm from the guide.
_DRIVE_PER_SURGE = 0.6
_NEUTRAL_TOLERANCE = 0.05  # Further from the neutral voltage, the IOI offsets would cancel its effect.

_MAX_FINAL_INTERVAL = 6  # In semitones. A guide's last note that is further away moves to the nearer octave.

# Heuristic expression. Loudness multiplies the velocity, and articulation multiplies the duration.
_BASE_LOUDNESS = 0.9
_ARCH_LOUDNESS = 0.6  # Times x (1 - x), where x runs from 0 to 1 over the phrase.
_LOUDNESS_PER_SEMITONE, _MAX_HEIGHT = 0.012, 8  # Above the recent mean pitch.
_CADENCE_LOUDNESS_DROP = 0.03
_LEGATO_SEMITONES, _LEGATO_ARTICULATION = 2, 1.05
_DETACHED_ARTICULATION, _CADENCE_ARTICULATION = 0.96, 0.84


@kernel_subroutine
def _compute_expression(
    context: Record, plan: Record, position: int, pitch: int, is_cadence: bool
) -> tuple[float, float]:
    """Return the note's loudness and articulation."""
    features, fraction = context["features"], position / plan["length_ticks"]
    height = max(-_MAX_HEIGHT, min(_MAX_HEIGHT, pitch - features[MEAN_PITCH])) * (features[PITCH] > 0)
    loudness = _BASE_LOUDNESS + _ARCH_LOUDNESS * fraction * (1 - fraction) + _LOUDNESS_PER_SEMITONE * height
    if is_cadence:
        return loudness - _CADENCE_LOUDNESS_DROP, 1.0 if plan["is_final"] else _CADENCE_ARTICULATION
    is_step = 0 < abs(pitch - features[PITCH]) <= _LEGATO_SEMITONES
    return loudness, _LEGATO_ARTICULATION if is_step else _DETACHED_ARTICULATION


@kernel_subroutine
def _choose_timing(
    state: Record, style: Record, slow: Array, volatile: Array, position: int, voltage: float, surge: float
) -> tuple[int, int, bool, int]:
    """Return the note's IOI and duration, whether it is the cadence, and the guide's constraint on it."""
    guide, plan, progress = state["guide"], state["plan"], state["progress"]
    while guide["notes"][guide["cursor"], phrase.ONSET] < position:
        guide["cursor"] += 1
    if (guide["cursor"] >= guide["planned_count"]) & (plan["outline_ticks"] > 0):
        extend_guide(guide, state["history"], state["outline"], plan, position, progress["has_cadenced"])
    note = guide["notes"][guide["cursor"]]
    constraint, is_cadence = (
        note[phrase.CONSTRAINT] * (note[phrase.ONSET] == position),
        note[phrase.IS_CADENCE] > 0,
    )
    ioi, duration, percent = (
        to_int64(note[phrase.IOI]),
        to_int64(note[phrase.DURATION]),
        note[phrase.VOLTAGE_PERCENT],
    )
    has_new_voltage = (percent >= 0) & (abs(100 * voltage - percent) > phrase.VOLTAGE_TOLERANCE_PERCENT)
    is_released = has_new_voltage | (abs(surge) > _FILL_SURGE)
    if is_released | (constraint == phrase.UNCONSTRAINED):
        max_ioi = MAX_IOI if is_released else min(MAX_IOI, note[phrase.ONSET] - position)
        drive = voltage - NEUTRAL_VOLTAGE + _DRIVE_PER_SURGE * surge
        ioi, is_cadence = choose_ioi(state, style, slow, volatile, position, drive, max_ioi)
        constraint, duration = (
            min(constraint, phrase.PREFER_PITCH),
            sample_duration(style, state["stream"], ioi),
        )
    if is_cadence & plan["is_final"]:
        ioi = min(MAX_IOI, plan["length_ticks"] - position)
        duration = min(ioi, max(0, plan["cadence_tick"] - position) + plan["final_note_ticks"])
        is_near = abs(note[phrase.PITCH] - state["context"]["features"][PITCH]) <= _MAX_FINAL_INTERVAL
        constraint *= is_near & (note[phrase.PITCH] % 12 == plan["cadence_pitch_class"])
    pulses_left = -((position - plan["cadence_tick"]) // state["settings"]["pulse_ticks"]) * (not is_cadence)
    is_closing = plan["is_closed"] & (not progress["has_cadenced"])
    is_near_ending = is_closing & (pulses_left >= 0) & (pulses_left <= MAX_ENDING_PULSES)
    set_ioi(state["context"], ioi, (1 + pulses_left) * is_near_ending)
    return ioi, duration, is_cadence, constraint


@kernel_subroutine
def _record_note(
    state: Record, position: int, timing: tuple[int, int, bool, int], pitch: int, voltage: float
) -> None:
    """Add the note to the histograms, the phrase's progress and the chorus's history."""
    progress, (ioi, duration, is_cadence, _) = state["progress"], timing
    is_long = ioi > state["outline"]["median_ioi"]
    count_note(state["histograms"], state["context"], state["settings"], ioi, pitch, is_long)
    if abs(voltage - NEUTRAL_VOLTAGE) < _NEUTRAL_TOLERANCE:
        update_ioi_offsets(state["histograms"], ioi)
    if progress["note_count"] < phrase.MAX_PHRASE_NOTES:
        note = progress["notes"][progress["note_count"]]
        note[phrase.ONSET], note[phrase.IOI], note[phrase.DURATION] = position, ioi, duration
        note[phrase.PITCH], note[phrase.CHORD_ID] = pitch, state["chords"]["chord_id"]
        note[phrase.VOLTAGE_PERCENT], note[phrase.IS_CADENCE] = 100 * voltage, is_cadence
        note[phrase.CONSTRAINT] = phrase.KEEP_PITCH
        progress["note_count"] += 1
        append_to_history(state["history"], note, state["plan"]["chorus_tick"])
    progress["has_cadenced"] |= is_cadence


@nonallocating_kernel
def generate_note(
    states: Array,
    volatile: Array,
    pitch_styles: Array,
    pitch_slow: Array,
    ngram_hashes: Array,
    rhythm_styles: Array,
    rhythm_slow: Array,
    position: int,
    voltage: float,
    surge: float,
) -> tuple[int, int, int, int, int, float, float, float, float]:
    """Generate the note `position` ticks into the phrase, and update `states[0]` and `volatile` with it.

    `states` and the two `styles` arrays hold one record each. `volatile` and the `slow` arrays are tables of
    junctions. Return (pitch, IOI, duration, previous pitch, previous IOI, loudness, articulation, strength
    of the pitch spike, strength of the rhythm spike).
    """
    state, pitch_style, rhythm_style = states[0], pitch_styles[0], rhythm_styles[0]
    context, settings, plan, layers = state["context"], state["settings"], state["plan"], state["layers"]
    features, bar_ticks = context["features"], settings["bar_ticks"]
    group_offset = -plan["length_ticks"] // bar_ticks % 4 * bar_ticks  # The phrase ends a group of four bars.
    set_position(context, position + group_offset, bar_ticks, settings["pulse_ticks"], settings["tonic"])
    timing = _choose_timing(state, rhythm_style, rhythm_slow, volatile, position, voltage, surge)
    pitch = choose_pitch(state, pitch_style, pitch_slow, volatile, ngram_hashes, position, timing, voltage)
    ioi, duration, is_cadence, _ = timing
    previous_pitch, previous_ioi = features[PITCH], IOI_ALPHABET[max(0, features[IOI] - 1)]
    loudness, articulation = _compute_expression(context, plan, position, pitch, is_cadence)
    _record_note(state, position, timing, pitch, voltage)
    plastic, symbol = state["plastic"], features[CURRENT_IOI]
    pitch_spike = apply_feedback(plastic, context, settings, pitch_style, PITCH_NETWORK, pitch, voltage)
    rhythm_spike = apply_feedback(plastic, context, settings, rhythm_style, RHYTHM_NETWORK, symbol, voltage)
    layers["volatile_count"] = charge_layers(
        context, volatile, VOLATILE_MEMORY, pitch, layers["volatile_count"]
    )
    append_note(context, ioi, pitch)
    return (
        pitch,
        ioi,
        duration,
        previous_pitch,
        previous_ioi,
        loudness,
        articulation,
        pitch_spike,
        rhythm_spike,
    )
