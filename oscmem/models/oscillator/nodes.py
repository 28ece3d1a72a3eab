"""The 16 nodes of the oscillator model, with a trace of their past and forecast outputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oscmem.controls import MAX_VOICES, get_default_controls
from oscmem.physics.oscillator import find_limit_cycle, run_to_spike
from oscmem.physics.oscillator_network import TICKS_PER_BEAT, NetworkParameters, integrate_network
from oscmem.storage.state import Array, Stateful

type NodeControls = Sequence[Mapping[str, Any]]
"""The controls of every voice. Voice n has the controls of node n."""

FORECAST_BEATS = 4
"""How far ahead the network is integrated, with its current parameters, to find a note's duration."""
_HISTORY_TICKS = 2 * TICKS_PER_BEAT
_MAX_ADVANCE_TICKS = 8 * TICKS_PER_BEAT
"""After a longer jump the nodes are reinitialised instead of integrated."""
_BIAS_MISMATCH = 1 - 0.003 * np.arange(MAX_VOICES)
"""Factors on the biases. Identical nodes would keep their relative phase when a weight changes sign."""
_MIN_BIAS = 0.001
"""With a bias of 0 the state decays to 0, from which a node does not start again."""
_CHAIN_MASK = np.eye(MAX_VOICES, k=1)


class OscillatorNodes(Stateful):
    """One Matsuoka oscillator per voice, integrated on demand up to the beat that is read."""

    STATE = {
        "weights": "weights",
        "states": "_states",
        "input_phase": "_input_phase",
        "tick": "_tick",
        "trace": "_trace",
    }

    def __init__(self) -> None:
        self.weights = np.zeros((MAX_VOICES, MAX_VOICES))
        """(source, target) weights, added to the chain that the control `coupling` sets."""
        self._states = np.zeros((MAX_VOICES, 4))
        self._input_phase = 0.0
        self._tick: int | None = None
        self._trace = np.zeros((_HISTORY_TICKS + 1 + FORECAST_BEATS * TICKS_PER_BEAT, MAX_VOICES))
        """(tick, node) outputs. Row `_HISTORY_TICKS` is at `_tick`."""
        # Load the kernel before the first beat.
        self._advance_to_tick(0, [get_default_controls()] * MAX_VOICES)
        self._tick = None

    def read_outputs(self, node: int, beat: float, division: int, node_controls: NodeControls) -> list[float]:
        """Return the output of `node` every 1 / `division` beat, from one step before `beat` onwards."""
        tick = round(beat * TICKS_PER_BEAT)
        current_tick = self._advance_to_tick(tick, node_controls)
        tick_offsets = np.arange(-1, FORECAST_BEATS * division + 1) * TICKS_PER_BEAT // division
        return self._trace[_HISTORY_TICKS + tick - current_tick + tick_offsets, node].tolist()

    def _advance_to_tick(self, tick: int, node_controls: NodeControls) -> int:
        """Return the network's tick. A `tick` up to a beat earlier, as swing causes, changes nothing."""
        if self._tick is not None and self._tick - TICKS_PER_BEAT <= tick <= self._tick:
            return self._tick
        parameters, history_rows = self._build_parameters(node_controls), _HISTORY_TICKS + 1
        if self._tick is None or not 0 < tick - self._tick <= _MAX_ADVANCE_TICKS:
            self._tick = tick - history_rows
            self._initialise_states(self._tick / TICKS_PER_BEAT, parameters, node_controls)
        outputs = np.empty((tick - self._tick, MAX_VOICES))
        self._input_phase = integrate_network(self._states, self._input_phase, parameters, outputs)
        self._trace[:history_rows] = np.concatenate([self._trace[:history_rows], outputs])[-history_rows:]
        integrate_network(self._states.copy(), self._input_phase, parameters, self._trace[history_rows:])
        self._tick = tick
        return tick

    def _initialise_states(
        self, beat: float, parameters: NetworkParameters, node_controls: NodeControls
    ) -> None:
        """Set each node to the state at `beat` of an uncoupled node that spiked half a step before beat 0."""
        spike_state, period = find_limit_cycle()
        self._input_phase = beat / parameters.input_period_beats % 1
        for node, controls in enumerate(node_controls):
            phase = (beat + 0.5 / controls["division"]) / parameters.cycle_beats[node] % 1
            self._states[node] = run_to_spike(spike_state, False, phase * period)[0]
        self._states *= parameters.biases[:, None]

    def _build_parameters(self, node_controls: NodeControls) -> NetworkParameters:
        def gather_control(name: str) -> Array:
            return np.array([controls[name] for controls in node_controls], dtype=float)

        global_controls = node_controls[0]
        return NetworkParameters(
            cycle_beats=gather_control("cycle"),
            tau_ratios=gather_control("shape"),
            biases=np.maximum(gather_control("bias"), _MIN_BIAS) * _BIAS_MISMATCH,
            input_gains=gather_control("input_gain"),
            weights=self.weights + _CHAIN_MASK * gather_control("coupling"),
            input_offset=float(global_controls["input"]),
            input_amplitude=float(global_controls["input_level"]),
            input_period_beats=float(global_controls["input_cycle"]),
        )
