"""The exception type for errors that are reported to the user."""

from collections.abc import Iterable
lazy from difflib import get_close_matches

_MAX_LISTED_NAMES = 12
"""When no known name is similar, a list up to this long is shown whole; of a longer one, the nearest 3."""
_MAX_NAME_LENGTH = 60


class OscmemError(Exception):
    """Invalid input or a missing resource. The message is one line that names the cause and the remedy."""


class _UnknownNameError(OscmemError):
    """Searches for a similar name only when formatted, so that dropping many wrong addresses is cheap."""

    def __str__(self) -> str:
        category, name, known_names = self.args
        message = f"unknown {category} {name!r}"
        if similar_names := get_close_matches(name, known_names, n=1, cutoff=0.5):
            return f"{message}; did you mean {similar_names[0]!r}?"
        if len(known_names) > _MAX_LISTED_NAMES:
            known_names = get_close_matches(name, known_names, n=3, cutoff=0)
        return f"{message}; try {', '.join(known_names)}" if known_names else message


def make_unknown_name_error(category: str, name: str, known_names: Iterable[str]) -> OscmemError:
    """Return the error for a `name` that is not in `known_names`, with a suggestion."""
    return _UnknownNameError(category, name[:_MAX_NAME_LENGTH], list(known_names))


def format_extra_remedy(extra: str) -> str:
    """Return how to install the optional dependency group `extra`, with or without `uv tool`."""
    return (
        f"install the extra `{extra}`: in the clone, use `uv run --extra {extra} oscmem ...` "
        f'or `uv tool install ".[{extra}]"`'
    )
