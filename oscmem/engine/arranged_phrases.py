"""The arrangement's effect on a phrase: its section, its intensity, a rest for the melody, and a fill."""

from oscmem.controls.model_registry import MELODY_ROLE, PERCUSSION_ROLES
from oscmem.engine.memory import StyleMemory
from oscmem.engine.settings import Settings, get_model_name
from oscmem.models.base import Contour, StepContext
from oscmem.models.form.arrangement import STEP_BARS, Arrangement
from oscmem.music import Metre, Phrase
from oscmem.music.phrase import BREAK, INTRO

_MIN_FILL_RISE = 0.3
"""A larger rise in intensity is led into by a fill."""


def find_contour(memory: StyleMemory, settings: Settings, metre: Metre) -> Contour | None:
    """Return the contour of the first pitched accompanying voice. Without one, a piece is not arranged."""
    for index, controls in enumerate(settings.voices[: settings.shared["voices"]]):
        if controls["arrange"] and controls["role"] not in (MELODY_ROLE, *PERCUSSION_ROLES):
            context = StepContext(index, metre=metre, controls=controls, ensemble_controls=settings.voices)
            return memory.models[get_model_name(controls)].get_contour(context)
    return None


def arrange_phrase(phrase: Phrase, arrangement: Arrangement, bars: range) -> Phrase:
    """Return `phrase`, which covers `bars` of the arrangement, with the properties of its first step."""
    step, next_step = (arrangement.get_step(bar // STEP_BARS) for bar in (bars.start, bars.stop))
    if step.name in (INTRO, BREAK) and (len(bars) > STEP_BARS or phrase.final):
        step = arrangement.get_step(bars.start // STEP_BARS + 1)  # An intro or a break is never longer.
    is_rising = next_step.intensity - step.intensity > (0 if next_step.name != step.name else _MIN_FILL_RISE)
    return phrase._replace(
        section=step.name or phrase.section,
        opens_section=phrase.opens_section and not step.name,
        intensity=step.intensity,
        melody_rests=step.name == INTRO or (step.name == BREAK and arrangement.contour.break_keeps_time),
        has_fill=is_rising or (next_step.name == BREAK != step.name),
    )
