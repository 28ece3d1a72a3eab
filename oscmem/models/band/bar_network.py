"""The crossbar from bar to bar of one song, and the walk over it that the whole band shares.

The junction from bar i to bar j is charged by how much i resembles the bar before j, so a pattern can go on
wherever the song went on from one like it. Because all parts read the same bar, the bass keeps its relation
to the kick drum.

The walk has two levels. Every `GROUP_BARS` bars it draws a group of the song's bars, which sets the texture:
by the intensity of the section, by the junctions, by how far that texture is behind its share of the song,
and by its plastic charge. For each bar it then draws among the bars that resemble the group's, by how well
their chords match the coming ones.
"""

from functools import cache, lru_cache, partial

import numpy as np

from oscmem.models.band import contour, drums
from oscmem.models.band.learning import MAX_BARS, TICKS_PER_BEAT
from oscmem.models.band.song import Song, SongPart
from oscmem.models.base import StepContext
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.phrase import BREAK, INTRO
from oscmem.physics.junctions import program_charges, read_strengths, sample_index
from oscmem.physics.plasticity import MAX_CHARGE, compute_feedback_speed, update_row
from oscmem.physics.random_streams import draw_uniform
from oscmem.storage.state import Array, Stateful

GROUP_BARS = 4
MAX_GROUPS = MAX_BARS // GROUP_BARS + 1
_CACHED_PROGRESSION_COUNT = 256

# The weights are logarithms of odds. They were chosen with benchmarks/band.py and by reading piano rolls.
_SIMILARITY_EXPONENT = 6
"""Turns the cosine of two bars' onsets into a junction strength."""
_JUNCTION_FLOOR = 0.04
_COVERAGE_WEIGHT = 2.5
_COVERAGE_RETENTION = 0.985
"""The share of a texture's deficit that is left after each group."""
_SECTION_HOLD_WEIGHT = 2.5
"""For the song's own next group, in the second phrase of a section."""
_DENSITY_WEIGHT = 3.0
"""For one standard deviation of note count, at either end of the voltage range."""
_INTENSITY_WEIGHT = 60.0
"""Against the squared distance between a group's intensity and the section's."""
_RESERVED_GROUP_WEIGHT, _RESERVED_GROUP_MARGIN = 6.0, 0.05
"""Against the intro's and the break's groups in a section whose intensity exceeds theirs by the margin."""
_LEVEL_WEIGHT, _LEVEL_TOLERANCE_DECIBELS, _MAX_LEVEL_EXCESS_DECIBELS = 1.0, 2.0, 10.0
"""Against each decibel by which a bar's level differs from that of the group's, beyond the tolerance."""
_TEXTURE_WEIGHT = 30.0
"""Against a bar that does not resemble the group's at all, at the default voltage."""
_HARMONY_WEIGHTS = np.array([1.0, 0.5, 0.5])
"""For an equal root at the start of the bar, in its middle, and at the next bar line."""
_CHORD_RHYTHM_WEIGHT = 2.0
"""For a bar that changes chord in its middle exactly when the coming one does."""
_FILL_WEIGHT = 2.0
"""For a drum fill in the last bar of a group, and against one elsewhere."""
_ALTERNATE_SOFTNESS = 0.4
"""Scales the texture weight when the bar for variations is drawn."""
_PLASTIC_WEIGHT = 5.0
"""For a unit of a group's plastic charge: in its target share, and for its bars as variations."""
_FEEDBACK_GAIN_PER_ROOT_GROUP = 0.5
"""Times the square root of the group count, since each of many groups fires seldom."""


def _compute_bar_similarity(song: Song) -> Array:
    """Return the cosine of every two bars' onsets, counted by part (or by drum) and position."""
    tables = song.tables
    parts = tables["note_part"].astype(np.int64)
    lanes = np.where((tables["part_role"] == "drums")[parts], len(song.parts) + tables["note_pitch"], parts)
    ticks = np.rint(tables["note_position"] * TICKS_PER_BEAT / 2).astype(np.int64)
    _, features = np.unique(lanes * (ticks.max() + 1) + ticks, return_inverse=True)
    onsets = np.zeros((song.bar_count, features.max() + 1), np.float32)
    onsets[tables["note_bar"], features] = 1
    line_up = np.array([part.plays_in_bar for part in song.parts], np.float32).T
    vectors = np.hstack([onsets, 2 * line_up]).astype(np.float64)
    norms = np.sqrt((vectors**2).sum(axis=1))
    return vectors @ vectors.T / np.outer(norms, norms)  # Sums of integers: exact on every machine.


