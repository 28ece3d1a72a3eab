"""A real server and a plain OSC client for tests and benchmarks."""

import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import pytest

from oscmem.events import Note, Section
from oscmem.files import melody_from_notes
from oscmem.osc import codec
from oscmem.osc.protocol import ADDRESS_PREFIX

OSCMEM = [sys.executable, "-m", "oscmem"]


def require_programs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def find_free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def parse_melody(text):
    """Return a melody from `pitch beats pitch beats ...`."""
    return melody_from_notes(text.split())


def select_events(events, event_class):
    return [event for event in events if type(event) is event_class]


def list_sections(events):
    return [(event.name, event.bar) for event in select_events(events, Section)]


def select_notes(events, voice=None):
    return [event for event in events if type(event) is Note and voice in (None, event.voice)]


def run_oscmem(*args, **options):
    return subprocess.run([*OSCMEM, *map(str, args)], capture_output=True, text=True, timeout=150, **options)


class ReceivedMessage(NamedTuple):
    name: str
    """The address without its prefix."""
    args: list
    timetag: float | None
    arrived: float
    """Seconds of `time.perf_counter`."""


class LoopbackClient:
    def __init__(self, port):
        self.server = ("127.0.0.1", port)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**22)
        self.socket.bind(("127.0.0.1", 0))
        self.port = self.socket.getsockname()[1]
        self._pending_messages = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.send("unsubscribe")
        self.socket.close()

    def send(self, name, *args, at=None):
        """`at` is a timetag in seconds of `time.time`."""
        packet = codec.encode_message(ADDRESS_PREFIX + name, args)
        self.send_raw(codec.encode_bundle([packet], at) if at else packet)

    def send_raw(self, packet):
        self.socket.sendto(packet, self.server)

    def receive_message(self, timeout):
        if not self._pending_messages and select.select([self.socket], [], [], max(0, timeout))[0]:
            packet, arrived = self.socket.recv(65536), time.perf_counter()
            self._pending_messages = [
                ReceivedMessage(a.removeprefix(ADDRESS_PREFIX), *rest, arrived)
                for a, *rest in codec.decode_packet(packet)
            ]
        return self._pending_messages.pop(0) if self._pending_messages else None

    def expect_message(self, name, timeout=60):
        """Return the next message called `name` and discard others. An unexpected /error fails the test."""
        deadline = time.perf_counter() + timeout
        while (remaining := deadline - time.perf_counter()) > 0:
            received = self.receive_message(remaining)
            if received and received.name == name:
                return received
            assert not received or received.name != "error", received.args
        raise TimeoutError(f"no /{name} in {timeout} s")

    def collect_messages(self, seconds, name=None):
        deadline, messages = time.perf_counter() + seconds, []
        while (remaining := deadline - time.perf_counter()) > 0:
            if (received := self.receive_message(remaining)) and name in (None, received.name):
                messages.append(received)
        return messages

    def run_command(self, name, *args):
        """Send a background command and wait until it is in effect. Return the text of /done."""
        self.send(name, *args)
        while (done := self.expect_message("done", 120)).args[0] != name:
            pass
        return done.args[1]

    def wait_for_jobs(self):
        """Wait for every background command. An error among the replies fails."""
        self.send("status")
        while (entry := self.expect_message("status").args) != ["jobs", 0]:
            if entry[0] == "jobs":
                time.sleep(0.02)
                self.send("status")

    def get_status(self):
        """Return the /status fields. Ask again after each second without an answer, as UDP can lose it."""
        for _ in range(30):
            self.send("status")
            status, deadline = {}, time.perf_counter() + 1
            while (remaining := deadline - time.perf_counter()) > 0:
                if not (received := self.receive_message(remaining)):
                    break
                if received.name == "status":
                    status[received.args[0]] = received.args[1]
                elif received.name == "done" and received.args[0] == "status" and "running" in status:
                    return status
        raise TimeoutError("no answer to /status in 30 s")


class ServerProcess:
    """`oscmem serve` on a free port, which answers /ping by the time the `with` block begins."""

    def __init__(self, *args, port=None, command="serve", env=None, wait=True):
        self.port = port or find_free_port()
        self._args = [*OSCMEM, command, *map(str, args), "--port", str(self.port), "--until-stdin-closes"]
        self._env, self._wait = env, wait

    def __enter__(self):
        self._directory = tempfile.TemporaryDirectory()
        self._log_path = os.path.join(self._directory.name, "log")
        env = {"OSCMEM_DATA": self._directory.name, **os.environ, **(self._env or {})}
        with open(self._log_path, "w") as log:
            self.process = subprocess.Popen(
                self._args, stdin=subprocess.PIPE, stdout=log, stderr=log, env=env
            )
        with LoopbackClient(self.port) as client:
            while self._wait:
                assert self.process.poll() is None, self.output
                client.send("ping")
                if client.receive_message(0.05):
                    break
        return self

    @property
    def output(self):
        """The process's stdout and stderr so far."""
        with open(self._log_path) as log:
            return log.read()

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self.process.stdin.close()
            output = self.output
            self._directory.cleanup()
        assert "internal error" not in output and "Traceback" not in output, output
