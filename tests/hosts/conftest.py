import pytest

from tests.support import LoopbackClient, ServerProcess

FAST_SERVER_ARGS = ("--preset", "gale", "--tempo", 400)


@pytest.fixture(scope="package")
def running_server():
    with ServerProcess(*FAST_SERVER_ARGS) as server:
        with LoopbackClient(server.port) as client:
            client.send("preset", "funk")  # With an empty numba cache, the band's kernels must compile first.
            client.expect_message("done", timeout=150)
        yield server


@pytest.fixture
def server(running_server):
    """The shared server, reset to a stopped state with one voice at 400 bpm."""
    with LoopbackClient(running_server.port) as client:
        client.send("stop")
        client.run_command("preset", "gale")
        client.send("tempo", 400)
        client.send("sync_offset", 0)
        client.get_status()
    return running_server
