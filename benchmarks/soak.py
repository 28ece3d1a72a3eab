"""Soak

`oscmem play --dashboard --record` runs for `--minutes` (30) on JACK's dummy driver with 256-sample buffers,
with Pd, SuperCollider and a tab of headless Chromium attached. Each round of about 40 s has four phases:

1. The band learns a song and plays it for 8 s, with a cue a second and a live player, who plays phrases,
   pedalled chords and drum pads.
2. For 18 s the player continues, while 20 random commands a second cover the command table and the whole
   range of every control (`lookahead` stays at 40 ms or more), and background commands run in sequence. In
   the first third of the rounds, clients and the server's children are killed during this phase.
3. The faders are raised, the reverb is turned off and `/stop` is sent. A note counts as hung if an output is
   above -70 dB 3 s later, or if scsynth still has a node.
4. The default preset plays at a random tempo. Every output must sound and the tab must update. Drift is the
   elapsed time between the beats' timetags minus the time that the tempo implies.

A note or beat is late if it reaches an `ahead` subscriber after its timetag. The notes of `/step` have no
lookahead and are left out. Memory is resident size after each round; its growth is the median of the last
third of the rounds minus that of the middle third. At the end the recording is replayed and compared with
the notes that the subscriber received.

`--output-directory` keeps the recording, the output of each process, and `soak.log`, which has every command
and each late event with the commands before it. The benchmark runs only on Linux.
"""

import argparse
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.report import report_figure
from benchmarks.soak_environment import CHILD_MODULES, JACK_PORT_PREFIXES, KILLABLE_PROCESSES, SoakEnvironment
from benchmarks.soak_monitor import EventMonitor, SoakLog
from benchmarks.soak_run import SoakRun
from oscmem import replay
from oscmem.controls import CONTROLS
from oscmem.osc.command_table import COMMANDS
from oscmem.runtime import paths, priorities
from tests.random_commands import SET_PRESET, RandomCommands

MAX_MEMORY_GROWTH = 0.05
INTERNAL_ERROR_PATTERN = re.compile(
    "internal error|Traceback|failed unexpectedly|cannot be played|has stopped"
)
RELAYED_ERROR_PATTERN = re.compile("(ERROR: )?oscmem:")
"""A host prints the error of a quantised command, whichever client sent it."""
SEED_PATTERNS = ("bands/*.mid", "grooves/*.mid", "leadsheets/*.mxl", "pop909/*.mid", "chorales")


def report_incidents(measure, incidents, context=""):
    """Report the number of `incidents`, whose target is 0, and list them on stderr."""
    report_figure(measure, f"{len(incidents)} {context}".strip(), "0", not incidents)
    for line, count in Counter(incidents).most_common(20):
        print(f"  {count} times: {line}", file=sys.stderr, flush=True)


def report_commands(soak):
    counts, minutes = soak.command_counts, (time.time() - soak.log.start_time) / 60
    figure = (
        f"{counts['foreground']:,} foreground, {counts['background']} background and {counts['player']:,} of "
        f"the player; {soak.error_counts.total():,} refused"
    )
    report_figure(f"Random commands in {minutes:.1f} minutes", figure)
    addresses = {*COMMANDS, *CONTROLS} - {"subscribe", "unsubscribe"}
    report_figure("Commands and controls sent", f"{len(addresses & soak.addresses)} of {len(addresses)}")
    report_figure("Real-time priority", "refused" if priorities.is_priority_refused() else "granted")
    report_incidents("Phases that failed or timed out", soak.failures)
    for line, count in soak.error_counts.most_common():
        soak.log.write_line(f"refused {count} times: {line}")


def report_lateness(soak):
    margins_ms, late_count = np.array(soak.monitor.margins_ms), soak.monitor.server_late_count
    figure = f"{(margins_ms < 0).sum()} of {len(margins_ms):,}; least margin {margins_ms.min():.1f} ms"
    report_figure("Late notes and beats", figure, "0", margins_ms.min() >= 0)
    report_figure("Events of any kind that the server counted as late", late_count, "0", late_count == 0)
    late_ms = soak.monitor.scsynth_late_ms
    figure = f"{len(late_ms)}; at most {max(late_ms, default=0):.0f} ms"
    report_figure("Bundles that scsynth called late", figure, "0", not late_ms)


