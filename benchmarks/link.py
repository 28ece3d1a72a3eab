"""Ableton Link

A real server with `--link` and a second Link peer run in a private network namespace. The peer starts the
session at 117 BPM and, after 40 beats, changes it to 143.5. The timetag of each `/beat` is compared with the
same beat of the peer's bar, from the first beat on, leaving out the two beats after the change.
"""

import numpy as np

from benchmarks.report import report_figure
from tests.ports import link_session

if __name__ == "__main__":
    error = np.abs(link_session.run_isolated(link_session.run_accuracy_scenario, 40))
    figure = f"median {np.median(error):.3f} ms, worst {error.max():.3f} ms of {len(error)} beats"
    report_figure("Distance from a Link peer's beat", figure, "within 2 ms", error.max() <= 2)
