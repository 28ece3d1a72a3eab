"""Every feature through OSC, Python and the command line

Seconds for a small and a large input, once each, with the default preset and kernels cached. OSC is from
sending to `/done` on a server that is playing; Python is the call; the command line is the whole process,
and for a preset, a seed, a model or `evolve` that is a one-bar `render`. "Stalls" is the longest that the
server took to answer pings sent meanwhile, or to finish an immediate command.

The small style is one tune, and the large one is the Nottingham MIDI directory. A song, a chart and a tuning
are the smallest and the largest file of their data sets. `age` and `capture` keep the small style, and a
large capture is a full buffer. The sampled render uses the first SoundFont that `oscmem doctor` lists.

A two-hour render is the faster of two processes. The last rows compare an input with one of ten times its
size, in Python and so without the constant cost of a launch: CPU time, and the peak of `tracemalloc`.
"""

import os
import sys
import tempfile
import time
import timeit
import tracemalloc
from contextlib import chdir
from functools import partial
from pathlib import Path

import oscmem
from benchmarks import interface_tasks as tasks
from benchmarks.interface_timing import TimingTable, format_seconds, run_checked
from benchmarks.report import report_figure
from oscmem.inspection import study
from oscmem.instrument.capture import MAX_CAPTURE_EVENTS
from oscmem.osc.command_table import Scheduling
from oscmem.osc.protocol import parse_command
from oscmem.scoring import score
from oscmem.synth.soundfont_files import list_soundfonts
from tests.engine.players import voice_blocks
from tests.support import LoopbackClient, ServerProcess

BAR_COUNTS, AUDIO_BAR_COUNTS = (16, 1000), (8, 80)
AGE_NOTE_COUNTS, RECORDING_SECONDS = (1000, 100_000), (20, 200)
STEPS_PER_BATCH = 500
LONG_RENDER_SECONDS, LONG_RENDER_TARGET_SECONDS = 7200, 3
MAX_GROWTH = 12
ONE_BAR = "render", "--bars", 1, "-o", "bar.mid"


def describe_sizes(sizes, unit):
    return f"{sizes[0]:,} / {sizes[1]:,} {unit}"


class Inputs:
    """Each attribute is a small input and a large one."""

    def __init__(self, data_directory):
        tunes = data_directory / "nottingham" / "midi"
        self.tune_paths = sorted(map(str, tunes.glob("*.mid")))
        self.song_paths = sorted(map(str, (data_directory / "bands").glob("*.mid")))
        self.styles = str(tunes / "jigs1.mid"), str(tunes)
        self.songs, self.charts, self.tunings, clips = (
            (paths[0], paths[-1])
            for name, pattern in (
                ("bands", "*.mid"), ("leadsheets", "*.mxl"), ("tunings", "*.scl"), ("solo_audio", "*.flac")
            )
            if (paths := tasks.list_by_size(data_directory / name, pattern))
        )  # fmt: skip
        self.recordings = [tasks.write_recording(clips[1], seconds) for seconds in RECORDING_SECONDS]

    def list_seeds(self, size_index):
        """Return (feature, seed, flags of `render`) for each kind of seed but a style."""
        return [
            ("seed a band from a song", self.songs[size_index], ()),
            ("seed a chart", self.charts[size_index], ("--form", "chart")),
            (f"seed from audio, {describe_sizes(RECORDING_SECONDS, 's')}", self.recordings[size_index], ()),
        ]


def iter_live_commands(inputs, size_index):
    """Yield a feature and its commands, in an order in which each runs with the intended style."""
    style = inputs.styles[size_index]
    yield "preset with its own seeds", [("preset", tasks.write_preset(voices=4, seeds=[style]))]
    yield "preset `default`, from that style", [("preset", "default")]
    for feature, seed, _ in inputs.list_seeds(size_index):
        yield feature, [("seed", seed)]
    yield "seed", [("seed", style)]
    yield "tuning", [("tuning", inputs.tunings[size_index])]
    yield "cues: fill, section, end", [("fill",), ("section", "A"), ("end",), ("section", "A")]
    chord = [("listen", pitch, 80) for _, _, pitch in voice_blocks("G7")]
    yield "duo: a chord pressed and released", chord + [(*command[:2], 0) for command in chord]
    yield "seed/add of three notes", [("seed/add", 60, 1, 62, 1, 64, 2)]
    yield "seed/morph", [("seed/morph", style)]
    for command in (("evolve",), ("save", "slot"), ("recall", "slot"), ("reset",)):
        yield command[0], [command]
    for model in ("gale", "circuit", "oscillator", "lstm"):
        yield f"model {model}", [("voice/1/model", model)]


