"""Histogram matching: feedback that gives each chorus the statistics of one seed, its reference seed.

A network that is charged by its own output amplifies its first choices until it loops, and one that weights
all seeds equally generates their average. So a chorus has target histograms of melodic motion, IOI and pitch,
and target rates of several binary traits. Each bin adds the current

    log_ratio + offset - gain * excess / (target + smoothing)

where `excess` is the bin's recent share minus its target, and `log_ratio` compares the reference seed with
the mean of the seeds. The last term is clipped, and starts afresh in each chorus.
`offset` integrates the error of the motions, IOIs and traits over many choruses, while plasticity is on. It
cancels the effect of the plastic charges on these statistics, so drift changes which notes follow which, and
not how smooth or how busy the line is.
"""

import numpy as np

from oscmem.models.memristor import grid
from oscmem.models.memristor.context import LAG_IOI, LAG_PITCH, PITCH, ends_on_lagged_onset
from oscmem.physics import Record, kernel_subroutine
from oscmem.storage.state import Array

MOTION_HISTOGRAM, IOI_HISTOGRAM, PITCH_HISTOGRAM, TRAIT_RATES = range(4)
BIN_COUNT = 128
HISTOGRAM_SHAPE = (4, BIN_COUNT)

# The bins of TRAIT_RATES. A note can have several traits.
LAGGED_PITCH_TRAIT = 0  # It has the pitch of one bar earlier; the next bin is for two bars.
LAGGED_ONSET_TRAIT = 2  # It ends where a note began one bar earlier; the next bin is for two bars.
FOUR_GRAM_TRAIT = 4  # It completes a sequence of four pitches that the piece already has.
TRIAD_TRAIT = 5  # It is in the tonic triad. Counted only for notes longer than the median.
IS_IN_TRIAD = np.isin(np.arange(12), (0, 3, 4, 7))
"""By semitones above the tonic, with both thirds."""

HISTOGRAMS = np.dtype(
    [
        ("targets", np.float32, HISTOGRAM_SHAPE),
        ("log_ratios", np.float32, HISTOGRAM_SHAPE),
        ("excesses", np.float32, HISTOGRAM_SHAPE),
        ("offsets", np.float32, HISTOGRAM_SHAPE),
        ("offset_rate", np.float64),  # From `get_offset_rate`.
        ("previous_motion", np.int64),  # The latest interval that was not a unison, in semitones.
    ],
    align=True,
)

# Heuristic weights. Those with several entries are indexed by histogram.
_WINDOW_NOTES = (48.0, 48.0, 64.0, 48.0)  # The time constant of the recent share.
_FEEDBACK_GAINS = (7.0, 7.0, 6.0, 5.0)
_FEEDBACK_SMOOTHINGS = (0.05, 0.05, 0.025, 0.05)
_MAX_BOOSTS = (1.0, 2.0, 1.5)  # Low, so that a deficit does not force an improbable note.
_MAX_FEEDBACK = 2.5  # Well below the gate, so that feedback does not enable an unobserved transition.
_OFFSET_NOTES, _MAX_OFFSET = 300.0, 1.5  # The time constant and the bound of the offsets.
_LOG_RATIO_GAINS = np.array([[0.4], [0.85], [0.65], [0.6]])
_LOG_RATIO_SMOOTHING = np.array([[0.005], [0.01], [0.002], [0.01]])
_REFERENCE_SEED_WEIGHT = 0.95  # In the targets; the remainder is the mean of the seeds.
_FOUR_GRAM_RATE_FACTOR = 0.72  # Below 1, because guide notes repeat 4-grams that are not counted.
_DEFAULT_TRIAD_RATE = 0.5  # For a seed with no note longer than its median.
# A chorus starts with a deficit of each trait, because an empty volatile memory produces too few repeats.
# It is this fraction of the target, plus the slope times the seeds' repetition rate.
_INITIAL_DEFICITS = np.array([-0.15, -0.05, -0.06, 0.02, 1.0])
_INITIAL_DEFICIT_SLOPES = np.array([0.1, 0.5, 0.05, 0.08, 0.0])

_SIZE_CLASSES = np.array([0, 1, 1, 2, 2, 3, 4, 4, 5])
"""By semitones: unison, second, third, fourth, fifth, larger."""
_MAX_SIZE = len(_SIZE_CLASSES) - 1
_MOTION_BIN_COUNT = 2 * (int(_SIZE_CLASSES[-1]) + 1)
_MAX_INTERVAL = 13
_UNISON_BIN = _MOTION_BIN_COUNT + _MAX_INTERVAL
"""`MOTION_HISTOGRAM` holds a second histogram after the motions: that of the signed interval."""


@kernel_subroutine
def classify_motion(interval: int, previous_motion: int) -> int:
    """Return the motion bin of `interval`: its size class, and whether it reverses `previous_motion`."""
    return 2 * _SIZE_CLASSES[min(abs(interval), _MAX_SIZE)] + (interval * previous_motion < 0)


@kernel_subroutine
def classify_interval(interval: int) -> int:
    return _UNISON_BIN + max(-_MAX_INTERVAL, min(_MAX_INTERVAL, interval))


