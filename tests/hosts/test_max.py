"""The Max package: its structure against Max's reference, and its behaviour in the simulator."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
lazy from py2max.lint import lint
lazy from py2max.m4l import unpack_amxd
lazy from py2max.maxref import get_object_info

from oscmem import __version__
from oscmem.controls import CONTROLS
from oscmem.runtime.paths import PATCHES_DIRECTORY
from tests.hosts.clock_jump_server import ClockJumpServer
from tests.support import LoopbackClient
lazy from tests.hosts.max_simulator import MaxSimulator, load_patcher

py2max = pytest.importorskip("py2max")

PATCHER_PATHS = sorted(PATCHES_DIRECTORY.glob("max/*/*.max[ph][ae]*"))
PACKAGE_OBJECTS = {path.stem for path in PATCHER_PATHS}
COMMON_KEYS = {
    "id", "maxclass", "text", "numinlets", "numoutlets", "outlettype", "patching_rect", "patcher", "comment",
    "parameter_enable", "saved_attribute_attributes",
}  # fmt: skip


def walk_patchers(patcher):
    yield patcher
    for entry in patcher["boxes"]:
        if "patcher" in entry["box"]:
            yield from walk_patchers(entry["box"]["patcher"])


@pytest.mark.parametrize("path", PATCHER_PATHS, ids=lambda path: path.name)
def test_every_object_attribute_and_cord_is_in_the_reference(path):
    findings = map(str, lint(py2max.Patcher.from_file(path)))
    assert [text for text in findings if not re.search("OFFCANVAS|'oscmem", text)] == []
    for patcher in walk_patchers(json.loads(path.read_text())["patcher"]):
        boxes = {entry["box"]["id"]: entry["box"] for entry in patcher["boxes"]}
        for box in boxes.values():
            name, *words = box["text"].split() if box["maxclass"] == "newobj" else [box["maxclass"]]
            if name in PACKAGE_OBJECTS or name == "p":
                continue
            reference = get_object_info(name)
            assert reference, name
            used = {word[1:] for word in words if word[0] == "@"} | box.keys() - COMMON_KEYS
            assert used <= {*reference["attributes"], *get_object_info("jbox")["attributes"], "fontface"}, (
                name
            )
        for entry in patcher["lines"]:
            (source, outlet), (target, inlet) = (
                entry["patchline"]["source"],
                entry["patchline"]["destination"],
            )
            assert outlet < boxes[source]["numoutlets"] and inlet < boxes[target]["numinlets"]
            assert boxes[source]["patching_rect"][1] < boxes[target]["patching_rect"][1], (
                "a cord runs upwards"
            )


def test_package_metadata_and_reference_are_complete():
    info = json.loads((PATCHES_DIRECTORY / "max/package-info.json").read_text())
    assert info["version"] == __version__ and info["homepatcher"] in {path.name for path in PATCHER_PATHS}
    page = ElementTree.parse(PATCHES_DIRECTORY / "max/docs/oscmem.maxref.xml")
    assert CONTROLS.keys() <= {method.get("name") for method in page.iter("method")}
    assert load_patcher("oscmem-panel")["openinpresentation"]


def test_notes_match_server_and_beats_have_exact_intervals(server):
    with MaxSimulator("oscmem", server.port) as simulator, LoopbackClient(server.port) as client:
        client.send("subscribe", "notes")
        simulator.run_until(lambda: simulator.get_replies("connected", 1))
        simulator.type_message("start")
        simulator.run_until(lambda: simulator.get_replies("beat", 3, 4))
        notes = [message for _, outlet, message in simulator.outputs if outlet == 0]
        assert notes[:6] == [client.expect_message("note").args[:4] for _ in range(6)]
    beats = [time_ms for time_ms, _, message in simulator.outputs if message[0] == "beat"]
    assert np.median(abs(np.diff(beats[-5:]) - 150)) < 0.5
    assert (
        simulator.sent_messages[0][0] == ("127.0.0.1", 7744)
        and simulator.sent_messages[-1][1].address == "/oscmem/unsubscribe"
    )


def test_each_message_type_gets_its_reply(server):
    with MaxSimulator(f"oscmem {server.port} localhost", server.port) as simulator:
        for message, reply in [
            ("tempo 300", ["value", "tempo", 300]),
            ("voice 1 transpose -5", ["value", "voice/1/transpose", -5]),
            ("chord Dm7, start", ["chord", "Dm7", 2, 5, 9, 0]),
            ("subscribe signals", ["signal", "pulse", 0]),
            ("subscribe", ["beat"]),
            ("stop", ["off"]),
            ("voltag 1", ["error", "voltag"]),
        ]:
            simulator.outputs.clear()
            for part in message.split(","):
                simulator.type_message(part)
            simulator.run_until(lambda reply=reply: simulator.get_replies(*reply))
        simulator.type_message("bang")
        simulator.run_until(lambda: any(outlet == 0 for _, outlet, _ in simulator.outputs))
    assert (
        simulator.sent_messages[0][0] == ("localhost", server.port) and simulator.output_log[0][0] == "print"
    )


def test_clock_offset_resets_after_jump_and_timeout_disconnects():
    with ClockJumpServer() as server, MaxSimulator("oscmem", server.port) as simulator:
        simulator.run_until(lambda: simulator.get_replies("connected", 0))
    pongs, beats = (
        [ms for ms, _, message in simulator.outputs if message[0] == name][-5:] for name in ("pong", "beat")
    )
    assert np.median(np.subtract(beats, pongs)) == pytest.approx(server.WAIT_MS, abs=15)
    assert simulator.get_replies("off") and simulator.sent_messages[-2][1].address == "/oscmem/subscribe"


@pytest.mark.parametrize("name", ["oscmem.maxhelp", "oscmem-first-sound"])
def test_start_plays_midi_and_stop_ends_every_note(server, name):
    with MaxSimulator(name, server.port) as simulator:
        buttons = {box.text: box for box in simulator.find_boxes("message")}
        buttons["start"].receive_message(0, ["bang"])
        simulator.run_until(lambda: sum(name == "noteout" for name, _ in simulator.output_log) > 4)
        buttons["stop"].receive_message(0, ["bang"])
        simulator.run_until(
            lambda: not any(timer[2].name in ("pipe", "makenote") for timer in simulator.timers)
        )
    velocities = [atoms[1] for name, atoms in simulator.output_log if name == "noteout" and atoms[2] == 1]
    assert velocities.count(0) * 2 == len(velocities) > 4


def test_panel_shows_and_sets_values_of_selected_voice(server):
    with MaxSimulator("oscmem-controls", server.port) as simulator, LoopbackClient(server.port) as client:
        (label,) = simulator.find_boxes("prepend", "pan")
        (pan,) = [box for box in simulator.find_boxes("flonum") if box.cords[0][1] is label]
        simulator.run_until(lambda: pan.state == {"value": 0})
        client.send("voices", 2)
        client.send("voice/2/pan", 0.5)
        client.get_status()
        simulator.find_boxes("number")[0].receive_message(0, [2])
        simulator.run_until(lambda: pan.state == {"value": 0.5})
        pan.receive_message(0, [-1.0])
    assert simulator.sent_messages[-2][1][:2] == ("/oscmem/voice/2/pan", [-1.0])


def test_live_device_follows_transport(server):
    with MaxSimulator("oscmem.amxd", server.port) as simulator, LoopbackClient(server.port) as client:
        client.send("subscribe", "beats")
        simulator.run_until(
            lambda: any(sent.address == "/oscmem/voltage" for _, sent in simulator.sent_messages)
        )
        (live,), (keyboard,) = simulator.find_boxes("plugsync~"), simulator.find_boxes("midiin")
        simulator.live_beat, simulator.live_bpm = 16.0, 300.0
        live.send_output(0, [1])
        simulator.run_until(lambda: simulator.output_log)
        assert client.expect_message("beat").args[0] == 5 and simulator.output_log[0][1][0] == 0x90
        keyboard.receive_message(0, [0x90, 64, 99])
        keyboard.receive_message(0, [0xB0, 64, 127])
        live.send_output(0, [0])
        client.expect_message("off")
    assert [sent[:2] for _, sent in simulator.sent_messages if not re.search("voltage|role", sent.address)][
        -6:-1
    ] == [
        ("/oscmem/sync", [16.0, 300.0]),
        ("/oscmem/start", []),
        ("/oscmem/listen", [64, 99, 1]),
        ("/oscmem/sustain", [1]),
        ("/oscmem/stop", []),
    ]


def test_live_device_reads_back_as_midi_effect():
    text, device_type = unpack_amxd((PATCHES_DIRECTORY / "max/devices/oscmem.amxd").read_bytes())
    patcher = json.loads(text)["patcher"]
    assert device_type == "midi_effect" and patcher.pop("project")
    assert patcher == load_patcher("oscmem-live-device")


@pytest.mark.parametrize(("voice", "is_drum_track", "expected"), [(0, 0, [60]), (0, 1, [36]), (2, 0, [36])])
def test_live_device_separates_drums_from_pitched_voices(server, voice, is_drum_track, expected):
    with MaxSimulator("oscmem.amxd", server.port) as simulator:
        simulator.find_boxes("live.numbox")[0].receive_message(0, [voice])
        simulator.find_boxes("live.toggle")[0].receive_message(0, [is_drum_track])
        (panel,) = simulator.find_boxes("bpatcher")
        panel.send_output(1, ["value", "voice/2/role", "drums"])
        for note in ([1, 60, 90, 100.0], [2, 36, 90, 100.0]):
            panel.send_output(0, note)
    assert [atoms[1] for _, atoms in simulator.output_log] == expected


def test_midi_helper_routes_drums_and_bends_fractional_pitch(server):
    with MaxSimulator("oscmem-midi", server.port) as simulator:
        for path, role, note in [
            ("voice/3/role", "drums", [3, 36]),
            ("voice/4/role", "bass", [10, 60]),
            ("voice/3/role", "bass", [3, 40.75]),
            ("role", "drums", [1, 38]),
        ]:
            simulator.object.receive_message(1, ["value", path, role])
            simulator.object.receive_message(0, [*note, 90, 100.0])
    notes = [atoms for name, atoms in simulator.output_log if name == "noteout"]
    assert notes == [[36, 90, 10], [60, 90, 16], [41, 90, 3], [38, 90, 10]]
    assert simulator.output_log[2] == ("midiout", [0xE2, 0, 56])


def test_example_plays_drums_and_reports_cued_section(server):
    with (
        MaxSimulator("oscmem-drums-cues-input", server.port) as simulator,
        LoopbackClient(server.port) as client,
    ):
        client.run_command("preset", "funk")
        client.send("tempo", 400)
        (connection,), sections = simulator.find_boxes("route", "section"), []
        connection.send_output = lambda outlet, message: sections.extend(message[: 1 - outlet])
        buttons = {box.text: box for box in simulator.find_boxes("message")}
        buttons["start"].receive_message(0, ["bang"])
        simulator.run_until(lambda: any(atoms[2:] == [10] for _, atoms in simulator.output_log))
        buttons["section break"].receive_message(0, ["bang"])
        simulator.run_until(lambda: "break" in sections)


def test_audio_input_converts_tracker_output_to_notes(server):
    with MaxSimulator("oscmem-input~", server.port) as simulator:
        (tracker,) = simulator.find_boxes("fzero~")
        for frequency_hz in (220.0, 330.0):
            tracker.send_output(2, ["bang"])
            for _ in range(10):
                tracker.send_output(1, [0.1])
                tracker.send_output(0, [frequency_hz])
                simulator.run_buffer()
        simulator.run_until(lambda: len(simulator.outputs) == 4)
    assert [message[1:] for *_, message in simulator.outputs] == [[57, 86], [57, 0], [64, 86], [64, 0]]


def test_slider_shows_position_of_value_and_sends_it_back(server):
    with MaxSimulator("oscmem-panel", server.port) as simulator:
        slider = simulator.find_boxes("slider")[1]
        simulator.run_until(lambda: slider.state)
        assert slider.state["position"] == slider.record["size"]  # The tempo is at its maximum.
        slider.receive_message(0, [100.0])
    assert simulator.sent_messages[-2][1][:2] == ("/oscmem/tempo", [120.0])
