"""Detection of the three failures that Gale et al. predict: a dead, an epileptic and a resting network.

The thresholds are ours. Only the model's own steps are checked, never those of a lock or a silenced voice.
"""

from oscmem.models.base import Step, StepContext
from oscmem.storage.state import Stateful

HEALTH_STATES = ("alive", "resting", "epileptic", "dead")
"""From best to worst."""
DEAD_SILENCE_BEATS = 16.0
"""At a voltage of 0.5 or more. Below that, the limit grows with the inverse square of the voltage."""
EPILEPTIC_NOTES_PER_BEAT = 10.0
"""The mean over one window."""
WINDOW_NOTE_COUNT = 64
MAX_RESTING_PERIOD = 16
"""A window whose pitches repeat with a period of up to this many notes is resting."""


class HealthMonitor(Stateful):
    STATE = {
        "state": "state",
        "silent_beats": "_silent_beats",
        "window_pitches": "_window_pitches",
        "window_beats": "_window_beats",
    }

    def __init__(self) -> None:
        self.state = "alive"
        self._silent_beats = 0.0
        self._window_pitches: list[int] = []
        self._window_beats = 0.0

    def detect_fault(self, step: Step, context: StepContext) -> bool:
        """Record `step` and update `state`. Return True each time that a check finds a failure."""
        self._window_beats += step.wait_beats
        if not step.notes:
            voltage = context.voltage
            self._silent_beats += step.wait_beats * (1.0 if voltage >= 0.5 else (2 * voltage) ** 2)
            if self._silent_beats < DEAD_SILENCE_BEATS:
                return False
            self.state, self._silent_beats = "dead", 0.0
            return True
        self._silent_beats = 0.0
        if self.state == "dead":
            self.state = "alive"
        pitches = self._window_pitches
        for note in step.notes:
            pitches.append(note.pitch)
        if len(pitches) < WINDOW_NOTE_COUNT:
            return False
        if len(pitches) > EPILEPTIC_NOTES_PER_BEAT * self._window_beats:
            self.state = "epileptic"
        elif not context.controls["lock_pitch"] and _is_periodic(pitches):
            self.state = "resting"
        else:
            self.state = "alive"
        self._window_pitches, self._window_beats = [], 0.0
        return self.state != "alive"


def _is_periodic(pitches: list[int]) -> bool:
    periods = [period for period in range(1, MAX_RESTING_PERIOD + 1) if pitches[period] == pitches[0]]
    return any(pitches[period:] == pitches[:-period] for period in periods)
