"""The microphone process, on JACK's dummy driver and on ALSA's null device."""

import re
import sys

import numpy as np
import pytest
import soundfile

from oscmem.errors import OscmemError

pytest.importorskip("oscmem.synth.pyo_loader", reason="needs pyo", exc_type=OscmemError)

from oscmem.analysis.transcription.pitch_frames import SAMPLE_RATE
from tests.jack import run_jack_server
from tests.microphone.support import connect_ports, play_through_jack, run_listening_server, synthesise_voice
from tests.support import find_free_port, run_oscmem
from tests.synth.test_live import make_alsa_environment, requires_alsa, run_synth

MICROPHONE_COMMAND = [sys.executable, "-m", "oscmem.microphone"]


@pytest.fixture(scope="module")
def jack_environment():
    with run_jack_server() as environment:
        yield environment


def test_notes_carry_timetags_of_their_onsets(jack_environment, tmp_path):
    notes = [(0.5 + 0.4 * index, 0.85 + 0.4 * index, 55 + 4 * index) for index in range(6)]
    soundfile.write(tmp_path / "take.wav", synthesise_voice(notes), SAMPLE_RATE)
    timetags, _, pitches = np.array(play_through_jack(jack_environment, tmp_path / "take.wav", 3.2)).T
    assert pitches.tolist() == [pitch for *_, pitch in notes]
    assert np.median(np.abs(timetags - [onset for onset, *_ in notes])) < 0.04


def test_looped_back_synth_moves_the_meter_and_plays_no_notes(jack_environment):
    with run_listening_server(jack_environment, "--preset", "duo", command="play") as client:
        client.send("subscribe", 0, "ahead", "player", "notes")
        client.expect_message("note")
        client.send("stop")
        client.collect_messages(2)
        connect_ports(jack_environment, "oscmem:output_1")
        client.send("start")
        messages = client.collect_messages(5)
        levels = [client.get_status()["input_level"] for _ in range(3) if client.collect_messages(0.2)]
    assert max(levels) > -50
    assert [message for message in messages if message.name == "played"] == []


@requires_alsa
@pytest.mark.parametrize(
    ("config", "cause"),
    [("pcm.unplugged { type unknown }", "no audio input"), ("pcm.default { type null }", "audio device")],
)
def test_missing_input_prints_one_error_line(tmp_path, config, cause):
    result = run_synth(make_alsa_environment(tmp_path, config), "--device=ubs", command=MICROPHONE_COMMAND)
    assert (result.returncode, result.stderr, result.stdout.count("\n")) == (1, "", 1)
    assert cause in result.stdout


@requires_alsa
def test_portaudio_input_is_listed_by_doctor_and_opened_by_name(tmp_path):
    environment = make_alsa_environment(tmp_path, "pcm.default { type null }\npcm.usb { type null }")
    report = run_oscmem("doctor", "--port", find_free_port(), env=environment).stdout
    assert re.search(r"^Audio in: +--audio-in \d+: usb \[ALSA\]$", report, re.M)
    result = run_synth(environment, "--device=USB", command=MICROPHONE_COMMAND)
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "ready")
