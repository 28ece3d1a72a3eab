"""Renders events to audio files with the same synthesizer as live playback. It needs no audio device."""

import errno
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from oscmem.controls import CONTROLS, ControlValue
from oscmem.controls.voice_controls import VoiceControls
from oscmem.errors import OscmemError
from oscmem.events import Event, Note, Off, Spike, Value
from oscmem.storage.state import Array
from oscmem.synth.master_bus import LOOK_AHEAD_SAMPLES, get_reverb_seconds
from oscmem.synth.pyo_loader import pyo
from oscmem.synth.sources import SoundSource, open_source
from oscmem.synth.synthesizer import Synthesizer
from oscmem.synth.texture_layer import TEXTURE_DECAY_SECONDS, TextureSource
lazy from oscmem.models.texture.model import TextureModel
lazy from oscmem.models.texture.player import TexturePlayer

SAMPLE_RATE = 44_100
BLOCK_SIZE = 512
MAX_HOURS = 4
"""A WAV file holds 4 GB, which is 4.5 hours in this format."""
_CHUNK_FRAMES = 128 * BLOCK_SIZE
_FADE_OUT_FRAMES = 0.3 * SAMPLE_RATE
_MIN_TAIL_SECONDS, _MAX_TAIL_SECONDS = 0.8, 5


def write_audio(
    events: Sequence[Event],
    path: Path,
    controls: Sequence[Mapping[str, ControlValue]] = (),
    texture: Path | None = None,
    soundfont: Path | None = None,
    stem_paths: Mapping[int, Path] | None = None,
) -> None:
    """Write 24-bit stereo WAV or FLAC, with the last release and the reverb tail. It is deterministic.

    `controls` holds each voice's initial values, which `Value` events change. `texture` is a model file.
    `stem_paths` maps voices to files for their dry shares of the mix, after the faders and the limiter.
    """
    event_types = (Note, Value, Off, Spike) if texture else (Note, Value, Off)
    events = sorted((event for event in events if type(event) in event_types), key=lambda event: event.time)
    master_controls, stem_paths = controls[0] if controls else {}, stem_paths or {}
    end_time = max((note.time + note.duration for note in events if isinstance(note, Note)), default=0.0)
    if end_time > MAX_HOURS * 3600:
        raise OscmemError(f"an audio file can last at most {MAX_HOURS} hours; render fewer bars, or to .mid")
    with ExitStack() as stack:
        source = stack.enter_context(closing(open_source(soundfont, SAMPLE_RATE, BLOCK_SIZE, is_live=False)))
        texture_source = None
        if texture:
            end_time += TEXTURE_DECAY_SECONDS
            random_seed = int(master_controls.get("random_seed", CONTROLS["random_seed"].default))
            player = TexturePlayer(TextureModel.read_file(texture), SAMPLE_RATE, random_seed, end_time)
            texture_source = player.read_samples
        end_time = _get_release_end(events, controls, source, end_time)
        frame_count = round((end_time + _get_reverb_tail_seconds(events, master_controls)) * SAMPLE_RATE)
        files = [stack.enter_context(_open_audio_file(each)) for each in (path, *stem_paths.values())]
        chunks = _render_chunks(events, controls, source, texture_source, frame_count, list(stem_paths))
        for chunk in stack.enter_context(closing(chunks)):
            for file, samples in zip(files, chunk, strict=True):
                file.write(samples.T)


@contextmanager
def _open_audio_file(path: Path) -> Iterator[soundfile.SoundFile]:
    audio_format = path.suffix[1:].upper()
    try:
        with (
            path.open("wb+") as file,
            soundfile.SoundFile(
                file.fileno(), "w", SAMPLE_RATE, 2, "PCM_24", format=audio_format, closefd=False
            ) as audio,
        ):
            yield audio
    except soundfile.LibsndfileError as error:
        raise OSError(errno.EIO, f"{error.error_string} Is the disk full?") from error


