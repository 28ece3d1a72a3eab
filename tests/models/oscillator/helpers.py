"""A driver that runs the oscillator model without the engine, and measurements of its nodes."""

import numpy as np

from oscmem.controls import MAX_VOICES, get_default_controls
from oscmem.models import StepContext
from oscmem.models.oscillator import OscillatorModel

DIVISION = 8


class OscillatorDriver:
    def __init__(self, *voice_controls, **shared_controls):
        """`voice_controls` has one dict of overrides for each voice that plays."""
        self.model, self.voice_count, self.beat = OscillatorModel({}, None, 1), len(voice_controls), 0
        base = get_default_controls() | {"coupling": 0.0, "division": DIVISION, "bias": 1.0} | shared_controls
        overrides = [*voice_controls, *[{}] * (MAX_VOICES - self.voice_count)]
        self.controls = [base | voice_overrides for voice_overrides in overrides]

    def set_controls(self, **shared_controls):
        for controls in self.controls:
            controls.update(shared_controls)

    def make_context(self, voice_index, beat):
        controls = self.controls[voice_index]
        low, high = controls["low"], controls["high"]
        return StepContext(
            voice_index, beat, low=low, high=high, controls=controls, ensemble_controls=self.controls
        )

    def run_beats(self, beats):
        """Return each node's output at each step, and each voice's notes as (beat, pitch, length)."""
        outputs, notes = [[] for _ in range(self.voice_count)], [[] for _ in range(self.voice_count)]
        next_beats = [float(self.beat)] * self.voice_count
        self.beat += beats
        while (beat := min(next_beats)) < self.beat - 1e-6:
            voice_index = next_beats.index(beat)
            step = self.model.generate_step(self.make_context(voice_index, beat))
            outputs[voice_index] += [value for _, _, value in step.signals]
            notes[voice_index] += [(beat, note.pitch, note.length) for note in step.notes]
            next_beats[voice_index] += step.wait_beats
        return [np.array(output) for output in outputs], notes


def measure_period(output, samples_per_beat=DIVISION):
    """Return the mean number of beats between upward zero crossings."""
    indices = np.flatnonzero((output[:-1] < 0) & (output[1:] >= 0))
    crossings = indices + output[indices] / (output[indices] - output[indices + 1])
    return np.diff(crossings).mean() / samples_per_beat


def compute_correlation(outputs):
    return np.corrcoef(outputs[0], outputs[1])[0, 1]


def measure_pair_correlations(period_ratio=1.05, weight=0.2):
    """Return the correlation of two mutually coupled nodes at `-weight`, and then at `weight`."""
    driver, correlations = OscillatorDriver({}, {"cycle": 4 * period_ratio}), []
    for signed_weight in (-weight, weight):
        driver.model.set_weight(0, 1, signed_weight)
        driver.model.set_weight(1, 0, signed_weight)
        driver.run_beats(64)
        correlations.append(compute_correlation(driver.run_beats(64)[0]))
    return correlations


def measure_chain_periods(input_cycle=5.0):
    """Return the periods of four chained nodes before, during and after a sine input to the first."""
    voice_controls = [{"cycle": cycle, "input_gain": float(cycle == 4)} for cycle in (4, 3.8, 4.3, 4.1)]
    driver, periods = OscillatorDriver(*voice_controls, coupling=0.5, input_cycle=input_cycle), []
    for input_level in (0.0, 0.4, 0.0):
        driver.set_controls(input_level=input_level)
        driver.run_beats(40)
        periods.append([measure_period(output) for output in driver.run_beats(80)[0]])
    return np.array(periods)


def measure_longest_interval(input_level):
    """Return the longest inter-onset interval in beats, under a sine input with a period of 64 beats."""
    _, (notes,) = OscillatorDriver({"cycle": 2.0}, input_level=input_level, input_cycle=64.0).run_beats(128)
    return np.diff([beat for beat, _, _ in notes]).max()
