"""The OSC contract, against a real server."""

import contextlib
import time

import psutil
import pytest

from oscmem import Instrument, __version__
from oscmem.controls import CONTROLS
from oscmem.osc import codec
from oscmem.server.transport import MAX_SUBSCRIBERS
from tests.osc.packets import MALFORMED_PACKETS
from tests.server.support import wait_for_worker
from tests.support import LoopbackClient, ServerProcess, find_free_port, select_notes


@pytest.fixture(scope="module")
def server():
    with ServerProcess("--preset", "gale") as running:
        yield running


@pytest.fixture
def client(server):
    with LoopbackClient(server.port) as connected:
        connected.send("stop")
        connected.run_command("preset", "gale")
        connected.send("tempo", 400)
        connected.send("lookahead", 40)
        yield connected
        connected.send("stop")


def receive_notes(client, count):
    return [tuple(client.expect_message("note").args[:3]) for _ in range(count)]


def render_notes(count, preset="gale", *seeds):
    return [note[2:5] for note in select_notes(Instrument(preset, seeds).take(notes=count))]


def test_server_answers_queries_and_is_silent_before_start(client):
    client.send("subscribe")
    assert client.expect_message("tempo").args[0] == 400
    assert not client.collect_messages(0.2, "note")
    client.send("ping")
    assert client.expect_message("pong").args == [__version__]
    client.send("voice/3/voltage", 9)
    assert client.expect_message("value").args == ["voice/3/voltage", 1.0]
    client.send("voltage")
    assert client.expect_message("value").args == ["voltage", 0.5]
    client.send("describe")
    assert [client.expect_message("control").args[0] for _ in CONTROLS] == list(CONTROLS)
    client.send("matrix", "rhythm")
    assert len(client.expect_message("odds").args[3].split()) == 9
    assert [len(client.expect_message("matrix").args[3]) for _ in range(9)] == [18] * 9


def test_cues_follow_a_loading_preset_and_are_reported(client, tmp_path):
    (path := tmp_path / "set.yaml").write_text("{model: gale, tempo: 400, form: AB, sections: {verse: {}}}")
    client.send("subscribe")
    client.send("preset", str(path))
    client.send("section", "verse")
    client.send("start")
    assert client.expect_message("section").args[:2] == ["verse", 1]
    client.send("status")
    status = {}
    while "sections" not in status:
        status.update([client.expect_message("status").args])
    assert (status["section"], status["sections"]) == ("verse", "verse A B ending")
    client.send("end")
    assert client.expect_message("section").args[0] == "ending"
    client.expect_message("off")


def test_playback_step_and_reset_match_offline_notes(client):
    client.send("subscribe", 0, "notes")
    client.send("start")
    assert receive_notes(client, 12) == render_notes(12)
    client.send("reset")
    client.expect_message("off")
    assert receive_notes(client, 6) == render_notes(6)
    client.send("stop")
    client.send("reset")
    client.expect_message("off")
    for _ in range(40):
        client.send("step")
    assert receive_notes(client, 40) == render_notes(40)


def test_ontime_and_ahead_subscribers_receive_the_same_notes_and_times(server, client):
    client.send("lookahead", 200)
    with LoopbackClient(server.port) as ahead_client:
        ahead_client.send("subscribe", 0, "ahead")
        client.send("subscribe")
        client.send("subscribe")
        client.send("start")
        ontime_notes = [client.expect_message("note") for _ in range(8)]
        stream = ahead_client.collect_messages(0.1)
    ahead = [message for message in stream if message.name == "note"][:8]
    assert {"clock", "beat", "tempo", "spike"} <= {message.name for message in stream}
    assert [message.args[:4] for message in ontime_notes] == [message.args[:4] for message in ahead]
    assert all(message.timetag is None and message.args[4] == 0 for message in ontime_notes)
    assert max(message.args[4] for message in ahead) == pytest.approx(200, abs=15)
    event_times_ms = [
        (message.args[4] + message.args[5] - ahead[0].args[4] - ahead[0].args[5]) % 60000 for message in ahead
    ]
    expected_times_ms = [
        note.time * 1000 for note in select_notes(Instrument("gale", tempo=400).take(notes=8))
    ]
    assert event_times_ms == pytest.approx(expected_times_ms, abs=0.02)
    assert [1000 * (message.timetag - ahead[0].timetag) for message in ahead] == pytest.approx(
        expected_times_ms, abs=0.02
    )


def test_stop_sends_off_and_no_further_notes(client):
    client.send("subscribe")
    client.send("start")
    client.expect_message("note")
    client.send("stop")
    client.expect_message("off")
    assert not client.collect_messages(0.3, "note")


def test_subscription_selects_reply_port_and_topics(server, client):
    with LoopbackClient(server.port) as receiver:
        client.send("subscribe", float(receiver.port), "beats")
        client.send("start")
        client.send("ping")
        receiver.expect_message("pong")
        receiver.expect_message("beat")
        assert {message.name for message in receiver.collect_messages(0.4)} <= {"beat"}
        client.send("unsubscribe")
        assert "client" not in client.get_status()


def test_future_timetag_delays_only_its_own_message(client):
    client.send("subscribe", 0, "ahead")
    timetag = time.time() + 0.5
    client.send("start", at=timetag)
    client.send("ping", at=timetag + 7200)
    assert "an hour" in client.expect_message("error").args[1]
    assert client.expect_message("note").timetag == pytest.approx(timetag, abs=0.002)


