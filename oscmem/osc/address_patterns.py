"""OSC 1.0 address patterns: `?`, `*`, `[a-z]`, `[!a-z]` and `{one,two}`.

The matcher tracks the set of offsets that the tokens so far can reach. It never backtracks, so its time is
linear in the length of the pattern.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from oscmem.controls import CONTROLS, MAX_VOICES
from oscmem.errors import OscmemError
from oscmem.osc.command_table import COMMANDS
from oscmem.osc.protocol import ADDRESS_PREFIX

MAX_PATTERN_TOKENS = 48
"""The limit for one part of a pattern. It bounds the matching time on the timing thread."""
_SPECIAL_CHARACTER = re.compile(r"[*?\[\]{}]")
_TOKEN = re.compile(r"\*+|\[[^\]]*\]|\{[^}]*\}|[^\[\]{}]")
_CHARACTER_RANGE = re.compile(r"(.)(?:-(.))?", re.DOTALL)


def is_address_pattern(address: str) -> bool:
    return bool(_SPECIAL_CHARACTER.search(address))


@lru_cache(maxsize=64)
def expand_pattern(pattern: str) -> tuple[str, ...]:
    """Return the addresses that `pattern` matches. Raise OscmemError if it is malformed or matches none.

    If it matches a control, it matches no command, so that `/oscmem/*` cannot wipe the networks.
    """
    parts = pattern.split("/")
    addresses = _ADDRESSES_BY_DEPTH.get(len(parts), [])
    for index, part in enumerate(parts):
        if addresses:
            names = match_names(part, {address[index] for address in addresses})
            addresses = [address for address in addresses if address[index] in names]
    if not addresses:
        raise OscmemError("the pattern matches no address")
    controls = [address for address in addresses if address[-1] in CONTROLS]
    return tuple("/".join(address) for address in controls or addresses)


def match_names(part: str, names: Iterable[str]) -> set[str]:
    """Return the `names` that `part`, a pattern without slashes, matches."""
    tokens = _TOKEN.findall(part)
    if "".join(tokens) != part:
        raise OscmemError("the pattern has an unpaired bracket or brace")
    if len(tokens) > MAX_PATTERN_TOKENS:
        raise OscmemError(f"a part of a pattern may have at most {MAX_PATTERN_TOKENS} elements")
    alternatives = [_list_alternatives(token) for token in tokens]
    return {name for name in names if _match_name(alternatives, name)}


def _list_alternatives(token: str) -> frozenset[str] | None:
    """Return the strings that `token` matches, or None if it matches any string."""
    match token[0]:
        case "*":
            return None
        case "?":
            return _ALPHABET
        case "{":
            return frozenset(token[1:-1].split(","))
        case "[":
            ranges = _CHARACTER_RANGE.findall(token[1:-1].removeprefix("!"))
            members = frozenset(
                character
                for character in _ALPHABET
                if any(low <= character <= (high or low) for low, high in ranges)
            )
            return _ALPHABET - members if token[1] == "!" else members
    return frozenset([token])


def _match_name(alternatives: Sequence[frozenset[str] | None], name: str) -> bool:
    offsets = {0}
    for strings in alternatives:
        if strings is None:
            offsets = set(range(min(offsets), len(name) + 1))
        else:
            offsets = {
                end for start in offsets for end in range(start, len(name) + 1) if name[start:end] in strings
            }
        if not offsets:
            return False
    return len(name) in offsets


def _group_addresses() -> dict[int, list[list[str]]]:
    """Return the parts of every address, by their count."""
    per_voice_names = [name for name, entry in CONTROLS.items() if entry.per_voice]
    per_voice_names += [name for name, spec in COMMANDS.items() if spec.per_voice]
    voice_paths = [f"voice/{voice}/{name}" for voice in range(1, MAX_VOICES + 1) for name in per_voice_names]
    groups: dict[int, list[list[str]]] = {}
    for path in (*CONTROLS, *COMMANDS, *voice_paths):
        parts = (ADDRESS_PREFIX + path).split("/")
        groups.setdefault(len(parts), []).append(parts)
    return groups


_ADDRESSES_BY_DEPTH = _group_addresses()
_ALPHABET = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_")
"""Every character in the parts of the server's addresses."""
