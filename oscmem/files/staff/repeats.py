"""Expansion of repeats, numbered endings, jumps and ABC part orders into playing order."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.files.staff.bars import Bar
from oscmem.files.staff.jumps import check_bar_count, follow_jumps, locate_signs

_MIN_BAR_LIMIT = 512
"""Any tune may expand to this many bars, however short it is."""


@dataclass
class _RepeatSection:
    body: list[int] = field(default_factory=list)
    """Bar indices."""
    endings: list[tuple[frozenset[int], list[int]]] = field(default_factory=list)
    """The pass numbers and the bar indices of each ending."""
    repeat_count: int = 1


def parse_passes(text: str) -> frozenset[int]:
    """Return the pass numbers of an ending such as `1,3` or `1-3`. There is no pass 0."""
    if len(text) > 40 or re.search(r"\d{3}", text):
        raise OscmemError(f"ending {text[:20]} is out of range; number endings from 1 to 99")
    ranges = [[int(number) for number in item.split("-")] for item in re.findall(r"\d+(?:-\d+)*", text)]
    return frozenset(number for bounds in ranges for number in range(max(1, min(bounds)), max(bounds) + 1))


def compute_playing_order(bars: list[Bar], part_order: str) -> list[int]:
    """Return indices into `bars`. If all parts of `part_order` exist, it applies instead of D.C. and D.S."""
    max_bars = max(len(bars), _MIN_BAR_LIMIT, min(limits.MAX_TUNE_BARS, limits.MAX_REPEAT_FACTOR * len(bars)))
    if order := _follow_part_order(bars, part_order, max_bars):
        return order
    sections = _split_sections(bars, range(len(bars)))
    order = _expand_sections(sections, max_bars)
    signs = locate_signs(bars)
    if not signs:
        return order
    exit_bars = {bar_line - 1 for bar_line in signs["fine"] + signs["tocoda"]}
    last_pass = []
    for section in sections:
        endings = [ending for _, ending in section.endings] or [[]]
        with_exit = [ending for ending in endings if not exit_bars.isdisjoint(ending)]
        last_pass += section.body + (with_exit or endings)[-1]
    return follow_jumps(order, last_pass, signs, max_bars)


def _follow_part_order(bars: list[Bar], part_order: str, max_bars: int) -> list[int]:
    """Return an empty list unless `part_order` is an order whose parts all exist."""
    if not (labels := _expand_part_order(part_order)):
        return []
    parts: dict[str, list[int]] = {"": []}
    label = ""
    for index, bar in enumerate(bars):
        label = bar.part_label or label
        parts.setdefault(label, []).append(index)
    if not set(labels) <= set(parts):
        return []
    orders = {label: _expand_sections(_split_sections(bars, part), max_bars) for label, part in parts.items()}
    check_bar_count(sum(len(orders[label]) for label in labels), max_bars)
    return [index for label in ["", *labels] for index in orders[label]]


def _expand_part_order(text: str) -> str:
    """Expand `A(BC)2` to `ABCBC`. Return an empty string if `text` is a remark and not an order."""
    if not re.fullmatch(r"[A-Z\d(). ]+", text):
        return ""
    stack = [""]
    for symbol, count in re.findall(r"([A-Z()])\s*(\d{0,9})", text):
        if symbol == "(":
            stack.append("")
        elif symbol != ")" or len(stack) > 1:
            labels = stack.pop() if symbol == ")" else symbol
            check_bar_count(len(stack[-1]) + len(labels) * int(count or 1), _MIN_BAR_LIMIT)
            stack[-1] += labels * int(count or 1)
    return stack[0]


def _expand_sections(sections: list[_RepeatSection], max_bars: int) -> list[int]:
    order: list[int] = []
    for section in sections:
        endings = {number: bars for passes, bars in reversed(section.endings) for number in passes}
        pass_count = max([section.repeat_count, *endings])
        check_bar_count(len(order) + pass_count * len(section.body), max_bars)
        check_bar_count(pass_count, max_bars)
        for pass_number in range(1, pass_count + 1):
            order += section.body + endings.get(pass_number, [])
            check_bar_count(len(order), max_bars)
    return order


def _split_sections(bars: list[Bar], indices: Iterable[int]) -> list[_RepeatSection]:
    """A repeat starts at its opening sign or, without one, at the last double bar, repeat end or part."""
    sections = [_RepeatSection()]
    has_opening_sign = follows_repeat_end = False
    for index in indices:
        bar, section = bars[index], sections[-1]
        if bar.ending_passes and not (
            bar.starts_repeat or (follows_repeat_end and min(bar.ending_passes) == 1)
        ):
            section.endings.append((bar.ending_passes, []))
        elif bar.starts_repeat or follows_repeat_end or _is_section_over(section, bar, has_opening_sign):
            sections.append(section := _RepeatSection())
            has_opening_sign = bar.starts_repeat
        (section.endings[-1][1] if section.endings else section.body).append(index)
        if follows_repeat_end := bar.repeat_count > 0:
            section.repeat_count = max(section.repeat_count, bar.repeat_count)
    for section in sections:
        _correct_ending_numbers(section)
    return sections


def _correct_ending_numbers(section: _RepeatSection) -> None:
    """Number the endings by position if two of them have the same numbers, which would silence one."""
    if len({passes for passes, _ in section.endings}) < len(section.endings) < 100:
        section.endings = [(frozenset([number]), bars) for number, (_, bars) in enumerate(section.endings, 1)]


def _is_section_over(section: _RepeatSection, next_bar: Bar, has_opening_sign: bool) -> bool:
    in_later_ending = len(section.endings) > 1
    if next_bar.follows_double_bar or next_bar.part_label:
        return in_later_ending or not has_opening_sign
    # The end of the last ending need not be marked; it is then as long as the first.
    is_complete = in_later_ending and len(section.endings[-1][1]) >= len(section.endings[0][1])
    return is_complete and not next_bar.continues_ending
