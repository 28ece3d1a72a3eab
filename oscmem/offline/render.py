"""Writing events to a file whose extension selects the format."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from oscmem.errors import OscmemError
from oscmem.events import Event, Note
from oscmem.instrument.recording_format import encode_event, is_recording
from oscmem.music.instruments import get_voice_instrument
from oscmem.storage.atomic import check_output_path, create_backup, write_atomically
lazy from oscmem.files.writers.midi import write_midi
lazy from oscmem.files.writers.musicxml import write_musicxml
lazy from oscmem.files.writers.piano_roll import write_piano_roll
lazy from oscmem.instrument import Instrument
lazy from oscmem.instrument.inputs import list_input_files
lazy from oscmem.synth.offline import write_audio

AUDIO_EXTENSIONS = (".wav", ".flac")
EXTENSIONS = (".mid", ".midi", ".musicxml", ".png", *AUDIO_EXTENSIONS, ".jsonl")
SPIKE_EXTENSIONS = (*AUDIO_EXTENSIONS, ".jsonl")
"""The formats that use `Spike` events."""


def get_output_extension(path: Path) -> str:
    """Return the lower-case extension of `path`, which must be one of `EXTENSIONS`."""
    if path.suffix.lower() not in EXTENSIONS:
        raise OscmemError(f"{path} has no known output format; end its name with {', '.join(EXTENSIONS)}")
    return path.suffix.lower()


def check_render_output(path: Path, instrument: Instrument, *other_inputs: Path | None) -> None:
    """Raise `OscmemError` if `path` is one of `other_inputs` or a file that `instrument` has read."""
    if path.exists():
        check_output_path(path, [*list_input_files(instrument.input_paths), *filter(None, other_inputs)])


def write(
    events: Sequence[Event],
    path: str | Path,
    instrument: Instrument,
    texture: Path | None = None,
    soundfont: str | Path | None = None,
    stem_directory: str | Path | None = None,
) -> None:
    """Write the `events` that `instrument` played in the format of `path`, one of `EXTENSIONS`.

    An existing file is replaced only by a complete one. An input of `instrument` is never replaced, and a
    recording is first copied to `NAME.previous.jsonl`.

    For audio, `texture` is an audio model to mix in, `soundfont` replaces the preset's, and `stem_directory`
    receives `NAME-VOICE-INSTRUMENT.wav` for each voice that has notes.
    """
    path = Path(path).expanduser()
    extension = get_output_extension(path)
    soundfont = Path(soundfont).expanduser() if soundfont else instrument.preset.soundfont
    check_render_output(path, instrument, texture, soundfont)
    with ExitStack() as stack:
        temporary_path = stack.enter_context(write_atomically(path))
        if extension == ".jsonl":
            _write_json_lines(events, temporary_path)
        elif extension in AUDIO_EXTENSIONS:
            controls, stem_paths = instrument.get_initial_voice_settings(events), {}
            for voice in sorted({note.voice for note in events if stem_directory and type(note) is Note}):
                name = f"{path.stem}-{voice:02}-{get_voice_instrument(controls[voice - 1]).name}.wav"
                stem_path = Path(stem_directory or "", name).expanduser()
                check_render_output(stem_path, instrument, texture, soundfont)
                stem_paths[voice] = stack.enter_context(write_atomically(stem_path))
            write_audio(events, temporary_path, controls, texture, soundfont, stem_paths)
        else:
            _write_score(events, temporary_path, extension, instrument)
        if is_recording(path):
            instrument.warn(f"{path} was a recording; it is kept as {create_backup(path)}")


def _write_json_lines(events: Sequence[Event], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for stored in map(encode_event, events):
            stored.pop("length", None)
            file.write(json.dumps(stored) + "\n")


def _write_score(events: Sequence[Event], path: Path, extension: str, instrument: Instrument) -> None:
    voices = instrument.get_initial_voice_settings(events)
    if extension == ".png":
        write_piano_roll(events, path, key=instrument.key, metre=instrument.metre, voices=voices)
    elif extension == ".musicxml":
        write_musicxml(events, path, key=instrument.key, metre=instrument.metre, voices=voices)
    else:
        write_midi(events, path, key=instrument.key, metre=instrument.metre, voices=voices)
