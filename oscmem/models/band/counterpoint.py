"""A voice's pitches against the other voices': no parallel fifths or octaves, and no semitone clashes."""

from collections.abc import Sequence
from typing import NamedTuple

from oscmem.controls.model_registry import MELODY_ROLE
from oscmem.models.band.chord_scale import CHORD_TONE, IS_PASSING, ChordScale
from oscmem.models.band.song import PatternNote, SongPart
from oscmem.models.band.voicing import VoicingContext, fit_into_range, list_candidates
from oscmem.models.base import StepContext
from oscmem.music.metre import BEAT_TOLERANCE

# The costs of a counter-line's candidate notes, in semitones of distance. They encode common practice.
_LEAP_COST, _DOUBLING_COST, _PARALLEL_COST, _CLASH_COST = 0.5, 2.5, 15.0, 5.0
_MISSING_TONE_COST = 5.0
_CLASH_INTERVALS = (1, 13)
"""A minor second and a minor ninth."""
_MELODY_REACH = 5
"""The melody's note on the next strong beat is expected within this many semitones of its latest one."""


class OtherLine(NamedTuple):
    """Another voice's pitch now, and its pitch at this voice's previous onset."""

    pitch: int
    previous_pitch: int


def _is_parallel(pitch: int, previous_pitch: int, other: OtherLine) -> bool:
    interval = abs(other.pitch - pitch) % 12
    return (
        interval in (0, 7)
        and (pitch - previous_pitch) % 12 != 0
        and abs(other.previous_pitch - previous_pitch) % 12 == interval
    )


def _find_missing_tone(scale: ChordScale, others: Sequence[OtherLine]) -> int | None:
    """Return the pitch class of the chord's third, or else of its fifth, if none of `others` has it."""
    sounding = {other.pitch % 12 for other in others}
    tones = ((scale.root + scale.degrees[degree]) % 12 for degree in (2, 4))
    return next((tone for tone in tones if tone not in sounding), None)


def voice_counter_note(
    note: PatternNote, part: SongPart, voicing: VoicingContext, others: Sequence[OtherLine]
) -> int:
    """Return the pitch nearest to the learned one that completes the chord and avoids parallel motion."""
    scale, learned = voicing.scale, note.pitch + (voicing.key_shift - note.key_shift + 6) % 12 - 6
    may_pass = note.function != CHORD_TONE and (note.flags & IS_PASSING > 0 or not voicing.is_strict)
    previous = voicing.previous_pitch if voicing.previous_pitch >= 0 else learned
    best_pitch = fit_into_range(learned + (scale.root - learned) % 12, voicing.low, voicing.high)
    best_cost, completes_triad = 99.0, (voicing.is_strict or part.is_in_counterpoint) and not may_pass
    missing_tone = _find_missing_tone(scale, others) if completes_triad else None
    for pitch in list_candidates(learned, voicing, may_pass):
        cost = abs(pitch - learned) + _LEAP_COST * abs(pitch - previous)
        cost += _MISSING_TONE_COST * (missing_tone not in (None, pitch % 12))
        if cost >= best_cost:
            continue
        for other in others:
            interval = abs(other.pitch - pitch) % 12
            cost += _DOUBLING_COST * (interval == 0) + _CLASH_COST * (interval == 1 and not may_pass)
            cost += _PARALLEL_COST * _is_parallel(pitch, previous, other)
        if cost < best_cost:
            best_pitch, best_cost = pitch, cost
    return best_pitch


def avoid_parallel_bass(pitch: int, voicing: VoicingContext, others: Sequence[OtherLine]) -> int:
    """Return `pitch`, or the chord's third if `pitch` is its root and moves in parallel with another line."""
    scale, previous = voicing.scale, voicing.previous_pitch
    if previous < 0 or pitch % 12 != scale.root:
        return pitch
    if not any(_is_parallel(pitch, previous, other) for other in others):
        return pitch
    third = previous + (scale.root + scale.degrees[2] - previous + 6) % 12 - 6
    return fit_into_range(third, voicing.low, voicing.high)


def avoid_melody_clashes(
    pitches: list[int], length: float, voicing: VoicingContext, context: StepContext
) -> list[int]:
    """Lower by a tone each pitch that is a semitone under a chord tone which the melody has or may take.

    This turns a major seventh into a sixth, and a ninth under a minor third into the root. If `length` beats
    cross a strong beat, the melody's note there is unknown, so any within `_MELODY_REACH` counts.
    """
    scale = voicing.scale
    lowerable = scale.under_chord_tones - scale.tones if voicing.is_strict else scale.under_chord_tones
    indices = [index for index, pitch in enumerate(pitches) if (pitch - scale.root) % 12 in lowerable]
    if not indices or (melody_pitch := find_melody_pitch(context)) is None:
        return pitches
    half_bar = context.metre.bar_beats / 2
    crosses_strong_beat = (context.beat - context.bar_start) % half_bar + length > half_bar + BEAT_TOLERANCE
    reach = _MELODY_REACH if crosses_strong_beat else 0
    for index in indices:
        pitch = pitches[index]
        if pitch - 2 >= voicing.low and any(
            abs(pitch + each - melody_pitch) <= reach for each in _CLASH_INTERVALS
        ):
            pitches[index] = pitch - 2
    return pitches


def find_melody_pitch(context: StepContext) -> int | None:
    """Return the highest of the latest pitches of the first melody voice that has any."""
    for controls, pitches in zip(context.ensemble_controls, context.latest_pitches, strict=True):
        if pitches and controls["role"] == MELODY_ROLE:
            return pitches[-1]
    return None
