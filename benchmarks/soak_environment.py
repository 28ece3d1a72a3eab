"""The processes of the soak benchmark: `oscmem play`, Pd, SuperCollider and a browser tab, on JACK."""

import re
import subprocess
import tempfile
import time
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

from tests.dashboard.support import launch_browser
from tests.hosts.processes import HostProcess, PdProcess, SclangProcess, install_client_with_port
from tests.jack import run_jack_server
from tests.support import LoopbackClient, ServerProcess
from tools.patch_generator.patch import Patch

CHILD_MODULES = {"synth": "oscmem.synth", "dashboard": "oscmem.dashboard", "worker": "oscmem.server.worker"}
KILLABLE_PROCESSES = ("tab", *CHILD_MODULES, "Pd", "SuperCollider")
JACK_PORT_PREFIXES = {
    "synth": "oscmem:output_",
    "Pd": "pure_data:output_",
    "SuperCollider": "SuperCollider:out_",
}
JACK_PERIOD_FRAMES = 256
"""At 1024, scsynth needs more than the default lookahead."""
TIMEOUT_SECONDS = 45
_COMPILE_TIMEOUT_SECONDS = 600
_NEW_BEAT_SCRIPT = """async () => {
  const { beats } = await import("./page/history.js");
  const previous = beats.at(-1);
  for (let count = 0; count < 60 && beats.at(-1) === previous; count++) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return beats.at(-1) !== previous;
}"""
"""Whether the page receives a beat within 3 s."""


def wait_until(condition, description, timeout_seconds=TIMEOUT_SECONDS):
    deadline = time.perf_counter() + timeout_seconds
    while not (result := condition()):
        if time.perf_counter() > deadline:
            raise TimeoutError(f"no {description} in {timeout_seconds} s")
        time.sleep(0.1)
    return result


def find_descendants(pid, substring):
    """Return the descendants of `pid` whose command line contains `substring`."""
    result = []
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            result += [process] * (substring in " ".join(process.cmdline()))
    return result


def build_pd_patch():
    patch = Patch(1, 1)
    client, synth, output = patch.add_column(0, 0, "oscmem", "oscmem-synth~", "dac~")
    patch.connect_boxes(client, synth, 1, 1)
    patch.connect_boxes(synth, output, 1, 1)
    patch.connect_chain(
        patch.add_box("object", "loadbang", 0, 0), patch.add_box("message", "; pd dsp 1", 0, 0)
    )
    return patch


