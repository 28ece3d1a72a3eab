"""Functions that run the circuit model without the engine, and statistics of its output."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from oscmem.controls import get_default_controls
from oscmem.files import read_seeds
from oscmem.models import StepContext
from oscmem.models.circuit import CircuitModel
from oscmem.models.transitions import transpose_to_white_keys

JAZZ = read_seeds(["jazz"])
JAZZ_TRANSITIONS = {
    pair for melody in JAZZ for pair in pairwise((transpose_to_white_keys(melody) % 12).tolist())
}


def make_circuit(melodies=JAZZ, morph_melodies=None, random_seed=1):
    morph_learned = morph_melodies and CircuitModel.learn_melodies(morph_melodies)
    return CircuitModel(CircuitModel.learn_melodies(melodies), morph_learned, random_seed)


def make_context(low=60, high=83, voltage=0.5, tempo=120.0, voice_index=0, **controls):
    controls = get_default_controls() | controls | {"voltage": voltage}
    return StepContext(voice_index, low=low, high=high, tempo=tempo, controls=controls)


def take_onsets(circuit, context, count):
    """Return (beat, step) for the next `count` steps with notes, stopping after `4 * count` beats."""
    onsets, end_beat = [], context.beat + 4 * count
    while len(onsets) < count and context.beat < end_beat:
        step = circuit.generate_step(context)
        if step.notes:
            onsets.append((context.beat, step))
        context.beat += step.wait_beats
    return onsets


def get_first_pitches(onsets):
    return [step.pitches[0] for _, step in onsets]


def take_pitches(circuit, context, count):
    return get_first_pitches(take_onsets(circuit, context, count))


def measure_seeded_fraction(pitches):
    """Return the fraction of pitch-class transitions that occur in the jazz style."""
    return np.mean([(source % 12, target % 12) in JAZZ_TRANSITIONS for source, target in pairwise(pitches)])


def find_shortest_loop(pitches, min_length=64, max_period=32):
    """Return the shortest period with which `min_length` consecutive pitches repeat, or None."""
    pitches = np.asarray(pitches)
    for period in range(1, max_period + 1):
        mismatches = np.flatnonzero(np.r_[True, pitches[period:] != pitches[:-period], True])
        if np.diff(mismatches).max() - 1 + period >= min_length:
            return period
    return None


def measure_second_order_bits(pitches):
    """Return H(c | b) - H(c | a, b) over triples (a, b, c), corrected for the estimator's bias."""
    surrogate = _sample_first_order_surrogate(pitches, np.random.default_rng(1))
    return _estimate_conditional_information(pitches) - _estimate_conditional_information(surrogate)


def _estimate_conditional_information(pitches):
    def estimate_entropy(*offsets):
        counts = Counter(
            zip(*(pitches[offset : len(pitches) - 2 + offset] for offset in offsets), strict=True)
        )
        probabilities = np.array(list(counts.values())) / (len(pitches) - 2)
        return -(probabilities * np.log2(probabilities)).sum()

    return estimate_entropy(1, 2) - estimate_entropy(1) - estimate_entropy(0, 1, 2) + estimate_entropy(0, 1)


def _sample_first_order_surrogate(pitches, rng):
    """Return a Markov chain sample with the length and the transition frequencies of `pitches`."""
    successors = defaultdict(list)
    for source, target in pairwise(pitches + pitches[:1]):
        successors[source].append(target)
    surrogate = pitches[:1]
    for variate in rng.random(len(pitches) - 1):
        candidates = successors[surrogate[-1]]
        surrogate.append(candidates[int(variate * len(candidates))])
    return surrogate
