"""Comparison of the crossbar kernel with ngspice under the same drive."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oscmem.models.circuit.spice import format_netlist, replay_run


class CircuitTrace(NamedTuple):
    """One sample per step. A driven row is recorded as 0 V, so `rows` shows only the sneak paths."""

    seconds: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    displacements: np.ndarray


def trace_kernel(run, substep_count=1):
    """Return the kernel's trace of `run`, and a (step, row) mask of the floating rows."""
    samples, floating_masks = [], []
    for seconds, source, crossbar in replay_run(run, substep_count):
        floating_masks.append(np.arange(len(crossbar.row_voltages)) != source)
        rows = crossbar.row_voltages * floating_masks[-1]
        samples.append((seconds, rows, crossbar.column_voltages.copy(), crossbar.displacements.copy()))
    return CircuitTrace(*map(np.array, zip(*samples, strict=True))), np.array(floating_masks)


def run_ngspice(netlist):
    """Return ngspice's output vectors by name, and its timing statistics in seconds by name."""
    with tempfile.TemporaryDirectory() as directory:
        netlist_path, raw_path = Path(directory, "circuit.cir"), Path(directory, "out.raw")
        netlist_path.write_text(netlist.replace("\n.tran", "\n.options acct\n.tran"))
        result = subprocess.run(
            ["ngspice", "-b", "-r", raw_path, netlist_path], capture_output=True, text=True, check=True
        )
        header, data = raw_path.read_bytes().split(b"Binary:\n", 1)
    names = re.findall(r"^\t\d+\t(\S+)", header.decode(), re.MULTILINE)
    timings = re.findall(r"^([A-Za-z ]+ time) *= *([\d.e+-]+)", result.stdout, re.MULTILINE)
    vectors = np.frombuffer(data).reshape(-1, len(names)).T
    return dict(zip(names, vectors, strict=True)), {name: float(seconds) for name, seconds in timings}


def compare_with_ngspice(run):
    """Return the kernel's maximum relative errors against ngspice, and ngspice's timing statistics.

    The error `drift` excludes inhibited junctions, whose large displacements would mask errors in the rest.
    """
    actual, floating_mask = trace_kernel(run)
    vectors, timings = run_ngspice(format_netlist(run))

    def resample_nodes(nodes):
        return np.array(
            [np.interp(actual.seconds, vectors["time"], vectors[f"v({node})"]) for node in nodes]
        ).T

    displacements = resample_nodes(f"d{source}_{target}" for source in run.pitches for target in run.pitches)
    rows, columns = (resample_nodes(f"{line}{pitch}" for pitch in run.pitches) for line in "rc")
    expected = CircuitTrace(
        actual.seconds, rows * floating_mask, columns, displacements.reshape(actual.displacements.shape)
    )
    uninhibited_mask = np.ones(run.rest_charges.shape, bool)
    for firing in run.firings:
        for row, column, _ in firing.inhibitions:
            uninhibited_mask[row, column] = False
    masked = (
        trace._replace(displacements=trace.displacements * uninhibited_mask) for trace in (actual, expected)
    )
    return compute_errors(actual, expected) | {"drift": compute_errors(*masked)["displacements"]}, timings


def compute_errors(actual, expected):
    """Return the maximum absolute error of each quantity, divided by that quantity's peak in `expected`."""
    return {
        name: np.abs(actual_values - expected_values).max() / np.abs(expected_values).max()
        for name, actual_values, expected_values in zip(CircuitTrace._fields, actual, expected, strict=True)
        if name != "seconds"
    }
