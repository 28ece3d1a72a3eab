"""The Pd client, running in Pd against a server process."""

import shutil

import numpy as np
import pytest
import soundfile

from oscmem.runtime.paths import PATCHES_DIRECTORY, STYLES_DIRECTORY
from tests.hosts.clock_jump_server import ClockJumpServer
from tests.hosts.conftest import FAST_SERVER_ARGS
from tests.hosts.input_signal import INPUT_PITCHES, SAMPLE_RATE_HZ, synthesise_input
from tests.hosts.processes import PdProcess, build_probe_patch, install_client_with_port
from tests.manual import get_row_spans
from tests.support import LoopbackClient, ServerProcess, find_free_port
from tools.patch_generator.patch import Patch

EXAMPLE_PATCHES = [
    "oscmem-help.pd",
    *sorted(f"examples/{path.name}" for path in PATCHES_DIRECTORY.glob("pd/examples/*.pd")),
]
LEVEL_METER_PATCH = """#N canvas 0 0 300 300 12;
#X obj 0 0 inlet~;
#X obj 99 0 inlet~;
#X obj 0 30 env~;
#X obj 0 60 moses 60;
#X obj 0 90 print loud;
#X connect 0 0 2 0;
#X connect 2 0 3 0;
#X connect 3 1 4 0;
"""
MIDI_PRINTER_PATCH = r"""#N canvas 0 0 300 300 12;
#X obj 0 0 inlet;
#X obj 99 0 inlet;
#X obj 0 30 pack f f \$1;
#X obj 0 60 print midi;
#X connect 0 0 2 0;
#X connect 1 0 2 1;
#X connect 2 0 3 0;
"""


@pytest.fixture(scope="module")
def client_directory(tmp_path_factory, running_server):
    """The installed client, with `dac~` replaced by a level meter and MIDI output by `print`."""
    client_directory = install_client_with_port("pd", tmp_path_factory.mktemp("pd"), running_server.port)
    (client_directory / "meter~.pd").write_text(LEVEL_METER_PATCH)
    for path in client_directory.rglob("*.pd"):
        text = path.read_text().replace(" dac~", " meter~")
        text = text.replace("noteout \\$1", "midi-printer \\$1").replace("bendout \\$1", "print bend-\\$1")
        path.write_text(text)
    (client_directory / "parts/midi-printer.pd").write_text(MIDI_PRINTER_PATCH)
    return client_directory


def add_button_receivers(path):
    """Connect a receiver to each toggle, or else each start message, of the main window. Return the names."""
    depth, boxes = 0, []
    for record in path.read_text().splitlines():
        depth += record.startswith("#N canvas") - record.startswith("#X restore")
        if depth == 1 and record.split()[1] not in ("canvas", "connect", "coords", "declare"):
            boxes.append(record.split(maxsplit=4)[4])
    switches = [index for index, text in enumerate(boxes) if text.startswith("tgl 20")]
    buttons = switches or [index for index, text in enumerate(boxes) if text.startswith("start")]
    with path.open("a") as file:
        for number, index in enumerate(buttons):
            file.write(f"#X obj 0 0 r press{number};\n#X connect {len(boxes) + number} 0 {index} 0;\n")
    return [f"press{number}" for number in range(len(buttons))]


@pytest.mark.parametrize("name", EXAMPLE_PATCHES)
def test_example_loads_without_errors_and_makes_sound(client_directory, server, name):
    for button in add_button_receivers(client_directory / name):
        with PdProcess(client_directory, Patch(1, 1), client_directory / name) as pd:
            pd.send_message(f"{button} bang")
            pd.expect_line("midi:" if "midi" in name else "loud:")
            assert pd.error_lines == []


def test_two_instances_output_same_notes_at_exact_intervals(client_directory, server):
    patch = build_probe_patch(a="oscmem", b=f"oscmem {server.port} localhost")
    trigger, timer, _ = patch.add_column(0, 0, "t b b", "timer", "print interval")
    patch.connect_boxes(trigger, timer, 1, 1)
    patch.connect_boxes(patch.boxes[1], route := patch.add_box("object", "route beat", 0, 0), 1)
    patch.connect_chain(route, trigger)
    with PdProcess(client_directory, patch) as pd:
        pd.expect_line("b: connected 1")
        pd.send_message("a start")
        pd.expect_line("a: beat 4 1")
        pd.send_message("b stop")
        pd.expect_line("a: off")
    first, second = pd.get_printed_words("a-notes"), pd.get_printed_words("b-notes")
    assert len(first) > 8 and first[:8] == second[:8] and {len(note) for note in first} == {4}
    assert np.median([abs(float(ms) - 150) for (ms,) in pd.get_printed_words("interval")[-5:]]) < 0.5


