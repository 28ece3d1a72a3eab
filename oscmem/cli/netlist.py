"""`oscmem netlist`."""

from pathlib import Path
from typing import Any

import click

from oscmem.cli.options import TRACK_HELP, build_instrument, parse_instrument_options
from oscmem.errors import OscmemError
lazy from oscmem.instrument.inputs import list_input_files
lazy from oscmem.models.circuit import CircuitModel
lazy from oscmem.models.circuit.spice import format_netlist, record_initial_run
lazy from oscmem.storage.atomic import write_atomically

_EXTENSIONS = (".cir", ".ckt", ".net", ".sp", ".spi", ".spice", ".txt")


@click.command()
@click.argument("seeds", nargs=-1)
@click.option(
    "-o",
    "--output",
    "output_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .cir file.",
)
@click.option(
    "--preset", default="circuit", show_default=True, metavar="NAME_OR_FILE", help="Its voice 1 is used."
)
@click.option(
    "--spikes",
    "spike_count",
    type=click.IntRange(1, 1000),
    default=4,
    show_default=True,
    help="The number of spikes to simulate.",
)
@click.option("--low", metavar="N", help="The lowest MIDI note.")
@click.option("--high", metavar="N", help="The highest MIDI note.")
@click.option("--voltage", metavar="N", help="The supply voltage, from 0 to 1.")
@click.option("--key", metavar="TEXT", help="The key that the seeds are transposed to.")
@click.option("--track", help=TRACK_HELP)
def command(output_path: Path, spike_count: int, **options: Any) -> None:
    """Write the seeded circuit for ngspice. The netlist has the drive signal of its first spikes."""
    if output_path.suffix.lower() not in _EXTENSIONS:
        raise OscmemError(f"{output_path} is not named like a netlist; end it in {', '.join(_EXTENSIONS)}")
    instrument = build_instrument(parse_instrument_options(options) | {"model": "circuit"})
    engine = instrument.engine
    circuit = CircuitModel(engine.memory.style.with_models_learned(["circuit"]).learned["circuit"], None, 0)
    with write_atomically(output_path.expanduser(), inputs=list_input_files(instrument.input_paths)) as path:
        path.write_text(
            format_netlist(record_initial_run(circuit, engine.update_context(engine.voices[0]), spike_count)),
            encoding="ascii",
        )
