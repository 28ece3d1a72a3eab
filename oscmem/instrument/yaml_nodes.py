"""Reading YAML as a tree of nodes, with size limits and a line number for every error.

Nodes are never constructed into Python objects. The caller parses each scalar as its own type, so
`key: no` and `metre: 6/8` keep their text.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml

from oscmem.errors import OscmemError

MAX_ENTRIES = 20_000
"""Keys and list items, counting each use of an alias."""
MAX_DEPTH = 12
_ESCAPE_HINT = "put text with a backslash in single quotes"


@contextmanager
def locate_errors(node: yaml.Node | yaml.Event) -> Iterator[None]:
    """Attach the position of `node` to an `OscmemError` raised in the block."""
    try:
        yield
    except OscmemError as error:
        raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from None  # type: ignore[arg-type]


@contextmanager
def translate_errors(path: Path) -> Iterator[None]:
    """Convert a YAML error raised in the block to an `OscmemError` that names `path` and the line."""
    try:
        yield
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = str(error.problem).replace(
            "found character '\\t' that cannot start any token", "a tab; use spaces"
        )
        if "'`'" in problem:
            problem = "a Markdown code fence; remove the ``` lines"
        if "escape" in problem:
            problem += f"; {_ESCAPE_HINT}"
        raise OscmemError(f"{path}, line {mark.line + 1 if mark else 1}: {problem}") from None
    except OverflowError, ValueError:
        raise OscmemError(f"{path} has an invalid escape; {_ESCAPE_HINT}") from None
    except yaml.YAMLError:
        raise OscmemError(f"{path} is not a text file; a preset is YAML") from None


def compose_document(text: str) -> yaml.Node | None:
    """Return the root node. The limits are checked on the event stream first, because composing recurses."""
    text = "\n".join(line.rstrip() for line in text.replace("\xa0", " ").splitlines())
    depth = 0
    for event_count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or event_count > MAX_ENTRIES:
            with locate_errors(event):
                raise OscmemError("too long or too deeply nested for a preset")
    return yaml.compose(text, yaml.SafeLoader)


def get_text(node: yaml.Node) -> str:
    with locate_errors(node):
        if not isinstance(node, yaml.ScalarNode):
            raise OscmemError("expected a single value")
    return str(node.value).strip()


def parse_number(node: yaml.Node, minimum: float, maximum: float) -> float:
    with locate_errors(node):
        with suppress(ValueError):
            if minimum <= (number := float(get_text(node))) <= maximum:
                return number
        raise OscmemError(f"{get_text(node)[:40]!r} is not a number from {minimum:g} to {maximum:g}")


class NodeWalker:
    """Lists the children of nodes and counts them, so that aliases cannot multiply the work."""

    def __init__(self) -> None:
        self._entry_count = 0

    def _count_entries(self, node: yaml.Node, entry_count: int) -> None:
        self._entry_count += entry_count
        with locate_errors(node):
            if self._entry_count > MAX_ENTRIES:
                raise OscmemError(f"a preset may have at most {MAX_ENTRIES} entries")

    def list_items(self, node: yaml.Node) -> list[yaml.Node]:
        """Return a sequence's items. A single value is a list of one, and an empty value an empty list."""
        items = node.value if isinstance(node, yaml.SequenceNode) else [node] if node.value else []
        self._count_entries(node, len(items))
        return items

    def iterate_pairs(self, node: yaml.Node) -> Iterator[tuple[str, yaml.Node, yaml.Node]]:
        """Yield (normalised name, key node, value node) for each entry of a mapping."""
        with locate_errors(node):
            if node.value and not isinstance(node, yaml.MappingNode):
                raise OscmemError("expected `name: value` lines, with a space after the colon")
        self._count_entries(node, len(node.value))
        seen_names = set()
        for key_node, value_node in node.value:
            name = get_text(key_node).lower().replace("-", "_").replace(" ", "_")
            with locate_errors(key_node):
                if name in seen_names:
                    raise OscmemError(f"{name} is given twice; remove one")
            seen_names.add(name)
            yield name, key_node, value_node
