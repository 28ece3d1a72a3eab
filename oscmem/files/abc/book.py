"""Division of an ABC tune book into the lines of each tune."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FIELD = re.compile(r"([A-Za-z+]):(?![|:])\s*(.*)")
_COMMENT = re.compile(r"(?<!\\)%.*")
_PROSE = re.compile(r"[^|\[\"!+]*[i-t][^|\[\"!+]*")  # The letters i to t do not occur in plain music code.
_QUOTED_OR_BRACKETED = re.compile(r'"[^"]*"|![^!]*!|\+[^+\s]*\+|\[[A-Za-z]:[^\]]*\]')
_WORD = re.compile(r"\b(?=[a-z]{2})[a-z]*[i-t][a-z]*\b")
_INHERITED_FIELDS = ("M", "L", "I", "U")
_MAX_INHERITED_LINES = 16


class AbcLine(NamedTuple):
    number: int
    """In the file, from 1."""
    field: str
    """The field's letter, or empty for music code. A `%%` directive is an `I` field."""
    text: str


def split_tunes(text: str) -> Iterator[list[AbcLine]]:
    """Yield each tune's lines, preceded by those of the file header. Comments and prose are omitted."""
    file_header: list[AbcLine] = []
    lines: list[AbcLine] = []
    in_header = in_body = after_blank_line = False
    for number, raw_line in _iter_lines_outside_text_blocks(text):
        after_blank_line |= not raw_line
        line = _COMMENT.sub("", "I:" + raw_line[2:] if raw_line.startswith("%%") else raw_line).strip()
        if not line:
            continue
        letter, value = match.groups() if (match := _FIELD.match(line)) else ("", line)
        if letter == "X" or (letter == "T" and in_body and after_blank_line):
            if in_body or in_header:
                yield file_header + _remove_header_text(lines)
            else:
                file_header = [entry for entry in lines if entry.field in _INHERITED_FIELDS][
                    -_MAX_INHERITED_LINES:
                ]
            lines, in_body, in_header = [], False, True
        if not letter and _is_prose(line, expects_music=in_body and not after_blank_line):
            continue
        if letter or in_header or in_body:
            lines.append(AbcLine(number, letter, value))
            in_body |= letter in ("K", "")
            after_blank_line = False
    if in_body or in_header:
        yield file_header + _remove_header_text(lines)


def _iter_lines_outside_text_blocks(text: str) -> Iterator[tuple[int, str]]:
    """Yield stripped lines with their numbers. A text block that is not closed ends at the next tune."""
    in_block = False
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip().lstrip("\ufeff")
        if line.startswith(("%%begintext", "%%endtext", "X:")):
            in_block = line.startswith("%%begintext")
        if not in_block:
            yield number, line


def _remove_header_text(lines: list[AbcLine]) -> list[AbcLine]:
    """Music starts after the first `K:` field; any earlier line that is not a field continues a remark."""
    key_index = next((index for index, line in enumerate(lines) if line.field == "K"), 0)
    return [line for line in lines[:key_index] if line.field] + lines[key_index:]


def _is_prose(line: str, expects_music: bool) -> bool:
    """Where music is not expected, only a line with a bar line and at most one word counts as music."""
    if expects_music:
        return bool(_PROSE.fullmatch(line[:200]))
    return "|" not in line or len(_WORD.findall(_QUOTED_OR_BRACKETED.sub("", line[:200]))) > 1
