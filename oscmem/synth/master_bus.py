"""The master bus: reverb, the master fader and a look-ahead limiter.

The limiter follows the peak of both channels, computes gain = ceiling / max(peak, ceiling), and averages that
over its look-ahead. The gain thus ramps down to its minimum just before the delayed peak arrives.
"""

import math
from typing import Any

from oscmem.synth.pyo_loader import pyo

LIMITER_CEILING = 0.88
LOOK_AHEAD_SAMPLES = 96
LIMITER_RELEASE_SECONDS = 0.25
MAX_REVERB_SEND = 0.6
REVERB_HIGHPASS_HZ = 170


class MasterBus:
    def __init__(self, dry: Any, voice_peak: Any, sample_rate: float) -> None:
        """The limiter also follows `voice_peak`, the largest magnitude of any voice, so no stem clips."""
        self._gain, self._reverb_send = pyo.SigTo(0, 0), pyo.SigTo(0, 0)
        # A sine at -300 dB keeps the decaying tail out of the subnormal range, where arithmetic is slow.
        send = pyo.Mix(dry, mul=self._reverb_send, add=pyo.Sine(1000, mul=1e-15))
        self._reverb = pyo.STRev(
            pyo.ButHP(send, REVERB_HIGHPASS_HZ), cutoff=4500, bal=1, roomSize=1.3, firstRefGain=-9
        )
        mix = pyo.Sig(self._reverb + dry, mul=self._gain)
        limiter_gain = _build_limiter_gain(mix, voice_peak * self._gain)
        delay_seconds = (LOOK_AHEAD_SAMPLES + 0.5) / sample_rate
        self.output = pyo.SDelay(mix, delay_seconds, 2 * delay_seconds, mul=limiter_gain)
        self.total_gain = pyo.SDelay(self._gain, delay_seconds, 2 * delay_seconds, mul=limiter_gain)
        """The gain of the fader and the limiter, aligned with `output`."""

    def set_levels(self, gain: float, reverb: float, ramp_seconds: float) -> None:
        """Ramp to the linear `gain` and to `reverb`, the control's value from 0 to 1."""
        for signal, value in ((self._gain, gain), (self._reverb_send, MAX_REVERB_SEND * reverb)):
            signal.setTime(ramp_seconds)
            signal.setValue(value)
        self._reverb.setRevtime(get_reverb_seconds(reverb))


def get_reverb_seconds(reverb: float) -> float:
    """Return the time in which the tail falls by 40 dB, for the control `reverb` (0 to 1)."""
    return 0.8 + 1.7 * reverb


def _build_limiter_gain(stereo_input: Any, side_chain: Any) -> Any:
    magnitude = pyo.Abs(stereo_input)
    # Follower2 takes 2 pi times the time constant.
    peak = pyo.Follower2(
        pyo.Max(pyo.Max(magnitude[0], magnitude[1]), side_chain),
        risetime=1e-6,
        falltime=math.tau * LIMITER_RELEASE_SECONDS,
    )
    reduction = pyo.Div(-LIMITER_CEILING, pyo.Max(peak, LIMITER_CEILING), add=1)
    # Average starts from zero, so it receives 1 - gain. It sums one sample fewer than it divides by.
    window_size = LOOK_AHEAD_SAMPLES + 2
    return pyo.Average(reduction, window_size, mul=-window_size / (window_size - 1), add=1)