def test_each_message_type_gets_its_reply(client_directory, server, tmp_path):
    tune = shutil.copy(STYLES_DIRECTORY / "folk.abc", tmp_path / "Mélodie d'été 2.abc")
    escaped = str(tune).replace(" ", "\\ ")
    with PdProcess(client_directory, build_probe_patch(o="oscmem")) as pd:
        for message, reply in [
            ("voltage 0.7", "o: value voltage 0.7"),
            ("voice 1 transpose -5", "o: value voice/1/transpose -5"),
            ("key D minor", r"o: value key D\\? minor"),
            ("bang", r"o-notes: 1 \d+ \d+ [\d.]+$"),
            (f"seed {escaped}", "o: done seed .*Mélodie"),
            ("chord Dm7, start", "o: chord Dm7 2 5 9 0$"),
            ("subscribe signals", r"o: signal pulse 0 \S+$"),
            ("subscribe player, listen 60 90, listen 64 90, listen 67 90, start", "o: heard C 0 4 7$"),
            ("trigger x", "oscmem: .*change, step, minimum"),
            ("voltag 1", "oscmem: unknown address .voltag.; did you mean .voltage"),
        ]:
            for part in message.split(","):
                pd.send_message(f"o {part}")
            pd.expect_line(reply)


def test_server_accepts_messages_from_manual(client_directory, server):
    with PdProcess(client_directory, build_probe_patch(o="oscmem")) as pd:
        for message in [
            "voices 2",
            *get_row_spans("pd", "Inlet")[1:],
            *get_row_spans("playing", "Pd or Max"),
        ]:
            pd.send_message(f"o {message}")
        for reply in ("value voice/2/transpose -12", "value voice/2/mute 1", "done seed blues"):
            pd.rewind_output()
            pd.expect_line(f"o: {reply}")
        assert pd.error_lines == []


def test_panels_show_and_set_values_of_selected_voice(client_directory, server):
    path = client_directory / "oscmem-controls.pd"
    path.write_text(path.read_text().replace("\\$0-", "panel-").replace(" \\$0", " panel"))
    patch = build_probe_patch(o="oscmem-panel")
    patch.add_box("object", "oscmem-controls", 0, 0)
    patch.add_column(0, 0, "r panel-each-in", "print shown")
    with PdProcess(client_directory, patch) as pd:
        pd.expect_line("shown: model gale")
        pd.send_message("o voices 2")
        pd.send_message("o voice 2 transpose 7")
        pd.expect_line("o: value voice/2/transpose 7")
        assert ["transpose", "7"] not in pd.get_printed_words("shown")
        pd.send_message("panel-voice 2")
        pd.expect_line("shown: transpose 7")
        pd.send_message("panel-each-out pan -1")
        pd.expect_line("o: value voice/2/pan -1")
        assert pd.error_lines == []


def test_clock_offset_resets_after_clock_jump(client_directory):
    with ClockJumpServer() as server:
        patch = build_probe_patch(o=f"oscmem {server.port}")
        route, timer, _ = patch.add_column(0, 0, "route pong beat", "timer", "print delay")
        patch.cords.remove((route, 0, timer, 0))
        patch.connect_boxes(patch.boxes[1], route, 1)
        for outlet in range(2):
            patch.connect_boxes(route, bang := patch.add_box("object", "b", 0, 0), outlet)
            patch.connect_boxes(bang, timer, 0, outlet)
        with PdProcess(client_directory, patch) as pd:
            pd.expect_line(f"o: beat {server.BEAT_COUNT} 1")
    assert np.median([float(ms) for (ms,) in pd.get_printed_words("delay")[-5:]]) == pytest.approx(
        server.WAIT_MS, abs=15
    )


def test_client_releases_notes_and_reconnects_after_server_is_killed(client_directory):
    port = find_free_port()
    patch = build_probe_patch(o=f"oscmem {port}")
    client, midi = patch.boxes[1], patch.add_box("object", "oscmem-midi", 0, 0)
    patch.connect_chain(client, midi)
    patch.connect_boxes(client, midi, 1, 1)
    with PdProcess(client_directory, patch) as pd:
        pd.expect_line('oscmem: no server replies; run "oscmem serve"')
        for _ in range(2):
            with ServerProcess(*FAST_SERVER_ARGS, "--tempo", 20, "--articulation", 1.5, port=port) as server:
                pd.expect_line("o: connected 1")
                pd.send_message("o start")
                pd.expect_line("midi:")
                server.process.kill()
                pd.expect_line("o: connected 0")
            velocities = [int(velocity) for _, velocity, _ in pd.get_printed_words("midi")]
            assert velocities.count(0) * 2 == len(velocities)
        assert all("no server" in line for line in pd.error_lines)


