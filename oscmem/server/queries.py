"""The handlers of queries. The command table names each of them."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched

import numpy as np

from oscmem import __version__
from oscmem.controls import CONTROLS
from oscmem.engine.tuning import tune_pitch
from oscmem.errors import OscmemError
from oscmem.events import Tempo
from oscmem.instrument import Instrument, queries
from oscmem.music.phrase import ENDING
from oscmem.osc import codec
from oscmem.osc.protocol import Command
from oscmem.server.event_queue import EventQueue
from oscmem.server.job_queue import JobQueue
from oscmem.server.transport import Address, encode_reply, sanitise_text

MAX_PENDING_QUERIES = 64
_MESSAGES_PER_BUNDLE = 12
_MAX_LISTED_EDITS = 256


class QueryHandlers:
    """A handler returns one packet, nothing, or an iterator of packets that are sent between notes."""

    def __init__(
        self,
        instrument: Instrument,
        event_queue: EventQueue,
        job_queue: JobQueue,
        send_error: Callable[[str, OscmemError, Address], None],
    ) -> None:
        self._instrument, self._event_queue, self._job_queue = instrument, event_queue, job_queue
        self._transport, self._send_error = event_queue.transport, send_error
        self.extra_status: dict[str, float] = {}
        self.pending_replies: deque[tuple[Iterator[bytes], Command, Address]] = deque()

    def handle_query(self, command: Command, sender: Address) -> None:
        reply = getattr(self, command.spec.handler)(command, sender)
        if isinstance(reply, bytes):
            self._transport.send_reply(reply, sender)
        elif reply is not None:
            if len(self.pending_replies) == MAX_PENDING_QUERIES:
                raise OscmemError(f"query queue is full (limit {MAX_PENDING_QUERIES}); retry after /done")
            self.pending_replies.append((reply, command, sender))

    def send_next_packet(self) -> None:
        """Send one packet of the oldest pending reply."""
        packets, command, sender = self.pending_replies.popleft()
        try:
            if packet := next(packets, None):
                self._transport.send_reply(packet, sender)
                self.pending_replies.appendleft((packets, command, sender))
        except OscmemError as error:
            self._send_error(command.path, error, sender)

    def add_subscriber(self, command: Command, sender: Address) -> None:
        address = self._transport.add_subscriber(sender, command.args)
        tempo = Tempo(self._event_queue.get_engine_time(), 0.0, self._instrument.engine.clock.tempo)
        self._event_queue.send_events([tempo], {address: self._transport.subscribers[address]})

    def remove_subscriber(self, command: Command, sender: Address) -> None:
        self._transport.remove_subscriber(sender, command.args[0] if command.args else 0)

    def get_version(self, command: Command, sender: Address) -> bytes:
        return encode_reply("pong", __version__)

    def get_control(self, command: Command, sender: Address) -> bytes:
        return encode_reply("value", command.path, queries.get_control(self._instrument, command))

    def get_health(self, command: Command, sender: Address) -> bytes:
        return encode_reply("health", queries.get_health(self._instrument, command))

    def get_junction(self, command: Command, sender: Address) -> bytes:
        conductance = queries.get_junction(self._instrument, command)
        return encode_reply("junction", command.voice or 1, *command.args, conductance)

    def stream_values(self, command: Command, sender: Address) -> Iterator[bytes]:
        paths = [path for path, _ in self._instrument.engine.settings.list_values()]
        yield from _bundle_packets(encode_reply("value", path, self._instrument.get(path)) for path in paths)
        yield encode_reply("done", command.name, str(len(paths)))

    def stream_controls(self, command: Command, sender: Address) -> Iterator[bytes]:
        for name, control in CONTROLS.items():
            type_name = type(control.default).__name__.replace("str", "text")
            yield encode_reply(
                "control", name, type_name, control.range_text, str(control.default), control.help
            )
        yield encode_reply("done", command.name, str(len(CONTROLS)))

    def stream_status(self, command: Command, sender: Address) -> Iterator[bytes]:
        instrument, engine = self._instrument, self._instrument.engine
        performance, morph_style = instrument.performance, engine.memory.morph_style
        key, scale = str(instrument.key), engine.settings.shared["scale"]
        is_ending = engine.running and engine.conductor.ending_bar
        fields = {
            "running": int(engine.running),
            "style": sanitise_text(engine.memory.style.name),
            "preset": sanitise_text(performance.preset_name),
            "morph_style": sanitise_text(morph_style.name) if morph_style else "",
            "key": key if scale in ("auto", "chromatic") else f"{key.split()[0]} {scale}",
            "metre": str(instrument.metre),
            "bar": engine.conductor.bar,
            "chord": engine.conductor.announced_chord or "",
            "heard": engine.listener.announced_chord or "",
            "section": engine.conductor.phrase.section,
            "sections": " ".join(instrument.performance.list_section_names()),
            "cue": performance.schedule.cued_section or (ENDING if is_ending else ""),
            "health": engine.health,
            "late": self._event_queue.late_event_count,
            "jobs": len(self._job_queue.jobs),
            **self.extra_status,
            "loading": _join_paths(job.command for job in self._job_queue.jobs),
            "pending": _join_paths(performance.quantised_commands),
        }
        if instrument.controller_map:
            fields["cc"] = " ".join(f"{number}={path}" for number, path in instrument.controller_map.items())
        clients = [
            ("client", f"{host}:{port} {'ahead' if subscriber.is_ahead else 'ontime'}")
            for (host, port), subscriber in self._transport.subscribers.items()
        ]
        for name, value in (*fields.items(), *clients):
            yield encode_reply("status", name, value)
        yield encode_reply("done", command.name, "playing" if engine.running else "stopped")

    def stream_matrix(self, command: Command, sender: Address) -> Iterator[bytes]:
        voice, network = command.voice or 1, command.args[0] if command.args else "pitch"
        labels, conductance, probabilities = self._instrument.picture(network, voice)
        levels = np.ceil(255 * np.sqrt(np.clip(conductance, 0, 1))).astype(np.uint8)
        probability_text = " ".join(f"{probability:.3g}" for probability in probabilities.tolist())
        yield encode_reply("odds", voice, network, " ".join(map(str, labels)), probability_text)
        yield self._encode_edits(voice, network, labels)
        yield from _bundle_packets(
            encode_reply("matrix", voice, network, index, row.tobytes().hex())
            for index, row in enumerate(levels)
        )

    def _encode_edits(self, voice_number: int, network: str, labels: Sequence[int]) -> bytes:
        engine, edit_log = self._instrument.engine, self._instrument.performance.junction_edits
        voice = engine.voices[voice_number - 1]
        levels = list(edit_log.get_levels(voice, network, labels).items())[-_MAX_LISTED_EDITS:]
        edit_text = " ".join(f"{source} {target} {level:.3g}" for (source, target), level in levels)
        if network == "pitch":
            labels = [tune_pitch(label, engine.conductor.tuning.shifts, voice.context) for label in labels]
        return encode_reply("edits", voice_number, network, " ".join(map(str, labels)), edit_text)


def _join_paths(commands: Iterable[Command]) -> str:
    return sanitise_text(" ".join(dict.fromkeys(command.path for command in commands)))


def _bundle_packets(packets: Iterable[bytes]) -> Iterator[bytes]:
    """Group messages into bundles, because Pd drops datagrams after the first 256 of a burst."""
    for batch in batched(packets, _MESSAGES_PER_BUNDLE, strict=False):
        yield codec.encode_bundle(batch, time.time())
