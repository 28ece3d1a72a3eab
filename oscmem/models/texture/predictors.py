"""The mixture's linear predictors, each fitted to the frames that it predicts best (k-means over filters)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oscmem.models.texture.corpus import FRAME_SIZE, is_held_out
from oscmem.models.texture.mulaw import AMPLITUDES
from oscmem.models.texture.network import COMPONENT_COUNT, PREDICTOR_ORDER, WINDOW_SIZE
from oscmem.storage.state import Array

MAX_FRAMES = 1500
ITERATION_COUNT = 12
MAX_POLE_RADIUS = 0.9995


def fit_predictors(codes: Array) -> tuple[Array, Array]:
    """Return the coefficients and each predictor's amplitude-weighted fraction of the training frames.

    The coefficients have shape (PREDICTOR_ORDER, COMPONENT_COUNT), oldest sample first.
    """
    starts = np.arange(FRAME_SIZE, len(codes) - FRAME_SIZE + 1, FRAME_SIZE)
    starts = starts[~is_held_out(starts)][:: 1 + len(starts) // MAX_FRAMES]
    covariances = np.array(
        [_compute_covariance(codes[start - PREDICTOR_ORDER : start + FRAME_SIZE]) for start in starts]
    )
    lag_one_correlations = covariances[:, -1, -2] / covariances[:, -1, -1]
    assignments = lag_one_correlations.argsort().argsort() * COMPONENT_COUNT // len(starts)
    errors = np.tile(np.einsum("fii->f", covariances)[:, None], COMPONENT_COUNT)
    for _ in range(ITERATION_COUNT):
        # Dividing by a frame's error makes least squares minimise bits, so quiet frames count equally.
        frame_weights = (np.eye(COMPONENT_COUNT)[assignments] + 1e-6) / errors
        pooled = np.tensordot(frame_weights.T, covariances, 1)
        predictors = np.linalg.solve(pooled[:, :-1, :-1], pooled[:, :-1, -1:])[..., 0]
        whitening = np.hstack([-predictors, np.ones((COMPONENT_COUNT, 1))])
        errors = np.einsum("fik,ki->fk", covariances @ whitening.T, whitening)
        assignments = errors.argmin(axis=1)
    amplitude_sums = np.bincount(assignments, np.sqrt(covariances[:, -1, -1]), COMPONENT_COUNT)
    coefficients = np.array([_stabilise_predictor(predictor) for predictor in predictors]).T
    return coefficients, (amplitude_sums / amplitude_sums.sum()).astype(np.float32)


def _compute_covariance(codes: Array) -> Array:
    windows = sliding_window_view(AMPLITUDES[codes].astype(np.float64), WINDOW_SIZE).copy()
    covariance = windows.T @ windows
    return covariance + np.eye(WINDOW_SIZE) * 1e-6 * covariance[-1, -1]


def _stabilise_predictor(predictor: Array) -> Array:
    """Scale the poles to at most `MAX_POLE_RADIUS`, so that autoregressive generation is stable."""
    radius = np.abs(np.roots(np.append(1, -predictor[::-1]))).max()
    return predictor * (MAX_POLE_RADIUS / max(radius, MAX_POLE_RADIUS)) ** np.arange(PREDICTOR_ORDER, 0, -1)
