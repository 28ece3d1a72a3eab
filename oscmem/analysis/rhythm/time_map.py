"""Conversions between time axes, and their application to a whole score."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oscmem.music.score import DEFAULT_MIDI_TEMPO, BeatMap, Part, Score, round_beats
from oscmem.storage.state import Array

type TimeMap = Callable[[Array], Array]
"""A non-decreasing function from times on one axis to times on another."""

_EXTRAPOLATION_SPAN = 1e7


def build_time_map(source: Array, target: Array, outer_slope: float) -> TimeMap:
    """Interpolate between the points (`source`, `target`), and continue beyond them at `outer_slope`."""
    source = np.concatenate(([source[0] - _EXTRAPOLATION_SPAN], source, [source[-1] + _EXTRAPOLATION_SPAN]))
    rise = outer_slope * _EXTRAPOLATION_SPAN
    target = np.concatenate(([target[0] - rise], target, [target[-1] + rise]))
    return lambda times: np.interp(times, source, target)


def build_seconds_map(score: Score) -> TimeMap:
    """Return the map from the beats of `score` to seconds."""
    beats, tempos = np.array(score.tempo_map or ((0.0, score.tempo or DEFAULT_MIDI_TEMPO),)).T
    seconds = np.cumsum(np.diff(beats, prepend=0) * 60 / np.append(DEFAULT_MIDI_TEMPO, tempos[:-1]))
    if beats[0] > 0:
        beats, seconds = np.append(0, beats), np.append(0, seconds)
    return build_time_map(beats, seconds, 60 / tempos[-1])


def warp_score(score: Score, time_map: TimeMap) -> Score:
    """Return `score` with every time converted by `time_map`, except its bar lines and metre map."""
    chord_onsets = _warp_positions([span.onset for span in score.chords], time_map)
    return replace(
        score,
        parts=tuple(_warp_part(part, time_map) for part in score.parts),
        key_signature_map=_warp_beat_map(score.key_signature_map, time_map),
        tempo_map=_warp_beat_map(score.tempo_map, time_map),
        chords=tuple(
            span._replace(onset=onset) for span, onset in zip(score.chords, chord_onsets, strict=True)
        ),
    )


def _warp_positions(beats: list[float], time_map: TimeMap) -> list[float]:
    return round_beats(time_map(np.array(beats))).clip(0).tolist() if beats else []


def _warp_beat_map[T](beat_map: BeatMap[T], time_map: TimeMap) -> BeatMap[T]:
    """The first entry stays at beat 0. Of entries that move to the same beat, the last is kept."""
    beats = _warp_positions([beat for beat, _ in beat_map], time_map)
    values = {
        beat if old_beat else 0.0: value for beat, (old_beat, value) in zip(beats, beat_map, strict=True)
    }
    return tuple(values.items())


def _warp_part(part: Part, time_map: TimeMap) -> Part:
    notes = part.notes
    played_onsets = notes.onsets + notes.offsets
    onsets, ends, played_onsets, played_ends = time_map(
        np.array([notes.onsets, notes.ends, played_onsets, played_onsets + notes.played_durations])
    )
    notes = notes._replace(
        onsets=round_beats(onsets),
        ends=round_beats(ends),
        offsets=played_onsets - onsets,
        played_durations=played_ends - played_onsets,
    )
    return part._replace(notes=notes, pedal=time_map(part.pedal))
