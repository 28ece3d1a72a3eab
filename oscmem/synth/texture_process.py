"""Generates the texture in a child process, so that it can never delay the audio callback.

Each request on the child's stdin is one voltage as a double. Each response is one chunk of float32 samples.
"""

import struct
import sys
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

import numpy as np

from oscmem.runtime.processes import spawn_module, stop_process
from oscmem.storage.state import Array
lazy from oscmem.models.texture.model import TextureModel
lazy from oscmem.models.texture.player import TexturePlayer

CHUNK_SAMPLES = 2048
QUEUED_CHUNKS = 6
"""About 0.25 s, which is also the latency with which the texture follows the voltage."""
MAX_UNDERRUNS = 3
"""More underruns than this are reported to the user."""
_CHUNK_BYTES = CHUNK_SAMPLES * np.dtype(np.float32).itemsize
_REQUEST = struct.Struct("d")


class TextureProcess:
    def __init__(self, model_path: Path, sample_rate: float) -> None:
        TextureModel.read_file(model_path)  # Raises for an invalid file before playback starts.
        self._process = spawn_module(__name__, [str(model_path), str(sample_rate)])
        self._underrun_count = 0
        self._voltage = 0.5
        self._chunks: Queue[Array] = Queue(QUEUED_CHUNKS)
        self._buffered: Array = np.zeros(0, np.float32)
        self._is_streaming = False
        Thread(target=self._fetch_chunks, daemon=True).start()

    def close(self) -> None:
        self._process.kill()  # It has nothing to save, and does not read stdin while numba compiles.
        stop_process(self._process)

    def get_warning(self) -> str | None:
        """Return a message for the user if the process has exited or is too slow."""
        if self._process.poll() is not None:
            return "the texture process exited; the voices continue, and restarting `oscmem play` restores it"
        if self._underrun_count > MAX_UNDERRUNS:
            return "the texture is too slow to play live on this machine; use a small model, or render it"
        return None

    def read_samples(self, sample_count: int, voltage: float) -> Array:
        """Return `sample_count` samples without blocking. An underrun fades out until the queue is full."""
        self._voltage = voltage
        if not self._is_streaming and not self._chunks.full():
            return np.zeros(sample_count, np.float32)
        with suppress(Empty):
            while len(self._buffered) < 2 * sample_count:  # The second block is reserved for a fade-out.
                self._buffered = np.concatenate([self._buffered, self._chunks.get_nowait()])
        samples, self._buffered = self._buffered[:sample_count], self._buffered[sample_count:]
        if not self._is_streaming:
            samples = samples * np.linspace(0, 1, len(samples))
        self._is_streaming = len(self._buffered) >= sample_count
        if not self._is_streaming:
            self._underrun_count += 1
            samples = np.pad(samples * np.linspace(1, 0, len(samples)), (0, sample_count - len(samples)))
        return samples

    def _fetch_chunks(self) -> None:
        requests, responses = self._process.stdin, self._process.stdout
        assert requests and responses
        with suppress(OSError, ValueError), responses:  # ValueError: `close` has closed `requests`.
            while True:
                requests.write(_REQUEST.pack(self._voltage))
                requests.flush()
                chunk = responses.read(_CHUNK_BYTES)
                if len(chunk) < _CHUNK_BYTES:
                    return
                self._chunks.put(np.frombuffer(chunk, np.float32))


def _serve_requests(model_path: Path, sample_rate: float) -> None:
    player = TexturePlayer(TextureModel.read_file(model_path), sample_rate)
    while request := sys.stdin.buffer.read(_REQUEST.size):
        sys.stdout.buffer.write(player.read_samples(CHUNK_SAMPLES, *_REQUEST.unpack(request)).tobytes())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve_requests(Path(sys.argv[1]), float(sys.argv[2]))
