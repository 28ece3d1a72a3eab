"""`oscmem train lstm`."""

from pathlib import Path

import click

from oscmem.cli.options import TRACK_HELP, print_warning
from oscmem.cli.progress import show_progress
from oscmem.cli.train import back_up_model, resolve_model_path
from oscmem.errors import OscmemError
lazy from oscmem.files.seeds import read_seeds, require_melodies
lazy from oscmem.models.lstm import blues, layout, training
lazy from oscmem.models.neural.training import require_neural_extra

DEFAULT_OUTPUT_PATH = Path("model.lstm")
_TEST_CHORUS_COUNT = 100


@click.command()
@click.argument("seeds", nargs=-1)
@click.option(
    "-o",
    "--output",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"The .lstm file to write. [default: {DEFAULT_OUTPUT_PATH}, unless it exists]",
)
@click.option(
    "--experiment",
    type=click.IntRange(1, 2),
    help="Without SEEDS: 1 learns the blues chords alone, 2 chords and melody. [default: 2]",
)
@click.option("--steps", type=click.IntRange(10, 1_000_000), help="[default: scaled to the amount of music]")
@click.option("--random-seed", type=click.IntRange(0), default=1, show_default=True)
@click.option("--track", help=TRACK_HELP)
def command(
    seeds: tuple[str, ...],
    output_path: Path | None,
    experiment: int | None,
    steps: int | None,
    random_seed: int,
    track: str | None,
) -> None:
    """Train the LSTM on SEEDS, or with none, on the blues. If it is interrupted, run it again to resume."""
    require_neural_extra()
    output_path = resolve_model_path(output_path, DEFAULT_OUTPUT_PATH, seeds)
    if seeds and experiment:
        raise OscmemError("the experiments have their own training set; give SEEDS or --experiment, not both")
    if seeds:
        with show_progress("Reading seeds") as update_progress:
            network_layout, tunes = layout.infer_layout(
                require_melodies(read_seeds(seeds, print_warning, track, update_progress)), print_warning
            )
        pieces = [network_layout.slice_melody(tune) for tune in tunes]
    else:
        network_layout, pieces = blues.LAYOUT, blues.build_training_set()
    back_up_model(output_path)
    with show_progress("Training") as update_progress:
        model = training.train_lstm(
            network_layout,
            pieces,
            steps=steps,
            random_seed=random_seed,
            chords_only=experiment == 1,
            output=output_path,
            progress=update_progress,
        )
    if not seeds:
        error_count = blues.count_chord_errors(model, _TEST_CHORUS_COUNT)
        hint = " Try more --steps or another --random-seed." if error_count else ""
        click.echo(
            f"Running free for {_TEST_CHORUS_COUNT} choruses, {error_count} slices had a wrong chord.{hint}"
        )
    click.echo(f"Wrote {output_path}. To hear it, give it as the seed of `oscmem play --model lstm`.")
