"""The results of background jobs, and how each takes effect.

A result is built in the worker process. `prepare_change` does the remaining slow work on a helper thread, and
returns a function that the timing thread calls to swap the new objects in.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from oscmem.engine.engine import Engine
from oscmem.engine.memory import StyleMemory
from oscmem.engine.settings import Settings
from oscmem.events import Health, Value
from oscmem.instrument.handlers import update_automatic_controls
from oscmem.instrument.job_messages import JobMessage
from oscmem.instrument.line_up import LineUp
from oscmem.instrument.performance import Performance, restore_settings
from oscmem.instrument.schedule import PresetSchedule
from oscmem.music.tuning import Tuning
from oscmem.osc.protocol import Command
from oscmem.storage.state import Tree, restore_state

type CommitFunction = Callable[[Performance], Performance | None]
"""Changes the performance in place, or returns the performance that replaces it."""

EQUIPMENT_CONTROLS: tuple[str, ...] = ("lookahead", "sync_offset", "midi_clock")
"""They describe the user's equipment, so neither `/preset` nor `/recall` resets them."""
SESSION_CONTROLS: tuple[str, ...] = ("volume", "follow", "quantise")
"""`/preset` keeps them. So does `/recall`, during playback or once they have been set explicitly."""


@dataclass(frozen=True, kw_only=True)
class JobResult(JobMessage):
    """The result of a job that changes no musical state."""

    command: Command
    text: str
    """The text of `/done`."""
    warnings: list[str] = field(default_factory=list)
    input_paths: list[str] = field(default_factory=list)
    """The absolute paths of the presets and seeds that the job read."""

    def prepare_change(self, current_memory: StyleMemory) -> CommitFunction:
        return lambda performance: None

    def predict_settings(self, current: Settings) -> Settings:
        """Return the settings that will replace `current`, apart from the effect of `command` itself."""
        return current


@dataclass(frozen=True, kw_only=True)
class MemoryResult(JobResult):
    """A result that replaces the networks with those of `recipe`."""

    recipe: Tree

    def prepare_change(self, current_memory: StyleMemory) -> CommitFunction:
        memory = build_memory(self.recipe)
        return partial(self._commit_memory, memory, LineUp(memory.style))

    def _commit_memory(self, memory: StyleMemory, line_up: LineUp, performance: Performance) -> None:
        performance.line_up = line_up
        self.install_memory(memory, performance)
        update_automatic_controls(performance, performance.engine.time)

    def install_memory(self, memory: StyleMemory, performance: Performance) -> None:
        performance.engine.install_memory(memory, True)
        performance.apply_opening_commands()


class SeedAddResult(MemoryResult):
    def install_memory(self, memory: StyleMemory, performance: Performance) -> None:
        engine, edit_log = performance.engine, performance.junction_edits
        edits, previous_key = edit_log.rows, engine.conductor.tuning.written_key
        super().install_memory(memory, performance)
        edit_log.reapply_edits(engine, edits, previous_key)


class RandomSeedResult(MemoryResult):
    def install_memory(self, memory: StyleMemory, performance: Performance) -> None:
        super().install_memory(memory, performance)
        performance.execute_commands([self.command])


class ModelLoadResult(MemoryResult):
    """Adds models to the running ones, then executes the command that needed them."""

    def install_memory(self, memory: StyleMemory, performance: Performance) -> None:
        memory.inherit_models(performance.engine.memory)
        performance.engine.install_memory(memory, False)
        performance.execute_commands([self.command])


@dataclass(frozen=True, kw_only=True)
class PresetResult(MemoryResult):
    settings_state: Tree
    schedule_state: Tree
    automatic_state: Tree
    controller_map: list[tuple[int, str]]

    def predict_settings(self, current: Settings) -> Settings:
        return restore_state(Settings(), self.settings_state)

    def install_memory(self, memory: StyleMemory, performance: Performance) -> None:
        engine = performance.engine
        previous_settings, settings = engine.settings, self.predict_settings(engine.settings)
        performance.schedule = restore_state(PresetSchedule([], [], settings), self.schedule_state)
        performance.schedule.origin_bar = (
            math.ceil(engine.conductor.next_bar_position) - 1 if engine.running else 0
        )
        restore_state(performance.automatic_controls, self.automatic_state)
        performance.quantised_commands, performance.resumes_on_start = [], False
        performance.preset_name = self.text
        engine.apply_configuration(memory, settings)
        if engine.conductor.held_chord:
            engine.hold_chord(None)
        performance.apply_opening_commands()
        _announce_settings(engine, previous_settings)


