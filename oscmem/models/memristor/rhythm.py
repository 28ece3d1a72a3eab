"""Choosing a note's IOI and duration: the rhythm network's currents, adjusted for the voltage and the phrase.

`drive` is the voltage's distance from neutral, plus a share of the surge: positive means shorter.
"""

import numpy as np

from oscmem.models.memristor.context import PITCH, TICKS_LEFT, ends_on_lagged_onset
from oscmem.models.memristor.grid import (
    IOI_ALPHABET,
    IOI_SYMBOLS,
    QUAVER_TICKS,
    SEMIQUAVER_TICKS,
    SYMBOL_BOUNDS,
    TICKS_PER_BEAT,
)
from oscmem.models.memristor.histograms import (
    IOI_HISTOGRAM,
    LAGGED_ONSET_TRAIT,
    count_bin,
    get_bin_current,
    get_trait_current,
)
from oscmem.models.memristor.layers import NOVEL_MODE, RHYTHM_NETWORK
from oscmem.models.memristor.network import compute_currents, draw_from_stream, sample_column
from oscmem.models.memristor.outline import MAX_OUTLINE_BARS
from oscmem.models.memristor.phrase import ONSET
from oscmem.models.memristor.plastic import get_gate_current, get_source_row
from oscmem.physics import Record, kernel_subroutine, to_int64
from oscmem.storage.state import Array

_SYMBOL_COUNT = to_int64(len(IOI_ALPHABET))

# Heuristic currents.
_RHYTHM_GATE = 4.0  # Against an IOI that never followed the previous one in the seeds.
_DRIVE_CURRENTS = -1.2 * np.log(IOI_ALPHABET)  # Per unit of drive, by symbol.
_IOI_FIT_PENALTY = 0.2  # Per tick between an IOI and its symbol's nominal value.
_SHORT_CADENCE_PENALTY = 100.0
_CADENCE_PENALTY_PER_TICK = 0.01  # Prefers the shorter of the IOIs that are long enough.

# Heuristic weights for matching the outline's note counts.
_DENSITY_GAIN, _DENSITY_GAIN_PER_DRIVE = 0.8, 4.0  # The gain reaches 0 at a drive of 0.2 either way.
_DENSITY_NOTE_OFFSET = 1.3  # The note being chosen, and a bias towards fewer notes.
_MAX_DENSITY_ERROR = 4.0

# Heuristic response to the drive.
_SPLIT_PROBABILITY_PER_DRIVE = 1.3
_STRETCH_DRIVE = -0.02  # Notes are stretched below this drive,
_STRETCH_SCALE, _MIN_STRETCH_DIVISOR = 0.53, 0.04  # by scale / max(divisor, scale + drive),
_MAX_STRETCH_RATIO, _UNLIMITED_STRETCH_DRIVE = 2.2, -0.2  # and by more than this ratio only below this drive.
_MAX_TONIC_DISTANCE = 2  # Semitones from which a closed phrase may reach its cadence early.


@kernel_subroutine
def _fit_ioi(style: Record, position: int, symbol: int) -> int:
    """Return the IOI of `symbol` that ends where the seeds have onsets, for any swing ratio or tuplet."""
    best_ioi = nominal_ioi = IOI_ALPHABET[symbol]
    best_score = style["onset_currents"][(position + nominal_ioi) % TICKS_PER_BEAT]
    if best_score < -_IOI_FIT_PENALTY:
        for ioi in range(SYMBOL_BOUNDS[symbol], SYMBOL_BOUNDS[symbol + 1]):
            score = style["onset_currents"][(position + ioi) % TICKS_PER_BEAT]
            score -= _IOI_FIT_PENALTY * abs(ioi - nominal_ioi)
            if score > best_score:
                best_ioi, best_score = ioi, score
    return best_ioi


@kernel_subroutine
def _add_density_currents(
    currents: Array, progress: Record, target_count: int, position: int, bar_ticks: int, drive: float
) -> None:
    """Favour IOIs that leave the current bar with about `target_count` notes."""
    bar_start, played_count = position - position % bar_ticks, 0
    while (
        played_count < progress["note_count"]
        and progress["notes"][progress["note_count"] - 1 - played_count, ONSET] >= bar_start
    ):
        played_count += 1
    gain = max(0.0, _DENSITY_GAIN - _DENSITY_GAIN_PER_DRIVE * abs(drive)) * (target_count > 0)
    for symbol in range(_SYMBOL_COUNT):
        ticks_left = max(0, bar_start + bar_ticks - position - IOI_ALPHABET[symbol])
        remaining_count = ticks_left * target_count / bar_ticks
        error = played_count + _DENSITY_NOTE_OFFSET + remaining_count - target_count
        currents[symbol] -= gain * min(_MAX_DENSITY_ERROR, 2 * error * error / (1 + remaining_count))


@kernel_subroutine
def _add_style_currents(
    currents: Array,
    context: Record,
    plastic: Record,
    histograms: Record,
    style: Record,
    position: int,
    bar_ticks: int,
    min_ioi: int,
    drive: float,
) -> None:
    """Add the gate, histogram, metre and drive currents. `min_ioi` is 0 except for a cadence note."""
    row = get_source_row(context, RHYTHM_NETWORK, 0)
    one_bar_current = get_trait_current(histograms, LAGGED_ONSET_TRAIT)
    two_bar_current = get_trait_current(histograms, LAGGED_ONSET_TRAIT + 1)
    for symbol in range(_SYMBOL_COUNT):
        ioi = _fit_ioi(style, position, symbol)
        currents[symbol] += (
            get_gate_current(plastic, style, RHYTHM_NETWORK, row, symbol, _RHYTHM_GATE)
            + get_bin_current(histograms, IOI_HISTOGRAM, symbol)
            + one_bar_current * ends_on_lagged_onset(context, ioi, bar_ticks)
            + two_bar_current * ends_on_lagged_onset(context, ioi, 2 * bar_ticks)
            + drive * _DRIVE_CURRENTS[symbol]
            + style["onset_currents"][(position + ioi) % TICKS_PER_BEAT]
            + style["tie_current"] * (ioi > context["features"][TICKS_LEFT])
            - (_SHORT_CADENCE_PENALTY * (ioi < min_ioi) + _CADENCE_PENALTY_PER_TICK * ioi) * (min_ioi > 0)
        )


