"""The keys of a score, with its modulations.

Each bar is rated against each of the twelve key signatures by the fraction of its notes outside it. A Viterbi
search finds the sections. A change costs as much as a whole bar of foreign notes, so a shift by a semitone
is found within a few bars, while a passing tonicisation is not a modulation. The key is then estimated once,
with every section transposed to the signature of the longest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.analysis.harmony.key_estimation import estimate_key
from oscmem.music import ChordSpan, Key, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.progression import Progression
from oscmem.music.score import BeatMap, KeySignature, NoteArray, Part, get_value_at, merge_notes
from oscmem.storage.state import Array
lazy from oscmem.analysis.harmony.viterbi import find_best_path

_FOREIGN_COSTS = np.array([0, 0.9, 0, 0.9, 0, 0, 0.8, 0, 0.6, 0, 0.8, 0])
"""By pitch class, on the white keys. G# is the leading note of A minor; F# and Bb are common too."""
SIGNATURE_COSTS = np.array([np.roll(_FOREIGN_COSTS, shift) for shift in range(12)]).T
"""Shape (pitch class, `Key.shift` modulo 12)."""
_CHANGE_COST, _DECLARED_CHANGE_COST, _PHRASE_DISCOUNT = 1.0, 0.25, 0.03
"""In bars of foreign notes. The discount is for every fourth bar from the first."""
_MIN_SECTION_BARS, _MIN_INNER_SECTION_BARS = 4, 9
"""Unless the file declares it, a section of eight bars between two others is a bridge, not a modulation."""
_OPENING_WEIGHT = 1.5
"""The opening signature prevails unless another lasts this many times as long."""


class KeyMap(NamedTuple):
    key: Key
    """The prevailing key."""
    changes: BeatMap[Key]
    """From beat 0; empty if the music stays in `key`."""
    reason: str


def find_key_map(
    parts: Sequence[Part],
    chords: tuple[ChordSpan, ...],
    bar_onsets: Array,
    metre: Metre,
    signatures: BeatMap[KeySignature],
) -> KeyMap:
    """`parts` are on one grid and have roles. `signatures` are those that the file declares."""
    pitched = [part for part in parts if part.is_pitched or part.role == "melody"]
    if not pitched:
        return _find_chart_key(chords, signatures)
    notes = merge_notes([part.notes for part in pitched])
    melody = next((part.notes for part in pitched if part.role == "melody"), notes)
    if not len(bar_onsets):
        bar_onsets = np.arange(0, notes.onsets[-1] + metre.bar_beats, metre.bar_beats)
    onsets, shifts = _find_sections(notes, bar_onsets, [beat for beat, _ in signatures[1:]])
    if len(onsets) == 1:
        key, reason = estimate_key(
            melody, chords, metre, _find_longest_signature(signatures, notes.ends.max())
        )
        return KeyMap(key, (), reason)
    lengths = np.diff(onsets, append=notes.ends.max())
    totals = np.bincount(shifts, lengths * np.where(shifts == shifts[0], _OPENING_WEIGHT, 1))
    transpositions = totals.argmax() - shifts
    main_section = int((lengths * (transpositions == 0)).argmax())
    signature = _get_signature(signatures, onsets[main_section] + lengths[main_section] / 2)
    key, reason = estimate_key(*_transpose_sections(melody, chords, onsets, transpositions), metre, signature)
    changes = []
    for onset, length, transposition in zip(
        *(a.tolist() for a in (onsets, lengths, transpositions)), strict=True
    ):
        section_key = key.transpose_by(-transposition)
        if transposition:
            section_key = _choose_relative_key(
                section_key, key, _get_signature(signatures, onset + length / 2)
            )
        changes.append((onset, section_key))
    bars = bar_onsets.searchsorted(onsets).tolist()
    sections = ", ".join(
        f"{each} from bar {bar + 1}" for bar, (_, each) in zip(bars[:6], changes, strict=False)
    )
    return KeyMap(key, tuple(changes), f"{reason}; it modulates: {sections}{', ...' * (len(changes) > 6)}")