class BarNetwork:
    """What is derived from a song and never changes."""

    def __init__(self, song: Song) -> None:
        self.song = song
        self.similarity = _compute_bar_similarity(song)
        strengths = self.similarity**_SIMILARITY_EXPONENT
        charges = program_charges(np.roll(strengths, 1, axis=1))
        self.log_junctions = np.log(read_strengths(charges) + _JUNCTION_FLOOR)
        """(from bar, to bar)."""
        self.fill_scores = drums.score_fills(song)
        self.is_fill = self.fill_scores >= drums.MIN_FILL_SCORE
        self.group_bars = self._find_groups()
        """(group, bar of the group)."""
        self.group_similarity = strengths[self.group_bars[:, None], self.group_bars[None]].mean(axis=2)
        self.group_similarity /= self.group_similarity.sum(axis=1, keepdims=True)
        note_counts = np.bincount(song.tables["note_bar"])[self.group_bars].sum(axis=1)
        self.group_densities = (note_counts - note_counts.mean()) / max(1.0, note_counts.std())
        bar_energies = contour.estimate_bar_energies(song)
        decibels = contour.to_decibels(bar_energies[self.group_bars].sum(axis=1))
        self.group_intensities = contour.rank_intensities(decibels)
        self.contour = contour.find_contour(song, self.group_bars, decibels)
        self.section_groups = {INTRO: contour.find_intro_group(song, self.group_bars, decibels)}
        """The groups that are reserved for a section, by its name."""
        if self.contour:
            self.section_groups[BREAK] = self.contour.break_index
        self.score_harmony = lru_cache(_CACHED_PROGRESSION_COUNT)(
            partial(_score_harmony, song.bar_roots, self.is_fill)
        )
        self.penalise_levels = cache(partial(_penalise_levels, contour.to_decibels(bar_energies)))

    def find_played_bar(self, part: SongPart, bar: int) -> int:
        """Return the bar most like `bar` in which `part` plays."""
        return int(np.where(part.plays_in_bar, self.similarity[bar], -1).argmax())

    def _find_groups(self) -> Array:
        """Cut the song into groups at the phase where its line-up and patterns change most."""
        bar_count = self.song.bar_count
        novelty = np.append(1.0, 1 - self.similarity.diagonal(1)) + np.roll(self.is_fill, 1) / 2
        phase = max(range(min(GROUP_BARS, bar_count // 8) or 1), key=lambda at: novelty[at::GROUP_BARS].sum())
        starts = np.arange(phase, max(phase + 1, bar_count - GROUP_BARS + 1), GROUP_BARS)
        return (starts[:, None] + np.arange(GROUP_BARS)) % bar_count


class BarWalk(Stateful):
    """Where the band is in one song."""

    STATE = {
        "bar_start": "_bar_start",
        "group": "_group",
        "bar": "bar",
        "alternate_bar": "alternate_bar",
        "variation_draw": "variation_draw",
        "group_charges": "_charges",
    }

    def __init__(self) -> None:
        self._bar_start = -1.0
        self._group = -1
        self.bar = self.alternate_bar = 0
        """The song's bar that is being played, and a similar one that parts take variations from."""
        self.variation_draw = 1.0
        """From 0 to 1. The bass and the drums share it, so that they vary together."""
        self._charges = np.zeros((3, MAX_GROUPS))
        """Each group's deficit, plastic charge and fatigue."""

    def advance_to_bar(self, network: BarNetwork, context: StepContext, streams: Array, stream: int) -> None:
        """Choose the patterns for the context's bar, unless another voice already has."""
        if context.bar_start == self._bar_start:
            return
        bar_beats, phrase = context.metre.bar_beats, context.phrase
        is_consecutive = abs(context.bar_start - self._bar_start - bar_beats) < BEAT_TOLERANCE
        self._bar_start = context.bar_start
        index = round((context.bar_start - phrase.start) / bar_beats) % GROUP_BARS
        if phrase.section in network.section_groups and (index == 0 or not is_consecutive):
            self._enter_group(network, network.section_groups[phrase.section], context)
        elif context.bar_start == 0 and not phrase.final and phrase.intensity is None:
            self._enter_group(network, 0, context)
        elif index == 0 or not is_consecutive or not 0 <= self._group < len(network.group_bars):
            self.draw_group(network, context, streams, stream)
        if abs(context.bar_start + bar_beats - phrase.end) < BEAT_TOLERANCE and phrase.length > bar_beats:
            index = GROUP_BARS - 1
        model_bar = network.group_bars.item(self._group, index)
        distances = 1 - network.similarity[model_bar]
        texture_weight = _TEXTURE_WEIGHT * min(1.0, 1.8 - 1.6 * context.voltage)
        scores = network.score_harmony(_get_planned_roots(context), index == GROUP_BARS - 1)
        scores = scores - (0.0 if phrase.intensity is None else network.penalise_levels(model_bar))
        if index:
            scores += network.log_junctions[self.bar % network.song.bar_count] / 2
        self.bar = sample_index(np.exp(scores - texture_weight * distances), streams, stream)
        scores[network.group_bars] += _PLASTIC_WEIGHT * self._charges[1, : len(network.group_bars), None]
        alternate_odds = np.exp(scores - _ALTERNATE_SOFTNESS * texture_weight * distances)
        self.alternate_bar = sample_index(alternate_odds, streams, stream)
        self.variation_draw = draw_uniform(streams, stream)

    def draw_group(self, network: BarNetwork, context: StepContext, streams: Array, stream: int) -> None:
        group_count = len(network.group_bars)
        deficits, charges, _ = self._charges[:, :group_count]
        scores = _COVERAGE_WEIGHT * network.group_similarity @ deficits + _PLASTIC_WEIGHT * charges
        scores += _DENSITY_WEIGHT * (2 * context.voltage - 1) * network.group_densities
        if network.contour and context.phrase.intensity is not None:
            scores += _score_intensity(network, context.phrase.intensity + context.voltage - 0.5)
        if 0 <= self._group < group_count:
            scores += network.log_junctions[network.group_bars[self._group, -1], network.group_bars[:, 0]] / 2
            if max(0, context.phrase.index_in_chorus) % 2 and self._group + 1 < group_count:
                scores[self._group + 1] += _SECTION_HOLD_WEIGHT
        group = sample_index(np.exp(scores - scores.max()), streams, stream)
        self._enter_group(network, group, context)

    def _enter_group(self, network: BarNetwork, group: int, context: StepContext) -> None:
        """Update the deficits against the shares that the plastic charges set, and then those charges."""
        self._group, group_count = group, len(network.group_bars)
        deficits, charges, fatigues = self._charges[:, :group_count]
        target_odds = np.exp(_PLASTIC_WEIGHT * charges)
        deficits *= _COVERAGE_RETENTION
        deficits += target_odds / target_odds.sum()
        deficits[group] -= 1
        if speed := compute_feedback_speed(context.controls["plasticity"], context.voltage):
            beats, gain = (
                GROUP_BARS * context.metre.bar_beats,
                _FEEDBACK_GAIN_PER_ROOT_GROUP * group_count**0.5,
            )
            update_row(charges, fatigues, np.ones(group_count), group, beats, speed, gain)

    def reinforce_group(self, amount: float) -> None:
        """Change the logarithm of the current group's odds by `amount`."""
        charge = self._charges[1, self._group] + amount / _PLASTIC_WEIGHT
        self._charges[1, self._group] = min(MAX_CHARGE, max(-MAX_CHARGE, charge))

    def forget_group(self) -> None:
        self._charges[1:, self._group] = 0


def _score_intensity(network: BarNetwork, intensity: float) -> Array:
    """Return how well each group suits a section of `intensity`."""
    excesses = min(1.0, max(0.0, intensity)) - network.group_intensities
    scores = -_INTENSITY_WEIGHT * excesses**2
    for group in network.section_groups.values():
        scores[group] -= _RESERVED_GROUP_WEIGHT * (excesses[group] > _RESERVED_GROUP_MARGIN)
    return scores


def _get_planned_roots(context: StepContext) -> tuple[int, ...]:
    """Return the key-relative root, or -1, at the start of the bar, in its middle and at its end."""
    bar_beats, shift = context.metre.bar_beats, context.key.shift
    chords = [
        context.phrase.get_chord_at(context.bar_start + share * bar_beats) or context.chord
        for share in (0, 0.5, 1)
    ]
    return tuple([(chord.root - shift) % 12 if chord else -1 for chord in chords])


def _score_harmony(bar_roots: Array, is_fill: Array, roots: tuple[int, ...], ends_group: bool) -> Array:
    """Return how well each bar's chords match `roots`, and how well its fill suits the bar of the group."""
    matches = (bar_roots == roots) @ _HARMONY_WEIGHTS
    scores = matches + _CHORD_RHYTHM_WEIGHT * ((bar_roots[:, 0] != bar_roots[:, 1]) == (roots[0] != roots[1]))
    return scores + is_fill * _FILL_WEIGHT * (1 if ends_group else -1)


def _penalise_levels(decibels: Array, bar: int) -> Array:
    """Return each bar's penalty for differing in level from `bar`."""
    excesses = np.abs(decibels - decibels[bar]) - _LEVEL_TOLERANCE_DECIBELS
    return _LEVEL_WEIGHT * np.clip(excesses, 0, _MAX_LEVEL_EXCESS_DECIBELS)
