"""The outline of a seed: its echoes, each phrase's range and cadence, and the note count of each bar.

A chorus that takes a seed's form also follows its outline, with new notes. An echo is a passage that repeats
one from at least a bar earlier: exactly, transposed diatonically, or in rhythm only.
"""

import numpy as np

from oscmem.models.memristor.context import DIATONIC_STEPS
from oscmem.models.memristor.grid import BAR_TICKS, IOI, MAX_IOI, ONSET, PITCH, PULSE_TICKS, get_median_ioi
from oscmem.models.memristor.phrase import KEEP_PITCH, KEEP_RHYTHM
from oscmem.physics import kernel_subroutine, nonallocating_kernel, to_int64
from oscmem.storage.state import Array

PHRASE_BARS, MAX_OUTLINE_BARS, MAX_ECHOES = 4, 128, 64
ECHO_START, ECHO_END, ECHO_LAG, ECHO_STEPS, ECHO_CONSTRAINT = range(5)
"""The columns of an echo: its ticks, the ticks back to its source, its transposition and its constraint."""
OUTLINE = np.dtype(
    [
        ("echoes", np.int32, (MAX_ECHOES, 5)),  # In order of time; unused rows are zero.
        # The lowest and highest pitch; the cadence's onset in the phrase, IOI (0: none) and pitch class.
        ("phrases", np.int32, (MAX_OUTLINE_BARS // PHRASE_BARS, 5)),
        ("bar_note_counts", np.int16, MAX_OUTLINE_BARS),
        ("median_ioi", np.int32),
    ],
    align=True,
)
_MATCH = np.dtype([("score", np.float64), ("lag", np.int64), ("steps", np.int64), ("constraint", np.int64)])
"""The best echo found so far that contains a note."""

# Heuristic thresholds that separate an echo from a coincidence.
_MIN_REPEAT_NOTES, _MIN_SEQUENCE_NOTES = 5, 7
_MIN_RHYTHM_BITS = 20  # Measured in information, because any two runs of even quavers match.
_PITCH_MATCH_BONUS = 1e6  # Ranks every pitch match above every rhythm match.
_OPENING_NOTES, _OPENING_BARS = 4, 8


def learn_outlines(melodies: list[Array]) -> Array:
    """Return an `OUTLINE` for each encoded melody."""
    outlines = np.zeros(len(melodies), OUTLINE)
    for index, melody in enumerate(melodies):
        bar_ticks = int(melody[0, BAR_TICKS])
        notes = _remove_upbeats(melody[melody[:, ONSET] < MAX_OUTLINE_BARS * bar_ticks], bar_ticks)
        if len(notes):
            notes = _fill_empty_bars(notes, bar_ticks)
            ioi_bits = np.log2(len(notes) / np.bincount(notes[:, IOI])[notes[:, IOI]])
            outlines["median_ioi"][index] = get_median_ioi(notes)
            _fill_outline(outlines, index, notes, ioi_bits, np.zeros(len(notes), _MATCH))
    return outlines


def _remove_upbeats(notes: Array, bar_ticks: int) -> Array:
    """Remove the upbeat from the opening and from its repeats, because a chorus starts on a downbeat."""
    onsets, upbeat_count = notes[:, ONSET], np.count_nonzero(notes[:, ONSET] < 0)
    if not upbeat_count:
        return notes
    is_kept, opening = onsets >= 0, notes[: upbeat_count + _OPENING_NOTES, PITCH].tolist()
    for start in np.flatnonzero((onsets - onsets[0]) % (PHRASE_BARS * bar_ticks) == 0).tolist():
        if notes[start : start + len(opening), PITCH].tolist() == opening:
            is_kept[start : start + upbeat_count] = False
    notes = notes[is_kept]
    notes[:-1, IOI] = np.maximum(1, np.minimum(notes[1:, ONSET] - notes[:-1, ONSET], MAX_IOI))
    return notes


def _fill_empty_bars(notes: Array, bar_ticks: int) -> Array:
    """Copy the opening bars into later bars that have no notes, as an interlude."""
    start_bars, end_bars = notes[:, ONSET] // bar_ticks, (notes[:, ONSET] + notes[:, IOI] - 1) // bar_ticks
    segments = [notes]
    for index in np.flatnonzero(start_bars[1:] > end_bars[:-1] + 1):
        for empty_bar in range(max(_OPENING_BARS, end_bars[index] + 1), start_bars[index + 1]):
            segments.append(notes[start_bars == empty_bar % _OPENING_BARS])
            segments[-1][:, ONSET] += (empty_bar - empty_bar % _OPENING_BARS) * bar_ticks
    if len(segments) == 1:
        return notes
    notes = np.concatenate(segments)
    return notes[notes[:, ONSET].argsort(kind="stable")]


@nonallocating_kernel
def _fill_outline(outlines: Array, outline_index: int, notes: Array, ioi_bits: Array, matches: Array) -> None:
    """`ioi_bits` is the information in each note's IOI, and `matches` is zeroed scratch space."""
    outline, bar_ticks, first = outlines[outline_index], to_int64(notes[0, BAR_TICKS]), 0
    lag_step = bar_ticks if bar_ticks % (2 * notes[0, PULSE_TICKS]) else bar_ticks // 2
    for lag in range(bar_ticks, notes[-1, ONSET] + 1, lag_step):
        while notes[first, ONSET] < lag:
            first += 1
        _find_matches(notes, ioi_bits, matches, first, lag)
    _merge_matches(outline["echoes"], notes, matches)
    first, phrase_ticks = 0, PHRASE_BARS * bar_ticks
    for index in range(len(notes)):
        onset = notes[index, ONSET]
        outline["bar_note_counts"][onset // bar_ticks] += 1
        if index + 1 == len(notes) or notes[index + 1, ONSET] // phrase_ticks != onset // phrase_ticks:
            _summarise_phrase(outline["phrases"][onset // phrase_ticks], notes, first, index + 1, bar_ticks)
            first = index + 1


@kernel_subroutine
def _summarise_phrase(summary: Array, notes: Array, start: int, stop: int, bar_ticks: int) -> None:
    """Write the range and the cadence of `notes[start:stop]` to `summary`.

    The cadence is the note with the position and pitch class of the melody's last note, if there is one, and
    otherwise the longest note that reaches the phrase's last bar.
    """
    phrase_ticks, low, high, cadence, best_score = PHRASE_BARS * bar_ticks, 127, 0, start, 0
    for index in range(start, stop):
        onset, ioi, pitch = (
            notes[index, ONSET] % phrase_ticks,
            notes[index, IOI],
            to_int64(notes[index, PITCH]),
        )
        low, high = min(low, pitch), max(high, pitch)
        matches_ending = (onset == notes[-1, ONSET] % phrase_ticks) & (pitch % 12 == notes[-1, PITCH] % 12)
        is_candidate = (onset + ioi > phrase_ticks - bar_ticks) & (onset >= phrase_ticks // 2)
        score = (ioi + MAX_IOI * matches_ending) * is_candidate
        if score > best_score:
            cadence, best_score = index, score
    summary[0], summary[1], summary[2] = low, high, notes[cadence, ONSET] % phrase_ticks
    summary[3], summary[4] = notes[cadence, IOI] * (best_score > 0), notes[cadence, PITCH] % 12


@kernel_subroutine
def _find_matches(notes: Array, ioi_bits: Array, matches: Array, first: int, lag: int) -> None:
    """Record each run with the rhythm of `lag` ticks earlier, and each part of it with one transposition."""
    source, rhythm_start, pitch_start, run_steps, bits, continues = -1, first, first, 0, 0.0, False
    for stop in range(first, len(notes) + 1):  # The extra iteration closes the open runs.
        index = min(stop, len(notes) - 1)
        source_tick = notes[index, ONSET] - lag
        while notes[source + 1, ONSET] <= source_tick:
            source += 1
        is_aligned = (index == stop) & (source >= 0) & (notes[source, ONSET] == source_tick)
        steps = DIATONIC_STEPS[notes[index, PITCH]] - DIATONIC_STEPS[notes[source, PITCH]]
        continues &= is_aligned
        if (steps != run_steps) | (not continues):
            if stop - pitch_start >= (_MIN_SEQUENCE_NOTES if run_steps else _MIN_REPEAT_NOTES):
                score = _PITCH_MATCH_BONUS + (stop - pitch_start) * (1 + (run_steps == 0))
                _record_match(matches, pitch_start, stop, score, lag, run_steps, KEEP_PITCH)
            pitch_start, run_steps = stop, steps
        if not continues:
            if bits > _MIN_RHYTHM_BITS:
                _record_match(matches, rhythm_start, stop, bits, lag, 0, KEEP_RHYTHM)
            rhythm_start, bits = stop, 0.0
        bits, continues = bits + ioi_bits[index], is_aligned & (notes[source, IOI] == notes[index, IOI])


@kernel_subroutine
def _record_match(
    matches: Array, start: int, stop: int, score: float, lag: int, steps: int, constraint: int
) -> None:
    for index in range(start, stop):
        match = matches[index]
        if score > match["score"]:
            match["score"], match["lag"], match["steps"], match["constraint"] = score, lag, steps, constraint


@kernel_subroutine
def _merge_matches(echoes: Array, notes: Array, matches: Array) -> None:
    """Write one row of `echoes` for each run of notes with the same match."""
    count, start = 0, 0
    for stop in range(1, len(notes) + 1):
        is_last, match, following = stop == len(notes), matches[start], matches[stop % len(notes)]
        same_source = (following["lag"] == match["lag"]) & (following["steps"] == match["steps"])
        if is_last or not (same_source & (following["constraint"] == match["constraint"])):
            if (match["constraint"] > 0) & (count < MAX_ECHOES):
                echo = echoes[count]
                echo[ECHO_START] = notes[start, ONSET]
                echo[ECHO_END] = notes[-1, ONSET] + MAX_IOI if is_last else notes[stop, ONSET]
                echo[ECHO_LAG], echo[ECHO_STEPS] = match["lag"], match["steps"]
                echo[ECHO_CONSTRAINT] = match["constraint"]
                count += 1
            start = stop