def test_seed_replaces_style_during_playback_and_failed_seed_keeps_it(client, tmp_path):
    (tmp_path / "my café tune.txt").write_text("C5 E5 G5 C5")
    (tmp_path / "broken.mid").write_bytes(b"MThd")
    client.send("subscribe")
    client.send("start")
    assert "1 tune" in client.run_command("seed", *str(tmp_path / "my café tune.txt").split())
    for seed in ("jaz", str(tmp_path / "broken.mid"), str(tmp_path / "gone.mid"), "/dev/zero"):
        client.send("seed", seed)
        command, text = client.expect_message("error").args
        assert command == "seed" and seed in text
    client.collect_messages(0.2)
    assert {pitch for _, pitch, _ in receive_notes(client, 9)} == {72, 76, 79}


def test_seed_notes_and_seed_add_accept_notes(client):
    client.run_command("seed/notes", *[60, 1, 64, 1, 67, 1] * 1500)
    client.run_command("seed/add", "C4", "D4", "C4", "D4", "C4")
    assert "3 tunes" in client.run_command("seed/add", 60, 1, 62, 1)
    client.run_command("age", 1000)
    client.send("junction", "pitch", 60, 62)
    assert client.expect_message("junction").args[4] > 0


def test_recall_repeats_the_same_notes(client):
    client.run_command("save", 7.0)
    for _ in range(2):
        for _ in range(10):
            client.send("step")
        assert receive_notes(client, 10) == render_notes(10)
        client.run_command("recall", 7)


def test_malformed_packets_and_floods_do_not_stop_playback_or_grow_memory(server, client):
    client.send("subscribe", 0, "beats")
    client.send("start")
    for packet in MALFORMED_PACKETS.values():
        client.send_raw(packet)
        assert client.expect_message("error").args[0] == "packet"
    memory = psutil.Process(server.process.pid).memory_info().rss
    floods = [
        codec.encode_message("/oscmem/" + "*" * 100),
        codec.encode_message("/oscmem/describe"),
        codec.encode_message("/oscmem/pan", [0.1]),
    ]
    floods.append(codec.encode_bundle([codec.encode_message("/oscmem/pan", [0.2])], time.time() + 1))
    with LoopbackClient(server.port) as flooder:
        for packet in [*MALFORMED_PACKETS.values()] * 20 + floods * 5000:
            flooder.send_raw(packet)
    beats = [tuple(client.expect_message("beat").args[:2]) for _ in range(12)]
    assert len(set(beats)) == 12
    assert psutil.Process(server.process.pid).memory_info().rss < memory + 20e6
    client.collect_messages(1.5)
    assert client.get_status()["running"]


def test_subscriber_limit_evicts_only_closed_ports(server, client):
    client.send("subscribe", server.port)
    assert "own port" in client.expect_message("error").args[1]
    for _ in range(2 * MAX_SUBSCRIBERS):
        client.send("subscribe", find_free_port(), "state")
    client.send("subscribe", 0)
    client.expect_message("tempo")
    with contextlib.ExitStack() as stack:
        other_clients = [stack.enter_context(LoopbackClient(server.port)) for _ in range(MAX_SUBSCRIBERS)]
        for other_client in other_clients:
            other_client.send("subscribe")
        assert "subscribers" in other_clients[-1].expect_message("error").args[1]


def test_job_queue_restarts_worker_after_exit(server, client):
    """The job is sent while the killed worker's threads can still be exiting."""
    wait_for_worker(server).kill()
    assert "folk" in client.run_command("seed", "folk")


def test_resume_restores_state_after_kill_and_worker_exits_with_server(tmp_path):
    env = {"OSCMEM_DATA": str(tmp_path)}
    with ServerProcess("--preset", "gale", env=env) as server, LoopbackClient(server.port) as client:
        client.run_command("seed", "chorale")
        client.send("tempo", 77)
        client.send("start")
        while not list(tmp_path.glob("snapshots/autosave*")):
            time.sleep(0.1)
        worker = wait_for_worker(server)
        server.process.kill()
        while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    with (
        ServerProcess("--preset", "gale", "--resume", env=env) as server,
        LoopbackClient(server.port) as client,
    ):
        status = client.get_status()
        client.send("tempo")
        assert (status["running"], status["style"], client.expect_message("value").args[1]) == (
            1,
            "chorale",
            77,
        )


def test_commands_keep_their_order_across_background_jobs(client):
    client.send("subscribe")
    for command in (("preset", "gale"), ("tempo", 333), ("seed", "folk"), ("save", "my", "song"), ("start",)):
        client.send(*command)
    assert receive_notes(client, 6) == render_notes(6, "gale", "folk")
    client.run_command("save", "playing")
    client.send("recall", "playing")
    client.send("stop")
    client.run_command("age", 1)
    assert not client.get_status()["running"]
    client.send("tempo", 100)
    client.send("recall", "my song")
    client.run_command("age", 1)
    client.send("tempo")
    assert client.expect_message("value").args == ["tempo", 333]


def test_role_queued_behind_a_job_is_applied_in_order_and_answered(client):
    client.run_command("preset", "default")
    client.send("preset", "default")
    client.send("voice/2/role", "bass")
    assert client.run_command("voice/3/role", "melody") == "melody"
    for voice, role in ((2, "bass"), (3, "melody")):
        client.send(f"voice/{voice}/role")
        assert client.expect_message("value").args[1] == role
