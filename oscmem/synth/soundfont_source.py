"""Plays notes from a SoundFont through FluidSynth, with one dry stereo output for each voice.

FluidSynth starts notes only between its blocks of 64 samples, so each onset is rounded to the nearest one.
Notes are started by identifier, not by key, so that two on one key can overlap and differ in tuning.
"""

import ctypes
import heapq
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oscmem.controls import MAX_VOICES
from oscmem.errors import OscmemError
from oscmem.events import Note
from oscmem.music.instruments import InstrumentDefinition
from oscmem.storage.state import Array
from oscmem.synth.fluidsynth import FAILED, load_library
from oscmem.synth.soundfont_files import check_soundfont

FLUID_BLOCK_SIZE = 64
SOUNDFONT_GAIN = 1.55
"""Makes FluidR3's median program as loud as the built-in instruments."""
MAX_POLYPHONY = 512
"""In samples that sound at once. A note often has two."""
_TAIL_SECONDS = 2.5
_KIT_BANK = 128
_FAMILY_SIZE = 8
_MAX_NOTE_ID = 2**32
_DYNAMIC_LOADING = "synth.dynamic-sample-loading"
_INTEGER_SETTINGS = {
    "synth.audio-channels": MAX_VOICES,
    "synth.audio-groups": MAX_VOICES,
    "synth.polyphony": MAX_POLYPHONY,
    "synth.reverb.active": 0,
    "synth.chorus.active": 0,
    "synth.lock-memory": 0,
}

type PresetNumber = tuple[int, int]
"""A bank and a program."""


class SampledNote(NamedTuple):
    channel: int
    preset: PresetNumber
    cents: int
    """The pitch in hundredths of a MIDI note. FluidSynth would truncate a fraction."""
    velocity: int
    duration_samples: int


@contextmanager
def _silence_stderr() -> Iterator[None]:
    with os.fdopen(os.dup(2), "wb") as original, open(os.devnull, "wb") as null_device:
        os.dup2(null_device.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)


