"""Shared by the audio input's tests and benchmark: synthetic performances, and the live processes."""

import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np

from oscmem.analysis.transcription.pitch_frames import SAMPLE_RATE
from oscmem.microphone.tracker import InputTracker
from oscmem.storage.audio import read_mono_blocks
from tests.support import LoopbackClient, ServerProcess, find_free_port, select_notes
lazy from oscmem.synth.offline import write_audio

INPUT_PORT = "oscmem-in:input_1"
_PLAYER_SCRIPT = """
import os, sys, time, soundfile, soxr
from oscmem.synth.devices import _boot_jack, pyo
from oscmem.runtime.processes import silence_native_output
output, server, starts = silence_native_output(), _boot_jack("player"), []
samples = soxr.resample(*soundfile.read(sys.argv[1]), server.getSamplingRate())
table = pyo.DataTable(len(samples), init=samples.tolist())
reader = pyo.TableRead(table, table.getRate()).out()
print(file=output)
sys.stdin.readline()
server.setCallback(lambda: starts.append(time.perf_counter()))
server.start()
time.sleep(1 / table.getRate() + 0.5)
server.shutdown()
print(server.getBufferSize() / server.getSamplingRate(), *starts, file=output)
os._exit(0)
"""


def synthesise_voice(notes, seconds=None, vibrato=0.0, gain=0.1):
    """Return a tone over noise at -70 dB. `notes` are (onset, end, pitch); `vibrato` is in semitones."""
    times = np.arange(round((seconds or notes[-1][1] + 0.3) * SAMPLE_RATE)) / SAMPLE_RATE
    pitches, envelope = np.full(len(times), 60.0), np.zeros(len(times))
    for onset, end, pitch in notes:
        pitches[times >= onset] = pitch
        envelope += np.clip(np.minimum(times - onset, end - times) / 0.02, 0, 1)
    hz = 440 * 2 ** ((pitches + vibrato * np.sin(2 * np.pi * 5.5 * times) - 69) / 12)
    phases = 2 * np.pi * hz.cumsum() / SAMPLE_RATE
    tone = sum(np.sin(harmonic * phases) / harmonic for harmonic in range(1, 5))
    return gain * envelope * tone + np.random.default_rng(0).normal(0, 3e-4, len(times))


def render_band(instrument, bar_count, path):
    """Return the band's notes and their sound."""
    events = instrument.piece(bar_count)
    write_audio(events, path, instrument.get_initial_voice_settings(events))
    return select_notes(events), np.concatenate(list(read_mono_blocks(path, SAMPLE_RATE)))


def track_samples(samples, band_notes=(), block_size=2400):
    """Return (time, pitch, velocity) of each `/listen` that the tracker sends."""
    messages, pending_notes = [], sorted(band_notes, key=lambda note: -note.time)
    tracker = InputTracker(lambda request, at=None: messages.append((at, *request[1:])))
    for start in range(0, len(samples), block_size):
        while pending_notes and pending_notes[-1].time <= (start + block_size) / SAMPLE_RATE:
            note = pending_notes.pop()
            tracker.echo_gate.add_band_note(note.time, note.time + note.duration, note.pitch)
        tracker.process_samples(samples[start : start + block_size], 0.0)
    tracker.close()
    return messages


def list_onsets(messages):
    return [(time, pitch) for time, pitch, velocity in messages if velocity]


@contextmanager
def run_listening_server(environment, *args, command="serve"):
    """Yield a client that is subscribed to `player`, once the input's level is in `/status`."""
    with (
        ServerProcess(*args, "--audio-in", command=command, env=environment) as server,
        LoopbackClient(server.port) as client,
    ):
        while "input_level" not in client.get_status():
            assert "--audio-in" not in server.output, server.output
            time.sleep(0.1)
        client.send("subscribe", 0, "ahead", "player")
        yield client


def connect_ports(environment, source_port):
    subprocess.run(["jack_connect", source_port, INPUT_PORT], env=environment, check=True)


def play_through_jack(environment, path, seconds):
    """Play a file into the input. Return (timetag, arrival, pitch) of each note-on, in the file's seconds."""
    with LoopbackClient(find_free_port()) as receiver:
        address = f"127.0.0.1:{receiver.port}"
        options = {"env": environment, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with (
            subprocess.Popen(
                [sys.executable, "-m", "oscmem.microphone", "--server", address], **options
            ) as mic,
            subprocess.Popen([sys.executable, "-c", _PLAYER_SCRIPT, path], **options) as player,
        ):
            assert mic.stdout.readline() == "ready\n"
            player.stdout.readline()
            connect_ports(environment, "player:output_1")
            print(file=player.stdin, flush=True)
            messages = receiver.collect_messages(seconds + 0.5, "listen")
            block_seconds, *block_times = map(float, player.communicate()[0].split())
            mic.communicate()
    # As with a sound card's capture, a block ends when its cycle starts.
    file_times = block_seconds * (1 + np.arange(len(block_times)))
    epoch = time.time() - time.perf_counter()
    return [
        (*np.interp([message.timetag - epoch, message.arrived], block_times, file_times), message.args[0])
        for message in messages
        if message.args[1]
    ]
