"""Test signals and models for the texture model."""

import numpy as np

from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.mulaw import SAMPLE_RATE, encode_mulaw
from oscmem.models.texture.network import NETWORK_SIZES, build_filters, initialise_weights
from oscmem.models.texture.predictors import fit_predictors


def synthesise_strokes(hz=(310, 775), seconds=3.0, rate=SAMPLE_RATE):
    """Return decaying partials at `hz`, retriggered three times a second, with a little noise."""
    time = np.arange(round(seconds * rate)) / rate
    signal = sum(np.sin(2 * np.pi * partial_hz * time) for partial_hz in hz) + np.random.default_rng(
        0
    ).normal(0, 0.02, len(time))
    return 0.4 * signal * np.exp(-9 * (time % (1 / 3)))


def build_untrained_model(hz=(310, 775)):
    """Return a model with fitted predictors and random GRU weights. It needs no JAX."""
    predictors, component_fractions = fit_predictors(encode_mulaw(synthesise_strokes(hz, 1.0)))
    weights = initialise_weights(NETWORK_SIZES["small"], np.random.default_rng(0))
    return TextureModel(
        NETWORK_SIZES["small"],
        weights,
        build_filters(predictors),
        np.float32([0.02, 0.1]),
        component_fractions,
    )
