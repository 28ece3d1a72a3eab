import json
import os
import signal
import socket
import subprocess
import sys
import time

import mido
import psutil
import pytest

from oscmem import Instrument
from tests.support import LoopbackClient, ServerProcess, find_free_port, run_oscmem, select_notes


def run_expecting_error(*args):
    result = run_oscmem(*args)
    assert result.returncode and not result.stdout
    (line,) = result.stderr.splitlines()
    return line


def test_render_with_seed_and_flags_matches_python_api(tmp_path):
    seed, output = tmp_path / "Tune.MID", tmp_path / "new directory" / "out.jsonl"
    assert run_oscmem("render", "folk", "--preset", "gale", "--bars", 16, "-o", seed).returncode == 0
    assert mido.MidiFile(seed).length == pytest.approx(32, abs=4)
    run_oscmem("render", seed, "--notes", 50, "--random-seed", 7, "--voltage", 0.6, "-o", output, check=True)
    events = [json.loads(line) for line in output.read_text().splitlines()]
    notes = [event for event in events if event["type"] == "note"]
    assert list(notes[0]) == ["type", "time", "beat", "voice", "pitch", "velocity", "duration"]
    assert sum(note["voice"] == 1 for note in notes) == 50
    assert [event["time"] for event in events] == sorted(event["time"] for event in events)
    expected = select_notes(Instrument("default", [seed], random_seed=7, voltage=0.6).take(notes=50))
    assert [tuple(note.values())[1:] for note in notes] == [note[:6] for note in expected]
    assert "also an input" in run_expecting_error("render", seed, "-o", seed)


@pytest.mark.parametrize(
    ("args", "expected_text"),
    [
        (["render", "gone.mid", "-o", "x.mid"], "gone.mid: no such file"),
        (["render", "-o", "x.mp3"], ".wav"),
        (["serve", "--voltage", "7"], "from 0 to 1"),
        (["serve", "--voltag", "1"], "--voltage"),
        (["serve", "--port", "0", "--send", "127.0.0.1:port"], "HOST:PORT"),
        (["play", "--port", "0", "--audio-in", "jazz"], "write seeds before --audio-in"),
        (["play", "--port", "0", "--audio-in", __file__], "write seeds before --audio-in"),
        ([__file__], "put `play` before it"),
        (["paly"], "did you mean 'play'"),
    ],
)
def test_invalid_arguments_print_one_line(args, expected_text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert expected_text in run_expecting_error(*args)
    assert not list(tmp_path.iterdir())


def test_interrupt_inside_a_c_callback_exits_without_traceback():
    script = (
        "import ctypes, signal\n"
        "from oscmem import cli\n"
        "callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "cli.root_command.main = lambda **_: callback()\n"
        "cli.main()"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")


def test_serve_and_doctor_report_busy_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as busy_socket:
        busy_socket.bind(("127.0.0.1", 0))
        port = busy_socket.getsockname()[1]
        assert f"port {port} is in use" in run_expecting_error("serve", "--port", port)
        report = run_oscmem("doctor", "--port", port, check=True).stdout
    assert f"{port} is not free" in report and "Audio" in report and "Pure Data" in report


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_play_without_audio_warns_serves_and_exits_cleanly():
    no_jack = {"JACK_DEFAULT_SERVER": "oscmem-none", "JACK_NO_START_SERVER": "1"}
    port = find_free_port()
    with (
        LoopbackClient(port) as destination,
        ServerProcess(
            "--backend", "jack", "--send", destination.port, port=port, command="play", env=no_jack
        ) as server,
    ):
        destination.expect_message("note")
        destination.run_command("save", "a")
        while "no JACK" not in server.output:
            time.sleep(0.05)
        children = psutil.Process(server.process.pid).children(recursive=True)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0
        destination.expect_message("off")
        assert children and not any(child.is_running() for child in children)
        assert sum(line.startswith("oscmem: ") for line in server.output.splitlines()) == 1
