"""Conversion of dynamics, hairpins and articulations to velocities and played durations."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter, itemgetter

from oscmem.files.staff.bars import TOLERANCE_BEATS, Bar, Mark, NotatedNote

DEFAULT_VELOCITY = 90
"""Mezzo forte in ABC 2.1, and the velocity of which MusicXML's `dynamics` attribute is a percentage."""
_VELOCITIES = {"ppp": 30, "pp": 45, "p": 60, "mp": 75, "mf": 90, "f": 105, "ff": 120, "fff": 127}
"""From the section on decorations in ABC 2.1."""
_VELOCITIES |= {letter * count: _VELOCITIES[letter * 3] for letter in "pf" for count in (4, 5, 6)}
_SFORZANDOS = ("sf", "sfz", "sffz", "fz", "rf", "rfz")
_VELOCITIES_AFTER_SFORZANDO = {"fp": 60, "sfp": 60, "sfzp": 60, "sfpp": 45}
_LEVEL_STEP = 15
"""The velocity between adjacent dynamics; also that of an accent, and of a hairpin without a target."""
_MAX_TARGET_DISTANCE_BEATS = 4
"""A dynamic is a hairpin's target if it follows the hairpin's end by no more than this."""
_OPEN_HAIRPIN_BEATS = 8
_ACCENTS = {"accent": _LEVEL_STEP, "strong-accent": 25, "tenuto": 5, "ghost": -30}
_GATES = {"staccato": 0.5, "staccatissimo": 0.25, "spiccato": 0.25, "detached-legato": 0.75}
ARTICULATIONS = frozenset((*_ACCENTS, *_GATES))
"""MusicXML's names, and "ghost" for a ghost note."""

type _Segment = tuple[float, float, float]
"""A start beat, the velocity there, and its change per beat."""


def parse_dynamic(name: str, offset: float) -> list[Mark]:
    """Return the marks of a dynamic such as `mf` or `sfz`; none for any other `name`."""
    if name in _VELOCITIES:
        return [Mark(offset, "velocity", _VELOCITIES[name])]
    if name in _VELOCITIES_AFTER_SFORZANDO:
        return [Mark(offset, "velocity", _VELOCITIES_AFTER_SFORZANDO[name]), Mark(offset, "sforzando", 45)]
    return [Mark(offset, "sforzando", 25)] if name in _SFORZANDOS else []


def apply_articulations(notes: Iterable[NotatedNote], names: set[str]) -> None:
    """Set the `accent` and `gate` of `notes`. Tenuto with staccato is portato."""
    accent = sum(_ACCENTS.get(name, 0) for name in names)
    gate = min((_GATES.get(name, 1.0) for name in names), default=1.0)
    if "tenuto" in names and gate < 1:
        gate = _GATES["detached-legato"]
    for note in notes:
        note.accent, note.gate = accent, gate


def apply_dynamics(bars: list[Bar]) -> None:
    """Set `velocity` in the notes that have none. `bars` are in written order; repeats sound alike."""
    if not any(bar.marks for bar in bars):
        return
    starts = list(accumulate((bar.beats for bar in bars), initial=0.0))
    marks = [
        mark._replace(offset=round(start + mark.offset, 6))
        for start, bar in zip(starts, bars, strict=False)
        for mark in sorted(bar.marks, key=attrgetter("offset"))
    ]
    segments = _build_segments([mark for mark in marks if mark.kind in ("velocity", "hairpin")])
    segment_starts = [segment[0] for segment in segments]
    sforzandos = {mark.offset: mark.value for mark in marks if mark.kind == "sforzando"}
    for start, bar in zip(starts, bars, strict=False):
        for note in bar.notes:
            beat = round(start + note.offset, 6)
            segment_start, velocity, slope = segments[bisect_right(segment_starts, beat) - 1]
            note.velocity = note.velocity or velocity + slope * (beat - segment_start) + sforzandos.get(
                beat, 0
            )


def _build_segments(marks: list[Mark]) -> list[_Segment]:
    """Return the velocity as a piecewise linear function. The offsets of `marks` count from the first bar."""
    # At one position: the end of a hairpin, then a dynamic, then the start of the next hairpin.
    marks.sort(key=lambda mark: (mark.offset, 1 if mark.kind == "velocity" else 2 * abs(mark.value)))
    level = float(DEFAULT_VELOCITY)
    segments = [(0.0, level, 0.0)]
    for index, (beat, kind, value) in enumerate(marks):
        if kind == "velocity":
            level = value
            segments.append((beat, level, 0.0))
        elif value:
            following = marks[index + 1 : index + 3]
            end = following[0].offset if following else beat + _OPEN_HAIRPIN_BEATS
            target = min(127, max(_LEVEL_STEP, level + value * _LEVEL_STEP))
            for mark in following:
                is_near = mark.offset - end <= _MAX_TARGET_DISTANCE_BEATS
                if mark.kind == "velocity" and is_near and (mark.value - level) * value > 0:
                    target = mark.value
                if mark.value:
                    break
            segments += [
                (beat, level, (target - level) / max(end - beat, TOLERANCE_BEATS)),
                (end, target, 0.0),
            ]
            level = target
    return sorted(segments, key=itemgetter(0))
