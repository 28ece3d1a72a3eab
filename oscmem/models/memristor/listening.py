"""A player's notes: charging a voice's memories with them, and answering them."""

import numpy as np

from oscmem.models.base import StepContext
from oscmem.models.memristor import grid
from oscmem.models.memristor.development import develop_call
from oscmem.models.memristor.grid import IOI_ALPHABET, IOI_SYMBOLS, MAX_IOI, SEMIQUAVER_TICKS, TICKS_PER_BEAT
from oscmem.models.memristor.guides import create_guide
from oscmem.models.memristor.junctions import teach_transition
from oscmem.models.memristor.layers import VOLATILE_MEMORY
from oscmem.models.memristor.network import charge_memory
from oscmem.models.memristor.phrase import CONSTRAINT, FORCE_PITCH, MAX_PHRASE_NOTES, PREFER_PITCH
from oscmem.models.memristor.plastic import RHYTHM_START_ROW
from oscmem.models.memristor.voice import MemristorVoice, PendingInput
from oscmem.music import Melody
from oscmem.storage.state import Array

_POSITION_MODULUS = 2**24
"""Keeps a position non-negative and within 32 bits."""


def _quantise_ticks(ticks: Array) -> Array:
    """Round to the nearest semiquaver, except for values on the triplet grid."""
    rounded = (ticks + SEMIQUAVER_TICKS // 2) // SEMIQUAVER_TICKS * SEMIQUAVER_TICKS
    return np.where(ticks % grid.TRIPLET_TICKS == 0, ticks, rounded)


def _flush_pending_input(voice: MemristorVoice, context: StepContext, ioi: int) -> None:
    """Charge the volatile memory with the player's previous note, now that its `ioi` is known."""
    if pending := voice.pending_input:
        network, notes = voice.network, np.zeros((1, grid.COLUMN_COUNT), np.int32)
        notes[0, : grid.PITCH + 1] = pending.position, ioi, ioi, pending.pitch
        signature = *grid.get_metre_ticks(context.metre), grid.get_white_key_tonic(context.key)
        notes[0, grid.BAR_TICKS : grid.TONIC + 1], notes[0, grid.IS_FIRST] = signature, not pending.ioi_row
        network.limit_volatile_load()
        network.volatile_count = charge_memory(
            voice.input_contexts, network.volatile, notes, VOLATILE_MEMORY, network.volatile_count
        )
        voice.pending_input = None


def hear_note(
    voice: MemristorVoice, context: StepContext, sounding_pitch: int, interval_beats: float
) -> None:
    """Learn a note that starts `interval_beats` after the player's previous one; 0 starts a new line."""
    network, previous = voice.network, voice.pending_input if interval_beats else None
    network.apply_controls(context)
    pitch = network.to_network_pitch(sounding_pitch)
    symbol = int(IOI_SYMBOLS[_quantise_ticks(np.array(min(MAX_IOI, round(interval_beats * TICKS_PER_BEAT))))])
    teach_transition(network, 0, pitch)  # The start rows also mark every column that the player has used.
    if previous:
        teach_transition(network, RHYTHM_START_ROW, symbol)
        teach_transition(network, previous.pitch, pitch)
        teach_transition(network, RHYTHM_START_ROW + previous.ioi_row, symbol)
    _flush_pending_input(voice, context, int(IOI_ALPHABET[symbol]) if previous else TICKS_PER_BEAT)
    position = round((context.beat - context.phrase.start) * TICKS_PER_BEAT) % _POSITION_MODULUS
    voice.pending_input = PendingInput(
        int(_quantise_ticks(np.array(position))), pitch, symbol + 1 if previous else 0
    )


def answer_call(voice: MemristorVoice, context: StepContext, call: Melody) -> None:
    """Queue a development of `call`. The network may replace the pitches that lead to its last note."""
    network = voice.network
    network.apply_controls(context)
    _flush_pending_input(voice, context, round(min(MAX_IOI, max(1, call.durations[-1] * TICKS_PER_BEAT))))
    onsets, durations, pitches = np.array(
        develop_call(call, context, network.draw_uniform)[:MAX_PHRASE_NOTES]
    ).T
    ticks, indices = np.unique(np.rint(onsets * TICKS_PER_BEAT).astype(np.int64), return_index=True)
    notes = np.zeros((len(ticks), grid.COLUMN_COUNT), np.int32)
    notes[:, grid.PITCH] = [network.to_network_pitch(int(pitch)) for pitch in pitches[indices]]
    notes[:, grid.DURATION] = np.rint(np.minimum(durations[indices] * TICKS_PER_BEAT, MAX_IOI))
    end_tick = max(ticks[-1] + 1, round((call.onsets[-1] + call.durations[-1]) * TICKS_PER_BEAT))
    end_tick += -end_tick % grid.get_metre_ticks(context.metre)[0]
    notes[:, grid.IOI] = np.diff(ticks, append=end_tick).clip(1, MAX_IOI)
    notes[-1, grid.DURATION] = max(notes[-1, grid.DURATION], TICKS_PER_BEAT)
    guide = create_guide(ticks, notes, FORCE_PITCH)
    free_count = int(context.controls["variation"] * (len(guide) - 1) / 2)
    guide[len(guide) - 1 - free_count : -1, CONSTRAINT] = PREFER_PITCH
    voice.queue_guide(guide, None)
