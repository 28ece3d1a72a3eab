"""The micro-timing, accents and articulation of the seeds' melody, by position in the bar.

A position with too few notes uses those at the same position in every beat, and else all notes. A melody
without timing or dynamics of its own takes those of the seeds' band. Each table is empty if the seeds have
nothing to teach, as with typed notes and plain notation.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.models.base import MAX_EARLY_BEATS, LearnedArrays, StepContext, StepNote, new_tuple
from oscmem.models.morph import GOLDEN_RATIO_CONJUGATE
from oscmem.music import Melody
from oscmem.music.score import Part, Score
from oscmem.storage.state import Array

POSITIONS_PER_BEAT = 12
_BAND_ROLES = ("bass", "chords", "counter")
_MIN_NOTE_COUNT = 3
_VELOCITY_QUANTILES = (np.arange(8) + 0.5) / 8
_LENGTH_CLASS_LIMITS = (0.4, 0.8, 1.6)
"""In beats: they separate sixteenths, eighths, quarters and longer notes."""
_MAX_DETACHED_BEATS = 1.0
"""Up to this inter-onset interval, silence after a note is articulation, and its length is that interval."""
_MIN_VELOCITY_DEVIATION, _MIN_OFFSET_BEATS, _MIN_ARTICULATION_DEVIATION = 0.02, 0.002, 0.02
_BAND_ACCENT_EXPONENT = 0.5
"""A melody that borrows the band's accents plays them less strongly."""
_MIN_SWING_NOTE_COUNT = 8


class PartSummary(NamedTuple):
    """What a line-up needs of a part. A `SongPart` has the same attributes."""

    program: int
    """-1 if the part states none."""
    volume: float
    pan: float
    low: int
    high: int
    mean_velocity: float

    @staticmethod
    def from_part(part: Part) -> PartSummary:
        notes, program = part.notes, -1 if part.program is None else part.program
        low, high = np.quantile(notes.pitches, (0.01, 0.99), method="nearest").tolist()
        return PartSummary(program, part.volume, part.pan, low, high, float(notes.velocities.mean()))

    @staticmethod
    def from_row(row: Array) -> PartSummary:
        program, volume, pan, low, high, mean_velocity = row.tolist()
        return PartSummary(int(program), volume, pan, int(low), int(high), mean_velocity)


class _Samples(NamedTuple):
    """One entry for each note."""

    positions: Array
    velocity_factors: Array
    offsets: Array
    lengths: Array
    articulations: Array


def _collect_samples(parts: Sequence[tuple[Score, Part]], position_count: int) -> _Samples:
    columns = [[np.empty(0, int), *[np.empty(0)] * 4]]
    for score, (notes, *_) in parts:
        bars = np.maximum(score.bar_onsets.searchsorted(notes.onsets + 1e-6) - 1, 0)
        positions = np.rint((notes.onsets - score.bar_onsets[bars]) * POSITIONS_PER_BEAT).astype(int)
        gaps = np.diff(notes.onsets, append=np.inf)
        lengths = np.where((notes.durations <= gaps) & (gaps <= _MAX_DETACHED_BEATS), gaps, notes.durations)
        lengths = np.maximum(lengths, 1 / POSITIONS_PER_BEAT)
        factors, articulations = notes.velocities / notes.velocities.mean(), notes.played_durations / lengths
        columns.append([positions % position_count, factors, notes.offsets, lengths, articulations])
    return _Samples(*map(np.concatenate, zip(*columns, strict=True)))


def _group_by_position(values: Array, positions: Array, position_count: int) -> list[Array]:
    """Return the `values` that represent each position."""
    groups = []
    for position in range(position_count):
        group = values[positions == position]
        if len(group) < _MIN_NOTE_COUNT:
            group = values[(positions - position) % POSITIONS_PER_BEAT == 0]
        groups.append(group if len(group) >= _MIN_NOTE_COUNT else values)
    return groups


def _compute_medians(values: Array, positions: Array, position_count: int) -> list[float]:
    groups = _group_by_position(values, positions, position_count)
    overall = float(np.median(values))
    return [overall if group is values else float(np.median(group)) for group in groups]


def _learn_velocities(melody: _Samples, band: _Samples, position_count: int) -> Array:
    """Return velocity factors by (position, quantile)."""
    if np.any(np.abs(melody.velocity_factors - 1) > _MIN_VELOCITY_DEVIATION):
        groups = _group_by_position(melody.velocity_factors, melody.positions, position_count)
        return np.array([np.sort(group)[(_VELOCITY_QUANTILES * len(group)).astype(int)] for group in groups])
    if np.any(np.abs(band.velocity_factors - 1) > _MIN_VELOCITY_DEVIATION) and not len(melody.offsets):
        medians = _compute_medians(band.velocity_factors, band.positions, position_count)
        return np.array(medians)[:, None] ** _BAND_ACCENT_EXPONENT
    return np.ones(
        (position_count if len(melody.offsets) and len(band.offsets) else 0, len(_VELOCITY_QUANTILES))
    )


def _learn_offsets(samples: _Samples, position_count: int) -> Array:
    if not np.any(np.abs(samples.offsets) > _MIN_OFFSET_BEATS):
        return np.empty(0)
    medians = _compute_medians(samples.offsets, samples.positions, position_count)
    return np.clip(medians, -MAX_EARLY_BEATS, 2 * MAX_EARLY_BEATS)


