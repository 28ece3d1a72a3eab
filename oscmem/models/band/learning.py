"""Convert a score into the tables of a learned song. Each table column is one array under an explicit key.

A pitch is stored with the root of its chord and its function over that chord, so that it can be played over
any other. A note that crosses a bar line is stored again in the next bar as a tied note, so that a player
who enters at that bar can strike it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oscmem.models.band.chord_scale import CHORD_TONE, CHROMATIC_TONE, IS_HELD, IS_PASSING, SCALE_TONE
from oscmem.models.base import MAX_EARLY_BEATS, LearnedArrays
from oscmem.music import Chord, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import NoteArray, Part, Score, merge_notes
from oscmem.storage.state import Array

ACCOMPANYING_ROLES = ("bass", "chords", "counter", "drums")
MAX_BARS = 256
"""Per song. Later bars are not learned."""
MAX_PARTS = 15
"""Per song: every voice but the melody. The parts with the fewest notes are left out."""
TICKS_PER_BEAT = 24
TIED, ANTICIPATES, APPROACHES, LACKS_THIRD = 1, 2, 4, 32
"""Bits of `note_flags`. `chord_scale` has the others."""

PUSH_BEATS = 0.5
"""A note that starts this close before a strong beat and is held over it belongs to the coming chord."""
_MIN_TIED_BEATS = 0.75
_MAX_TIED_BARS = 8
_ROOT_SHARE = 0.6
"""A part follows the root if its lowest note is the root under at least this share of the chords."""
_BELOW_MELODY_SHARE = 0.9
_DOUBLING_SHARE = 0.75
_JITTER_SHARE = 0.5
"""Of a drummer's deviation from their own groove, which would otherwise recur with each repeat of a bar."""


class _Timeline(NamedTuple):
    """The bars, chords and keys of a score. Pitch-class sets are bit masks."""

    bar_onsets: Array
    bar_beats: float
    chord_onsets: Array
    roots: Array
    basses: Array
    chord_masks: Array
    key_masks: Array
    key_shifts: Array
    """For each chord, the semitones from the white keys to the key at its onset."""

    def find_chord_indices(self, beats: Array) -> Array:
        return np.maximum(self.chord_onsets.searchsorted(beats + BEAT_TOLERANCE) - 1, 0)


def _to_mask(pitch_classes: Sequence[int]) -> int:
    return sum({1 << pitch_class for pitch_class in pitch_classes})


def _build_timeline(score: Score) -> _Timeline:
    spans = [(onset, chord) for onset, chord in score.chords if chord] or [(0.0, Chord(score.key.tonic))]
    keys = [score.get_key_at(onset) for onset, _ in spans]
    chord_masks = {chord: _to_mask(chord.pitch_classes) for chord in {chord for _, chord in spans}}
    key_masks = {key: _to_mask(key.pitch_classes) for key in set(keys)}
    return _Timeline(
        np.asarray(score.bar_onsets, float),
        (score.metre or Metre()).bar_beats,
        np.array([onset for onset, _ in spans]),
        np.array([chord.root for _, chord in spans]),
        np.array([chord.bass_pitch_class for _, chord in spans]),
        np.array([chord_masks[chord] for _, chord in spans]),
        np.array([key_masks[key] for key in keys]),
        np.array([key.shift for key in keys]),
    )


def select_parts(score: Score) -> list[Part]:
    """Return the accompanying parts in line-up order: the first of each role, then the others.

    Drum parts are merged. Counter-lines are ordered from high to low, and other roles by note count.
    """
    parts = [part for part in score.parts if part.role in ACCOMPANYING_ROLES[:-1]]
    parts.sort(key=lambda part: -part.notes.size)
    if kits := [part for part in score.parts if part.role == "drums"]:
        parts.insert(0, kits[0]._replace(notes=merge_notes([kit.notes for kit in kits])))
    by_role = {role: [part for part in parts[:MAX_PARTS] if part.role == role] for role in ACCOMPANYING_ROLES}
    by_role["counter"].sort(key=lambda part: -part.notes.pitches.mean())
    return [group[0] for group in by_role.values() if group] + [
        part for group in by_role.values() for part in group[1:]
    ]


def _split_at_bar_lines(notes: NoteArray, bar_onsets: Array) -> tuple[Array, Array, Array]:
    """Return the index into `notes`, the onset and the bar of each note and of each tied continuation."""
    first_bars = np.maximum(bar_onsets.searchsorted(notes.onsets + BEAT_TOLERANCE) - 1, 0)
    last_bars = bar_onsets.searchsorted(notes.ends - _MIN_TIED_BEATS + BEAT_TOLERANCE) - 1
    counts = 1 + np.clip(last_bars - first_bars, 0, _MAX_TIED_BARS)
    indices = np.repeat(np.arange(notes.size), counts)
    bars = first_bars[indices] + np.arange(len(indices)) - np.repeat(counts.cumsum() - counts, counts)
    onsets = np.maximum(notes.onsets[indices], bar_onsets[bars])
    order = np.lexsort((notes.pitches[indices], onsets))
    return indices[order], onsets[order], bars[order]


