"""Routes messages between the server and the browser tabs, and polls the status and the watched matrices.

Tabs receive the server's replies unchanged, except for those that the hub assembles or adds:

    setup         {controls, presets, styles, instruments, extensions, max_upload_bytes}, on connecting
    online        whether the server is replying
    snapshots     the names of the saved snapshots, newest first
    status        every `/status` key and value, and `clients`
    matrix        {voice, network, labels, sounding, edits, probabilities, rows}; a row has two hex digits
                  for each junction, and an edit is [from, to, level]
    matrix_error  {voice, network, error}

Tabs send `[path, *arguments]` for an OSC command, or `["watch_matrix", voice, network]`.
"""

import asyncio
import json
from dataclasses import dataclass, field
from itertools import batched, count
from typing import Any

from oscmem.controls import CONTROLS, Control
from oscmem.dashboard.connection import AsyncServerConnection
from oscmem.dashboard.tab import BrowserTab, MatrixAddress
from oscmem.dashboard.uploads import MAX_UPLOAD_BYTES
from oscmem.errors import OscmemError
from oscmem.files.formats import SEED_EXTENSIONS
from oscmem.instrument.snapshots import list_snapshot_names
from oscmem.music.instruments import INSTRUMENTS
from oscmem.osc import protocol
from oscmem.osc.client import ServerReply
from oscmem.runtime import paths

POLL_INTERVAL_SECONDS = 0.1
_POLLS_PER_STATUS = 4
_JUNCTIONS_PER_POLL = 2600
"""Each multiple of this many junctions in a matrix adds one poll interval before the next request."""
_RESERVED_COMMANDS = frozenset(("subscribe", "unsubscribe", "matrix", "status"))
"""Commands that only the hub may send, because all tabs share its subscription and its polls."""


@dataclass
class _MatrixBuffer:
    """A matrix that is being assembled from `/odds`, `/edits` and one `/matrix` reply for each row."""

    address: MatrixAddress
    labels: list[int] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)
    sounding: list[int] = field(default_factory=list)
    edits: list[tuple[float, ...]] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)


