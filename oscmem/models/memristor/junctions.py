"""The user's access to the first-order junctions: viewing, overriding, teaching, rewarding and undoing."""

import numpy as np

from oscmem.errors import make_unknown_name_error
from oscmem.models.base import NetworkView, StepContext, get_junction_index
from oscmem.models.memristor.grid import IOI_ALPHABET, TICKS_PER_BEAT
from oscmem.models.memristor.layers import COLUMN_COUNT
from oscmem.models.memristor.plastic import (
    BOOSTED,
    CUT,
    FIRING_LOG_SIZE,
    FIRST_IOI_ROW,
    INITIAL_CHARGE,
    NO_OVERRIDE,
    OPENED,
    PLASTIC_GAIN,
    RHYTHM_START_ROW,
    SEEDED_LEVEL,
    update_fired_row,
)
from oscmem.models.memristor.preview import preview_currents
from oscmem.models.memristor.voice import MemristorVoice
from oscmem.models.memristor.voice_network import VoiceNetwork
from oscmem.physics import Record
from oscmem.physics.memristor import apply_drift
from oscmem.storage.state import Array

NETWORK_NAMES = ("pitch", "rhythm")
_DEFAULT_PHRASE_TICKS = 16 * TICKS_PER_BEAT

# Heuristic weights.
_REWARD_CHARGE = 0.2  # Through each junction of the last phrase, for a reward of 1.
_INPUT_CHARGE = 0.08  # For a transition that the player makes.
_OPENED_LEVEL = 0.1  # The displayed level of a junction that only the player has used.


def _select_nodes(
    network: VoiceNetwork, context: StepContext, name: str
) -> tuple[list[int], tuple[slice, slice]]:
    """Return the labels of the network called `name`, and its rows and columns in the plastic crossbar."""
    if name not in NETWORK_NAMES:
        raise make_unknown_name_error("network", name, NETWORK_NAMES)
    network.apply_controls(context)
    if name == "rhythm":
        return IOI_ALPHABET.tolist(), (slice(FIRST_IOI_ROW, None), slice(len(IOI_ALPHABET)))
    start, stop = int(network.settings["low_pitch"]), int(network.settings["high_pitch"]) + 1
    labels = list(range(start + network.pitch_offset, stop + network.pitch_offset))
    return labels, (slice(start, stop), slice(start, stop))


def get_network_view(voice: MemristorVoice, context: StepContext, name: str) -> NetworkView:
    network = voice.network
    labels, block = _select_nodes(network, context, name)
    morph, overrides = context.controls[f"morph_{name}"], network.plastic["overrides"][block]
    source, target = (style["statistics"][0]["transitions"][block] for style in network.styles)
    levels = np.maximum(
        SEEDED_LEVEL * ((1 - morph) * source + morph * target), _OPENED_LEVEL * (overrides == OPENED)
    )
    levels *= np.exp(PLASTIC_GAIN * network.plastic["charges"][block])
    levels = np.where(overrides >= CUT, (overrides - float(CUT)) / (BOOSTED - CUT), levels)
    currents = preview_currents(voice, context)[NETWORK_NAMES.index(name), block[1]].astype(np.float64)
    odds = np.exp(currents - currents.max())
    return NetworkView(labels, levels.clip(0, 1), odds / odds.sum() * (not network.is_silent))


def set_junction(
    network: VoiceNetwork, context: StepContext, name: str, source: int, target: int, level: float | None
) -> None:
    """Override the junction between two labels with `level`, from 0 (cut) to 1. None restores it."""
    labels, block = _select_nodes(network, context, name)
    override = (
        NO_OVERRIDE if level is None else CUT + int(np.ceil(min(1.0, max(0.0, level)) * (BOOSTED - CUT)))
    )
    network.plastic["overrides"][block][get_junction_index(labels, name, source, target)] = override


def _find_recent_firings(network: VoiceNetwork) -> Array:
    """Return the indices in the firing log of the firings that are at most one phrase old."""
    count = network.plastic["firing_count"]
    indices = np.arange(max(0, count - FIRING_LOG_SIZE), count) % FIRING_LOG_SIZE
    ages = network.context["tick"] - network.plastic["firings"]["tick"][indices]
    return indices[(ages >= 0) & (ages <= (network.plan["length_ticks"] or _DEFAULT_PHRASE_TICKS))]


def _charge_fired_junction(plastic: Record, firing: Record, charge: float) -> None:
    """Pass `charge` through the junction of `firing`, and log the change so that it can be undone."""
    junction = firing["row"], firing["column"]
    before = float(plastic["charges"][junction])
    plastic["charges"][junction] = after = apply_drift(INITIAL_CHARGE + before, charge) - INITIAL_CHARGE
    firing["deltas"][0] += after - before


def teach_transition(network: VoiceNetwork, row: int, column: int) -> None:
    """Charge a junction that the player has used, and exempt it from the gate."""
    plastic = network.plastic
    index = plastic["firing_count"] % FIRING_LOG_SIZE
    plastic["firings"][index] = (network.context["tick"], row, column, 0, 0)
    _charge_fired_junction(plastic, plastic["firings"][index], _INPUT_CHARGE)
    plastic["firing_count"] += 1
    plastic["overrides"][row, column] = max(OPENED, plastic["overrides"][row, column])


def reinforce_phrase(voice: MemristorVoice, amount: float) -> None:
    """Charge each junction of the last phrase once by `amount`, -1 to 1. Below 0, also drop the themes."""
    plastic, indices = voice.network.plastic, _find_recent_firings(voice.network)
    firings = plastic["firings"]
    junction_ids = firings["row"][indices] * COLUMN_COUNT + firings["column"][indices]
    for index in indices[np.unique(junction_ids, return_index=True)[1]].tolist():
        _charge_fired_junction(plastic, firings[index], _REWARD_CHARGE * amount)
    if amount < 0:
        voice.clear_piece_memory()


def forget_phrase(voice: MemristorVoice, context: StepContext) -> None:
    """Undo the feedback, the rewards and the player's input of the last phrase, and drop the themes."""
    network = voice.network
    network.apply_controls(context)
    plastic, indices = network.plastic, _find_recent_firings(network)
    firings = plastic["firings"][indices]
    rows, columns = firings["row"], firings["column"]
    row_offsets = (rows >= RHYTHM_START_ROW) * FIRST_IOI_ROW
    np.subtract.at(plastic["charges"], (rows, columns), firings["deltas"][:, 0])
    np.subtract.at(plastic["charges"], (columns + row_offsets, rows - row_offsets), firings["deltas"][:, 1])
    for row, column, speed in firings[firings["speed"] > 0][["row", "column", "speed"]][::-1].tolist():
        style = network.pitch_style if row < RHYTHM_START_ROW else network.rhythm_style
        update_fired_row(plastic, network.settings, style["statistics"][0], row, column, -speed)
    plastic["firings"]["deltas"][indices] = plastic["firings"]["speed"][indices] = 0
    overrides = plastic["overrides"][rows, columns]
    plastic["overrides"][rows, columns] = np.where(overrides == OPENED, NO_OVERRIDE, overrides)
    voice.clear_piece_memory()
