"""A private JACK server on the dummy driver: real-time audio without a sound card."""

import os
import signal
import subprocess
import uuid
from contextlib import contextmanager

from tests.support import require_programs


@contextmanager
def run_jack_server(rate=48000, period=1024, wait_for_clients=True, name=None):
    """Yield an environment in which JACK clients connect to this server only.

    With `wait_for_clients`, the server waits for a late client instead of dropping its buffer, so
    recordings are complete even on a loaded machine. A killed client stalls it for 2 s.
    """
    require_programs("jackd", "jack_lsp")
    name = name or f"oscmem-{uuid.uuid4().hex[:8]}"
    environment = os.environ | {
        "JACK_DEFAULT_SERVER": name,
        "JACK_NO_START_SERVER": "1",
        "JACK_NO_AUDIO_RESERVATION": "1",
    }
    options = ["--name", name, "--timeout", "200"]
    options += ["--no-realtime", "--sync"] if wait_for_clients else ["--realtime"]
    driver = ["-d", "dummy", "--rate", str(rate), "--period", str(period)]
    process_options = {"env": environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["jackd", *options, *driver], **process_options) as server:
        try:
            # `jack_wait --wait` polls only once a second.
            while subprocess.run(["jack_lsp"], **process_options).returncode:
                assert server.poll() is None, "jackd did not start"
            yield environment
        finally:
            server.terminate()
            # jackd is killed by SIGPIPE if a client disconnects during shutdown. It then occupies one of the
            # user's eight server slots until a server of the same name exits normally.
            if server.wait() == -signal.SIGPIPE:
                with run_jack_server(name=name):
                    pass
