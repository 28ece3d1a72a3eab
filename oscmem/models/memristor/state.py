"""The records of one voice, packed into one array element so that a kernel call unboxes one argument.

Only the functions that sequence the stages of a note (in `generation` and `pitch`, and `rhythm.choose_ioi`)
take the whole `VOICE_STATE`. Every other kernel takes the records that it uses.
"""

import numpy as np

from oscmem.models.memristor.context import CONTEXT
from oscmem.models.memristor.echoes import CHORUS_HISTORY
from oscmem.models.memristor.harmony import CHORD_CONTEXT
from oscmem.models.memristor.histograms import HISTOGRAMS
from oscmem.models.memristor.layers import GAIN_SHAPE
from oscmem.models.memristor.network import RANDOM_STREAM, READOUT
from oscmem.models.memristor.outline import OUTLINE
from oscmem.models.memristor.phrase import GUIDE, PHRASE_PLAN, PHRASE_PROGRESS
from oscmem.models.memristor.plastic import PLASTIC

SETTINGS = np.dtype(
    [
        ("plasticity", np.float64),
        ("feedback_beats", np.float64),  # Per note: the seeds' mean IOI times the voice's mobility.
        ("low_pitch", np.int64),  # The voice's range, inclusive.
        ("high_pitch", np.int64),
        ("tonic", np.int64),
        ("bar_ticks", np.int64),
        ("pulse_ticks", np.int64),
        ("final_interval", np.int64),  # Semitones onto the reference seed's last note.
        ("scale_offsets", np.int64, 12),  # Semitones that the engine will add to each pitch class.
    ],
    align=True,
)
"""Derived from the controls, and read-only in kernels."""

LAYER_STATE = np.dtype(
    [
        ("gains", np.float32, GAIN_SHAPE),
        ("volatile_count", np.int64),  # The number of junctions in the volatile table.
    ],
    align=True,
)

VOICE_STATE = np.dtype(
    [
        ("settings", SETTINGS),
        ("context", CONTEXT),
        ("layers", LAYER_STATE),
        ("plastic", PLASTIC),
        ("readout", READOUT),
        ("stream", RANDOM_STREAM),
        ("histograms", HISTOGRAMS),
        ("chords", CHORD_CONTEXT),
        ("plan", PHRASE_PLAN),
        ("progress", PHRASE_PROGRESS),
        ("guide", GUIDE),
        ("outline", OUTLINE),
        ("history", CHORUS_HISTORY),
    ],
    align=True,
)
