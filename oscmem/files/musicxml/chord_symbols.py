"""MusicXML's `<harmony>` element."""

from xml.etree.ElementTree import Element

from oscmem.files.musicxml.document import read_number, read_semitones
from oscmem.music import Chord
from oscmem.music.chord_kinds import DegreeChange, build_chord


def parse_harmony(harmony: Element, transposition: int) -> list[Chord | None]:
    """Return the chord raised by `transposition` semitones, `[None]` for N.C., or `[]` if it is unknown."""
    kind_element, root, bass = harmony.find("kind"), harmony.find("root"), harmony.find("bass")
    kind = harmony.findtext("kind", "").strip()
    if kind == "none":
        return [None]
    if root is None or harmony.get("type") == "alternate":
        return []
    changes = [
        DegreeChange(
            degree.findtext("degree-type", "add").strip(),
            round(read_number(degree, "degree-value")),
            round(read_number(degree, "degree-alter")),
        )
        for degree in harmony.findall("degree")
    ]
    if kind == "other" and kind_element is not None:  # The printed suffix, or else the degrees, define it.
        kind = kind_element.get("text") or ("5" if changes else kind)
    bass_semitones = None if bass is None else read_semitones(bass, "bass-")
    chord = build_chord(read_semitones(root, "root-"), kind[:40], changes, bass_semitones)
    return [chord.transpose_by(transposition)] if chord else []
