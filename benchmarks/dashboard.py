"""Dashboard

The `piano` preset (7,744 memristors) plays at voltage 0.7 to an `ahead` subscriber, in three stages: with no
dashboard; with its matrix displayed in headless Chromium; and with that tab paused in the debugger, beside a
second tab that never reads its socket. `--minutes` is the total duration.

A note or beat is late if it arrives after its timetag. The server's own count of late messages, which
includes the dashboard's waveform samples, is reported separately. Memory growth is measured over the second
half of each stage: resident set size for the processes, and heap size after garbage collection for the page.
"""

import argparse
from functools import partial

import psutil

from benchmarks.report import report_figure
from benchmarks.server import compute_margins_ms
from tests.dashboard.support import launch_browser, open_stalled_tab, run_dashboard
from tests.support import LoopbackClient, ServerProcess

MAX_GROWTH_MB = 1.0
LIST_BEATS_SCRIPT = """async () => (await import("./page/history.js")).beats.map(
    ({ bar, beatNumber, timeMs }) => [bar, beatNumber, performance.timeOrigin + timeMs])"""
MEASURE_FRAME_RATE_SCRIPT = """async () => {
    const startMs = performance.now();
    for (let frame = 0; frame < 60; frame++) await new Promise(requestAnimationFrame);
    return 60000 / (performance.now() - startMs);
}"""


def measure_margins(port, seconds):
    """Return how many ms early each note and beat arrived, and the increase in the server's `late` count."""
    with LoopbackClient(port) as client:
        initial_late_count = client.get_status()["late"]
        client.send("subscribe", 0, "ahead", "notes", "beats")
        margins_ms = list(compute_margins_ms(client.collect_messages(seconds)))
        return margins_ms, client.get_status()["late"] - initial_late_count


def run_stage(name, port, seconds, memory_probes):
    """`memory_probes` maps a label to a function that returns the bytes in use."""
    first_margins, first_late_count = measure_margins(port, seconds / 2)
    initial_bytes = {label: probe() for label, probe in memory_probes.items()}
    second_margins, second_late_count = measure_margins(port, seconds / 2)
    margins = first_margins + second_margins
    late_count = sum(margin < 0 for margin in margins)
    figure = f"{late_count} of {len(margins)}; least margin {min(margins):.1f} ms"
    report_figure(f"{name}: late notes and beats", figure, "0", late_count == 0)
    report_figure(
        f"{name}: messages of any kind that the server sent late", first_late_count + second_late_count
    )
    for label, probe in memory_probes.items():
        growth_mb = (probe() - initial_bytes[label]) / 2**20
        report_figure(
            f"{name}: growth of {label} in {seconds / 2:.0f} s",
            f"{growth_mb:+.2f} MB",
            f"< {MAX_GROWTH_MB:g} MB",
            growth_mb < MAX_GROWTH_MB,
        )


def measure_display_error_ms(port, page):
    """Return the largest difference between a beat's timetag and the time at which `page` schedules it."""
    with LoopbackClient(port) as client:
        client.send("subscribe", 0, "ahead", "beats")
        beats = [client.expect_message("beat") for _ in range(5)]
    scheduled_ms = {(bar, beat): time_ms for bar, beat, time_ms in page.evaluate(LIST_BEATS_SCRIPT)}
    return max(abs(scheduled_ms[tuple(beat.args[:2])] - 1000 * beat.timetag) for beat in beats[:-1])


def get_resident_bytes(process):
    return psutil.Process(process.pid).memory_info().rss


def get_heap_bytes(devtools_session):
    devtools_session.send("HeapProfiler.collectGarbage")
    return devtools_session.send("Runtime.getHeapUsage")["usedSize"]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data_directory", nargs="?")
    parser.add_argument("--minutes", type=float, default=1)
    seconds = 60 * parser.parse_args().minutes
    with ServerProcess("--preset", "piano", "--voltage", 0.7) as server:
        with LoopbackClient(server.port) as client:
            client.run_command("save", "warm-up")  # Starts the worker process before the measurements.
            client.send("start")
        run_stage("No dashboard", server.port, 0.2 * seconds, {})
        with run_dashboard(server.port) as (process, url), launch_browser() as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 860})
            page.goto(url)
            page.wait_for_selector("body.running")
            devtools_session = page.context.new_cdp_session(page)
            process_probes = {
                "the server": partial(get_resident_bytes, server.process),
                "the dashboard": partial(get_resident_bytes, process),
            }
            page_probe = {"the page": partial(get_heap_bytes, devtools_session)}
            run_stage("88 notes on screen", server.port, 0.4 * seconds, process_probes | page_probe)
            frame_rate = page.evaluate(MEASURE_FRAME_RATE_SCRIPT)
            report_figure("88 notes on screen: frames a second, without a GPU", f"{frame_rate:.0f}")
            error_ms = measure_display_error_ms(server.port, page)
            report_figure("88 notes on screen: worst error in a beat's display time", f"{error_ms:.1f} ms")
            devtools_session.send("Debugger.enable")
            devtools_session.send("Debugger.pause")
            with open_stalled_tab(url):
                run_stage("Two stalled tabs", server.port, 0.4 * seconds, process_probes)


if __name__ == "__main__":
    main()
