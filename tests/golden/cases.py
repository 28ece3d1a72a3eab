"""The golden cases: every bundled preset and one scripted performance, each for several random seeds.

A case is stored as gzipped tab-separated text. `python -m tools.regenerate_golden` writes the files again.
"""

import gzip
from pathlib import Path

from oscmem import Instrument, Note
from oscmem.runtime.paths import list_preset_names

RANDOM_SEEDS = (1, 2, 3)
PRESET_BAR_COUNT = 36
SCRIPTED_CASE = "scripted-performance"
CASE_NAMES = (*list_preset_names(), SCRIPTED_CASE)
HEADER = "random_seed\tvoice\tbeat\tpitch\tvelocity\tlength\ttime\tduration"

SCRIPT = (
    (0, "step"),
    (0, "step"),
    (1, "start"),
    (5, "voltage", 0.9),
    (9, "voltage", 0.3),
    (11, "groove", 0.6),
    (13, "voice/1/transpose", 5),
    (15, "seed/morph", "folk"),
    (16, "morph", 0.5),
    (20, "lock", 0.8),
    (28, "lock", 0),
    (29, "voltage", 0.5),
    (30, "junction", "pitch", 72, 74, 0),
    (31, "key", "Fm"),
    (35, "chord", "G7"),
    (38, "chord", "none"),
    (39, "reward"),
    (40, "voice/1/respond", 1),
    *((41 + index / 2, "listen", pitch, 90) for index, pitch in enumerate((65, 68, 72, 70))),
    *((43, "listen", pitch, 0) for pitch in (65, 68, 72, 70)),
    (50, "voice/1/respond", 0),
    (51, "chords", "Am | F | C | G"),
    (55, "tempo", 140),
    (56, "age", 500),
    (60, "voice/1/model", "gale"),
    (66, "quantise", "bar"),
    (67, "preset", "chorale"),
    (78, "reset"),
    (88, "stop"),
)
"""Rows of (time in seconds, OSC address, arguments...)."""


def play_script(random_seed):
    instrument, events = Instrument(random_seed=random_seed), []
    for time, address, *arguments in SCRIPT:
        events += instrument.advance(time)
        instrument.send(address, *arguments)
    return events


def play_case(name, random_seed):
    if name == SCRIPTED_CASE:
        return play_script(random_seed)
    return Instrument(name, random_seed=random_seed).piece(bars=PRESET_BAR_COUNT)


def render_case(name):
    """Return the lines of the case's golden file. Times are rounded to 0.1 ms."""
    return [HEADER] + [
        f"{random_seed}\t{note.voice}\t{note.beat:.4f}\t{note.pitch:g}\t{note.velocity}\t"
        f"{note.length:.4f}\t{note.time:.4f}\t{note.duration:.4f}"
        for random_seed in RANDOM_SEEDS
        for note in play_case(name, random_seed)
        if type(note) is Note
    ]


def get_case_path(name):
    return Path(__file__).with_name(f"{name}.tsv.gz")


def read_case(name):
    return gzip.decompress(get_case_path(name).read_bytes()).decode().splitlines()


def write_case(name):
    get_case_path(name).write_bytes(gzip.compress("\n".join(render_case(name)).encode(), mtime=0))
