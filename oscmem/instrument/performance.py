"""The state that a snapshot holds, and the dispatch of commands that run on the timing thread."""

import math

from oscmem.controls import CONTROLS
from oscmem.engine.engine import Engine
from oscmem.engine.memory import StyleMemory
from oscmem.engine.settings import Settings
from oscmem.errors import OscmemError
from oscmem.instrument import handlers
from oscmem.instrument.junction_edits import JunctionEditLog
from oscmem.instrument.line_up import AutomaticControls, LineUp
from oscmem.instrument.schedule import Configuration, PresetSchedule
from oscmem.osc.command_table import SET_CONTROL, Scheduling
from oscmem.osc.protocol import Command
from oscmem.storage.state import Stateful, Tree, capture_state, restore_state

MAX_QUANTISED_COMMANDS = 1024
HOST_POSITION_TIMEOUT_SECONDS = 0.5
"""How long a `/sync` that arrives while stopped determines the position of the next `/start`."""


def restore_settings(snapshot: Tree) -> Settings:
    return restore_state(Settings(), snapshot["state"]["engine"]["settings"])


class Performance(Stateful):
    """An engine with its preset's schedule, the commands that wait for a beat, and the junction edits.

    In its methods, `lag_seconds` is the engine's time minus the time at which the command was issued.
    """

    STATE = {
        "engine": "engine",
        "schedule": "schedule",
        "quantised_commands": "quantised_commands",
        "junction_edits": "junction_edits",
        "automatic_controls": "automatic_controls",
        "preset_name": "preset_name",
    }

    def __init__(self, memory: StyleMemory, configuration: Configuration) -> None:
        self.line_up = LineUp(memory.style)
        configuration.apply_line_up(self.line_up)
        settings, self.schedule, self.automatic_controls = configuration
        self.engine = Engine(memory, settings)
        self.quantised_commands: list[Command] = []
        """The commands that wait for the next beat or bar."""
        self.junction_edits = JunctionEditLog()
        self.engine.on_voice_revived = self.junction_edits.reapply_voice_edits
        self.preset_name = ""
        """The preset that was loaded last. Empty in a version 1 snapshot."""
        self.deferred_errors: list[tuple[str, str]] = []
        """(address, message) of each scheduled or quantised command that failed."""
        self.explicit_controls: set[str] = set()
        """The controls that arguments or commands have set since the instrument was created."""
        self.resumes_on_start = False
        """Whether `/start` continues from the position of a recalled snapshot."""
        self.host_position: tuple[float, float] | None = None
        """(time, beat) of the last `/sync` that arrived while stopped."""
        self.step_timeout_seconds = math.inf
        """How long `/step` may skip a silent voice's rests during playback. A server limits it."""

    def create_snapshot(self) -> Tree:
        return {"recipe": self.engine.memory.get_recipe(), "state": capture_state(self)}

    @classmethod
    def from_snapshot(cls, snapshot: Tree) -> Performance:
        """Build the performance and load its kernels. Too slow for the timing thread."""
        settings, memory = restore_settings(snapshot), StyleMemory.from_recipe(snapshot["recipe"])
        memory.warm_up_kernels()
        configuration = Configuration(settings, PresetSchedule([], [], settings), AutomaticControls())
        return restore_state(cls(memory, configuration), snapshot["state"])

    @property
    def is_quantising(self) -> bool:
        return self.engine.running and self.engine.settings.shared["quantise"] != "now"

    @property
    def is_at_quantise_boundary(self) -> bool:
        """Whether the pulse that is due releases the quantised commands."""
        return self.engine.settings.shared["quantise"] != "bar" or self.engine.conductor.at_bar_line

    @property
    def is_idle(self) -> bool:
        """Whether playback is stopped and no host has just sent its position."""
        return not (self.engine.running or self.get_recent_host_position())

    def list_section_names(self) -> list[str]:
        """Return the names that `/section` takes: the preset's, then the piece's own."""
        preset_names = {name.casefold() for name in self.schedule.sections}
        own_names = self.engine.conductor.list_section_names()
        return [*self.schedule.sections, *(name for name in own_names if name.casefold() not in preset_names)]

    def get_recent_host_position(self) -> tuple[float, float] | None:
        """Return `host_position` unless it has timed out."""
        timeout = HOST_POSITION_TIMEOUT_SECONDS + self.engine.settings.shared["lookahead"] / 1000
        position = self.host_position
        return position if position and self.engine.time - position[0] < timeout else None

    def submit_command(self, command: Command, lag_seconds: float) -> None:
        """Execute `command` now, or queue it for the beat or bar that `quantise` selects."""
        spec = command.spec
        if spec.scheduling is Scheduling.IMMEDIATE or not self.is_quantising:
            self.execute_command(command, lag_seconds)
            if self.quantised_commands and not self.is_quantising:
                self.execute_commands(self._pop_quantised_commands())
            return
        if spec.coalesces:
            address = command.name, command.voice
            self.quantised_commands = [
                queued for queued in self.quantised_commands if (queued.name, queued.voice) != address
            ]
        if len(self.quantised_commands) == MAX_QUANTISED_COMMANDS:
            raise OscmemError(
                f"quantised command queue is full (limit {MAX_QUANTISED_COMMANDS}); retry after the beat"
            )
        self.quantised_commands.append(command)

    def execute_due_commands(self) -> bool:
        """Before a pulse, execute the scheduled and quantised commands. Return whether there were any."""
        commands = self.schedule.pop_due_commands(
            self.engine.conductor.next_bar_position, self.engine.settings
        )
        if self.quantised_commands and self.is_at_quantise_boundary:
            commands += self._pop_quantised_commands()
        if not commands and self.engine.conductor.at_bar_line:
            commands = self.schedule.enter_cued_section(self.engine.conductor.next_bar, self.engine.settings)
        self.execute_commands(commands)
        return bool(commands)

    def list_upcoming_commands(self) -> list[Command]:
        """Return the quantised commands, and the control changes that the preset is about to make."""
        position_bars = self.engine.conductor.next_bar_position
        return [*self.quantised_commands, *self.schedule.list_upcoming_controls(position_bars)]

    def skip_to_next_bar(self) -> None:
        """Rest until the next bar line that is not due, without moving the clock."""
        engine, conductor = self.engine, self.engine.conductor
        beat = conductor.next_bar_line + conductor.metre.bar_beats * conductor.at_bar_line
        conductor.seek_to_beat(beat)
        engine.pending.clear()
        for voice in engine.voices:
            voice.seek_to_beat(beat)

    def _pop_quantised_commands(self) -> list[Command]:
        commands, self.quantised_commands = self.quantised_commands, []
        return commands

    def execute_commands(self, commands: list[Command]) -> None:
        """Execute commands whose sender is unknown. Failures are added to `deferred_errors`."""
        for command in commands:
            try:
                self.execute_command(command)
            except OscmemError as error:
                self.deferred_errors.append((command.path, str(error)))
            except Exception as error:
                self.engine.faults.report_error(f"the command {command.path}", error, self.engine.time)

    def execute_command(self, command: Command, lag_seconds: float = 0.0) -> None:
        spec = SET_CONTROL if command.name in CONTROLS else command.spec
        getattr(handlers, spec.handler)(self, command, self.engine.time - lag_seconds)

    def apply_opening_commands(self) -> None:
        """Initialise freshly seeded networks: their only edits are those of the preset's `commands`."""
        self.junction_edits.clear()
        self.execute_commands(self.schedule.opening_commands)
