"""The oscillator model: voice n plays the output y of node n of a network of Matsuoka oscillators.

    gain = 2 voltage (1 + surge / 2)
    pitch = the allowed note nearest to  middle + half_range fold(gain y / PEAK_OUTPUT)

fold is a triangle wave that reflects values outside -1 to 1. The output is sampled `division` times a beat,
and the control `trigger` selects the steps that start a note. The model uses no seeds and no random numbers.
The effect of voltage, the fold, the use of chord notes and the ending are our additions.
"""

import math
from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise

from oscmem.controls import MAX_VOICES
from oscmem.errors import OscmemError
from oscmem.models.base import GenerativeModel, LearnedArrays, Step, StepContext, StepNote
from oscmem.models.ending import get_beats_to_last_bar, make_final_step
from oscmem.models.oscillator.nodes import OscillatorNodes
from oscmem.music import SCALES
from oscmem.music.tuning import PitchTable
from oscmem.physics.oscillator import PEAK_OUTPUT

LOW_VOLTAGE = 0.25
"""Below this an even `division` is halved."""
HIGH_VOLTAGE = 0.75
"""Above this `division` is doubled, and pitches come from the key instead of the chord."""
FILL_SURGE = 0.3
"""A surge above this also doubles `division`."""
_MAX_DOUBLED_DIVISION = 4
_BASE_VELOCITY_FACTOR, _OUTPUT_VELOCITY_GAIN = 0.85, 0.3
_MINIMUM_TOLERANCE = 1e-5
"""A smaller fall of the output is not a local minimum, so that a clamped node does not trigger."""
_GRID_TOLERANCE_STEPS = 1e-3
_PREVIOUS, _CURRENT = 0, 1
"""Indices into the result of `OscillatorNodes.read_outputs`."""

type _Quantiser = tuple[list[float], list[float]]
"""The allowed pitches, and the boundaries between them with the voice's range scaled to -1 to 1."""


class OscillatorModel(GenerativeModel):
    STATE = {"nodes": "nodes", "previous_pitches": "_previous_pitches"}

    def __init__(self, learned: LearnedArrays, morph_learned: LearnedArrays | None, random_seed: int) -> None:
        self.nodes = OscillatorNodes()
        self._previous_pitches: list[float] = [-1] * MAX_VOICES

    def generate_step(self, context: StepContext) -> Step:
        node, trigger = context.voice_index, context.controls["trigger"]
        remaining_beats = get_beats_to_last_bar(context)
        if not remaining_beats and self._previous_pitches[node] >= 0:
            return make_final_step(context, round(self._previous_pitches[node]))
        division = _get_effective_division(context)
        outputs = self.nodes.read_outputs(node, context.beat, division, context.ensemble_controls)
        wait_beats, is_on_grid = _locate_on_grid(context.beat, division)
        if not is_on_grid:
            return Step((), wait_beats)
        signals = (("node", node + 1, outputs[_CURRENT]),)
        is_spike = outputs[_PREVIOUS] < 0 <= outputs[_CURRENT]
        spikes = (("clock", node + 1, node + 1, context.controls["bias"]),) if is_spike else ()
        pitches = _quantise_outputs(context, outputs, 2 * context.voltage * (1 + context.surge / 2))
        pitches[_PREVIOUS] = self._previous_pitches[node]
        if not _is_triggered(trigger, outputs, pitches, _CURRENT):
            return Step((), wait_beats, spikes=spikes, signals=signals)
        self._previous_pitches[node] = pitch = pitches[_CURRENT]
        length = min(
            _count_note_steps(trigger, outputs, pitches) / division,
            _get_consonant_beats(context, round(pitch)),
            remaining_beats or math.inf,
        )
        level = min(1.0, abs(outputs[_CURRENT]) / PEAK_OUTPUT)
        velocity_factor = _BASE_VELOCITY_FACTOR + _OUTPUT_VELOCITY_GAIN * level
        detune = pitch - round(pitch) if isinstance(pitch, float) else None
        note = StepNote(round(pitch), length, velocity_factor, detune=detune)
        return Step((note,), wait_beats, spikes=spikes, signals=signals)

    def get_node_trigger(self, context: StepContext, node: int) -> tuple[bool, float]:
        controls = context.ensemble_controls[node]
        outputs = self.nodes.read_outputs(node, context.beat, controls["division"], context.ensemble_controls)
        wait_beats, is_on_grid = _locate_on_grid(context.beat, controls["division"])
        pitches = _quantise_outputs(context, outputs[: _CURRENT + 1], 2 * context.voltage)
        return is_on_grid and _is_triggered(controls["trigger"], outputs, pitches, _CURRENT), wait_beats

    def set_weight(self, source: int, target: int, weight: float) -> None:
        if not (0 <= source < MAX_VOICES and 0 <= target < MAX_VOICES) or source == target:
            raise OscmemError(f"a weight joins two different nodes, each from 1 to {MAX_VOICES}")
        self.nodes.weights[source, target] = min(1.0, max(-1.0, weight))

    def revive_voice(self, context: StepContext) -> None:
        self._previous_pitches[context.voice_index] = -1


