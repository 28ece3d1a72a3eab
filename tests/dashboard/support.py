"""Starts the dashboard process and a browser, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

BROWSER_NAME = os.environ.get("OSCMEM_BROWSER", "chromium")
"""The browser of the page tests: `chromium` or `firefox`."""
EXECUTABLES = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
TUNE = "X:1\nT:Waltz\nM:3/4\nL:1/4\nK:D\nDFA|dcB|AGF|E2C|DFA|GEC|D3|\n"
WEBSOCKET_HEADERS = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "A" * 22 + "==",
    "Sec-WebSocket-Version": "13",
}


def start_dashboard_process(server_port, http_port=0, default_http_ports=()):
    """`default_http_ports` replaces both the real defaults, which may be in use, and `--port`."""
    arguments = ["-m", "oscmem.dashboard", "--port", str(http_port)]
    if default_http_ports:
        script = (
            f"import oscmem.dashboard.__main__ as m; m.DEFAULT_HTTP_PORTS = {default_http_ports}; m.main()"
        )
        arguments = ["-c", script]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        [sys.executable, *arguments, "--server", f"127.0.0.1:{server_port}"], text=True, **pipes
    )


@contextmanager
def run_dashboard(server_port, **options):
    """Yield the process and its URL. On exit, close its stdin and assert status 0 and an empty stderr."""
    with start_dashboard_process(server_port, **options) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("ready "), line + process.stderr.read()
            yield process, line.split()[1]
            _, stderr = process.communicate(timeout=30)
            assert (process.returncode, stderr) == (0, "")
        finally:
            process.kill()


@contextmanager
def launch_browser(name="chromium", **options):
    """An installed Firefox lacks Playwright's patches, so it is driven through WebDriver BiDi."""
    playwright = pytest.importorskip("playwright.sync_api")
    executable = next(filter(None, map(shutil.which, EXECUTABLES[name])), None)
    if not executable:
        pytest.skip(f"needs {name}")
    channel = "moz-firefox" if name == "firefox" else None
    with (
        playwright.sync_playwright() as driver,
        getattr(driver, name).launch(executable_path=executable, channel=channel, **options) as browser,
    ):
        yield browser


def open_stalled_tab(url):
    """Return a socket that has completed the WebSocket handshake and watches a matrix, and is never read."""
    address = urlsplit(url)
    tab_socket = socket.socket()
    tab_socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    tab_socket.connect((address.hostname, address.port))
    headers = "".join(f"{name}: {value}\r\n" for name, value in WEBSOCKET_HEADERS.items())
    tab_socket.sendall(f"GET /socket HTTP/1.1\r\nHost: {address.netloc}\r\n{headers}\r\n".encode())
    assert tab_socket.recv(12) == b"HTTP/1.1 101"
    payload = b'["watch_matrix", 1, "pitch"]'
    tab_socket.sendall(bytes([0x81, 0x80 | len(payload), 0, 0, 0, 0]) + payload)  # A text frame, mask 0.
    return tab_socket


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.03)


def query_value(osc_client, path, *args):
    osc_client.send(path, *args)
    return osc_client.expect_message("junction" if args else "value").args[-1]
