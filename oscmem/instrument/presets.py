"""Presets: YAML files of seeds, controls and scheduled changes. Every error is reported with its line."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yaml import Node, SequenceNode

from oscmem.controls import CONTROLS, MAX_VOICES
from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.files.seeds import is_typed_seed, resolve_seed
from oscmem.files.text import read_text
from oscmem.instrument.yaml_nodes import (
    NodeWalker,
    compose_document,
    get_text,
    locate_errors,
    parse_number,
    translate_errors,
)
from oscmem.music.tuning import NO_TUNING, parse_tuning_name
from oscmem.osc.command_table import COMMANDS
from oscmem.osc.protocol import Command, parse_command
from oscmem.runtime import paths
from oscmem.storage.migration import Migrations, migrate_content


def _remove_default_low(root: Node) -> Node:
    """In version 1, `low: 48` for all voices was the same as no `low`, which leaves a bass its own range."""
    root.value = [
        (key_node, node)
        for name, key_node, node in NodeWalker().iterate_pairs(root)
        if not (name == "low" and re.fullmatch(r"48(\.0*)?", str(node.value).strip()))
    ]
    return root


PRESET_VERSION = 2
PRESET_MIGRATIONS: Migrations = {1: _remove_default_low}
"""Each converts the root node of a preset, so that errors still name the lines of the original file."""
MAX_BYTES = 2**20
PRESET_COMMANDS = sorted(name for name, spec in COMMANDS.items() if spec.allowed_in_presets)
_SECTION_NAMES = (
    "version",
    "description",
    "seeds",
    "morph_seeds",
    "cc",
    "commands",
    "schedule",
    "sections",
    "soundfont",
)
_MAX_CONTROLLER_NUMBER = 119
_MAX_BAR = _MAX_VERSION = 1e6
_NUMBER_RANGES = {"bar": (1, _MAX_BAR), "over": (0, _MAX_BAR), "intensity": (0, 1)}
_JUNCTION_WORD_COUNT = 5
MAX_SECTIONS = 64
_SECTION_NAME_PATTERN = re.compile(r"[\w.'+-]{1,32}")
_DEFAULT_INTENSITY = 0.5


@dataclass
class Preset:
    name: str
    description: str = ""
    seeds: list[str] = field(default_factory=list)
    morph_seeds: list[str] = field(default_factory=list)
    controls: list[Command] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    schedule: list[dict[str, Any]] = field(default_factory=list)
    """Changes with the keys `bar`, `over`, `set` and `commands`, sorted by bar."""
    sections: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By name, changes with the keys `intensity`, `over`, `set` and `commands`."""
    cc: dict[int, str] = field(default_factory=dict)
    """MIDI controller number to control path."""
    soundfont: Path | None = None
    """Read only when audio is played, so a preset loads on a machine that lacks the file."""
    path: Path | None = field(default=None, compare=False)


def resolve_preset(name: str | Path) -> Path:
    """Return the file that `name` refers to. A bundled preset's name wins over a file of the same name."""
    if isinstance(name, str) and name.lower() in paths.list_preset_names():
        return paths.PRESETS_DIRECTORY / f"{name.lower()}.yaml"
    if not any(character in str(name) for character in "./\\") and not os.path.isfile(name):
        raise make_unknown_name_error("preset", str(name), paths.list_preset_names())
    return Path(os.path.expanduser(name))


def load_preset(name: str | Path) -> Preset:
    path = resolve_preset(name)
    text = read_text(path, MAX_BYTES)
    preset = Preset(path.stem, path=path.absolute())
    with translate_errors(path):
        if root := compose_document(text):
            _PresetParser(path.parent).parse_sections(_migrate_root(root), preset)
    return preset


