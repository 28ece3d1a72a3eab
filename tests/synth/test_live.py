"""The synth's process, on JACK's dummy driver and on ALSA's null device."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from oscmem.errors import OscmemError

pytest.importorskip("oscmem.synth.pyo_loader", reason="needs pyo", exc_type=OscmemError)

from oscmem.synth import EXIT_NO_AUDIO
from oscmem.synth.devices import AudioDevice, find_device
from tests.jack import run_jack_server
from tests.support import LoopbackClient, ServerProcess, find_free_port
from tests.synth.support import (
    SYNTH_COMMAND,
    ScriptedServer,
    find_onsets,
    measure_cents_error,
    record_synth,
    run_live_synth,
)

requires_alsa = pytest.mark.skipif(sys.platform != "linux", reason="needs ALSA")


@pytest.fixture(scope="module")
def jack_environment():
    with run_jack_server() as environment:
        yield environment


def make_alsa_environment(tmp_path, config="pcm.unplugged { type unknown }"):
    """Return an environment with no JACK server and only these ALSA devices."""
    (tmp_path / "alsa.conf").write_text(config)
    return os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"), "JACK_DEFAULT_SERVER": "none-such"}


def run_synth(environment, *args, command=SYNTH_COMMAND):
    command = [*command, "--server", f"127.0.0.1:{find_free_port()}", *args]
    return subprocess.run(command, env=environment, input="", capture_output=True, text=True, timeout=60)


def wait_for_audio(environment, tmp_path, timeout=60, expected=True):
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        if record_synth(environment, tmp_path / "take.wav", 1)[0].any() == expected:
            return True
    return False


def test_notes_play_in_tune_and_on_time_with_server_values(jack_environment, tmp_path):
    values = {"reverb": 0.0, "instrument": "pluck", "voice/2/pan": 1.0}
    with ScriptedServer(**values) as server, run_live_synth(server.port, jack_environment):

        def send_events():
            start = time.monotonic() + 0.4
            for index in range(4):
                server.send_event("note", start + index * 0.2503, 2, 69, 100, 50.0)

        samples, rate = record_synth(jack_environment, tmp_path / "take.wav", 2, send_events)
    assert not samples[:, 0].any()
    assert np.median(np.diff(find_onsets(samples[:, 1]))) == pytest.approx(0.2503 * rate, abs=2)
    assert abs(measure_cents_error(samples[find_onsets(samples[:, 1])[0] :, 1][:8000], rate, 440)) < 2


def test_soundfont_plays_fractional_pitch_on_time(jack_environment, tmp_path, soundfont_file):
    with (
        ScriptedServer(reverb=0.0, instrument="finger-bass") as server,
        run_live_synth(server.port, jack_environment, "--soundfont", soundfont_file),
    ):

        def send_events():
            start = time.monotonic() + 0.4
            for index in range(4):
                server.send_event("note", start + index * 0.2503, 1, 81.25, 100, 200.0)

        samples, rate = record_synth(jack_environment, tmp_path / "take.wav", 2, send_events)
    onsets = find_onsets(samples[:, 0])
    assert np.median(np.diff(onsets)) == pytest.approx(0.2503 * rate, abs=rate / 1000)
    assert measure_cents_error(samples[onsets[0] :, 0][:8000], rate, 440) == pytest.approx(25, abs=1)


def test_notes_end_when_server_is_killed(jack_environment, tmp_path):
    flags = ("--preset", "gale", "--instrument", "pad", "--reverb", 0, "--tempo", 20)
    with (
        ServerProcess(*flags) as server,
        LoopbackClient(server.port) as client,
        run_live_synth(server.port, jack_environment) as synth,
    ):
        client.send("start")
        assert wait_for_audio(jack_environment, tmp_path)
        server.process.kill()
        assert wait_for_audio(jack_environment, tmp_path, expected=False) and synth.poll() is None


def test_notes_continue_after_texture_process_exits(jack_environment, tmp_path, texture_file):
    with (
        ScriptedServer(reverb=0.0, pan=1.0) as server,
        run_live_synth(server.port, jack_environment, "--texture", texture_file) as synth,
    ):
        (texture_process,) = psutil.Process(synth.pid).children()

        def get_active_channels():
            def send_events():
                server.send_event("spike", time.monotonic(), 1, "pitch", 60, 62, 1.0)
                server.send_event("note", time.monotonic(), 1, 60, 90, 500.0)

            return (
                record_synth(jack_environment, tmp_path / "take.wav", 1, send_events)[0].any(axis=0).tolist()
            )

        assert any(get_active_channels() == [True, True] for _ in range(90))  # The first run compiles.
        texture_process.kill()
        assert any(get_active_channels() == [False, True] for _ in range(5))
        assert "the voices continue" in synth.stdout.readline()


@requires_alsa
@pytest.mark.parametrize(("args", "cause"), [((), "no audio device"), (("--backend", "jack"), "no JACK")])
def test_missing_device_prints_one_error_line(tmp_path, args, cause):
    result = run_synth(make_alsa_environment(tmp_path), *args)
    assert (result.returncode, result.stderr, result.stdout.count("\n")) == (EXIT_NO_AUDIO, "", 1)
    assert cause in result.stdout


@requires_alsa
def test_portaudio_device_is_listed_and_opened_by_name(tmp_path):
    environment = make_alsa_environment(tmp_path, "pcm.default { type null }\npcm.monitors { type null }")
    listing = json.loads(run_synth(environment, "--list").stdout)
    assert not listing["jack"] and {d["name"] for d in listing["devices"]} == {"default", "monitors"}
    assert {device["host_api"] for device in listing["devices"]} == {"ALSA"}
    with ScriptedServer() as server, run_live_synth(server.port, environment, "--device", "Monitor") as synth:
        assert synth.poll() is None


def test_find_device_matches_number_or_substring():
    devices = [AudioDevice(0, "HDMI 2", 48000, False), AudioDevice(2, "USB Audio", 48000, True)]
    queries = (None, "0", "2", " hdmi", "usb audio")
    assert [find_device(devices, query).number for query in queries] == [2, 0, 2, 0, 2]
    with pytest.raises(OscmemError, match="did you mean 'USB Audio'"):
        find_device(devices, "UBS Audio")


def test_missing_pyo_prints_install_command():
    script = (
        "import runpy, sys; sys.modules['pyo'] = None; runpy.run_module('oscmem.synth', None, '__main__')"
    )
    result = run_synth(None, command=[sys.executable, "-c", script])
    assert (result.returncode, result.stderr, result.stdout.count("\n")) == (1, "", 1)
    assert "pip install pyo" in result.stdout


@requires_alsa
def test_libraries_load_before_any_thread_starts(tmp_path):
    """On Windows, a thread that is blocked on stdin can block the loading of a DLL."""
    script = (
        "import os, runpy, sys, threading\n"
        "threading.Thread.start = lambda _: (print('numba' in sys.modules, file=sys.stderr), os._exit(0))\n"
        "runpy.run_module('oscmem.synth', None, '__main__')"
    )
    environment = make_alsa_environment(tmp_path, "pcm.default { type null }")
    result = run_synth(environment, command=[sys.executable, "-c", script])
    assert result.stderr.split() == ["True"]