def _get_release_end(
    events: Sequence[Event],
    controls: Sequence[Mapping[str, ControlValue]],
    source: SoundSource,
    end_time: float,
) -> float:
    """Return a time after `end_time` by which every note is silent."""
    voice_controls, release_end = VoiceControls(controls), end_time + _MIN_TAIL_SECONDS
    for event in events:
        if isinstance(event, Value):
            voice_controls.apply_change(event.name, event.value)
        elif isinstance(event, Note) and event.time + event.duration + _MAX_TAIL_SECONDS > end_time:
            tail_seconds = source.get_tail_seconds(event, voice_controls.get_instrument(event.voice))
            release_end = max(release_end, event.time + event.duration + tail_seconds)
    return release_end


def _get_reverb_tail_seconds(events: Sequence[Event], initial_controls: Mapping[str, ControlValue]) -> float:
    """Return the time in which the tail becomes inaudible, at the final value of `reverb`."""
    changes = [event.value for event in events if isinstance(event, Value) and event.name == "reverb"]
    reverb = float(changes[-1] if changes else initial_controls.get("reverb", CONTROLS["reverb"].default))
    return (1 + reverb / 2) * get_reverb_seconds(reverb)


@contextmanager
def _run_manual_server() -> Iterator[Any]:
    pyo_server = pyo.Server(SAMPLE_RATE, 2, BLOCK_SIZE, duplex=0, audio="manual", verbosity=0)
    pyo_server.deactivateMidi()
    pyo_server.setGlobalSeed(1)  # The reverb modulates its delay lines at random.
    pyo_server.boot().start()
    try:
        yield pyo_server
    finally:
        pyo_server.stop()
        pyo_server.shutdown()


def _render_chunks(
    events: Sequence[Event],
    controls: Sequence[Mapping[str, ControlValue]],
    source: SoundSource,
    texture_source: TextureSource | None,
    frame_count: int,
    stem_voices: Sequence[int],
) -> Generator[Array]:
    """Yield the mix and the stems, shaped (files, 2, frames), without the limiter's latency and faded out."""
    with _run_manual_server() as pyo_server:
        synth = Synthesizer(pyo_server, source, controls, texture_source)
        mix_table, gain_table = pyo.DataTable(_CHUNK_FRAMES, chnls=2), pyo.DataTable(_CHUNK_FRAMES)
        recorders = [
            pyo.TableFill(synth.output, mix_table),
            pyo.TableFill(synth.master_bus.total_gain, gain_table),
        ]
        # The stems are delayed as the limiter delays the mix.
        stems = np.zeros((len(stem_voices), 2, LOOK_AHEAD_SAMPLES + _CHUNK_FRAMES), np.float32)
        stem_indices, pending_events = [voice - 1 for voice in stem_voices], deque(events)
        for first_frame in range(-LOOK_AHEAD_SAMPLES, frame_count, _CHUNK_FRAMES):
            chunk_length = min(_CHUNK_FRAMES, frame_count - first_frame)
            stems[..., :LOOK_AHEAD_SAMPLES] = stems[..., -LOOK_AHEAD_SAMPLES:]
            for offset in range(LOOK_AHEAD_SAMPLES, LOOK_AHEAD_SAMPLES + chunk_length, BLOCK_SIZE):
                block_end = synth.sample_position + BLOCK_SIZE
                while pending_events and pending_events[0].time * SAMPLE_RATE < block_end:
                    synth.enqueue_event(pending_events.popleft())
                synth.prepare_block()
                pyo_server.process()
                if stem_indices:
                    stems[..., offset : offset + BLOCK_SIZE] = source.buffers[stem_indices]
            mix = np.array([[np.asarray(mix_table.getBuffer(side)) for side in range(2)]])
            chunk = np.concatenate([mix, stems[..., :_CHUNK_FRAMES] * np.asarray(gain_table.getBuffer())])
            if frame_count - first_frame - chunk_length < _FADE_OUT_FRAMES:
                remaining_frames = frame_count - 1 - first_frame - np.arange(_CHUNK_FRAMES)
                chunk *= np.minimum(1, remaining_frames / _FADE_OUT_FRAMES)
            yield chunk[..., max(0, -first_frame) : chunk_length]
        for recorder in recorders:
            recorder.stop()
