"""Generation: whole pieces against real tunes

The `solo` preset is seeded with the training set, three quarters of a corpus. It generates pieces in the
metre, mode and bar count of the test set, which is not used for seeding or for fitting gains. A classifier
(the better of a logistic regression and a random forest, cross-validated) then separates them from the real
tunes by 29 features of intervals, range, repetition, rhythm, cadence and self-similarity. An AUC of 0.5 is
chance, and the row for the seeds themselves shows what real tunes score.

A repeated pattern is five notes with the same intervals and lengths. Everything is measured again after
100,000 more notes. Drift is the mean total variation between each pitch's outgoing junctions at that point
and when freshly seeded. For the first ten minutes, the network starts afresh with a new random seed whenever
it has played that long.

POP909 has nine test songs, so its AUC mostly reflects how those differ from the seeds. It is therefore also
measured with each quarter of the corpus held out in turn. The gains were fitted on three of those quarters.
Repeating the real seeds in place of the generated pieces shows what a perfect imitation of them would score.
With 30 seeds, several pieces share a reference seed and fall into different folds, which lets the classifier
recognise them. A further row keeps each such group in one fold, as is done for related real tunes.
"""

import sys

import numpy as np

from benchmarks.corpora import CORPUS_DIRECTORIES, get_family_ids, partition_items, read_corpus, split_corpus
from benchmarks.generation_features import (
    encode_piece,
    generate_markov_piece,
    measure_auc,
    measure_longest_copies,
    measure_repeated_share,
    train_markov_chains,
)
from benchmarks.report import report_figure
from oscmem import Instrument
from oscmem.events import Beat, Note
from oscmem.music import Key, Melody
from oscmem.music.key import MODES

MIN_PIECE_COUNT, AGEING_NOTE_COUNT = 100, 100_000
EARLY_SECONDS = 600


def generate_piece(instrument, template):
    """Return a piece in the metre, mode and length of the melody `template`."""
    key = Key(MODES[template.key.mode], template.key.mode)
    instrument.send("metre", str(template.metre))
    instrument.send("key", str(key))
    events = instrument.piece(bars=encode_piece(template).bar_count)
    start_beat = next(event.beat for event in events if isinstance(event, Beat))
    notes = [(event.beat, event.length, event.pitch) for event in events if isinstance(event, Note)]
    onsets, lengths, pitches = map(np.array, zip(*notes, strict=True))
    return encode_piece(Melody(onsets - start_beat, lengths, pitches, key, template.metre))


def generate_early_pieces(seeds, templates):
    """Return a piece for each template, each begun within `EARLY_SECONDS` of a freshly seeded network."""
    instrument, pieces = Instrument("solo", seeds, random_seed=1, key="C"), []
    for template in templates:
        if instrument.time >= EARLY_SECONDS:
            instrument = Instrument("solo", seeds, random_seed=1 + len(pieces), key="C")
        pieces.append(generate_piece(instrument, template))
    return pieces


def report_held_out_quarters(name, melodies):
    family_ids, aucs = get_family_ids(melodies), []
    seed_aucs, grouped_aucs = [], []
    for quarter in range(4):
        seeds, test_set = partition_items(melodies, [family_id % 4 == quarter for family_id in family_ids])
        instrument = Instrument("solo", seeds, random_seed=1, key="C")
        generated, reference_seeds = [], []
        for template in repeat_templates(test_set):
            generated.append(generate_piece(instrument, template))
            reference_seeds.append(instrument.engine.conductor.phrase.seed_index)
        real, test_ids = [*map(encode_piece, test_set)], get_family_ids(test_set)
        aucs.append(measure_auc(real, generated, test_ids))
        grouped_aucs.append(measure_auc(real, generated, test_ids, reference_seeds))
        seed_aucs.append(measure_auc(real, [*map(encode_piece, repeat_templates(seeds))], test_ids))
    label = f"{name}, each quarter held out"
    report_figure(f"{label}: mean AUC", format_aucs(aucs), "at most 0.75", np.mean(aucs) <= 0.75)
    report_figure(f"{label}: pieces with one reference seed in one fold", format_aucs(grouped_aucs))
    report_figure(f"{label}: the seeds themselves, repeated to as many pieces", format_aucs(seed_aucs))


