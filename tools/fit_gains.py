"""Fit the memristor model's layer gains, and write them to `gains.zip` in its package.

    python -m tools.fit_gains DATA_DIRECTORY

It reads only the training sets of the chorales, Nottingham and POP909, and three files of the Essen folk
songs that come with music21. Each melody is predicted from many other melodies, and from 1, 3 or 12, so that
one table serves any number of seeds. The loss is the cross-entropy, which is convex in the gains. The
optimiser is AdaGrad, averaged over its last passes.
"""

import sys
from importlib.resources import files
from typing import NamedTuple

import numba
import numpy as np

from benchmarks.corpora import CORPUS_DIRECTORIES, get_family_ids, partition_items, read_corpus, split_corpus
from oscmem.models.memristor import grid, layers, learning
from oscmem.models.memristor.context import append_note
from oscmem.models.memristor.crossbar import JUNCTION
from oscmem.models.memristor.layers import COLUMN_COUNT, LAYER_BOUNDS, VOLATILE_MEMORY
from oscmem.models.memristor.network import begin_encoded_note, charge_layers, compute_currents, read_layer
from oscmem.models.memristor.state import VOICE_STATE
from oscmem.models.memristor.voice_network import get_repetition
from oscmem.storage.archive import write_tree

ESSEN_FILES = ("erk10.abc", "han1.abc", "kinder0.abc")
FOLD_COUNT, NOTES_PER_FOLD, SMALL_SEED_COUNTS = 5, 5000, (1, 3, 3, 12)
PASS_COUNT, LEARNING_RATES, INITIAL_ACCUMULATOR = 4, (0.1, 0.3, 0.12), 2.0
MODE_COUNT = 2
SLOPE_SCALE = 0.6
"""Scales the repetition regressor during the fit, which lowers the slopes' learning rate."""
MAX_READINGS_PER_NOTE = 600
READING = np.dtype(
    [("layer", np.uint8), ("confidence", np.uint8), ("column", np.uint8), ("share", np.float32)]
)
"""One charged junction in a row that a decision reads."""


class GainTrainingSet(NamedTuple):
    """All arrays but `readings` are indexed by decision: a pitch at even indices, and an IOI at odd ones."""

    readings: np.ndarray
    reading_bounds: np.ndarray
    base_currents: np.ndarray
    """The currents that do not depend on the gains."""
    observed_columns: np.ndarray
    modes: np.ndarray
    repetitions: np.ndarray


@numba.njit
def _collect_readings(states, slow, volatile, notes, readings, reading_ends, base_currents):
    """Fill the last three arrays for encoded `notes`. The gains in `states` are zero."""
    context, readout, count = states[0]["context"], states[0]["readout"], 0
    plastic, gains = states[0]["plastic"], states[0]["layers"]["gains"][0]
    for index in range(len(notes)):
        note = notes[index]
        if note[grid.IS_FIRST]:
            volatile.view(np.uint64)[:] = 0
        begin_encoded_note(context, note)
        for network in range(2):
            compute_currents(readout, context, plastic, gains, slow, volatile, network)
            for column in range(COLUMN_COUNT):
                base_currents[index, network, column] = readout["currents"][network, column]
            for memory in range(2):
                for layer in range(LAYER_BOUNDS[network, memory], LAYER_BOUNDS[network, memory + 1]):
                    junction_count, confidence = read_layer(
                        readout, context, volatile if memory else slow, layer, memory
                    )
                    for junction in range(junction_count):
                        reading = readings[count]
                        reading["layer"], reading["confidence"] = layer, confidence
                        reading["column"] = readout["columns"][junction]
                        reading["share"] = readout["shares"][junction]
                        count += reading["column"] < (len(grid.IOI_ALPHABET) if network else COLUMN_COUNT)
            reading_ends[index, network] = count
        charge_layers(context, volatile, VOLATILE_MEMORY, np.int64(note[grid.PITCH]), 0)
        append_note(context, np.int64(note[grid.IOI]), np.int64(note[grid.PITCH]))


@numba.njit(fastmath=True)
def _run_adagrad_pass(gains, accumulators, is_layer_used, data, order):
    """Update `gains` with each decision of `data` in `order`, and return the bits of each decision.

    The first axis of `gains` has an intercept for each mode, then each mode's slope with the repetition rate.
    """
    bits, gradient = np.zeros(len(order)), np.zeros(3)
    for index in order:
        currents = data.base_currents[index, : len(grid.IOI_ALPHABET) if index % 2 else COLUMN_COUNT].copy()
        readings = data.readings[data.reading_bounds[index] : data.reading_bounds[index + 1]]
        mode, observed = data.modes[index], data.observed_columns[index]
        regressors = ((mode, 1.0), (MODE_COUNT + mode, SLOPE_SCALE * data.repetitions[index]))
        for reading in readings:
            share = reading["share"]
            for term, regressor in regressors:
                a, b, c = gains[term, reading["layer"], reading["confidence"]]
                currents[reading["column"]] += regressor * (a + b * np.sqrt(np.sqrt(share)) + c * share)
        errors = np.exp(currents - currents.max())
        errors /= errors.sum()
        bits[index] = -np.log2(errors[observed] + 1e-12)
        errors[observed] -= 1
        for position, reading in enumerate(readings):
            error, layer = errors[reading["column"]], reading["layer"]
            gradient[0] += error
            gradient[1] += error * np.sqrt(np.sqrt(reading["share"]))
            gradient[2] += error * reading["share"]
            if position + 1 == len(readings) or readings[position + 1]["layer"] != layer:
                for term, regressor in regressors:
                    for coefficient in range(3):
                        key = (term, layer, reading["confidence"], coefficient)
                        slope = regressor * gradient[coefficient]
                        accumulators[key] += slope**2
                        gains[key] -= (
                            LEARNING_RATES[coefficient]
                            * is_layer_used[layer]
                            * slope
                            / np.sqrt(accumulators[key])
                        )
                gradient[:] = 0
    return bits


