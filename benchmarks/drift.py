"""Drift: how far feedback moves the music

A preset plays for two hours, with `SEED_COUNT` random seeds. Drift is the total variation between the first
and the last twenty minutes, in the distribution of: the melody's pairs of pitch classes; its pairs of IOIs;
pairs of chords; and the accompaniment's notes by voice and position in two bars. At `plasticity` 0 it is
sampling noise. The distance between seeds compares the last twenty minutes of two runs.

The trace of a wild minute compares the next five minutes with those of the same run without it. `/age` is
compared with playing by the size of the plastic charge, as the two draw different random numbers.
"""

import argparse
from collections import Counter
from itertools import combinations, pairwise

import numpy as np

from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.events import ChordChange, Health, Note
from oscmem.models.memristor.context import WHITE_KEYS

SEED_COUNT, WINDOW_MINUTES, WINDOW_COUNT, MIN_RATIO = 4, 20, 6, 2.5
ASPECTS = ("melody", "rhythm", "chords", "band")


def play_minutes(instrument, minutes):
    """Return a `Counter` for each of `ASPECTS`."""
    instrument.send("start")
    events = instrument.advance(instrument.time + 60 * minutes)
    notes = [event for event in events if type(event) is Note]
    melody, period_beats = [note for note in notes if note.voice == 1], 2 * instrument.metre.bar_beats
    iois = [round(second.beat - first.beat, 2) for first, second in pairwise(melody)]
    return {
        "melody": Counter(pairwise(note.pitch % 12 for note in melody)),
        "rhythm": Counter(pairwise(iois)),
        "chords": Counter(pairwise(event.symbol for event in events if type(event) is ChordChange)),
        "band": Counter((note.voice, round(note.beat % period_beats, 2)) for note in notes if note.voice > 1),
    }


def measure_distance(first, second):
    """Return the total variation between the distributions of two counters."""
    first_total, second_total = max(1, first.total()), max(1, second.total())
    return sum(abs(first[key] / first_total - second[key] / second_total) for key in first | second) / 2


def measure_mean_distances(window_pairs):
    distances = [[measure_distance(a[aspect], b[aspect]) for aspect in ASPECTS] for a, b in window_pairs]
    return np.mean(distances, axis=0), np.min(distances, axis=0)


def play_runs(preset, plasticity, first_seed):
    """Return the first and the last window of each random seed."""
    runs = []
    for random_seed in range(first_seed, first_seed + SEED_COUNT):
        instrument = Instrument(preset, random_seed=random_seed, plasticity=plasticity)
        windows = [play_minutes(instrument, WINDOW_MINUTES) for _ in range(WINDOW_COUNT)]
        runs.append((windows[0], windows[-1]))
    return runs


def report_drift(preset, first_seed):
    frozen, plastic = (play_runs(preset, plasticity, first_seed) for plasticity in (0, 0.5))
    noise, (drifts, min_drifts) = measure_mean_distances(frozen)[0], measure_mean_distances(plastic)
    for aspect, baseline, drift, min_drift in zip(ASPECTS, noise, drifts, min_drifts, strict=True):
        ratio = drift / max(baseline, 1e-3)
        figure = f"{drift:.2f} (least {min_drift:.2f}) against {baseline:.2f}: {ratio:.1f} times"
        target = (f"{MIN_RATIO} times", ratio >= MIN_RATIO) if aspect in ("melody", "chords") else ()
        report_figure(f"{preset}: drift of the {aspect}, against `plasticity` 0", figure, *target)
    frozen_spread, spread = (
        measure_mean_distances(combinations([last for _, last in runs], 2))[0] for runs in (frozen, plastic)
    )
    figure = ", ".join(
        f"{ours:.2f} against {noise:.2f}" for ours, noise in zip(spread, frozen_spread, strict=True)
    )
    report_figure(f"{preset}: distance between random seeds ({', '.join(ASPECTS)})", figure)


def report_plasticity_range():
    figures = []
    for plasticity in (0, 0.25, 0.5, 0.75, 1):
        instrument = Instrument("folk", plasticity=plasticity)
        windows = [play_minutes(instrument, 5) for _ in range(12)]
        figures.append("{0[0]:.2f}/{0[2]:.2f}".format(measure_mean_distances(pairwise(windows))[0]))
    measure = "melody/chords, from one 5 minutes to the next, at `plasticity` 0, 0.25, 0.5, 0.75 and 1"
    report_figure(measure, ", ".join(figures))


def report_wild_minute():
    figures = []
    for plasticity in (0, 0.5):
        pairs = []
        for random_seed in range(2 * SEED_COUNT):
            windows = []
            for voltage in (0.5, 1):
                instrument = Instrument(
                    "folk", random_seed=random_seed, plasticity=plasticity, voltage=voltage
                )
                play_minutes(instrument, 1)
                instrument.send("voltage", 0.5)
                play_minutes(instrument, 2)  # The themes of the wild minute end.
                windows.append(play_minutes(instrument, 5))
            pairs.append(windows)
        figures.append(measure_mean_distances(pairs)[0][0])
    figure = f"{figures[1]:.2f} against {figures[0]:.2f}"
    report_figure("melody after a minute at `voltage` 1, against `plasticity` 0", figure)


def get_charge_norms(instrument):
    memory = instrument.engine.memory
    melody_charges = memory.models["memristor"].voices[0].network.plastic["charges"]
    return np.linalg.norm(melody_charges), np.linalg.norm(memory.harmony.plastic_charges)


def report_ageing():
    aged_norms, played_norms = [], []
    for random_seed in range(SEED_COUNT):
        aged, played = (Instrument("folk", random_seed=random_seed) for _ in range(2))
        aged.send("age", play_minutes(played, WINDOW_MINUTES)["melody"].total())
        aged_norms.append(get_charge_norms(aged))
        played_norms.append(get_charge_norms(played))
    ratios = np.mean(aged_norms, axis=0) / np.mean(played_norms, axis=0)
    report_figure(
        "charge after `/age` over that after playing: melody, chords", "{:.2f}, {:.2f}".format(*ratios)
    )


def report_week():
    for plasticity in (0.5, 1):
        instrument = Instrument("folk", plasticity=plasticity)
        note_count = play_minutes(instrument, 60)["melody"].total()
        for _ in range(7):
            instrument.send("age", 24 * note_count)
        windows = [play_minutes(instrument, WINDOW_MINUTES) for _ in range(3)]
        events = instrument.advance(instrument.time + 3600)
        pitches = np.array([event.pitch for event in events if type(event) is Note])
        share = np.isin((pitches - instrument.key.shift) % 12, WHITE_KEYS).mean()
        fault_count = sum(type(event) is Health and event.state != "alive" for event in events)
        drift = measure_mean_distances([windows[::2]])[0]
        figure = f"{share:.1%} in key; {fault_count} faults an hour; "
        figure += f"melody/chords move {drift[0]:.2f}/{drift[2]:.2f} in 40 minutes"
        report_figure(f"after ageing for a week at `plasticity` {plasticity}", figure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", nargs="?")
    parser.add_argument("--presets", nargs="+", default=["folk", "default"])
    parser.add_argument(
        "--first-seed", type=int, default=11, help="the constants were chosen on seeds 1 to 4"
    )
    arguments = parser.parse_args()
    for preset in arguments.presets:
        report_drift(preset, arguments.first_seed)
    report_plasticity_range()
    report_wild_minute()
    report_ageing()
    report_week()


if __name__ == "__main__":
    main()