def _compute_shares(melody_indices: Array, bins: Array, melody_count: int) -> Array:
    """Return one normalised histogram of `bins` for each melody."""
    flat_counts = np.bincount(melody_indices * BIN_COUNT + bins, minlength=melody_count * BIN_COUNT)
    counts = flat_counts.reshape(melody_count, -1)
    return counts / np.maximum(1, counts.sum(axis=1, keepdims=True))


def _compute_motion_shares(notes: Array, melody_indices: Array, melody_count: int) -> Array:
    """Apply `classify_motion` to all notes at once. A melody's first motion follows its last."""
    has_previous = notes[1:, grid.IS_FIRST] == 0
    intervals, melody_indices = np.diff(notes[:, grid.PITCH])[has_previous], melody_indices[1:][has_previous]
    motions = np.flatnonzero(intervals)
    owners = melody_indices[motions]
    is_first_motion = np.diff(owners, prepend=-1)
    previous = np.where(is_first_motion, owners.searchsorted(owners, "right"), np.arange(len(owners))) - 1
    bins = 2 * _SIZE_CLASSES[np.minimum(np.abs(intervals), _MAX_SIZE)]
    bins[motions] += intervals[motions] * intervals[motions[previous]] < 0
    interval_bins = _UNISON_BIN + intervals.clip(-_MAX_INTERVAL, _MAX_INTERVAL)
    motion_shares = _compute_shares(melody_indices, bins, melody_count)
    return motion_shares + _compute_shares(melody_indices, interval_bins, melody_count)


def _compute_lagged_rates(notes: Array, melody_indices: Array, melody_count: int) -> Array:
    """Return each melody's trait rates, with only the lagged traits filled in."""
    rates, pitches = np.zeros((melody_count, BIN_COUNT)), notes[:, grid.PITCH]
    onsets = notes[:, grid.ONSET] + (melody_indices << 32)  # Sorted across melodies, for a single search.
    first_onsets = onsets[notes[:, grid.IS_FIRST] > 0][melody_indices]
    for lag in range(2):
        lag_ticks = onsets - (lag + 1) * notes[:, grid.BAR_TICKS]
        sources = onsets.searchsorted(lag_ticks)
        totals = np.maximum(1, np.bincount(melody_indices, lag_ticks >= first_onsets))
        same_onset = onsets[sources] == lag_ticks
        same_pitch = same_onset & (pitches[sources] == pitches)
        rates[:, LAGGED_ONSET_TRAIT + lag] = np.bincount(melody_indices, same_onset) / totals
        rates[:, LAGGED_PITCH_TRAIT + lag] = np.bincount(melody_indices, same_pitch) / totals
    return rates


def learn_histograms(melodies: list[Array], four_gram_rates: Array) -> Array:
    """Return each encoded melody's targets and log ratios, with shape (melody count, 2, *HISTOGRAM_SHAPE)."""
    notes, count = np.concatenate(melodies), len(melodies)
    indices, iois, pitches = grid.get_melody_indices(notes), notes[:, grid.IOI], notes[:, grid.PITCH]
    shares = np.zeros((count, *HISTOGRAM_SHAPE), np.float32)
    shares[:, MOTION_HISTOGRAM] = _compute_motion_shares(notes, indices, count)
    shares[:, IOI_HISTOGRAM] = _compute_shares(indices, grid.IOI_SYMBOLS[iois], count)
    shares[:, PITCH_HISTOGRAM] = _compute_shares(indices, pitches, count)
    shares[:, TRAIT_RATES] = _compute_lagged_rates(notes, indices, count)
    shares[:, TRAIT_RATES, FOUR_GRAM_TRAIT] = _FOUR_GRAM_RATE_FACTOR * four_gram_rates
    is_long = iois > np.array([*map(grid.get_median_ioi, melodies)])[indices]
    triad = _compute_shares(
        indices[is_long], IS_IN_TRIAD[(pitches - notes[:, grid.TONIC])[is_long] % 12], count
    )
    shares[:, TRAIT_RATES, TRIAD_TRAIT] = np.where(triad.any(axis=1), triad[:, 1], _DEFAULT_TRIAD_RATE)
    mean = shares.mean(axis=0)
    targets = _REFERENCE_SEED_WEIGHT * shares + (1 - _REFERENCE_SEED_WEIGHT) * mean
    return np.stack([targets, compute_log_ratios(shares, mean, slice(None))], axis=1, dtype=np.float32)


def compute_log_ratios(shares: Array, mean_shares: Array, histogram: int | slice) -> Array:
    """Return the currents that turn the seeds' `mean_shares` of `histogram` into `shares`."""
    smoothing = _LOG_RATIO_SMOOTHING[histogram]
    return _LOG_RATIO_GAINS[histogram] * np.log((shares + smoothing) / (mean_shares + smoothing))


def reset_excesses(histograms: Record, repetition: float) -> None:
    """Start a chorus. `repetition` is the seeds' repetition rate, from 0 to 1."""
    excesses, deficits = histograms["excesses"], _INITIAL_DEFICITS + repetition * _INITIAL_DEFICIT_SLOPES
    excesses.fill(0)
    excesses[TRAIT_RATES, : len(deficits)] = -deficits * histograms["targets"][TRAIT_RATES, : len(deficits)]


