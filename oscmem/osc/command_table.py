"""The command table: the arguments, help text, scheduling class and handler of every command.

To add a command, add a row here and write the handler that the row names. Handlers are named, not imported,
so that clients can read the table without loading the engine.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, Flag, auto
from typing import Any

from oscmem.controls import AUTO, CONTROLS, MAX_VOICES
from oscmem.controls.model_registry import PULSE_MODEL, ROLE_MODELS

MAX_AGE_NOTES = 1_000_000


class Scheduling(Enum):
    """When a command runs. This also determines where its handler is defined."""

    QUERY = auto()
    """Changes no musical state and is answered at once, by a method of `server.queries.QueryHandlers`."""
    IMMEDIATE = auto()
    """Runs at once on the timing thread. The handler is a function in `instrument.handlers`."""
    QUANTISED = auto()
    """As `IMMEDIATE`, but during playback it waits for the beat or bar that `quantise` selects."""
    BACKGROUND = auto()
    """Runs in the worker process, in order. The handler is a `Job` class in `instrument.jobs`."""


class StateScope(Flag):
    """Parts of the instrument's state, for ordering a command after the jobs that would undo it."""

    NONE = 0
    CONTROLS = auto()
    NETWORKS = auto()
    ALL = CONTROLS | NETWORKS


@dataclass(frozen=True, slots=True)
class CommandSpec:
    usage: str
    """Argument names from `ARGUMENT_TYPES`; `[name]` is optional and `name...` repeats."""
    scheduling: Scheduling
    handler: str
    help: str
    scope: StateScope = StateScope.NONE
    """The state that a background command replaces, or that any other command depends on."""
    per_voice: bool = False
    """Whether the address may have the prefix `voice/<n>/`."""
    allowed_in_presets: bool = False
    query: CommandSpec | None = None
    """The command that this one becomes when its optional last argument is omitted."""
    coalesces: bool = False
    """Whether it replaces an earlier command with the same address that still waits for the beat."""
    uses_timetag: bool = False
    """Whether a timetag in the recent past counts as the time of the command."""
    is_transport: bool = False
    """Whether it cancels any earlier transport command that waits for a job."""
    waits_for_jobs: bool = False
    """Whether it is postponed, while the instrument is idle, until the jobs in its `scope` have finished."""
    depends_on_preset: bool = False
    """Whether it is postponed until the jobs in its `scope` have finished, also during playback."""
    plays_notes: bool = False
    """Whether it plays notes by itself. The sender receives them even without a subscription."""
    get_required_model: Callable[[Any], str | None] | None = None
    """Maps the first argument to the name of a model that a job must first load, if it is not loaded."""
    selects_model: bool = False
    """Whether it queues behind pending jobs, which can load or unload the model that it needs."""
    writes_file: bool = False
    """Whether it only writes a file. It is never quantised, and is completed even during shutdown."""


QUERY, IMMEDIATE, QUANTISED, BACKGROUND = Scheduling
_NETWORKS, _ALL = StateScope.NETWORKS, StateScope.ALL

