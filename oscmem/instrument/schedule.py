"""The commands and control changes that a preset schedules by bar, or names as sections."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from oscmem.controls import CONTROLS, MAX_VOICES
from oscmem.engine.settings import Settings
from oscmem.errors import make_unknown_name_error
from oscmem.files.scala import read_tuning
from oscmem.instrument.line_up import AutomaticControls, LineUp, is_auto_command
from oscmem.instrument.presets import Preset
from oscmem.music.tuning import NO_TUNING
from oscmem.osc.protocol import Command
from oscmem.storage.state import Stateful
from oscmem.storage.stored_types import declare_stored_class

BAR_TOLERANCE = 1e-9
_UPCOMING_BARS = 2


@declare_stored_class(
    "scheduled_change",
    {"bar": "bar", "ramp_bars": "ramp_bars", "controls": "controls", "commands": "commands"},
)
class ScheduledChange(NamedTuple):
    bar: float
    ramp_bars: float
    """Numeric `controls` reach their values over this many bars."""
    controls: tuple[Command, ...]
    commands: tuple[Command, ...]


@declare_stored_class("named_section", {"change": "change", "intensity": "intensity"})
class NamedSection(NamedTuple):
    change: ScheduledChange
    """Its `bar` is not used."""
    intensity: float


@declare_stored_class(
    "control_ramp",
    {
        "target": "target",
        "start_value": "start_value",
        "start_bar": "start_bar",
        "length_bars": "length_bars",
    },
)
class ControlRamp(NamedTuple):
    target: Command
    """The command that sets the final value."""
    start_value: float
    start_bar: float
    length_bars: float


class PresetSchedule(Stateful):
    """A preset's `commands`, `schedule` (in bar order) and `sections`, with the progress through them."""

    STATE = {
        "opening_commands": "opening_commands",
        "changes": "changes",
        "undo_commands": "undo_commands",
        "origin_bar": "origin_bar",
        "next_change_index": "next_change_index",
        "ramps": "ramps",
        "sections": "sections",
        "cued_section": "cued_section",
        "current_section": "_current_section",
    }

    def __init__(
        self,
        opening_commands: list[Command],
        changes: list[ScheduledChange],
        settings: Settings,
        sections: dict[str, NamedSection] | None = None,
    ) -> None:
        self.sections = sections or {}
        self.cued_section: str | None = None
        """The section that begins at the next bar line. It may be one of the piece's own."""
        self._current_section = ""
        self.opening_commands, self.changes = list(opening_commands), changes
        self.record_initial_values(settings)
        self.origin_bar = 0
        """The number of bars that had been played when the schedule began."""
        self.next_change_index = 0
        self.ramps: list[ControlRamp] = []

    @property
    def has_changes(self) -> bool:
        """Whether it can have commands due at a pulse."""
        return bool(self.changes or self.cued_section or self.ramps)

    def _list_changes(self) -> list[ScheduledChange]:
        return [*self.changes, *(section.change for section in self.sections.values())]

    def list_control_values(self, name: str) -> list[Any]:
        """Return every value to which it can set the control `name`."""
        commands = [command for change in self._list_changes() for command in change.controls]
        return [command.args[0] for command in commands + self.undo_commands if command.name == name]

    def list_upcoming_controls(self, position_bars: float) -> list[Command]:
        """Return the control changes of the cued section, and those due within `_UPCOMING_BARS`."""
        section = self.sections.get(self.cued_section or "")
        commands = list(section.change.controls) if section else []
        for index in range(self.next_change_index, len(self.changes)):
            if self.changes[index].bar > position_bars - self.origin_bar + _UPCOMING_BARS:
                break
            commands += self.changes[index].controls
        return commands

    def record_initial_values(self, settings: Settings) -> None:
        """Make the commands that restore the controls that it sets to their values in `settings`."""
        changed_names = {command.name for change in self._list_changes() for command in change.controls}
        voice_values = [(number, settings.get_voice_values(number)) for number in range(1, MAX_VOICES + 1)]
        self.undo_commands = [
            Command(name, (value,), voice_number)
            for voice_number, values in ((None, settings.shared), *voice_values)
            for name, value in values.items()
            if name in changed_names
        ]

    def get_required_models(self) -> set[str]:
        """Return the names of the models that any of its commands needs."""
        commands = [
            command for change in self._list_changes() for command in change.controls + change.commands
        ]
        return {model for command in self.opening_commands + commands for model in command.required_models}

    def reset_position(self) -> list[Command]:
        """Return to the beginning. The returned commands undo the control changes made so far."""
        commands = self.undo_commands if self.next_change_index or self._current_section else []
        self._current_section = ""
        self.origin_bar, self.next_change_index, self.ramps = 0, 0, []
        return commands

    def pop_due_commands(self, position_bars: float, settings: Settings) -> list[Command]:
        """Advance to `position_bars`, which is 1.0 at the first downbeat, and return the commands due."""
        position_bars -= self.origin_bar
        commands = []
        while self.next_change_index < len(self.changes):
            change = self.changes[self.next_change_index]
            if change.bar > position_bars + BAR_TOLERANCE:
                break
            self.next_change_index += 1
            commands += self._begin_change(change, settings)
        return commands + self._advance_ramps(position_bars, settings)

    def enter_cued_section(self, bar: int, settings: Settings) -> list[Command]:
        """Return the commands of the section cued for `bar`, after those that undo the previous section's."""
        if self.cued_section is None:
            return []
        previous, section = self.sections.get(self._current_section), self.sections.get(self.cued_section)
        self._current_section, self.cued_section = self.cued_section if section else "", None
        change = section.change if section else ScheduledChange(0.0, 0.0, (), ())
        new_paths = {command.path for command in change.controls}
        undo_commands = [
            undo
            for command in (previous.change.controls if previous else ())
            if command.path not in new_paths
            for undo in self._list_undo_commands(command)
        ]
        change = change._replace(bar=bar - self.origin_bar, controls=(*undo_commands, *change.controls))
        return self._begin_change(change, settings)

    def _list_undo_commands(self, command: Command) -> list[Command]:
        """Return the commands that give the address of `command` its initial value."""
        commands = [undo for undo in self.undo_commands if undo.name == command.name]
        if command.voice is None:
            return commands
        initial = [undo for undo in commands if undo.voice in (None, command.voice)][-1]
        return [initial._replace(voice=command.voice)]

    def _begin_change(self, change: ScheduledChange, settings: Settings) -> list[Command]:
        commands = []
        for command in change.controls:
            self.ramps = [ramp for ramp in self.ramps if ramp.target.path != command.path]
            if change.ramp_bars and not isinstance(command.args[0], str):
                start_value = settings.get_value(command.name, command.voice)
                self.ramps.append(ControlRamp(command, start_value, change.bar, change.ramp_bars))
            else:
                commands.append(command)
        return [*commands, *change.commands]

    def _advance_ramps(self, position_bars: float, settings: Settings) -> list[Command]:
        commands = []
        for (name, (end_value,), voice), start_value, start_bar, length_bars in self.ramps:
            fraction = min(1.0, (position_bars - start_bar) / length_bars)
            value = CONTROLS[name].coerce_value(start_value + (end_value - start_value) * fraction)
            if value != settings.get_value(name, voice):
                commands.append(Command(name, (value,), voice))
        self.ramps = [ramp for ramp in self.ramps if position_bars < ramp.start_bar + ramp.length_bars]
        return commands