def get_offset_rate(plasticity: float) -> float:
    """Return the rate per note at which the offsets adapt. It is highest from the default plasticity up."""
    return min(1.0, 2 * plasticity) / _OFFSET_NOTES


@kernel_subroutine
def _update_offset(histograms: Record, histogram: int, index: int, is_present: bool) -> None:
    target = histograms["targets"][histogram, index]
    if not target:  # A seed too short to have this statistic would wind the offset up to its bound.
        return
    error = (is_present - target) / (target * (1 - target) + _FEEDBACK_SMOOTHINGS[histogram])
    offset = histograms["offsets"][histogram, index] - histograms["offset_rate"] * error
    histograms["offsets"][histogram, index] = max(-_MAX_OFFSET, min(_MAX_OFFSET, offset))


@kernel_subroutine
def get_bin_current(histograms: Record, histogram: int, index: int) -> float:
    excess, target = histograms["excesses"][histogram, index], histograms["targets"][histogram, index]
    feedback = -_FEEDBACK_GAINS[histogram] * excess / (target + _FEEDBACK_SMOOTHINGS[histogram])
    bias = histograms["log_ratios"][histogram, index] + histograms["offsets"][histogram, index]
    return bias + max(-_MAX_FEEDBACK, min(_MAX_BOOSTS[histogram], feedback))


@kernel_subroutine
def count_bin(histograms: Record, histogram: int, index: int) -> None:
    """Update the excesses of `histogram` with one observation in bin `index`."""
    excesses, targets = histograms["excesses"][histogram], histograms["targets"][histogram]
    rate = np.float32(1 / _WINDOW_NOTES[histogram])
    for other in range(BIN_COUNT):
        excesses[other] -= rate * (excesses[other] + targets[other])
    excesses[index] += rate


@kernel_subroutine
def get_trait_current(histograms: Record, trait: int) -> float:
    excess, target = histograms["excesses"][TRAIT_RATES, trait], histograms["targets"][TRAIT_RATES, trait]
    feedback = (
        -_FEEDBACK_GAINS[TRAIT_RATES] * excess / (target * (1 - target) + _FEEDBACK_SMOOTHINGS[TRAIT_RATES])
    )
    bias = histograms["log_ratios"][TRAIT_RATES, trait] + histograms["offsets"][TRAIT_RATES, trait]
    return bias + max(-_MAX_FEEDBACK, min(_MAX_FEEDBACK, feedback))


@kernel_subroutine
def count_trait(histograms: Record, trait: int, is_present: bool) -> None:
    excess, target = histograms["excesses"][TRAIT_RATES, trait], histograms["targets"][TRAIT_RATES, trait]
    histograms["excesses"][TRAIT_RATES, trait] += (is_present - target - excess) / _WINDOW_NOTES[TRAIT_RATES]
    _update_offset(histograms, TRAIT_RATES, trait, is_present)


@kernel_subroutine
def update_ioi_offsets(histograms: Record, ioi: int) -> None:
    for symbol in range(len(grid.IOI_ALPHABET)):
        _update_offset(histograms, IOI_HISTOGRAM, symbol, symbol == grid.IOI_SYMBOLS[ioi])


@kernel_subroutine
def count_note(
    histograms: Record, context: Record, settings: Record, ioi: int, pitch: int, is_long: bool
) -> None:
    """Count a note's pitch, motion and traits. Guide notes count too, so new notes compensate."""
    features, bar_ticks = context["features"], settings["bar_ticks"]
    interval = pitch - features[PITCH]
    count_bin(histograms, PITCH_HISTOGRAM, pitch)
    if features[PITCH]:
        motion = classify_motion(interval, histograms["previous_motion"])
        count_bin(histograms, MOTION_HISTOGRAM, motion)
        interval_bin = classify_interval(interval)
        if histograms["targets"][MOTION_HISTOGRAM, interval_bin]:  # A version 1 snapshot has none.
            histograms["excesses"][MOTION_HISTOGRAM, interval_bin] += 1 / _WINDOW_NOTES[MOTION_HISTOGRAM]
        for index in range(_UNISON_BIN + _MAX_INTERVAL + 1):
            _update_offset(histograms, MOTION_HISTOGRAM, index, (index == motion) | (index == interval_bin))
    if interval:
        histograms["previous_motion"] = interval
    if is_long:
        count_trait(histograms, TRIAD_TRAIT, IS_IN_TRIAD[(pitch - settings["tonic"]) % 12])
    for lag in range(min(2, context["tick"] // bar_ticks)):
        same_pitch = (features[LAG_IOI + lag] > 0) & (features[LAG_PITCH + lag] == pitch)
        count_trait(histograms, LAGGED_PITCH_TRAIT + lag, same_pitch)
        count_trait(
            histograms, LAGGED_ONSET_TRAIT + lag, ends_on_lagged_onset(context, ioi, bar_ticks << lag)
        )
