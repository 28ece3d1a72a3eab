"""The transient that a change of a voice's voltage causes in its memristors."""

import math

from oscmem.storage.state import Stateful

RELAXATION_SECONDS = 1.5
_MIN_SURGE = 0.02
"""A surge of smaller magnitude is reported as 0."""


class VoltageSource(Stateful):
    """The surge is the device's spike term V - u, where tau du/dt = V - u (see `physics.memristor`)."""

    STATE = {"initial_surge": "initial_surge", "step_time": "_step_time"}

    def __init__(self) -> None:
        self.initial_surge = 0.0
        self._step_time = 0.0

    def apply_step(self, time: float, voltage_change: float) -> float:
        """Record a step of `voltage_change` at `time`, in seconds, and return the resulting surge."""
        self.initial_surge, self._step_time = self._compute_decay(time) + voltage_change, time
        return self.get_surge(time)

    def get_surge(self, time: float) -> float:
        surge = self._compute_decay(time)
        return surge if abs(surge) >= _MIN_SURGE else 0.0

    def _compute_decay(self, time: float) -> float:
        return self.initial_surge * math.exp(min(0.0, self._step_time - time) / RELAXATION_SECONDS)
