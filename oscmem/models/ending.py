"""An ending for models that do not plan phrases: the tonic, held through the piece's last bar."""

import math

from oscmem.models.base import Step, StepContext, StepNote
from oscmem.music.pitch import fold_into_range

_TOLERANCE_BEATS = 1e-3


def get_beats_to_last_bar(context: StepContext) -> float:
    """Return the beats until the piece's last bar: 0 within it, and infinity outside the final phrase."""
    remaining_beats = context.phrase.end - context.beat
    if not context.phrase.final or remaining_beats < _TOLERANCE_BEATS:
        return math.inf
    beats = remaining_beats - context.metre.bar_beats
    return beats if beats > _TOLERANCE_BEATS else 0.0


def make_final_step(context: StepContext, previous_pitch: int) -> Step:
    """Return the tonic nearest to `previous_pitch`, lasting until the end of the phrase."""
    tonic = previous_pitch + (context.key.tonic - previous_pitch + 6) % 12 - 6
    note = StepNote(fold_into_range(tonic, context.low, context.high))
    return Step((note,), context.phrase.end - context.beat)