def report_outputs(soak):
    context = f"in {soak.stop_count} stops; loudest output {soak.loudest_db:.0f} dB"
    report_incidents("Hung notes", soak.hung_outputs, context)
    output_count = len(soak.drifts) * (len(JACK_PORT_PREFIXES) + 1)
    report_incidents("Outputs or tabs that failed to play on", soak.silent_outputs, f"of {output_count}")
    seconds, errors = np.array(soak.drifts).T
    worst_ms = 1000 * np.abs(errors).max()
    figure = f"{1000 * errors.sum():+.3f} ms in all; at most {worst_ms:.3f} ms in a stretch"
    measure = f"Drift in {seconds.sum() / 60:.1f} minutes of steady tempo"
    report_figure(measure, figure, "under 1 ms", worst_ms < 1)


def report_memory(soak):
    for name in ("server", *KILLABLE_PROCESSES):
        sizes_mb = soak.memory_mb[name]
        *_, middle, last = map(np.median, np.array_split(sizes_mb, min(3, len(sizes_mb))) * 2)
        figure = f"{last:.0f} MB, {last - middle:+.1f} MB"
        if times := soak.restart_seconds[name]:
            figure += f"; killed {len(times)}, back within {max(times):.1f} s"
        target, is_met = f"growth under {MAX_MEMORY_GROWTH:.0%}", last < middle * (1 + MAX_MEMORY_GROWTH)
        report_figure(f"Memory and restarts: {name}", figure, target, is_met)


def report_errors(soak):
    output = soak.environment.server.output
    unexpected_exits = [
        name
        for name in CHILD_MODULES
        for _ in range(output.count(f"the {name} process exited") - len(soak.restart_seconds[name]))
    ]
    report_incidents("Children that ended without being killed", unexpected_exits)
    report_incidents("Internal errors", list(filter(INTERNAL_ERROR_PATTERN.search, output.splitlines())))
    hosts = soak.environment.host_processes
    lines = [line for host in hosts for line in host.lines]
    error_lines = [
        line for host in hosts for line in host.error_lines if not RELAYED_ERROR_PATTERN.match(line)
    ]
    error_lines += [line for line in lines if line.startswith("oscmem: lost")]
    report_incidents("Errors in Pd and SuperCollider", error_lines)


def report_replay(soak, path):
    heard_count, missing_count, surplus_count = soak.monitor.compare_with_replay(replay(path)[1])
    figure = f"{missing_count} missing and {surplus_count} surplus, of {heard_count:,} notes"
    is_met = heard_count > 0 and missing_count == surplus_count == 0
    report_figure(f"Replay of the {path.stat().st_size / 1e6:.0f} MB recording", figure, "0", is_met)


def print_report(report, soak, *arguments):
    """Call `report`. If it fails, as after an aborted run, print a row that says so."""
    try:
        report(soak, *arguments)
    except Exception as error:
        soak.log.write_progress(traceback.format_exc())
        report_figure(report.__name__, f"not measured: {error!r}", met=False)


def find_inputs(data_directory, output_directory):
    """Return a function from a seed to `RandomCommands`, and the songs that the band learns."""

    def find_paths(*patterns):
        return [path for each in patterns if data_directory for path in sorted(data_directory.glob(each))]

    (preset_path := output_directory / "set.yaml").write_text(SET_PRESET)
    create_commands = partial(
        RandomCommands,
        seed_paths=find_paths(*SEED_PATTERNS),
        preset_paths=[preset_path],
        tuning_paths=find_paths("tunings/*.scl"),
    )
    return create_commands, find_paths(SEED_PATTERNS[0]) or paths.list_style_names()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", nargs="?", type=Path, help="its songs and tunings are used too")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--output-directory", type=Path, help="where a directory for this run is created")
    args = parser.parse_args()
    if args.output_directory:
        args.output_directory.mkdir(parents=True, exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix="oscmem-soak-", dir=args.output_directory)).resolve()
    print(f"The logs and the recording are in {directory}", file=sys.stderr, flush=True)
    inputs = find_inputs(args.data_directory and args.data_directory.resolve(), directory)
    recording_path = directory / "recording.jsonl"
    with (
        (directory / "soak.log").open("w", encoding="utf-8") as log_file,
        SoakEnvironment(directory, "--record", recording_path) as environment,
    ):
        log = SoakLog(log_file)
        monitor = EventMonitor(environment.server, log, environment.host_processes)
        soak = SoakRun(environment, monitor, log, args.seed, *inputs)
        try:
            with monitor:
                soak.run_rounds(60 * args.minutes)
                environment.client.send("stop")
                time.sleep(1)
                soak.failures += ["the event monitor exited"] * (not monitor.is_alive())
        finally:
            for report in (report_commands, report_lateness, report_outputs, report_memory, report_errors):
                print_report(report, soak)
            environment.stop_server()
            print_report(report_replay, soak, recording_path)


if __name__ == "__main__":
    main()