def warm_up_kernels(inputs):
    """Run each live command and each report once, so that no figure includes a compilation."""
    instrument = tasks.create_instrument()
    for _, commands in iter_live_commands(inputs, 0):
        for command in commands:
            instrument.send(*command)
    melodies = oscmem.read_seeds([inputs.styles[0]])
    study(melodies, 5)
    score(melodies, melodies, "memristor")
    tasks.build_netlist([inputs.styles[0]])


def time_live_commands(table, inputs):
    instrument = tasks.create_instrument(seeds=inputs.styles[0])
    with ServerProcess(inputs.styles[0]) as server, LoopbackClient(server.port) as client:

        def time_both_interfaces(feature, commands):
            name, *args = commands[0]
            is_background = instrument.classify_command(parse_command(name, args)) is Scheduling.BACKGROUND
            table.time_osc_commands(feature, client, commands, is_background)
            table.time_call(feature, lambda: [instrument.send(*command) for command in commands])

        client.send("start")
        client.run_command("age", 1)  # The worker process has now started.
        instrument.take(bars=BAR_COUNTS[0])
        for notes in AGE_NOTE_COUNTS:
            time_both_interfaces(f"age, {describe_sizes(AGE_NOTE_COUNTS, 'notes')}", [("age", notes)])
        time_both_interfaces("capture", [("capture", "take")])
        fill_capture(server, instrument)
        time_both_interfaces("capture", [("capture", "take")])
        for size_index in range(2):
            for feature, commands in iter_live_commands(inputs, size_index):
                time_both_interfaces(feature, commands)


