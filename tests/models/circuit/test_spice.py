import subprocess

import pytest
from click.testing import CliRunner

from oscmem.cli.netlist import command
from oscmem.errors import OscmemError
from oscmem.models.circuit.spice import record_initial_run
from tests.models.circuit.helpers import make_circuit, make_context
from tests.models.circuit.ngspice import compare_with_ngspice, compute_errors, trace_kernel
from tests.support import require_programs


@pytest.mark.parametrize(("voltage", "firing_count"), [(0.02, 2), (0.5, 4), (1.0, 4)])
def test_kernel_is_within_one_percent_of_ngspice(voltage, firing_count):
    require_programs("ngspice")
    run = record_initial_run(make_circuit(), make_context(60, 71, voltage), firing_count)
    errors, _ = compare_with_ngspice(run)
    assert max(errors.values()) < 0.01, errors


def test_halving_step_size_halves_error():
    run = record_initial_run(make_circuit(), make_context(60, 71), 3)
    coarse, medium, fine = (trace_kernel(run, substep_count)[0] for substep_count in (1, 2, 4))
    for name, error in compute_errors(coarse, medium).items():
        assert error / compute_errors(medium, fine)[name] == pytest.approx(2, abs=0.1)


def test_netlist_command_output_runs_unmodified_in_ngspice(tmp_path):
    require_programs("ngspice")
    path = tmp_path / "folk.cir"
    CliRunner().invoke(command, ["folk", "-o", path, "--high", "71", "--spikes", "2"], catch_exceptions=False)
    assert path.read_text().count(" junction rest=") == 144
    result = subprocess.run(["ngspice", "-b", path], capture_output=True, text=True, check=True)
    assert "v(c" in result.stdout and "error" not in (result.stdout + result.stderr).lower()


def test_netlist_command_rejects_midi_extension(tmp_path):
    with pytest.raises(OscmemError, match=r"\.cir"):
        CliRunner().invoke(command, ["-o", tmp_path / "tune.mid"], catch_exceptions=False)