@dataclass(frozen=True, kw_only=True)
class TuningResult(JobResult):
    tuning: Tuning | None

    def prepare_change(self, current_memory: StyleMemory) -> CommitFunction:
        return self._install_tuning

    def _install_tuning(self, performance: Performance) -> None:
        """Keep only the new tuning and those that the schedule can select."""
        settings, scheduled_names = (
            performance.engine.settings,
            performance.schedule.list_control_values("tuning"),
        )
        settings.tunings = {name: each for name, each in settings.tunings.items() if name in scheduled_names}
        if self.tuning:
            settings.tunings[self.command.args[0]] = self.tuning
        performance.execute_commands([self.command])


@dataclass(frozen=True, kw_only=True)
class AgeResult(JobResult):
    memory_state: Tree

    def prepare_change(self, current_memory: StyleMemory) -> CommitFunction:
        memory = restore_state(build_memory(current_memory.get_recipe()), self.memory_state)
        return partial(self._install_memory, memory)

    def _install_memory(self, memory: StyleMemory, performance: Performance) -> None:
        engine = performance.engine
        engine.memory.harmony.copy_plastic_state(memory.harmony)
        memory.form, memory.harmony = engine.memory.form, engine.memory.harmony
        engine.install_memory(memory, False)


@dataclass(frozen=True, kw_only=True)
class EvolveResult(JobResult):
    voice_number: int
    model_class_name: str
    phrases: Tree

    def prepare_change(self, current_memory: StyleMemory) -> CommitFunction:
        return self._adopt_phrases

    def _adopt_phrases(self, performance: Performance) -> None:
        """Do nothing if the voice has changed its model since the job began."""
        voice = performance.engine.voices[self.voice_number - 1]
        if type(voice.model).__name__ == self.model_class_name:
            voice.model.adopt_phrases(performance.engine.update_context(voice), self.phrases)


@dataclass(frozen=True, kw_only=True)
class RecallResult(JobResult):
    snapshot: Tree

    def predict_settings(self, current: Settings) -> Settings:
        return restore_settings(self.snapshot)

    def prepare_change(self, current_memory: StyleMemory) -> CommitFunction:
        return partial(self._install_performance, Performance.from_snapshot(self.snapshot))

    def _install_performance(self, recalled: Performance, current: Performance) -> Performance:
        kept_names = [
            name for name in SESSION_CONTROLS if current.engine.running or name in current.explicit_controls
        ]
        return replace_performance(current, recalled, kept_names)


def replace_performance(
    current: Performance, recalled: Performance, kept_names: Sequence[str] = ()
) -> Performance:
    """Continue the time and the output of `current` in `recalled`, which plays if either was playing.

    `EQUIPMENT_CONTROLS` and the controls in `kept_names` keep their current values. If a host leads,
    `recalled` takes the host's position, and plays from the start of the bar in which it was saved.
    """
    engine, previous_engine, previous_conductor = recalled.engine, current.engine, current.engine.conductor
    engine.time_offset, engine.output_events = (
        previous_engine.time - engine.clock.time,
        previous_engine.output_events,
    )
    engine.faults, recalled.explicit_controls = previous_engine.faults, current.explicit_controls
    recalled.step_timeout_seconds = current.step_timeout_seconds
    for name in (*EQUIPMENT_CONTROLS, *kept_names):
        engine.settings.set_value(name, previous_engine.settings.shared[name])
    recalled.resumes_on_start = not engine.running
    if previous_engine.running:
        recalled.execute_command(Command("start"))
        engine.conductor.is_section_new |= (
            engine.conductor.phrase.section != previous_conductor.phrase.section
        )
        if previous_engine.clock.is_following_host and previous_conductor.at_bar_line:
            recalled.schedule.origin_bar += previous_conductor.next_bar - int(
                engine.conductor.next_bar_position
            )
            engine.take_over_clock(previous_engine)
    if previous_engine.health != engine.health:
        engine.output_events.append(Health(previous_engine.time, engine.beat, engine.health))
    _announce_settings(engine, previous_engine.settings)
    return recalled


def _announce_settings(engine: Engine, previous_settings: Settings) -> None:
    """Emit the tempo, and a `Value` event for each control that differs from `previous_settings`."""
    engine.announce_tempo()
    changes = engine.settings.list_changes_from(previous_settings)
    engine.output_events += [Value(engine.time, engine.beat, path, value) for path, value in changes]


def build_memory(recipe: Tree) -> StyleMemory:
    """Build the networks of `recipe`, and compile or load every kernel that they use."""
    memory = StyleMemory.from_recipe(recipe)
    memory.warm_up_kernels()
    return memory
