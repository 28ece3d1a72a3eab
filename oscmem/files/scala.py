"""Scala's scale (`.scl`) and keyboard map (`.kbm`) files.

In both, a line that starts with `!` is a comment, and any text after a line's value is ignored.
"""

import math
import os
import re
from collections.abc import Callable
from itertools import dropwhile

from oscmem.errors import OscmemError
from oscmem.files.text import read_text
from oscmem.music.tuning import (
    MAX_CENTS,
    MAX_DEGREES,
    KeyboardMap,
    Tuning,
    build_pitch_table,
    parse_tuning_name,
)

MAX_BYTES = 2**20
_MAX_KEY = 1000
_END = r"(?![\d.,/]|[eE][+-]?\d|\s*/\s*[\d-])"
_INTEGER = re.compile(rf"[+-]?\d{{1,9}}{_END}")
_DECIMAL = re.compile(rf"[+-]?(?:\d{{1,9}}(?:\.\d*)?|\.\d+){_END}")
_RATIO = re.compile(rf"\+?(\d{{1,300}})(?:\s*/\s*(\d{{1,300}}))?{_END}")


class _LineReader:
    """Returns the values of a file in order. Errors name the line."""

    def __init__(self, path: str) -> None:
        lines = enumerate(map(str.strip, re.split(r"\r\n|\r|\n", read_text(path, MAX_BYTES))), 1)
        self.lines = [(number, line) for number, line in lines if not line.startswith("!")]
        self._path, self._index = path, 0

    @property
    def has_value(self) -> bool:
        while self._index < len(self.lines) and not self.lines[self._index][1]:
            self._index += 1
        return self._index < len(self.lines)

    def read_value[Value](self, expected: str, parse: Callable[[str], Value]) -> Value:
        """`parse` raises ValueError for a line that is not the `expected` value."""
        if not self.has_value:
            raise OscmemError(f"{self._path}: the file ends before {expected}")
        number, line = self.lines[self._index]
        self._index += 1
        try:
            return parse(line)
        except ValueError:
            raise OscmemError(
                f"{self._path}, line {number}: expected {expected}, not {line[:40]!r}"
            ) from None

    def read_integer(self, name: str, low: int, high: int) -> int:
        expected = f"{name} (an integer from {low} to {high})"
        return self.read_value(expected, lambda line: int(_parse_number(_INTEGER, line, low, high)))


def read_tuning(text: str, resolve_path: Callable[[str], str] = os.path.expanduser) -> Tuning:
    """Return the tuning that a value of the `tuning` control names. `resolve_path` locates its files."""
    scale_file, map_file, cents = parse_tuning_name(text)
    tuning = Tuning(
        read_scale(resolve_path(scale_file)) if scale_file else cents,
        read_keyboard_map(resolve_path(map_file)) if map_file else None,
    )
    try:
        build_pitch_table(tuning, 0)
    except OscmemError as error:
        raise OscmemError(f"{text}: {error}") from None
    return tuning


def read_scale(path: str) -> tuple[float, ...]:
    """Return the cents of each degree from 1."""
    reader = _LineReader(path)
    # The first line is the description, which may be empty. Blank lines before a text are not descriptions.
    lines = list(dropwhile(lambda line: not line[1], reader.lines))
    has_description = len(lines) == len(reader.lines) or not (
        lines and re.fullmatch(r"\d+\s*(!.*)?", lines[0][1])
    )
    reader.lines = lines[1:] if has_description else lines
    count = reader.read_integer("the number of degrees", 1, MAX_DEGREES)
    return tuple(
        reader.read_value(
            f"degree {degree} of {count} (cents such as 701.955, or a ratio such as 3/2)", _parse_cents
        )
        for degree in range(1, count + 1)
    )


def read_keyboard_map(path: str) -> KeyboardMap:
    reader = _LineReader(path)
    size = reader.read_integer("the size of the map", 0, MAX_DEGREES)
    first_key, last_key, middle_key, reference_key = (
        reader.read_integer(f"the {name} key", -_MAX_KEY, _MAX_KEY)
        for name in ("first", "last", "middle", "reference")
    )
    reference_hz = reader.read_value(
        "the reference frequency (in Hz, such as 440.0)",
        lambda line: _parse_number(_DECIMAL, line, 1e-3, 1e6),
    )
    octave_degree = reader.read_integer("the degree of the formal octave", 0, MAX_CENTS)
    degrees = tuple(  # Unmapped keys at the end may be left out.
        reader.read_value("a degree or x", _parse_degree) if reader.has_value else None for _ in range(size)
    )
    return KeyboardMap(first_key, last_key, middle_key, reference_key, reference_hz, octave_degree, degrees)


def _parse_number(pattern: re.Pattern[str], line: str, low: float, high: float) -> float:
    match = pattern.match(line)
    if not (match and low <= float(match[0]) <= high):
        raise ValueError(line)
    return float(match[0])


def _parse_degree(line: str) -> int | None:
    return None if line[0] in "xX" else int(_parse_number(_INTEGER, line, -MAX_CENTS, MAX_CENTS))


def _parse_cents(line: str) -> float:
    """A value with a decimal point is in cents. Any other is a ratio, so `2` is an octave."""
    if re.match(r"[+-]?\d*\.", line):
        return _parse_number(_DECIMAL, line, -MAX_CENTS, MAX_CENTS)
    match = _RATIO.match(line)
    if not match or line[match.end() :].startswith("\\"):
        raise ValueError(line)
    cents = 1200 * (math.log2(int(match[1])) - math.log2(int(match[2] or 1)))
    if abs(cents) > MAX_CENTS:
        raise ValueError(line)
    return cents
