"""Plays notes with the built-in timbres of the instrument table."""

import math
import random
from itertools import product
from typing import NamedTuple

import numpy as np

from oscmem.controls import MAX_VOICES
from oscmem.events import Note
from oscmem.music.instruments import DRUMS, INSTRUMENTS, InstrumentDefinition
from oscmem.music.instruments.tone import MAX_LAYERS, Noise, Tone, ToneLayer, cents_to_ratio, pitch_to_hz
from oscmem.storage.state import Array
from oscmem.synth import oscillators
from oscmem.synth.oscillators import LAYER_DTYPE, NOTE_DTYPE, PHASE_BITS, SLOT_COUNT, STEP_SAMPLES
from oscmem.synth.wavetables import WavetablePool

OFF_FADE_SECONDS = 0.08
_MIN_SEGMENT_SECONDS = 0.001
_MAX_ATTACK_FRACTION = 0.7
"""Of the note's duration."""
_MAX_VIBRATO_HZ = 3.5
"""With a wider deviation, a high note's sidebands would be stronger than its centre frequency."""
_SHELF_FREQUENCY_RATIO = 2.5
_MIN_SHELF_HZ = 400


class WavetableNote(NamedTuple):
    voice_index: int
    choke_group: int
    record: bytes
    """One element of `NOTE_DTYPE`."""
    layer_records: bytes


class WavetableSource:
    def __init__(self, sample_rate: float, block_size: int, is_live: bool = False) -> None:
        """With `is_live`, build the noise tables and load the fitted timbres now, not at the first notes."""
        self.buffers: Array = np.zeros((MAX_VOICES, 2, block_size), np.float32)
        self._sample_rate, self._pool = sample_rate, WavetablePool(sample_rate)
        self._notes = np.zeros(SLOT_COUNT, NOTE_DTYPE)
        self._layers = np.zeros((SLOT_COUNT, MAX_LAYERS), LAYER_DTYPE)
        # Copying bytes is several times faster than assigning structured elements.
        self._note_bytes, self._layer_bytes = (
            each.reshape(-1).view(np.uint8).data for each in (self._notes, self._layers)
        )
        self._positions = self._notes["position"]
        self._scratch = np.zeros(STEP_SAMPLES, np.float32)
        self._noise_phases = random.Random(0)
        self._next_sample = 0
        # Load the kernels now, outside the audio callback.
        oscillators.allocate_slot(self._notes, 0, 0, 0)
        self.release_all_notes()
        self.render_block(-block_size)
        if is_live:
            for name, pitch in product((DRUMS, "piano"), range(35, 60)):
                self.prepare_note(Note(0, 0, 1, pitch, 100, 1, 1), INSTRUMENTS[name])

    def close(self) -> None:
        """There is nothing to release."""

    def get_tail_seconds(self, note: Note, instrument: InstrumentDefinition) -> float:
        tone = instrument.build_tone(note.pitch, note.velocity / 127)
        return tone.get_held_seconds(note.duration) + tone.release_seconds - note.duration

    def prepare_note(self, note: Note, instrument: InstrumentDefinition) -> WavetableNote:
        tone = instrument.build_tone(note.pitch, note.velocity / 127)
        hz = tone.fixed_hz or pitch_to_hz(note.pitch)
        held_seconds = tone.get_held_seconds(note.duration)
        attack_seconds = max(
            _MIN_SEGMENT_SECONDS, min(tone.attack_seconds, held_seconds * _MAX_ATTACK_FRACTION)
        )
        shelf_hz = max(_MIN_SHELF_HZ, _SHELF_FREQUENCY_RATIO * hz)
        record = (
            *(True, note.voice - 1, tone.choke_group, len(tone.layers), 0, 1 / self._sample_rate),
            *(attack_seconds, max(held_seconds, attack_seconds + _MIN_SEGMENT_SECONDS), tone.release_seconds),
            *(math.inf, 0, min(cents_to_ratio(tone.vibrato_cents) - 1, _MAX_VIBRATO_HZ / hz), *tone.glide, 1),
            *(tone.treble_gain, -math.expm1(-math.tau * shelf_hz / self._sample_rate), 0, tone.pan),
            tone.contour_db,
        )
        layers = [self._build_layer_record(layer, tone, hz) for layer in tone.layers]
        return WavetableNote(
            note.voice - 1,
            tone.choke_group,
            np.array([record], NOTE_DTYPE).tobytes(),
            np.array(layers, LAYER_DTYPE).tobytes(),
        )

    def _build_layer_record(self, layer: ToneLayer, tone: Tone, note_hz: float) -> tuple[float, ...]:
        hz = note_hz * layer.frequency_ratio
        table = self._pool.get_table(layer.waveform, hz)
        index_shift, is_noise = PHASE_BITS - table.size_bits, isinstance(layer.waveform, Noise)
        if is_noise:  # No two hits of a drum are the same.
            phase = self._noise_phases.getrandbits(table.size_bits) << index_shift
            increment = 2.0**index_shift
        else:
            phase, increment = 0, hz / self._sample_rate * 2**PHASE_BITS
        step_decay = 1e-3 ** (STEP_SAMPLES / self._sample_rate / layer.decay_seconds)
        return (
            *(table.offset, index_shift, phase, increment, not is_noise),
            *(layer.gain * tone.gain, step_decay, *layer.window_seconds, 0, 0),
        )

    def start_note(self, note: WavetableNote, start_sample: int) -> None:
        offset_samples = start_sample - self._next_sample
        slot = oscillators.allocate_slot(self._notes, note.voice_index, note.choke_group, offset_samples)
        if slot >= 0:
            note_start, layer_start = slot * self._notes.strides[0], slot * self._layers.strides[0]
            self._note_bytes[note_start : note_start + len(note.record)] = note.record
            self._layer_bytes[layer_start : layer_start + len(note.layer_records)] = note.layer_records
            self._positions[slot] = -offset_samples

    def release_all_notes(self) -> None:
        oscillators.fade_all_notes(self._notes, OFF_FADE_SECONDS)

    def render_block(self, first_sample: int) -> None:
        self.buffers.fill(0)
        oscillators.render_notes(self._notes, self._layers, self._pool.samples, self._scratch, self.buffers)
        self._next_sample = first_sample + self.buffers.shape[2]
