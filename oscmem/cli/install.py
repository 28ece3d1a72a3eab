"""`oscmem install`."""

from pathlib import Path

import click

from oscmem.cli import hosts

NEXT_STEP_BY_HOST = {
    "pd": "Run `oscmem serve`, open examples/1-first-sound.pd of that directory in Pd, and click start.",
    "max": "Restart Max, run `oscmem serve`, make an oscmem object and open its help.",
    "supercollider": "Recompile the class library, then look up OscMem in the help.",
}


@click.command()
@click.argument("host", type=click.Choice(hosts.HOST_NAMES, case_sensitive=False), metavar="HOST")
@click.option(
    "--to",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    help="Install in this directory instead of the host's user directory.",
)
def command(host: str, directory: Path | None) -> None:
    """Install the client for Pd, Max or SuperCollider. HOST is pd, max or supercollider.

    Files that you have edited are kept.
    """
    for target in [directory.expanduser()] if directory else hosts.list_install_directories(host):
        written, kept = hosts.install_client(host, target)
        for path in kept:
            click.echo(f"Kept your edited {path}; the new version is {path.name}.new")
        click.echo(
            f"Installed {len(written)} files in {target}" if written else f"Nothing to replace in {target}"
        )
    if directory:
        click.echo("Your own patches find it only if that directory is on the host's search path.")
    click.echo(NEXT_STEP_BY_HOST[host])
