"""Queued saves and captures at shutdown."""

import os
import signal
import time

import pytest

from oscmem import Instrument
from tests.support import LoopbackClient, ServerProcess

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def test_interrupt_completes_queued_writes_and_reports_scheduled_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("OSCMEM_DATA", str(tmp_path))
    with (
        ServerProcess("--preset", "gale", "--quantise", "bar") as server,
        LoopbackClient(server.port) as client,
    ):
        client.send("subscribe")
        client.send("start")
        client.expect_message("note")
        client.send("save", "later", at=time.time() + 600)
        for command in (("capture", "a"), ("seed", "chorale"), ("save", "b"), ("save", "../c")):
            client.send(*command)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(120) == 0
        assert "save later: not written" in server.output and "../c" in server.output
    assert (tmp_path / "captures" / "a.mid").exists()
    instrument = Instrument("gale")
    instrument.send("recall", "b")
    assert instrument.engine.memory.style.name == "chorale"


def test_second_interrupt_abandons_and_reports_queued_writes():
    with ServerProcess("--preset", "circuit") as server, LoopbackClient(server.port) as client:
        for command in [("age", 1_000_000)] * 20 + [("save", "b")]:
            client.send(*command)
        server.process.send_signal(signal.SIGINT)
        while "finishing the queued saves" not in server.output:
            time.sleep(0.1)
        time.sleep(0.6)
        server.process.send_signal(signal.SIGINT)
        server.process.wait(60)
        assert "save b: not written" in server.output