def _learn_articulations(samples: _Samples, has_band: bool, position_count: int) -> Array:
    """Return the share of its written length that a note sounds, by (position, length class)."""
    is_legato = np.all(np.abs(samples.articulations - 1) <= _MIN_ARTICULATION_DEVIATION)
    if not len(samples.lengths) or (is_legato and not has_band):
        return np.empty((0, len(_LENGTH_CLASS_LIMITS) + 1))
    classes, columns = np.searchsorted(_LENGTH_CLASS_LIMITS, samples.lengths), []
    for length_class in range(len(_LENGTH_CLASS_LIMITS) + 1):
        rows = (classes == length_class) | (np.sum(classes == length_class) < _MIN_NOTE_COUNT)
        columns.append(_compute_medians(samples.articulations[rows], samples.positions[rows], position_count))
    return np.clip(np.array(columns).T, 0.05, 2.0)


def measure_swing(parts: Sequence[Part]) -> float:
    """Return the `groove`, from 0 to 1, that delays off-beat eighths as much as `parts` do."""
    phases = [np.empty(0)]
    for notes, *_ in parts:
        beats, phase = np.divmod(notes.onsets + notes.offsets, 1)
        subdivided_beats = beats[(phase > 0.15) & (phase < 0.42)]
        phases.append(phase[(phase >= 0.42) & (phase < 0.72) & ~np.isin(beats, subdivided_beats)])
    off_beats = np.concatenate(phases)
    if len(off_beats) < _MIN_SWING_NOTE_COUNT:
        return 0.0
    return float(np.clip(6 * (np.median(off_beats) - 0.5), 0, 1))


def has_expression(score: Score, part: Part) -> bool:
    """Return whether `part` was played or sequenced, or is notated with dynamics."""
    return not score.is_notated or bool(np.ptp(part.notes.velocities))


class MelodyExpression:
    """It has no state: a note's expression depends only on its position, pitch and length."""

    @classmethod
    def learn_seeds(cls, melodies: Sequence[Melody], scores: Sequence[Score]) -> LearnedArrays:
        """`lead` summarises the melody of the first score that has a band, or else the first melody."""
        songs = [score for score in scores if any(part.role in _BAND_ROLES for part in score.parts)]
        leads = [part for score in songs[:1] or scores if (part := score.melody_part)][:1]
        bar_beats = next((score.metre.bar_beats for score in scores if score.metre), 4.0)
        position_count = round(bar_beats * POSITIONS_PER_BEAT)
        parts = [(score, part) for score in scores for part in score.parts if has_expression(score, part)]
        melody_parts = [pair for pair in parts if pair[1].role == "melody"]
        band_parts = [pair for pair in parts if pair[1].role != "melody"]
        melody, band = (_collect_samples(each, position_count) for each in (melody_parts, band_parts))
        offsets = _learn_offsets(melody, position_count)
        return {
            "velocity_factors": _learn_velocities(melody, band, position_count),
            "offsets": offsets if len(offsets) or melody_parts else _learn_offsets(band, position_count),
            "articulations": _learn_articulations(melody, bool(band_parts), position_count),
            "lead": np.array([PartSummary.from_part(part) for part in leads], float),
            "melody_swing": np.array([measure_swing([part for _, part in melody_parts])]),
            "band_swing": np.array([measure_swing([part for _, part in band_parts])]),
        }

    def __init__(self, learned: LearnedArrays) -> None:
        self._velocity_factors: list[list[float]] = learned["velocity_factors"].tolist()
        self._offsets: list[float] = learned["offsets"].tolist()
        self._articulations: list[list[float]] = learned["articulations"].tolist()
        self.has_accents, self.has_timing = bool(self._velocity_factors), bool(self._offsets)
        self.has_articulation = bool(self._articulations)
        off_beat_offsets = self._offsets[POSITIONS_PER_BEAT // 2 :: POSITIONS_PER_BEAT] or [0.0]
        self.swing = min(1.0, max(float(learned["melody_swing"][0]), 6 * float(np.mean(off_beat_offsets))))
        """How much the melody swings without `groove`, on the scale of that control."""
        self.plays_early = min(self._offsets, default=0.0) < 0

    def __bool__(self) -> bool:
        return self.has_accents or self.has_timing or self.has_articulation

    def shape_note(self, note: StepNote, wait_beats: float, context: StepContext) -> StepNote:
        """Return `note` as the seeds would play it. An `accent` of 0.5 gives their own dynamics."""
        pitch, length, velocity_factor, articulation, offset, detune = note
        length = length or wait_beats
        position = round((context.beat - context.bar_start) * POSITIONS_PER_BEAT)
        if table := self._velocity_factors:
            factors = table[position % len(table)]
            factor = factors[int(_choose_quantile(pitch, position, context) * len(factors))]
            model_factor = velocity_factor if len(factors) == 1 else 1.0  # Borrowed accents have no phrasing.
            velocity_factor = model_factor * factor ** (2 * context.controls["accent"])
        if table := self._articulations:
            span = wait_beats if length <= wait_beats <= _MAX_DETACHED_BEATS else length
            articulation = (
                table[position % len(table)][bisect_left(_LENGTH_CLASS_LIMITS, span)] * span / length
            )
        if self._offsets:
            offset = self._offsets[position % len(self._offsets)]
        return new_tuple(StepNote, (pitch, length, velocity_factor, articulation, offset, detune))


def _choose_quantile(pitch: int, position: int, context: StepContext) -> float:
    """Return a number from 0 up to 1 that is nearly uniform over a piece, and greater for higher notes."""
    height = min(1.0, max(0.0, (pitch - context.low) / (context.high - context.low + 1)))
    total = height * height * (3 - 2 * height) + (7 * pitch + position) * GOLDEN_RATIO_CONJUGATE % 1
    return min(0.999, total**2 / 2 if total < 1 else 1 - (2 - total) ** 2 / 2)
