"""The development of a call into an answer.

The call is cut into a head and a tail. Each is moved along the player's own scale, or inverted, by the
transformation that best fits the chords and the call's register; neither stays as it was. The tail may take
the head's rhythm or lose a note, and it closes on a chord tone. The weights are heuristic.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from oscmem.models.base import StepContext
from oscmem.models.memristor.guides import UniformSource
from oscmem.music import Key, Melody

_SHIFTS = (-4, -3, -2, -1, 0, 1, 2, 3, 4)
"""In steps of the scale."""
_MIN_SCALE_SIZE, _MAX_SCALE_STEP = 5, 3
"""The call's own pitch classes are the scale if they are this many, and no wider apart in semitones."""
_MAX_SCALE_SIZE = 7
_CHORD_WEIGHT, _ECHO_WEIGHT, _REGISTER_WEIGHT, _RANGE_WEIGHT = 3.0, 3.0, 2.0, 4.0
_TONIC_TRIAD_WEIGHT = 0.9
_MAX_RATED_NOTES = 12
"""A longer segment is sampled, which bounds the time on the timing thread."""
_LEAP_WEIGHT, _FREE_LEAP_SEMITONES = 0.25, 4
_SHIFT_WEIGHT, _INVERSION_COST = 0.08, 0.25
_HEAD_INVERSION_COST = 0.6
"""The head mostly keeps its contour, so that the answer is recognised."""
_RANDOM_WEIGHT = 0.9
_MIN_DIVIDED_NOTES = 4
_REPEAT_CHANCE, _OMISSION_CHANCE = 0.35, 0.5


class AnswerNote(NamedTuple):
    onset: float
    """Beats from the start of the answer."""
    duration: float
    pitch: int


def develop_call(call: Melody, context: StepContext, draw: UniformSource) -> list[AnswerNote]:
    """Return an answer that starts at the context's beat and is no longer than `call`."""
    notes = [
        *map(AnswerNote, call.onsets.tolist(), call.durations.tolist(), call.pitches.tolist(), strict=True)
    ]
    pitches = {note.pitch for note in notes}
    octaves = min(
        range(-10, 11), key=lambda count: (_count_outside(pitches, 12 * count, context), abs(count))
    )
    notes = [note._replace(pitch=note.pitch + 12 * octaves) for note in notes]
    scale = _find_scale(notes, context.key)
    head, tail = _divide_call(notes, context.metre.pulse_beats, draw)
    answer = _transform_segment(head, notes, scale, context, draw, None)
    if tail:
        answer += _transform_segment(tail, notes, scale, context, draw, answer[-1].pitch)
    if len(answer) > 1:
        answer[-1] = answer[-1]._replace(pitch=_choose_final_pitch(answer, scale, context))
    return answer


def _count_outside(pitches: Iterable[int], semitones: int, context: StepContext) -> int:
    return sum(not context.low <= pitch + semitones <= context.high for pitch in pitches)


def _find_scale(notes: Sequence[AnswerNote], key: Key) -> list[int]:
    """Return the pitches of the call's scale if it shows one, or else of the nearest key that contains it."""
    counts = Counter(note.pitch % 12 for note in notes)
    classes = sorted(counts)
    steps = [
        (later - earlier) % 12 for earlier, later in zip(classes, classes[1:] + classes[:1], strict=True)
    ]
    if not (_MIN_SCALE_SIZE <= len(classes) <= _MAX_SCALE_SIZE and max(steps) <= _MAX_SCALE_STEP):
        scales = [key.transpose_by(7 * fifths).pitch_classes for fifths in sorted(range(-5, 7), key=abs)]
        classes = list(max(scales, key=lambda scale: sum(counts[each] for each in scale)))
    return [pitch for pitch in range(128) if pitch % 12 in classes]


