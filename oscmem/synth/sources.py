"""The interface of what turns notes into audio: the built-in timbres or a SoundFont."""

from pathlib import Path
from typing import Any, Protocol

from oscmem.events import Note
from oscmem.music.instruments import InstrumentDefinition
from oscmem.storage.state import Array
lazy from oscmem.synth.soundfont_source import SoundFontSource
lazy from oscmem.synth.wavetable_source import WavetableSource


class SoundSource(Protocol):
    buffers: Array
    """The last block, dry and before the faders: float32 of shape (`MAX_VOICES`, 2, block size)."""

    def get_tail_seconds(self, note: Note, instrument: InstrumentDefinition) -> float:
        """Return how long `note` can sound after its duration."""

    def prepare_note(self, note: Note, instrument: InstrumentDefinition) -> Any:
        """Do the slow work for `start_note`, outside the audio callback. None means a silent note."""

    def start_note(self, note: Any, start_sample: int) -> None:
        """Start a prepared `note` at `start_sample`, which is in the next block."""

    def release_all_notes(self) -> None: ...

    def render_block(self, first_sample: int) -> None:
        """Overwrite `buffers` with the next block."""

    def close(self) -> None: ...


def open_source(soundfont: Path | None, sample_rate: float, block_size: int, is_live: bool) -> SoundSource:
    if soundfont:
        return SoundFontSource(soundfont, sample_rate, block_size, is_live)
    return WavetableSource(sample_rate, block_size, is_live)
