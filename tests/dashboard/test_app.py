"""The dashboard process over HTTP and WebSocket, without a browser."""

import asyncio
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import aiohttp
import pytest

from oscmem.dashboard.uploads import MAX_UPLOAD_BYTES
from tests.dashboard.support import WEBSOCKET_HEADERS, open_stalled_tab, start_dashboard_process

TUNE = b"C4 E4 G4"


def send_request(method, url, **options):
    """Return the response's status and text."""

    async def await_response():
        async with aiohttp.request(method, url, **options) as response:
            return response.status, await response.text()

    return asyncio.run(await_response())


def upload_files(url, files):
    form = aiohttp.FormData(quote_fields=False)
    for name, content in files:
        form.add_field("file", content, filename=name)
    return json.loads(send_request("POST", url + "seed", data=form)[1])


def exchange_messages(url, text, reply_name):
    """Send `text` as a tab, and return the arguments of the first message called `reply_name`."""

    async def await_reply():
        async with aiohttp.ClientSession() as session, session.ws_connect(url + "socket") as websocket:
            await websocket.send_str(text)
            async for message in websocket:
                for name, args, _ in message.json()[1]:
                    if name == reply_name:
                        return args
        raise ConnectionError(f"the WebSocket closed before a {reply_name} message")

    return asyncio.run(await_reply())


@pytest.mark.parametrize("origin", ["http://example.org", "null", "http://127.0.0.1:1"])
def test_cross_origin_request_is_forbidden(url, origin):
    assert send_request("GET", url + "socket", headers=WEBSOCKET_HEADERS | {"Origin": origin})[0] == 403
    assert send_request("POST", url + "capture", headers={"Origin": origin})[0] == 403


@pytest.mark.parametrize(("host", "expected_status"), [("localhost", 200), ("localhost.example.org", 403)])
def test_host_header_must_be_loopback(url, host, expected_status):
    assert send_request("GET", url, headers={"Host": f"{host}:{urlsplit(url).port}"})[0] == expected_status


def test_oversized_upload_is_rejected_before_its_body_is_read(url):
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(
            f"POST /seed HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {2 * MAX_UPLOAD_BYTES}\r\n"
            "Content-Type: multipart/form-data; boundary=x\r\n\r\n".encode()
        )
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_upload_is_renamed_safely_and_not_blocked_by_stalled_tab(url):
    with open_stalled_tab(url):
        assert upload_files(url, [("../up#2.txt", TUNE)])["done"].startswith("_up_2.txt: 1 tune")


def test_uploads_with_duplicate_names_are_all_seeded(url):
    assert ": 12 tunes" in upload_files(url, [("tune.txt", TUNE)] * 12)["done"]


@pytest.mark.parametrize(
    "text", ["{", "[]", '["subscribe", 9]', '["voltage", NaN]', '["watch_matrix", 99, "pitch"]']
)
def test_invalid_tab_message_returns_error(url, text):
    assert exchange_messages(url, text, "error")[0] == "dashboard"


def test_watched_matrix_arrives_with_one_row_for_each_label(url):
    (matrix,) = exchange_messages(url, '["watch_matrix", 2, "rhythm"]', "matrix")
    size = len(matrix["labels"])
    assert (matrix["voice"], matrix["network"], len(matrix["probabilities"])) == (2, "rhythm", size)
    assert [len(bytes.fromhex(row)) for row in matrix["rows"]] == [size] * size


def test_port_in_use_prints_one_error_line(url, server):
    with start_dashboard_process(server.port, urlsplit(url).port) as process:
        assert (process.wait(60), process.stderr.read()) == (1, "")
        (line,) = process.stdout
    assert f"port {urlsplit(url).port}" in line


def test_process_does_not_import_numba(server, monkeypatch):
    """Every route is requested first, because a lazy import is resolved only when it is used."""
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with start_dashboard_process(server.port) as process, ThreadPoolExecutor() as executor:
        import_log = executor.submit(process.stderr.read)
        try:
            url = process.stdout.readline().split()[1]
            assert send_request("GET", url)[0] == 200
            assert exchange_messages(url, '["watch_matrix", 1, "pitch"]', "matrix")
            for command in (["model", "gale"], ["key", "C"], ["chord", "none"]):
                assert exchange_messages(url, json.dumps(command), "status")
            assert "done" in upload_files(url, [("tune.txt", TUNE)])
            send_request("POST", url + "capture")
        finally:
            process.stdin.close()
    modules = {line.rpartition("|")[2].strip() for line in import_log.result().splitlines()}
    assert "oscmem.dashboard.hub" in modules
    assert not {module for module in modules if module.startswith("numba")}
