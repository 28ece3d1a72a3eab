"""Shared by the synth's tests and benchmarks: a scripted server, the live process and audio measurements."""

import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import soundfile

from oscmem.events import Note
from oscmem.osc import codec
lazy from oscmem.synth.offline import SAMPLE_RATE

SYNTH_COMMAND = [sys.executable, "-m", "oscmem.synth"]


def make_note(time, pitch=69, velocity=90, duration=0.2, voice=1):
    return Note(time, 0, voice, pitch, velocity, duration, 1)


def measure_level_db(samples):
    return 10 * np.log10(np.mean(np.square(samples)) + 1e-20)


def find_onsets(samples, min_gap_samples=1000):
    """Return the index of each non-zero sample that follows more than `min_gap_samples` of silence."""
    indices = np.flatnonzero(np.abs(samples) > 1e-6)
    return indices[np.diff(indices, prepend=-2 * min_gap_samples) > min_gap_samples]


def measure_cents_error(samples, sample_rate, expected_hz):
    """Return the deviation from `expected_hz` of the strongest partial within a semitone of it."""
    fft_size = 1 << 20
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), fft_size))
    low_bin, high_bin = (round(expected_hz * ratio * fft_size / sample_rate) for ratio in (0.944, 1.059))
    peak_hz = (low_bin + spectrum[low_bin:high_bin].argmax()) * sample_rate / fft_size
    return 1200 * np.log2(peak_hz / expected_hz)


class ScriptedServer:
    """A mock server: sends heartbeats, answers `/values` with `values`, and sends a test's events."""

    def __init__(self, **values):
        self.values = values
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.settimeout(0.02)
        self.port = self._socket.getsockname()[1]
        self._client_address, self._is_running = None, True
        self._thread = threading.Thread(target=self._serve_requests)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._is_running = False
        self._thread.join()
        self._socket.close()

    def send_message(self, name, *args):
        self._socket.sendto(codec.encode_message(f"/oscmem/{name}", args), self._client_address)

    def send_event(self, name, due_time, *args):
        """`due_time` is in seconds of `time.monotonic`."""
        now = time.monotonic()
        self.send_message(name, *args, (due_time - now) * 1000, now * 1000 % 60000)

    def _serve_requests(self):
        while self._is_running:
            try:
                packet, self._client_address = self._socket.recvfrom(4096)
                if codec.decode_packet(packet)[0].address == "/oscmem/values":
                    for name, value in self.values.items():
                        self.send_message("value", name, value)
                    self.send_message("done", "values", "")
            except TimeoutError:
                if self._client_address:
                    self.send_message("clock", time.monotonic() * 1000 % 60000)


@contextmanager
def run_live_synth(port, environment, *args):
    """Yield the synth process once it is ready. Afterwards it must exit with status 0 and no more output."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*SYNTH_COMMAND, "--server", f"127.0.0.1:{port}", *map(str, args)]
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            line = process.stdout.readline()
            assert line == "ready\n", line or process.stderr.read()
            yield process
            if process.poll() is None:
                assert process.communicate(timeout=30) == ("", "")
                assert process.returncode == 0
        finally:
            process.kill()


def record_synth(environment, path, seconds, on_connected=lambda: None):
    """Return (samples, sample rate) of the synth's JACK ports. `on_connected` runs while recording."""
    ports = ["oscmem:output_1", "oscmem:output_2"]
    command = ["jack_rec", "-f", path, "-d", str(seconds), "-b", "32", "-B", "1000000", *ports]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as recorder:
        list_command = ["jack_lsp", "-c", ports[1]]
        while recorder.poll() is None:
            if b"jackrec" in subprocess.run(list_command, env=environment, capture_output=True).stdout:
                break
        on_connected()
    return soundfile.read(path)


def slice_seconds(samples, start, end):
    return samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def compute_power_spectrum(samples):
    power = np.abs(np.fft.rfft(samples * np.blackman(len(samples)))) ** 2
    return np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE), power


def measure_centroid_hz(samples):
    hz, power = compute_power_spectrum(samples)
    return hz @ np.sqrt(power) / np.sqrt(power).sum()
