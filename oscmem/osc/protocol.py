"""The reply table, and the parsing of commands against the command and control tables."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from oscmem.controls import CONTROLS, MAX_VOICES
from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.music.chord import normalise_chord_symbol
from oscmem.osc.command_table import ARGUMENT_TYPES, COMMANDS, CONTROL_COMMANDS, CommandSpec
from oscmem.storage.stored_types import declare_stored_class

ADDRESS_PREFIX = "/oscmem/"
DEFAULT_PORT = 7744
CLOCK_WRAP_MS = 60000
DEFAULT_TOPICS = ("notes", "beats", "tempo", "spikes", "state", "chords", "sections")
TOPICS = (*DEFAULT_TOPICS, "signals", "position", "player")


class ReplySpec(NamedTuple):
    usage: str
    """Each argument as `name:type_tag`."""
    help: str


# fmt: off
_TIME_ARGS = " wait_ms:f clock_ms:f"
REPLIES = {
    "note": ReplySpec("voice:i pitch:i velocity:i duration_ms:f" + _TIME_ARGS,
                      "Topic `notes`. While a `tuning` is set, pitch is a float, except for drums."),
    "beat": ReplySpec("bar:i beat:i" + _TIME_ARGS, "Topic `beats`. Both count from 1."),
    "tempo": ReplySpec("bpm:f" + _TIME_ARGS, "Topic `tempo`; on start, on subscribing and on change."),
    "spike": ReplySpec("voice:i network:s from:i to:i strength:f" + _TIME_ARGS,
                       "Topic `spikes`; network is `pitch`, `rhythm` or `clock`."),
    "chord": ReplySpec("symbol:s pitch_classes:s" + _TIME_ARGS, "Topic `chords`; as in `Dm`, `2 5 9`."),
    "section": ReplySpec("name:s bar:i" + _TIME_ARGS, "Topic `sections`: a section begins at this bar."),
    "signal": ReplySpec("name:s number:i value:f" + _TIME_ARGS,
                        "Topic `signals`: the clock's `pulse`, each oscillator `node`, "
                        "a circuit's `current`."),
    "position": ReplySpec("beat:f bar_start:f" + _TIME_ARGS,
                          "Topic `position`: each pulse, in quarter notes from 0."),
    "played": ReplySpec("pitch:i velocity:i channel:i" + _TIME_ARGS, "Topic `player`: each `/listen`."),
    "pedal": ReplySpec("down:i" + _TIME_ARGS, "Topic `player`: each `/sustain`."),
    "heard": ReplySpec("symbol:s pitch_classes:s" + _TIME_ARGS,
                       "Topic `player`: the chord that you are playing; `N.C.` once you have stopped."),
    "clock": ReplySpec("clock_ms:f", "A heartbeat, 50 times a second, to `ahead` subscribers."),
    "off": ReplySpec("", "Release everything and drop what is queued."),
    "value": ReplySpec("name:s value", "Topic `state`, and the answer to a query. Names are like "
                       "`voltage` and `voice/2/pan`."),
    "health": ReplySpec("state:s", "Topic `state`: `alive`, `dead`, `epileptic` or `resting`."),
    "done": ReplySpec("command:s text:s", "A background command is in effect, or a long answer is complete."),
    "error": ReplySpec("command:s text:s", "The cause and the remedy."),
    "pong": ReplySpec("version:s", "The answer to `/ping`."),
    "junction": ReplySpec("voice:i network:s from:i to:i conductance:f", "The answer to `/junction`."),
    "odds": ReplySpec("voice:i network:s labels:s odds:s", "The labels and the odds of each coming next, "
                      "as numbers between spaces."),
    "edits": ReplySpec("voice:i network:s sounding:s edits:s", "What each label sounds as after `key`, "
                       "`scale` and `transpose`, and `from to level` for each of the latest cuts and boosts, "
                       "as numbers between spaces."),
    "matrix": ReplySpec("voice:i network:s row:i conductances:s", "One row, counted from 0: two hex digits a "
                        "junction, the square root of its conductance from 00 to ff."),
    "control": ReplySpec("name:s type:s range:s default:s help:s", "The answer to `/describe`."),
    "status": ReplySpec("name:s value", "`running`, `preset`, `style`, `morph_style`, `key`, `metre`, `bar`, "
                        "`chord` and `heard` (the latest symbols of those messages), "
                        "`section`, `cue` (the section or ending that is cued), "
                        "`sections` (the names that `/section` takes, between spaces), `health`, `late`, "
                        "`input_level` (dB, with `--audio-in`), "
                        "`jobs`, `loading` and `pending` (the addresses that wait for a job, and for "
                        "`quantise`), `cc` (if the preset maps controllers, as `74=voltage`), "
                        "and a `client` for each subscriber."),
}
# fmt: on

TIMED_REPLIES = frozenset(name for name, spec in REPLIES.items() if spec.usage.endswith(_TIME_ARGS))
REPLY_TYPES = {
    name: "" if spec.usage.endswith(" value") else "".join(word[-1] for word in spec.usage.split())
    for name, spec in REPLIES.items()
}
"""OSC type tags; empty where they are inferred from the value."""

_BUTTON_PRESS_VALUES = {"": (1, 127), "[voice]": (127,)}
"""What a controller's button sends on a press, by the usage of the commands that it can trigger."""
_VOICE_PATH = re.compile(r"voice/(\d{1,9})/(.*)", re.DOTALL)


