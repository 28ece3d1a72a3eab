"""The pitches of a learned onset over the chord that sounds now.

A figure that follows the root (a bass line, a riff, a broken chord) moves in parallel with it. A block chord
keeps its register by inversion. Whenever a note is in doubt, because its junction is cut or boosted or the
voltage is high, the pitch crossbar decides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from oscmem.models.band.chord_scale import LOWEST_THIRD, ChordScale, map_interval
from oscmem.models.band.learning import LACKS_THIRD
from oscmem.models.band.song import PatternNote, SongPart

_REGISTER_SLACK = 2
"""Semitones by which a figure may leave the range that its part had in the song."""
_SEARCH_SEMITONES = 7
_MAX_ADDED_VOICING = 4
"""Guide tones are added to a block chord until it has this many notes. Then they replace others."""

_LOW_INTERVAL_LIMITS = {1: 52, 2: 52, 3: 45, 4: 45}
"""By interval in semitones, the lowest pitch on which it does not sound as a cluster."""


@dataclass(slots=True)
class VoicingContext:
    scale: ChordScale
    is_strict: bool
    """Whether the user gave the chord, so that only passing notes may leave it."""
    key_shift: int
    low: int
    high: int
    """The range, with the melody as a ceiling for a part that stays below it."""
    previous_pitch: int
    """The voice's previous lowest pitch, or -1."""


def fit_into_range(pitch: int, low: int, high: int) -> int:
    """Move `pitch` by octaves into the range. In a range under an octave, it may stay below `low`."""
    if pitch < low:
        pitch += (low - pitch + 11) // 12 * 12
    return pitch - (pitch - high + 11) // 12 * 12 if pitch > high else pitch


def _get_figure_shift(note: PatternNote, part: SongPart, root: int, voicing: VoicingContext) -> int:
    """Return the semitones that move the note's figure onto `root` and leave most of it in range."""
    shift = (root - note.root + 6) % 12 - 6
    if note.figure_low + shift < part.low - _REGISTER_SLACK:
        shift += 12
    while note.figure_high + shift > voicing.high and note.figure_low + shift - 12 >= voicing.low:
        shift -= 12
    while note.figure_low + shift < voicing.low and note.figure_high + shift + 12 <= voicing.high:
        shift += 12
    return shift


def transpose_note(note: PatternNote, part: SongPart, voicing: VoicingContext) -> int:
    """Return the pitch that has the note's function over the new chord, moved in parallel with the root."""
    scale, interval = voicing.scale, (note.pitch - note.root) % 12
    mapped = map_interval(scale, interval, note.function, note.flags, voicing.is_strict)
    return note.pitch - interval + mapped + _get_figure_shift(note, part, scale.root, voicing)


def voice_bass_note(note: PatternNote, part: SongPart, voicing: VoicingContext, states_bass: bool) -> int:
    """With `states_bass` the pitch is the chord's bass note, which also replaces a learned root."""
    scale = voicing.scale
    interval = (note.pitch - note.root) % 12
    if not states_bass and (scale.bass == scale.root or interval):
        return fit_into_range(transpose_note(note, part, voicing), voicing.low, voicing.high)
    root_pitch = note.pitch - interval + 12 * (note.pitch - interval < note.figure_low - 4)
    pitch = root_pitch + _get_figure_shift(note, part, scale.bass, voicing)
    return fit_into_range(pitch, voicing.low, voicing.high)


def voice_approach_note(note: PatternNote, voicing: VoicingContext, next_bass: int) -> int | None:
    """Return a pitch a step from the coming bass note, on the learned side of it if the chord allows."""
    scale, origin = voicing.scale, voicing.previous_pitch if voicing.previous_pitch >= 0 else note.pitch
    target = fit_into_range(origin + (next_bass - origin + 6) % 12 - 6, voicing.low + 2, voicing.high - 2)
    step = note.approach_step
    for pitch in (target - step, target - (3 - abs(step)) * (1 if step > 0 else -1), target + step):
        interval = (pitch - scale.root) % 12
        is_chromatic_approach = abs(target - pitch) == 1 and interval not in scale.forbidden
        if voicing.low <= pitch <= voicing.high and (interval in scale.degrees or is_chromatic_approach):
            return pitch
    return None


