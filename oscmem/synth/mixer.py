"""The voices' channels: a fader and a stereo panner for each, summed into a pyo signal."""

import math

import numpy as np

from oscmem.controls import MAX_VOICES
from oscmem.physics import audio_kernel
from oscmem.storage.state import Array
from oscmem.synth.pyo_loader import pyo


class Mixer:
    def __init__(self, sample_rate: float, block_size: int) -> None:
        self._sample_rate = sample_rate
        self._table = pyo.DataTable(block_size, chnls=3)
        self._outputs = [np.asarray(self._table.getBuffer(channel)) for channel in range(3)]
        self._scan = pyo.TableScan(self._table)
        self.output, self.voice_peak = pyo.Sig(self._scan[:2]), pyo.Sig(self._scan[2])
        self._matrices = np.zeros((MAX_VOICES, 4), np.float32)
        """For each voice, the gains from left and right to left, then to right."""
        self._target_matrices = self._matrices.copy()
        self._ramp_samples = np.zeros(MAX_VOICES, np.int64)
        self.mix_block(np.zeros((MAX_VOICES, 2, block_size), np.float32))  # Loads the kernel.

    def set_channel(self, voice_index: int, gain: float, pan: float, ramp_seconds: float) -> None:
        """Pan the voice's centre with equal power. Its stereo width narrows to nothing at either side."""
        angle = (pan + 1) * math.pi / 4
        left, right = gain * math.cos(angle) / 2, gain * math.sin(angle) / 2
        width = min(left, right)
        self._target_matrices[voice_index] = left + width, left - width, right - width, right + width
        self._ramp_samples[voice_index] = round(ramp_seconds * self._sample_rate)

    def mix_block(self, buffers: Array) -> None:
        """Apply the faders and panners to a source's `buffers` in place, and make their sum the output."""
        _mix_channels(buffers, self._matrices, self._target_matrices, self._ramp_samples, *self._outputs)


@audio_kernel
def _mix_channels(
    buffers: Array,
    matrices: Array,
    targets: Array,
    ramp_samples: Array,
    left_sum: Array,
    right_sum: Array,
    peak: Array,
) -> None:
    block_size = buffers.shape[2]
    for index in range(block_size):
        left_sum[index] = right_sum[index] = peak[index] = 0
    for voice in range(len(buffers)):
        left, right, target = buffers[voice, 0], buffers[voice, 1], targets[voice]
        matrix, remaining = matrices[voice], ramp_samples[voice]
        # Each gain is its target plus its difference from it, weighted from 1 down to 0 over the ramp.
        t0, t1, t2, t3 = target[0], target[1], target[2], target[3]
        d0, d1, d2, d3 = matrix[0] - t0, matrix[1] - t1, matrix[2] - t2, matrix[3] - t3
        weight_step = np.float32(1 / max(1, remaining))
        for index in range(block_size):
            weight = np.float32(max(np.int32(0), np.int32(remaining - index))) * weight_step
            left_input, right_input = left[index], right[index]
            left[index] = (t0 + weight * d0) * left_input + (t1 + weight * d1) * right_input
            right[index] = (t2 + weight * d2) * left_input + (t3 + weight * d3) * right_input
        for index in range(block_size):
            left_sum[index] += left[index]
            right_sum[index] += right[index]
            peak[index] = max(peak[index], abs(left[index]), abs(right[index]))
        ramp_samples[voice] = max(0, remaining - block_size)
        for index in range(4):
            matrix[index] = (
                target[index] + (matrix[index] - target[index]) * ramp_samples[voice] * weight_step
            )
