"""The `oscmem inspect` command."""

import json
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from oscmem.cli.inspect import command
from oscmem.errors import OscmemError


def run_inspect(*arguments):
    return CliRunner().invoke(command, [str(argument) for argument in arguments], catch_exceptions=False)


def test_json_goes_to_stdout_and_warnings_to_stderr(tmp_path):
    (tmp_path / "good.abc").write_text("X:1\nT:Scale\nM:4/4\nL:1/4\nK:G\nGABc|dBAG|\n")
    (tmp_path / "bad.mid").write_text("not MIDI")
    result = run_inspect(tmp_path, "--json")
    assert json.loads(result.stdout)["melodies"][0]["notes"][:2] == [[0, 1, 67], [1, 1, 69]]
    assert "bad.mid" in result.stderr


def test_style_is_summarised_and_plotted(tmp_path):
    result = run_inspect("folk", "--plot", tmp_path / "new/folk.PNG")
    assert all(word in result.stdout for word in ("Reducibility", "Symmetry", "Markov odds"))
    assert (tmp_path / "new/folk.PNG").read_bytes().startswith(b"\x89PNG")


def test_unknown_plot_format_is_refused(tmp_path):
    with pytest.raises(OscmemError, match=r"\.png"):
        run_inspect("folk", "--plot", tmp_path / "plot.mid")


def test_plot_does_not_overwrite_seed_file(tmp_path):
    (tmp_path / "tune.txt").write_text("C4 E4 G4")
    (tmp_path / "plot.svg").symlink_to(tmp_path / "tune.txt")
    with pytest.raises(OscmemError, match="also an input"):
        run_inspect(tmp_path, "--plot", tmp_path / "plot.svg")


def test_gale_example_writes_all_figures(tmp_path):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "gale_figures.py")["main"](tmp_path)
    assert sorted(int(path.stem[-2:]) for path in tmp_path.iterdir()) == [3, 4, 5, 9, 10, 11, 12, 13]
