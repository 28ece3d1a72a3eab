"""`oscmem play`."""

from pathlib import Path
from typing import Any

import click

from oscmem.cli.session import add_server_options, run_session
lazy from oscmem.instrument.presets import load_preset
lazy from oscmem.synth.soundfont_files import check_soundfont


@add_server_options
@click.command()
@click.option("--device", help="The audio device, by name or number; see `oscmem doctor`.")
@click.option("--backend", help="auto, portaudio or jack.")
@click.option(
    "--texture", metavar="FILE", help="An audio model from `oscmem train audio`, played as a layer."
)
@click.option("--soundfont", type=click.Path(path_type=Path), help="An .sf2 or .sf3 file to play with.")
def command(soundfont: Path | None, **options: Any) -> None:
    """Play through the built-in synth, and serve OSC. SEEDS are files, directories or bundled styles."""
    synth_options = {name: options.pop(name) for name in ("device", "backend", "texture")}
    if not soundfont and options["preset"]:
        soundfont = load_preset(options["preset"]).soundfont
    if soundfont:
        synth_options["soundfont"] = soundfont.expanduser()
        check_soundfont(synth_options["soundfont"])
    run_session(options, [f"--{name}={value}" for name, value in synth_options.items() if value is not None])
