"""Derives reference rows and the panel layout from the control, command and reply tables."""

from oscmem.controls import CONTROLS, Control
from oscmem.osc.command_table import COMMANDS
from oscmem.osc.protocol import DEFAULT_TOPICS, REPLIES

TIME_FIELDS = ["wait_ms", "clock_ms"]
PANEL_COMMANDS = ("start", "stop", "reset", "fill", "end")
INTERNAL_REPLIES = ("clock", "off")
"""Replies that the clients handle before decoding."""


def group_controls() -> dict[str, list[Control]]:
    groups: dict[str, list[Control]] = {}
    for control in CONTROLS.values():
        groups.setdefault(control.group, []).append(control)
    return groups


def compute_panel_layout(max_rows: int = 26) -> list[tuple[int, int, Control | str]]:
    """Return the column and row of each control and group heading. No group is split across columns."""
    layout: list[tuple[int, int, Control | str]] = []
    column = row = 0
    for group, members in group_controls().items():
        if row and row + len(members) >= max_rows:
            column, row = column + 1, 0
        layout.append((column, row, group))
        layout += [(column, row + index, control) for index, control in enumerate(members, 1)]
        row += len(members) + 1
    return layout


def is_switch(control: Control) -> bool:
    return isinstance(control.default, int) and (control.low, control.high) == (0, 1)


def get_reply_fields(name: str) -> list[str]:
    return [word.partition(":")[0] for word in REPLIES[name].usage.split()]


def is_timed_reply(name: str) -> bool:
    return get_reply_fields(name)[-2:] == TIME_FIELDS


def _format_control_row(control: Control) -> tuple[str, str]:
    default = control.default if isinstance(control.default, str) else f"{control.default:g}"
    scope = ", per voice" if control.per_voice else ""
    return control.name, _strip_markup(
        f"{control.help} ({control.range_text}, default {default or 'empty'}{scope})"
    )


def _format_command_rows() -> list[tuple[str, str]]:
    rows = {
        name: (f"{name} {spec.usage}".strip(), _strip_markup(spec.help)) for name, spec in COMMANDS.items()
    }
    rows["subscribe"] = "subscribe [topic...]", f"Selects the topics. Default: {', '.join(DEFAULT_TOPICS)}."
    del rows["unsubscribe"]
    return list(rows.values())


def _format_reply_rows() -> list[tuple[str, str]]:
    rows = [("connected state", "1 when the server replies, 0 after one second without a heartbeat.")]
    for name, spec in REPLIES.items():
        fields = [field for field in get_reply_fields(name) if field not in TIME_FIELDS]
        if name != "clock":
            rows.append((" ".join([name, *fields]), _strip_markup(spec.help)))
    return rows


def build_reference_tables() -> dict[str, list[tuple[str, str]]]:
    """Return the (message, description) rows of each reference page, by its title."""
    controls = {group: list(map(_format_control_row, members)) for group, members in group_controls().items()}
    return {"commands": _format_command_rows(), "replies": _format_reply_rows(), **controls}


def _strip_markup(text: str) -> str:
    """Remove backticks, leading slashes and semicolons. Pd breaks a comment's line at a semicolon."""
    return text.replace("`/", "`").replace("`", "").replace(" /", " ").replace("; ", " - ")
