"""The rounds of the soak benchmark. `benchmarks.soak` describes them."""

import math
import random
import signal
import time
import traceback
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from threading import Event

from benchmarks.soak_environment import KILLABLE_PROCESSES
from oscmem.osc.protocol import join_words
from tests.random_commands import SNAPSHOT_NAMES
from tests.support import LoopbackClient

SONG_SECONDS, RANDOM_SECONDS, RELEASE_SECONDS, STEADY_SECONDS = 8, 18, 3, 8
ROUND_SECONDS = 40
"""The phases and the jobs between them."""
PHASE_TIMEOUT_SECONDS = 75
COMMANDS_PER_SECOND, CUES_PER_SECOND, JOBS_PER_SECOND = 20, 1, 1
SILENT_DB, SOUNDING_DB = -70, -40
AUDIBLE_CONTROLS = {"quantise": "now", "volume": 0.7, "level": 0.7, "reverb": 0.0}
STEADY_CONTROLS = {"follow": 0, "lookahead": 40, "sync_offset": 0}
"""Loading a preset does not reset these."""


def _raise_timeout(*_):
    raise TimeoutError(f"the phase took over {PHASE_TIMEOUT_SECONDS} s")


class SoakRun:
    """`create_commands` maps a seed to a `RandomCommands`. `songs` are the seeds of the song phase."""

    def __init__(self, environment, monitor, log, seed, create_commands, songs):
        self.environment, self.monitor, self.log = environment, monitor, log
        self._rng, self._create_commands, self._songs = random.Random(seed), create_commands, songs
        self.hung_outputs, self.silent_outputs, self.drifts, self.failures = [], [], [], []
        self.command_counts, self.error_counts, self.addresses = Counter(), Counter(), set()
        self.restart_seconds, self.memory_mb = defaultdict(list), defaultdict(list)
        self.stop_count, self.loudest_db = 0, -math.inf

    def _send_command(self, client, command):
        name = command[0].split("/", 2)[-1] if command[0].startswith("voice/") else command[0]
        self.addresses.add(name)
        self.log.write_command(command)
        timetag = time.time() if name == "step" else None
        if timetag:
            self.monitor.step_times.append(timetag)
        client.send(*command, at=timetag)

    def _run_job(self, *command):
        """Wait for the job's answer. A refusal is counted, and is no failure."""
        with LoopbackClient(self.environment.server.port) as client:
            self._send_command(client, command)
            self.command_counts["background"] += 1
            # The port may have been that of an earlier subscriber, whose events are skipped.
            replies = iter(lambda: client.receive_message(PHASE_TIMEOUT_SECONDS - RANDOM_SECONDS), None)
            reply = next((each for each in replies if each.name in ("done", "error")), None)
        if not reply:
            raise TimeoutError(f"no answer to {command[0]}")
        self.log.write_line(f"{reply.name}: {join_words(reply.args)}")
        if reply.name == "error":
            self.error_counts[": ".join(reply.args)] += 1
        return reply.name == "done"

    def _send_foreground_commands(self, choose_command, rate, stop_event):
        with LoopbackClient(self.environment.server.port) as client:
            while not stop_event.is_set():
                self._send_command(client, choose_command())
                self.command_counts["foreground"] += 1
                errors = client.collect_messages(min(1.0, self._rng.expovariate(rate)), "error")
                self.error_counts.update(": ".join(error.args) for error in errors)

    def _send_jobs(self, commands, stop_event):
        while not stop_event.wait(commands.expovariate(JOBS_PER_SECOND)):
            self._run_job(*commands.choose_background_command())

    def _send_player_commands(self, commands, stop_event):
        """Release every key at the end, as a player would."""
        with LoopbackClient(self.environment.server.port) as client:
            pitches = set()
            for wait_seconds, command in commands.generate_player_commands():
                if stop_event.wait(wait_seconds):
                    break
                self._send_command(client, command)
                self.command_counts["player"] += 1
                pitches.update(command[1:2] if command[0] == "listen" else ())
            for command in (*(("listen", pitch, 0) for pitch in pitches), ("sustain", 0)):
                client.send(*command)

    @contextmanager
    def _run_senders(self, *senders):
        """Run the player and each of `senders`, a function with its arguments, on threads."""
        stop_event, player = Event(), (self._send_player_commands, self._create_random_commands())
        with ThreadPoolExecutor(len(senders) + 1) as executor:
            futures = [executor.submit(*sender, stop_event) for sender in (player, *senders)]
            try:
                yield
            finally:
                stop_event.set()
        for future in futures:
            future.result()

    def _create_random_commands(self):
        return self._create_commands(self._rng.random())

    def _send_commands(self, *commands):
        for command in commands:
            self._send_command(self.environment.client, command)

    def run_song_phase(self, song):
        self._run_job("seed", str(song))
        self._send_commands(("tempo", "auto"), ("follow", 0.3), ("voice/1/respond", self._rng.randrange(2)))
        cues = self._send_foreground_commands, self._create_random_commands().choose_cue, CUES_PER_SECOND
        with self._run_senders(cues):
            time.sleep(SONG_SECONDS)

    def run_random_phase(self, kill_targets):
        deadline = time.perf_counter() + RANDOM_SECONDS
        choose_command = self._create_random_commands().choose_foreground_command
        with self._run_senders(
            (self._send_foreground_commands, choose_command, COMMANDS_PER_SECOND),
            (self._send_jobs, self._create_random_commands()),
        ):
            for index, name in enumerate(kill_targets):
                time.sleep(max(0.0, deadline - time.perf_counter()) / (len(kill_targets) - index + 1))
                self.log.write_line(f"killing {name}")
                self.restart_seconds[name].append(math.inf)
                self.restart_seconds[name][-1] = self.environment.restart_process(name)
            time.sleep(max(0.0, deadline - time.perf_counter()))

    def run_stop_phase(self):
        self._run_job("save", "settled")  # Commands that wait for earlier jobs could restart playback.
        self._send_commands(*AUDIBLE_CONTROLS.items(), ("stop",))
        time.sleep(RELEASE_SECONDS)
        peaks = self.environment.measure_peaks_db(1)
        self.stop_count, self.loudest_db = self.stop_count + 1, max(self.loudest_db, *peaks.values())
        names = [name for name, peak in peaks.items() if peak > SILENT_DB]
        names += ["scsynth's nodes"] * bool(self.environment.count_synth_nodes())
        self.hung_outputs += names
        if names:
            self.log.write_progress(f"HUNG: {names}, peaks {peaks}")

    def run_steady_phase(self, tempo):
        environment = self.environment
        assert self._run_job("preset", "default")
        with LoopbackClient(environment.server.port) as client:
            client.send("subscribe", 0, "ahead", "position")
            self._send_commands(*STEADY_CONTROLS.items(), ("tempo", tempo), ("reset",), ("start",))
            peaks = environment.measure_peaks_db(3)
            _, first, *_, last = client.collect_messages(STEADY_SECONDS - 3, "position")
        seconds = last.timetag - first.timetag
        self.drifts.append((seconds, seconds - (last.args[0] - first.args[0]) * 60 / tempo))
        names = [name for name, peak in peaks.items() if not peak > SOUNDING_DB]
        names += ["tab"] * (not environment.is_tab_updating())
        self.silent_outputs += names
        if names:
            self.log.write_progress(f"SILENT: {names}, peaks {peaks}")
        for name in ("server", *KILLABLE_PROCESSES):
            self.memory_mb[name].append(environment.measure_memory_mb(name))

    def _run_phase(self, run_phase, *arguments):
        """Run one phase with a timeout. Return whether it succeeded."""
        self.log.write_line(run_phase.__name__)
        signal.signal(signal.SIGALRM, _raise_timeout)
        signal.alarm(PHASE_TIMEOUT_SECONDS)
        try:
            run_phase(*arguments)
        except Exception as error:
            self.failures.append(f"{run_phase.__name__}: {error!r}"[:300])
            self.log.write_progress(f"FAILED: {traceback.format_exc()}")
            return False
        finally:
            signal.alarm(0)
        return True

    def run_rounds(self, seconds):
        """Run whole rounds until about `seconds` have passed, or the server has exited."""
        rng, start_time, round_index = self._rng, time.perf_counter(), 0
        kill_round_count = math.ceil(seconds / ROUND_SECONDS / 3)
        kill_count = max(2, math.ceil(len(KILLABLE_PROCESSES) / kill_round_count))
        kill_targets = cycle(rng.sample(KILLABLE_PROCESSES, len(KILLABLE_PROCESSES)))
        self._send_commands(("stop",), ("start",))
        for name in SNAPSHOT_NAMES:
            self._run_phase(self._run_job, "save", name)
        while not round_index or time.perf_counter() - start_time < seconds - ROUND_SECONDS / 2:
            phases = (
                (self.run_song_phase, rng.choice(self._songs)),
                (
                    self.run_random_phase,
                    [*islice(kill_targets, kill_count * (round_index < kill_round_count))],
                ),
                (self.run_stop_phase,),
                (self.run_steady_phase, rng.randint(90, 180)),
            )
            for phase in phases:
                if self.environment.server.process.poll() is not None:
                    self.failures.append("the server exited")
                    return
                if not self._run_phase(*phase):
                    self._run_phase(self.environment.start_missing_processes)
            round_index += 1
            sizes_mb = {name: round(sizes[-1]) for name, sizes in self.memory_mb.items()}
            late_count = sum(margin < 0 for margin in self.monitor.margins_ms)
            self.log.write_progress(f"round {round_index}: {late_count} late so far, MB {sizes_mb}")