class DashboardHub:
    def __init__(self, server_address: str) -> None:
        self.connection = AsyncServerConnection(server_address, self._handle_reply)
        self.tabs: list[BrowserTab] = []
        self._partial_status: dict[str, Any] = {"clients": []}
        self._snapshot_names: set[str] = set()
        self._polled_address = MatrixAddress(1, "pitch")
        self._matrix = _MatrixBuffer(self._polled_address)

    def add_tab(self) -> BrowserTab:
        """Register a tab and queue its initial messages."""
        tab = BrowserTab()
        self.tabs.append(tab)
        setup = {
            "controls": [_serialise_control(control) for control in CONTROLS.values()],
            "presets": paths.list_preset_names(),
            "styles": paths.list_style_names(),
            "instruments": list(INSTRUMENTS),
            "extensions": SEED_EXTENSIONS,
            "max_upload_bytes": MAX_UPLOAD_BYTES,
        }
        tab.enqueue_message("setup", [setup])
        tab.enqueue_message("snapshots", [list_snapshot_names()])
        tab.enqueue_message("online", [self.connection.is_online])
        self._request_state()
        return tab

    def handle_tab_message(self, tab: BrowserTab, text: str) -> None:
        """Validate and apply the JSON message `text`. If it is invalid, `tab` receives an `error`."""
        try:
            match json.loads(text):
                case ["watch_matrix", int(voice), "pitch" | "rhythm" as network]:
                    protocol.parse_command(f"voice/{voice}/matrix")  # Raises if `voice` is out of range.
                    tab.watch_matrix(MatrixAddress(voice, network))
                case [str(path), *args] if (
                    command := protocol.parse_command(path, args)
                ).name not in _RESERVED_COMMANDS:
                    self.connection.send_command(command.path, *command.args)
                case _:
                    reserved = ", ".join(sorted(_RESERVED_COMMANDS))
                    raise OscmemError(f"expected [path, arguments...] for a command other than {reserved}")
        except (OscmemError, ValueError) as error:
            tab.enqueue_message("error", ["dashboard", str(error)])

    async def poll_server(self) -> None:
        """Poll until cancelled. Matrices are requested round-robin, so more tabs add no server load."""
        request_counter, polls_until_request = count(), 0
        for poll_index in count():
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
            if self.tabs and poll_index % _POLLS_PER_STATUS == 0:
                self.connection.send_command("status")
            polls_until_request -= 1
            addresses = sorted({tab.watched_matrix for tab in self.tabs if tab.watched_matrix})
            if polls_until_request <= 0 and addresses:
                self._polled_address = voice, network = addresses[next(request_counter) % len(addresses)]
                self.connection.send_command(f"voice/{voice}/matrix", network)
                polls_until_request = 1 + len(self._matrix.labels) ** 2 // _JUNCTIONS_PER_POLL

    def _request_state(self) -> None:
        self.connection.send_command("values")
        self.connection.send_command("status")

    def _broadcast_message(self, name: str, args: list[Any], due_seconds: float | None = None) -> None:
        for tab in self.tabs:
            tab.enqueue_message(name, args, due_seconds)

    def _broadcast_matrix(self, name: str, address: MatrixAddress, **fields: Any) -> None:
        for tab in self.tabs:
            tab.enqueue_matrix(name, address, fields)

    def _handle_reply(self, reply: ServerReply) -> None:
        name, args, time_seconds, is_timed = reply
        match name, args:
            case "found" | "lost", _:
                self._broadcast_message("online", [name == "found"])
                self._request_state()
            case "edits", [_, _, sounding, edits]:
                self._matrix.sounding = [*map(int, sounding.split())]
                self._matrix.edits = [*batched(map(float, edits.split()), 3, strict=True)]
            case "odds", [voice, network, labels, odds]:
                self._matrix = _MatrixBuffer(
                    MatrixAddress(voice, network), [*map(int, labels.split())], [*map(float, odds.split())]
                )
            case "matrix", [voice, network, row_index, hex_row]:
                self._append_matrix_row(MatrixAddress(voice, network), row_index, hex_row)
            case "error", [str(command), text] if command.endswith("matrix"):
                self._broadcast_matrix("matrix_error", self._polled_address, error=text)
            case "status", ["client", client]:
                self._partial_status["clients"].append(client)
            case "status", [key, value]:
                self._partial_status[key] = value
            case "done", ["status", _]:
                status, self._partial_status = self._partial_status, {"clients": []}
                self._broadcast_message("status", [status])
                self._broadcast_new_snapshot_names()
            case "done", ["values" | "matrix" | "describe", _]:
                pass
            case _:
                self._broadcast_message(name, args, time_seconds if is_timed else None)

    def _broadcast_new_snapshot_names(self) -> None:
        """Poll the directory, because the server reports a save only to the client that sent it."""
        names = list_snapshot_names()
        if set(names) != self._snapshot_names:
            self._snapshot_names = set(names)
            self._broadcast_message("snapshots", [names])

    def _append_matrix_row(self, address: MatrixAddress, row_index: int, hex_row: str) -> None:
        """Broadcast the matrix after its last row. After a lost row, wait for the next poll."""
        matrix = self._matrix
        if address != matrix.address or row_index != len(matrix.rows):
            return
        matrix.rows.append(hex_row)
        if len(matrix.rows) == len(matrix.labels) == len(matrix.sounding):
            fields = {name: value for name, value in vars(matrix).items() if name != "address"}
            self._broadcast_matrix("matrix", address, **fields)


def _serialise_control(control: Control) -> dict[str, Any]:
    """Return the fields of `control` that the page needs, as JSON values."""
    return {
        "name": control.name,
        "type": type(control.default).__name__,
        "default": control.default,
        "help": control.help,
        "group": control.group,
        "low": control.low,
        "high": control.high,
        "unit": control.unit,
        "choices": control.choices,
        "accepts_text": control.parse is not None,
        "has_auto": control.has_auto,
        "per_voice": control.per_voice,
    }
