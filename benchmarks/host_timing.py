"""Timing in Pd and SuperCollider

One server plays eight notes a second with 40 ms of lookahead. Pd, and sclang with scsynth, each output clicks
on three channels: the bundled client's notes, the same notes as plain `ontime` messages, and the host's own
sequencer at the same rate (`metro`, a `Pbind`). They are recorded in real time on JACK's dummy driver, at
48 kHz with 256-sample buffers, for `--minutes`.

- Interval error: the interval between two clicks, minus the interval between the notes' timetags.
- Onset error: the offset from the host's sequencer, minus the median offset. An audio dropout biases it for
  the rest of the run, because the client follows the server's clock and the sequencer does not. So it is also
  reported for the median ten-second window.
- Drift: the change in the client's lag behind plain messages, from the first fifth of the run to the last.
- Recovery: Pd's scheduler and sclang are blocked for 250 ms, three times. A host has recovered at the first
  note from which its error stays within 1 ms of the value before the stall, for one second.
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.report import report_figure
from tests.hosts.processes import PdProcess, SclangProcess, install_client_with_port
from tests.jack import run_jack_server
from tests.support import LoopbackClient, ServerProcess, find_free_port
from tools.patch_generator.patch import Patch

SAMPLE_RATE, BUFFER_SIZE = 48000, 256
STALL_COUNT, STALL_MS, STALL_INTERVAL_SECONDS = 3, 250, 4
TOLERANCE_MS = 1
NOTE_INTERVAL_MS = 125
SEQUENCER_PITCH = 60
"""The pitch of the hosts' own sequencers, which is the default of a Pbind."""
JACK_PORTS = [
    f"{prefix}_{number}" for prefix in ("pure_data:output", "SuperCollider:out") for number in (1, 2, 3)
]
SCLANG_SETUP_CODE = """
SynthDef(\\click, { |out, freq = 440|
    OffsetOut.ar(out, Env([1, 1, 0], [0.002, 0.005]).ar(Done.freeSelf) * freq.cpsmidi / 128)
}).add;
OscMem.new.play(\\click).on(\\note, {
    OscMem.new.on(\\note, nil);
    Pbind(\\instrument, \\click, \\out, 2, \\dur, 0.125).play;
});
thisProcess.openUDPPort(PLAIN);
OSCFunc({ |m| s.sendMsg(9, \\click, -1, 0, 1, \\out, 1, \\freq, m[2].midicps) }, '/oscmem/note', nil, PLAIN);
"""
SCLANG_STALL_CODE = f"t = Main.elapsedTime; while {{ Main.elapsedTime - t < {STALL_MS / 1000} }} {{ }}"


def build_pd_patch(plain_port):
    patch = Patch(1, 1)
    plain = patch.add_column(0, 0, "netreceive -u -b", "oscparse", "list trim", "route oscmem", "route note")
    load = patch.add_box("message", f"listen {plain_port} 127.0.0.1; pd dsp 1", 0, 0)
    patch.connect_chain(patch.add_box("object", "loadbang", 0, 0), load, plain[0])
    audio_output = patch.add_box("object", "dac~ 1 2 3", 0, 0)
    client, _, _, metro = patch.add_column(0, 0, "oscmem", "t 1", "change", f"metro {NOTE_INTERVAL_MS}")
    for channel, source in enumerate((client, plain[-1], metro)):
        click = patch.add_box("object", "vline~", 0, 0)
        pitch = patch.add_box("message", str(SEQUENCER_PITCH) if source is metro else "$2", 0, 0)
        patch.connect_chain(
            source,
            pitch,
            patch.add_box("object", "/ 128", 0, 0),
            patch.add_box("message", "$1, 0 5 2", 0, 0),
            click,
        )
        patch.connect_boxes(click, audio_output, 0, channel)
    _, start, loop = patch.add_column(0, 0, "r stall", "t b b", "until")
    clock, threshold = patch.add_column(0, 0, "realtime", f"moses {STALL_MS}")
    patch.connect_boxes(start, clock, 1)
    patch.connect_boxes(loop, clock, 0, 1)
    patch.connect_boxes(threshold, stop := patch.add_box("object", "b", 0, 0), 1)
    patch.connect_boxes(stop, loop, 0, 1)
    return patch


def start_hosts(stack, directory, server_port, jack):
    """Start Pd and sclang in the ExitStack `stack`, each with an extra `ontime` subscription."""
    pd_port, sclang_port = find_free_port(), find_free_port()
    quark_directory = install_client_with_port("supercollider", directory / "sc", server_port)
    sclang = stack.enter_context(SclangProcess(quark_directory, jack))
    sclang.evaluate_expression(SCLANG_SETUP_CODE.replace("PLAIN", str(sclang_port)))
    pd_directory = install_client_with_port("pd", directory / "pd", server_port)
    pd = stack.enter_context(PdProcess(pd_directory, build_pd_patch(pd_port), jack=jack))
    for port in (pd_port, sclang_port):
        stack.enter_context(LoopbackClient(server_port)).send("subscribe", port, "ontime", "notes")
    return pd, sclang