# fmt: off
COMMANDS = {
    "subscribe": CommandSpec(
        "[option...]", QUERY, "add_subscriber",
        "Takes `[port] [timing] [topic ...]`. Port 0 or none is the sender's socket; timing is `ontime` or "
        "`ahead`. Repeating it renews the subscription."),
    "unsubscribe": CommandSpec("[port]", QUERY, "remove_subscriber", "Ends the sender's subscription."),
    "ping": CommandSpec("", QUERY, "get_version", "Answered by `/pong`."),
    "start": CommandSpec(
        "", IMMEDIATE, "start_playback",
        "Plays from bar 1, or from the position of a `/sync` just before it.",
        _NETWORKS, is_transport=True, waits_for_jobs=True),
    "stop": CommandSpec(
        "", IMMEDIATE, "stop_playback", "Stops, drops queued events and sends `/off`.",
        StateScope.CONTROLS, is_transport=True),
    "step": CommandSpec(
        "[voice]", IMMEDIATE, "step_voice", "Plays the voice's next note now, also when stopped.",
        per_voice=True, uses_timetag=True, plays_notes=True),
    "reset": CommandSpec(
        "", QUANTISED, "reset_performance",
        "Restores the seeded networks and random streams, and goes to bar 1. Controls are kept.",
        _NETWORKS, coalesces=True),
    "fill": CommandSpec(
        "", IMMEDIATE, "cue_fill", "Plays a fill into the next bar line.", allowed_in_presets=True),
    "section": CommandSpec(
        "name", IMMEDIATE, "cue_section",
        "Begins a section of the piece or of the preset at the next bar line. `/status` lists the names.",
        StateScope.CONTROLS, allowed_in_presets=True, depends_on_preset=True),
    "end": CommandSpec(
        "", IMMEDIATE, "cue_ending",
        "Plays an ending after this phrase, or finishes a blues or a chart, and stops. "
        "A second one ends in two bars.", allowed_in_presets=True),
    "seed": CommandSpec(
        "path...", BACKGROUND, "SeedJob",
        "Replaces the style with bundled styles, files or directories.", _NETWORKS),
    "seed/notes": CommandSpec(
        "note...", BACKGROUND, "SeedNotesJob",
        "Replaces the style with `pitch beats pitch beats ...`, or note names.", _NETWORKS),
    "seed/chords": CommandSpec(
        "note...", BACKGROUND, "SeedChordsJob",
        "Replaces the style with one learned from a progression, such as `Am F C G`.", _NETWORKS),
    "seed/add": CommandSpec(
        "note...", BACKGROUND, "SeedAddJob",
        "Adds notes, chords, styles or files to the style. Junction edits are kept.", _NETWORKS),
    "seed/morph": CommandSpec(
        "note...", BACKGROUND, "SeedMorphJob",
        "Sets the style at `morph` 1, from notes, chords, styles or files.", _NETWORKS),
    "preset": CommandSpec("path...", BACKGROUND, "PresetJob", "Loads a preset by name or file.", _ALL),
    "wipe": CommandSpec(
        "", QUANTISED, "wipe_networks", "Discharges every junction.",
        _NETWORKS, allowed_in_presets=True, coalesces=True),
    "age": CommandSpec(
        "notes", BACKGROUND, "AgeJob", "Changes the networks as playing that many notes would.", _NETWORKS),
    "evolve": CommandSpec(
        "[voice]", BACKGROUND, "EvolveJob",
        "Evolves new phrases; they enter on a bar line.", per_voice=True),
    "chord": CommandSpec(
        "symbol", QUANTISED, "hold_chord", "Holds the band on a chord, such as `Dm7`; `none` releases it.",
        _NETWORKS, allowed_in_presets=True, coalesces=True),
    "sync": CommandSpec(
        "beat [bpm]", IMMEDIATE, "sync_to_host",
        "The host's position in quarter notes from 0. The clock follows it.", uses_timetag=True),
    "tap": CommandSpec("", IMMEDIATE, "tap_beat", "A beat for the clock to follow.", uses_timetag=True),
    "kick": CommandSpec(
        "strength", IMMEDIATE, "kick_clock", "Disturbs the clock's oscillator, which moves the notes.",
        allowed_in_presets=True),
    "listen": CommandSpec(
        "pitch velocity [channel]", IMMEDIATE, "receive_player_note",
        "A note that you play; velocity 0 ends it. Channel 10 is drum pads.", uses_timetag=True),
    "sustain": CommandSpec(
        "down", IMMEDIATE, "receive_player_pedal", "Your sustain pedal: 1 is down and 0 is up.",
        uses_timetag=True),
    "reward": CommandSpec(
        "", QUANTISED, "reward_phrase", "Strengthens what the last phrase used.",
        per_voice=True, allowed_in_presets=True),
    "punish": CommandSpec(
        "", QUANTISED, "punish_phrase", "Weakens what the last phrase used.",
        per_voice=True, allowed_in_presets=True),
    "forget": CommandSpec(
        "", QUANTISED, "forget_phrase", "Undoes what the last phrase taught the network.",
        per_voice=True, allowed_in_presets=True),
    "junction": CommandSpec(
        "network from to [level]", QUANTISED, "set_junction",
        "Cuts (0) or boosts (up to 1) a junction of `pitch` (notes) or `rhythm` (24ths of a beat). "
        "With no level, queries it.",
        _NETWORKS, per_voice=True, allowed_in_presets=True,
        query=CommandSpec("network from to", QUERY, "get_junction", "Answered by `/junction`.")),
    "junction/restore": CommandSpec(
        "network from to", QUANTISED, "restore_junction", "Undoes the cut or boost of a junction.",
        _NETWORKS, per_voice=True),
    "weight": CommandSpec(
        "node node weight", QUANTISED, "set_coupling_weight",
        "Couples the second oscillator node to the first.",
        _NETWORKS, allowed_in_presets=True, get_required_model=lambda node: PULSE_MODEL),
    "save": CommandSpec(
        "name...", BACKGROUND, "SaveJob", "Stores the whole state in the data directory.", writes_file=True),
    "recall": CommandSpec("name...", BACKGROUND, "RecallJob", "Restores a saved state.", _ALL),
    "capture": CommandSpec(
        "[name...]", BACKGROUND, "CaptureJob",
        "Writes the last ten minutes as MIDI; `/done` has the path.", writes_file=True),
    "matrix": CommandSpec(
        "[network]", QUERY, "stream_matrix", "Answered by `/odds`, `/edits` and a `/matrix` for each row.",
        per_voice=True),
    "health": CommandSpec("", QUERY, "get_health", "Answered by `/health`."),
    "values": CommandSpec(
        "", QUERY, "stream_values",
        "Answered by a `/value` for every control and playing voice, then `/done`."),
    "describe": CommandSpec(
        "", QUERY, "stream_controls", "Answered by a `/control` for every control, then `/done`."),
    "status": CommandSpec("", QUERY, "stream_status", "Answered by `/status` lines, then `/done`."),
}

