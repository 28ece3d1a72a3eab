"""HTTP routes for the page, its WebSocket, uploads and downloads. They accept only same-origin requests."""

import asyncio
import re
import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from oscmem.dashboard.hub import DashboardHub
from oscmem.dashboard.tab import BrowserTab
from oscmem.dashboard.uploads import seed_from_upload
from oscmem.errors import OscmemError
from oscmem.instrument.snapshots import get_capture_paths

PAGE_DIRECTORY = Path(__file__).with_name("page")
MAX_TABS = 16
MAX_MESSAGE_BYTES = 8192
_SEND_BUFFER_BYTES = 2**16
"""The system's default of several megabytes would delay the detection of a stalled tab."""
_LOOPBACK_HOST_PATTERN = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_HUB_KEY = web.AppKey("hub", DashboardHub)


def create_app(server_address: str) -> web.Application:
    """`server_address` is the OSC server's HOST:PORT."""
    app = web.Application(middlewares=[_check_origin, _convert_errors])
    app[_HUB_KEY] = DashboardHub(server_address)
    app.cleanup_ctx.append(_run_hub)
    app.on_response_prepare.append(_add_headers)
    app.add_routes(
        [
            web.get("/", _handle_index),
            web.static("/page", PAGE_DIRECTORY),
            web.get("/socket", _handle_websocket),
            web.post("/seed", _handle_seed),
            web.post("/capture", _handle_capture),
        ]
    )
    return app


async def _run_hub(app: web.Application) -> AsyncIterator[None]:
    hub = app[_HUB_KEY]
    tasks = [asyncio.create_task(hub.connection.receive_replies()), asyncio.create_task(hub.poll_server())]
    yield
    await _cancel_tasks(tasks)


async def _cancel_tasks(tasks: list[asyncio.Task]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@web.middleware
async def _check_origin(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Check `Host` against DNS rebinding, and `Origin` against cross-site POST and WebSocket requests."""
    expected_origin = f"http://{request.host}"
    is_same_origin = request.headers.get("Origin", expected_origin) == expected_origin
    if not (_LOOPBACK_HOST_PATTERN.fullmatch(request.host) and is_same_origin):
        raise web.HTTPForbidden(text="the dashboard accepts only same-origin requests; open it at 127.0.0.1")
    return await handler(request)


@web.middleware
async def _convert_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Return an OscmemError as JSON with status 200, because browsers log other statuses as page errors."""
    try:
        return await handler(request)
    except OscmemError as error:
        return web.json_response({"error": str(error)})


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_RESPONSE_HEADERS)


async def _handle_index(request: web.Request) -> web.StreamResponse:
    return web.FileResponse(PAGE_DIRECTORY / "index.html")


async def _handle_websocket(request: web.Request) -> web.StreamResponse:
    """Relay messages until the tab disconnects or its queue overflows."""
    hub = request.app[_HUB_KEY]
    if len(hub.tabs) >= MAX_TABS:
        raise web.HTTPServiceUnavailable(text=f"the limit of {MAX_TABS} tabs is reached; close one")
    websocket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False)
    await websocket.prepare(request)
    if request.transport:
        tcp_socket = request.transport.get_extra_info("socket")
        tcp_socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
    tab = hub.add_tab()
    coroutines = (
        _receive_messages(hub, tab, websocket),
        _send_batches(tab, websocket),
        tab.overflowed.wait(),
    )
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        hub.tabs.remove(tab)
        if request.transport and not websocket.closed:  # A stalled tab cannot complete a close handshake.
            request.transport.abort()
        await _cancel_tasks(tasks)
    return websocket


async def _receive_messages(hub: DashboardHub, tab: BrowserTab, websocket: web.WebSocketResponse) -> None:
    async for message in websocket:
        if message.type is WSMsgType.TEXT:
            hub.handle_tab_message(tab, message.data)


async def _send_batches(tab: BrowserTab, websocket: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        while True:
            await websocket.send_str(await tab.dequeue_batch())


async def _handle_seed(request: web.Request) -> web.StreamResponse:
    return web.json_response(await seed_from_upload(request, request.app[_HUB_KEY].connection))


async def _handle_capture(request: web.Request) -> web.StreamResponse:
    """Run `/capture` and return its MIDI file, which is read only from the local capture directory."""
    reported_path = Path(await request.app[_HUB_KEY].connection.run_command("capture"))
    midi_path, _ = get_capture_paths(reported_path.name)
    if not midi_path.is_file():
        raise OscmemError(f"the capture is on the server's machine, at {reported_path}")
    headers = {"X-File-Name": midi_path.name}
    return web.Response(body=midi_path.read_bytes(), content_type="audio/midi", headers=headers)