class SoundFontSource:
    def __init__(self, path: Path, sample_rate: float, block_size: int, is_live: bool = False) -> None:
        """With `is_live`, decode every sample now. Otherwise a preset is decoded at its first note."""
        check_soundfont(path)
        self._path, self._sample_rate, self._library = path, sample_rate, load_library()
        self.buffers: Array = np.zeros((MAX_VOICES, 2, block_size), np.float32)
        self._row_addresses = self.buffers.ctypes.data + np.arange(2 * MAX_VOICES) * self.buffers.strides[1]
        self._actions: list[tuple[int, int, SampledNote | None]] = []
        """A heap of (sample, note identifier, the note to start or None to stop it)."""
        self._note_ids = count()
        self._channel_presets: dict[int, PresetNumber] = {}
        self._settings, self._synth = self._library.new_fluid_settings(), None
        try:
            self._create_synth(is_live)
            self._load_presets()
        except OscmemError:
            self.close()
            raise

    def close(self) -> None:
        self._library.delete_fluid_synth(self._synth)
        self._library.delete_fluid_settings(self._settings)

    def _create_synth(self, is_live: bool) -> None:
        library = self._library
        for name, value in (_INTEGER_SETTINGS | {_DYNAMIC_LOADING: not is_live}).items():
            library.fluid_settings_setint(self._settings, name.encode(), value)
        library.fluid_settings_setnum(self._settings, b"synth.gain", SOUNDFONT_GAIN)
        if library.fluid_settings_setnum(self._settings, b"synth.sample-rate", self._sample_rate) == FAILED:
            raise OscmemError(f"FluidSynth cannot play at {self._sample_rate:g} Hz; set the device to 48000")
        self._synth = library.new_fluid_synth(self._settings)
        for channel in range(MAX_VOICES):
            library.fluid_synth_activate_tuning(self._synth, channel, 0, 0, False)

    def _load_presets(self) -> None:
        library = self._library
        with _silence_stderr():  # The fallback loader, libinstpatch, prints assertions about a damaged file.
            self._font_id = library.fluid_synth_sfload(self._synth, os.fsencode(self._path), False)
        # The font keeps this setting. While the synth has it, `fluid_synth_start` refuses every note, in case
        # its preset is not selected and thus not loaded. `_send_note` always selects it first.
        library.fluid_settings_setint(self._settings, _DYNAMIC_LOADING.encode(), False)
        self._presets: dict[PresetNumber, int] = {}
        if self._font_id != FAILED:
            font = library.fluid_synth_get_sfont_by_id(self._synth, self._font_id)
            library.fluid_sfont_iteration_start(font)
            while preset := library.fluid_sfont_iteration_next(font):
                number = library.fluid_preset_get_banknum(preset), library.fluid_preset_get_num(preset)
                self._presets[number] = preset
        if not self._presets:
            raise OscmemError(f"FluidSynth cannot load {self._path}; it is damaged or has no presets")

    def _find_preset(self, instrument: InstrumentDefinition) -> PresetNumber | None:
        """Return the instrument's preset, or else one of its family, or else the first of its kind."""
        expected = (_KIT_BANK if instrument.is_kit else 0, instrument.program)
        if expected in self._presets:
            return expected
        family = instrument.program // _FAMILY_SIZE
        candidates = [number for number in self._presets if (number[0] == _KIT_BANK) == instrument.is_kit]
        return min(candidates, key=lambda number: (number[1] // _FAMILY_SIZE != family, number), default=None)

    def get_tail_seconds(self, note: Note, instrument: InstrumentDefinition) -> float:
        return _TAIL_SECONDS

    def prepare_note(self, note: Note, instrument: InstrumentDefinition) -> SampledNote | None:
        """Return None if the font has no kit for a drum note, or nothing but kits for another."""
        if not (preset := self._find_preset(instrument)):
            return None
        cents = 100 * round(note.pitch) if instrument.is_kit else round(100 * note.pitch)
        return SampledNote(
            note.voice - 1, preset, cents, note.velocity, round(note.duration * self._sample_rate)
        )

    def start_note(self, note: SampledNote, start_sample: int) -> None:
        onset, end = (
            round(sample / FLUID_BLOCK_SIZE) * FLUID_BLOCK_SIZE
            for sample in (start_sample, start_sample + note.duration_samples)
        )
        note_id = next(self._note_ids) % _MAX_NOTE_ID
        heapq.heappush(self._actions, (onset, note_id, note))
        heapq.heappush(self._actions, (max(end, onset + FLUID_BLOCK_SIZE), note_id, None))

    def release_all_notes(self) -> None:
        self._actions.clear()
        self._library.fluid_synth_all_notes_off(self._synth, -1)

    def render_block(self, first_sample: int) -> None:
        self.buffers.fill(0)
        offset, block_size = 0, self.buffers.shape[2]
        while offset < block_size:
            while self._actions and self._actions[0][0] <= first_sample + offset:
                _, note_id, note = heapq.heappop(self._actions)
                if note:
                    self._send_note(note_id, note)
                else:
                    self._library.fluid_synth_stop(self._synth, note_id)
            end = min(block_size, self._actions[0][0] - first_sample) if self._actions else block_size
            addresses = self._row_addresses + offset * self.buffers.itemsize
            self._library.fluid_synth_process(
                self._synth, end - offset, 0, None, len(addresses), addresses.tobytes()
            )
            offset = end

    def _send_note(self, note_id: int, note: SampledNote) -> None:
        library, synth, key = self._library, self._synth, min(127, max(0, round(note.cents / 100)))
        if self._channel_presets.get(note.channel) != note.preset:
            self._channel_presets[note.channel] = note.preset
            library.fluid_synth_program_select(synth, note.channel, self._font_id, *note.preset)
        # The last argument leaves sounding notes at the pitch with which they started.
        library.fluid_synth_tune_notes(
            synth, 0, 0, 1, ctypes.byref(ctypes.c_int(key)), ctypes.byref(ctypes.c_double(note.cents)), False
        )
        library.fluid_synth_start(
            synth, note_id, self._presets[note.preset], 0, note.channel, key, note.velocity
        )