@kernel_subroutine
def _split_or_stretch(
    settings: Record, position: int, ioi: int, drive: float, draw: float
) -> tuple[int, int]:
    """Return the IOI after applying `drive`, and the remainder if it was split. `draw` is uniform on (0, 1).

    A positive drive may split the note in two. A negative one stretches it to a pulse or a bar line.
    """
    if draw < _SPLIT_PROBABILITY_PER_DRIVE * drive and ioi >= QUAVER_TICKS and ioi % SEMIQUAVER_TICKS == 0:
        first_ioi = ioi // 2 if ioi % 9 else ioi // 3 * 2  # A dotted note splits 2:1.
        return first_ioi, ioi - first_ioi
    if drive < _STRETCH_DRIVE:
        bar_ticks, pulse_ticks = settings["bar_ticks"], settings["pulse_ticks"]
        start = position % bar_ticks
        stretched = ioi * _STRETCH_SCALE / max(_MIN_STRETCH_DIVISOR, _STRETCH_SCALE + drive)
        end = int((start + stretched) / pulse_ticks + draw) * pulse_ticks
        end -= end % bar_ticks * (end > bar_ticks)
        if end - start <= _MAX_STRETCH_RATIO * ioi or drive < _UNLIMITED_STRETCH_DRIVE:
            ioi = max(ioi, end - start)
    return ioi, 0


@kernel_subroutine
def _fit_to_cadence(
    plan: Record, settings: Record, position: int, ioi: int, min_ioi: int, previous_pitch: int
) -> tuple[int, bool]:
    """Return the IOI of a note that reaches `cadence_tick`, and whether that note is the cadence.

    It is the cadence if it starts there, or starts earlier and is held through it. Otherwise it is shortened.
    """
    cadence_tick = plan["cadence_tick"]
    is_near_tonic = (previous_pitch - settings["tonic"] + _MAX_TONIC_DISTANCE) % 12 <= 2 * _MAX_TONIC_DISTANCE
    is_held_through = position + ioi >= cadence_tick + max(min_ioi, settings["pulse_ticks"])
    may_start_early = (position >= plan["earliest_cadence_tick"]) & (is_near_tonic | (not plan["is_closed"]))
    if (position >= cadence_tick) | (is_held_through & may_start_early):
        return min(ioi, plan["length_ticks"] - position), True
    return cadence_tick - position, False


@kernel_subroutine
def choose_ioi(
    state: Record, style: Record, slow: Array, volatile: Array, position: int, drive: float, max_ioi: int
) -> tuple[int, bool]:
    """Return an IOI of at most `max_ioi` for the note at `position`, and whether that note is the cadence."""
    context, settings, plan, progress = state["context"], state["settings"], state["plan"], state["progress"]
    plastic, histograms, stream = state["plastic"], state["histograms"], state["stream"]
    cadence_tick, bar_ticks = plan["cadence_tick"], settings["bar_ticks"]
    min_ioi = plan["cadence_ioi"] if plan["cadence_ioi"] else style["min_cadence_ioi"]
    min_ioi = min(min_ioi, plan["length_ticks"] - cadence_tick)
    is_due = (not progress["has_cadenced"]) & (position >= cadence_tick)
    ioi, remainder = progress["split_remainder"], 0
    if is_due & (plan["cadence_ioi"] > 0):
        ioi = min_ioi
    elif is_due or not ioi:
        currents, gains = state["readout"]["currents"][RHYTHM_NETWORK], state["layers"]["gains"][NOVEL_MODE]
        compute_currents(state["readout"], context, plastic, gains, slow, volatile, RHYTHM_NETWORK)
        if plan["outline_ticks"]:
            bar_index = min(MAX_OUTLINE_BARS - 1, (plan["chorus_tick"] + position) // bar_ticks)
            target_count = state["outline"]["bar_note_counts"][bar_index]
            _add_density_currents(currents, progress, target_count, position, bar_ticks, drive)
        _add_style_currents(
            currents, context, plastic, histograms, style, position, bar_ticks, min_ioi * is_due, drive
        )
        symbol = sample_column(currents, stream, 0, _SYMBOL_COUNT, 1.0)
        count_bin(histograms, IOI_HISTOGRAM, symbol)
        draw = draw_from_stream(stream)
        ioi, remainder = _split_or_stretch(
            settings, position, _fit_ioi(style, position, symbol), drive * (not is_due), draw
        )
    ioi = min(ioi, max_ioi)
    if progress["has_cadenced"] or position + ioi < cadence_tick:
        progress["split_remainder"] = remainder
        return ioi, False
    progress["split_remainder"] = 0
    return _fit_to_cadence(plan, settings, position, ioi, min_ioi, context["features"][PITCH])


@kernel_subroutine
def sample_duration(style: Record, stream: Record, ioi: int) -> int:
    """Return how many ticks of `ioi` sound. The remainder is a rest."""
    draw, symbol = draw_from_stream(stream), IOI_SYMBOLS[ioi]
    for shorter in range(symbol):
        if draw < style["duration_cdf"][symbol, shorter]:
            return IOI_ALPHABET[shorter]
    return ioi
