"""The arrangement: an intensity for every four bars, with an intro, a break and a climax.

A song's contour is stretched over one cycle, which is a whole piece or, in endless play, `CYCLE_SECTIONS`
sections. The intro and the break keep their length of one step. The break is the last step of a section, so
that it leads into the next, and the climax is the most intense section after the first third.
"""

from functools import lru_cache
from itertools import batched
from statistics import fmean
from typing import NamedTuple

from oscmem.models.base import Contour
from oscmem.models.morph import GOLDEN_RATIO_CONJUGATE
from oscmem.music.phrase import BREAK, CLIMAX, INTRO

STEP_BARS = 4
CYCLE_SECTIONS = 8
MAX_CYCLE_STEPS = 32
"""A longer piece has several cycles."""
MIN_INTRO_STEPS, MIN_BREAK_STEPS = 6, 12
"""The shortest cycles that have room for each."""
_MIN_CLIMAX_INTENSITY = 0.75


class ArrangementStep(NamedTuple):
    intensity: float
    name: str = ""
    """Empty where the section has the form's letter."""


def _resample_intensities(values: tuple[float, ...], count: int, phase: float) -> list[ArrangementStep]:
    return [ArrangementStep(values[int((index + phase) * len(values) / count)]) for index in range(count)]


def _stretch_body(
    contour: Contour, step_count: int, section_steps: int, phase: float
) -> list[ArrangementStep]:
    """Return the steps after the intro. `step_count` includes the intro."""
    intensities, index = contour.intensities, contour.break_index
    before, after = intensities[1:index], intensities[index + 1 :]
    if step_count < MIN_BREAK_STEPS:
        return _resample_intensities(before + after, step_count - 1, phase)
    section_count = step_count // section_steps
    sections_before = int(section_count * (index + 0.5) / len(intensities) + 0.5 + phase)
    end_step = section_steps * min(section_count - 1, max(2, sections_before))
    return [
        *_resample_intensities(before, end_step - 2, phase),
        ArrangementStep(intensities[index], BREAK),
        *_resample_intensities(after, step_count - end_step, phase),
    ]


def _mark_climax(steps: list[ArrangementStep], section_steps: int) -> None:
    """Name the most intense section, and the intense ones next to it."""
    sections = list(batched(range(len(steps)), section_steps, strict=False))
    means = [
        0.0
        if any(steps[index].name for index in section)
        else fmean(steps[index].intensity for index in section)
        for section in sections
    ]
    earliest = len(sections) // 3
    peak = max(reversed(range(earliest, len(sections))), key=means.__getitem__)
    first = last = peak
    while first > earliest and means[first - 1] >= _MIN_CLIMAX_INTENSITY:
        first -= 1
    while last + 1 < len(sections) and means[last + 1] >= _MIN_CLIMAX_INTENSITY:
        last += 1
    for index in range(sections[first][0], sections[last][-1] + 1):
        steps[index] = ArrangementStep(max(_MIN_CLIMAX_INTENSITY, steps[index].intensity), CLIMAX)


@lru_cache(maxsize=8)
def plan_cycle(
    contour: Contour, step_count: int, section_steps: int, variant: int
) -> tuple[ArrangementStep, ...]:
    """Return `step_count` steps. Each `variant` samples the contour at other points."""
    if step_count < MIN_INTRO_STEPS:
        return (ArrangementStep(0.5),) * step_count
    body = _stretch_body(contour, step_count, section_steps, variant * GOLDEN_RATIO_CONJUGATE % 1)
    steps = [ArrangementStep(contour.intensities[0], INTRO), *body]
    _mark_climax(steps, section_steps)
    return tuple(steps)


class Arrangement(NamedTuple):
    contour: Contour
    section_steps: int
    piece_steps: int
    """0 in endless play."""
    random_seed: int

    def get_step(self, index: int) -> ArrangementStep:
        """Return the step at `index`, counted from the intro. A later cycle begins like the first verse."""
        step_count = CYCLE_SECTIONS * self.section_steps
        if self.piece_steps:
            cycle_count = -(-self.piece_steps // MAX_CYCLE_STEPS)
            step_count = -(-self.piece_steps // cycle_count)
            step_count += -step_count % self.section_steps if cycle_count > 1 else 0
        cycle, index = divmod(index, step_count)
        steps = plan_cycle(self.contour, step_count, self.section_steps, self.random_seed + cycle)
        return steps[1 if cycle and steps[index].name == INTRO else index]

    def find_step(self, name: str) -> int:
        """Return the index at which a cue for the section `name` resumes. A letter avoids named steps."""
        steps = list(map(self.get_step, range(CYCLE_SECTIONS * self.section_steps)))
        if name in (INTRO, BREAK, CLIMAX):
            return next(index for index, step in enumerate(steps) if step.name == name)
        starts = range(self.section_steps, len(steps), self.section_steps)
        plain = [
            index for index in starts if not any(step.name for step in steps[index:][: self.section_steps])
        ]
        return plain[min(len(plain) - 1, ord(name[0]) - ord("A"))]
