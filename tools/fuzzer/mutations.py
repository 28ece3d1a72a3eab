"""Random changes to bytes, text and stored trees."""

import math
import re

import numpy as np

BOUNDARY_INTEGERS = (0, 1, -1, 2, 3, 7, 16, 17, 99, 127, 128, 255, 1000, -1000, 65536, 2**31 - 1, -(2**31))
BOUNDARY_FLOATS = (0.0, 0.5, -1.5, 1e-9, 1e-320, 1e6, 1e12, -1e12, 1e300, math.inf, -math.inf, math.nan)
BOUNDARY_NUMBER_TEXTS = (
    *map(str, BOUNDARY_INTEGERS + BOUNDARY_FLOATS),
    *("", "00", "1e308", "1/0", "0/0", "9" * 20, "9" * 400, "9" * 5000, "\u0663", "\u0660", "\xb2", "1_0"),
)
UNUSUAL_CHARACTERS = "\0\t\n\r\x0b\x1a\x85\xa0\ufeff\u2028\u0130\u017f\u212a\u266f\U0001d10c~%#\\/:|{}[]()*&!"
_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)


def choose_change_count(rng):
    return rng.choice((0, 1, 1, 1, 2, 3, 8))


def mutate_sequence(rng, items, choose_item):
    """Insert, replace, delete or repeat a few of `items`, or truncate them. Return a list."""
    items = list(items)
    for _ in range(choose_change_count(rng)):
        start = rng.randint(0, len(items))
        stop = start + rng.choice((1, 1, 2, 4, 16))
        match rng.choice(("insert", "insert", "replace", "replace", "delete", "repeat", "truncate")):
            case "insert":
                items.insert(start, choose_item())
            case "replace":
                items[start : start + 1] = [choose_item()]
            case "delete":
                del items[start:stop]
            case "repeat":
                items[start:stop] *= rng.choice((2, 3, 40))
            case "truncate" if rng.random() < 0.3:
                del items[start:]
    return items


def mutate_bytes(rng, data):
    return bytes(mutate_sequence(rng, data, lambda: rng.choice((0, 0x7F, 0x80, 0xFF, rng.randrange(256)))))


def mutate_text(rng, text, tokens=()):
    """Change words of `text` to `tokens` or unusual characters, and numbers to boundary values."""
    words = _WORD.findall(text)
    if rng.random() < 0.5:
        choices = (tokens or words or [""], BOUNDARY_NUMBER_TEXTS, UNUSUAL_CHARACTERS)
        return "".join(mutate_sequence(rng, words, lambda: rng.choice(rng.choices(choices, (6, 1, 1))[0])))
    pieces = re.split(r"(\d+)", text)
    for _ in range(choose_change_count(rng) if len(pieces) > 1 else 0):
        pieces[rng.randrange(1, len(pieces), 2)] = rng.choice(BOUNDARY_NUMBER_TEXTS)
    return "".join(pieces)


def mutate_tree(rng, tree):
    """Change one node of a tree of dicts, lists and arrays in place. Return a description of the change."""
    slots_by_path = {}
    _collect_slots(tree, "", slots_by_path)
    path = rng.choice(list(slots_by_path))
    slots = slots_by_path[path]
    parent, key = slots[0] if rng.random() < 0.7 else rng.choice(slots)  # The first voice is always active.
    if rng.random() < 0.05:
        del parent[key]
        return f"{path} deleted"
    parent[key], description = _mutate_node(rng, parent[key])
    return f"{path} = {description}"


def _collect_slots(node, path, slots_by_path):
    """Group (parent, key) pairs by their path without list indices, so that long lists do not dominate."""
    for key, child in list(node.items() if isinstance(node, dict) else enumerate(node[:20])):
        if isinstance(child, tuple):
            child = node[key] = list(child)
        child_path = f"{path}/{key if isinstance(node, dict) else '*'}"
        slots_by_path.setdefault(child_path, []).append((node, key))
        if isinstance(child, dict | list):
            _collect_slots(child, child_path, slots_by_path)


def _mutate_node(rng, value):
    if rng.random() < 0.15 or value is None or isinstance(value, dict):
        value = rng.choice((None, "", "x", [], {}, [0], True, -1, 1.5, np.zeros(2)))
    elif isinstance(value, np.ndarray):
        return _mutate_array(rng, value)
    elif isinstance(value, list):
        value = rng.choice(([], value[:-1], value * 2, value[::-1]))
        return value, f"{len(value)} items"
    elif isinstance(value, bool):
        value = not value
    elif isinstance(value, str):
        value = mutate_text(rng, value)
    else:
        value = rng.choice(BOUNDARY_FLOATS if isinstance(value, float) else (*BOUNDARY_INTEGERS, 10**30))
    return value, repr(value)[:60]


def _mutate_array(rng, array):
    if rng.random() < 0.3 or not array.size or array.dtype.kind == "U":
        changes = {
            "empty": lambda: np.atleast_1d(array)[:0],
            "shorter": lambda: np.atleast_1d(array)[:-1],
            "narrower": lambda: np.atleast_1d(array)[..., :1],
            "flat": array.ravel,
            "int8 zeros": lambda: np.zeros(array.shape, np.int8),
        }
        name = rng.choice(list(changes))
        return changes[name](), name
    if array.dtype.names:
        array, name = array.copy(), rng.choice(array.dtype.names)
        field, description = _mutate_array(rng, array[name])
        if (field.shape, field.dtype) == (array[name].shape, array[name].dtype):
            array[name] = field
        return array, f"{name}: {description}"
    value = rng.choice(BOUNDARY_FLOATS if array.dtype.kind == "f" else BOUNDARY_INTEGERS)
    index = rng.choice((slice(None), 0, rng.randrange(array.size)))
    array = array.copy()
    with np.errstate(over="ignore"):
        array.flat[index] = np.array(value).astype(array.dtype)
    return array, f"{value} at {index}"