class SoakEnvironment(ExitStack):
    """On exit, the console output of the server and the hosts is written to `output_directory`."""

    def __init__(self, output_directory, *server_args):
        super().__init__()
        self._output_directory, self._args, self._hosts = output_directory, server_args, {}
        self.host_processes = []
        """Every Pd and sclang that has run."""

    def __enter__(self):
        with ExitStack() as stack:
            enter = stack.enter_context
            self._directory = Path(enter(tempfile.TemporaryDirectory()))
            self._jack_environment = enter(run_jack_server(period=JACK_PERIOD_FRAMES, wait_for_clients=False))
            environment = self._jack_environment | {"BROWSER": "true"}
            self.server = ServerProcess(
                "--dashboard", *self._args, command="play", env=environment
            ).__enter__()
            stack.callback(self._close_server)
            self.client, self._browser = enter(LoopbackClient(self.server.port)), enter(launch_browser())
            self._url = wait_until(lambda: re.search(r"Dashboard: (\S+)", self.server.output), "dashboard")[1]
            stack.callback(lambda: [self._kill_host(name) for name in list(self._hosts)])
            for name in KILLABLE_PROCESSES:
                self._start_process(name)
            wait_until(
                lambda: not find_descendants(self.server.process.pid, "oscmem.cli.precompile"),
                "end of the first launch's compilation",
                _COMPILE_TIMEOUT_SECONDS,
            )
            self.push(stack.pop_all())
        return self

    def __exit__(self, *exception):
        try:
            return super().__exit__(*exception)
        except Exception:  # The figures have been printed, and a failing status would discard them.
            traceback.print_exc()

    def stop_server(self):
        """Shut the server down, which completes its recording."""
        self.server.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.server.process.wait(TIMEOUT_SECONDS)

    def _close_server(self):
        host_lines = [line for host in self.host_processes for line in host.lines]
        (self._output_directory / "hosts.log").write_text("\n".join(host_lines), encoding="utf-8")
        (self._output_directory / "server.log").write_text(self.server.output, encoding="utf-8")
        with suppress(AssertionError):  # Internal errors are reported as a figure.
            self.server.__exit__()

    def find_processes(self, name):
        """Return the processes of the component `name`. All are descendants of this process."""
        if name == "server":
            return [psutil.Process(self.server.process.pid)]
        if name in CHILD_MODULES:
            return find_descendants(self.server.process.pid, CHILD_MODULES[name])
        if name == "tab":
            return find_descendants(psutil.Process().pid, "--type=renderer")
        if name not in self._hosts or self._hosts[name].process.poll() is not None:
            return []
        host = psutil.Process(self._hosts[name].process.pid)
        return [host, *host.children(recursive=True)]

    def measure_memory_mb(self, name):
        return sum(process.memory_info().rss for process in self.find_processes(name)) / 1e6

    def restart_process(self, name):
        """Kill `name` and return the seconds until it works again. The server restarts its own children."""
        start_time = time.perf_counter()
        if name in self._hosts:
            self._kill_host(name)
        else:
            self._kill_processes(name)
        if name == "tab":
            self._page.close()
        self._start_process(name)
        return time.perf_counter() - start_time

    def start_missing_processes(self):
        """Restart each host that has exited or lost its JACK ports, and the tab if it has crashed."""
        ports = self._list_jack_ports()
        for name in ("Pd", "SuperCollider"):
            if JACK_PORT_PREFIXES[name] + "2" not in ports or not self.find_processes(name):
                self.restart_process(name)
        if self._page.is_closed() or not self.find_processes("tab"):
            self.restart_process("tab")

    def _kill_processes(self, name):
        processes = self.find_processes(name)
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        wait_until(lambda: not any(map(_is_running, processes)), f"exit of the {name}")

    def _kill_host(self, name):
        self._kill_processes(name)
        HostProcess.__exit__(self._hosts.pop(name))

    def _start_process(self, name):
        if name == "worker":
            wait_until(self._try_save, "worker")
        elif name == "tab":
            self._page = self._browser.new_page(viewport={"width": 1440, "height": 860})
            self._page.goto(self._url)
            self._page.wait_for_selector("body.running")
        elif name == "dashboard":
            wait_until(
                lambda: any(map(_has_tcp_connection, self.find_processes(name))), "tab on the dashboard"
            )
        elif name != "synth":
            self._start_host(name)
        if name in JACK_PORT_PREFIXES:
            wait_until(
                lambda: JACK_PORT_PREFIXES[name] + "2" in self._list_jack_ports(), f"JACK port of {name}"
            )

    def _start_host(self, name):
        directory = Path(tempfile.mkdtemp(dir=self._directory), "client")
        if name == "Pd":
            host = PdProcess(
                install_client_with_port("pd", directory, self.server.port),
                build_pd_patch(),
                jack=self._jack_environment,
            )
        else:
            host = SclangProcess(
                install_client_with_port("supercollider", directory, self.server.port), self._jack_environment
            )
            host.run_code("OscMem.new.play")
        self._hosts[name] = host
        self.host_processes.append(host)

    def _try_save(self):
        with (
            LoopbackClient(self.server.port) as client,
            suppress(AssertionError),
        ):  # The job fails if its worker is killed.
            return client.run_command("save", "alive")

    def _list_jack_ports(self):
        return subprocess.run(
            ["jack_lsp"], env=self._jack_environment, capture_output=True, text=True
        ).stdout.split()

    def measure_peaks_db(self, seconds):
        """Record for `seconds`, and return the peak level in dBFS of each audio client."""
        path = self._directory / "sound.wav"
        ports = [f"{prefix}{channel}" for prefix in JACK_PORT_PREFIXES.values() for channel in (1, 2)]
        command = ["jack_rec", "-f", path, "-d", str(seconds), "-b", "32", "-B", "1000000", *ports]
        subprocess.run(
            command, env=self._jack_environment, capture_output=True, check=True, timeout=TIMEOUT_SECONDS
        )
        peaks = np.abs(soundfile.read(path)[0]).max(axis=0).reshape(-1, 2).max(axis=1)
        return dict(zip(JACK_PORT_PREFIXES, 20 * np.log10(peaks + 1e-10), strict=True))

    def count_synth_nodes(self):
        return int(self._hosts["SuperCollider"].evaluate_expression("s.numSynths"))

    def is_tab_updating(self):
        return self._page.evaluate(_NEW_BEAT_SCRIPT)


def _is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def _has_tcp_connection(process):
    return any(connection.status == psutil.CONN_ESTABLISHED for connection in process.net_connections("tcp"))
