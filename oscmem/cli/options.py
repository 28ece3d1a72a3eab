"""The options that all playing commands share: seeds, a preset and one flag for each control."""

import gc
from collections.abc import Callable, Mapping
from typing import Any

import click

from oscmem.cli.progress import report_compilation, show_progress, start_precompiler
from oscmem.controls import CONTROLS
from oscmem.controls.model_registry import MELODY_ROLE, MODEL_SPECS
from oscmem.runtime.garbage_collection import pause_garbage_collection
from oscmem.runtime.paths import get_precompiled_marker_path, list_lstm_paths, list_preset_names
lazy from oscmem.instrument import Instrument

TRACK_HELP = "The melody's track, by name or number; or roles, as in melody=2,bass=3,off=5."


def add_instrument_options(command: click.Command) -> click.Command:
    """Append the shared options to `command`, which passes their values to `parse_instrument_options`."""
    command.params += [
        click.Argument(["seeds"], nargs=-1),
        click.Option(["--preset"], metavar="NAME_OR_FILE", help=f"{', '.join(list_preset_names())}."),
        click.Option(["--track"], help=TRACK_HELP),
    ]
    for name, control in CONTROLS.items():
        flag, metavar = f"--{name.replace('_', '-')}", "TEXT" if isinstance(control.default, str) else "N"
        command.params.append(
            click.Option([flag], metavar=metavar, help=f"{control.help} [{control.range_text}]")
        )
    return command


def parse_instrument_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that the user gave, as validated keyword arguments for `Instrument`."""
    return {
        name: CONTROLS[name].parse_text(value) if name in CONTROLS else value
        for name, value in options.items()
        if value not in (None, ())
    }


def print_warning(message: str) -> None:
    click.echo(f"oscmem: {message}", err=True)


def build_instrument(
    arguments: Mapping[str, Any], on_warning: Callable[[str], None] = print_warning, is_live: bool = False
) -> Instrument:
    """Build an instrument, showing progress. With `is_live`, also load every kernel that it can call."""
    if is_live and not get_precompiled_marker_path().exists():
        start_precompiler()
    with pause_garbage_collection():
        with report_compilation(start_precompiler):
            with show_progress("Reading seeds") as update_progress:
                instrument = Instrument(**arguments, warn=on_warning, progress=update_progress)
            if is_live:
                instrument.engine.memory.warm_up_kernels()
                instrument.performance.apply_opening_commands()
        gc.freeze()  # The next collection would otherwise traverse every object of every module.
    return instrument


def describe_ignored_seeds(instrument: Instrument, arguments: Mapping[str, Any]) -> str | None:
    """Return advice if seeds were given but every melody voice plays a model that needs training on them."""
    voices = instrument.engine.settings.voices[: instrument.get("voices")]
    specs = [MODEL_SPECS[str(voice["model"])] for voice in voices if voice["role"] == MELODY_ROLE]
    seeds = arguments.get("seeds")
    if not (seeds and specs and all(spec.trained_suffix for spec in specs)):
        return None
    name, suffix = specs[0].name, specs[0].trained_suffix
    if any(seed.lower().endswith(suffix) or seed in list_lstm_paths() for seed in seeds):
        return None
    return (
        f"the {name} model plays only a trained file and would ignore {seeds[0]}; run "
        f"`oscmem train {name} {seeds[0]} -o my{suffix}` and give my{suffix} as the seed, "
        "or use another --model"
    )
