"""The expression stage: a note's velocity and sounding duration.

These functions run for every note, so they clamp with comparisons: `min` and `max` cost five times as much.
"""

from functools import lru_cache

from oscmem.controls.model_registry import MELODY_ROLE
from oscmem.engine.clock.groove import get_groove_delay
from oscmem.models import StepContext, StepNote
from oscmem.models.base import NEUTRAL_STRESS
from oscmem.music import Metre

METRIC_ACCENT_DEPTH = 0.45
"""The difference in gain between the weakest and the strongest beat when `accent` is 1."""
SURGE_ACCENT_DEPTH = 0.6
"""The gain that a voltage surge of 1 adds."""
INTENSITY_DEPTH = 0.5
"""The difference in the melody's gain between the quietest and the fullest section."""
MIN_DURATION_SECONDS = 0.01


@lru_cache(maxsize=1024)
def get_metric_stress(metre: Metre, beats_from_bar_line: float) -> float:
    """Return the stress, from 0 to 1, of a position counted from any bar line."""
    return metre.get_stress(beats_from_bar_line % metre.bar_beats)


def compute_gain(stress: float, context: StepContext) -> float:
    """Return the factor on the velocities of a step, from its `stress`, the surge and the section."""
    controls = context.controls
    gain = (
        1
        + METRIC_ACCENT_DEPTH * controls["accent"] * (stress - NEUTRAL_STRESS)
        + SURGE_ACCENT_DEPTH * abs(context.surge)
    )
    if (intensity := context.phrase.intensity) is not None and controls["role"] == MELODY_ROLE:
        gain *= 1 + INTENSITY_DEPTH * (intensity - 0.5)  # The band's dynamics are in its learned patterns.
    return gain


def apply_expression(note: StepNote, length: float, gain: float, context: StepContext) -> tuple[int, float]:
    """Return the velocity (1 to 127) and the duration in seconds of `note`, written `length` beats long."""
    controls = context.controls
    velocity = round(controls["velocity"] * note.velocity_factor * gain) or 1
    if groove := controls["groove"]:
        start, metre = context.beat, context.metre
        end = start + length + get_groove_delay((start + length) % 1, groove, metre)
        length = end - (start + get_groove_delay(start % 1, groove, metre))
    seconds = length * 60 / context.tempo * controls["articulation"] * note.articulation
    return (
        velocity if velocity < 127 else 127,
        seconds if seconds > MIN_DURATION_SECONDS else MIN_DURATION_SECONDS,
    )