class Configuration(NamedTuple):
    settings: Settings
    schedule: PresetSchedule
    automatic_controls: AutomaticControls

    def get_required_models(self) -> set[str]:
        return {model for component in self for model in component.get_required_models()}

    def apply_line_up(self, line_up: LineUp) -> None:
        """Give the automatic controls their initial values."""
        for name, (value,), voice in line_up.list_commands(self.settings, self.automatic_controls):
            self.settings.set_value(name, value, voice)
        self.schedule.record_initial_values(self.settings)


def configure_preset(
    preset: Preset, base_controls: Mapping[str, Any], overrides: Mapping[str, Any]
) -> Configuration:
    """Apply to the defaults, in rising order of precedence: `base_controls`, `preset` and `overrides`."""
    settings, automatic_controls = Settings(), AutomaticControls()
    for name, value in base_controls.items():
        settings.set_value(name, value)
    for name in overrides:
        if name not in CONTROLS:
            raise make_unknown_name_error("control", name, CONTROLS)
    given = [Command(name, (CONTROLS[name].coerce_value(value),)) for name, value in overrides.items()]
    for commands in (preset.controls, given):
        # `voices: auto` goes first, so that the controls beside it win.
        for command in sorted(commands, key=is_auto_command, reverse=True):
            automatic_controls.record_command(command)
            if not is_auto_command(command):
                settings.set_value(command.name, command.args[0], command.voice)
    sections = {
        name: NamedSection(_make_change(entry), entry["intensity"]) for name, entry in preset.sections.items()
    }
    schedule = PresetSchedule(preset.commands, list(map(_make_change, preset.schedule)), settings, sections)
    tuning_names = {settings.shared["tuning"], *schedule.list_control_values("tuning")} - {NO_TUNING}
    settings.tunings = {name: read_tuning(name) for name in sorted(tuning_names)}
    return Configuration(settings, schedule, automatic_controls)


def _make_change(entry: Mapping[str, Any]) -> ScheduledChange:
    return ScheduledChange(
        entry.get("bar", 0.0), entry["over"], tuple(entry["set"]), tuple(entry["commands"])
    )
