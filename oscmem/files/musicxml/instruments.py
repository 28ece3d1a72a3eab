"""MusicXML's `<score-part>` element: a part's name and its MIDI settings."""

from contextlib import suppress
from typing import NamedTuple
from xml.etree.ElementTree import Element

from oscmem.files.musicxml.document import read_number
from oscmem.files.staff import Staff
from oscmem.music.midi_channels import DRUM_CHANNEL
from oscmem.music.score import DEFAULT_VOLUME


class PartDeclaration(NamedTuple):
    staff: Staff
    """Without bars."""
    drum_numbers: dict[str | None, int]
    """General MIDI numbers, by instrument id."""


def parse_declaration(score_part: Element) -> PartDeclaration:
    """MusicXML counts programs and drum numbers from 1. The first `<midi-instrument>` gives the sound."""
    instruments = score_part.findall("midi-instrument")
    drum_numbers = {
        instrument.get("id"): round(number) - 1
        for instrument in instruments
        if (number := _read_setting(instrument, "midi-unpitched", 1, 128))
    }
    first = next(iter(instruments), Element("midi-instrument"))
    program, volume = _read_setting(first, "midi-program", 1, 128), _read_setting(first, "volume", 0, 100)
    degrees = _read_setting(first, "pan", -180, 180) or 0.0
    if abs(degrees) > 90:  # Behind the listener.
        degrees = (180 if degrees > 0 else -180) - degrees
    name = score_part.findtext("part-name", "").strip() or score_part.findtext("*/instrument-name", "")
    staff = Staff(
        name=" ".join(name.split()),
        is_drums=_read_setting(first, "midi-channel", 1, 16) == DRUM_CHANNEL + 1,
        program=round(program) - 1 if program else None,
        volume=DEFAULT_VOLUME if volume is None else volume / 100,
        pan=degrees / 90,
    )
    return PartDeclaration(staff, drum_numbers)


def _read_setting(instrument: Element, tag: str, minimum: int, maximum: int) -> float | None:
    """Return None if the value is absent, not a number or out of range."""
    with suppress(ValueError):
        if minimum <= (value := read_number(instrument, tag, minimum - 1)) <= maximum:
            return value
    return None