def _migrate_root(root: Node) -> Node:
    """Convert a preset to `PRESET_VERSION`. One without a `version` key is version 1."""
    version_node = next(
        (node for name, _, node in NodeWalker().iterate_pairs(root) if name == "version"), None
    )
    version = parse_number(version_node, 1, _MAX_VERSION) if version_node else 1.0
    with locate_errors(version_node or root):
        file_version = int(version) if version.is_integer() else version
        return migrate_content(root, "the preset", file_version, PRESET_VERSION, PRESET_MIGRATIONS)


class _PresetParser(NodeWalker):
    def __init__(self, directory: Path) -> None:
        super().__init__()
        self._directory = directory

    def parse_sections(self, root: Node, preset: Preset) -> None:
        """Fill `preset`. Per-voice controls go after the shared ones, whatever the order in the file."""
        voice_controls: list[Command] = []
        for name, key_node, node in self.iterate_pairs(root):
            if name == "description":
                preset.description = get_text(node)
            elif name == "seeds":
                preset.seeds = self._parse_seeds(node)
            elif name == "morph_seeds":
                preset.morph_seeds = self._parse_seeds(node)
            elif name == "soundfont":
                preset.soundfont = self._resolve_file(get_text(node))
            elif name == "cc":
                preset.cc = {
                    int(parse_number(number_node, 0, _MAX_CONTROLLER_NUMBER)): _parse_cc_target(target_node)
                    for _, number_node, target_node in self.iterate_pairs(node)
                }
            elif name == "commands":
                preset.commands = self._parse_commands(node)
            elif name == "schedule":
                changes = (self._parse_change(item, {"bar": 1.0}) for item in self.list_items(node))
                preset.schedule = sorted(changes, key=lambda change: change["bar"])
            elif name == "sections":
                preset.sections = self._parse_named_sections(node)
            elif name == "voices" and isinstance(node, SequenceNode):
                voice_controls += self._parse_voices(node)
            elif name != "version":
                command = self._parse_control(name, key_node, node, _SECTION_NAMES)
                (voice_controls if command.voice else preset.controls).append(command)
        preset.controls += voice_controls

    def _resolve_file(self, name: str) -> Path:
        """A relative path starts from the preset's directory, unless only the working directory has it."""
        candidates = [
            os.path.abspath(Path(base, os.path.expanduser(name))) for base in (self._directory, ".")
        ]
        return Path(next(filter(os.path.isfile, candidates), candidates[0]))

    def _parse_seeds(self, node: Node) -> list[str]:
        return [self._parse_seed(item) for item in self.list_items(node)]

    def _parse_seed(self, node: Node) -> str:
        """A relative path is tried from the preset's directory first, then from the working directory."""
        seed = get_text(node)
        if seed.lower() in paths.list_seed_names():
            return seed.lower()
        sibling_path = os.path.abspath(self._directory / os.path.expanduser(seed))
        with suppress(OscmemError):
            resolve_seed(sibling_path)
            return sibling_path
        with locate_errors(node):
            if not is_typed_seed(seed):
                resolve_seed(seed)
        return seed

    def _parse_control(
        self, path: str, key_node: Node, node: Node, other_keys: tuple[str, ...] = ()
    ) -> Command:
        """`other_keys` are also suggested for a misspelt name."""
        name = path.rpartition("/")[2]
        with locate_errors(key_node):
            if name not in CONTROLS:
                raise make_unknown_name_error("setting", name, [*CONTROLS, *other_keys])
        with locate_errors(node):
            is_word_list = isinstance(node, SequenceNode) and CONTROLS[name].parse
            text = " ".join(map(get_text, self.list_items(node))) if is_word_list else get_text(node)
            value = CONTROLS[name].parse_text(text)
            return parse_command(path, [self._resolve_tuning(str(value)) if name == "tuning" else value])

    def _resolve_tuning(self, text: str) -> str:
        """Return `text` with the absolute paths of its files."""
        if text == NO_TUNING:
            return text
        scale_file, map_file, _ = parse_tuning_name(text)
        division = "" if scale_file else text.removesuffix(map_file or "")
        return division + " ".join(str(self._resolve_file(name)) for name in (scale_file, map_file) if name)

    def _parse_voices(self, node: Node) -> list[Command]:
        voice_nodes = self.list_items(node)
        with locate_errors(node):
            if not 1 <= len(voice_nodes) <= MAX_VOICES:
                raise OscmemError(f"there can be 1 to {MAX_VOICES} voices")
        return [Command("voices", (len(voice_nodes),))] + [
            self._parse_control(f"voice/{number}/{name}", key_node, value_node)
            for number, voice_node in enumerate(voice_nodes, 1)
            for name, key_node, value_node in self.iterate_pairs(voice_node)
        ]

    def _parse_commands(self, node: Node) -> list[Command]:
        """Each item is a list, as `[weight, 1, 2, 0.2]`, or a line, as `weight 1 2 0.2`."""
        commands = []
        for item in self.list_items(node):
            words = [word for part in self.list_items(item) for word in get_text(part).split()] or [""]
            with locate_errors(item):
                if words[0].rpartition("/")[2] not in PRESET_COMMANDS:
                    raise make_unknown_name_error("preset command", words[0], PRESET_COMMANDS)
                commands.append(parse_command(words[0], [_parse_argument(word) for word in words[1:]]))
                if commands[-1].name == "junction" and len(words) < _JUNCTION_WORD_COUNT:
                    raise OscmemError("junction needs a level here, as in `junction pitch 60 62 1`")
        return commands

    def _parse_named_sections(self, node: Node) -> dict[str, dict[str, Any]]:
        sections: dict[str, dict[str, Any]] = {}
        for _, key_node, value_node in self.iterate_pairs(node):
            name = get_text(key_node)
            with locate_errors(key_node):
                if not _SECTION_NAME_PATTERN.fullmatch(name):
                    raise OscmemError(f"{name[:40]!r} is not a section name; use one word, such as verse-2")
                if len(sections) == MAX_SECTIONS:
                    raise OscmemError(f"a preset can name at most {MAX_SECTIONS} sections")
            sections[name] = self._parse_change(value_node, {"intensity": _DEFAULT_INTENSITY})
            with locate_errors(value_node):
                if any(command.name == "section" for command in sections[name]["commands"]):
                    raise OscmemError("a section cannot cue another section; use the schedule")
        return sections

    def _parse_change(self, node: Node, own_defaults: dict[str, float]) -> dict[str, Any]:
        """`own_defaults` has the key that only this kind of change takes: `bar` or `intensity`."""
        change: dict[str, Any] = {**own_defaults, "over": 0.0, "set": [], "commands": []}
        for name, key_node, value_node in self.iterate_pairs(node):
            if name in (*own_defaults, "over"):
                change[name] = parse_number(value_node, *_NUMBER_RANGES[name])
            elif name == "set":
                change[name] = [
                    self._parse_scheduled_control(*pair) for pair in self.iterate_pairs(value_node)
                ]
            elif name == "commands":
                change[name] = self._parse_commands(value_node)
            else:
                with locate_errors(key_node):
                    kind = "schedule key" if "bar" in change else "section key"
                    raise make_unknown_name_error(kind, name, change)
        return change

    def _parse_scheduled_control(self, path: str, key_node: Node, node: Node) -> Command:
        with locate_errors(key_node):
            if path == "random_seed":
                raise OscmemError("random_seed cannot be scheduled; set it at the top of the preset")
        return self._parse_control(path, key_node, node)


def _parse_cc_target(node: Node) -> str:
    with locate_errors(node):
        command = parse_command(get_text(node))
        if command.name not in CONTROLS:
            raise make_unknown_name_error("control", command.name, CONTROLS)
        if not CONTROLS[command.name].is_mappable:
            raise OscmemError(f"{command.name} is text, which a controller cannot set")
    return command.path


def _parse_argument(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word
