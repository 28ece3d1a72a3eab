"""A MusicXML 4.0 score: a staff for each voice, in notated rhythm, with chord symbols and tempo marks."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import NamedTuple
from xml.etree.ElementTree import Element, indent, tostring

from oscmem.events import Event
from oscmem.files.writers.musicxml_annotations import add_annotations, build_annotations
from oscmem.files.writers.notation import (
    InitialControls,
    format_voice_name,
    iter_note_instruments,
    spell_pitch,
)
from oscmem.files.writers.percussion import get_drum_notation
from oscmem.files.writers.rhythm import DIVISIONS, NOTE_TYPES, NotatedChord, RhythmQuantiser, UnquantisedNote
from oscmem.files.writers.timeline import Timeline, TimelineBar
from oscmem.files.writers.xml_elements import add_child, add_children
from oscmem.music import Key, Metre
from oscmem.music.instruments import INSTRUMENTS, InstrumentDefinition
from oscmem.music.midi_channels import get_midi_route
from oscmem.music.pitch import fold_into_range, get_signature_alteration
from oscmem.runtime.garbage_collection import pause_garbage_collection

_XML_HEADER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_NO_NEIGHBOUR = 96
"""A length that takes no beam, used before the first and after the last note of a group."""
_LOWEST_PITCH = 14
"""MusicXML has no octave below 0, so lower notes are transposed up by octaves."""


class _Staff(NamedTuple):
    """The pitched notes of a voice, or its drum notes."""

    identifier: str
    voice: int
    instrument: InstrumentDefinition
    notes: list[UnquantisedNote]


@pause_garbage_collection()
def write_musicxml(
    events: Sequence[Event], path: Path, *, key: Key, metre: Metre, voices: InitialControls
) -> None:
    timeline = Timeline(events, metre)
    staves = _build_staves(timeline, voices)
    ends = (
        max(source_note.end - 2, source_note.start + 1) for staff in staves for source_note in staff.notes
    )
    bars = timeline.build_bars(max(ends, default=0) / DIVISIONS)
    score = Element("score-partwise", version="4.0")
    add_child(add_child(add_child(score, "identification"), "encoding"), "software", "oscmem")
    part_list = add_child(score, "part-list")
    annotations = build_annotations(timeline, bars)
    kit_voices = {staff.voice for staff in staves} - {
        staff.voice for staff in staves if not staff.instrument.is_kit
    }
    for staff in staves:
        kits = kit_voices | {staff.voice} if staff.instrument.is_kit else kit_voices
        _add_score_part(part_list, staff, get_midi_route(staff.voice, kits.__contains__).channel)
        _add_measures(add_child(score, "part", id=f"P{staff.identifier}"), staff, bars, key, annotations)
        annotations = []
    indent(score, " ")
    path.write_text(_XML_HEADER + tostring(score, encoding="unicode"), encoding="utf-8")


def _build_staves(timeline: Timeline, voices: InitialControls) -> list[_Staff]:
    staves: dict[tuple[int, bool], _Staff] = {}
    starts = (timeline.get_notated_positions(timeline.notes) * DIVISIONS).tolist()
    for start, (note, instrument) in zip(starts, iter_note_instruments(timeline, voices), strict=True):
        is_kit = instrument.is_kit
        if (note.voice, is_kit) not in staves:
            staves[note.voice, is_kit] = _Staff(f"{note.voice}{'D' * is_kit}", note.voice, instrument, [])
        pitch = round(note.pitch) if is_kit else fold_into_range(round(note.pitch), _LOWEST_PITCH, 127)
        # A drum has no duration, so it is written up to the next beat, unless the next hit comes first.
        end = (round(start) // DIVISIONS + 1) * DIVISIONS if is_kit else start + note.length * DIVISIONS
        staves[note.voice, is_kit].notes.append(UnquantisedNote(start, end, pitch))
    return [staves[key] for key in sorted(staves)] or [_Staff("1", 1, INSTRUMENTS["piano"], [])]


def _add_score_part(part_list: Element, staff: _Staff, channel: int) -> None:
    part, instrument = add_child(part_list, "score-part", id=f"P{staff.identifier}"), staff.instrument
    name = format_voice_name(staff.voice, instrument)
    add_children(part, {"part-name": name, "part-abbreviation": staff.voice})
    midi = {"midi-channel": channel + 1, "midi-program": instrument.program + 1}
    sounds = {f"I{staff.identifier}": (instrument.name, midi)}
    if instrument.is_kit:
        sounds = {
            f"I{staff.identifier}-{number}": (
                get_drum_notation(number).name,
                midi | {"midi-unpitched": number + 1},
            )
            for number in sorted({note.pitch for note in staff.notes})
        }
    for identifier, (name, _) in sounds.items():
        add_child(add_child(part, "score-instrument", id=identifier), "instrument-name", name)
    for identifier, (_, fields) in sounds.items():
        add_children(add_child(part, "midi-instrument", id=identifier), fields)


def _add_measures(
    part: Element,
    staff: _Staff,
    bars: Sequence[TimelineBar],
    key: Key,
    annotations: list[tuple[int, Element]],
) -> None:
    for index, elements in enumerate(RhythmQuantiser(staff.notes, bars).build_bars()):
        measure = add_child(part, "measure", number=str(index + 1))
        if index == 0 or bars[index].metre != bars[index - 1].metre:
            _add_attributes(
                add_child(measure, "attributes"), bars[index].metre, key, None if index else staff
            )
        if not any(element.pitches for element in elements):
            length = sum(element.length for element in elements)
            add_annotations(measure, annotations, elements[0].start, length)
            rest = add_child(measure, "note")
            add_child(rest, "rest", measure="yes")
            add_children(rest, {"duration": length, "voice": 1})
            continue
        bar_alterations: dict[tuple[str, int], int] = {}
        for element, beam in zip(elements, _compute_beams(elements), strict=True):
            add_annotations(measure, annotations, element.start, element.length)
            _add_note_elements(measure, element, beam, staff, key.fifths, bar_alterations)
    add_child(add_child(measure, "barline", location="right"), "bar-style", "light-heavy")


def _add_attributes(attributes: Element, metre: Metre, key: Key, staff: _Staff | None) -> None:
    """Add the metre, and in the first bar, where `staff` is not None, the key and clef."""
    if staff:
        add_child(attributes, "divisions", DIVISIONS)
        signature = {"fifths": 0} if staff.instrument.is_kit else {"fifths": key.fifths, "mode": key.mode}
        add_children(add_child(attributes, "key"), signature)
    add_children(add_child(attributes, "time"), {"beats": metre.numerator, "beat-type": metre.denominator})
    if staff and staff.instrument.is_kit:
        add_child(add_child(attributes, "clef"), "sign", "percussion")
    elif staff:
        median_pitch = median([source_note.pitch for source_note in staff.notes] or [60])
        clef = add_children(
            add_child(attributes, "clef"),
            {"sign": "G", "line": 2} if median_pitch >= 60 else {"sign": "F", "line": 4},
        )
        if median_pitch < 44:
            add_child(clef, "clef-octave-change", -1)


def _get_beam_group(element: NotatedChord) -> tuple[tuple[int, int], bool]:
    return element.pulse, bool(element.pitches) and element.note_type[0] < DIVISIONS


def _compute_beams(elements: Sequence[NotatedChord]) -> list[list[str]]:
    """Return each element's beam types, primary beam first. Notes are beamed within a pulse."""
    beams: list[list[str]] = []
    for (_, is_beamable), run in groupby(elements, _get_beam_group):
        values = [element.note_type[0] for element in run]
        for before, value, after in zip(
            [_NO_NEIGHBOUR, *values], values, [*values[1:], _NO_NEIGHBOUR], strict=False
        ):
            levels = [level for level in (12, 6, 3) if is_beamable and len(values) > 1 and value <= level]
            hook = "forward hook" if before == _NO_NEIGHBOUR else "backward hook"
            beam_types = {(True, True): "continue", (True, False): "end", (False, True): "begin"}
            beams.append([beam_types.get((before <= level, after <= level), hook) for level in levels])
    return beams


