"""Generates SuperCollider's tables of reply fields and drums, and its guide and reference pages."""

import re

from oscmem.controls import CONTROLS
from oscmem.osc.protocol import REPLIES
from tools.patch_generator.drum_kit import DrumSound, list_drum_sounds
from tools.patch_generator.features import FEATURES
from tools.patch_generator.tables import build_reference_tables, get_reply_fields

SETUP_EXAMPLE = """code::
s.boot;
o = OscMem.new.boot;
o.play.start;
::"""
EXTRA_EXAMPLES = {
    "sync": "o.follow(TempoClock.default).start; // sends sync from a TempoClock",
    "listen": "MIDIIn.connectAll;\n"
    "MIDIdef.noteOn(\\listen, { |velocity, pitch| o.send(\\listen, pitch, velocity) });\n"
    "MIDIdef.noteOff(\\release, { |velocity, pitch| o.send(\\listen, pitch, 0) });\n"
    "MIDIdef.cc(\\pedal, { |value| o.sustain(value >= 64) }, 64);\n"
    "o.listen; // one voice or instrument on the first audio input",
    "cues": "o.on(\\section, { |event| event[\\name].postln });",
    "oscillators": "o.subscribe(\\notes, \\state, \\signals); // each node's output, as a control signal\n"
    "o.on(\\signal, { |event| if(event[\\name] == \\node) { ~output = event[\\value] } });\n"
    "o.subscribe; // restores the default topics",
    "junction": "o.on(\\junction, { |event| event[\\conductance].postln });",
    "health": "o.on(\\health, { |event| event[\\state].postln });",
    "chord": "o.on(\\chord, { |event| event[\\pitch_classes].postln });",
}
"""sclang-specific code to append to a feature's examples, by feature name."""


def generate_files() -> dict[str, str]:
    return {
        "supercollider/Classes/OscMemReplies.sc": _format_replies_class(),
        "supercollider/Classes/OscMemKit.sc": _format_kit_class(),
        "supercollider/HelpSource/Guides/OscMem-Features.schelp": _format_guide(),
        "supercollider/HelpSource/Reference/OscMem-Messages.schelp": _format_reference(),
    }


def translate_message(message: str) -> str:
    """Return the sclang statement equivalent to a Pd or Max `message`."""
    name, *words = message.split()
    if name == "voice":
        voice, name, *words = words
        method, first_argument = (
            ("setVoice", f"{voice}, \\{name}") if name in CONTROLS else ("send", f"'voice/{voice}/{name}'")
        )
    else:
        method, first_argument = (
            "set" if name in CONTROLS else "send",
            f"'{name}'" if "/" in name else f"\\{name}",
        )
    arguments = [word if re.fullmatch(r"-?[\d.]+", word) else f'"{word}"' for word in words]
    return f"o.{method}({', '.join([first_argument, *arguments])});"


def _format_replies_class() -> str:
    rows = ",\n".join(f"\t\t\t{name}: #[{', '.join(get_reply_fields(name))}]" for name in REPLIES)
    return (
        "// The names of each reply's arguments. Generated from the server's table of messages.\n"
        f"OscMemReplies {{\n\t*fields {{\n\t\t^(\n{rows}\n\t\t)\n\t}}\n}}\n"
    )


def _format_kit_class() -> str:
    rows = ",\n".join(f"\t\t\t{list(sound)}" for sound in list_drum_sounds())
    return (
        "// The controls of the drum SynthDef for each General MIDI note number. Generated.\n"
        f"OscMemKit {{\n\t*controlNames {{ ^#[{', '.join(DrumSound._fields)}] }}\n\n"
        f"\t*sounds {{\n\t\t^#[\n{rows}\n\t\t]\n\t}}\n}}\n"
    )


def _format_header(title: str, summary: str) -> str:
    return (
        f"title:: {title}\nsummary:: {summary}\ncategories:: External Control>OSC\nrelated:: Classes/OscMem"
    )


def _format_guide() -> str:
    sections = [_format_header("OscMem features", "An example of each performance feature")]
    sections += ["section:: Start here", SETUP_EXAMPLE]
    for feature in FEATURES:
        lines = [
            f"{' '.join(map(translate_message, messages.split(',')))} // {description}"
            for messages, description in feature.examples.items()
        ]
        lines += [EXTRA_EXAMPLES[feature.name]] if feature.name in EXTRA_EXAMPLES else []
        sections += [f"section:: {feature.name.replace('-', ' ').capitalize()}", feature.text]
        sections.append("\n".join(["code::", *lines, "::"]))
    return "\n\n".join(sections) + "\n"


def _format_reference() -> str:
    sections = [_format_header("OscMem messages", "Every command, reply and control of the server")]
    sections.append(
        "section:: Use\n\nCommands go to link::Classes/OscMem#-send::, replies come to "
        "link::Classes/OscMem#-on::, and the rest are controls for link::Classes/OscMem#-set::."
    )
    for name, rows in build_reference_tables().items():
        table = [f"## code::{message}:: || {description}" for message, description in rows]
        sections += [f"section:: {name.capitalize()}", "\n".join(["table::", *table, "::"])]
    return "\n\n".join(sections) + "\n"
