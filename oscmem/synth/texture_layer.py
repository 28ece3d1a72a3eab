"""The texture's mixer channel. Notes and spikes trigger its level envelope, which then decays to zero."""

from collections.abc import Callable

import numpy as np

from oscmem.events import Note, Spike
from oscmem.storage.state import Array
from oscmem.synth.pyo_loader import pyo

type TextureSource = Callable[[int, float], Array]
"""Takes a sample count and the voltage, and returns that many samples at the synth's sample rate."""

TEXTURE_GAIN = 1.1
NOTE_LEVEL = 0.35
"""The envelope level that notes alone sustain, because not every model emits spikes."""
TEXTURE_DECAY_SECONDS = 4.0
"""The time from the last trigger to silence."""
_ATTACK_SECONDS = 0.02
_RELEASE_SECONDS = 0.3
_DECAY_CURVE = ((1.5, NOTE_LEVEL * 0.8), (3, NOTE_LEVEL / 5), (TEXTURE_DECAY_SECONDS, 0))
"""Pairs of (seconds from the trigger, level)."""


class TextureLayer:
    def __init__(self, source: TextureSource, block_size: int) -> None:
        self._source = source
        table = pyo.DataTable(block_size)
        self._block = np.asarray(table.getBuffer())
        self._envelope = pyo.Linseg([(0, 0), (1, 0)])
        self._gain = pyo.SigTo(0, 0, mul=self._envelope)
        self.output = pyo.TableScan(table, mul=self._gain)
        self._pending_peak = 0.0

    def trigger_envelope(self, event: Note | Spike) -> None:
        if isinstance(event, Note):
            self._pending_peak = max(self._pending_peak, NOTE_LEVEL)
        elif event.network != "clock":  # The clock spikes even at voltage 0.
            peak = NOTE_LEVEL + (1 - NOTE_LEVEL) * min(1, abs(event.strength))
            self._pending_peak = max(self._pending_peak, peak)

    def release_envelope(self) -> None:
        self._pending_peak = 0.0
        self._restart_envelope([(_RELEASE_SECONDS, 0)])

    def set_gain(self, gain: float, ramp_seconds: float) -> None:
        self._gain.setTime(ramp_seconds)
        self._gain.setValue(TEXTURE_GAIN * gain)

    def fill_block(self, voltage: float) -> None:
        """Apply the pending trigger and read the next block from the source."""
        if self._pending_peak:
            peak = max(self._pending_peak, self._envelope.get())
            self._restart_envelope([(_ATTACK_SECONDS, peak), (_RELEASE_SECONDS, NOTE_LEVEL), *_DECAY_CURVE])
            self._pending_peak = 0.0
        self._block[:] = self._source(len(self._block), voltage)

    def _restart_envelope(self, breakpoints: list[tuple[float, float]]) -> None:
        self._envelope.setList([(0, self._envelope.get()), *breakpoints])
        self._envelope.play()
