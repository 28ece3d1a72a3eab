"""The SuperCollider client during a wall clock step, which libfaketime simulates for sclang and scsynth."""

import subprocess

from tests.hosts.processes import SclangProcess, install_client_with_port
from tests.jack import run_jack_server
from tests.support import require_programs


def test_notes_play_and_release_after_wall_clock_step(server, tmp_path):
    require_programs("faketime")
    offset_path, staging_path = tmp_path / "offset", tmp_path / "staging"
    offset_path.write_text("+0\n")
    library = subprocess.check_output(["faketime", "-m", "now", "printenv", "LD_PRELOAD"], text=True)
    faketime_environment = {
        "LD_PRELOAD": library.strip(),
        "FAKETIME_TIMESTAMP_FILE": str(offset_path),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
    }
    client_directory = install_client_with_port("supercollider", tmp_path / "OscMem", server.port)
    with run_jack_server() as jack, SclangProcess(client_directory, jack | faketime_environment) as sclang:
        sclang.run_code("o = OscMem.new")
        sclang.wait_until("o.connected")
        sclang.evaluate_expression("o.play")
        staging_path.write_text("+3600\n")
        staging_path.replace(offset_path)
        sclang.wait_until("OscMemWallClock.isSettled.not")
        sclang.clear_output()
        sclang.run_code("OSCFunc({ \"node: on\".postln }, '/n_go'); o.start")
        for _ in range(8):
            sclang.expect_line("node: on", 5)  # scsynth would delay timetagged bundles by over 20 s.
        sclang.run_code("o.stop")
        sclang.expect_silence()
        assert sclang.error_lines == [] and not any(line.startswith("late") for line in sclang.lines)
