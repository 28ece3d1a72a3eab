"""The server

A real `oscmem serve` and a Python client on loopback, with the default preset unless a row says otherwise.
Latency is measured from just before sending to just after receiving. Lateness is the arrival time minus the
event's timetag, or minus its time on the strict grid. CPU share and memory are those of the serving process.
The large style is the data directory's `nottingham/midi`, ten times over.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.report import report_figure
from oscmem.runtime.paths import get_precompiled_marker_path
from tests.jack import run_jack_server
from tests.support import LoopbackClient, ServerProcess

STEP_COUNT = 3000
SEED_REPEAT_COUNT = 5
CONTROL_MESSAGE_COUNT = 20_000
VARIED_CONTROLS = ("voltage", "pan", "velocity", "articulation", "memory", "groove", "lock", "plasticity")


def measure_step_latency_ms(client):
    """Return the median and the 99th percentile."""
    client.send("subscribe", 0, "notes")
    latencies_ms = []
    for _ in range(STEP_COUNT):
        start_time = time.perf_counter()
        client.send("step")
        latencies_ms.append(1000 * (client.expect_message("note").arrived - start_time))
        client.collect_messages(0.002)
    return np.percentile(latencies_ms, [50, 99])


def compute_margins_ms(messages):
    """Return timetag minus arrival time for each bundled message. `wait_ms` cannot show lateness."""
    epoch_offset = time.time() - time.perf_counter()
    timed_messages = [message for message in messages if message.timetag]
    return np.array([1000 * (message.timetag - epoch_offset - message.arrived) for message in timed_messages])


def measure_cpu_percent(server, workload):
    """Call `workload`. Return the server's share of one core meanwhile, and the result."""
    process = psutil.Process(server.process.pid)
    start_cpu_time, start_time = sum(process.cpu_times()[:2]), time.perf_counter()
    result = workload()
    return 100 * (sum(process.cpu_times()[:2]) - start_cpu_time) / (time.perf_counter() - start_time), result


def report_step_latency(midi_directory):
    with ServerProcess() as server, LoopbackClient(server.port) as client:
        client.run_command("save", "warm")
        for label, seeds in (("", ()), (", seeded with 7,280 tunes", [str(midi_directory)] * 10)):
            if seeds:
                client.run_command("seed", *seeds)
            median, p99 = measure_step_latency_ms(client)
            figure = f"median {median:.2f} ms, p99 {p99:.2f} ms"
            report_figure(f"`/step` to `/note`{label}", figure, "p99 0.5 ms", p99 <= 0.5)


def report_playback_cost(midi_directory):
    with ServerProcess() as server, LoopbackClient(server.port) as client:
        client.run_command("save", "warm")
        client.send("subscribe", 0, "ahead")
        client.send("start")
        percent, _ = measure_cpu_percent(server, lambda: client.collect_messages(30))
        megabytes = psutil.Process(server.process.pid).memory_info().rss / 1e6
        report_figure("Playing to an `ahead` subscriber", f"{percent:.1f}% of a core", "3%", percent <= 3)
        report_figure("Memory of the serving process", f"{megabytes:.0f} MB", "250 MB", megabytes <= 250)
        report_lateness_while_seeding(client, midi_directory)


def report_lateness_while_seeding(client, midi_directory):
    messages, start_time = [], time.perf_counter()
    for _ in range(SEED_REPEAT_COUNT):
        client.send("seed", str(midi_directory))
        batch = []
        while not any(message.name == "done" for message in batch):
            batch = client.collect_messages(0.05)
            messages += batch
    margins, seconds = compute_margins_ms(messages), (time.perf_counter() - start_time) / SEED_REPEAT_COUNT
    figure = f"{(margins < 0).sum()} of {len(margins)} late; least margin {margins.min():.0f} ms"
    measure = f"`ahead` events while 728 files are seeded ({seconds:.1f} s)"
    report_figure(measure, figure, "none late", margins.min() > 0)


