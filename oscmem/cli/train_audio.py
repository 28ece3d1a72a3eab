"""`oscmem train audio`."""

from pathlib import Path

import click

from oscmem.cli.progress import show_progress
from oscmem.cli.train import back_up_model, resolve_model_path
lazy from oscmem.models.neural.training import require_neural_extra
lazy from oscmem.models.texture.corpus import PREVIEW_SUFFIX, read_recordings
lazy from oscmem.models.texture.likelihood import measure_held_out_bits
lazy from oscmem.models.texture.model import TextureModel
lazy from oscmem.models.texture.mulaw import SAMPLE_RATE
lazy from oscmem.models.texture.network import NETWORK_SIZES
lazy from oscmem.models.texture.player import write_preview
lazy from oscmem.models.texture.training import get_default_step_count, train_texture_model

PREVIEW_SECONDS = {"small": 12, "original": 2}
DEFAULT_OUTPUT_PATH = Path("model.texture")


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"The .texture file to write. [default: {DEFAULT_OUTPUT_PATH}, unless it exists]",
)
@click.option("--steps", type=click.IntRange(1, 10_000_000), help="[default: scaled to the amount of audio]")
@click.option(
    "--size",
    type=click.Choice(list(PREVIEW_SECONDS)),
    default="small",
    show_default=True,
    help="The original's size takes many hours to train on a CPU, and is too slow to play live.",
)
@click.option("--memory/--no-memory", default=True, help="Whether the memory layer is connected.")
@click.option("--random-seed", type=click.IntRange(0), default=1, show_default=True)
def command(
    files: tuple[Path, ...],
    output_path: Path | None,
    steps: int | None,
    size: str,
    memory: bool,
    random_seed: int,
) -> None:
    """Learn the timbre of audio files, or of directories of them. Run it again to resume."""
    require_neural_extra()
    output_path = resolve_model_path(output_path, DEFAULT_OUTPUT_PATH, files)
    with show_progress("Reading recordings") as update_progress:
        codes = read_recordings(files, update_progress)

    steps = steps or get_default_step_count(codes, NETWORK_SIZES[size])
    preview_path = output_path.with_name(output_path.name + PREVIEW_SUFFIX)

    def report_preview(completed_steps: int, model: TextureModel) -> None:
        write_preview(model, preview_path, PREVIEW_SECONDS[size])
        bits = measure_held_out_bits(model, codes)
        # The progress bar redirects sys.stdout to print above itself; click.echo would bypass that.
        print(f"Step {completed_steps} of {steps}: {bits:.2f} bits a sample on held-out audio.", flush=True)

    back_up_model(output_path)
    click.echo(
        f"Learning from {len(codes) / SAMPLE_RATE:.0f} s of sound. Previews are written to {preview_path}."
    )
    with show_progress("Training") as update_progress:
        model = train_texture_model(
            codes,
            steps,
            NETWORK_SIZES[size],
            random_seed=random_seed,
            memory=memory,
            output=output_path,
            progress=update_progress,
            preview=report_preview,
        )
    report_preview(steps, model)
    click.echo(f"Wrote {output_path}. Give it to `oscmem play` or `oscmem render` with --texture.")