def _get_effective_division(context: StepContext) -> int:
    division: int = context.controls["division"]
    if (context.voltage > HIGH_VOLTAGE or context.surge > FILL_SURGE) and division <= _MAX_DOUBLED_DIVISION:
        return division * 2
    return division // 2 if context.voltage < LOW_VOLTAGE and division % 2 == 0 else division


def _locate_on_grid(beat: float, division: int) -> tuple[float, bool]:
    """Return the beats from `beat` to the next grid step, and whether `beat` is itself on the grid."""
    step_index = math.floor(beat * division + _GRID_TOLERANCE_STEPS)
    return (step_index + 1) / division - beat, beat * division - step_index < _GRID_TOLERANCE_STEPS


def _get_allowed_pitch_classes(context: StepContext) -> tuple[int, ...]:
    if (scale := context.controls["scale"]) != "auto":
        return tuple((context.key.tonic + interval) % 12 for interval in SCALES[scale])
    if context.chord and context.voltage <= HIGH_VOLTAGE:
        return context.chord.pitch_classes
    return context.key.pitch_classes


def _get_consonant_beats(context: StepContext, pitch: int) -> float:
    """Return the beats until the first planned chord without `pitch`, or else to the end of the phrase."""
    phrase = context.phrase
    if not phrase.chords or context.controls["scale"] != "auto":
        return math.inf
    clash_onsets = [
        onset for onset, chord in phrase.chords if chord and pitch % 12 not in chord.pitch_classes
    ]
    intervals = (phrase.start + onset - context.beat for onset in [*clash_onsets, phrase.length])
    return next((beats for beats in intervals if beats > 1e-6), math.inf)


def _uses_every_degree(context: StepContext) -> bool:
    """Return whether a tuning's degrees replace the allowed pitch classes: the key's, or all twelve."""
    scale = context.controls["scale"]
    return scale == "chromatic" or (
        scale == "auto" and not (context.chord and context.voltage <= HIGH_VOLTAGE)
    )


@lru_cache(maxsize=256)
def _build_quantiser(pitch_classes: tuple[int, ...], low: int, high: int) -> _Quantiser:
    return _add_boundaries(
        [pitch for pitch in range(low, high + 1) if pitch % 12 in pitch_classes], low, high
    )


@lru_cache(maxsize=64)
def _build_degree_quantiser(table: PitchTable, transposition: int, low: int, high: int) -> _Quantiser:
    pitches = (pitch - transposition for pitch in table.degree_pitches)
    return _add_boundaries([pitch for pitch in pitches if low <= pitch <= high], low, high)


def _add_boundaries(pitches: list[float], low: int, high: int) -> _Quantiser:
    return pitches or [low], [
        (lower + upper - low - high) / (high - low) for lower, upper in pairwise(pitches)
    ]


def _quantise_outputs(context: StepContext, outputs: list[float], gain: float) -> list[float]:
    low, high, table = context.low, context.high, context.pitch_table
    if table and _uses_every_degree(context):
        pitches, boundaries = _build_degree_quantiser(table, context.controls["transpose"], low, high)
    else:
        pitches, boundaries = _build_quantiser(_get_allowed_pitch_classes(context), low, high)
    return [pitches[bisect_left(boundaries, 1 - abs((gain * y / PEAK_OUTPUT + 1) % 4 - 2))] for y in outputs]


def _count_note_steps(trigger: str, outputs: list[float], pitches: list[float]) -> int:
    """Return the grid steps from the current one to the next trigger, or to the end of the forecast."""
    if trigger == "turn":
        return 1
    last_index = len(outputs) - 1
    later_indices = range(_CURRENT + 1, last_index)
    triggers = (index for index in later_indices if _is_triggered(trigger, outputs, pitches, index))
    return next(triggers, last_index) - _CURRENT


def _is_triggered(trigger: str, outputs: list[float], pitches: list[float], index: int) -> bool:
    match trigger:
        case "change":
            return pitches[index] != pitches[index - 1]
        case "minimum":
            return outputs[index - 1] - _MINIMUM_TOLERANCE > outputs[index] <= outputs[index + 1]
        case "spike":
            return outputs[index - 1] < 0 <= outputs[index]
        case "turn":
            return outputs[index] > 0
    return True
