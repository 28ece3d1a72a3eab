"""The blues LSTM

- Each experiment is trained by the command, timed from its launch, and then run for 100 choruses with its
  chord units thresholded and fed back.
- The first-order chain draws each half bar's chord given the previous one.
- Chord fit is the fraction of quavers whose pitch is a chord note, over 200 choruses of the bundled weights
  at the default voltage. The baseline is a random walk on the better of the two pentatonic scales.
- Pitch bits per note are measured on 64 training choruses with 64 others as seeds, so every model has seen
  all their bars. With DATA_DIRECTORY they are also measured on held-out chorales in 4/4, after training on
  the rest.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.corpora import read_corpus, split_corpus
from benchmarks.report import report_figure
from oscmem.models import load_model_class
from oscmem.models.lstm import BUNDLED_MODEL_PATH, LstmModel, blues, generate_melodies, load_learned_arrays
from oscmem.models.lstm.layout import infer_layout
from oscmem.models.lstm.trained import TrainedLstm
from oscmem.models.lstm.training import train_lstm
from oscmem.music import Melody
from tests.models.lstm import metrics
from tests.support import run_oscmem


def report_experiment(number):
    with tempfile.TemporaryDirectory() as directory:
        path, start_time = Path(directory, "blues.lstm"), time.perf_counter()
        run_oscmem("train", "lstm", "--experiment", number, "-o", path, check=True)
        seconds = time.perf_counter() - start_time
        error_count = blues.count_chord_errors(TrainedLstm.read_file(path), 100)
    report_figure(f"Experiment {number}: training time", f"{seconds:.0f} s", "60 s", seconds < 60)
    report_figure(f"Experiment {number}: wrong chords in 100 choruses", error_count, "0", error_count == 0)


def report_bundled_model(rng):
    model = TrainedLstm.read_file(BUNDLED_MODEL_PATH)
    error_count = blues.count_chord_errors(model, 1000)
    report_figure("Bundled weights: wrong chords in 1,000 choruses", error_count, "0", error_count == 0)
    report_figure(
        "First-order chain: correct choruses in 100", metrics.count_correct_markov_choruses(100, rng)
    )
    choruses = metrics.encode_choruses(generate_melodies(model.to_learned_arrays(), 200))
    fit, baseline_fit = metrics.measure_chord_fit(choruses), metrics.measure_random_walk_fit(200, rng)
    report_figure(
        "Chord fit", f"{fit:.0%}", f"above a pentatonic walk's {baseline_fit:.0%}", fit > baseline_fit
    )
    report_figure(
        "Chord fit of the training set", f"{metrics.measure_chord_fit(blues.enumerate_choruses()):.0%}"
    )
    copied_bars = metrics.find_copied_bars(choruses)
    copy_count = copied_bars.all(axis=1).sum()
    report_figure("Choruses in 200 that are training choruses", copy_count, "0", copy_count == 0)
    report_figure("Bars that are training segments", f"{copied_bars.mean():.0%}")


def report_pitch_bits(corpus_name, lstm_arrays, seeds, test_melodies):
    models = {"lstm": LstmModel(lstm_arrays, None, 1)}
    for name in ("gale", "memristor"):
        model_class = load_model_class(name)
        models[name] = model_class(model_class.learn_melodies(seeds), None, 1)
    for name, model in models.items():
        bits = np.concatenate([model.compute_surprise(melody)[0] for melody in test_melodies])
        report_figure(f"Pitch bits per note, {corpus_name}: {name}", f"{bits.mean():.2f}")


def decode_chorus(units):
    starts = np.flatnonzero(np.r_[True, np.diff(units) != 0])
    return Melody(starts / 2, np.diff(np.r_[starts, len(units)]) / 2, units[starts] + blues.LAYOUT.low)


def main():
    rng = np.random.default_rng(1)
    report_experiment(1)
    report_experiment(2)
    report_bundled_model(rng)
    choruses = [decode_chorus(units) for units in rng.permutation(blues.enumerate_choruses())[:128]]
    report_pitch_bits("blues choruses", load_learned_arrays(BUNDLED_MODEL_PATH), choruses[:64], choruses[64:])
    if len(sys.argv) > 1:
        chorales = [melody for melody in read_corpus(sys.argv[1], "chorales") if melody.metre.bar_beats == 4]
        seeds, test_melodies = split_corpus(chorales)
        layout, seeds = infer_layout(seeds, lambda _: None)
        model = train_lstm(layout, [layout.slice_melody(melody) for melody in seeds])
        report_pitch_bits(f"chorales ({len(seeds)} seeds)", model.to_learned_arrays(), seeds, test_melodies)


if __name__ == "__main__":
    main()
