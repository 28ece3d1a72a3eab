"""Runs Pd and sclang as subprocesses, sends them input and reads their console output."""

import os
import re
import signal
import socket
import subprocess
import threading

from oscmem.cli.hosts import install_client
from oscmem.osc.protocol import DEFAULT_PORT
from tests.support import find_free_port, require_programs
from tools.patch_generator import pd_format
from tools.patch_generator.patch import Patch

HEADLESS_PD_OPTIONS = ("-nogui", "-nomidi", "-noprefs", "-stderr")
_SCLANG_LEVEL_METER = (
    "{ SendTrig.kr(Amplitude.kr(In.ar(0)) > 0.01); Silent.ar }.play(s.defaultGroup, addAction: \\addAfter)"
)


def install_client_with_port(host, directory, port):
    """Install the client of `host` in `directory` with `port` as its default port. Return `directory`."""
    for path in install_client(host, directory).written:
        if path.suffix in (".pd", ".sc"):
            path.write_text(path.read_text().replace(str(DEFAULT_PORT), str(port)))
    return directory


class HostProcess:
    """A subprocess whose stdout and stderr are collected in `lines`. It is killed on exit."""

    def __init__(self, command, environment=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = subprocess.Popen(list(map(str, command)), env=environment, encoding="utf-8", **pipes)
        self.lines, self._read_index, self._line_added = [], 0, threading.Condition()
        threading.Thread(target=self._collect_output, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()

    def _collect_output(self):
        with self.process.stdout:
            for line in self.process.stdout:
                with self._line_added:
                    self.lines.append(line.strip())
                    self._line_added.notify_all()

    def expect_line(self, pattern, timeout_seconds=40):
        """Consume lines until one starts with the regular expression `pattern`, and return the match."""

        def find_match():
            while self._read_index < len(self.lines):
                self._read_index += 1
                if match := re.match(pattern, self.lines[self._read_index - 1]):
                    return match
            return None

        with self._line_added:
            match = self._line_added.wait_for(find_match, timeout_seconds)
        assert match, f"no {pattern!r} in {timeout_seconds} s; last lines:\n" + "\n".join(self.lines[-25:])
        return match

    def rewind_output(self):
        self._read_index = 0

    def clear_output(self):
        with self._line_added:
            self.lines, self._read_index = [], 0

    def get_printed_words(self, label):
        """Return the remaining words of each line that starts with `label:`."""
        return [line.split()[1:] for line in list(self.lines) if line.startswith(f"{label}:")]


class PdProcess(HostProcess):
    """Pd with `patch` saved in `directory`. It has audio if `jack`, a JACK server's environment, is given."""

    def __init__(self, directory, patch, *other_patch_paths, jack=None):
        require_programs("pd")
        self._control_port = find_free_port()
        _add_control_receiver(patch, self._control_port)
        patch_path = directory / f"test-{self._control_port}.pd"
        patch_path.write_text(pd_format.format_patch(patch))
        audio_options = (
            ["-jack", "-nojackconnect", "-inchannels", 0, "-outchannels", 3] if jack else ["-nosound", "-nrt"]
        )
        open_options = [word for path in (*other_patch_paths, patch_path) for word in ("-open", path)]
        super().__init__(["pd", *HEADLESS_PD_OPTIONS, *audio_options, *open_options], jack)
        self.expect_line("ready:")

    def send_message(self, text):
        """`text` is the name of a Pd receiver, followed by the message for it."""
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(f"{text};\n".encode(), ("127.0.0.1", self._control_port))

    @property
    def error_lines(self):
        return [line for line in self.lines if re.search(r"error:|couldn't|failed|^oscmem:", line)]


def _add_control_receiver(patch: Patch, port):
    """Add objects that forward each message on UDP `port` to the receiver that its first word names."""
    listen = patch.add_box("message", f"listen {port} 127.0.0.1", 0, 0)
    receive, _, trigger, body_split = patch.add_column(0, 0, "netreceive -u", "list", "t l l", "list split 1")
    trim, send = patch.add_column(0, 0, "list trim", "send")
    name_split = patch.add_box("object", "list split 1", 0, 0)
    patch.connect_boxes(body_split, trim, 1)
    patch.connect_boxes(trigger, name_split, 1)
    patch.connect_boxes(name_split, send, 0, 1)
    patch.connect_chain(patch.add_box("object", "loadbang", 0, 0), listen, receive)
    patch.connect_chain(listen, patch.add_box("object", "print ready", 0, 0))


def build_probe_patch(**objects) -> Patch:
    """For each `NAME=TEXT`, add object TEXT, which receives at NAME and prints as NAME-notes and NAME."""
    patch = Patch(400, 300)
    for name, text in objects.items():
        _, box, _ = patch.add_column(0, 0, f"r {name}", text, f"print {name}-notes")
        patch.connect_boxes(box, patch.add_box("object", f"print {name}", 0, 0), 1)
    return patch


class SclangProcess(HostProcess):
    """sclang with the Quark in `directory`, and scsynth on the JACK server of the environment `jack`."""

    def __init__(self, directory, jack):
        require_programs("sclang", "scsynth")
        home = directory.parent / "home"
        (home / "config").mkdir(parents=True)
        (home / "sclang.yaml").write_text(f"includePaths:\n  - {directory}\n")
        environment = jack | {
            "HOME": str(home),
            "XDG_CONFIG_HOME": str(home / "config"),
            "XDG_DATA_HOME": str(home / "data"),
            "OSCMEM_DATA": str(home / "oscmem"),
            "QT_QPA_PLATFORM": "offscreen",
            "QTWEBENGINE_CHROMIUM_FLAGS": "--no-sandbox",
        }
        super().__init__(
            ["sclang", "-i", "test", "-u", find_free_port(), "-l", home / "sclang.yaml"], environment
        )
        self.expect_line(r"\*\*\* Welcome")
        self.run_code(f'Server.default = s = Server(\\test, NetAddr("127.0.0.1", {find_free_port()}))')
        self.run_code("s.options.numOutputBusChannels = 3")
        self.run_code('s.waitForBoot { "booted: %".format(s.pid).postln }')
        self._scsynth_pid = int(self.expect_line(r"booted: (\d+)")[1])

    def __exit__(self, *_):
        self.run_code("s.quit; 0.exit")
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            os.kill(self._scsynth_pid, signal.SIGKILL)
        super().__exit__()

    def run_code(self, code):
        """Send `code` to the interpreter without waiting for it."""
        self.process.stdin.write(code + "\x1b")
        self.process.stdin.flush()

    def evaluate_expression(self, code):
        """Return the result of `code` as sclang prints it."""
        self.run_code(f'"value: %".format({{ {code} }}.value).postln')
        return self.expect_line("value: (.*)")[1]

    def wait_until(self, condition):
        """Block until the sclang expression `condition` is true."""
        self.run_code(f'SkipJack({{ }}, 0.02, {{ ({condition}) and: {{ "condition met".postln; true }} }})')
        self.expect_line("condition met")

    def expect_silence(self):
        self.wait_until("s.sendStatusMsg; s.numSynths == 0")

    def expect_sound(self):
        self.run_code(f"OSCFunc({{ \"loud\".postln }}, '/tr').oneShot; {_SCLANG_LEVEL_METER}")
        self.expect_line("loud")

    @property
    def error_lines(self):
        return [line for line in self.lines if re.match("ERROR|FAILURE|WARNING", line)]
