"""Alignment of a performance that follows no click."""

from dataclasses import replace

import numpy as np

from oscmem.analysis.rhythm.bar_lines import COMPOUND_METRES, SIMPLE_METRES, BarLines, estimate_bar_lines
from oscmem.analysis.rhythm.beat_tracking import BeatTrack, measure_period, track_beats
from oscmem.analysis.rhythm.note_values import STEPS_PER_BEAT, move_to_onsets, round_to_division
from oscmem.analysis.rhythm.onset_accents import Onsets, group_onsets
from oscmem.analysis.rhythm.time_map import build_seconds_map, build_time_map, warp_score
from oscmem.music import Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import Score, round_beats
from oscmem.storage.state import Array

_MIN_ONSETS = 3
_DOUBLED_WALTZ, _MIN_DOUBLED_WALTZ_DENSITY = Metre(3, 2), 1.6
"""3/4 in which the tracker followed the eighth notes. It is considered above this many onsets per pulse."""
_MAX_SWING_MIDDLE_RATIO = 0.15
"""Ternary pulses are swing if their second third has at most this many onsets per onset on their last."""


def align_free_take(score: Score, stated_metre: Metre | None) -> tuple[Score, BarLines] | None:
    """Return `score` in the player's beats with its bar lines, or None if it has too few onsets."""
    timed = warp_score(score, build_seconds_map(score))
    onsets = group_onsets(timed.parts)
    if len(onsets.times) < _MIN_ONSETS:
        return None
    track = track_beats(onsets, stated_metre)
    if track.beats[-1] == track.beats[0]:
        return None
    metres = (stated_metre,) if stated_metre else _list_metres(track, onsets)
    beats = track.beats * metres[0].pulse_beats
    aligned, bars = _find_bars(timed, onsets, beats, metres)
    if bars.metre == _DOUBLED_WALTZ and not stated_metre:
        beats = (beats + np.bincount(bars.onsets.astype(np.int64) % 2).argmax()) / 2
        aligned, bars = _find_bars(timed, onsets, beats, (Metre(3, 4),))
    if (shortened_beats := _remove_pauses(beats, bars))[-1] < beats[-1] - BEAT_TOLERANCE:
        aligned, bars = _find_bars(timed, onsets, shortened_beats, (bars.metre,))
    reason = f"rhythm: played without the file's click, at about {aligned.tempo:.0f} quarter notes a minute"
    return replace(aligned, remarks=(*score.remarks, reason)), bars


def _list_metres(track: BeatTrack, onsets: Onsets) -> tuple[Metre, ...]:
    thirds = np.bincount(np.rint(track.beats * 3).astype(np.int64) % 3, minlength=3)
    if track.is_ternary and thirds[1] > _MAX_SWING_MIDDLE_RATIO * thirds[2]:
        return (*COMPOUND_METRES, Metre(9, 8))
    is_subdivided = len(onsets.times) > _MIN_DOUBLED_WALTZ_DENSITY * (track.beats[-1] - track.beats[0])
    return (*SIMPLE_METRES, _DOUBLED_WALTZ) if is_subdivided else SIMPLE_METRES


def _find_bars(
    timed: Score, onsets: Onsets, beats: Array, metres: tuple[Metre, ...]
) -> tuple[Score, BarLines]:
    aligned = _move_to_beats(timed, onsets, beats, metres[0].pulse_beats)
    return aligned, estimate_bar_lines(aligned.parts, metres, is_free=True)


def _move_to_beats(timed: Score, onsets: Onsets, beats: Array, pulse_beats: float) -> Score:
    """Convert `timed` from seconds, so that its `onsets` are at `beats`."""
    start_times, times = onsets.start_times, onsets.times
    is_main = np.append(True, beats[1:] > beats[:-1])
    beat_seconds = measure_period(beats[is_main], times[is_main])
    pulses = np.arange(beats[0] // pulse_beats, beats[-1] // pulse_beats + 2) * pulse_beats
    pulse_times = build_time_map(beats[is_main], times[is_main], beat_seconds)(pulses)
    played = warp_score(timed, build_time_map(pulse_times, pulses, 1 / beat_seconds))
    parts = []
    for timed_part, part in zip(timed.parts, played.parts, strict=True):
        positions = beats[start_times.searchsorted(timed_part.notes.onsets, "right") - 1]
        if len(timed.parts) == 1 and part.role == "melody":
            positions = _separate_ornaments(positions, part.notes.onsets)
        parts.append(part._replace(notes=move_to_onsets(part.notes, positions, part.role == "melody")))
    tempos = 60 * pulse_beats / np.diff(pulse_times)
    return replace(
        played,
        parts=tuple(parts),
        tempo=round(60 / beat_seconds, 1),
        tempo_map=tuple(zip(pulses[:-1].tolist(), tempos.tolist(), strict=True)),
    )


def _separate_ornaments(onsets: Array, played_onsets: Array) -> Array:
    """Give the notes of a lone melody that share a position their played distances, so that none is lost."""
    firsts = onsets.searchsorted(onsets)
    delays = round_to_division(played_onsets - played_onsets[firsts], STEPS_PER_BEAT)
    next_onsets = np.append(onsets, np.inf)[onsets.searchsorted(onsets, "right")]
    return np.maximum(onsets, np.minimum(onsets + delays, next_onsets - 1 / STEPS_PER_BEAT))


def _remove_pauses(beats: Array, bars: BarLines) -> Array:
    """Return `beats` without the breaths and fermatas that make bars irregular.

    The beats by which a bar is irregular are taken from the longest gap between onsets in or next to it.
    """
    bar_beats, gaps = bars.metre.bar_beats, np.diff(beats, prepend=beats[0])
    excesses = np.diff(bars.onsets) % bar_beats
    for bar in np.flatnonzero(excesses):
        first, last = beats.searchsorted(bars.onsets[bar : bar + 2] + np.array([-0.5, 1.01]) * bar_beats)
        if first < last and gaps[first:last].max() > max(excesses[bar], bars.metre.pulse_beats):
            gaps[first + gaps[first:last].argmax()] -= excesses[bar]
    return round_beats(beats[0] + gaps.cumsum())