SET_CONTROL = CommandSpec(
    "[value]", QUANTISED, "set_control", "Sets a control.", StateScope.CONTROLS, coalesces=True,
    query=CommandSpec("", QUERY, "get_control", "Answered by `/value`."))

CONTROL_COMMANDS = dict.fromkeys(CONTROLS, SET_CONTROL) | {
    "quantise": replace(SET_CONTROL, scheduling=IMMEDIATE),
    "lookahead": replace(SET_CONTROL, scheduling=IMMEDIATE),
    "input": replace(SET_CONTROL, scheduling=IMMEDIATE),
    "model": replace(SET_CONTROL, selects_model=True, get_required_model=str),
    "role": replace(SET_CONTROL, selects_model=True, get_required_model=ROLE_MODELS.get),
    "voices": replace(
        SET_CONTROL, get_required_model=lambda count: ROLE_MODELS["bass"] if count == AUTO else None),
    "clocked_by": replace(
        SET_CONTROL, selects_model=True, get_required_model=lambda node: PULSE_MODEL if node else None),
    "tuning": replace(SET_CONTROL, scheduling=BACKGROUND, handler="TuningJob"),
    "random_seed": replace(SET_CONTROL, scheduling=BACKGROUND, handler="RandomSeedJob", scope=_NETWORKS),
}
"""The row for the address of each control. The control table has its range and help text."""

ARGUMENT_TYPES: dict[str, tuple[type, float, float] | type] = {
    "voice": (int, 1, MAX_VOICES), "node": (int, 1, MAX_VOICES), "port": (int, 0, 65535),
    "notes": (int, 0, MAX_AGE_NOTES), "pitch": (int, 0, 127), "velocity": (int, 0, 127),
    "channel": (int, 0, 9999), "down": (int, 0, 1),
    "from": (int, 0, 9999), "to": (int, 0, 9999), "level": (float, 0, 1), "weight": (float, -1, 1),
    "strength": (float, -1, 1), "beat": (float, -64, 1e7),
    "bpm": (float, CONTROLS["tempo"].low, CONTROLS["tempo"].high),
    "path": object, "symbol": str, "network": str, "name": object, "note": object, "option": object,
}
"""For each argument name: (numeric type, minimum, maximum), `str`, or `object` for a string or a number."""
# fmt: on
