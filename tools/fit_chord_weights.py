"""Fit the chord classifier and rewrite its weights: `python -m tools.fit_chord_weights DATA_DIRECTORY`.

It uses two thirds of the POP909-CL songs, the even lead sheets with generated accompaniments, and generated
progressions. The `chords` benchmark evaluates the other songs and lead sheets. It takes about five minutes.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.chord_corpus import get_beat_phase, list_songs, read_labelled_song, sample_chords
from benchmarks.labelled_corpora import read_index
from oscmem.analysis.harmony.chord_classifier import (
    RECOGNISED_QUALITIES,
    WEIGHTS_PATH,
    ChordClassifier,
    get_vocabulary_index,
    rotate_weights,
)
from oscmem.analysis.harmony.keyboard_state import KeyboardState
from oscmem.analysis.harmony.pulse_features import PulseGrid, StepRoll, compute_pulse_features
from oscmem.files import read_seeds
from oscmem.music import Metre
from oscmem.music.score import NoteArray
from tools import accompaniment_textures as textures

HIDDEN_UNITS = 64
EPOCHS, BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 12, 128, 5e-3, 0.08
GENERATED_PIECES, VARIANT_COUNT = 800, 5
LIVE_EXAMPLE_FRACTION = 0.6


def vary_notes(rows, rng):
    """Return the notes with other lengths, without a few of them, and with a few in another octave."""
    onsets, ends, pitches = rows[rng.random(len(rows)) > rng.uniform(0, 0.15)].T
    lengths = (ends - onsets) * rng.uniform(0.7, 1.5) * rng.uniform(0.7, 1.3, len(onsets))
    octaves = (pitches > 62) * rng.choice([-1, 0, 1], len(onsets), p=[0.05, 0.9, 0.05])
    return np.column_stack([onsets, onsets + lengths, pitches + 12 * octaves])


def generate_pieces(data_directory, rng):
    """Yield rows of (onset, end, pitch), the chord spans, and the classifiers that learn from them."""
    for path in list_songs(data_directory, is_held_out=False):
        score, spans = read_labelled_song(path)
        notes, phase = score.parts[0].notes, get_beat_phase(spans)
        shift = 1 - phase
        rows = np.column_stack([notes.onsets + shift, notes.ends + shift, notes.pitches])
        spans = [(onset + shift, chord) for onset, chord in spans]
        yield rows, spans, ("score", "live")
        for _ in range(VARIANT_COUNT):
            yield vary_notes(rows, rng), spans, ("score",)
    for row in read_index(data_directory / "leadsheets")[::2]:
        melody = read_seeds([row["path"]])[0]
        spans = [span for span in melody.chords if span.chord]
        line = list(zip(melody.onsets, melody.onsets + melody.durations, melody.pitches, strict=True))
        if spans:
            texture = rng.choice(textures.TEXTURES)
            yield (
                np.array(line + textures.accompany_chords(spans, line[-1][1], texture, rng)),
                spans,
                ("score", "live"),
            )
            yield np.array(line), spans, ("live",)
    for index in range(GENERATED_PIECES):
        is_rock = index % 2 == 0
        spans, end_beat = textures.draw_progression(rng, is_rock)
        texture = textures.play_riff if is_rock and index % 10 else rng.choice(textures.TEXTURES)
        rows = textures.accompany_chords(spans, end_beat, texture, rng)
        for _ in range(rng.choice([0, 0, 1, 2])):
            rows += textures.improvise_line(spans, end_beat, rng)
        yield np.array(rows), spans, ("score", "live")


def extract_score_examples(rows, spans):
    notes = NoteArray.from_times(rows[:, 0], rows[:, 1], rows[:, 2].astype(int), np.full(len(rows), 80))
    grid = PulseGrid.from_bars(np.empty(0), Metre(), notes.ends.max())
    features = compute_pulse_features(StepRoll.from_notes(notes, grid))
    return zip(features, sample_chords(spans, grid.onsets[:-1] + 0.5), strict=True)


def extract_live_examples(rows, spans, rng):
    """Yield the features after the last note of each onset, at a tempo that the band misjudges a little."""
    scale, keyboard = rng.uniform(0.75, 1.35), KeyboardState()
    events = [(onset, 1, int(pitch)) for onset, _, pitch in rows.tolist()]
    events = sorted(events + [(max(end - 0.01, onset + 0.02), 0, int(pitch)) for onset, end, pitch in rows])
    onsets = np.unique(rows[:, 0])
    onsets = onsets[
        (np.diff(onsets, append=np.inf) > 0.1) & (rng.random(len(onsets)) < LIVE_EXAMPLE_FRACTION)
    ]
    index = 0
    for onset, chord in zip(onsets.tolist(), sample_chords(spans, onsets + 0.15), strict=True):
        while index < len(events) and events[index][0] <= onset:
            beat, is_press, pitch = events[index]
            (keyboard.press_key if is_press else keyboard.release_key)(beat * scale, pitch)
            index += 1
        yield keyboard.compute_features(onset * scale), chord


def compute_softmax_error(logits, targets):
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    probabilities[np.arange(len(targets)), targets] -= 1
    return probabilities / len(targets)


def compute_gradients(parameters, features, targets):
    """Return the gradient of the cross-entropies of the chord and the bass, for each of `parameters`."""
    classifier = ChordClassifier(rotate_weights(parameters[0]), *parameters[1:])
    hidden = classifier.compute_hidden(features)
    errors = map(compute_softmax_error, classifier.compute_logits(hidden), targets.T, strict=True)
    output_error = np.hstack([error.reshape(len(hidden), -1) for error in errors])
    hidden_error = output_error @ classifier.output_weights.T * (hidden > 0)
    by_root = features.reshape(len(features), -1).T @ hidden_error.reshape(len(features), -1)
    by_root = by_root.reshape(-1, 12, 12, HIDDEN_UNITS)
    input_gradient = sum(np.roll(by_root[:, :, root], -root, axis=1) for root in range(12))
    return input_gradient, hidden_error.sum(axis=0), hidden.T @ output_error, output_error.sum(axis=0)


def fit_classifier(examples, rng):
    """Return the parameters in the order of `ChordClassifier`, fitted with AdamW and a cosine schedule."""
    features = np.array([rows for rows, chord in examples if chord])
    targets = np.array(
        [(get_vocabulary_index(chord), chord.bass_pitch_class) for _, chord in examples if chord]
    )
    output_count = len(RECOGNISED_QUALITIES) + 1
    shapes = (*features.shape[1:], HIDDEN_UNITS), HIDDEN_UNITS, (HIDDEN_UNITS, output_count), output_count
    parameters = [rng.normal(0, 0.08, shape).astype(np.float32) for shape in shapes]
    means, variances = ([np.zeros_like(array) for array in parameters] for _ in range(2))
    order = np.concatenate([rng.permutation(len(features)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH_SIZE)
    for step, batch in enumerate(batches, 1):
        rate = float(LEARNING_RATE * (1 + np.cos(np.pi * step / len(batches))) / 2)
        gradients = compute_gradients(parameters, features[batch], targets[batch])
        for array, gradient, mean, variance in zip(parameters, gradients, means, variances, strict=True):
            mean += 0.1 * (gradient - mean)
            variance += 0.01 * (gradient**2 - variance)
            array -= rate * (mean / (np.sqrt(variance / (1 - 0.99**step)) + 1e-8) + WEIGHT_DECAY * array)
    return parameters


def fit_weights(data_directory):
    rng = np.random.default_rng(0)
    examples = {"score": [], "live": []}
    for rows, spans, names in generate_pieces(data_directory, rng):
        if "live" in names:
            examples["live"] += extract_live_examples(rows, spans, rng)
        if "score" in names:
            examples["score"] += extract_score_examples(rows, spans)
    return {
        f"{name}_{field}": array.astype(np.float16)
        for name in examples
        for field, array in zip(ChordClassifier._fields, fit_classifier(examples[name], rng), strict=True)
    }


if __name__ == "__main__":
    np.savez_compressed(WEIGHTS_PATH, **fit_weights(Path(sys.argv[1])))
