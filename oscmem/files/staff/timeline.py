"""The time axis of a group of staves: playing order, bar lines, and maps of metre, key and tempo."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from oscmem.files import limits
from oscmem.files.staff.bars import TOLERANCE_BEATS, Bar
from oscmem.files.staff.repeats import compute_playing_order
from oscmem.music import Metre
from oscmem.music.score import BeatMap, KeySignature, round_beats
from oscmem.storage.state import Array


class StaffTimeline(NamedTuple):
    """Beat 0 is a bar line, so a pickup starts later."""

    bars: list[Bar]
    """In written order."""
    order: list[int]
    """Indices into `bars`, in playing order."""
    starts: list[float]
    """The beat of each item of `order`."""
    metre: Metre | None
    """The one with the most beats."""
    padded_count: int
    """The number of rests inserted to keep complete bars on bar lines."""

    @property
    def end(self) -> float:
        return self.starts[-1] + self.bars[self.order[-1]].beats

    def build_metre_map(self) -> BeatMap[Metre]:
        """A metre that changes at a pickup takes effect at the following bar line."""
        if self.metre is None:
            return ()
        bars = [self.bars[index] for index in self.order]
        changes = [(0.0, bars[0].metre or self.metre)]
        for position, bar in enumerate(bars):
            if (metre := bar.metre or self.metre) != changes[-1][1]:
                following = bars[position + 1 : position + 2]
                is_pickup = bar.beats < metre.bar_beats - TOLERANCE_BEATS
                if not (is_pickup and following and following[0].metre == bar.metre):
                    changes.append((round(self.starts[position], 6), metre))
        return tuple(changes)

    def compute_bar_onsets(self, metre_map: BeatMap[Metre], end: float) -> Array:
        """Return the bar lines before `end`. A bar that a repeat sign divides counts as one."""
        if not metre_map:
            return round_beats(np.array(self.starts)) if len(self.bars) > 1 else np.empty(0)
        stops = [*(beat for beat, _ in metre_map[1:]), end]
        runs = [
            np.arange(start, stop - TOLERANCE_BEATS, metre.bar_beats)
            for (start, metre), stop in zip(metre_map, stops, strict=True)
        ]
        return round_beats(np.concatenate(runs))

    def build_key_signature_map(self) -> BeatMap[KeySignature]:
        signatures = (self.bars[index].key_signature for index in self.order)
        return _build_map(zip(self.starts, signatures, strict=True))

    def build_tempo_map(self) -> BeatMap[float]:
        """After a repeat or a jump, the tempo is the one that is written for the destination."""
        tempo = None
        changes_by_bar = []
        for bar in self.bars:
            changes: list[tuple[float, float | None]] = [(0.0, tempo)]
            if bar.marks:
                marks = sorted(bar.marks, key=attrgetter("offset"))
                changes += [
                    (min(offset, bar.beats), value) for offset, kind, value in marks if kind == "tempo"
                ]
                tempo = changes[-1][1]
            changes_by_bar.append(changes)
        if tempo is None:
            return ()
        limits.check_limit(
            sum(len(changes_by_bar[index]) - 1 for index in self.order), limits.MAX_TUNE_NOTES, "tempo marks"
        )
        tempos = {
            start + offset: value
            for start, index in zip(self.starts, self.order, strict=True)
            for offset, value in changes_by_bar[index]
        }
        return _build_map(tempos.items())


def build_timeline(bars: list[Bar], part_order: str) -> StaffTimeline:
    """`bars` is not empty."""
    order = compute_playing_order(bars, part_order)
    played = [bars[index] for index in order]
    starts = list(accumulate((bar.beats for bar in played), initial=0.0))
    limits.check_limit(starts.pop(), limits.MAX_TUNE_BEATS, "beats in a tune")
    metres = _build_map(zip(starts, (bar.metre or "free" for bar in played), strict=True))
    prevailing = find_prevailing_value(metres, starts[-1] + played[-1].beats)
    metre = prevailing if isinstance(prevailing, Metre) else _infer_metre(played)
    rests = _compute_rests(played, starts, metre) if metre and len(played) > 1 else {}
    if rests:
        delays = accumulate(rests.get(position, 0.0) for position in range(len(starts)))
        starts = [start + delay for start, delay in zip(starts, delays, strict=True)]
    return StaffTimeline(bars, order, starts, metre, len(rests.keys() - {0}))


def find_prevailing_value[T](beat_map: BeatMap[T], end: float) -> T | None:
    """Return the value that lasts longest before `end`."""
    durations: Counter[T] = Counter()
    for (start, value), stop in zip(beat_map, [*(beat for beat, _ in beat_map[1:]), end], strict=False):
        durations[value] += round((stop - start) * 48)
    return max(durations, key=durations.__getitem__, default=None)


def _build_map[T](values: Iterable[tuple[float, T | None]]) -> BeatMap[T]:
    """Keep the values that differ from their predecessors. The first applies from beat 0."""
    changes: list[tuple[float, T]] = []
    previous = None
    for beat, value in values:
        if value is not None and value != previous:
            changes.append((round(beat, 6) if changes else 0.0, previous := value))
    return tuple(changes)


def _infer_metre(bars: list[Bar]) -> Metre | None:
    """Return the metre of the commonest bar length, for music without a time signature."""
    if len(bars) < 2:
        return None
    eighths = Counter(round(bar.beats * 2) for bar in reversed(bars)).most_common(1)[0][0]
    if not 3 <= eighths <= 16:
        return None
    return Metre(eighths, 8) if eighths % 2 else Metre(eighths // 2, 4)


def _compute_rests(bars: list[Bar], starts: list[float], metre: Metre) -> dict[int, float]:
    """Return, by index, the beats of rest to insert before bars so that complete bars start on bar lines.

    Consecutive short bars usually sum to a whole bar: the end of one strain and the pickup to the next. If
    they do not, the last of several is treated as a pickup, and a single one as missing its final rest.
    """
    nominal_beats = [(bar.metre or metre).bar_beats for bar in bars]
    complete = [
        index for index, bar in enumerate(bars) if abs(bar.beats - nominal_beats[index]) < TOLERANCE_BEATS
    ]
    if not complete or 3 * len(complete) < len(bars) - 2:  # The bar lines do not follow the time signature.
        return {}
    rests = {}
    for previous, current in zip([-1, *complete], complete, strict=False):
        if current == previous + 1:
            continue
        bar_beats, last_beats = nominal_beats[previous + 1], bars[current - 1].beats
        missing_beats = (starts[previous + 1] - starts[current]) % bar_beats
        if TOLERANCE_BEATS < missing_beats < bar_beats - TOLERANCE_BEATS:
            is_pickup = last_beats < bar_beats and (current - previous > 2 or last_beats < bar_beats / 2)
            rests[0 if previous < 0 else current - is_pickup] = missing_beats
    return rests