def voice_chord(notes: Sequence[PatternNote], part: SongPart, voicing: VoicingContext) -> list[int]:
    """Return a pitch for each note of a block or broken chord, followed by any added guide tones."""
    pitches = [transpose_note(note, part, voicing) for note in notes]
    scale = voicing.scale
    if len(notes) == 1:
        note, pitch = notes[0], pitches[0]
        if voicing.is_strict and pitch >= LOWEST_THIRD:
            if note.flags & LACKS_THIRD and note.pitch == note.figure_high and scale.guide_tones:
                pitches[0] += (scale.root + scale.guide_tones[0] - pitch + 6) % 12 - 6
            elif pitch % 12 == scale.root and note.pitch > note.figure_low and len(scale.guide_tones) > 1:
                pitches[0] += (scale.guide_tones[1] + 6) % 12 - 6
    else:
        if voicing.is_strict or (len(notes) > 2 and not scale.is_plain):
            _add_guide_tones(pitches, scale)
        if voicing.is_strict:
            _add_fifth(pitches, scale)
        if not part.follows_root:
            centre, reach = (notes[0].pitch + notes[-1].pitch) // 2, (notes[-1].pitch - notes[0].pitch) // 2
            reach = max(6, reach + _REGISTER_SLACK)
            pitches = [fit_into_range(pitch, centre - reach, centre + reach) for pitch in pitches]
    pitches = [fit_into_range(pitch, voicing.low, voicing.high) for pitch in pitches]
    if len(pitches) > 1 and _find_low_cluster(pitches) and not _find_low_cluster([n.pitch for n in notes]):
        return _open_low_clusters(pitches, part, voicing)
    return pitches


def _find_low_cluster(pitches: list[int]) -> tuple[int, int] | None:
    """Return the lowest two neighbouring pitches that are too close for their register."""
    for lower, upper in pairwise(sorted(pitches)):
        if lower < _LOW_INTERVAL_LIMITS.get(upper - lower, 0):
            return lower, upper
    return None


def _open_low_clusters(pitches: list[int], part: SongPart, voicing: VoicingContext) -> list[int]:
    """Raise a note of each cluster by an octave. If neither fits the range, merge it into the other."""
    scale = voicing.scale
    while cluster := _find_low_cluster(pitches):
        lower, upper = cluster
        if part.follows_root and lower % 12 == scale.root and upper + 12 <= voicing.high:
            source, target = upper, upper + 12
        elif lower + 12 <= voicing.high:
            source, target = lower, lower + 12
        else:
            source, target = (
                (lower, upper) if (upper - scale.root) % 12 in scale.guide_tones else (upper, lower)
            )
        pitches = [target if pitch == source else pitch for pitch in pitches]
    return pitches


def _add_guide_tones(pitches: list[int], scale: ChordScale) -> None:
    """Supply each missing guide tone: in place of a doubled note, or on top, or in place of the fifth."""
    for guide_tone in scale.guide_tones:
        intervals = [(pitch - scale.root) % 12 for pitch in pitches]
        if guide_tone in intervals:
            continue
        spare = _list_doubled_indices(intervals)
        if len(set(intervals)) < 2 and scale.degrees[4] in scale.tones:  # Bare octaves need a fifth too.
            pitches[-1] += scale.degrees[4] - intervals[-1] - 12 * (len(pitches) > 1)
            spare = []
        if not spare and len(pitches) >= _MAX_ADDED_VOICING:
            spare = [index for index, interval in enumerate(intervals) if interval == 7]
            spare = spare or [index for index, each in enumerate(intervals) if each not in scale.guide_tones]
            if not spare:
                return
        lowest = max(LOWEST_THIRD, pitches.pop(spare[-1]) - 6 if spare else max(pitches) + 1)
        pitches.append(lowest + (scale.root + guide_tone - lowest) % 12)


def _add_fifth(pitches: list[int], scale: ChordScale) -> None:
    """If the chord's fifth is missing, move the last doubled note to it."""
    intervals = [(pitch - scale.root) % 12 for pitch in pitches]
    if scale.degrees[4] in scale.tones and scale.degrees[4] not in intervals:
        for index in _list_doubled_indices(intervals)[-1:]:
            pitches[index] += (scale.degrees[4] - intervals[index] + 6) % 12 - 6


def _list_doubled_indices(intervals: list[int]) -> list[int]:
    return [index for index, interval in enumerate(intervals) if interval in intervals[:index]]


def list_candidates(pitch: int, voicing: VoicingContext, may_pass: bool) -> list[int]:
    """Return the chord tones near `pitch` that are in range; with `may_pass`, the scale tones too."""
    scale, pitch = voicing.scale, min(voicing.high, max(voicing.low, pitch))
    intervals = scale.degrees if may_pass else scale.tones
    nearby = range(
        max(voicing.low, pitch - _SEARCH_SEMITONES), min(voicing.high, pitch + _SEARCH_SEMITONES) + 1
    )
    return [candidate for candidate in nearby if (candidate - scale.root) % 12 in intervals]
