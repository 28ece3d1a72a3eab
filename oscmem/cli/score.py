"""The `oscmem score` command."""

import json

import click

from oscmem.cli.options import TRACK_HELP, print_warning
from oscmem.cli.progress import report_compilation, show_progress
lazy from oscmem.files import read_seeds
lazy from oscmem.scoring import score


class _ScoreCommand(click.Command):
    """Makes `--on` take every argument up to the next option, so that it accepts a shell wildcard."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        is_after_on = False
        for argument in args:
            if argument.startswith("-"):
                is_after_on = argument == "--on" or argument.startswith("--on=")
            elif is_after_on and expanded[-1] != "--on":
                expanded.append("--on")
            expanded.append(argument)
        return super().parse_args(context, expanded)


@click.command("score", cls=_ScoreCommand)
@click.argument("seeds", nargs=-1, required=True)
@click.option("--on", "files", multiple=True, required=True, metavar="FILES", help="The tunes to predict.")
@click.option("--model", default="memristor", show_default=True, help="memristor, gale or lstm.")
@click.option("--track", metavar="NAME", help=TRACK_HELP)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every tune, instead of the summary.")
def command(
    seeds: tuple[str, ...], files: tuple[str, ...], model: str, track: str | None, as_json: bool
) -> None:
    """Measure how well a model predicts tunes. It learns from SEEDS, and the result is in bits per note."""
    with show_progress("Reading tunes") as update_progress:
        tunes = read_seeds(files, print_warning, track, update_progress)
    with report_compilation(), show_progress("Scoring") as update_progress:
        result = score(seeds, tunes, model, update_progress, print_warning, track)
    if as_json:
        click.echo(json.dumps(result.as_json()))
    else:
        click.echo(f"model   {result.model}\ntunes   {len(result.tunes)}\nnotes   {result.notes}")
        click.echo(f"pitch   {result.pitch_bits_per_note:.3f} bits a note")
        click.echo(f"rhythm  {result.rhythm_bits_per_note:.3f} bits a note")
