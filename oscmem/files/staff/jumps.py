"""D.C., D.S., coda and fine: their names, and their effect on the playing order."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import lru_cache

from oscmem.files import limits
from oscmem.files.staff.bars import TOLERANCE_BEATS, Bar

CLOSING_SIGNS = ("dacapo", "dalsegno", "tocoda", "fine")
"""These take effect at the end of their bar. Like "segno" and "coda", they are named as in MusicXML."""
_DESTINATION = r"(?:\ ?,?\ (?:al|e\ |con\ |senza|with|no\ |to\ ).*)?"
_SIGN_TEXT = re.compile(
    rf"""(?P<dacapo>(?:d\ ?c|da\ ?capo){_DESTINATION})
    | (?P<dalsegno>(?:d\ ?s|dal?\ ?segno){_DESTINATION})
    | (?P<tocoda>(?:to|da|al|alla)\ ?(?:coda|𝄌)\ ?𝄌?)
    | (?P<fine>fine) | (?P<segno>segno|𝄋) | (?P<coda>coda|𝄌)""",
    re.VERBOSE,
)


@lru_cache(maxsize=256)
def parse_sign(text: str) -> str | None:
    """Return the sign that text such as `D.S. al Coda` names, or None."""
    words = re.sub(r"[.():]|(?<=[CS])(?=al)", " ", text[:60]).lower().split()
    match = _SIGN_TEXT.fullmatch(" ".join(words))
    return match.lastgroup if match else None


def locate_signs(bars: list[Bar]) -> dict[str, list[int]]:
    """Return the sorted bar lines of each sign. Bar line `n` precedes `bars[n]`."""
    bar_lines = defaultdict(set)
    for index, bar in enumerate(bars):
        for offset, kind, _ in bar.marks:
            if kind in CLOSING_SIGNS:
                bar_lines[kind].add(index + 1)
            elif kind == "segno":
                bar_lines[kind].add(index + (offset > bar.beats / 2))
            elif kind == "coda":
                bar_lines[kind].add(index + (offset > TOLERANCE_BEATS))
    return defaultdict(list, {kind: sorted(lines) for kind, lines in bar_lines.items()})


def follow_jumps(
    order: list[int], last_pass: list[int], signs: dict[str, list[int]], max_bars: int
) -> list[int]:
    """Return `order`, the bar indices with repeats expanded, with each D.C. and D.S. taken once.

    After a jump the bars of `last_pass`, which has no repeats, are played up to the fine or the coda sign.
    Play then continues after the jump, where the coda is written, so that no written bar is lost.
    """
    last_positions = {bar_index: position for position, bar_index in enumerate(order)}
    targets = dict.fromkeys(signs["dacapo"], 0)
    for bar_line in signs["dalsegno"]:
        if segno_count := bisect_left(signs["segno"], bar_line):
            targets[bar_line] = signs["segno"][segno_count - 1]
    # Without "To Coda", the first of two coda signs marks the departure.
    exits = sorted({*signs["fine"], *(signs["tocoda"] or signs["coda"])})
    played: list[int] = []
    for position, bar_index in enumerate(order):
        played.append(bar_index)
        target = targets.get(bar_index + 1)
        if target is not None and last_positions[bar_index] == position:
            exit_index = bisect_right(exits, target)
            stop = min([bar_index + 1, *exits[exit_index : exit_index + 1]])
            played += last_pass[bisect_left(last_pass, target) : bisect_left(last_pass, stop)]
            check_bar_count(len(played), max_bars)
    return played


def check_bar_count(bar_count: int, max_bars: int) -> None:
    limits.check_limit(bar_count, max_bars, "bars in this tune, with its repeats")
