"""The `oscmem inspect` command."""

import json
from pathlib import Path

import click
lazy from rich.console import Console

from oscmem.cli.options import TRACK_HELP
from oscmem.cli.progress import show_progress
from oscmem.errors import OscmemError
lazy from oscmem.files.seeds import list_seed_files, read_seeds, require_melodies
lazy from oscmem.inspection import study
lazy from oscmem.inspection.formatting import sanitise_text
lazy from oscmem.inspection.plot import save_plot
lazy from oscmem.inspection.summary import render_summary
lazy from oscmem.storage.atomic import check_output_path

PLOT_EXTENSIONS = (".png", ".svg", ".pdf")
_MAX_WARNING_LENGTH = 2000


@click.command()
@click.argument("seeds", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every note, instead of the summary.")
@click.option(
    "--plot", "plot_path", type=Path, metavar="FILE", help="Also plot the networks, as .png, .svg or .pdf."
)
@click.option("--track", metavar="NAME", help=TRACK_HELP)
@click.option(
    "--motifs", type=click.IntRange(1, 100), default=5, show_default=True, help="Maximum number of motifs."
)
@click.option("--all", "all_tunes", is_flag=True, help="List every tune of a large collection.")
def command(
    seeds: tuple[str, ...],
    as_json: bool,
    plot_path: Path | None,
    track: str | None,
    motifs: int,
    all_tunes: bool,
) -> None:
    """Show what is read from SEEDS: parts, statistics and motifs."""
    if plot_path:
        plot_path = plot_path.expanduser()
        _check_plot_path(plot_path, seeds)
    with show_progress("Reading") as update_progress:
        melodies = read_seeds(seeds, _print_warning, track, update_progress)
    with show_progress("Testing motifs") as update_progress:
        result = study(melodies, motifs, update_progress)
    if plot_path:
        require_melodies(melodies)
        save_plot(result, plot_path)
    if as_json:
        click.echo(json.dumps(result.as_json()))
    else:
        Console().print(render_summary(result, all_tunes))


def _print_warning(message: str) -> None:
    click.echo(sanitise_text(message, _MAX_WARNING_LENGTH), err=True)


def _check_plot_path(path: Path, seeds: tuple[str, ...]) -> None:
    if path.suffix.lower() not in PLOT_EXTENSIONS:
        raise OscmemError(f"cannot write {path}; --plot takes one of {', '.join(PLOT_EXTENSIONS)}")
    check_output_path(path, (file for seed in seeds for file in list_seed_files(seed)))
