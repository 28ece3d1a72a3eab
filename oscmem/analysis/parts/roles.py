"""Assignment of a role to every part of a score.

A role comes from the user's request, from the parser (drums), from a name that is a role ("bass",
"chords: guitar"), or else from the notes. The melody's part is reduced to its top line, and its other notes
become a part of their own. If no part is a bass, a two-handed part gives up its lowest line.
"""

import re
from dataclasses import replace

import numpy as np

from oscmem.analysis.parts.hands import find_bass_notes
from oscmem.analysis.parts.keyswitches import remove_keyswitches
from oscmem.analysis.parts.requests import OFF, parse_role_requests
from oscmem.analysis.parts.selection import select_melody_part
from oscmem.analysis.parts.skyline import split_skyline
from oscmem.analysis.parts.texture import (
    find_bass_parts,
    is_chordal,
    is_declared_bass,
    is_two_handed,
    plays_only_chords,
)
from oscmem.errors import OscmemError
from oscmem.music.score import PART_ROLES, Part, Score

_ROLE_NAME = re.compile(rf"({'|'.join(PART_ROLES)})(:|$)")
_MIN_BASS_FRACTION = 0.08
_MIN_CHORD_FRACTION = 0.2
"""A left hand that has fewer notes than this above its lowest line is only a bass."""


def assign_roles(score: Score, track: str | None = None) -> Score:
    """Return `score` with roles. `track` is the user's choice, in the syntax of `requests`."""
    if not score.parts and not score.chords:
        raise OscmemError("contains no notes; choose a file with a melody, drums or chord symbols")
    requests = parse_role_requests(score.parts, str(track)) if track and score.parts else {}
    parts = [part._replace(track_number=number) for number, part in enumerate(score.parts, 1)]
    reasons = []
    if not score.is_notated:
        parts = [remove_keyswitches(part) for part in parts]
        if count := score.note_count - sum(part.notes.size for part in parts):
            reasons.append(f"keyswitches: {count} notes outside their instrument's range are left out")
    parts = _apply_stated_roles(parts, requests)
    melody_index, reason = _choose_melody(parts, requests.get("melody"))
    reasons.append(reason)
    parts = [part._replace(role="") if part.role == "melody" else part for part in parts]
    if melody_index is not None:
        parts[melody_index : melody_index + 1] = pieces = _split_melody(parts[melody_index])
        if len(pieces) > 1:
            reasons.append(
                f"line: the top voice; {pieces[1].notes.size} notes beneath it count as accompaniment"
            )
    parts = [part for part in parts if part.role != OFF]
    if not parts and not score.chords:
        raise OscmemError("every track is off; leave at least one")
    parts = _assign_accompanying_roles(parts, may_add_bass=requests.get("bass") != [])
    # `ROLE=none` also leaves out the parts that would have had that role.
    parts = [part for part in parts if requests.get(part.role) != []] or parts
    return replace(score, parts=tuple(parts), remarks=(*reasons, *score.remarks))


def _apply_stated_roles(parts: list[Part], requests: dict[str, list[int]]) -> list[Part]:
    requested_roles = {index: role for role, indices in requests.items() for index in indices}
    roles = []
    for index, part in enumerate(parts):
        match = _ROLE_NAME.match(part.name) if len(parts) > 1 else None
        roles.append(requested_roles.get(index) or part.role or (match[1] if match else ""))
    return [part._replace(role=role) for part, role in zip(parts, roles, strict=True)]


def _choose_melody(parts: list[Part], requested_indices: list[int] | None) -> tuple[int | None, str]:
    """Return the index of the melody's part, or None if there is no melody, and the reason."""
    if requested_indices == []:
        return None, "melody: none, as asked"
    if requested_indices:
        index = select_melody_part(parts, requested_indices)[0]
        return index, f"melody: {_format_track(parts[index])}, as asked"
    indices = [index for index, part in enumerate(parts) if part.role == "melody"]
    is_named = bool(indices)
    indices = indices or [index for index, part in enumerate(parts) if not part.role]
    if not is_named:
        indices = [index for index in indices if len(parts) == 1 or not is_declared_bass(parts[index])]
        indices = [index for index in indices if not plays_only_chords(parts[index])]
    if not indices:
        return None, "melody: none; " + (
            "only drums, bass or block chords" if parts else "only chord symbols"
        )
    index, evidence = select_melody_part(parts, indices)
    return index, f"melody: {_format_track(parts[index])}, {'named so' if is_named else evidence}"


def _format_track(part: Part) -> str:
    return f"track {part.track_number} {part.name[:40]}".strip()


def _split_melody(part: Part) -> list[Part]:
    """Return the top line as the melody, with the pedal in its lengths, and any other notes."""
    line, other_notes = split_skyline(part.notes)
    if len(part.pedal):
        line = line._replace(ends=line.onsets + line.played_durations)
        line = line._replace(ends=np.minimum(line.ends, np.append(line.onsets[1:], np.inf)))
    melody = part._replace(notes=line, role="melody")
    return [melody, part._replace(notes=other_notes, role="", has_lyrics=False)][: 1 + bool(other_notes.size)]


def _assign_accompanying_roles(parts: list[Part], may_add_bass: bool) -> list[Part]:
    melody = next((part for part in parts if part.role == "melody"), None)
    melody_track = melody.track_number if melody else 0
    open_indices = [index for index, part in enumerate(parts) if not part.role]
    bass_indices = find_bass_parts(parts, open_indices) if may_add_bass else []
    for index in open_indices:
        part = parts[index]
        is_chords = part.track_number == melody_track or is_chordal(part.notes)
        parts[index] = part._replace(
            role="bass" if index in bass_indices else "chords" if is_chords else "counter"
        )
    if not may_add_bass or any(part.role == "bass" for part in parts):
        return parts
    splittable_indices = [
        index
        for index in open_indices
        if parts[index].role == "chords" and is_two_handed(parts[index], melody)
    ]
    if splittable_indices:
        index = min(splittable_indices, key=lambda index: np.percentile(parts[index].notes.pitches, 10))
        parts[index : index + 1] = _split_bass(parts[index])
    return parts


def _split_bass(part: Part) -> list[Part]:
    is_bass = find_bass_notes(part.notes)
    if is_bass.mean() < _MIN_BASS_FRACTION:
        return [part]
    if 1 - is_bass.mean() < _MIN_CHORD_FRACTION:
        return [part._replace(role="bass")]
    return [
        part._replace(notes=part.notes.select_notes(~is_bass)),
        part._replace(notes=part.notes.select_notes(is_bass), role="bass"),
    ]