def report_ontime_lateness():
    with ServerProcess("--groove", 0, "--tempo", 240) as server, LoopbackClient(server.port) as client:
        client.run_command("save", "warm")
        client.send("subscribe", 0, "notes")
        start_time = time.perf_counter() + 0.3
        client.send("start", at=time.time() + 0.3)
        arrival_times = np.array([message.arrived for message in client.collect_messages(20, "note")])
    grid_seconds = 60 / 240 / 12
    lateness = (arrival_times - start_time + grid_seconds / 4) % grid_seconds - grid_seconds / 4
    median, p99 = np.percentile(1000 * lateness, [50, 99])
    figure = f"median {median:.2f} ms, p99 {p99:.2f} ms"
    report_figure("Lateness of `ontime` notes", figure, "median 0.3 ms", median < 0.3)


def send_control_stream(client):
    """Send one control message every millisecond, and return the messages received meanwhile."""
    messages, start_time = [], time.perf_counter()
    for index in range(CONTROL_MESSAGE_COUNT):
        value = 0.5 + 0.3 * np.sin(index / 900)
        name = VARIED_CONTROLS[index // 16 % len(VARIED_CONTROLS)]
        client.send(f"voice/{index % 16 + 1}/{name}", float(value * (127 if name == "velocity" else 1)))
        messages += client.collect_messages(start_time + (index + 1) / 1000 - time.perf_counter())
    return messages + client.collect_messages(0.1)


def report_control_load():
    with ServerProcess("--voices", 16) as server, LoopbackClient(server.port) as client:
        client.run_command("save", "warm")
        client.send("subscribe", 0, "ahead")
        client.expect_message("tempo")  # The reply to /subscribe has no lookahead, so it is excluded.
        client.send("start")
        percent, messages = measure_cpu_percent(server, lambda: send_control_stream(client))
    margins = compute_margins_ms(messages)
    figure = f"{percent:.0f}% of a core; {(margins < 0).sum()} of {len(margins)} events late"
    is_met = percent <= 25 and margins.min() > 0
    report_figure("16 voices, 1,000 control messages a second", figure, "25%, none late", is_met)


def measure_launch(command, environment, on_playing=lambda: None):
    """Return the seconds to the first note, and the server's megabytes. `on_playing` runs before it exits."""
    server = ServerProcess(command=command, env=environment, wait=False)
    with LoopbackClient(server.port) as client:
        start_time = time.perf_counter()
        with server:
            while not client.collect_messages(0.01, "note"):
                client.send("subscribe", 0, "notes")
                if command == "serve":
                    client.send("start")
            seconds = time.perf_counter() - start_time
            on_playing()
            return seconds, psutil.Process(server.process.pid).memory_info().rss / 1e6


def wait_for_precompiler(cache_directory):
    while not any(Path(cache_directory).glob(f"*/{get_precompiled_marker_path().name}")):
        time.sleep(0.1)


def report_launch_times(command, jack_environment):
    with tempfile.TemporaryDirectory() as cache_directory:
        environment = {**jack_environment, "NUMBA_CACHE_DIR": cache_directory}
        start_time = time.perf_counter()
        seconds, megabytes = measure_launch(
            command, environment, lambda: wait_for_precompiler(cache_directory)
        )
        label = f"`{command}`, empty kernel cache"
        report_figure(f"{label}: launch to first note", f"{seconds:.1f} s", "5 s", seconds <= 5)
        report_figure(f"{label}: until every kernel is cached", f"{time.perf_counter() - start_time:.0f} s")
        report_figure(f"{label}: memory of the server", f"{megabytes:.0f} MB", "250 MB", megabytes <= 250)
        seconds = np.median([measure_launch(command, environment)[0] for _ in range(5)])
        measure = f"`{command}`, kernels cached: launch to first note"
        report_figure(measure, f"{seconds:.2f} s", "0.5 s", seconds <= 0.5)


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    midi_directory = Path(sys.argv[1], "nottingham", "midi")
    report_step_latency(midi_directory)
    report_playback_cost(midi_directory)
    report_ontime_lateness()
    report_control_load()
    with run_jack_server() as jack_environment:
        for command in ("play", "serve"):
            report_launch_times(command, jack_environment)


if __name__ == "__main__":
    main()
