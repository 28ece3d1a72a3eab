"""Speed of seeding

The Nottingham MIDI files are read, analysed and learned by the default model, against mido only parsing
them in the same process. Times are CPU time, the best of three, with kernels already loaded. The same
folder is then named ten times over; memory is the peak that Python and numpy allocate. Hostile files are
built on the spot.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import mido

from benchmarks.report import report_figure
from oscmem.errors import OscmemError
from oscmem.files import read_seeds
from oscmem.models import load_model_class
from tests.files.samples import HOSTILE


def cpu_s(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_mb(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def seed(seeds):
    load_model_class("memristor").learn_melodies(read_seeds(seeds))


def refuse(path):
    try:
        read_seeds([path])
    except OscmemError:
        return
    raise AssertionError(f"{path.name} was accepted")


def main(folder):
    files = sorted(folder.glob("*.mid"))
    seed(files[:5])
    rounds = [
        (cpu_s(lambda: seed([folder])), cpu_s(lambda: all(mido.MidiFile(file).tracks for file in files)))
        for _ in range(3)
    ]
    ours_s, mido_s = map(min, zip(*rounds, strict=True))
    figure = f"{ours_s:.2f} s, {ours_s / mido_s:.2f} of mido's {mido_s:.2f} s"
    report_figure(
        f"Read, analyse and seed {len(files)} MIDI files", figure, "at most 0.5", ours_s <= mido_s / 2
    )
    growth = cpu_s(lambda: seed([folder] * 10)) / ours_s
    report_figure("Time for ten times as many", f"{growth:.1f} times", "linear (at most 12)", growth <= 12)
    small_mb, large_mb = peak_mb(lambda: seed([folder])), peak_mb(lambda: seed([folder] * 10))
    figure = f"{large_mb:.0f} MB, {large_mb / small_mb:.1f} times"
    report_figure("Memory for ten times as many", figure, "linear (at most 12)", large_mb <= 12 * small_mb)
    with tempfile.TemporaryDirectory() as scratch:
        for name, build in HOSTILE.items():
            (path := Path(scratch, name)).write_bytes(build())
            refused_s = cpu_s(lambda path=path: refuse(path))
            report_figure(f"Refuse {name}", f"{1000 * refused_s:.0f} ms", "under 1 s", refused_s < 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "nottingham" / "midi")
