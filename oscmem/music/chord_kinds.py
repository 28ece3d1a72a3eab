"""Chords as MusicXML describes them: a root, a `<kind>`, `<degree>` changes and a bass note."""

from collections.abc import Iterable
from typing import NamedTuple

from oscmem.music.chord import Chord
from oscmem.music.chord_quality import (
    DEGREE_SEMITONES,
    Degrees,
    format_quality,
    get_degree_number,
    normalise_degree,
    parse_quality,
)

KIND_QUALITIES = {
    "major": "", "minor": "m", "dominant": "7", "major-seventh": "maj7", "minor-seventh": "m7",
    "diminished": "dim", "diminished-seventh": "dim7", "half-diminished": "m7b5", "augmented": "aug",
    "augmented-seventh": "7#5", "major-minor": "mMaj7", "major-sixth": "6", "minor-sixth": "m6",
    "dominant-ninth": "9", "major-ninth": "maj9", "minor-ninth": "m9",
    "dominant-11th": "11", "major-11th": "maj11", "minor-11th": "m11",
    "dominant-13th": "13", "major-13th": "maj13", "minor-13th": "m13",
    "suspended-second": "sus2", "suspended-fourth": "sus4", "power": "5",
    "Neapolitan": "", "Italian": "7no5", "French": "7b5", "German": "7", "Tristan": "m7b5",
}  # fmt: skip
_NONSTANDARD_KINDS = {
    "dominant-seventh": "7", "minor-major": "mMaj7", "augmented-ninth": "9#5", "suspended": "sus4",
    "half-diminished-seventh": "m7b5", "suspended-fourth-seventh": "7sus4", "maj69": "69",
}  # fmt: skip


class DegreeChange(NamedTuple):
    operation: str
    """`add`, `alter` or `subtract`."""
    number: int
    alteration: int = 0
    """Semitones from the degree of a dominant chord if added; otherwise from the chord's own degree."""


def _get_alteration(degree: str) -> int:
    return degree.count("#") - degree.count("b")


def _apply_change(degrees: Degrees, change: DegreeChange) -> Degrees:
    number = str(change.number)
    if number not in DEGREE_SEMITONES or number == "1":
        return degrees
    present = {name for name in degrees if get_degree_number(name) == number}
    if change.operation == "subtract":
        return degrees - present
    alteration = change.alteration
    if change.operation == "alter" and len(present) == 1 and _get_alteration(*present) * alteration < 0:
        alteration += _get_alteration(*present)
    elif number == "7":
        alteration = 0 if alteration > 0 else -1  # Programs write a minor seventh as 0 or as -1.
    degree = normalise_degree("b" * (alteration < 0) + "#" * (alteration > 0) + number)
    # Programs also write an altered fifth or ninth as an addition. A second alteration joins the first.
    is_replacement = number in ("3", "7") or not alteration
    return degrees - (present if is_replacement and change.operation == "alter" else {number}) | {degree}


def build_chord(
    root: int, kind: str, changes: Iterable[DegreeChange] = (), bass: int | None = None
) -> Chord | None:
    """Return the chord, or None if `kind` is unknown. `root` and `bass` are semitones above any C.

    `kind` is a MusicXML kind or a chord suffix such as `m7`.
    """
    quality = KIND_QUALITIES.get(kind, _NONSTANDARD_KINDS.get(kind, kind))
    degrees = parse_quality(quality)
    if degrees is None:
        return None
    for change in changes:
        degrees = _apply_change(degrees, change)
    return Chord(root % 12, format_quality(degrees), 0 if bass is None else (bass - root) % 12)


def _list_changes(base: Degrees, degrees: Degrees) -> list[DegreeChange]:
    surplus = {get_degree_number(name): name for name in base - degrees}
    changes = []
    for degree in (name for name in DEGREE_SEMITONES if name in degrees - base):
        number, alteration = get_degree_number(degree), _get_alteration(degree)
        if replaced := surplus.pop(number, None):
            changes.append(DegreeChange("alter", int(number), alteration - _get_alteration(replaced)))
        else:
            changes.append(DegreeChange("add", int(number), alteration + (number == "7")))
    return changes + [DegreeChange("subtract", number) for number in sorted(map(int, surplus))]


def describe_chord(chord: Chord) -> tuple[str, list[DegreeChange]]:
    """Return the MusicXML kind that needs the fewest changes to give `chord`, and those changes."""
    candidates = (
        (kind, _list_changes(Chord(0, quality).degrees, chord.degrees))
        for kind, quality in KIND_QUALITIES.items()
        if kind.islower()
    )
    return min(candidates, key=lambda candidate: len(candidate[1]))
