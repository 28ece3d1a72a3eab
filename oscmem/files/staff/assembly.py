"""Assembly of staves into a `Score`."""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.files.pedal import apply_pedal
from oscmem.files.staff.bars import TOLERANCE_BEATS, Bar, Staff
from oscmem.files.staff.expression import DEFAULT_VELOCITY, apply_dynamics
from oscmem.files.staff.timeline import StaffTimeline, build_timeline, find_prevailing_value
from oscmem.music import ChordSpan
from oscmem.music.score import NoteArray, Part, Score, round_beats
from oscmem.storage.state import Array

type _PlayedBars = list[tuple[float, Bar]]
"""In playing order, each with its start beat."""


def build_score(
    staves: list[Staff], title: str = "", part_order: str = "", *, are_bars_aligned: bool = False
) -> Score:
    """Return a score with one part for each staff that has notes, and the longest sequence of chord symbols.

    Staves with corresponding bars share one time axis, so a repeat or a jump in one applies to all.
    `are_bars_aligned` states that all of them correspond. `part_order` is ABC's `P:` header field.
    """
    staves = [staff for staff in staves if staff.bars]
    if not staves:
        return Score((), title=title)
    longest = max(staves, key=lambda staff: len(staff.bars))
    is_shared = [are_bars_aligned or _do_bars_correspond(staff.bars, longest.bars) for staff in staves]
    group = [staff for staff, shares in zip(staves, is_shared, strict=True) if shares]
    timeline = build_timeline(_merge_bars(group, longest.bars), part_order)
    parts, event_count, end = [], 0, 0.0
    chords: tuple[ChordSpan, ...] = ()
    for staff, shares in zip(staves, is_shared, strict=True):
        axis = timeline if shares else build_timeline(staff.bars, part_order)
        positions = zip(axis.starts, axis.order, strict=True)
        played = [(start, staff.bars[index]) for start, index in positions if index < len(staff.bars)]
        event_count += sum(len(bar.notes) + len(bar.chords) for _, bar in played)
        limits.check_limit(event_count, limits.MAX_TUNE_NOTES, "notes in a tune")
        limits.check_limit(sum(len(bar.marks) for _, bar in played), limits.MAX_TUNE_NOTES, "marks in a part")
        chords, end = max(chords, _collect_chords(played), key=len), max(end, axis.end)
        limits.check_limit(chords[-1].onset if chords else 0, limits.MAX_TUNE_BEATS, "beats in a tune")
        if any(bar.notes for _, bar in played):
            parts.append(_build_part(staff, played, axis.end))
            limits.check_limit(len(parts), limits.MAX_PARTS, "parts in a tune")
    return _add_maps(Score(tuple(parts), title=title, chords=chords), timeline, end)


def _add_maps(score: Score, timeline: StaffTimeline, end: float) -> Score:
    metre_map, tempo_map = timeline.build_metre_map(), timeline.build_tempo_map()
    key_signature_map = timeline.build_key_signature_map()
    remark = f"bars: {timeline.padded_count} that did not add up were filled with a rest"
    return replace(
        score,
        key_signature=find_prevailing_value(key_signature_map, end),
        metre=timeline.metre,
        tempo=find_prevailing_value(tempo_map, end),
        key_signature_map=key_signature_map,
        metre_map=metre_map,
        tempo_map=tempo_map,
        bar_onsets=timeline.compute_bar_onsets(metre_map, end),
        remarks=(remark,) if timeline.padded_count else (),
    )


def _do_bars_correspond(bars: list[Bar], longest: list[Bar]) -> bool:
    """Return False if many bar lengths differ, or if `longest` writes out what `bars` repeats."""
    if bars is longest:
        return True
    pairs = list(zip(bars, longest, strict=False))
    mismatch_count = sum(abs(bar.beats - other.beats) > TOLERANCE_BEATS for bar, other in pairs)
    has_own_repeat = any(bar.repeat_count > other.repeat_count for bar, other in pairs)
    return 4 * mismatch_count <= len(bars) and (len(bars) == len(longest) or not has_own_repeat)