def _classify_pitches(columns: LearnedArrays, onsets: Array, timeline: _Timeline, is_bass: bool) -> None:
    """Add the columns that describe each pitch relative to its chord, and the flags that depend on chords."""
    pitches, lengths, positions = (columns[name] for name in ("pitch", "length", "position"))
    lead = -positions % (timeline.bar_beats / 2 if timeline.bar_beats % 2 == 0 else timeline.bar_beats)
    anticipates = (lead > BEAT_TOLERANCE) & (lead <= PUSH_BEATS) & (lengths > lead + PUSH_BEATS / 2)
    chords = timeline.find_chord_indices(onsets + lead * anticipates)
    # A figure is what a part plays in one bar over one chord. It is moved by octaves as a whole.
    figure_starts = np.flatnonzero(np.diff(chords, prepend=-1) | np.diff(columns["bar"], prepend=-1))
    figure_sizes = np.diff(figure_starts, append=len(pitches))
    roots, bits = timeline.roots[chords], 1 << pitches % 12
    functions = np.where(timeline.key_masks[chords] & bits, SCALE_TONE, CHROMATIC_TONE)
    functions[timeline.chord_masks[chords] & bits > 0] = CHORD_TONE
    next_steps = np.diff(pitches, append=pitches[-1])
    is_step = (np.abs(next_steps) <= 2) & (next_steps != 0)
    approaches = np.zeros(len(pitches), bool)
    if is_bass:
        # The note that opens a figure and fills half of it acts as the root, as does a slash bass.
        repeats_first = pitches % 12 == np.repeat(pitches[figure_starts] % 12, figure_sizes)
        has_pedal = 2 * np.add.reduceat(repeats_first.astype(int), figure_starts) >= figure_sizes
        acts_as_root = repeats_first & np.repeat(has_pedal & (figure_sizes > 2), figure_sizes)
        acts_as_root |= pitches % 12 == timeline.basses[chords]
        roots, functions[acts_as_root] = np.where(acts_as_root, pitches % 12, roots), CHORD_TONE
        changes = np.diff(timeline.basses[chords], append=timeline.basses[chords[-1]]) != 0
        approaches = changes & is_step & (pitches % 12 != roots) & (lengths <= 1) & ~anticipates
    is_passing = (lengths <= 0.5) & (positions % 1 > BEAT_TOLERANCE) & is_step
    is_in_block = onsets.searchsorted(onsets, "right") - onsets.searchsorted(onsets) > 2
    columns["flags"] |= ANTICIPATES * anticipates | APPROACHES * approaches
    columns["flags"] |= IS_PASSING * (is_passing & ~is_in_block) | IS_HELD * (is_in_block | (lengths > 1))
    has_third = np.logical_or.reduceat(np.isin((pitches - roots) % 12, (3, 4)), figure_starts)
    columns["flags"] |= LACKS_THIRD * ~np.repeat(has_third, figure_sizes)
    columns |= {
        "root": roots,
        "function": functions,
        "key_shift": timeline.key_shifts[chords],
        "approach_step": next_steps * approaches,
        "figure_low": np.repeat(np.minimum.reduceat(pitches, figure_starts), figure_sizes),
        "figure_high": np.repeat(np.maximum.reduceat(pitches, figure_starts), figure_sizes),
    }


def _tabulate_notes(part: Part, timeline: _Timeline, is_bass: bool) -> LearnedArrays:
    notes = part.notes
    if part.role == "drums":
        notes = notes._replace(ends=np.minimum(notes.ends, notes.onsets + _MIN_TIED_BEATS / 2))
    indices, onsets, bars = _split_at_bar_lines(notes, timeline.bar_onsets)
    is_tied = onsets > notes.onsets[indices]
    lengths = np.maximum(notes.ends[indices] - onsets, 1 / TICKS_PER_BEAT)
    played_lengths = notes.played_durations[indices] - (onsets - notes.onsets[indices])
    columns = {
        "bar": bars,
        "position": onsets - timeline.bar_onsets[bars],
        "length": lengths,
        "articulation": np.clip(played_lengths / lengths, 0.05, 4.0),
        "pitch": notes.pitches[indices].astype(np.int64),
        "velocity": notes.velocities[indices],
        "offset": np.clip(notes.offsets[indices], -MAX_EARLY_BEATS, 2 * MAX_EARLY_BEATS) * ~is_tied,
        "flags": TIED * is_tied,
    }
    _classify_pitches(columns, onsets, timeline, is_bass)
    if part.role == "drums":
        _reduce_timing_jitter(columns)
    return columns


