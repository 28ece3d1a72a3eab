"""The surprise of a melody (-log2 of each note's probability), from the currents that generation samples.

Generation knows whether a note is novel or a repeat, and uses that mode's gains. A listener does not, so here
the two modes are the states of a hidden Markov chain, filtered over the notes so far.
"""

import numpy as np

from oscmem.models.base import LearnedArrays
from oscmem.models.memristor import grid
from oscmem.models.memristor.context import append_note
from oscmem.models.memristor.layers import (
    COLUMN_COUNT,
    PITCH_NETWORK,
    RHYTHM_NETWORK,
    VOLATILE_MEMORY,
    interpolate_gains,
    normalise_repetition,
)
from oscmem.models.memristor.network import begin_encoded_note, charge_layers, compute_currents
from oscmem.models.memristor.voice_network import VoiceNetwork, get_repetition
from oscmem.music import Melody
from oscmem.physics import nonallocating_kernel, to_int64
from oscmem.storage.state import Array

# Heuristic transition probabilities, per note.
_REPEAT_START_AT_BAR_LINE = 0.1  # In the quarter bar up to every second bar line.
_REPEAT_START_ELSEWHERE = 0.015
_REPEAT_END = 0.03
_REPETITION_GAIN = 0.8  # Scales both start probabilities by exp(gain * normalised repetition rate).
_BATCH_NOTES = 128


@nonallocating_kernel
def _predict_notes(states: Array, slow: Array, volatile: Array, notes: Array, currents: Array) -> None:
    """Fill `currents`, indexed (note, network, mode, column), charging `volatile` after each note."""
    state = states[0]
    context, layers, plastic, readout = state["context"], state["layers"], state["plastic"], state["readout"]
    for index in range(len(notes)):
        note, pitch = notes[index], to_int64(notes[index, grid.PITCH])
        begin_encoded_note(context, note)
        for mode in range(2):
            for network in range(2):
                compute_currents(readout, context, plastic, layers["gains"][mode], slow, volatile, network)
                for column in range(COLUMN_COUNT):
                    currents[index, network, mode, column] = readout["currents"][network, column]
        layers["volatile_count"] = charge_layers(
            context, volatile, VOLATILE_MEMORY, pitch, layers["volatile_count"]
        )
        append_note(context, to_int64(note[grid.IOI]), pitch)


def _compute_probabilities(style: LearnedArrays, notes: Array) -> Array:
    """Return the probability of each encoded note's pitch and IOI, indexed (note, network, mode)."""
    voice_network = VoiceNetwork((style, style), style, 0)
    voice_network.layers["gains"] = interpolate_gains(1.0, get_repetition(style))
    observed = np.stack([notes[:, grid.PITCH], grid.IOI_SYMBOLS[notes[:, grid.IOI]]], axis=1)
    probabilities = np.empty((len(notes), 2, 2))
    for start in range(0, len(notes), _BATCH_NOTES):
        batch = slice(start, start + _BATCH_NOTES)
        currents = np.empty((len(notes[batch]), 2, 2, COLUMN_COUNT), np.float32)
        voice_network.limit_volatile_load()
        _predict_notes(
            voice_network.states, style["slow_junctions"], voice_network.volatile, notes[batch], currents
        )
        for network, column_count in (
            (PITCH_NETWORK, COLUMN_COUNT),
            (RHYTHM_NETWORK, len(grid.IOI_ALPHABET)),
        ):
            odds = np.exp(currents[:, network, :, :column_count], dtype=np.float64)
            probabilities[batch, network] = odds[
                np.arange(len(odds)), :, observed[batch, network]
            ] / odds.sum(axis=2)
    return probabilities


def compute_surprise(style: LearnedArrays, melody: Melody) -> tuple[Array, Array]:
    """Return the bits of each note's pitch and of its IOI."""
    notes = grid.encode_melodies(melody)
    bar_ticks, onsets = notes[:, grid.BAR_TICKS], notes[:, grid.ONSET]
    is_at_bar_line = (onsets + bar_ticks // 4) % (2 * bar_ticks) <= bar_ticks // 4
    start_rates = np.where(is_at_bar_line, _REPEAT_START_AT_BAR_LINE, _REPEAT_START_ELSEWHERE)
    start_rates *= np.exp(_REPETITION_GAIN * normalise_repetition(get_repetition(style)))
    repeat_belief, mixtures = 0.0, []
    for start_rate, probabilities in zip(
        start_rates.tolist(), _compute_probabilities(style, notes).tolist(), strict=True
    ):
        repeat_belief += (1 - repeat_belief) * start_rate - repeat_belief * _REPEAT_END
        for network in (RHYTHM_NETWORK, PITCH_NETWORK):
            if_novel, if_repeat = probabilities[network]
            mixtures.append(mixture := (1 - repeat_belief) * if_novel + repeat_belief * if_repeat)
            repeat_belief *= if_repeat / mixture
    rhythm_bits, pitch_bits = -np.log2(mixtures).reshape(-1, 2).T
    return pitch_bits, rhythm_bits