def record_clicks(directory, seconds):
    """Write `clicks.wav` in `directory`. Return note timetags in ms, note pitches and stall end times."""
    with ExitStack() as stack:
        server = stack.enter_context(ServerProcess("--preset", "gale", "--tempo", 120, "--plasticity", 0))
        jack = stack.enter_context(run_jack_server(SAMPLE_RATE, BUFFER_SIZE, wait_for_clients=False))
        client = stack.enter_context(LoopbackClient(server.port))
        chromatic_scale = [number for pitch in range(60, 76) for number in (pitch, 0.25)]
        client.run_command("seed/notes", *chromatic_scale * 8)
        pd, sclang = start_hosts(stack, directory, server.port, jack)
        client.send("subscribe", "ahead", "notes")
        time.sleep(3)
        duration_seconds = round(seconds + STALL_COUNT * STALL_INTERVAL_SECONDS + 4)
        options = ["-f", directory / "clicks.wav", "-d", str(duration_seconds), "-B", "480000"]
        command = ["jack_rec", *options, *JACK_PORTS]
        recorder = stack.enter_context(subprocess.Popen(command, env=jack, stdout=subprocess.DEVNULL))
        time.sleep(1)
        client.send("start")
        notes, stall_ends_ms = client.collect_messages(seconds, "note"), []
        for _ in range(STALL_COUNT):
            stall_ends_ms.append(time.time() * 1000 + STALL_MS)
            pd.send_message("stall bang")
            sclang.run_code(SCLANG_STALL_CODE)
            notes += client.collect_messages(STALL_INTERVAL_SECONDS, "note")
        client.send("stop")
        assert recorder.wait() == 0 and not pd.error_lines + sclang.error_lines
    return *np.array([(note.timetag * 1000, note.args[1]) for note in notes[:-2]]).T, stall_ends_ms


def measure_errors_ms(samples, timetags, pitches):
    """Return the onset error of each note's click. A click's amplitude encodes its pitch, for matching."""
    edges = np.flatnonzero(np.diff((samples > 8000).astype(np.int8)) == 1)
    onsets, heights = edges * 1000 / SAMPLE_RATE, np.rint(samples[edges + 24] / 256)
    errors = [0.0]
    for expected, pitch in zip(timetags[1:] - timetags[0] + onsets[0], pitches[1:], strict=True):
        distances = onsets[heights == pitch] - expected
        # Dropouts remove time from the recording, so search around the median of the recent errors.
        errors.append(distances[np.argmin(abs(distances - np.median(errors[-15:])))])
    return np.array(errors)


def compute_p99(errors):
    return np.percentile(abs(errors), 99)


def subtract_median(errors):
    return errors - np.median(errors)


def report_steady_state(host, ahead, plain, sequencer):
    for kind, measure in (
        ("interval", np.diff),
        ("onset", lambda errors: subtract_median(errors - sequencer)),
    ):
        client_error_ms, plain_error_ms = compute_p99(measure(ahead)), compute_p99(measure(plain))
        report_figure(
            f"{host}: p99 {kind} error", f"{client_error_ms:.3f} ms", "at most 0.1 ms", client_error_ms <= 0.1
        )
        ratio = plain_error_ms / max(client_error_ms, 1000 / SAMPLE_RATE)
        figure = f"{plain_error_ms:.1f} ms, {ratio:.0f} times as much"
        report_figure(
            f"{host}: the same with plain messages",
            figure,
            "at least 20 times",
            plain_error_ms >= 20 * client_error_ms,
        )
    windows = np.array_split(ahead - sequencer, max(1, round(len(sequencer) * NOTE_INTERVAL_MS / 10000)))
    median_error_ms = np.median([compute_p99(subtract_median(window)) for window in windows])
    report_figure(f"{host}: p99 onset error in the median ten seconds", f"{median_error_ms:.3f} ms")
    first, *_, last = map(np.median, np.array_split(ahead - plain, 5))
    minutes = len(sequencer) * NOTE_INTERVAL_MS / 60000
    report_figure(
        f"{host}: drift in {minutes:.1f} minutes",
        f"{last - first:+.2f} ms",
        "under 1 ms",
        abs(last - first) < 1,
    )


def measure_recovery_ms(errors, timetags, stall_end):
    baseline_ms = np.median(errors[timetags < stall_end - STALL_MS - NOTE_INTERVAL_MS][-8:])
    is_after_stall = timetags > stall_end
    is_within_tolerance = abs(errors[is_after_stall] - baseline_ms) <= TOLERANCE_MS
    settled = np.flatnonzero(sliding_window_view(is_within_tolerance, 1000 // NOTE_INTERVAL_MS).all(axis=1))
    return timetags[is_after_stall][settled[0]] - stall_end if len(settled) else np.inf


def report_host(host, channels, timetags, stall_ends_ms):
    steady = timetags < stall_ends_ms[0] - STALL_MS - NOTE_INTERVAL_MS
    report_steady_state(host, *(errors[steady] for errors in channels))
    recovery_times_ms = [measure_recovery_ms(channels[0], timetags, end) for end in stall_ends_ms]
    figure = ", ".join(f"{time_ms:.0f}" for time_ms in recovery_times_ms) + " ms"
    report_figure(
        f"{host}: recovery after each stall", figure, "within 1000 ms", max(recovery_times_ms) <= 1000
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", nargs="?")
    parser.add_argument("--minutes", type=float, default=0.6)
    seconds = parser.parse_args().minutes * 60
    with tempfile.TemporaryDirectory() as directory:
        timetags, pitches, stall_ends_ms = record_clicks(Path(directory), seconds)
        audio, _ = soundfile.read(Path(directory) / "clicks.wav", dtype="int16")
    expected = [pitches, pitches, np.full_like(pitches, SEQUENCER_PITCH)] * 2
    errors = [
        measure_errors_ms(channel, timetags, channel_pitches)
        for channel, channel_pitches in zip(audio.T, expected, strict=True)
    ]
    report_host("Pd", errors[:3], timetags, stall_ends_ms)
    report_host("SuperCollider", errors[3:], timetags, stall_ends_ms)
    jumps = abs(np.diff(errors[5][timetags < stall_ends_ms[0] - 2 * STALL_MS])) > TOLERANCE_MS
    report_figure("Audio dropouts, detected in SuperCollider's sequencer", str(jumps.sum()))


if __name__ == "__main__":
    main()
