"""What the chord network learns from the seeds: counts of chord transitions by position.

A slot is one of up to four beats in a bar at which the chord may change. A position is a slot in one bar of a
four-bar group. Chords are transposed to the white keys.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from oscmem.analysis.harmony.harmonisation import (
    MAX_HARMONISED_BARS,
    get_chords_at,
    get_mid_bar_beat,
    harmonise_melody,
)
from oscmem.analysis.normalisation import normalise_melody
from oscmem.models.base import LearnedArrays
from oscmem.music import Chord, Melody, Metre
from oscmem.music.key import MODES
from oscmem.music.melody import find_commonest_mode
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import NoteArray, Part, Score

SLOTS_PER_BAR, GROUP_BARS = 4, 4
POSITION_COUNT = SLOTS_PER_BAR * GROUP_BARS
CHORUS_BARS = 32
MAX_MELODIES = 400
"""A larger corpus is sampled evenly."""
MAX_CHORDS = 32
"""Beyond this many, the rarest chords lose their bass and extensions, and then are dropped."""
INFERRED_CHORDS_WEIGHT, OTHER_MODE_WEIGHT = 0.5, 0.25
"""The weight of a melody whose chords were inferred, and of one outside the commonest mode."""

type SlotChords = list[tuple[int, int, Chord]]
"""(bar, slot, chord) for each slot of a melody."""


@lru_cache(maxsize=64)
def get_slots(metre: Metre) -> tuple[tuple[float, int], ...]:
    """Return (beat in the bar, slot index) for each slot that `metre` uses."""
    pulse_count = metre.pulse_count
    if pulse_count == 1:
        return ((0.0, 0),)
    if pulse_count in (3, 4) and metre.pulse_beats >= 1:
        slots = (0, 1, 3) if pulse_count == 3 else (0, 1, 2, 3)
        return tuple((pulse * metre.pulse_beats, slot) for pulse, slot in enumerate(slots))
    return ((0.0, 0), (get_mid_bar_beat(metre), 2))


def _sample_slot_chords(melody: Melody) -> SlotChords:
    """Return the chords from the first full bar of `melody` to the bar in which its last note ends."""
    bar_beats = melody.metre.bar_beats
    first_bar = int(melody.onsets[0] / bar_beats + 0.5)
    last_bar = int((melody.onsets[-1] + melody.durations[-1] - BEAT_TOLERANCE) // bar_beats)
    bar_count = min(MAX_HARMONISED_BARS, max(1, last_bar + 1 - first_bar))
    slots = [(bar, beat, slot) for bar in range(bar_count) for beat, slot in get_slots(melody.metre)]
    beats = np.array([(first_bar + bar) * bar_beats + beat for bar, beat, _ in slots])
    chords = get_chords_at(harmonise_melody(melody), beats)
    on_white_keys = {chord: chord.transpose_by(-melody.key.shift) for chord in set(chords)}
    return [(bar, slot, on_white_keys[chord]) for (bar, _, slot), chord in zip(slots, chords, strict=True)]


def _has_late_cadence(slot_chords: SlotChords, tonic: int) -> bool:
    last_bar_roots = [chord.root for bar, _, chord in slot_chords if bar == slot_chords[-1][0]]
    return last_bar_roots[0] != tonic == last_bar_roots[-1]


def extract_chart_melodies(scores: Sequence[Score]) -> list[Melody]:
    """Return, for each score that has chords and no melody, a line of its roots that carries the chords."""
    melodies = []
    for score in scores:
        spans = [(onset, 60 + chord.root) for onset, chord in score.chords if chord]
        if spans and not score.melody_part:
            onsets, roots = map(np.array, zip(*spans, strict=True))
            last_beat = max([onsets[-1], *score.bar_onsets[-1:]]) + (score.metre or Metre()).pulse_beats
            line = NoteArray.from_times(onsets, np.append(onsets[1:], last_beat), roots, roots)
            melodies.append(normalise_melody(replace(score, parts=(Part(line, role="melody"),))))
    return melodies


def _assign_nodes(counts: Counter[Chord]) -> tuple[list[Chord], dict[Chord, int]]:
    """Return the chord of each node, the commonest first, and the node of each chord that has one."""
    merged, replacements = counts.copy(), {}
    for chord, _ in reversed(counts.most_common()):
        if len(merged) > MAX_CHORDS and (basic := chord.to_basic()) != chord:
            replacements[chord] = basic
            merged[basic] += merged.pop(chord)
    nodes = {chord: node for node, (chord, _) in enumerate(merged.most_common(MAX_CHORDS))}
    return [*nodes], nodes | {chord: nodes[basic] for chord, basic in replacements.items() if basic in nodes}


def count_chords(melodies: Sequence[Melody]) -> LearnedArrays:
    """Return these arrays:

    - `chords`: (root, `Chord.code`) of each node;
    - `transition_counts`: by (position, source node, target node);
    - `downbeat_counts`: by (bar of the melody, node);
    - `mode_tonic`: the white-key tonic of the commonest mode;
    - `late_cadence_share`: the share of melodies whose last bar reaches the tonic after its downbeat.
    """
    melodies = melodies[:: -(-len(melodies) // MAX_MELODIES)]
    mode = find_commonest_mode(melodies)
    sequences = [_sample_slot_chords(melody) for melody in melodies]
    chords, nodes = _assign_nodes(Counter(chord for sequence in sequences for _, _, chord in sequence))
    transition_counts = np.zeros((POSITION_COUNT, len(chords), len(chords)))
    downbeat_counts, late_cadences = np.zeros((CHORUS_BARS, len(chords))), []
    for melody, sequence in zip(melodies, sequences, strict=True):
        weight = 1 if melody.chords else INFERRED_CHORDS_WEIGHT
        weight *= 1 if melody.key.mode == mode else OTHER_MODE_WEIGHT
        previous_node = nodes.get(sequence[-1][2])  # A melody is treated as a loop.
        for bar, slot, chord in sequence:
            node = nodes.get(chord)
            if node is not None and previous_node is not None:
                transition_counts[bar % GROUP_BARS * SLOTS_PER_BAR + slot, previous_node, node] += weight
            if node is not None and slot == 0 and bar < CHORUS_BARS:
                downbeat_counts[bar, node] += weight
            previous_node = node
        late_cadences.append(_has_late_cadence(sequence, MODES[melody.key.mode]))
    return {
        "chords": np.array([(chord.root, chord.code) for chord in chords]),
        "transition_counts": transition_counts,
        "downbeat_counts": downbeat_counts,
        "mode_tonic": np.array([MODES[mode]]),
        "late_cadence_share": np.array([np.mean(late_cadences)]),
    }


def get_learned_chords(learned: LearnedArrays) -> list[Chord]:
    return [Chord.from_code(root, code) for root, code in learned["chords"].tolist()]


def get_learned_mode(learned: LearnedArrays) -> str:
    return next(mode for mode, tonic in MODES.items() if tonic == learned["mode_tonic"][0])
