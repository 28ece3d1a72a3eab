"""`oscmem serve`."""

from typing import Any

import click

from oscmem.cli.session import add_server_options, run_session


@add_server_options
@click.command()
def command(**options: Any) -> None:
    """Serve OSC, silent until /oscmem/start. SEEDS are files, directories or bundled styles."""
    run_session(options, synth_arguments=None)
