"""A real server and a second Link peer, in a private network namespace because Link sends multicast."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
lazy from link import Link

from tests.support import LoopbackClient, ServerProcess, require_programs

_UNSHARE_COMMAND = ["unshare", "--map-root-user", "--net"]


def run_isolated(scenario, *args):
    """Run one of the scenarios in a network namespace with only loopback, and return its result."""
    require_programs("unshare", "ip")
    pytest.importorskip("link")
    if subprocess.run([*_UNSHARE_COMMAND, "true"], capture_output=True).returncode:
        pytest.skip("needs permission to make a network namespace")
    command = [*_UNSHARE_COMMAND, sys.executable, "-m", __name__, scenario.__name__, *map(str, args)]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


class LinkTestPeer:
    def __init__(self, tempo):
        assert [name for _, name in socket.if_nameindex()] == ["lo"]
        self.link = Link(tempo)
        self.link.startStopSyncEnabled = self.link.enabled = True

    @contextmanager
    def edit_session(self):
        session = self.link.captureAppSessionState()
        yield session, self.link.clock().micros()
        self.link.commitAppSessionState(session)

    @property
    def tempo(self):
        return self.link.captureAppSessionState().tempo()

    def get_phase(self, bar_beats):
        return self.link.captureAppSessionState().phaseAtTime(self.link.clock().micros(), bar_beats)

    def measure_error_ms(self, beat, bar_beats=4):
        """Return the time from the matching beat of the peer's bar to the `/beat` message `beat`."""
        micros = self.link.clock().micros() + round((beat.timetag - time.time()) * 1e6)
        phase = self.link.captureAppSessionState().phaseAtTime(micros, bar_beats) - (beat.args[1] - 1)
        return ((phase + bar_beats / 2) % bar_beats - bar_beats / 2) * 60000 / self.tempo


def wait_until(condition, timeout=30):
    deadline = time.perf_counter() + timeout
    while not condition():
        assert time.perf_counter() < deadline
        time.sleep(0.01)


@contextmanager
def open_session(tempo, *args):
    """Yield (peer, client). The peer starts first, so the server joins the peer's session."""
    peer = LinkTestPeer(tempo)
    time.sleep(1.2)  # Link treats sessions of nearly the same age as equally old.
    with ServerProcess("--preset", "gale", "--link", *args) as server, LoopbackClient(server.port) as client:
        client.send("subscribe", 0, "ahead", "beats", "tempo")
        while abs(client.expect_message("tempo").args[0] - tempo) > 0.01:
            pass
        yield peer, client


def wait_for_phase_lock(peer, client, bar_beats):
    """Return the error in ms of the first beat that is in phase, or else of the 40th."""
    for _ in range(40):
        if abs(error := peer.measure_error_ms(client.expect_message("beat"), bar_beats)) < 2:
            break
    return error


def run_transport_scenario():
    with open_session(280, "--metre", "3/4") as (peer, client):
        results = {"joined at": peer.tempo}
        wait_until(lambda: peer.get_phase(3) < 0.5)  # Early in a bar, so that the next one comes with notice.
        with peer.edit_session() as (session, now):
            session.setIsPlaying(True, now)
        first = client.expect_message("beat")
        results |= {"first beat": first.args[:2], "launched": wait_for_phase_lock(peer, client, 3)}
        with peer.edit_session() as (session, now):
            session.setTempo(240, now)
        while abs(client.expect_message("tempo").args[0] - 240) > 0.01:
            pass
        results["after the peer's tempo"] = wait_for_phase_lock(peer, client, 3)
        client.send("tempo", 320)
        wait_until(lambda: abs(peer.tempo - 320) < 0.01)
        with peer.edit_session() as (session, now):
            session.setIsPlaying(False, now)
        client.expect_message("off")
        results["running after the peer's stop"] = client.get_status()["running"]
        client.send("start")
        return results | {"own start": wait_for_phase_lock(peer, client, 3), "ended at": peer.tempo}


def run_accuracy_scenario(beat_count):
    """Return each beat's error in ms at two tempos, omitting the two beats after the change."""
    with open_session(117) as (peer, client):
        with peer.edit_session() as (session, now):
            session.setIsPlaying(True, now)
        errors = [peer.measure_error_ms(client.expect_message("beat")) for _ in range(int(beat_count))]
        with peer.edit_session() as (session, now):
            session.setTempo(143.5, now)
        later_errors = [
            peer.measure_error_ms(client.expect_message("beat")) for _ in range(int(beat_count) + 2)
        ]
        return errors + later_errors[2:]


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this must run in a namespace of its own"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
