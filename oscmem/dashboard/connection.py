"""An asyncio wrapper of the OSC client, with requests that await their `/done` or `/error` reply."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from oscmem.errors import OscmemError
from oscmem.osc.client import ServerConnection, ServerReply
from oscmem.osc.protocol import DEFAULT_TOPICS

REQUEST_TIMEOUT_SECONDS = 120
_RECEIVE_TIMEOUT_SECONDS = 0.05
_MAX_BATCH_REPLIES = 500


class AsyncServerConnection:
    def __init__(self, server_address: str, on_reply: Callable[[ServerReply], None]) -> None:
        """`server_address` is HOST:PORT. `on_reply` gets every reply but those to `run_command`."""
        subscription = ("subscribe", 0, "ahead", *DEFAULT_TOPICS, "signals", "player")
        self._connection: ServerConnection = ServerConnection(server_address, [subscription])
        self._server_address, self._on_reply = server_address, on_reply

    @property
    def is_online(self) -> bool:
        return self._connection.is_online

    async def receive_replies(self) -> None:
        """Dispatch replies until cancelled, then unsubscribe and close the socket."""
        try:
            while True:
                for reply in await asyncio.to_thread(self._receive_batch):
                    self._on_reply(reply)
        finally:
            self._connection.close()

    def _receive_batch(self) -> list[ServerReply]:
        """Wait for a packet, then read all that are queued. A thread switch for each would lag under load."""
        replies = self._connection.receive_replies(_RECEIVE_TIMEOUT_SECONDS)
        while len(replies) < _MAX_BATCH_REPLIES and (next_replies := self._connection.receive_replies(0.0)):
            replies += next_replies
        return replies

    def send_command(self, path: str, *args: Any) -> None:
        self._connection.send_requests((path, *args))

    async def run_command(self, command: str, *args: Any) -> str:
        """Send a background command and return the text of its `/done`.

        The server replies to the sender, so a socket for each request keeps its reply apart from all others.
        Raises OscmemError on `/error`, on timeout, or if the server is offline.
        """
        deadline = time.monotonic() + REQUEST_TIMEOUT_SECONDS
        with closing(ServerConnection(self._server_address, [])) as connection:
            if self.is_online:
                connection.send_requests((command, *args))
            while self.is_online:
                if time.monotonic() > deadline:
                    raise OscmemError(f"no reply to {command} in {REQUEST_TIMEOUT_SECONDS} s; retry")
                await asyncio.sleep(_RECEIVE_TIMEOUT_SECONDS)
                for reply in connection.receive_replies(0.0):
                    match reply.name, reply.args:
                        case "done", [_, str(text)]:
                            return text
                        case "error", [_, text]:
                            raise OscmemError(text)
        raise OscmemError("the server is offline; restart oscmem")
