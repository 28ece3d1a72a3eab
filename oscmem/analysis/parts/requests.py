"""The user's choice of roles: `2` or `Flute` for the melody, or a list like `melody=2,bass=Synth,off=5`."""

import re
from collections.abc import Sequence

from oscmem.errors import OscmemError, make_unknown_name_error
from oscmem.music.score import PART_ROLES, Part

OFF = "off"
"""The role of a track that is left out."""
_NO_TRACK = "none"
_SEPARATOR = re.compile(r"[,+]\s*(?=\w+\s*=)")
"""Pd and Max end a message at a comma, so a plus sign also separates."""
_MAX_LISTED_PARTS = 20


def parse_role_requests(parts: Sequence[Part], text: str) -> dict[str, list[int]]:
    """Return the indices into `parts` for each role that `text` names. The list is empty for `ROLE=none`."""
    text = text.strip()
    if "=" not in text or any(text.casefold() in part.name.casefold() for part in parts):
        return {"melody": _find_tracks(parts, text)}
    requests: dict[str, list[int]] = {}
    for item in _SEPARATOR.split(text):
        role, track = (field.strip() for field in item.split("=", 1)) if "=" in item else ("melody", item)
        role = role.lower()
        if role not in (*PART_ROLES, OFF):
            raise make_unknown_name_error("role", role, (*PART_ROLES, OFF))
        indices = [] if track.lower() == _NO_TRACK else _find_tracks(parts, track.strip())
        for other_role, other_indices in requests.items():
            if other_role != role and (shared := set(indices) & set(other_indices)):
                raise OscmemError(f"track {min(shared) + 1} cannot be both {other_role} and {role}")
        requests.setdefault(role, []).extend(indices)
    return requests


def _find_tracks(parts: Sequence[Part], track: str) -> list[int]:
    """Match `track` as a number from 1, a whole name or a substring."""
    if re.fullmatch(r"[0-9]{1,4}", track):
        matches = [int(track) - 1] if 0 < int(track) <= len(parts) else []
    else:
        names = [part.name.casefold() for part in parts]
        matches = [index for index, name in enumerate(names) if name == track.casefold()]
        matches = matches or [index for index, name in enumerate(names) if track.casefold() in name]
    if not matches or not track:
        raise OscmemError(f"has no track {track[:40]!r}; choose one of {_format_part_list(parts)}")
    return matches


def _format_part_list(parts: Sequence[Part]) -> str:
    labels = (
        f"{number} {part.name[:24] or ('drums' if part.is_drums else 'unnamed')}"
        for number, part in enumerate(parts[:_MAX_LISTED_PARTS], 1)
    )
    return ", ".join(labels) + "..." * (len(parts) > _MAX_LISTED_PARTS)
