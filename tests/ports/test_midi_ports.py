"""The real server and its ports process, with MIDI ports on a private JACK server."""

import json
import os
import queue
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress

import pytest

from oscmem.music import midi_protocol as midi
from oscmem.ports.devices import DRAIN_SECONDS, POLL_INTERVAL_SECONDS
from oscmem.runtime.libraries import preload_audio_libraries
from tests.jack import run_jack_server
from tests.support import LoopbackClient, ServerProcess, find_free_port

preload_audio_libraries()
supriya_midi = pytest.importorskip("supriya_midi", reason="needs the extra `midi`")
JACK_API = supriya_midi.RtMidiAPI.UNIX_JACK
PORTS_COMMAND = [sys.executable, "-m", "oscmem.ports"]
PRESET = "seeds: [folk]\nmodel: gale\nvoices: 2\ntempo: 300\narticulation: 1.5\ncc: {74: voice/2/pan}\n"


class MidiTestDevice:
    """A virtual keyboard (output port) and synth (input port)."""

    def __init__(self):
        self.keyboard = supriya_midi.MidiOut(JACK_API, "probe keys").open_virtual_port("out")
        self.synth = supriya_midi.MidiIn(JACK_API, "probe synth").open_virtual_port("in")
        self.synth.ignore_types(sysex=False, timing=False)
        self._received = queue.Queue()
        self.log, self.is_looped = [], False
        self.synth.set_callback(self._handle_message)

    def _handle_message(self, message, *_):
        if self.is_looped:
            self.keyboard.send_message(message)
        self._received.put(message)

    def close(self):
        self.synth.cancel_callback()
        time.sleep(DRAIN_SECONDS)
        for port in self.keyboard, self.synth:
            port.close_port()
            port.delete()

    def reset(self):
        """Open the loop, and discard messages until there is a pause."""
        self.log, self.is_looped = [], False
        with suppress(queue.Empty):
            while True:
                self._received.get(timeout=0.2)

    def receive_until(self, condition):
        while not condition():
            self.log.append(self._received.get(timeout=30))

    def wait_for_messages(self, status, count):
        self.receive_until(lambda: self.count_messages(status) >= count)

    def count_messages(self, status):
        return sum(message[0] == status for message in self.log)

    def get_held_notes(self):
        """Return note-ons minus note-offs for each (channel, pitch) where they differ."""
        balance = Counter()
        for status, pitch, _ in (message for message in self.log if message[0] < 0xA0):
            balance[status & 15, pitch] += 1 if status >= midi.NOTE_ON else -1
        return {key: count for key, count in balance.items() if count}


@pytest.fixture(scope="module")
def jack():
    if JACK_API not in supriya_midi.get_compiled_apis():
        pytest.skip("needs supriya-midi built with JACK")
    with run_jack_server(period=256) as environment, pytest.MonkeyPatch.context() as patch:
        for name in "JACK_DEFAULT_SERVER", "JACK_NO_START_SERVER":
            patch.setenv(name, environment[name])
        yield


@pytest.fixture(scope="module")
def device(jack):
    with closing(MidiTestDevice()) as device:
        yield device


@pytest.fixture(scope="module")
def preset_path(tmp_path_factory):
    (path := tmp_path_factory.mktemp("midi") / "midi.yaml").write_text(PRESET)
    return path


@pytest.fixture(scope="module")
def get_server(device, preset_path):
    """A function that returns the shared server, and starts another if a test has killed it."""
    flags = "--preset", preset_path, "--midi-out", "probe synth", "--midi-in", "PROBE KEYS"
    servers = []
    with ExitStack() as stack:

        def get_running_server():
            if not servers or servers[-1].process.poll() is not None:
                servers.append(stack.enter_context(ServerProcess(*flags)))
            return servers[-1]

        yield get_running_server


@pytest.fixture
def server_and_client(device, get_server, preset_path):
    server = get_server()
    with LoopbackClient(server.port) as client:
        while "client" not in client.get_status():
            time.sleep(0.05)
        client.send("stop")
        client.send("midi_clock", "both")
        client.run_command("preset", str(preset_path))
        device.reset()
        client.send("subscribe", 0, "ahead", "notes", "beats", "state")
        yield server, client