def _merge_bars(staves: list[Staff], longest: list[Bar]) -> list[Bar]:
    """Return bars with the marks of all `staves`. In a conflict the first staff that is not drums decides."""
    if len(staves) == 1:
        return longest
    merged = [Bar() for _ in longest]
    for staff in sorted(staves, key=attrgetter("is_drums")):
        for target, bar in zip(merged, staff.bars, strict=False):
            target.metre = target.metre or bar.metre
            if not (target.metre and abs(target.beats - target.metre.bar_beats) < TOLERANCE_BEATS):
                is_complete = target.metre and abs(bar.beats - target.metre.bar_beats) < TOLERANCE_BEATS
                target.beats = bar.beats if is_complete else max(target.beats, bar.beats)
            target.key_signature = target.key_signature or bar.key_signature
            target.marks += bar.marks
            target.part_label = target.part_label or bar.part_label
            target.starts_repeat |= bar.starts_repeat
            target.follows_double_bar |= bar.follows_double_bar
            target.ending_passes = target.ending_passes or bar.ending_passes
            target.continues_ending |= bar.continues_ending
            target.repeat_count = target.repeat_count or bar.repeat_count
    return merged


def _collect_chords(played: _PlayedBars) -> tuple[ChordSpan, ...]:
    """Return an empty tuple if N.C. is the only symbol."""
    chords = {round(start + onset, 6): chord for start, bar in played for onset, chord in bar.chords}
    return tuple(map(ChordSpan._make, sorted(chords.items()))) if any(chords.values()) else ()


def _build_part(staff: Staff, played: _PlayedBars, end: float) -> Part:
    apply_dynamics(staff.bars)
    onsets, ends, releases, pitches, velocities = _merge_tied_notes(played).T
    if pitches.min() < 0 or pitches.max() > 127:
        raise OscmemError("a note is outside the MIDI range, C-1 to G9; check its octave")
    limits.check_limit(ends.max(), limits.MAX_TUNE_BEATS, "beats in a tune")  # A note can outlast its bar.
    pedal = _collect_pedal_presses(played, end)
    onsets, releases = round_beats(onsets), round_beats(releases)
    velocities = np.rint(velocities).clip(1, 127).astype(np.int64)
    notes = NoteArray(
        onsets,
        round_beats(ends),
        pitches.astype(np.int64),
        velocities,
        np.zeros(len(onsets)),
        releases - onsets,
    )
    if (onsets[1:] < onsets[:-1]).any():  # A bar that is longer than the other staves' overlaps the next.
        notes = notes.select_notes(onsets.argsort(kind="stable"))
    role = "drums" if staff.is_drums else ""
    part = Part(notes, staff.name, role, staff.has_lyrics, staff.program, staff.volume, staff.pan, pedal)
    return part if staff.is_drums else apply_pedal(part)


def _merge_tied_notes(played: _PlayedBars) -> Array:
    """Return one row for each note: onset, end, release, pitch and velocity."""
    rows: list[list[float]] = []
    open_ties: dict[int, list[float]] = {}
    get_offset = attrgetter("offset")
    for start, bar in played:
        for note in sorted(bar.notes, key=get_offset):
            onset = start + note.offset
            beats = note.beats if note.beats > TOLERANCE_BEATS else TOLERANCE_BEATS
            row = open_ties.pop(note.pitch, None) if open_ties else None
            if row and abs(row[1] - onset) < TOLERANCE_BEATS:
                row[1:3] = onset + beats, onset + beats * note.gate
            else:
                velocity = (note.velocity or DEFAULT_VELOCITY) + note.accent
                rows.append(row := [onset, onset + beats, onset + beats * note.gate, note.pitch, velocity])
            if note.is_tied:
                open_ties[note.pitch] = row
    return np.array(rows)


def _collect_pedal_presses(played: _PlayedBars, end: float) -> Array:
    """Return `Part.pedal`. A press lasts until the next pedal mark, or until `end`."""
    changes = sorted(
        (start + offset, value)
        for start, bar in played
        for offset, kind, value in bar.marks
        if kind == "pedal"
    )
    stops = [*(beat for beat, _ in changes[1:]), end]
    presses = [
        (beat, stop) for (beat, is_down), stop in zip(changes, stops, strict=False) if is_down and stop > beat
    ]
    return round_beats(np.array(presses).reshape(-1, 2))
