"""The kernels that play tones. Each sounding note is one slot of a structured array.

    sum over layers of (wavetable x decay x window) x envelope x contour -> treble shelf -> left and right

Gains and frequencies are computed once every `STEP_SAMPLES`, counted from the note's onset, and gains are
interpolated in between. A note's waveform thus depends on neither its onset sample nor the block size. Its
release time is known from the start, so it needs no message to end.
"""

import math

import numpy as np

from oscmem.music.instruments.tone import CONTOUR_SECONDS
from oscmem.physics import Record, audio_kernel, kernel_subroutine
from oscmem.storage.state import Array

STEP_SAMPLES = 64
PHASE_BITS = 32
MAX_POLYPHONY = 256
"""Beyond this many notes, the one nearest to its end is stolen."""
SLOT_COUNT = MAX_POLYPHONY + 128
"""The extra slots hold stolen notes while they fade."""
STEAL_FADE_SECONDS = 0.01
CHOKE_FADE_SECONDS = 0.02
_SILENT_GAIN = 2e-6
_CONTOUR_SECONDS = np.array(CONTOUR_SECONDS)
_RELEASE_FRACTIONS = np.array([0, 0.08, 0.2, 0.4, 0.65, 1])
_RELEASE_LEVELS = np.array([1, 0.72, 0.42, 0.16, 0.04, 0])
_VIBRATO_HZ, _VIBRATO_DELAY_SECONDS, _VIBRATO_RISE_SECONDS = 5.4, 0.3, 0.5

LAYER_DTYPE = np.dtype(
    [
        ("table_offset", "u8"),
        ("index_shift", "u8"),
        ("phase", "u8"),  # One cycle is 2 ** PHASE_BITS.
        ("base_increment", "f8"),
        ("is_pitched", "i8"),
        ("level", "f8"),
        ("step_decay", "f8"),
        ("window_start", "f8"),
        ("window_peak", "f8"),
        ("window_end", "f8"),
        ("start_gain", "f8"),  # At the start and the end of the current step.
        ("end_gain", "f8"),
    ]
)
NOTE_DTYPE = np.dtype(
    [
        ("is_active", "i8"),
        ("voice_index", "i8"),
        ("choke_group", "i8"),
        ("layer_count", "i8"),
        ("position", "i8"),  # Samples since the onset; negative before it.
        ("sample_seconds", "f8"),
        ("attack_seconds", "f8"),
        ("release_start", "f8"),
        ("release_seconds", "f8"),
        ("fade_start", "f8"),  # Infinite unless the note is stolen, choked or stopped.
        ("fade_seconds", "f8"),
        ("vibrato_depth", "f8"),
        ("glide_depth", "f8"),
        ("glide_seconds", "f8"),
        ("frequency_factor", "f8"),
        ("treble_gain", "f8"),
        ("lowpass_coefficient", "f8"),
        ("lowpass_state", "f8"),
        ("pan", "f8"),
        ("contour_db", "f8", (len(CONTOUR_SECONDS),)),
    ]
)


@kernel_subroutine
def _interpolate_points(x: float, xs: Array, ys: Array) -> float:
    """Return the first value before the points, and extrapolate after them."""
    index = 1
    while index < len(xs) - 1 and x > xs[index]:
        index += 1
    return ys[index - 1] + (ys[index] - ys[index - 1]) * max(0.0, x - xs[index - 1]) / (
        xs[index] - xs[index - 1]
    )


@kernel_subroutine
def _get_envelope_gain(note: Record, seconds: float) -> float:
    gain = math.exp(_interpolate_points(seconds, _CONTOUR_SECONDS, note.contour_db) * math.log(10) / 20)
    if seconds < note.attack_seconds:
        gain *= seconds / note.attack_seconds
    if seconds > note.release_start:
        fraction = (seconds - note.release_start) / note.release_seconds
        gain *= max(0.0, _interpolate_points(fraction, _RELEASE_FRACTIONS, _RELEASE_LEVELS))
    if seconds > note.fade_start:
        gain *= max(0.0, 1 - (seconds - note.fade_start) / note.fade_seconds)
    return gain


@kernel_subroutine
def _get_end_seconds(note: Record) -> float:
    return min(note.release_start + note.release_seconds, note.fade_start + note.fade_seconds)


@kernel_subroutine
def _begin_step(note: Record, layers: Array) -> None:
    seconds = (note.position + STEP_SAMPLES) * note.sample_seconds
    envelope_gain = _get_envelope_gain(note, seconds)
    note.frequency_factor = 1.0
    if note.glide_depth:
        note.frequency_factor += note.glide_depth * math.exp(-seconds / note.glide_seconds)
    if note.vibrato_depth and seconds > _VIBRATO_DELAY_SECONDS:
        depth = note.vibrato_depth * min(1.0, (seconds - _VIBRATO_DELAY_SECONDS) / _VIBRATO_RISE_SECONDS)
        note.frequency_factor += depth * math.sin(math.tau * _VIBRATO_HZ * seconds)
    for index in range(note.layer_count):
        layer = layers[index]
        if seconds < layer.window_peak:
            # A window that opens before the onset is fully open.
            span = layer.window_peak - layer.window_start
            window = 1.0 if layer.window_start < 0 else (seconds - layer.window_start) / span
        else:
            window = 1 - (seconds - layer.window_peak) / (layer.window_end - layer.window_peak)
        layer.level *= layer.step_decay
        if layer.level < _SILENT_GAIN:
            layer.level = 0.0
        layer.start_gain = layer.end_gain
        layer.end_gain = layer.level * max(0.0, window) * envelope_gain


