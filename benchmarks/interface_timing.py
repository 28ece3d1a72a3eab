"""The table of `interfaces`, and the timing of one call, process or OSC command."""

import time
from collections import defaultdict

from benchmarks.report import report_figure
from tests.support import LoopbackClient, run_oscmem

MAX_STALL_MS = 10
JOB_TIMEOUT_SECONDS = 120


class TimingTable:
    """For each feature and interface, the small figure and then the large one."""

    def __init__(self):
        self._figures = defaultdict(lambda: defaultdict(list))

    def time_call(self, feature, task, *args, interface="Python", **options):
        start_time = time.perf_counter()
        result = task(*args, **options)
        self._figures[feature][interface].append(time.perf_counter() - start_time)
        return result

    def time_command_line(self, feature, *args):
        self.time_call(feature, run_checked, *args, interface="command")

    def time_osc_commands(self, feature, client, commands, is_background):
        """Send `commands`. They have ended at `/done` if `is_background`, or else at the first pong."""
        stalls, is_pending = [], is_background
        with LoopbackClient(client.server[1]) as ping_client:
            start_time = time.perf_counter()
            for command in commands:
                client.send(*command)
            while is_pending or not stalls:
                send_time = time.perf_counter() if stalls else start_time
                ping_client.send("ping")
                end_time = ping_client.expect_message("pong").arrived
                stalls.append(end_time - send_time)
                assert end_time - start_time < JOB_TIMEOUT_SECONDS, f"no /done for {commands}"
                if reply := client.receive_message(0.002):
                    assert reply.name == "done", reply.args
                    is_pending, end_time = False, reply.arrived
        self._figures[feature]["OSC"].append(end_time - start_time)
        self._figures[feature]["stalls"].append(1000 * max(stalls))

    def report_rows(self):
        for feature, interfaces in self._figures.items():
            stalls = interfaces.pop("stalls", None)
            parts = [f"{name} {format_seconds(*times)}" for name, times in interfaces.items()]
            if stalls:
                parts.append(f"stalls {' / '.join(f'{ms:.0f}' for ms in stalls)} ms")
            verdict = (f"stalls {MAX_STALL_MS} ms", max(stalls) <= MAX_STALL_MS) if stalls else ()
            report_figure(feature, "; ".join(parts), *verdict)


def run_checked(*args):
    result = run_oscmem(*args)
    assert result.returncode == 0, result.stderr


def format_seconds(*times):
    return " / ".join(f"{each:.{1 if each >= 1 else 2 if each >= 0.1 else 3}f}" for each in times) + " s"
