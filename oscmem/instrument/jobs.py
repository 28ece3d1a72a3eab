"""The background commands. The command table names one `Job` class for each.

`from_instrument` copies the job's inputs on the timing thread, and `run` does the slow work, in the
worker process if there is a server. `run` also builds and plays the networks that it returns, so that
kernels are compiled, and an unplayable snapshot is rejected, away from the timing thread.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

from oscmem.engine.ageing import age_networks
from oscmem.engine.style import Style
from oscmem.events import Value
from oscmem.files import melody_from_notes
from oscmem.files.scala import read_tuning
from oscmem.files.typed_music import CHORDS_PREFIX
from oscmem.instrument import job_results, snapshots
from oscmem.instrument.capture import select_capture_events
from oscmem.instrument.handlers import get_voice_number
from oscmem.instrument.job_messages import JobMessage
from oscmem.instrument.job_results import JobResult, MemoryResult, build_memory
from oscmem.instrument.line_up import LineUp
from oscmem.instrument.performance import Performance
from oscmem.instrument.presets import load_preset
from oscmem.instrument.schedule import configure_preset
from oscmem.instrument.seeding import (
    FileAccess,
    SeedSource,
    get_input_paths,
    load_style,
    parse_seed_arguments,
    resolve_input_name,
)
from oscmem.instrument.snapshot_validation import validate_snapshot
from oscmem.music import Key, Metre
from oscmem.music.tuning import NO_TUNING
from oscmem.osc.command_table import Scheduling
from oscmem.osc.protocol import Command, join_words
from oscmem.runtime import paths
from oscmem.storage.atomic import write_atomically
from oscmem.storage.state import Tree, capture_state
lazy from oscmem.files.writers.midi import write_midi

if TYPE_CHECKING:
    from oscmem.instrument.instrument import Instrument

_CONTROLS_KEPT_BY_PRESETS = (*job_results.EQUIPMENT_CONTROLS, *job_results.SESSION_CONTROLS, "random_seed")


@dataclass(frozen=True, kw_only=True)
class Job(JobMessage):
    """A job request. It shares no mutable data with the instrument."""

    command: Command
    access: FileAccess

    @classmethod
    def from_instrument(cls, instrument: Instrument, command: Command, access: FileAccess) -> Self:
        return cls(command=command, access=access, **cls.copy_inputs(instrument))

    @classmethod
    def copy_inputs(cls, instrument: Instrument) -> dict[str, Any]:
        """Return the values of the fields that the subclass adds."""
        return {}

    def run(self) -> JobResult:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class RecipeJob(Job):
    """A job that changes the recipe from which the networks are built."""

    REPLACED_STYLE: ClassVar[str | None] = None
    """The key of the recipe's style that the job replaces. Styles are large, so it is not sent."""
    recipe: Tree

    @classmethod
    def copy_inputs(cls, instrument: Instrument) -> dict[str, Any]:
        recipe = instrument.engine.memory.get_recipe()
        return {"recipe": recipe | {cls.REPLACED_STYLE: None} if cls.REPLACED_STYLE else recipe}

    def learn_recipe(self, **changes: Any) -> Tree:
        """Return the recipe with `changes`, including what its models learn from its styles."""
        return build_memory(self.recipe | changes).get_recipe()


class ModelLoadJob(RecipeJob):
    """Runs for any command that needs a model that is not loaded."""

    def run(self) -> JobResult:
        recipe = self.learn_recipe(models=sorted({*self.recipe["models"], *self.command.required_models}))
        text = " ".join(map(str, self.command.args))
        return job_results.ModelLoadResult(command=self.command, text=text, recipe=recipe)


class RandomSeedJob(RecipeJob):
    def run(self) -> JobResult:
        (random_seed,) = self.command.args
        recipe = self.learn_recipe(random_seed=random_seed)
        return job_results.RandomSeedResult(command=self.command, text=str(random_seed), recipe=recipe)


class TuningJob(Job):
    def run(self) -> JobResult:
        (name,) = self.command.args
        tuning = None if name == NO_TUNING else read_tuning(name, self._resolve_path)
        text = f"{name}: {len(tuning.cents)} degrees in {tuning.cents[-1]:.6g} cents" if tuning else name
        return job_results.TuningResult(command=self.command, text=text, tuning=tuning)

    def _resolve_path(self, name: str) -> str:
        return os.path.expanduser(resolve_input_name(name, (), self.access))


@dataclass(frozen=True, kw_only=True)
class SeedJob(RecipeJob):
    REPLACED_STYLE: ClassVar[str | None] = "style"
    RESULT_CLASS: ClassVar[type[MemoryResult]] = MemoryResult
    ACCEPTS_NOTES: ClassVar[bool] = False
    seeds: Sequence[SeedSource] = field(default_factory=list)
    """Seeds given as Python objects, which replace the command's arguments. Never sent to a worker."""

    def parse_seeds(self) -> Sequence[SeedSource]:
        return parse_seed_arguments(self.command.args, self.ACCEPTS_NOTES, self.access)

    def run(self) -> JobResult:
        seeds = self.seeds or self.parse_seeds()
        warnings: list[str] = []
        base_style = None if self.REPLACED_STYLE else Style.from_tree(self.recipe["style"])
        style = load_style(seeds, self.recipe["models"], warnings.append, base_style)
        tune_count = len(style.corpus["tunes"])
        tunes = "no melody" if style.has_fallback_melodies else f"{tune_count} tune{'s' * (tune_count != 1)}"
        return self.RESULT_CLASS(
            command=self.command,
            text=f"{style.name}: {tunes}, {style.key}, {style.metre}",
            warnings=warnings,
            input_paths=get_input_paths(seeds),
            recipe=self.learn_recipe(**{self.REPLACED_STYLE or "style": style.to_tree()}),
        )