def _find_chart_key(chords: tuple[ChordSpan, ...], signatures: BeatMap[KeySignature]) -> KeyMap:
    """Return the key of a score without pitched notes."""
    signature = _get_signature(signatures, 0.0)
    if not any(chord for _, chord in chords) or (
        signature and signature.has_tonic and signature.key != Key()
    ):
        key = signature.key if signature else Key()
        return KeyMap(key, (), f"key: {key}, {'as written' if signature else 'as none is given'}")
    key = Progression((tuple(chord for _, chord in chords),)).key
    return KeyMap(key, (), f"key: {key}, from the chords")


def _get_signature(signatures: BeatMap[KeySignature], beat: float) -> KeySignature | None:
    return get_value_at(signatures, beat) if signatures else None


def _find_longest_signature(signatures: BeatMap[KeySignature], end_beat: float) -> KeySignature | None:
    totals: dict[KeySignature, float] = {}
    for (onset, signature), (end, _) in zip(signatures, (*signatures[1:], (end_beat, None)), strict=False):
        totals[signature] = totals.get(signature, 0) + end - onset
    return max(totals, key=totals.__getitem__, default=None)


def _find_sections(notes: NoteArray, bar_onsets: Array, declared_beats: list[float]) -> tuple[Array, Array]:
    """Return the onset of each section, and its `Key.shift` modulo 12."""
    bars = np.maximum(0, bar_onsets.searchsorted(notes.onsets + BEAT_TOLERANCE) - 1)
    weights = np.sqrt(np.minimum(np.maximum(notes.durations, 0.1), 2))
    chroma = np.bincount(12 * bars + notes.pitches % 12, weights, 12 * (bars[-1] + 1)).reshape(-1, 12)
    bar_totals = chroma.sum(axis=1, keepdims=True)
    costs = chroma / np.maximum(bar_totals, bar_totals.sum() / len(chroma) / 2) @ SIGNATURE_COSTS
    home_shift = costs.sum(axis=0).argmin()
    change_costs = np.full(len(costs), _CHANGE_COST)
    change_costs[bars[0] % 4 :: 4] = _CHANGE_COST - _PHRASE_DISCOUNT
    declared_bars = bar_onsets.searchsorted(np.array(declared_beats) - BEAT_TOLERANCE)
    change_costs[declared_bars[declared_bars < len(costs)]] = _DECLARED_CHANGE_COST
    gains = (costs[:, home_shift, None] - costs).cumsum(axis=0)
    if (gains - np.minimum(np.minimum.accumulate(gains), 0)).max() <= change_costs.min():
        return np.zeros(1), np.array([home_shift])  # No run of bars can repay a change.
    path = find_best_path(-costs, change_costs)
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    bar_counts, min_counts = np.diff(starts, append=len(path)), np.full(len(starts), _MIN_SECTION_BARS)
    is_excursion = (path[starts[:-2]] == path[starts[2:]]) & ~np.isin(starts[1:-1], declared_bars)
    min_counts[1:-1][is_excursion] = _MIN_INNER_SECTION_BARS
    starts = starts[(bar_counts >= min_counts) | (bar_counts == bar_counts.max())]
    starts = starts[np.diff(path[starts], prepend=-1) != 0]
    return np.append(0.0, bar_onsets[starts[1:]]), path[starts]


def _transpose_sections(
    melody: NoteArray, chords: tuple[ChordSpan, ...], onsets: Array, transpositions: Array
) -> tuple[NoteArray, tuple[ChordSpan, ...]]:
    by_note, by_chord = (
        transpositions[onsets[1:].searchsorted(beats, "right")]
        for beats in (melody.onsets, [onset for onset, _ in chords])
    )
    return melody._replace(pitches=melody.pitches + by_note), tuple(
        ChordSpan(onset, chord and chord.transpose_by(semitones))
        for (onset, chord), semitones in zip(chords, by_chord.tolist(), strict=True)
    )


def _choose_relative_key(transposed_key: Key, main_key: Key, signature: KeySignature | None) -> Key:
    """Of the keys with the signature of `transposed_key`, prefer a declared one, then the parallel key."""
    candidates = [Key(main_key.tonic, "major"), Key(main_key.tonic, "minor")]
    if signature and signature.has_tonic:
        candidates.insert(0, signature.key)
    return next((key for key in candidates if key.shift == transposed_key.shift), transposed_key)
