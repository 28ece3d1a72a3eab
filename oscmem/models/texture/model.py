"""A trained texture model and its file format."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from oscmem.models.neural.model_files import load_model, save_model
from oscmem.models.texture.migrations import MIGRATIONS
from oscmem.models.texture.network import (
    COMPONENT_COUNT,
    NETWORK_SIZES,
    PREDICTOR_ORDER,
    NetworkSize,
    TextureFilters,
    TextureWeights,
    build_filters,
    initialise_weights,
)
from oscmem.storage.state import Array, Tree
from oscmem.storage.stored_types import declare_stored_class

_FORMAT = ("audio model", 2)
_SIZE_KEYS = ("slot_count", "memory_units", "motor_units", "chunk_samples")
"""The stored key of each field of `NetworkSize`, in the order of the fields."""


@declare_stored_class(
    "texture.arrays",
    {
        "weights": "weights",
        "filters": "filters",
        "rms_range": "rms_range",
        "component_fractions": "component_fractions",
    },
)
class _TextureArrays(NamedTuple):
    """The fields of `TextureModel` after `size`."""

    weights: TextureWeights
    filters: TextureFilters
    rms_range: Array
    component_fractions: Array


class TextureModel(NamedTuple):
    size: NetworkSize
    weights: TextureWeights
    filters: TextureFilters
    rms_range: Array
    """The RMS of a quiet frame and of a loud frame of the training audio."""
    component_fractions: Array
    """The fraction of the training audio that each mixture component predicts best."""

    def write_file(self, path: Path) -> None:
        save_model(path, *_FORMAT, dict(zip(_SIZE_KEYS, self.size, strict=True)), _TextureArrays(*self[1:]))

    @classmethod
    def read_file(cls, path: Path) -> TextureModel:
        settings, arrays = load_model(Path(path), *_FORMAT, _create_template_arrays, MIGRATIONS)
        return cls(_read_size(settings), *arrays)


def _read_size(settings: Tree) -> NetworkSize:
    return NetworkSize(*(settings[key] for key in _SIZE_KEYS))


def _create_template_arrays(settings: Tree) -> _TextureArrays:
    size = _read_size(settings)
    if not all(
        type(value) is int and 2 <= value <= maximum
        for value, maximum in zip(size, NETWORK_SIZES["original"], strict=True)
    ):
        raise ValueError("network size is out of range")
    weights = initialise_weights(size, np.random.default_rng(0))
    filters = build_filters(np.zeros((PREDICTOR_ORDER, COMPONENT_COUNT)))
    return _TextureArrays(weights, filters, np.zeros(2, np.float32), np.zeros(COMPONENT_COUNT, np.float32))