def _add_note_elements(
    measure: Element,
    element: NotatedChord,
    beams: list[str],
    staff: _Staff,
    key_fifths: int,
    bar_alterations: dict[tuple[str, int], int],
) -> None:
    value, dotted = element.note_type
    ties = ["stop"] * element.is_tied_from_previous + ["start"] * element.is_tied_to_next
    for index in range(max(1, len(element.pitches))):
        note = add_child(measure, "note")
        if index:
            add_child(note, "chord")
        accidental = drum = None
        if element.pitches and staff.instrument.is_kit:
            drum = get_drum_notation(element.pitches[index])
            position = {"display-step": drum.position[0], "display-octave": drum.position[1]}
            add_children(add_child(note, "unpitched"), position)
        elif element.pitches:
            accidental = _add_pitch(
                note,
                element.pitches[index],
                key_fifths,
                None if element.is_tied_from_previous else bar_alterations,
            )
        else:
            add_child(note, "rest")
        add_child(note, "duration", element.length)
        note.extend([Element("tie", type=tie) for tie in ties])
        if drum:
            add_child(note, "instrument", id=f"I{staff.identifier}-{element.pitches[index]}")
        add_children(note, {"voice": 1, "type": NOTE_TYPES[value]} | ({"dot": None} if dotted else {}))
        if accidental:
            add_child(note, "accidental", accidental)
        if element.is_triplet:
            add_children(add_child(note, "time-modification"), {"actual-notes": 3, "normal-notes": 2})
        if drum:
            add_children(note, {"stem": "up", "notehead": drum.notehead})
        for level, beam in enumerate([] if index else beams, 1):
            add_child(note, "beam", beam, number=str(level))
        notations = [Element("tied", type=tie) for tie in ties]
        if element.is_triplet and not index:
            boundaries = zip(
                ("start", "stop"), (element.start, element.start + element.length), element.pulse, strict=True
            )
            notations += [
                Element("tuplet", type=kind) for kind, edge, pulse_edge in boundaries if edge == pulse_edge
            ]
        if notations:
            add_child(note, "notations").extend(notations)


def _add_pitch(
    note: Element, pitch: int, key_fifths: int, bar_alterations: dict[tuple[str, int], int] | None
) -> str | None:
    """Add `pitch` and return its accidental, if any. `bar_alterations` is None for a tied note."""
    letter, alter, octave = spell_pitch(pitch, key_fifths)
    add_children(add_child(note, "pitch"), {"step": letter, "alter": alter, "octave": octave})
    if (
        bar_alterations is None
        or bar_alterations.get((letter, octave), get_signature_alteration(letter, key_fifths)) == alter
    ):
        return None
    bar_alterations[letter, octave] = alter
    return _ACCIDENTALS[alter]
