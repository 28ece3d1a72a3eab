"""The model stage of one voice: its next step, from its model, its pulse source or its locked loop."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from oscmem.controls.model_registry import MELODY_ROLE, MODEL_SPECS, PERCUSSION_ROLES, PULSE_MODEL, ModelSpec
from oscmem.engine.health import HealthMonitor
from oscmem.engine.lock import LoopLock
from oscmem.engine.settings import get_lead_controls, get_model_name
from oscmem.engine.voltage_source import VoltageSource
from oscmem.models.base import GenerativeModel, Step, StepContext, make_rest
from oscmem.models.form.chart import generate_written_step, shorten_improvised_step
from oscmem.music.metre import BEAT_DIVISIONS
from oscmem.physics.random_streams import create_streams
from oscmem.storage.state import Stateful

MIN_WAIT_BEATS = 1 / 480
_MAX_SKIPPED_RESTS, _MAX_SKIPPED_BARS = 32, 2
"""How much rest is skipped when a lock or a pulse source needs a note. Planning a bar is slow."""


class Voice(Stateful):
    STATE = {
        "next_beat": "next_beat",
        "cursor_beat": "cursor_beat",
        "latest_pitches": "latest_pitches",
        "voltage_source": "voltage_source",
        "lock": "lock",
        "monitor": "monitor",
    }

    def __init__(self, index: int, random_seed: int, on_revived: Callable[[Voice], None]) -> None:
        self.context = StepContext(voice_index=index)
        self.next_beat = 0.0
        """The written beat of the next clocked step."""
        self.cursor_beat = 0.0
        """The position in the phrase for notes that `/step`, a lock or a pulse source takes out of time."""
        self.latest_pitches: list[int] = []
        """The sounding pitches of the latest step that had notes."""
        self.voltage_source = VoltageSource()
        self.lock = LoopLock(create_streams(random_seed, f"lock {index}"))
        self.monitor = HealthMonitor()
        self.pitch_range = self.context.low, self.context.high
        """From the controls. The context's range is narrower while the voice makes room for a player."""
        self.spec: ModelSpec
        self.model: GenerativeModel
        self.pulse_source: GenerativeModel | None = None
        """The model whose node times this voice, if `clocked_by` is set."""
        self._on_revived = on_revived

    def configure_models(
        self, ensemble_controls: Sequence[dict[str, Any]], models: Mapping[str, GenerativeModel]
    ) -> None:
        """Derive the model, the pulse source and the range from this voice's entry in `ensemble_controls`."""
        context, controls = self.context, ensemble_controls[self.context.voice_index]
        context.controls, context.ensemble_controls = controls, ensemble_controls
        context.is_pitched = controls["role"] not in PERCUSSION_ROLES
        context.low, context.high = sorted((int(controls["low"]), int(controls["high"])))
        self.pitch_range, context.energy_factor = (context.low, context.high), 1.0
        self.spec = MODEL_SPECS[get_model_name(controls)]
        self.model = models[self.spec.name]
        is_clocked = controls["clocked_by"] and not self.spec.provides_pulse
        self.pulse_source = models[PULSE_MODEL] if is_clocked else None

    def enter_at_beat(self, beat: float) -> None:
        """Schedule the next step at `beat`, with an empty loop history."""
        self.next_beat = beat
        self.lock.clear_history(beat)

    def seek_to_beat(self, beat: float) -> None:
        """Move the next step and the cursor to `beat`, keeping a complete loop."""
        self.lock.move_loop(self.next_beat, beat, self.context.controls["loop"])
        self.next_beat = self.cursor_beat = beat

    def generate_step(self, is_silenced: bool) -> tuple[Step, bool]:
        """Return the step for the context, and whether its rhythm is a repeat from the locked loop."""
        controls = self.context.controls
        if is_silenced:
            return self.lock.generate_silenced_step(self.context)
        if controls["lock_pitch"] or controls["lock_rhythm"]:
            return self.lock.generate_step(self.context, self._generate_free_step, self._generate_next_note)
        self.lock.loop_beats = 0
        return self._generate_free_step(), False

    def get_cursor_in_phrase(self) -> float:
        """Return `cursor_beat`, or the start of the context's phrase if it lies outside that phrase."""
        phrase = self.context.phrase
        return self.cursor_beat if phrase.start <= self.cursor_beat < phrase.end else phrase.start

    def _generate_free_step(self) -> Step:
        context = self.context
        if context.phrase.chart_bar is None or context.controls["role"] != MELODY_ROLE:
            return self._generate_model_step()
        if context.phrase.is_written_at(context.beat):
            return generate_written_step(
                context, get_lead_controls(context.ensemble_controls) is context.controls
            )
        return shorten_improvised_step(self._generate_model_step(), context)

    def _generate_model_step(self) -> Step:
        context, controls = self.context, self.context.controls
        if self.pulse_source:
            is_triggered, wait_beats = self.pulse_source.get_node_trigger(context, controls["clocked_by"] - 1)
            if not is_triggered:
                return make_rest(wait_beats)
            step = self._generate_next_note()
            notes = tuple(note._replace(length=note.length or step.wait_beats) for note in step.notes)
            return step._replace(notes=notes, wait_beats=wait_beats)
        step = self.model.generate_step(context)
        if self.spec.monitored and self.monitor.detect_fault(step, context) and controls["recover"]:
            self.model.revive_voice(context)
            self._on_revived(self)
        return step

    def _generate_next_note(self) -> Step:
        """Return the model's next step with notes, generated at the cursor and not at the context's beat."""
        context, beat = self.context, self.context.beat
        remaining_beats = _MAX_SKIPPED_BARS * context.metre.bar_beats
        for _ in range(_MAX_SKIPPED_RESTS):
            context.beat = self.get_cursor_in_phrase()
            step = self.model.generate_step(context)
            self.cursor_beat = add_wait(context.beat, step.wait_beats)
            remaining_beats -= step.wait_beats
            if step.notes or remaining_beats <= 0:
                break
        context.beat = beat
        return step


def add_wait(beat: float, wait_beats: float) -> float:
    """Return `beat + wait_beats` on the grid of `BEAT_DIVISIONS`, at least `MIN_WAIT_BEATS` later."""
    beat += wait_beats if wait_beats > MIN_WAIT_BEATS else MIN_WAIT_BEATS
    return round(beat * BEAT_DIVISIONS) / BEAT_DIVISIONS