def fill_capture(server, instrument):
    with LoopbackClient(server.port) as client:
        client.send("subscribe", 0, "tempo")
        client.send("stop")
        for _ in range(MAX_CAPTURE_EVENTS // STEPS_PER_BATCH):
            for _ in range(STEPS_PER_BATCH):
                client.send("step")
                instrument.send("step")
            client.send("ping")
            client.expect_message("pong")
        client.send("start")
    instrument.advance(instrument.time)


def time_offline_tools(table, inputs, size_index):
    style = inputs.styles[size_index]
    preset = tasks.write_preset(voices=4, seeds=[style])
    table.time_command_line("preset with its own seeds", *ONE_BAR, "--preset", preset)
    for feature, seed, flags in inputs.list_seeds(size_index):
        table.time_command_line(feature, *ONE_BAR, seed, *flags)
    table.time_command_line("seed", *ONE_BAR, style)
    table.time_command_line("tuning", *ONE_BAR, "--tuning", inputs.tunings[size_index])
    table.time_command_line("evolve", *ONE_BAR, "--evolve", style)
    table.time_command_line("model gale", *ONE_BAR, "--model", "gale", style)
    table.time_call("inspect", lambda: study(oscmem.read_seeds([style]), 5))
    table.time_command_line("inspect", "inspect", style)
    table.time_call("score", lambda: score(*(oscmem.read_seeds([style]) for _ in range(2)), "memristor"))
    table.time_command_line("score", "score", style, "--on", style)
    table.time_call("netlist", tasks.build_netlist, [style])
    table.time_command_line("netlist", "netlist", "-o", "seeded.cir", style)


def time_rendering(table, inputs):
    cases = [(f".{name}", BAR_COUNTS, name, {}) for name in ("mid", "jsonl", "musicxml", "png")]
    cases += [(f".{name}", AUDIO_BAR_COUNTS, name, {}) for name in ("wav", "flac")]
    cases += [("sampled", AUDIO_BAR_COUNTS, "wav", {"soundfont": path}) for path in list_soundfonts()[:1]]
    cases += [
        ("a song's band", BAR_COUNTS, "mid", {"seeds": inputs.songs[1]}),
        ("a chart", BAR_COUNTS, "mid", {"seeds": inputs.charts[1], "form": "chart"}),
        ("tuned .mid", BAR_COUNTS, "mid", {"tuning": "19edo"}),
    ]
    for name, sizes, extension, options in cases:
        feature, path = f"render {name}, {describe_sizes(sizes, 'bars')}", f"piece.{extension}"
        flags = [value if key == "seeds" else f"--{key}={value}" for key, value in options.items()]
        tasks.render_piece(1, path, **options)  # The writer is imported now.
        for bars in sizes:
            table.time_call(feature, tasks.render_piece, bars, path, **options)
            table.time_command_line(feature, "render", "--bars", bars, "-o", path, *flags)
    sizes = describe_sizes(BAR_COUNTS, "bars")
    for bars in BAR_COUNTS:
        table.time_call(f"a cued set, {sizes}", tasks.play_cued_set, bars)
        table.time_call(f"a duo, {sizes}", tasks.play_duo, bars)
        table.time_call(f"replay, {sizes}", oscmem.replay, path := tasks.write_performance(bars))
        table.time_command_line(f"replay, {sizes}", "render", "--replay", path, "-o", "again.mid")


def report_long_renders():
    for preset in ("default", "quartet"):
        instrument = tasks.create_instrument(preset)
        bars = round(LONG_RENDER_SECONDS * instrument.get("tempo") / 60 / instrument.metre.bar_beats)
        render = partial(run_checked, "render", "--preset", preset, "--bars", bars, "-o", "long.mid")
        seconds = min(timeit.repeat(render, number=1, repeat=2))
        report_figure(
            f"Two hours of `{preset}` to MIDI, {instrument.get('voices')} voices, from the command line",
            format_seconds(seconds),
            f"{LONG_RENDER_TARGET_SECONDS} s",
            seconds <= LONG_RENDER_TARGET_SECONDS,
        )


def measure_cost(task, repeat_count):
    """Return the CPU seconds of `task` and, from a further call, its peak memory in MB."""
    seconds = min(timeit.repeat(task, "gc.enable()", timer=time.process_time, repeat=repeat_count, number=1))
    tracemalloc.start()
    task()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak_bytes / 1e6


def iter_growing_tasks(inputs):
    """Yield a feature, its task, the smaller argument and one of ten times the size."""
    for extension, bars in (("mid", 50), ("jsonl", 50), ("musicxml", 30), ("png", 30), ("wav", 4)):
        render = partial(tasks.render_piece, path=f"piece.{extension}")
        yield f"render .{extension}, {bars} bars", render, bars, 10 * bars
    yield "a cued set, 40 bars", tasks.play_cued_set, 40, 400
    yield "a duo, 24 bars", tasks.play_duo, 24, 240
    yield "replay, 50 bars", oscmem.replay, *map(tasks.write_performance, (50, 500))
    seed_style = partial(tasks.create_instrument, "default")
    yield "seed, 50 tunes", seed_style, inputs.tune_paths[:500:10], inputs.tune_paths[:500]
    yield "seed, 8 songs", seed_style, inputs.song_paths[:80:10], inputs.song_paths[:80]
    yield f"seed, {RECORDING_SECONDS[0]} s of audio", seed_style, *inputs.recordings


def report_growth(inputs):
    for feature, task, small, large in iter_growing_tasks(inputs):
        costs = measure_cost(partial(task, small), 3), measure_cost(partial(task, large), 2)
        (small_seconds, large_seconds), (small_mb, large_mb) = zip(*costs, strict=True)
        time_growth, memory_growth = large_seconds / small_seconds, large_mb / small_mb
        report_figure(
            f"Ten times the input: {feature}",
            f"{time_growth:.1f} times the time ({format_seconds(small_seconds, large_seconds)}); "
            f"{memory_growth:.1f} times the memory ({small_mb:.0f} / {large_mb:.0f} MB)",
            f"{MAX_GROWTH} times",
            max(time_growth, memory_growth) <= MAX_GROWTH,
        )


def main(data_directory):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        os.environ["OSCMEM_DATA"] = directory
        inputs, table = Inputs(data_directory), TimingTable()
        warm_up_kernels(inputs)
        time_live_commands(table, inputs)
        for size_index in range(2):
            time_offline_tools(table, inputs, size_index)
        time_rendering(table, inputs)
        table.report_rows()
        report_long_renders()
        report_growth(inputs)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
