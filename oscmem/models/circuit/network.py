"""One voice's circuit: a crossbar with a row and a column for each pitch of its range.

supply = compute_supply_volts(voltage + SURGE_GAIN surge) (1 + ripple)
wire delay = DELAY_FRACTION exp(log_beats) sqrt(default supply / supply), at most MAX_DELAY_BEATS
learning rate = 1 - exp(-BASE_LEARNING_RATE (2 plasticity)³ (2 voltage)²)
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.models.base import LearnedArrays, StepContext
from oscmem.models.circuit.firing import Firing, compute_supply_volts, simulate_firing
from oscmem.models.circuit.seeding import SeededJunctions, seed_junctions
from oscmem.models.transitions import PITCH_COUNT
from oscmem.music.pitch import fold_into_range
from oscmem.physics.crossbar import ComponentValues, CrossbarState
from oscmem.physics.junctions import invert_conductance
from oscmem.physics.memristor import G_OFF
from oscmem.storage.state import Array, Stateful, capture_state, restore_state
from oscmem.storage.stored_types import declare_stored_class

STEPS_PER_BEAT = 600
"""A step is 1 ms, so the circuit runs in real time at 100 bpm."""
MAX_NODE_COUNT = 88
MAX_WEIGHT = 1 - G_OFF
SURGE_GAIN = 0.3
DELAY_FRACTION, MAX_DELAY_BEATS = 0.55, 1.5
BASE_LEARNING_RATE = 0.002
_FORWARD_LEARNING_GAIN, _REVERSE_LEARNING_GAIN = 0.4, 0.15
_RIPPLE_DEPTH, _RIPPLE_PERIOD_STEPS = 0.3, 9700
"""A slow sine on the supply. Without it, a network seeded with one short tune can enter a limit cycle."""
_TIMEOUT_STEPS = STEPS_PER_BEAT
_TIMEOUTS_PER_RESTART = 4
_MIN_ROW_WEIGHT = 0.05
"""A row whose weights sum to no more than this is never driven."""
_HISTORY_LENGTH = 16
_LOWEST_PIANO_PITCH = 21


@declare_stored_class("circuit.pitch_window", {"low": "low", "high": "high", "key_shift": "key_shift"})
class PitchWindow(NamedTuple):
    """The inclusive MIDI pitch range of a network, and the semitones from the white keys to its key."""

    low: int
    high: int
    key_shift: int


class CircuitNetwork(Stateful):
    """Call `apply_context` before any other method. Node 0 is the lowest pitch of the range."""

    STATE = {
        "displacements": "displacements",
        "line_voltages": "line_voltages",
        "learned_weights": "learned_weights",
        "cut_mask": "cut_mask",
        "pitch_window": "pitch_window",
        "source_pitch": "source_pitch",
        "delay_beats": "delay_beats",
        "timeout_count": "timeout_count",
        "step_count": "step_count",
        "history": "history",
    }

    def __init__(self, styles: tuple[LearnedArrays, LearnedArrays]) -> None:
        """`styles` are the two ends of the morph."""
        self.displacements = np.zeros(MAX_NODE_COUNT**2)
        self.line_voltages = np.zeros((4, MAX_NODE_COUNT))
        """The voltages of the rows and the columns, then their low-pass filtered values."""
        self.learned_weights = np.zeros((PITCH_COUNT, PITCH_COUNT), np.float32)
        """Added to the seeded weights, and indexed by MIDI pitch."""
        self.cut_mask = np.zeros((PITCH_COUNT, PITCH_COUNT), bool)
        """True where the seeded weight is ignored."""
        self.pitch_window = PitchWindow(0, 0, 0)
        self.source_pitch = -1
        """The pitch whose row is driven next, or -1 before the first firing."""
        self.delay_beats = 0.0
        """The wire delay of the last spike, at the default supply."""
        self.timeout_count = 0
        """The number of consecutive firings without a spike."""
        self.step_count = 0
        self.history: list[list[int]] = []
        """[source pitch, target pitch] of the last `_HISTORY_LENGTH` spikes, oldest first."""
        self._styles = styles
        self._seeding_key: tuple[float, ...] = ()
        self._morph = 0.0
        self._seeded_styles: Sequence[SeededJunctions] = ()

    def apply_context(self, context: StepContext) -> None:
        """Apply the voice's range, key, `octaves` and `morph_pitch`. A new range or key discharges it."""
        low, high, shift = pitch_window = _compute_pitch_window(context)
        if pitch_window != self.pitch_window:
            semitones = shift - self.pitch_window.key_shift
            for matrix in (self.learned_weights, self.cut_mask):
                matrix[:] = np.roll(matrix, (semitones, semitones), axis=(0, 1))
            self.pitch_window = pitch_window
            self.discharge_crossbar()
        seeding_key = (low, high, shift, context.controls["octaves"])
        morph = context.controls["morph_pitch"]
        if (seeding_key, morph) == (self._seeding_key, self._morph):
            return
        if seeding_key != self._seeding_key:
            style, morph_style = self._styles
            start = seed_junctions(style, *seeding_key)
            end = start if morph_style is style else seed_junctions(morph_style, *seeding_key)
            self._seeding_key, self._seeded_styles = seeding_key, (start, end)
        self.low, self.high, self.node_count = low, high, high - low + 1
        self.range_slices = (slice(low, high + 1),) * 2
        self._morph, (start, end) = morph, self._seeded_styles
        self._seeded_weights = (1 - morph) * start.weights + morph * end.weights
        self._row_counts = (1 - morph) * start.row_counts + morph * end.row_counts

    def prepare_for_reading(self, context: StepContext) -> CircuitNetwork:
        """Return this network with `context` applied, or a copy if applying it would discharge it."""
        unchanged = self.pitch_window == _compute_pitch_window(context)
        network = self if unchanged else restore_state(CircuitNetwork(self._styles), capture_state(self))
        network.apply_context(context)
        return network

    def get_node(self, pitch: int) -> int:
        """Return the node index of `pitch`, folded by octaves into the range."""
        return fold_into_range(pitch, self.low, self.high) - self.low

    @property
    def weights(self) -> Array:
        """Each junction's conductance above the off state, at zero displacement."""
        seeded_weights = self._seeded_weights * ~self.cut_mask[self.range_slices]
        return np.clip(seeded_weights + self.learned_weights[self.range_slices], 0, MAX_WEIGHT)

    def get_crossbar(self) -> CrossbarState:
        """Return the crossbar. Every field but `rest_charges` is a view of this network's state."""
        size = self.node_count
        displacements = self.displacements[: size**2].reshape(size, size)
        rest_charges = invert_conductance(self.weights + G_OFF)
        rows, columns, settled_rows, settled_columns = self.line_voltages[:, :size]
        return CrossbarState(rest_charges, displacements, rows, columns, settled_rows, settled_columns)

    def run_to_spike(self, context: StepContext, learning_scale: float = 1.0) -> Firing:
        """Simulate to the next spike, or to a timeout one beat after the wire delay.

        `learning_scale` multiplies the exponent of the learning rate.
        """
        supply_volts = self._compute_supply_volts(context)
        delay_scale = math.sqrt(compute_supply_volts(0.5) / supply_volts)
        delay_steps = round(min(MAX_DELAY_BEATS, self.delay_beats * delay_scale) * STEPS_PER_BEAT)
        source = self._select_source_row(context.voice_index)
        components = ComponentValues.for_size(self.node_count)
        firing = simulate_firing(
            self.get_crossbar(), components, source, supply_volts, delay_steps, _TIMEOUT_STEPS
        )
        self.step_count += firing.step_count
        if not firing.targets:
            self.source_pitch, self.delay_beats = self.low + source, 0.0
            self.timeout_count += 1
            return firing
        target, morph = firing.targets[0], context.controls["morph_rhythm"]
        start, end = (style.log_beats[source, target] for style in self._seeded_styles)
        self.delay_beats = DELAY_FRACTION * math.exp((1 - morph) * start + morph * end)
        self.source_pitch, self.timeout_count = self.low + target, 0
        self.history = [*self.history[1 - _HISTORY_LENGTH :], [self.low + source, self.source_pitch]]
        plasticity = context.controls["plasticity"]
        exponent = learning_scale * BASE_LEARNING_RATE * (2 * plasticity) ** 3 * (2 * context.voltage) ** 2
        self._update_weights(source, target, -math.expm1(-exponent))
        return firing

    def discharge_crossbar(self) -> None:
        """Set every line voltage and displacement to 0, and clear the history."""
        self.displacements[:] = self.line_voltages[:] = 0
        self.history = []

    def _compute_supply_volts(self, context: StepContext) -> float:
        depth = _RIPPLE_DEPTH * min(1.0, 2 * context.voltage) ** 2
        ripple = depth * math.sin(math.tau * self.step_count / _RIPPLE_PERIOD_STEPS)
        voltage = min(1.0, max(0.0, context.voltage + SURGE_GAIN * context.surge))
        return compute_supply_volts(voltage) * (1 + ripple)

    def _select_source_row(self, voice_index: int) -> int:
        """Return the charged row nearest to `source_pitch`.

        At the start, and at every `_TIMEOUTS_PER_RESTART`th attempt without a spike, rows are instead taken
        in order of their frequency in the seeds, offset by `voice_index` so that voices differ.
        """
        rows = np.flatnonzero(self.weights.sum(axis=1) > _MIN_ROW_WEIGHT)
        if not len(rows):
            return 0
        restart_count, attempt = divmod(self.timeout_count, _TIMEOUTS_PER_RESTART)
        if self.source_pitch < 0 or attempt == _TIMEOUTS_PER_RESTART - 1:
            rows_by_frequency = rows[np.argsort(-self._row_counts[rows], kind="stable")]
            return int(rows_by_frequency[(voice_index + restart_count) % len(rows)])
        return int(rows[np.abs(rows - self.get_node(self.source_pitch)).argmin()])

    def _update_weights(self, source: int, target: int, rate: float) -> None:
        """Strengthen the junction and weaken its reverse. The row decays by `rate`, which bounds it."""
        learned_weights = self.learned_weights[self.range_slices]
        learned_weights[source] *= 1 - rate
        learned_weights[source, target] += rate * _FORWARD_LEARNING_GAIN
        if target != source:
            learned_weights[target, source] -= rate * _REVERSE_LEARNING_GAIN


def _compute_pitch_window(context: StepContext) -> PitchWindow:
    """A range wider than `MAX_NODE_COUNT` is reduced to the part that overlaps a piano's most."""
    low = max(context.low, min(_LOWEST_PIANO_PITCH, context.high - MAX_NODE_COUNT + 1))
    return PitchWindow(low, min(context.high, low + MAX_NODE_COUNT - 1), context.key.shift)