@kernel_subroutine
def _add_layer(note: Record, layer: Record, tables: Array, scratch: Array, sample_count: int) -> None:
    increment = np.uint64(layer.base_increment * (note.frequency_factor if layer.is_pitched else 1.0))
    if layer.start_gain or layer.end_gain:
        slope = (layer.end_gain - layer.start_gain) / STEP_SAMPLES
        gain = np.float32(layer.start_gain + slope * (note.position % STEP_SAMPLES))
        gain_step = np.float32(slope)
        phase, shift, offset, one = layer.phase, layer.index_shift, layer.table_offset, np.uint64(1)
        fraction_mask = (one << shift) - one
        fraction_scale = np.float32(1 / (one << shift))
        for index in range(sample_count):
            table_index = offset + (np.uint64(np.uint32(phase)) >> shift)
            fraction = np.float32(np.int32(phase & fraction_mask)) * fraction_scale
            low = tables[table_index]
            scratch[index] += gain * (low + fraction * (tables[table_index + one] - low))
            phase += increment
            gain += gain_step
    layer.phase += increment * np.uint64(sample_count)


@kernel_subroutine
def _apply_treble_shelf(note: Record, scratch: Array, sample_count: int) -> None:
    state, coefficient, treble_gain = note.lowpass_state, note.lowpass_coefficient, note.treble_gain
    for index in range(sample_count):
        state = (1 - coefficient) * state + np.float32(coefficient) * scratch[index]
        scratch[index] = state + treble_gain * (scratch[index] - state)
    note.lowpass_state = state if abs(state) > _SILENT_GAIN**2 else 0.0  # Subnormal numbers are slow.


@audio_kernel
def render_notes(notes: Array, layers: Array, tables: Array, scratch: Array, buffers: Array) -> None:
    """Add the next block of the active `notes` to `buffers`, of shape (voices, 2, samples)."""
    block_size = buffers.shape[2]
    for slot in range(len(notes)):
        note = notes[slot]
        if not note.is_active:
            continue
        left, right = buffers[note.voice_index, 0], buffers[note.voice_index, 1]
        left_gain, right_gain = np.float32(1 - note.pan), np.float32(1 + note.pan)
        start = min(block_size, max(0, -note.position))
        note.position += start
        while start < block_size:
            if note.position % STEP_SAMPLES == 0:
                if note.position * note.sample_seconds >= _get_end_seconds(note):
                    note.is_active = 0
                    break
                _begin_step(note, layers[slot])
            sample_count = min(block_size - start, STEP_SAMPLES - note.position % STEP_SAMPLES)
            for index in range(sample_count):
                scratch[index] = 0
            for index in range(note.layer_count):
                _add_layer(note, layers[slot, index], tables, scratch, sample_count)
            if note.treble_gain != 1:
                _apply_treble_shelf(note, scratch, sample_count)
            for index in range(sample_count):
                left[np.uint64(start + index)] += left_gain * scratch[index]
                right[np.uint64(start + index)] += right_gain * scratch[index]
            start += sample_count
            note.position += sample_count


@kernel_subroutine
def _fade_note(note: Record, offset_samples: int, fade_seconds: float) -> None:
    if note.fade_start == math.inf:
        note.fade_start = (note.position + offset_samples) * note.sample_seconds
        note.fade_seconds = fade_seconds


@audio_kernel
def fade_all_notes(notes: Array, fade_seconds: float) -> None:
    for slot in range(len(notes)):
        _fade_note(notes[slot], 0, fade_seconds)


@audio_kernel
def allocate_slot(notes: Array, voice_index: int, choke_group: int, offset_samples: int) -> int:
    """Fade the notes that a new one chokes or steals from, and return a free slot, or -1."""
    free_slot, stolen_slot, sounding_count, min_remaining_seconds = -1, 0, 0, math.inf
    for slot in range(len(notes) - 1, -1, -1):
        note = notes[slot]
        if not note.is_active:
            free_slot = slot
        elif choke_group and note.choke_group == choke_group and note.voice_index == voice_index:
            _fade_note(note, offset_samples, CHOKE_FADE_SECONDS)
        elif note.fade_start == math.inf:
            sounding_count += 1
            remaining_seconds = _get_end_seconds(note) - note.position * note.sample_seconds
            if remaining_seconds < min_remaining_seconds:
                stolen_slot, min_remaining_seconds = slot, remaining_seconds
    if sounding_count >= MAX_POLYPHONY and free_slot >= 0:
        _fade_note(notes[stolen_slot], offset_samples, STEAL_FADE_SECONDS)
    return free_slot
