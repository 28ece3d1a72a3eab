"""Sampling of a phrase's chords from the chord network.

Gates weight the chords at each slot by the bar of the chorus, the theme that the phrase varies, and its
cadence. They are propagated backwards through the network first, so each draw already leads to the cadence.
The chord changes of each new phrase feed back by the rule in `oscmem.physics.plasticity`.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from oscmem.analysis.harmony.harmonisation import BASIC_CHORDS, get_diatonic_triad, merge_repeated_chords
from oscmem.models.base import LearnedArrays
from oscmem.models.harmony.chord_counts import (
    GROUP_BARS,
    SLOTS_PER_BAR,
    count_chords,
    extract_chart_melodies,
    get_learned_chords,
    get_learned_mode,
    get_slots,
)
from oscmem.models.harmony.gates import (
    CadenceRules,
    compute_downbeat_gates,
    compute_mapping_gates,
    get_group_bar,
    get_seed_bars,
)
from oscmem.models.harmony.network import (
    CHANGE_CROSSBAR,
    MIN_PROBABILITY,
    ChordNetwork,
    apply_plastic_charges,
    normalise_rows,
)
from oscmem.music import Chord, ChordSpan, Key, Melody, Metre, Phrase
from oscmem.music.chord import TRIAD_CLASS_COUNT
from oscmem.music.progression import Progression
from oscmem.music.scale_mapping import ScaleMapping
from oscmem.music.score import Score
from oscmem.physics.junctions import read_strengths, sample_index
from oscmem.physics.memristor import RELAXATION_FACTORS
from oscmem.physics.plasticity import MAX_CHARGE, compute_feedback_speed, update_row
from oscmem.physics.random_streams import create_streams
from oscmem.storage.state import Array, Stateful

_BEATS_PER_NEW_CHANGE = 8.0
"""The typical time between chord changes that are drawn, and not repeated from a theme."""
HEARD_CHARGE = 0.08
"""The plastic charge that a player's chord change adds at the default plasticity."""
_SIMPLE_STYLE_CHORDS, _MAX_FEEDBACK_GAIN = 4.0, 3.0
"""The feedback grows with the effective number of chords above this, as each junction then fires less."""
MAX_THEMES = 64
_DEFAULT_SMOOTHING, _SMOOTHING_RATIO = 0.8, 6
"""The smoothing at a voltage of 0.5, and the factor by which it grows from there to a voltage of 1."""
_THEME_GATE = 10
"""Favours a theme's chords in the first half of its variant."""
_OTHER_MODE_TONIC_GATE, _OTHER_MODE_OPENING_GATE = 3, 1e3
"""In a mode other than the seeds', these favour its tonic on downbeats and at the start of a chorus."""
_MAX_DRAWS = 3
"""A phrase that stays on one root is drawn again, up to this many times in all."""

_get_scale_mapping = lru_cache(maxsize=16)(ScaleMapping)


class _PhraseConditions(NamedTuple):
    mode: str
    metre: Metre
    pitch_class_shifts: tuple[int, ...]
    """The scale mapping, indexed by white-key pitch class."""

    def format_theme_key(self, phrase: Phrase, has_forced_ending: bool = False) -> str:
        """Return the key in the theme caches. Snapshots store it, so its format must not change."""
        shifts = ",".join(map(str, self.pitch_class_shifts))
        metre = f"{self.metre.numerator}/{self.metre.denominator}"
        theme = f"{phrase.label} {phrase.closed:d} {phrase.length:g}"
        return f"{theme} {self.mode} {metre} {shifts} {has_forced_ending:d}"