def test_ports_are_listed_and_named_in_not_found_error(device):
    listing = json.loads(subprocess.run([*PORTS_COMMAND, "--list"], capture_output=True).stdout)
    assert "probe synth:in" in listing["midi_out"] and "probe keys:out" in listing["midi_in"]
    flags = "--server", f"127.0.0.1:{find_free_port()}", "--midi-out", "no such thing"
    result = subprocess.run(
        [*PORTS_COMMAND, *flags], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    (line,) = result.stdout.splitlines()
    assert result.returncode == 1 and "'no such thing'" in line and "probe synth:in" in line


@pytest.mark.parametrize("stop_method", ["stdin", "signal"])
def test_virtual_ports_open_without_server_and_exit_cleanly(jack, stop_method):
    flags = "--server", f"127.0.0.1:{find_free_port()}", "--midi-out", "virtual", "--midi-in", "virtual"
    with subprocess.Popen(
        [*PORTS_COMMAND, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as ports:
        assert ports.stdout.readline() == "ready\n"
        ports.stdin.close() if stop_method == "stdin" else ports.terminate()
        assert ports.wait(30) == 0


@pytest.mark.skipif(
    sys.platform != "linux" or os.path.exists("/dev/snd/seq"), reason="needs Linux without ALSA MIDI"
)
def test_virtual_port_fails_without_a_running_midi_system():
    """RtMidi's dummy API would accept the port and discard every message."""
    command = [*PORTS_COMMAND, "--server", f"127.0.0.1:{find_free_port()}", "--midi-out", "virtual"]
    environment = os.environ | {"JACK_DEFAULT_SERVER": "oscmem-not-running"}
    result = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    assert result.returncode == 1 and result.stdout.startswith("no MIDI system is running")


@pytest.mark.parametrize(
    ("module", "flag", "extra"), [("supriya_midi", "--midi-in=virtual", "midi"), ("link", "--link", "link")]
)
def test_missing_extra_is_named(module, flag, extra):
    script = f"import runpy, sys; sys.modules['{module}'] = None\n"
    script += "runpy.run_module('oscmem.ports', None, '__main__')"
    command = [sys.executable, "-c", script, "--server", f"127.0.0.1:{find_free_port()}", flag]
    result = subprocess.run(command, input="", capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "") and f"install the extra `{extra}`" in result.stdout


def test_process_exits_cleanly_while_input_is_arriving(device):
    """Closing a port cancels the MIDI thread, which must not be inside the Python callback."""
    command = [*PORTS_COMMAND, "--server", f"127.0.0.1:{find_free_port()}", "--midi-in", "probe keys"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ports:
        try:
            assert ports.stdout.readline() == "ready\n"
            for message_count in range(10_000):
                device.keyboard.send_message([midi.TICK])
                time.sleep(0.001)
                if message_count == 100:
                    ports.stdin.close()
                if ports.poll() is not None:
                    break
            assert ports.poll() == 0
        finally:
            ports.kill()


def test_scheduled_instrument_applies_from_its_first_note(device, server_and_client, tmp_path):
    _, client = server_and_client
    (preset := tmp_path / "next.yaml").write_text(
        "model: oscillator\nvoices: 1\ntrigger: step\ndivision: 1\ntempo: 300\ninstrument: flute\n"
        "schedule: [{bar: 2, set: {instrument: violin}}]\n"
    )
    client.send("preset", str(preset))
    client.expect_message("done")
    client.send("start")
    device.receive_until(lambda: [midi.PROGRAM_CHANGE, 40] in device.log)
    assert [midi.PROGRAM_CHANGE, 73] in device.log and device.count_messages(midi.NOTE_ON) == 4


def send_until_value(device, client, message, path, expected):
    for _ in range(100):
        device.keyboard.send_message(message)
        time.sleep(0.1)
        client.send(path)
        while (value := client.expect_message("value").args)[0] != path:
            pass
        if value[1] == expected:
            return
    pytest.fail(f"{path} did not become {expected}")


def test_controller_map_is_reloaded_with_the_preset(device, server_and_client, tmp_path):
    _, client = server_and_client
    (preset := tmp_path / "next.yaml").write_text("model: gale\ncc: {74: reverb}\n")
    client.send("preset", str(preset))
    client.expect_message("done")
    send_until_value(device, client, [midi.CONTROL_CHANGE, 74, 127], "reverb", 1)


def test_replugged_devices_are_reopened(device, server_and_client):
    _, client = server_and_client
    device.close()
    time.sleep(4 * POLL_INTERVAL_SECONDS)
    device.__init__()
    send_until_value(device, client, [midi.CONTROL_CHANGE, 74, 127], "voice/2/pan", 1)
    client.send("start")
    device.wait_for_messages(midi.NOTE_ON, 1)
    assert device.count_messages(midi.PROGRAM_CHANGE) == 1


def test_input_sets_controls_and_transport(device, server_and_client):
    _, client = server_and_client
    client.send("midi_clock", "in")
    send_until_value(device, client, [midi.CONTROL_CHANGE, 74, 127], "voice/2/pan", 1)
    for message in [midi.SONG_POSITION, 0, 1], [midi.CONTINUE], [midi.TICK]:
        device.keyboard.send_message(message)
    assert client.expect_message("beat").args[0] == 9
    device.keyboard.send_message([midi.STOP])
    while client.get_status()["running"]:
        time.sleep(0.02)
    assert device.count_messages(midi.TICK) == 0


def test_own_messages_on_a_loopback_bus_are_ignored(device, server_and_client):
    """It follows the tests of input, because the server goes on filtering echoes afterwards."""
    _, client = server_and_client
    client.send("subscribe", 0, "ahead", "beats", "player")
    device.is_looped = True
    client.send("start")
    device.wait_for_messages(midi.TICK, 24 * 8)
    assert (device.count_messages(midi.START), device.count_messages(midi.STOP)) == (1, 0)
    device.keyboard.send_message([midi.NOTE_ON | 5, 20, 1])
    assert client.expect_message("played").args[:3] == [20, 1, 6]


def test_output_sends_notes_and_clock_and_releases_on_stop_reset_and_kill(device, server_and_client):
    server, client = server_and_client
    for stop_count, stop_method in enumerate(["stop", "reset", "kill"], 1):
        client.send("start")
        device.wait_for_messages(midi.NOTE_ON | 1, device.count_messages(midi.NOTE_ON | 1) + 3)
        assert device.get_held_notes()
        server.process.kill() if stop_method == "kill" else client.send(stop_method)
        device.wait_for_messages(midi.STOP, stop_count)
        device.receive_until(lambda: not device.get_held_notes())
    assert device.count_messages(midi.START) == 3
    assert device.count_messages(midi.NOTE_ON) >= 3
    assert device.count_messages(midi.TICK) > 24