def test_midi_helper_routes_drums_and_bends_fractional_pitch(client_directory):
    patch = Patch(1, 1)
    midi = patch.add_column(0, 0, "r notes", "oscmem-midi")[1]
    patch.connect_boxes(patch.add_box("object", "r replies", 0, 0), midi, 0, 1)
    with PdProcess(client_directory, patch) as pd:
        for value, note, expected in [
            ("voice/3/role drums", "3 36", "36 90 10"),
            ("voice/4/role bass", "10 60", "60 90 16"),
            ("voice/3/role bass", "3 40.75", "41 90 3"),
            ("role drums", "1 38", "38 90 10"),
        ]:
            pd.send_message(f"replies value {value}")
            pd.send_message(f"notes {note} 90 9000")
            pd.expect_line(f"midi: {expected}", 5)
    assert [line for line in pd.lines if "bend" in line] == ["bend-3: -1024"] and pd.error_lines == []


def test_midi_helper_learns_roles_on_connection(client_directory, server):
    with LoopbackClient(server.port) as client:
        client.run_command("preset", "funk")
        client.send("tempo", 400)
    patch = build_probe_patch(o="oscmem")
    client, midi = patch.boxes[1], patch.add_box("object", "oscmem-midi", 0, 0)
    for port in range(2):
        patch.connect_boxes(client, midi, port, port)
    with PdProcess(client_directory, patch) as pd:
        pd.expect_line(r"o: value voice/\d+/role drums")
        pd.send_message("o start")
        pd.expect_line(r"midi: 36 \d+ 10")


def test_synth_plays_fractional_pitch_and_drums(client_directory):
    patch = Patch(1, 1)
    _, synth, *_ = patch.add_column(
        0, 0, "r notes", "oscmem-synth~", "sigmund~ -npts 4096 notes", "print pitch"
    )
    patch.connect_boxes(patch.add_box("object", "r replies", 0, 0), synth, 0, 1)
    patch.connect_chain(synth, patch.add_box("object", "meter~", 0, 0))
    with PdProcess(client_directory, patch) as pd:
        pd.send_message("pd dsp 1")
        pd.send_message("notes 1 69.5 60 600")
        assert float(pd.expect_line("pitch: (.*)")[1]) == pytest.approx(69.5, abs=0.05)
        for message in ("replies off", "replies value voice/2/role drums", "notes 2 50 127 10"):
            pd.send_message(message)
        assert float(pd.expect_line("pitch: (.*)", 5)[1]) == pytest.approx(54.5, abs=1.5)  # The tom's 190 Hz.
        assert pd.error_lines == []


def test_audio_input_sends_each_note_and_its_release(client_directory, tmp_path):
    soundfile.write(tmp_path / "input.wav", synthesise_input(), SAMPLE_RATE_HZ)
    patch = Patch(1, 1)
    patch.add_box("object", "table input", 0, 0)
    patch.add_column(0, 0, "r load", "soundfiler", "b", "tabplay~ input", "oscmem-input~", "print out")
    with PdProcess(client_directory, patch) as pd:
        pd.send_message("pd dsp 1")
        pd.send_message(f"load read -resize {tmp_path}/input.wav input")
        pd.expect_line(f"out: listen {INPUT_PITCHES[-1]} 0")
    notes = [(int(pitch), velocity != "0") for _, pitch, velocity in pd.get_printed_words("out")]
    assert notes == [(pitch, is_on) for pitch in INPUT_PITCHES for is_on in (True, False)]


def test_set_example_plays_three_sections_and_ends(client_directory, server):
    path = client_directory / "examples/7-set.pd"
    button, *_ = add_button_receivers(path)
    with PdProcess(client_directory, build_probe_patch(o="oscmem"), path) as pd:
        pd.expect_line("o: connected 1")
        pd.send_message(f"{button} bang")
        pd.expect_line("o: section verse")
        for message in ("o tempo 400", "o metre 2/4"):
            pd.send_message(message)
        for line in ("loud", "o: section refrain 5", "o: section bridge 9", "o: section ending", "o: off"):
            pd.expect_line(line)
        assert pd.error_lines == []