class HarmonyModel(Stateful):
    STATE = {
        "plastic_charges": "plastic_charges",
        "fatigues": "fatigues",
        "random_stream": "_random_stream",
        "themes": "_themes",
        "previous_themes": "_previous_themes",
        "chorus": "_chorus",
        "chorus_start": "_chorus_start",
        "last_node": "_last_node",
    }

    @staticmethod
    def learn_seeds(melodies: Sequence[Melody], scores: Sequence[Score] = ()) -> LearnedArrays:
        return count_chords([*melodies, *extract_chart_melodies(scores)])

    def __init__(self, learned: LearnedArrays, morph_learned: LearnedArrays | None, random_seed: int) -> None:
        styles = (learned, morph_learned or learned)
        learned_chords = [chord for style in styles for chord in get_learned_chords(style)]
        self._chords = tuple(dict.fromkeys([*learned_chords, *BASIC_CHORDS]))
        self._roots = np.array([chord.root for chord in self._chords])
        self._classes = np.array([chord.triad_class for chord in self._chords])
        self._networks = [ChordNetwork.from_learned(style, self._chords) for style in styles]
        self._modes = [get_learned_mode(style) for style in styles]
        self._has_late_cadences = [style["late_cadence_share"].item() > 0.5 for style in styles]
        self._cadence_rules: dict[str, CadenceRules] = {}
        self.plastic_charges = np.zeros((len(self._chords), len(self._chords)))
        """By (source, target)."""
        self.fatigues = np.zeros_like(self.plastic_charges)
        self._random_stream = create_streams(random_seed, "harmony")
        self._themes: dict[str, list[int]] = {}
        """For each phrase of this chorus, the node of each slot."""
        self._previous_themes: dict[str, list[int]] = {}
        self._chorus = -1
        self._chorus_start = 0.0
        self._last_node = -1

    def plan_chords(
        self, phrase: Phrase, key: Key, metre: Metre, controls: Mapping[str, Any]
    ) -> tuple[ChordSpan, ...]:
        """Return the chords of `phrase` in `key`. A second call for the same phrase returns the same ones."""
        bar_count = max(1, round(phrase.length / metre.bar_beats))
        if phrase.chorus != self._chorus:
            self._chorus, self._chorus_start = phrase.chorus, phrase.start
            self._previous_themes, self._themes = self._themes, {}
        if controls["chords"] == "none":
            return ()
        if controls["chords"] != "auto":
            return _loop_progression(
                Progression.parse(controls["chords"], key), phrase, bar_count, key, metre
            )
        shifts, key_shift = _get_scale_mapping(key, controls["key"], controls["scale"]).shifts, key.shift
        conditions = _PhraseConditions(key.mode, metre, (*shifts[key_shift:], *shifts[:key_shift]))
        slots = get_slots(metre)
        cadences_late = (
            self._has_late_cadences[round(controls["morph_pitch"])] and len(slots) == SLOTS_PER_BAR
        )
        # The piece ends on a whole bar of the tonic, even if the seeds' cadences fall mid-bar.
        theme_key = conditions.format_theme_key(phrase, cadences_late and phrase.final)
        if theme_key not in self._themes:
            if len(self._themes) >= MAX_THEMES:
                del self._themes[next(iter(self._themes))]
            tonic_slot_count = 2 if cadences_late and not phrase.final else len(slots)
            self._themes[theme_key] = self._generate_theme(
                phrase, bar_count, conditions, controls, tonic_slot_count
            )
        nodes = self._themes[theme_key]
        self._last_node = nodes[-1]
        onsets = [bar * metre.bar_beats + beat for bar in range(bar_count) for beat, _ in slots]
        chords = [self._chords[node].transpose_by(key_shift) for node in nodes]
        return merge_repeated_chords([ChordSpan(*span) for span in zip(onsets, chords, strict=True)])

    def rate_changes(self, chord: Chord | None, key: Key) -> Array:
        """Return the probability of a change from `chord` to each `Chord.triad_class`, in `key`."""
        network, node = self._networks[0], chord and self._find_node(chord, key)
        rows = apply_plastic_charges(read_strengths(network.charges[CHANGE_CROSSBAR]), self.plastic_charges)
        row = rows.mean(axis=0) if node is None else rows[node]
        return np.roll(np.bincount(self._classes, row, TRIAD_CLASS_COUNT), 2 * key.shift)

    def hear_change(self, source: Chord, target: Chord, key: Key, plasticity: float) -> None:
        """Charge the junction of a player's chord change, if both chords are nodes."""
        source_node, target_node = self._find_node(source, key), self._find_node(target, key)
        if source_node is not None and target_node is not None:
            charge = self.plastic_charges[source_node, target_node] + HEARD_CHARGE * 2 * plasticity
            self.plastic_charges[source_node, target_node] = min(MAX_CHARGE, charge)

    def _find_node(self, chord: Chord, key: Key) -> int | None:
        """Return the node of `chord`, or else the commonest one with its root and third."""
        chord = chord.transpose_by(-key.shift)
        if chord in self._chords:
            return self._chords.index(chord)
        return next(iter(np.flatnonzero(self._classes == chord.triad_class).tolist()), None)

    def restart_chorus(self) -> None:
        """Treat the next phrase as the first of a chorus, whatever its number."""
        self._chorus = -1

    def shift_chorus(self, beats: float) -> None:
        """Follow a renumbering of the piece's beats."""
        self._chorus_start += beats

    def _generate_theme(
        self,
        phrase: Phrase,
        bar_count: int,
        conditions: _PhraseConditions,
        controls: Mapping[str, Any],
        tonic_slot_count: int,
    ) -> list[int]:
        """Sample a node for each slot of `phrase`, and add plastic charge along that path."""
        morph, voltage = controls["morph_pitch"], controls["voltage"]
        network = self._networks[0].interpolate_towards(self._networks[1], morph)
        rules, slots = self._get_cadence_rules(conditions.mode), get_slots(conditions.metre)
        smoothing = _DEFAULT_SMOOTHING * _SMOOTHING_RATIO ** (2 * voltage - 1)
        positions = [
            get_group_bar(bar, bar_count) * SLOTS_PER_BAR + slot
            for bar in range(bar_count)
            for _, slot in slots
        ]
        by_position = network.compute_transitions(self.plastic_charges, smoothing, 2 ** (1 - 2.5 * voltage))
        transitions = [by_position[position] for position in positions]
        first_bar = round((phrase.start - self._chorus_start) / conditions.metre.bar_beats)
        seed_bars = get_seed_bars(first_bar, bar_count)
        gates = np.ones((bar_count, len(slots), len(self._chords)))
        gates[:, 0] = compute_downbeat_gates(network.downbeat_counts, seed_bars, smoothing)
        gates *= compute_mapping_gates(self._chords, conditions.pitch_class_shifts)
        self._apply_theme_gates(gates, phrase, conditions)
        if self._modes[round(morph)] != conditions.mode:
            gates[:, 0, rules.is_tonic] *= _OTHER_MODE_TONIC_GATE
            gates[0, 0, rules.is_tonic] *= 1 if first_bar else _OTHER_MODE_OPENING_GATE
        if controls["form"].lower() == "twelve-bar":
            rules.apply_twelve_bar_frame(gates, first_bar)
        elif not phrase.closed:
            rules.apply_open_ending(gates, network.downbeat_counts[seed_bars[-1]])
        if phrase.closed:
            rules.apply_closed_ending(gates, transitions, tonic_slot_count)
        start_node = self._last_node if self._last_node >= 0 else int(rules.is_tonic.argmax())
        nodes = self._sample_path(transitions, gates.reshape(len(positions), -1), start_node)
        if speed := compute_feedback_speed(controls["plasticity"], voltage):
            self._apply_feedback(network, [start_node, *nodes], speed)
        return nodes

    def _get_cadence_rules(self, mode: str) -> CadenceRules:
        if mode not in self._cadence_rules:
            own, other = (
                network.downbeat_counts[GROUP_BARS - 1 :: GROUP_BARS].sum(axis=0)
                for network in self._networks
            )
            self._cadence_rules[mode] = CadenceRules(self._chords, mode, own + other)
        return self._cadence_rules[mode]

    def _apply_theme_gates(self, gates: Array, phrase: Phrase, conditions: _PhraseConditions) -> None:
        """Make a variant open as its theme did, and damp the downbeat chords of the previous chorus."""
        bar_count, slot_count, _ = gates.shape
        for closed in (False, True):
            theme = phrase._replace(label=phrase.label.rstrip("'"), closed=closed)
            if nodes := self._themes.get(conditions.format_theme_key(theme)):
                gates[range(bar_count // 2), 0, nodes[::slot_count][: bar_count // 2]] *= _THEME_GATE
        if nodes := self._previous_themes.get(conditions.format_theme_key(phrase)):
            gates[range(bar_count), 0, nodes[::slot_count]] *= RELAXATION_FACTORS[1]

    def _sample_path(self, transitions: list[Array], gates: Array, start_node: int) -> list[int]:
        """Propagate `gates`, by (slot, chord), backwards in place, then draw a node for each slot."""
        for slot in range(len(gates) - 1, 0, -1):
            onward_weights = transitions[slot] @ gates[slot]
            gates[slot - 1] *= onward_weights / onward_weights.max()
        for _ in range(_MAX_DRAWS):
            nodes = [start_node]
            for matrix, slot_gates in zip(transitions, gates, strict=True):
                nodes.append(sample_index(matrix[nodes[-1]] * slot_gates, self._random_stream, 0))
            if np.ptp(self._roots[nodes[1:]]):
                break
        return nodes[1:]

    def _apply_feedback(self, network: ChordNetwork, nodes: list[int], speed: float) -> None:
        seeded, counts = read_strengths(network.charges[CHANGE_CROSSBAR]), network.downbeat_counts.sum(axis=0)
        shares = np.maximum(normalise_rows(counts), MIN_PROBABILITY)
        intervals = _BEATS_PER_NEW_CHANGE / shares
        gain = min(_MAX_FEEDBACK_GAIN, max(1.0, 1 / (shares**2).sum() / _SIMPLE_STYLE_CHORDS))
        for row, column in pairwise(nodes):
            if row != column:
                update_row(
                    self.plastic_charges[row],
                    self.fatigues[row],
                    seeded[row],
                    column,
                    intervals[row],
                    speed,
                    gain,
                )

    def copy_plastic_state(self, source: HarmonyModel) -> None:
        """Take what `source`, a model of the same styles, has learned from playing."""
        self.plastic_charges[:], self.fatigues[:] = source.plastic_charges, source.fatigues


def _loop_progression(
    progression: Progression, phrase: Phrase, bar_count: int, key: Key, metre: Metre
) -> tuple[ChordSpan, ...]:
    """Return the part of `progression`, looped from its origin, under `phrase`. A piece ends on the tonic."""
    first_bar = round((phrase.start - phrase.origin) / metre.bar_beats)
    spans = progression.get_spans(first_bar, bar_count - phrase.final, metre)
    if phrase.final:
        tonics = [chord for bar in progression.bars for chord in bar if chord and chord.root == key.tonic]
        tonic = tonics[0] if tonics else get_diatonic_triad(key.mode).transpose_by(key.shift)
        spans.append(ChordSpan((bar_count - 1) * metre.bar_beats, tonic))
    return merge_repeated_chords(spans)
