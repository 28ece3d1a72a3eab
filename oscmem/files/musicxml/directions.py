"""Dynamics, tempo, pedal and jumps in MusicXML: the `<direction>` and `<sound>` elements."""

import re
from xml.etree.ElementTree import Element

from oscmem.files.musicxml.document import read_attribute
from oscmem.files.staff import Mark
from oscmem.files.staff.expression import DEFAULT_VELOCITY, parse_dynamic
from oscmem.files.staff.jumps import CLOSING_SIGNS, parse_sign

_MAX_TEMPO = 1000
_UNIT_BEATS = {"whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}
_WEDGE_DIRECTIONS = {"crescendo": 1, "diminuendo": -1, "stop": 0}
_PEDAL_STATES = {"start": 1, "change": 1, "resume": 1, "stop": 0}
_SIGNS = (*CLOSING_SIGNS, "segno", "coda")


def parse_direction(direction: Element, offset: float) -> list[Mark]:
    """Return the marks in `direction` or any other element. Those of a `<sound>` replace the printed ones."""
    played = [mark for sound in direction.iter("sound") for mark in _parse_sound(sound, offset)]
    replaced_kinds = {mark.kind for mark in played}
    if not replaced_kinds.isdisjoint(_SIGNS):
        replaced_kinds.update(_SIGNS)
    printed = [mark for element in direction.iter() for mark in _parse_printed_element(element, offset)]
    if any(mark.kind in CLOSING_SIGNS for mark in printed):  # The symbol in "D.S. al 𝄌" is not a destination.
        replaced_kinds.update(("segno", "coda"))
    if any(mark.kind == "sforzando" for mark in printed):  # Its `<sound>` is the level of one note only.
        return printed
    return [mark for mark in printed if mark.kind not in replaced_kinds] + played


def _parse_sound(sound: Element, offset: float) -> list[Mark]:
    marks = [Mark(offset, sign) for sign in _SIGNS if sound.get(sign, "no") != "no"]
    if 0 < (tempo := read_attribute(sound, "tempo") or 0) < _MAX_TEMPO:
        marks.append(Mark(offset, "tempo", tempo))
    if velocity := read_velocity(sound):
        marks.append(Mark(offset, "velocity", velocity))
    if (pedal := sound.get("damper-pedal")) is not None:
        marks.append(
            Mark(offset, "pedal", pedal == "yes" or (read_attribute(sound, "damper-pedal") or 0) >= 50)
        )
    return marks


def read_velocity(element: Element) -> float:
    """Return the velocity of the `dynamics` attribute, a percentage, or 0 if there is none."""
    if "dynamics" not in element.attrib:
        return 0.0
    return min(127.0, max(0.0, (read_attribute(element, "dynamics") or 0) * DEFAULT_VELOCITY / 100))


def _parse_printed_element(element: Element, offset: float) -> list[Mark]:
    match element.tag:
        case "dynamics":
            return [mark for child in element for mark in parse_dynamic(child.tag, offset)]
        case "wedge" if (kind := element.get("type", "")) in _WEDGE_DIRECTIONS:
            return [Mark(offset, "hairpin", _WEDGE_DIRECTIONS[kind])]
        case "pedal" if (kind := element.get("type", "")) in _PEDAL_STATES:
            return [Mark(offset, "pedal", _PEDAL_STATES[kind])]
        case "segno" | "coda":
            return [Mark(offset, element.tag)]
        case "words" if sign := parse_sign(element.text or ""):
            return [Mark(offset, sign)]
        case "words" if word := re.match(r"\s*(?:(cresc)|decresc|dim\.|dimin(?!ished))", element.text or ""):
            return [Mark(offset, "hairpin", 1 if word[1] else -1)]
        case "metronome" if rate := re.search(r"\d{1,3}(?:\.\d+)?", element.findtext("per-minute", "")):
            unit_beats = _UNIT_BEATS.get(element.findtext("beat-unit", "").strip(), 1)
            tempo = float(rate[0]) * unit_beats * (2 - 0.5 ** len(element.findall("beat-unit-dot")))
            return [Mark(offset, "tempo", tempo)] if 0 < tempo < _MAX_TEMPO else []
    return []
