"""`oscmem train`, and the output handling that its subcommands share."""

from collections.abc import Sequence
from pathlib import Path

import click

from oscmem.cli import LazyGroup
from oscmem.errors import OscmemError
from oscmem.instrument.inputs import list_input_files
from oscmem.storage.atomic import check_output_path, create_backup


@click.group(cls=LazyGroup, modules={"lstm": "train_lstm", "audio": "train_audio"})
def command() -> None:
    """Train the LSTM or the raw-audio model."""


def resolve_model_path(output_path: Path | None, default_path: Path, inputs: Sequence[str | Path]) -> Path:
    """Return the validated path of the model to write. It must have the suffix of `default_path`."""
    if output_path is None and default_path.exists():
        raise OscmemError(f"{default_path} already exists; name the file to write with -o")
    path = (output_path or default_path).expanduser()
    if path.suffix.lower() != default_path.suffix:
        raise OscmemError(f"{path} must end in {default_path.suffix}, which identifies this kind of model")
    check_output_path(path, [*inputs, *list_input_files(inputs)])
    return path


def back_up_model(path: Path) -> None:
    """Copy the model that training is about to replace, if there is one."""
    if backup_path := create_backup(path):
        click.echo(f"The existing {path} is kept as {backup_path}.")
