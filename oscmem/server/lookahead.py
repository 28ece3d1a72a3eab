"""Extra lookahead for music that is expensive to compute, such as many wide circuits on one beat."""

from collections.abc import Iterable
from typing import Any

from oscmem.controls import AUTO
from oscmem.controls.model_registry import MODEL_SPECS
from oscmem.engine.settings import Settings, get_model_name
from oscmem.osc.protocol import Command

COST_THRESHOLD_SECONDS = 0.016
"""Work up to this cost adds no lookahead. It exceeds the resolution of the CPU clock on Windows."""
MAX_EXTRA_SECONDS = 0.5
HALF_LIFE_SECONDS = 15.0
_SAFETY_FACTOR = 2.0
_STEP_SECONDS = 0.00125
"""The first step of a bar, for a model that declares no cost. Measured on a shared core."""
_COST_CONTROLS = frozenset(("voices", "model", "role", "low", "high"))
"""The controls that `estimate_beat_seconds` reads."""


def estimate_beat_seconds(settings: Settings, commands: Iterable[Command] = ()) -> float:
    """Return the CPU time of a beat on which every voice plays, once `commands` have changed `settings`."""
    voices: list[dict[str, Any]] = list(settings.voices)
    for name, args, voice_number in commands:
        if name in _COST_CONTROLS and args[0] != AUTO:
            for index in [voice_number - 1] if voice_number else range(len(voices)):
                voices[index] = voices[index] | {name: args[0]}
    return sum(map(_estimate_step_seconds, voices[: voices[0]["voices"]]))


def _estimate_step_seconds(controls: dict[str, Any]) -> float:
    estimate = MODEL_SPECS[get_model_name(controls)].estimate_step_seconds
    return estimate(abs(controls["high"] - controls["low"]) + 1) if estimate else _STEP_SECONDS


class AdaptiveLookahead:
    """Tracks the peak excess cost, with exponential decay. `now` is monotonic time in seconds."""

    def __init__(self) -> None:
        self.extra_seconds = 0.0
        self._update_time = 0.0

    def record_cost(self, cost_seconds: float, now: float) -> None:
        """`cost_seconds` is CPU time, so that a stall of the machine adds no latency."""
        decayed_seconds = self.extra_seconds * 0.5 ** ((now - self._update_time) / HALF_LIFE_SECONDS)
        required_seconds = _SAFETY_FACTOR * (cost_seconds - COST_THRESHOLD_SECONDS)
        self.extra_seconds = min(MAX_EXTRA_SECONDS, max(decayed_seconds, required_seconds))
        self._update_time = now
