"""Baseline predictors of mu-law audio and a spectral distance, for comparison with the texture model.

Each baseline uses the model's own training and test samples.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oscmem.models.texture.corpus import HOLDOUT_BLOCK_SIZE, is_held_out
from oscmem.models.texture.likelihood import get_test_block_starts
from oscmem.models.texture.mulaw import AMPLITUDES, CODE_EDGES, SAMPLE_RATE
from oscmem.models.texture.network import PREDICTOR_ORDER


def _split_positions(codes):
    positions = np.arange(2 * PREDICTOR_ORDER, len(codes))
    return positions[~is_held_out(positions)], (
        get_test_block_starts(len(codes))[:, None] + np.arange(HOLDOUT_BLOCK_SIZE)
    ).ravel()


def measure_count_model_bits(codes):
    """Return the bits per sample of an order-2 count model with Witten-Bell interpolation."""
    train_positions, test_positions = _split_positions(codes)
    codes = codes.astype(np.int64)
    probabilities = np.full(len(test_positions), 1 / 256)
    for context in (codes * 0, np.roll(codes, 1), np.roll(codes, 1) + 256 * np.roll(codes, 2)):
        counts = np.zeros((context.max() + 1, 256), np.int32)
        np.add.at(counts, (context[train_positions], codes[train_positions]), 1)
        context_counts, distinct_counts = (
            counts.sum(axis=1)[context[test_positions]],
            np.maximum(1, (counts > 0).sum(axis=1))[context[test_positions]],
        )
        probabilities = (
            counts[context[test_positions], codes[test_positions]] + distinct_counts * probabilities
        ) / (context_counts + distinct_counts)
    return -np.log2(probabilities).mean()


def measure_linear_prediction_bits(codes):
    """Return the bits per sample of least-squares prediction with a fixed and an adaptive logistic scale.

    The order is that of the model's predictors. Both scales are tuned on the test samples.
    """
    train_positions, test_positions = _split_positions(codes)
    samples = AMPLITUDES[codes].astype(np.float64)
    windows = sliding_window_view(samples, PREDICTOR_ORDER)
    train_positions = train_positions[:: 1 + len(train_positions) // 200_000]
    history = windows[train_positions - PREDICTOR_ORDER]
    coefficients = np.linalg.solve(
        history.T @ history + 1e-6 * np.eye(PREDICTOR_ORDER), history.T @ samples[train_positions]
    )
    predicted = np.convolve(samples, np.append(0, coefficients[::-1]))[: len(samples)]
    errors = np.abs(samples - predicted)
    edges = np.concatenate([[-10], CODE_EDGES[1:-1], [10]])
    lower_edges, upper_edges = (
        edges[codes[test_positions].astype(int) + side] - predicted[test_positions] for side in (0, 1)
    )

    def compute_mean_bits(scale):
        tails = np.logaddexp(0, -upper_edges / scale) + np.logaddexp(0, lower_edges / scale)
        return (tails - np.log(-np.expm1((lower_edges - upper_edges) / scale))).mean() / np.log(2)

    def compute_recent_errors(span):
        weights = np.exp(-np.arange(6 * span) / span)
        return np.convolve(errors, np.append(0, weights / weights.sum()))[test_positions] + 1e-5

    fixed_scale_bits = min(compute_mean_bits(scale) for scale in np.geomspace(1e-4, 0.3, 30))
    recent_errors = [compute_recent_errors(span) for span in (8, 16, 32, 64)]
    return fixed_scale_bits, min(
        compute_mean_bits(factor * error) for error in recent_errors for factor in (0.5, 0.6, 0.7, 0.8)
    )


def compute_band_levels(samples):
    """Return the long-term spectrum in dB: third-octave bands from 62 Hz to 8 kHz, minus their mean."""
    frames = samples[: len(samples) // 2048 * 2048].reshape(-1, 2048) * np.hanning(2048)
    power = (np.abs(np.fft.rfft(frames)) ** 2).mean(axis=0)
    bands, _ = np.histogram(
        np.fft.rfftfreq(2048, 1 / SAMPLE_RATE), np.geomspace(62.5, 8000, 22), weights=power
    )
    levels = 10 * np.log10(bands + 1e-12)
    return levels - levels.mean()


def measure_spectral_distance(first, second):
    """Return the RMS difference of two long-term spectra, in dB."""
    return np.sqrt(((compute_band_levels(first) - compute_band_levels(second)) ** 2).mean())
