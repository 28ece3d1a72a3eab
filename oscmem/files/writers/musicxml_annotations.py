"""The tempo marks and chord symbols above the first staff of a MusicXML score."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from oscmem.files.writers.rhythm import DIVISIONS
from oscmem.files.writers.timeline import Timeline, TimelineBar
from oscmem.files.writers.xml_elements import add_child, add_children
from oscmem.music.chord import NO_CHORD_SYMBOL, parse_chord_or_silence
from oscmem.music.chord_kinds import KIND_QUALITIES, describe_chord
from oscmem.music.pitch import split_note_name

_TEMPO_MARK_THRESHOLD = 0.04
"""The relative tempo change that gets a new metronome mark."""


def build_annotations(timeline: Timeline, bars: Sequence[TimelineBar]) -> list[tuple[int, Element]]:
    """Return the tempo marks and chord symbols with their positions in divisions, in descending order."""
    annotations = []
    marked_bpm = 0.0
    for bar in bars:
        bpm = timeline.get_mean_bpm(bar.start, bar.end)
        if abs(bpm - marked_bpm) > _TEMPO_MARK_THRESHOLD * marked_bpm:
            marked_bpm = bpm
            direction = Element("direction", placement="above")
            metronome = add_child(add_child(direction, "direction-type"), "metronome")
            add_children(metronome, {"beat-unit": "quarter", "per-minute": round(bpm)})
            add_child(direction, "sound", tempo=f"{bpm:.2f}")
            annotations.append((round(bar.start * DIVISIONS), direction))
    changes = {
        3 * round(position * DIVISIONS / 3): change
        for position, change in timeline.pair_with_positions(timeline.chords)
    }
    for position, change in changes.items():
        if change.pitch_classes or change.symbol == NO_CHORD_SYMBOL:
            annotations.append((position, _build_harmony(change.symbol)))
    return sorted(annotations, key=lambda annotation: annotation[0])[::-1]


def _add_note_name(harmony: Element, tag: str, text: str) -> None:
    """Add `<root>` or `<bass>` for the note name that starts `text`."""
    alteration = split_note_name(text)[0] - split_note_name(text[0])[0]
    fields = {f"{tag}-step": text[0]} | ({f"{tag}-alter": alteration} if alteration else {})
    add_children(add_child(harmony, tag), fields)


def _build_harmony(symbol: str) -> Element:
    harmony, chord = Element("harmony"), parse_chord_or_silence(symbol)
    if chord is None:
        add_child(add_child(harmony, "root"), "root-step", "C", text="")
        add_child(harmony, "kind", "none", text=symbol)
        return harmony
    kind, changes = describe_chord(chord)
    _add_note_name(harmony, "root", symbol)
    add_child(harmony, "kind", kind, text=KIND_QUALITIES[kind])
    if chord.bass_interval:
        _add_note_name(harmony, "bass", symbol.rpartition("/")[2])
    for operation, number, alteration in changes:
        fields = {"degree-value": number, "degree-alter": alteration, "degree-type": operation}
        add_children(add_child(harmony, "degree"), fields)
    return harmony


def add_annotations(
    measure: Element, annotations: list[tuple[int, Element]], start: int, length: int
) -> None:
    """Move the `annotations` before `start + length` into `measure`, ahead of the note at `start`."""
    while annotations and annotations[-1][0] < start + length:
        position, annotation = annotations.pop()
        if position > start:
            add_child(annotation, "offset", position - start)
        measure.append(annotation)