def generate_tasks(melodies, rng):
    """Yield (seeds, melodies to predict). One extra fold ignores families, so some seeds are near copies."""
    melodies = [melodies[index] for index in rng.permutation(len(melodies))]
    family_folds = np.array([family_id // 4 % FOLD_COUNT for family_id in get_family_ids(melodies)])
    masks = [family_folds == fold for fold in range(FOLD_COUNT)] + [
        np.arange(len(melodies)) % FOLD_COUNT == 0
    ]
    for is_held_out in masks:
        seeds, targets = partition_items(melodies, is_held_out)
        targets = targets[: 1 + np.searchsorted(np.cumsum([*map(len, targets)]), NOTES_PER_FOLD)]
        yield seeds, targets
        for offset, seed_count in enumerate(SMALL_SEED_COUNTS):
            if subset := targets[offset::6]:
                yield [seeds[index] for index in rng.choice(len(seeds), seed_count, False)], subset


def build_training_set(tasks):
    batches, reading_count = [], 0
    for seeds, targets in tasks:
        style, notes = learning.learn_style(seeds), grid.encode_melodies(*targets)
        notes[:, grid.IS_REPEAT] = learning.find_repeat_endings(notes)
        readings, ends = (
            np.zeros(len(notes) * MAX_READINGS_PER_NOTE, READING),
            np.zeros((len(notes), 2), np.int64),
        )
        currents, volatile = np.zeros((len(notes), 2, COLUMN_COUNT), np.float32), np.zeros(1 << 16, JUNCTION)
        _collect_readings(
            np.zeros(1, VOICE_STATE), style["slow_junctions"], volatile, notes, readings, ends, currents
        )
        batches.append(
            GainTrainingSet(
                readings[: ends[-1, -1]].copy(),
                ends.ravel() + reading_count,
                currents.reshape(-1, COLUMN_COUNT),
                np.stack([notes[:, grid.PITCH], grid.IOI_SYMBOLS[notes[:, grid.IOI]]], axis=1).ravel(),
                learning.find_repeated_notes(notes).astype(np.int64).repeat(2),
                np.full(2 * len(notes), layers.normalise_repetition(get_repetition(style))),
            )
        )
        reading_count += ends[-1, -1]
    data = GainTrainingSet(*map(np.concatenate, zip(*batches, strict=True)))
    return data._replace(reading_bounds=np.append(0, data.reading_bounds))


def fit_gains(data, max_order, rng):
    """Return the intercepts and the slopes, each of `GAIN_SHAPE`, using the layers up to `max_order`."""
    is_volatile = np.zeros(len(layers.LAYERS), bool)
    for _, start, stop in LAYER_BOUNDS:
        is_volatile[start:stop] = True
    is_layer_used = (max_order >= layers.LAYER_ORDERS) & ~(is_volatile & (max_order == 1))
    gains = np.zeros((2 * MODE_COUNT, *layers.GAIN_SHAPE[1:]))
    accumulators, iterates = np.full_like(gains, INITIAL_ACCUMULATOR), []
    for _ in range(PASS_COUNT if np.isinf(max_order) else 1):
        bits = _run_adagrad_pass(gains, accumulators, is_layer_used, data, rng.permutation(len(data.modes)))
        iterates.append(gains.copy())
    print(f"order {max_order}: {bits[::2].mean():.4f} pitch, {bits[1::2].mean():.4f} rhythm", file=sys.stderr)
    gains = np.mean(iterates[len(iterates) // 2 :], axis=0)
    return gains[:MODE_COUNT], SLOPE_SCALE * gains[MODE_COUNT:]


def main(data_directory):
    rng = np.random.default_rng(0)
    corpora = [split_corpus(read_corpus(data_directory, path))[0] for path in CORPUS_DIRECTORIES.values()]
    corpora.append(corpora[0])  # The chorales have few notes, so they count twice.
    essen_directory = files("music21") / "corpus/essenFolksong"
    corpora.append([melody for name in ESSEN_FILES for melody in read_corpus(essen_directory, name)])
    data = build_training_set(task for melodies in corpora for task in generate_tasks(melodies, rng))
    gains = np.array([fit_gains(data, max_order, rng) for max_order in layers.FITTED_ORDERS], np.float32)
    write_tree(layers.GAINS_PATH, {"gains": gains}, *layers.GAINS_FORMAT)


if __name__ == "__main__":
    main(sys.argv[1])
