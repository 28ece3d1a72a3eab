"""Serve the dashboard. Prints `ready URL` or one error line, and exits when standard input closes."""

import argparse
import asyncio
import socket
import sys
from threading import Event

from aiohttp import web

from oscmem.dashboard.app import create_app
from oscmem.errors import OscmemError
from oscmem.osc.protocol import DEFAULT_PORT
from oscmem.runtime.processes import create_shutdown_event

DEFAULT_HTTP_PORTS = range(7780, 7800)
"""Tried in order before an ephemeral port, so that an open tab reconnects after a restart."""


def main() -> int:
    parser = argparse.ArgumentParser("python -m oscmem.dashboard", description=__doc__)
    parser.add_argument("--server", default=f"127.0.0.1:{DEFAULT_PORT}", metavar="HOST:PORT")
    parser.add_argument(
        "--port", type=int, help=f"HTTP port (default: the first free one from {DEFAULT_HTTP_PORTS[0]})"
    )
    args = parser.parse_args()
    try:
        asyncio.run(_serve_app(create_app(args.server), _open_listener(args.port), create_shutdown_event()))
    except OscmemError as error:
        print(error, flush=True)
        return 1
    return 0


def _open_listener(port: int | None) -> socket.socket:
    for candidate in (*DEFAULT_HTTP_PORTS, 0) if port is None else (port,):
        try:
            return socket.create_server(("127.0.0.1", candidate))
        except (OSError, OverflowError) as error:
            cause = error
    raise OscmemError(f"the dashboard cannot listen on port {candidate} ({cause}); change --port") from cause


async def _serve_app(app: web.Application, listener: socket.socket, shutdown_event: Event) -> None:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        print(f"ready http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        while not shutdown_event.is_set():
            await asyncio.sleep(0.05)
    finally:
        await runner.cleanup()


if __name__ == "__main__":
    sys.exit(main())
