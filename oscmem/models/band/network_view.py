"""A voice's crossbars by their public labels, for `/matrix` and `/junction`."""

from collections.abc import Sequence

import numpy as np

from oscmem.errors import make_unknown_name_error
from oscmem.models.band.junctions import (
    DRUM_NUMBERS,
    NETWORK_NAMES,
    NOT_SET,
    PITCH,
    RHYTHM,
    RHYTHM_TICKS,
    get_drum_index,
    get_rhythm_index,
)
from oscmem.models.band.learning import TICKS_PER_BEAT
from oscmem.models.band.player import BandPlayer
from oscmem.models.base import NetworkView, StepContext
from oscmem.physics.junctions import normalise_conductance
from oscmem.storage.state import Array

_MIN_ROW_CONDUCTANCE = 1e-6
_BASS_VIEW_PITCH, _VIEW_PITCH = 36, 60
"""The lowest label of the octave that stands for all in a pitch network's view."""


def build_view(player: BandPlayer, seeded_charges: Array, context: StepContext, network: str) -> NetworkView:
    """For pitched roles, one octave stands for all."""
    network_index = _get_network_index(network)
    latest = (player.writer.previous_pitches or [min(context.high, max(context.low, 60))])[0]
    labels: Sequence[int]
    if network_index == RHYTHM:
        labels, source = RHYTHM_TICKS, RHYTHM_TICKS[player.gap_index]
    elif context.controls["role"] == "drums":
        labels, source = DRUM_NUMBERS, latest
    else:
        first = _BASS_VIEW_PITCH if context.controls["role"] == "bass" else _VIEW_PITCH
        chord = context.chord if context.controls["role"] == "chords" else None
        labels, source = range(first, first + 12), chord.root if chord else latest
    indices = [_get_label_index(context, network_index, label) for label in labels]
    conductance = normalise_conductance(player.junctions.get_charges(seeded_charges, network_index))
    row = conductance[_get_label_index(context, network_index, source), indices]
    return NetworkView(
        labels, conductance[np.ix_(indices, indices)], row / max(row.sum(), _MIN_ROW_CONDUCTANCE)
    )


def set_junction(
    player: BandPlayer, context: StepContext, network: str, source: int, target: int, level: float | None
) -> None:
    network_index = _get_network_index(network)
    row, column = (_get_label_index(context, network_index, label) for label in (source, target))
    player.junctions.set_level(network_index, row, column, NOT_SET if level is None else level)


def _get_network_index(network: str) -> int:
    if network not in NETWORK_NAMES:
        raise make_unknown_name_error("network", network, NETWORK_NAMES)
    return NETWORK_NAMES.index(network)


def _get_label_index(context: StepContext, network_index: int, label: int) -> int:
    if network_index != PITCH:
        return get_rhythm_index(label / TICKS_PER_BEAT)
    return get_drum_index(label) if context.controls["role"] == "drums" else (label - context.key.shift) % 12