class SeedNotesJob(SeedJob):
    def parse_seeds(self) -> Sequence[SeedSource]:
        return [melody_from_notes(self.command.args)]


class SeedChordsJob(SeedJob):
    def parse_seeds(self) -> Sequence[SeedSource]:
        return [melody_from_notes([CHORDS_PREFIX, *self.command.args])]


class SeedAddJob(SeedJob):
    REPLACED_STYLE = None
    RESULT_CLASS = job_results.SeedAddResult
    ACCEPTS_NOTES = True


class SeedMorphJob(SeedJob):
    REPLACED_STYLE = "other"
    ACCEPTS_NOTES = True


@dataclass(frozen=True, kw_only=True)
class PresetJob(RecipeJob):
    """A control that the preset omits returns to its default, unless it is in `kept_controls`."""

    REPLACED_STYLE = "other"
    kept_controls: dict[str, Any]

    @classmethod
    def copy_inputs(cls, instrument: Instrument) -> dict[str, Any]:
        kept_controls = {name: instrument.engine.settings.shared[name] for name in _CONTROLS_KEPT_BY_PRESETS}
        return super().copy_inputs(instrument) | {"kept_controls": kept_controls}

    def run(self) -> JobResult:
        source = resolve_input_name(join_words(self.command.args), paths.list_preset_names(), self.access)
        preset = load_preset(source)
        configuration = configure_preset(preset, self.kept_controls, {})
        settings, schedule, automatic_controls = configuration
        models = sorted(configuration.get_required_models())
        warnings: list[str] = []
        style, morph_style = (
            load_style(seeds, models, warnings.append).to_tree() if seeds else None
            for seeds in (preset.seeds, preset.morph_seeds)
        )
        recipe = self.learn_recipe(
            style=style or self.recipe["style"],
            other=morph_style,
            models=models,
            random_seed=settings.shared["random_seed"],
        )
        configuration.apply_line_up(LineUp(Style.from_tree(recipe["style"])))
        return job_results.PresetResult(
            command=self.command,
            text=preset.name,
            warnings=warnings,
            input_paths=get_input_paths([source, *preset.seeds, *preset.morph_seeds]),
            recipe=recipe,
            settings_state=capture_state(settings),
            schedule_state=capture_state(schedule),
            automatic_state=capture_state(automatic_controls),
            controller_map=list(preset.cc.items()),
        )


@dataclass(frozen=True, kw_only=True)
class SnapshotJob(Job):
    """A job that works on a copy of the whole state."""

    snapshot: Tree

    @classmethod
    def copy_inputs(cls, instrument: Instrument) -> dict[str, Any]:
        return {"snapshot": instrument.performance.create_snapshot()}


class SaveJob(SnapshotJob):
    def run(self) -> JobResult:
        path = snapshots.save_snapshot(snapshots.parse_file_name(self.command.args), self.snapshot)
        return JobResult(command=self.command, text=str(path))


class AgeJob(SnapshotJob):
    def run(self) -> JobResult:
        engine, (note_count,) = Performance.from_snapshot(self.snapshot).engine, self.command.args
        age_networks(engine, Performance.from_snapshot(self.snapshot).engine, note_count)
        return job_results.AgeResult(
            command=self.command, text=f"{note_count} notes", memory_state=capture_state(engine.memory)
        )


class EvolveJob(SnapshotJob):
    def run(self) -> JobResult:
        engine, command = Performance.from_snapshot(self.snapshot).engine, self.command
        voice_number = get_voice_number(command)
        voice = engine.voices[voice_number - 1]
        return job_results.EvolveResult(
            command=command,
            text=f"voice {voice_number}",
            voice_number=voice_number,
            model_class_name=type(voice.model).__name__,
            phrases=voice.model.evolve_phrases(engine.update_context(voice)),
        )


class RecallJob(Job):
    def run(self) -> JobResult:
        name = snapshots.parse_file_name(self.command.args)
        snapshot = snapshots.read_snapshot(name)
        validate_snapshot(snapshot, f"the snapshot {name}")
        return job_results.RecallResult(command=self.command, text=name, snapshot=snapshot)


@dataclass(frozen=True, kw_only=True)
class CaptureJob(Job):
    event_rows: list[Any]
    key: Key
    metre: Metre
    tempo: float
    voices: list[dict[str, Any]]
    """The controls of each voice before `value_rows`."""
    value_rows: list[Any]
    input_paths: list[str]

    @classmethod
    def copy_inputs(cls, instrument: Instrument) -> dict[str, Any]:
        return {
            "event_rows": list(instrument.capture_buffer.rows),
            "key": instrument.key,
            "metre": instrument.metre,
            "tempo": instrument.get("tempo"),
            "voices": [dict(values) for values in instrument.capture_buffer.controls.voices],
            "value_rows": list(instrument.capture_buffer.value_rows),
            "input_paths": list(instrument.input_paths),
        }

    def run(self) -> JobResult:
        name = snapshots.parse_file_name(self.command.args) if self.command.args else None
        path, backup_path = snapshots.get_capture_paths(name)
        events = select_capture_events(self.event_rows, self.tempo)
        events += [Value(*row) for row in self.value_rows]
        with write_atomically(path, backup_path, inputs=self.input_paths) as temporary_path:
            write_midi(events, temporary_path, key=self.key, metre=self.metre, voices=self.voices)
        return JobResult(command=self.command, text=str(path))


def get_job_class(command: Command) -> type[Job]:
    """Return the class that the command table names, or `ModelLoadJob` for a foreground command."""
    spec = command.spec
    return globals()[spec.handler] if spec.scheduling is Scheduling.BACKGROUND else ModelLoadJob