@declare_stored_class("command", {"name": "name", "args": "args", "voice": "voice"})
class Command(NamedTuple):
    """A validated message. For a control, one argument sets it and no argument queries it."""

    name: str
    args: tuple[Any, ...] = ()
    voice: int | None = None
    """Counted from 1; None is every voice."""

    @property
    def path(self) -> str:
        return f"voice/{self.voice}/{self.name}" if self.voice else self.name

    @property
    def spec(self) -> CommandSpec:
        """The command's row in the command table, or that row's query if the last argument is omitted."""
        spec = CONTROL_COMMANDS.get(self.name) or COMMANDS[self.name]
        return spec.query if spec.query and len(self.args) <= spec.usage.count(" ") else spec

    @property
    def required_models(self) -> set[str]:
        """The names of the models that must be loaded before the command can run."""
        get_model = self.spec.get_required_model
        return {model} if get_model and (model := get_model(self.args[0])) else set()


def parse_command(path: str, args: Sequence[Any] = ()) -> Command:
    """Validate `path` (an address without its prefix) and `args`. Numbers out of range are clamped."""
    name, voice = path, None
    if match := _VOICE_PATH.fullmatch(path):
        name, voice = match[2], int(match[1])
        if not 1 <= voice <= MAX_VOICES:
            raise OscmemError(f"voices count from 1 to {MAX_VOICES}")
    entry = CONTROLS.get(name) or COMMANDS.get(name)
    if entry is None:
        raise make_unknown_name_error("address", name, [*CONTROLS, *COMMANDS])
    if voice and not entry.per_voice:
        raise OscmemError(f"{name} is for the whole instrument; leave out voice/{voice}/")
    if isinstance(entry, CommandSpec):
        return Command(name, _parse_arguments(name, entry.usage, args), voice)
    if len(args) > 1:
        # Pd and Max split `key D minor` into words.
        if not entry.parse or not all(isinstance(arg, str) for arg in args):
            raise OscmemError(f"{name} takes one value, such as {entry.default}")
        args = [" ".join(args)]
    return Command(name, tuple(map(entry.coerce_value, args)), voice)


def is_button_command(path: str) -> bool:
    """Return whether a controller's button can trigger `path`. A button sends 0 on release."""
    spec = COMMANDS.get(path.rpartition("/")[2])
    return spec is not None and spec.usage in _BUTTON_PRESS_VALUES


def join_words(words: Sequence[str | float]) -> str:
    """Rebuild a name that Pd or Max has split at its spaces, with numeric words converted to numbers."""
    return " ".join(word if isinstance(word, str) else f"{word:.7g}" for word in words)


def _parse_arguments(command_name: str, usage: str, args: Sequence[Any]) -> tuple[Any, ...]:
    parameters = usage.split()
    required_count = sum(not parameter.startswith("[") for parameter in parameters)
    if len(args) == 1 and args[0] in _BUTTON_PRESS_VALUES.get(usage, ()):
        return ()
    if len(args) < required_count or (len(args) > len(parameters) and "..." not in usage):
        raise OscmemError(f"{command_name} takes {f'the arguments `{usage}`' if usage else 'no arguments'}")
    names = [parameter.strip("[].") for parameter in parameters]
    return tuple(
        _parse_argument(command_name, names[min(index, len(names) - 1)], arg)
        for index, arg in enumerate(args)
    )


def _parse_argument(command_name: str, argument_name: str, value: Any) -> Any:
    argument_type = ARGUMENT_TYPES[argument_name]
    is_number = isinstance(value, int | float) and value == value
    if isinstance(argument_type, tuple):
        if not is_number:
            raise OscmemError(f"{command_name}: {argument_name} must be a number, not {str(value)[:40]!r}")
        number_type, minimum, maximum = argument_type
        clamped = min(maximum, max(minimum, value))
        return round(clamped) if number_type is int else float(clamped)
    if argument_name == "symbol" and isinstance(value, str):
        return "none" if value.lower() in ("none", "auto") else normalise_chord_symbol(value)
    if isinstance(value, str) or (argument_type is object and is_number and math.isfinite(value)):
        return value
    raise OscmemError(f"{command_name}: {argument_name} cannot be {str(value)[:40]}")