def _divide_call(
    notes: list[AnswerNote], pulse_beats: float, draw: UniformSource
) -> tuple[list[AnswerNote], list[AnswerNote]]:
    """Return the head and the tail, whose rhythm may be varied. They meet at the pulse nearest the middle."""
    if len(notes) < _MIN_DIVIDED_NOTES:
        return notes, []
    last = notes[-1]
    middle = max(1, round((last.onset + last.duration) / 2 / pulse_beats)) * pulse_beats
    head, tail = (
        [note for note in notes if note.onset < middle],
        [note for note in notes if note.onset >= middle],
    )
    if not head or len(tail) < 2:
        return notes[: len(notes) // 2], notes[len(notes) // 2 :]
    if draw() < _REPEAT_CHANCE:
        repeat = [note._replace(onset=note.onset + middle) for note in head]
        tail = [*(note for note in repeat if note.onset + note.duration <= last.onset), last]
    elif len(tail) > 3 and draw() < _OMISSION_CHANCE:
        index = max(range(1, len(tail) - 1), key=lambda at: (tail[at].onset % pulse_beats > 0, at))
        omitted, before = tail.pop(index), tail[index - 1]
        tail[index - 1] = before._replace(duration=omitted.onset + omitted.duration - before.onset)
    return head, tail


def _get_chord_tones(context: StepContext, onset: float) -> tuple[int, ...]:
    """Return the pitch classes of the chord at `onset`, or of the tonic triad if there is no chord."""
    chord = context.phrase.get_chord_at(context.beat + onset) or context.chord
    return chord.pitch_classes if chord else context.key.pitch_classes[:5:2]


def _transform_segment(
    segment: list[AnswerNote],
    call: Sequence[AnswerNote],
    scale: list[int],
    context: StepContext,
    draw: UniformSource,
    previous_pitch: int | None,
) -> list[AnswerNote]:
    """Return `segment` shifted or inverted in `scale`. `previous_pitch` is None for the head."""
    degrees = [bisect_left(scale, note.pitch) for note in segment]
    axis = min(degrees) + max(degrees)
    inversion = [axis - degree for degree in degrees]
    inversion_cost = _HEAD_INVERSION_COST if previous_pitch is None else _INVERSION_COST
    stride = -(-len(segment) // _MAX_RATED_NOTES)
    rate_pitches = _create_rating(segment[::stride], call, context, previous_pitch)

    def get_pitches(contour: list[int], shift: int) -> list[int]:
        return [scale[min(len(scale) - 1, max(0, degree + shift))] for degree in contour]

    _, contour, shift = min(
        (
            cost
            + _SHIFT_WEIGHT * abs(shift)
            + _RANDOM_WEIGHT * draw()
            + rate_pitches(get_pitches(contour[::stride], shift)),
            contour,
            shift,
        )
        for contour, cost in ((degrees, 0.0), (inversion, inversion_cost))
        for shift in _SHIFTS
        if shift or contour != degrees
    )
    return [
        note._replace(pitch=pitch) for note, pitch in zip(segment, get_pitches(contour, shift), strict=True)
    ]


def _create_rating(
    notes: Sequence[AnswerNote], call: Sequence[AnswerNote], context: StepContext, previous_pitch: int | None
) -> Callable[[list[int]], float]:
    """Return a function that gives the cost of playing `notes` with other pitches."""
    low, high = min(note.pitch for note in call), max(note.pitch for note in call)
    tones = [_get_chord_tones(context, note.onset) for note in notes]
    weights = [min(2.0, note.duration) * (1 if note.onset % 1 else 2) for note in notes]
    has_chords = context.chord or context.phrase.chords
    chord_weight = (_CHORD_WEIGHT if has_chords else _TONIC_TRIAD_WEIGHT) / sum(weights)

    def rate_pitches(pitches: list[int]) -> float:
        cost = _RANGE_WEIGHT * _count_outside(pitches, 0, context) / len(notes)
        for pitch, note, chord_tones, weight in zip(pitches, notes, tones, weights, strict=True):
            cost += chord_weight * weight * (pitch % 12 not in chord_tones)
            cost += (
                _ECHO_WEIGHT * (pitch == note.pitch) + _REGISTER_WEIGHT * (not low <= pitch <= high)
            ) / len(notes)
        leap = 0 if previous_pitch is None else abs(pitches[0] - previous_pitch)
        return cost + _LEAP_WEIGHT * max(0, leap - _FREE_LEAP_SEMITONES)

    return rate_pitches


def _choose_final_pitch(answer: Sequence[AnswerNote], scale: list[int], context: StepContext) -> int:
    """Return the chord tone that follows the note before it most smoothly, preferring the tonic."""
    previous, tones = answer[-2].pitch, _get_chord_tones(context, answer[-1].onset)
    candidates = [pitch for pitch in scale if pitch % 12 in tones and context.low <= pitch <= context.high]
    return min(
        candidates or [answer[-1].pitch],
        key=lambda pitch: (abs(pitch - previous) or 4) - 2 * (pitch % 12 == context.key.tonic),
    )
