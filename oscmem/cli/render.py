"""`oscmem render`."""

from pathlib import Path
from typing import Any

import click

from oscmem.cli.options import (
    add_instrument_options,
    build_instrument,
    describe_ignored_seeds,
    parse_instrument_options,
)
from oscmem.cli.progress import show_progress
from oscmem.controls import AUTO
from oscmem.errors import OscmemError
lazy from oscmem.events import Event
lazy from oscmem.instrument import Instrument
lazy from oscmem.offline.render import (
    AUDIO_EXTENSIONS,
    SPIKE_EXTENSIONS,
    check_render_output,
    get_output_extension,
    write,
)
lazy from oscmem.offline.replay import replay
lazy from oscmem.synth.offline import MAX_HOURS
lazy from oscmem.synth.soundfont_files import check_soundfont

MAX_NOTE_COUNT, MAX_BAR_COUNT = 2_000_000, 200_000
_NOTES_PER_BATCH = 2000
_TEMPO_TOLERANCE = 1.02
"""The clock's mean tempo can exceed the `tempo` control by this factor."""


@add_instrument_options
@click.command()
@click.option(
    "-o",
    "--output",
    "output_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .mid, .wav, .flac, .musicxml, .png or .jsonl file.",
)
@click.option(
    "--notes", "note_count", type=click.IntRange(1, MAX_NOTE_COUNT), help="Notes of voice 1 to play."
)
@click.option(
    "--bars",
    "bar_count",
    type=click.IntRange(1, MAX_BAR_COUNT),
    help="Length of the piece in bars; a chart is rounded to whole choruses. "
    "[default: 32, three choruses of a twelve-bar, or four of a chart]",
)
@click.option("--evolve", is_flag=True, help="Evolve the themes before playing them.")
@click.option(
    "--replay", "recording_path", type=click.Path(path_type=Path), help="Render a file made with --record."
)
@click.option("--texture", type=click.Path(path_type=Path), help="An audio model to mix into audio output.")
@click.option("--soundfont", type=click.Path(path_type=Path), help="An .sf2 or .sf3 file for audio output.")
@click.option(
    "--stems",
    "stem_directory",
    metavar="DIRECTORY",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write a .wav for each voice into DIRECTORY.",
)
def command(
    output_path: Path,
    note_count: int | None,
    bar_count: int | None,
    evolve: bool,
    recording_path: Path | None,
    texture: Path | None,
    soundfont: Path | None,
    stem_directory: Path | None,
    **options: Any,
) -> None:
    """Write music to a file. SEEDS are files, directories or bundled styles."""
    output_path, texture = output_path.expanduser(), texture and texture.expanduser()
    extension = get_output_extension(output_path)
    is_audio = extension in AUDIO_EXTENSIONS
    arguments = parse_instrument_options(options)
    if note_count and bar_count:
        raise OscmemError("give --notes or --bars, not both")
    for flag, value in {"--texture": texture, "--soundfont": soundfont, "--stems": stem_directory}.items():
        if value and not is_audio:
            raise OscmemError(f"{flag} needs audio output; write a .wav, or leave out {flag}")
    if soundfont:
        check_soundfont(soundfont.expanduser())
    if recording_path:
        if note_count or bar_count or evolve or arguments not in ({}, {"preset": "default"}):
            raise OscmemError("a recorded performance has its own seeds, controls and length; give only -o")
        instrument, events = replay(recording_path)
    else:
        instrument = build_instrument(arguments)
        if advice := describe_ignored_seeds(instrument, arguments):
            raise OscmemError(advice)
        check_render_output(output_path, instrument, texture)
        bar_count = bar_count or instrument.engine.conductor.get_default_piece_bars()
        if is_audio and not note_count:
            _check_audio_duration(_estimate_min_seconds(instrument, bar_count))
        if evolve:
            instrument.send("evolve")
        instrument.engine.outputs_spikes = extension in SPIKE_EXTENSIONS
        events = _compose_events(instrument, note_count, bar_count, is_audio)
    write(events, output_path, instrument, texture, soundfont, stem_directory)


def _estimate_min_seconds(instrument: Instrument, bar_count: int) -> float:
    """Return a lower bound on the duration of `bar_count` bars, allowing for the preset's schedule."""
    scheduled = [command for change in instrument.preset.schedule for command in change["set"]]
    if any(command.name == "metre" or command.args[0] == AUTO for command in scheduled):
        return 0.0
    tempos = [instrument.get("tempo"), *(command.args[0] for command in scheduled if command.name == "tempo")]
    return bar_count * instrument.metre.bar_beats * 60 / (max(tempos) * _TEMPO_TOLERANCE)


def _check_audio_duration(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise OscmemError(
            f"an audio file can last at most {MAX_HOURS} hours; render fewer bars or notes, or to .mid"
        )


def _compose_events(
    instrument: Instrument, note_count: int | None, bar_count: int, is_audio: bool
) -> list[Event]:
    """Play `note_count` notes, or else a piece of `bar_count` bars."""
    with show_progress("Composing") as update_progress:

        def report_progress(completed: int, total: int) -> None:
            update_progress(completed, total)
            if is_audio:
                _check_audio_duration(instrument.time)

        if note_count is None:
            return instrument.piece(bar_count, report_progress)
        events: list[Event] = []
        for completed in range(0, note_count, _NOTES_PER_BATCH):
            events += instrument.take(notes=min(_NOTES_PER_BATCH, note_count - completed))
            report_progress(completed, note_count)
        return events