def _reduce_timing_jitter(columns: LearnedArrays) -> None:
    """Move each stroke's offset towards the mean of its drum and position, which is the groove."""
    keys = np.rint(columns["position"] * TICKS_PER_BEAT) * 128 + columns["pitch"]
    _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = (np.bincount(groups, columns["offset"]) / counts)[groups]
    columns["offset"] = means + _JITTER_SHARE * (columns["offset"] - means)


def _plays_bass_line(part: Part, first_part: Part) -> bool:
    """Return whether `part` is a bass, or doubles `first_part`, a bass, in unison or octaves."""
    if part.role in ("bass", "drums") or first_part.role != "bass":
        return part.role == "bass"
    own, bass = (
        np.rint(each.notes.onsets * TICKS_PER_BEAT) * 12 + each.notes.pitches % 12
        for each in (part, first_part)
    )
    return bool(np.isin(own, bass).mean() >= _DOUBLING_SHARE)


def _stays_below_melody(part: Part, melody: Part | None) -> bool:
    if melody is None:
        return False
    latest = np.maximum(melody.notes.onsets.searchsorted(part.notes.onsets + BEAT_TOLERANCE) - 1, 0)
    return bool(np.mean(part.notes.pitches <= melody.notes.pitches[latest]) >= _BELOW_MELODY_SHARE)


def _tabulate_harmony(timeline: _Timeline, bars: Array) -> Array:
    """Return, for each bar, the key-relative roots at its start, its middle and the next bar's start."""
    beats = timeline.bar_onsets[bars, None] + timeline.bar_beats * np.array([0, 0.5, 1])
    chords = timeline.find_chord_indices(beats)
    return (timeline.roots[chords] - timeline.key_shifts[chords]) % 12


def learn_song(score: Score) -> LearnedArrays | None:
    """Return the tables of the score's accompaniment, or None if it has none.

    Bars that no accompanying part plays in, and bars of another length than the prevailing one, are left out.
    """
    if not (parts := select_parts(score)):
        return None
    timeline = _build_timeline(score)
    bass_flags = np.array([_plays_bass_line(part, parts[0]) for part in parts])
    tables = [_tabulate_notes(part, timeline, flag) for part, flag in zip(parts, bass_flags, strict=True)]
    notes = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    notes["part"] = np.repeat(np.arange(len(parts)), [len(table["bar"]) for table in tables])
    bar_lengths = np.diff(timeline.bar_onsets, append=timeline.bar_onsets[-1] + timeline.bar_beats)
    is_usable = np.isclose(bar_lengths, timeline.bar_beats)[notes["bar"]]
    is_usable &= notes["position"] < timeline.bar_beats - BEAT_TOLERANCE
    if not len(bars := np.unique(notes["bar"][is_usable])[:MAX_BARS]):
        return None
    is_usable &= notes["bar"] <= bars[-1]
    notes = {name: column[is_usable] for name, column in notes.items()}
    notes["bar"] = bars.searchsorted(notes["bar"])
    present, notes["part"] = np.unique(notes["part"], return_inverse=True)
    parts, tables = [parts[index] for index in present], [tables[index] for index in present]
    return {
        **{
            f"note_{name}": column.astype(np.float64 if column.dtype.kind == "f" else np.int16)
            for name, column in notes.items()
        },
        "part_role": np.array([part.role for part in parts]),
        "part_name": np.array([part.name for part in parts]),
        "part_program": np.array([-1 if part.program is None else part.program for part in parts]),
        "part_volume": np.array([part.volume for part in parts], float),
        "part_pan": np.array([part.pan for part in parts], float),
        "part_plays_bass_line": bass_flags[present],
        "part_follows_root": np.array(
            [np.mean(table["figure_low"] % 12 == table["root"]) >= _ROOT_SHARE for table in tables]
        ),
        "part_stays_below_melody": np.array([_stays_below_melody(part, score.melody_part) for part in parts]),
        "bar_roots": _tabulate_harmony(timeline, bars).ravel(),
        "song_metre": np.array([score.metre]),
        "song_tempo": np.array([score.tempo or 0.0]),
    }


def pack_songs(songs: Sequence[LearnedArrays]) -> LearnedArrays:
    """Concatenate the songs' tables, which keeps the number of stored arrays constant."""
    packed = {name: np.concatenate([song[name] for song in songs]) for name in (songs[0] if songs else ())}
    counts = {"note": "note_bar", "part": "part_role", "bar": "bar_roots", "song": "song_tempo"}
    return packed | {
        f"{table}s_per_song": np.array([len(song[name]) for song in songs], np.int64)
        for table, name in counts.items()
    }


def unpack_song(packed: LearnedArrays, index: int) -> LearnedArrays:
    """Return the tables of the song at `index` of `pack_songs`' result."""
    song = {}
    for table in ("note", "part", "bar", "song"):
        counts = packed[f"{table}s_per_song"]
        start = int(counts[:index].sum())
        for name in packed:
            if name.startswith(f"{table}_"):
                song[name] = packed[name][start : start + counts[index]]
    return song