def format_aucs(aucs):
    return f"{np.mean(aucs):.2f} ({', '.join(f'{auc:.2f}' for auc in aucs)})"


def repeat_templates(melodies):
    return melodies * -(-MIN_PIECE_COUNT // len(melodies))


def report_copying(label, generated, real, seeds):
    ours, theirs = measure_longest_copies(generated, seeds), measure_longest_copies(real, seeds)
    figure = f"median {np.median(ours):g}, most {ours.max()}"
    target = f"real: median {np.median(theirs):g}, most {theirs.max()}"
    met = np.median(ours) <= np.median(theirs) and ours.max() <= theirs.max()
    report_figure(f"{label}: longest run of intervals shared with a seed", figure, target, met)


def report_similarity(label, generated, real, family_ids, seeds):
    auc = measure_auc(real, generated, family_ids)
    report_figure(f"{label}: AUC", f"{auc:.2f}", "at most 0.7", auc <= 0.7)
    low, high = np.percentile([*map(measure_repeated_share, real)], (25, 75))
    share, target = np.median([*map(measure_repeated_share, generated)]), f"real: {low:.1%} to {high:.1%}"
    report_figure(
        f"{label}: notes in repeated patterns, median", f"{share:.1%}", target, low <= share <= high
    )
    report_copying(label, generated, real, seeds)


def get_junction_shares(instrument):
    """Return the pitch network's non-empty rows, each normalised to sum to 1."""
    conductance = instrument.picture().conductance
    rows = conductance[conductance.any(axis=1)]
    return rows / rows.sum(axis=1, keepdims=True)


def benchmark_corpus(name, melodies, rng):
    training_set, test_set = split_corpus(melodies)
    seeds, real = [*map(encode_piece, training_set)], [*map(encode_piece, test_set)]
    templates = repeat_templates(test_set)
    chains, family_ids = train_markov_chains(seeds), get_family_ids(test_set)
    seed_sample = [seeds[index] for index in rng.permutation(len(seeds))[: len(templates)]]
    report_figure(f"{name}, the seeds themselves: AUC", f"{measure_auc(real, seed_sample, family_ids):.2f}")
    markov_pieces = [generate_markov_piece(chains, encode_piece(template), rng) for template in templates]
    markov_auc = measure_auc(real, markov_pieces, family_ids)
    report_figure(f"{name}, Markov chain: AUC", f"{markov_auc:.2f}", "above 0.9", markov_auc > 0.9)

    early_auc = measure_auc(real, generate_early_pieces(training_set, templates), family_ids)
    report_figure(f"{name}, first ten minutes: AUC", f"{early_auc:.2f}", "at most 0.7", early_auc <= 0.7)
    instrument = Instrument("solo", training_set, random_seed=1, key="C")
    seeded_shares = get_junction_shares(instrument)
    report_similarity(
        name, [generate_piece(instrument, template) for template in templates], real, family_ids, seeds
    )
    instrument.send("metre", "auto")
    instrument.send("key", "C")
    instrument.take(notes=AGEING_NOTE_COUNT)
    label = f"{name} after {AGEING_NOTE_COUNT:,} notes"
    drift = np.abs(get_junction_shares(instrument) - seeded_shares).sum(axis=1).mean() / 2
    report_figure(f"{label}: drift", f"{drift:.3f}", "above 0", drift > 0)
    instrument.piece(bars=24)
    report_similarity(
        label, [generate_piece(instrument, template) for template in templates], real, family_ids, seeds
    )

    ten_seeds = [training_set[index] for index in rng.choice(len(training_set), 10, replace=False)]
    instrument = Instrument("solo", ten_seeds, random_seed=1)
    generated = [generate_piece(instrument, template) for template in templates[:MIN_PIECE_COUNT]]
    report_copying(f"{name}, 10 seeds", generated, real, [*map(encode_piece, ten_seeds)])


def main(data_directory):
    rng = np.random.default_rng(0)
    for name, path in CORPUS_DIRECTORIES.items():
        melodies = read_corpus(data_directory, path)
        benchmark_corpus(name, melodies, rng)
        if name == "POP909":
            report_held_out_quarters(name, melodies)


if __name__ == "__main__":
    main(sys.argv[1])
