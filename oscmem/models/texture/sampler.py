"""Samples audio from a model one chunk at a time, in bounded memory and without JAX.

Temperature scales the noise of each draw. Autoregressive generation is not stable by itself, so we add four
rules that are not in the source paper:

- One mixture component is used for a whole chunk. Switching resonant filters at every sample diverges.
- The active component gets a persistence bias and accumulates fatigue, so timbres change, but not rapidly.
- The noise is capped at the scale that reaches the training audio's loud RMS; above it the window is damped.
- Below the training audio's quiet RMS, the noise is boosted until the level recovers.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from oscmem.models.neural import numba_ops  # noqa: F401  (registers the operations with numba)
from oscmem.models.neural.ops import dot
from oscmem.models.texture import network
from oscmem.models.texture.memory import HORIZON_SAMPLES, build_memory_buffer
from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.mulaw import AMPLITUDES, CODE_EDGES, SAMPLE_RATE
from oscmem.models.texture.network import COMPONENT_COUNT, WINDOW_SIZE, TextureFilters, TextureWeights
from oscmem.physics import fastmath_kernel
from oscmem.storage.state import Array

for _function in (
    network.step_gru,
    network.step_memory,
    network.compute_input_drive,
    network.step_motor,
    network.compute_mixture,
):
    register_jitable(fastmath=True, error_model="numpy")(_function)

FATIGUE_PER_SECOND = 1.5
"""The log odds that a component loses per active second. One that was rare in training loses more."""
FATIGUE_RECOVERY_SECONDS = 15.0
PERSISTENCE_LOG_ODDS = 1.6
"""The bias towards the active component at temperature 1. It grows as 1 / temperature^2."""
DAMPING = 0.003
"""The fraction that the window loses per sample, at twice the maximum power."""
MAX_RMS = 0.12
"""Leaves headroom for peaks."""
NOISE_BOOST_SECONDS = 0.3
"""The time in which the boost grows by a factor of e."""
MAX_LOG_NOISE_BOOST = 2.0
_BOOST_DECAY_RATIO = 8
"""The boost decays this many times faster than it grows."""
_POWER_AVERAGE_SAMPLES = 128


class MotorState(NamedTuple):
    window: Array
    lower: Array
    upper: Array
    power: Array
    """One element: the mean square of the last few milliseconds."""


class ChunkNoise(NamedTuple):
    component_noise: Array
    """A Gumbel draw for each component, plus its persistence bias, minus its fatigue."""
    sample_noise: Array
    """A logistic draw for each sample."""
    max_scales: Array
    """For each component, the scale at which it reaches the maximum RMS."""
    scale_factor: float
    """Multiplies the network's scales."""


class TextureSampler:
    def __init__(self, model: TextureModel, random_seed: int = 1) -> None:
        self.model = model
        self._rng = np.random.default_rng(random_seed)
        chunk_samples, units = model.size.chunk_samples, model.size.motor_units
        self._history = np.zeros((HORIZON_SAMPLES // chunk_samples + 1) * chunk_samples, np.uint8)
        self._position = 0
        self._motor = MotorState(*(np.zeros(length, np.float32) for length in (WINDOW_SIZE, units, units, 1)))
        self._log_noise_boost, self._fatigue = 0.0, np.zeros(COMPONENT_COUNT)
        self._active_mask = np.zeros(COMPONENT_COUNT, bool)
        self._noise_gains = _compute_noise_gains(model.filters)

    def generate_chunk(self, temperature: float = 1.0, level_scale: float = 1.0) -> Array:
        """Return the next chunk of amplitudes at 16 kHz. `level_scale` (0 to 1) scales the allowed RMS."""
        size, weights, filters, rms_range, component_fractions = self.model
        min_rms, max_rms = level_scale * np.minimum(rms_range, [MAX_RMS / 3, MAX_RMS])
        bias = PERSISTENCE_LOG_ODDS / max(temperature, 0.1) ** 2 * self._active_mask - self._fatigue
        noise = ChunkNoise(
            self._rng.gumbel(size=COMPONENT_COUNT) * temperature + bias,
            self._rng.logistic(size=size.chunk_samples),
            max_rms / self._noise_gains,
            temperature * math.exp(self._log_noise_boost),
        )
        buffer = build_memory_buffer(self._history, self._position, size.slot_count)
        codes = self._history[self._position % len(self._history) :][: size.chunk_samples]
        component = _sample_chunk(weights, filters, buffer, self._motor, noise, max(max_rms**2, 1e-10), codes)
        self._position += size.chunk_samples
        samples = AMPLITUDES[codes]
        seconds = size.chunk_samples / SAMPLE_RATE
        self._fatigue *= 1 - seconds / FATIGUE_RECOVERY_SECONDS
        self._active_mask = np.arange(COMPONENT_COUNT) == component
        self._fatigue[component] += (
            FATIGUE_PER_SECOND * seconds / min(3, max(0.1, COMPONENT_COUNT * component_fractions[component]))
        )
        boost_change = seconds / NOISE_BOOST_SECONDS * (1 if samples.std() < min_rms else -_BOOST_DECAY_RATIO)
        self._log_noise_boost = min(MAX_LOG_NOISE_BOOST, max(0.0, self._log_noise_boost + boost_change))
        return samples


def _compute_noise_gains(filters: TextureFilters) -> Array:
    """Return each predictor's steady-state RMS when driven by logistic noise of scale 1."""
    whitening = np.vstack([-filters.predictors[1:], np.ones(COMPONENT_COUNT)])
    response = np.abs(np.fft.rfft(whitening, 1 << 15, axis=0)) + 1e-6
    return np.sqrt(np.mean(response**-2, axis=0)) * np.pi / np.sqrt(3)


@fastmath_kernel
def _sample_chunk(
    weights: TextureWeights,
    filters: TextureFilters,
    buffer: Array,
    motor: MotorState,
    noise: ChunkNoise,
    max_power: float,
    codes: Array,
) -> int:
    """Fill `codes`, update `motor` in place, and return the index of the component used."""
    memory = np.zeros(len(weights.conditioning), np.float32)
    for slot in buffer:
        memory = network.step_memory(weights, slot, memory)
    conditioning = dot(memory, weights.conditioning)
    window, lower, upper, power = motor
    component = 0
    for index in range(len(codes)):
        drive = network.compute_input_drive(weights, filters, window) + conditioning
        lower, upper = network.step_motor(weights, drive, lower, upper)
        log_weights, log_scales = network.compute_mixture(weights, lower, upper)
        if index == 0:
            component = int(np.argmax(log_weights + noise.component_noise))
        scale = min(noise.scale_factor * math.exp(log_scales[component]), noise.max_scales[component])
        amplitude = dot(window, filters.predictors)[component] + scale * noise.sample_noise[index]
        codes[index] = np.searchsorted(CODE_EDGES[1:-1], amplitude)
        sample = AMPLITUDES[codes[index]]
        power[0] += (sample * sample - power[0]) / _POWER_AVERAGE_SAMPLES
        damping_factor = 1 / (1 + DAMPING * max(0.0, power[0] / max_power - 1))
        for lag in range(WINDOW_SIZE - 1):
            window[lag] = window[lag + 1] * damping_factor
        window[-1] = sample * damping_factor
    for unit in range(len(lower)):
        motor.lower[unit], motor.upper[unit] = lower[unit], upper[unit]
    return component
