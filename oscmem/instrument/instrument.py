"""The instrument: its construction from a preset and seeds, and its commands and queries."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from oscmem.controls import CONTROLS, ControlValue
from oscmem.engine.memory import StyleMemory
from oscmem.errors import OscmemError
from oscmem.events import Event, Value
from oscmem.files.seeds import WarningHandler
from oscmem.instrument import queries
from oscmem.instrument.job_results import (
    JobResult,
    replace_performance,
)
from oscmem.instrument.jobs import Job, SeedJob, get_job_class
from oscmem.instrument.performance import Performance
from oscmem.instrument.playback import Playback, PreparedChange
from oscmem.instrument.presets import Preset, load_preset
from oscmem.instrument.schedule import configure_preset
from oscmem.instrument.seeding import FileAccess, ProgressCallback, SeedSource, get_input_paths, load_style
from oscmem.instrument.snapshot_validation import restore_performance
from oscmem.models.base import NetworkView, get_junction_index
from oscmem.music import Key, Melody, Metre
from oscmem.osc.command_table import COMMANDS, Scheduling
from oscmem.osc.protocol import ADDRESS_PREFIX, Command, parse_command
from oscmem.storage.state import Tree

FALLBACK_SEEDS = ("folk",)
_LOCAL_ACCESS = FileAccess()
_LOGGER = logging.getLogger("oscmem")


class Instrument(Playback):
    """An improviser, built from a preset, seeds and control values, in rising order of precedence.

    `send` executes any OSC command; `take`, `piece` and `advance` return events. It is not thread-safe.

    A background command has four stages: `create_job`, `Job.run`, `prepare_change` and `commit_change`.
    `send` runs them in sequence; a server runs the middle two outside its timing thread.
    """

    def __init__(
        self,
        preset: str | Path | Preset = "default",
        seeds: Sequence[SeedSource] | SeedSource = (),
        *,
        track: str | None = None,
        warn: WarningHandler = _LOGGER.warning,
        progress: ProgressCallback | None = None,
        **controls: ControlValue,
    ) -> None:
        self.preset = preset if isinstance(preset, Preset) else load_preset(preset)
        configuration = configure_preset(self.preset, {}, controls)
        settings, models = configuration.settings, configuration.get_required_models()
        seeds = [seeds] if isinstance(seeds, str | Path | Melody) else seeds
        morph_seeds = self.preset.morph_seeds
        style = load_style(seeds or self.preset.seeds or FALLBACK_SEEDS, models, warn, None, track, progress)
        morph_style = load_style(morph_seeds, models, warn) if morph_seeds else None
        memory = StyleMemory(style, morph_style, models, settings.shared["random_seed"])
        preset_sources = [self.preset.path] if self.preset.path else []
        input_paths = get_input_paths([*preset_sources, *seeds, *self.preset.seeds, *morph_seeds])
        super().__init__(Performance(memory, configuration), input_paths, self.preset.cc, warn)
        self.performance.preset_name = self.preset.name
        self.performance.explicit_controls.update(controls)
        self.performance.apply_opening_commands()
        self.initial_voice_settings = [dict(values) for values in settings.voices]
        self._report_deferred_errors()

    @property
    def key(self) -> Key:
        """The sounding key, after transposition."""
        return self.engine.conductor.key.transpose_by(self.engine.settings.shared["transpose"])

    @property
    def metre(self) -> Metre:
        return self.engine.conductor.metre

    def get(self, path: str) -> Any:
        """Return the value of the control at `path`, such as `voltage` or `voice/2/pan`."""
        name, _, voice = parse_command(path)
        if name not in CONTROLS:
            raise OscmemError(f"{name} is a command, not a control")
        return self.engine.settings.get_value(name, voice)

    def get_initial_voice_settings(self, events: Sequence[Event]) -> list[dict[str, Any]]:
        """Return each voice's controls before `events`: initial values for those that `events` changes."""
        changed_names = {event.name.rpartition("/")[2] for event in events if type(event) is Value}
        voices = zip(self.engine.settings.voices, self.initial_voice_settings, strict=True)
        return [current | {name: initial[name] for name in changed_names} for current, initial in voices]

    def picture(self, network: str = "pitch", voice: int = 1) -> NetworkView:
        """Return the conductances and next-note probabilities of a voice's `pitch` or `rhythm` network."""
        engine_voice = self.engine.voices[(parse_command(f"voice/{voice}/matrix").voice or 1) - 1]
        return engine_voice.model.get_network_view(self.engine.update_context(engine_voice), network)

    def get_conductance(self, network: str, source: int, target: int, voice: int = 1) -> float:
        """Return the conductance, from 0 to 1, of the junction from `source` to `target`."""
        labels, conductance, _ = self.picture(network, voice)
        return float(conductance[get_junction_index(labels, network, source, target)])

    def send(self, path: str, *args: Any) -> Any:
        """Execute `/oscmem/<path>`. Return the answer to a query, or the `/done` text of a job."""
        path = path.removeprefix(ADDRESS_PREFIX)
        items = [item for arg in args for item in (arg if isinstance(arg, list | tuple) else [arg])]
        has_melodies = any(isinstance(item, Melody) for item in items)
        if has_melodies and path in COMMANDS and issubclass(get_job_class(Command(path)), SeedJob):
            return self._run_job(Command(path), seeds=items)
        command = parse_command(path, [_to_builtin_type(item) for item in items])
        match self.classify_command(command):
            case Scheduling.QUERY:
                if not (get_answer := getattr(queries, command.spec.handler, None)):
                    raise OscmemError(f"{path} needs a server; use get, picture or the events")
                return get_answer(self, command)
            case Scheduling.BACKGROUND:
                return self._run_job(command)
            case _:
                return self.apply_command(command)

    def classify_command(self, command: Command) -> Scheduling:
        """Return the scheduling class: that of the command table, unless a model must be loaded first."""
        if not command.required_models <= self.engine.memory.models.keys():
            return Scheduling.BACKGROUND
        return command.spec.scheduling

    def _run_job(self, command: Command, **fields: Any) -> str:
        """Run all four stages of a background command. `fields` replaces fields of the job."""
        self.commit_pending_change()
        result = replace(self.create_job(command), **fields).run()
        for warning in result.warnings:
            self.warn(warning)
        self.commit_change(self.prepare_change(result))
        return result.text

    def restore_snapshot(self, snapshot: Tree) -> None:
        """Replace the whole state at once. Unlike `/recall`, this also restores the session controls."""
        self.performance = replace_performance(
            self.performance, restore_performance(snapshot, "the snapshot")
        )

    def create_job(self, command: Command, access: FileAccess = _LOCAL_ACCESS) -> Job:
        return get_job_class(command).from_instrument(self, command, access)

    def prepare_change(self, result: JobResult) -> PreparedChange:
        """Build the objects of `result`. Safe on another thread while no other change is committed."""
        return PreparedChange(result, result.prepare_change(self.engine.memory))


def _to_builtin_type(value: Any) -> Any:
    """Convert a Path to a string, and a numpy scalar to a Python number."""
    return str(value) if isinstance(value, Path) else value.item() if hasattr(value, "item") else value
