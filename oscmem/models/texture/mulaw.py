"""The model's audio format: 16 kHz, 8-bit mu-law.

companded = sign(x) ln(1 + 255 |x|) / ln 256,   quantised into 256 equal steps from -1 to 1
"""

import numpy as np

from oscmem.storage.state import Array

SAMPLE_RATE = 16_000
MU = 255
SILENCE_CODE = 128

COMPANDED = ((np.arange(256) + 0.5) / 128 - 1).astype(np.float32)
"""The centre of each code's step, on the companded scale."""


def _expand_mulaw(companded: Array) -> Array:
    return (np.sign(companded) * np.expm1(np.abs(companded) * np.log1p(MU)) / MU).astype(np.float32)


AMPLITUDES = _expand_mulaw(COMPANDED)
"""The amplitude of each code."""
CODE_EDGES = _expand_mulaw(np.linspace(-1, 1, 257))
"""Code c covers the amplitudes from CODE_EDGES[c] to CODE_EDGES[c + 1]."""


def encode_mulaw(samples: Array) -> Array:
    """Return uint8 codes, clipping at full scale. `AMPLITUDES[codes]` decodes."""
    return np.searchsorted(CODE_EDGES[1:-1], samples, side="right").astype(np.uint8)
