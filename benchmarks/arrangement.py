"""The dynamic range of a piece.

python -m benchmarks.arrangement [--rolls DIRECTORY]

The default preset renders 64 bars to a WAV file for each of five random seeds.
A level is the RMS of both channels over four bars, from bar 1, 5, 9 and so on. The range is the
loudest level minus the quietest.
"""

import tempfile
from pathlib import Path

import click
import numpy as np
import soundfile

import oscmem
from benchmarks.report import report_figure
from oscmem.events import Beat

BAR_COUNT, WINDOW_BARS = 64, 4
MIN_RANGE_DECIBELS = 9


def measure_levels(instrument, roll_path=None):
    """Return the level of each window in dBFS."""
    events = instrument.piece(BAR_COUNT)
    with tempfile.TemporaryDirectory() as directory:
        oscmem.write(events, path := Path(directory) / "piece.wav", instrument)
        samples, sample_rate = soundfile.read(path)
    if roll_path:
        oscmem.write(events, roll_path, instrument)
    bar_times = [event.time for event in events if type(event) is Beat and event.pulse == 1]
    edges = (np.array([*bar_times[::WINDOW_BARS], instrument.time]) * sample_rate).astype(int)
    return np.array([10 * np.log10(np.mean(window**2)) for window in np.split(samples, edges)[1:-1]])


@click.command()
@click.argument("data_directory", required=False, expose_value=False)
@click.option("--rolls", type=click.Path(exists=True, path_type=Path), help="Draw piano rolls here.")
def main(rolls):
    ranges = []
    for random_seed in range(1, 6):
        levels = measure_levels(
            oscmem.Instrument(random_seed=random_seed), rolls and rolls / f"{random_seed}.png"
        )
        ranges.append(np.ptp(levels))
        if rolls:
            click.echo(np.round(levels, 1), err=True)
    text, is_met = f"{min(ranges):.1f} to {max(ranges):.1f} dB", min(ranges) >= MIN_RANGE_DECIBELS
    report_figure(
        "Loudest over quietest four bars, five random seeds", text, f"{MIN_RANGE_DECIBELS} dB", is_met
    )


if __name__ == "__main__":
    main()
