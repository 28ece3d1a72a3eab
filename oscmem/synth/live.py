"""Live playback: pyo's callback runs the synthesizer while the main thread receives from the server."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from oscmem.errors import OscmemError
from oscmem.events import Value
from oscmem.osc.client import ServerConnection
from oscmem.osc.clock_map import ClockMap
from oscmem.runtime import priorities
from oscmem.runtime.processes import create_shutdown_event
from oscmem.synth import NoAudioError
from oscmem.synth.devices import open_output
from oscmem.synth.sources import open_source
from oscmem.synth.subscriber import SynthSubscriber
from oscmem.synth.synthesizer import Synthesizer
from oscmem.synth.texture_process import TextureProcess

CONNECT_TIMEOUT_SECONDS = 120
HEALTH_CHECK_INTERVAL_SECONDS = 3
EXIT_FADE_SECONDS = 0.1


def play_live(
    server_address: str,
    backend: str,
    device_query: str | None,
    texture_path: Path | None,
    soundfont_path: Path | None,
    log_message: Callable[[str], None],
) -> None:
    """Play until stdin closes or a signal arrives. Follow it with `os._exit`; see `open_output`."""
    with ExitStack() as cleanup:
        topics = ["notes", "state", "spikes"] if texture_path else ["notes", "state"]
        connection = ServerConnection(server_address, [("subscribe", 0, "ahead", *topics)])
        cleanup.callback(connection.close)
        pyo_server = cleanup.enter_context(open_output(backend, device_query))
        texture = None
        if texture_path:
            texture = cleanup.enter_context(
                closing(TextureProcess(texture_path, pyo_server.getSamplingRate()))
            )
        # The source is never closed, because a PortAudio stream calls it until the process exits.
        source = open_source(
            soundfont_path, pyo_server.getSamplingRate(), pyo_server.getBufferSize(), is_live=True
        )
        synth = Synthesizer(pyo_server, source, texture_source=texture.read_samples if texture else None)
        shutdown = create_shutdown_event()
        clock_map = ClockMap()

        def process_block() -> None:
            clock_map.add_reading(time.perf_counter(), synth.sample_position / synth.sample_rate)
            synth.prepare_block()

        def to_audio_time(local_time: float) -> float:
            # One block of latency lets a note that arrives just in time start at its exact sample.
            return local_time - clock_map.offset + synth.block_size / synth.sample_rate

        # The callback needs the GIL, so preempting this thread would delay it.
        priorities.configure_timing_thread()
        synth.output.out()
        pyo_server.setCallback(process_block)
        pyo_server.start()
        subscriber = SynthSubscriber(connection, synth.enqueue_event, to_audio_time)
        _run_receive_loop(subscriber, synth, texture, shutdown, log_message)
        synth.enqueue_event(Value(0, 0, "volume", 0.0))
        time.sleep(EXIT_FADE_SECONDS)


def _run_receive_loop(
    subscriber: SynthSubscriber,
    synth: Synthesizer,
    texture: TextureProcess | None,
    shutdown: threading.Event,
    log_message: Callable[[str], None],
) -> None:
    start_time = last_check_time = time.monotonic()
    has_reported_ready, last_sample_position = False, 0
    while not shutdown.is_set():
        now = time.monotonic()
        subscriber.poll_server(now)
        if not has_reported_ready and subscriber.is_ready and synth.sample_position:
            log_message("ready")
            has_reported_ready = True
        if not has_reported_ready and now - start_time > CONNECT_TIMEOUT_SECONDS:
            raise OscmemError(
                f"the synth received no reply from the server in {CONNECT_TIMEOUT_SECONDS} s; "
                "check --server, or run `oscmem serve`"
            )
        if now - last_check_time > HEALTH_CHECK_INTERVAL_SECONDS:
            if synth.sample_position == last_sample_position:
                raise NoAudioError("the audio device has stopped; reconnect it and restart the synth")
            last_check_time, last_sample_position = now, synth.sample_position
            if texture and (warning := texture.get_warning()):
                log_message(warning)
                texture = None  # Report it only once.
