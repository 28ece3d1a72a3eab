"""Generators of OSC commands, OSC packets and presets."""

import struct

import yaml

from oscmem.controls import CONTROLS
from oscmem.osc import codec
from oscmem.osc.command_table import ARGUMENT_TYPES, COMMANDS
from oscmem.osc.protocol import ADDRESS_PREFIX
from oscmem.runtime import paths
from tools.fuzzer.music_files import generate_chord_symbol, generate_progression
from tools.fuzzer.mutations import (
    BOUNDARY_FLOATS,
    BOUNDARY_INTEGERS,
    mutate_bytes,
    mutate_sequence,
    mutate_text,
)

_WORDS = (
    *("pitch", "rhythm", "none", "auto", "folk", "gale", "one", "C4", "7/8", "1/16", "99/1", "F# dorian"),
    *("AABA", "19edo", "1edo", "1200ed2", "intro", "B", "", " ", "~", "\xe9" * 300),
)
_PRESET_TOKENS = (
    "&a ",
    "*a",
    "<<: ",
    "- ",
    ": ",
    "? ",
    "!!set ",
    "---\n",
    "null",
    '"\\0"',
    '"\\ud800"',
    "\n  ",
)
_MAX_AGE_NOTES = 300
"""A million notes are valid, but take longer than the time limit of an input."""


def _choose_any_value(rng):
    return rng.choice(rng.choice((BOUNDARY_INTEGERS, BOUNDARY_FLOATS, _WORDS, (True, False))))


def _choose_number(rng, low, high):
    return rng.choice((low, high, rng.uniform(low, high), rng.uniform(low, min(high, low + 100))))


def _choose_control_value(rng, control):
    if not isinstance(control.default, str):
        return _choose_number(rng, control.low, control.high)
    if control.name == "chords":
        return generate_progression(rng)
    if control.parse and rng.random() < 0.7:
        return mutate_text(rng, rng.choice((*control.choices, *_WORDS)))
    return rng.choice(control.choices or _WORDS)


def _choose_argument(rng, name):
    if isinstance(argument_type := ARGUMENT_TYPES[name], tuple):
        return _choose_number(rng, *argument_type[1:])
    return generate_chord_symbol(rng) if name == "symbol" else rng.choice(_WORDS[: rng.choice((2, None))])


def generate_command(rng):
    """Return an address without its prefix, and arguments. Most are valid, with values at their limits."""
    name, entry = rng.choice(list(rng.choice((CONTROLS, COMMANDS)).items()))
    if name in CONTROLS:
        args = [_choose_control_value(rng, entry)]
    else:
        args = [_choose_argument(rng, parameter.strip("[].")) for parameter in entry.usage.split()]
    if rng.random() < 0.2:
        args = mutate_sequence(rng, args, lambda: _choose_any_value(rng))
    if name == "age":
        args = [arg if isinstance(arg, str) else min(arg, _MAX_AGE_NOTES) for arg in args]
    voice = f"voice/{rng.choice((1, 2, 3, 16))}/" if entry.per_voice and rng.random() < 0.5 else ""
    return voice + name, args


def generate_packet(rng, depth=0):
    if depth < 3 and rng.random() < 0.3:
        elements = [generate_packet(rng, depth + 1) for _ in range(rng.randint(0, 3))]
        packet = codec.encode_bundle(elements, 1.0)
        packet = packet[:8] + struct.pack(">Q", rng.choice((0, 1, 2**32, 2**64 - 1))) + packet[16:]
    else:
        path, args = generate_command(rng)
        if rng.random() < 0.3:
            path = mutate_text(rng, path, ("*", "?", "[a-z]", "[!", "[]", "[!]", "{a,b}", "{}", "/")).replace(
                "\0", ""
            )
        packet = codec.encode_message(ADDRESS_PREFIX + path, args, codec.infer_type_tags(args, "d"))
    return mutate_bytes(rng, packet) if rng.random() < 0.4 else packet


def _generate_controls(rng, is_per_voice=False):
    controls = [control for control in CONTROLS.values() if control.per_voice or not is_per_voice]
    return {each.name: _choose_control_value(rng, each) for each in rng.sample(controls, rng.randint(0, 3))}


def _generate_change(rng, key):
    names = [name for name, spec in COMMANDS.items() if spec.allowed_in_presets]
    commands = [
        [name, *(_choose_argument(rng, word.strip("[].")) for word in COMMANDS[name].usage.split())]
        for name in rng.sample(names, rng.randint(0, 2))
    ]
    change = {"over": rng.choice((0, 1e-9, 1, 1e6)), "set": _generate_controls(rng), "commands": commands}
    return change | {key: rng.choice((1, 1.5, 2)) if key == "bar" else rng.random()}


def generate_preset(rng):
    """Return a bundled preset with changed text, or a new one with valid structure."""
    if rng.random() < 0.5:
        path = paths.PRESETS_DIRECTORY / f"{rng.choice(paths.list_preset_names())}.yaml"
        return mutate_text(rng, path.read_text("utf-8"), _PRESET_TOKENS)
    sections = {
        "seeds": [rng.choice(_WORDS + tuple(paths.list_style_names()) * 9)],
        "morph_seeds": ["blues"],
        "soundfont": mutate_text(rng, "a.sf2"),
        "voices": [_generate_controls(rng, is_per_voice=True) for _ in range(rng.randint(1, 4))],
        "cc": {rng.choice(BOUNDARY_INTEGERS[:8]): generate_command(rng)[0]},
        "schedule": [_generate_change(rng, "bar") for _ in range(rng.randint(1, 3))],
        "sections": {"B": _generate_change(rng, "intensity")},
        "commands": _generate_change(rng, "bar")["commands"],
    }
    return yaml.safe_dump(
        _generate_controls(rng) | dict(rng.sample(list(sections.items()), rng.randint(0, 3)))
    )
