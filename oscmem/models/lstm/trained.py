"""A network's weights with its layout, and their two stored forms: a `.lstm` file and a style's arrays.

A file holds the layout as settings and the weights as declared stored types. A style's arrays are
`LAYER.ARRAY` for each weight array, and `layout` for the settings as JSON. All keys are explicit.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oscmem.models.base import LearnedArrays
from oscmem.models.lstm.layout import CHORD_UNIT_COUNT, MAX_CHORD_COUNT, SliceLayout
from oscmem.models.lstm.network import (
    CELLS_PER_BLOCK,
    LAYER_KEYS,
    WEIGHTS_KEYS,
    LayerWeights,
    LstmWeights,
    initialise_layer,
)
from oscmem.models.neural.model_files import load_model, save_model
from oscmem.music import Key, Metre
from oscmem.runtime.paths import PRESETS_DIRECTORY
from oscmem.storage.migration import tag_fields, tag_row
from oscmem.storage.state import Tree

BUNDLED_MODEL_PATH = PRESETS_DIRECTORY / "models" / "lstm-blues.lstm"
_FORMAT = ("lstm model", 2)
_PUBLISHED_RECURRENT_GAIN = 5.0
"""With small initial weights, eight cells rarely learn to count the slices of a bar that has one chord."""
_INTEGER_SETTINGS = {
    "slices_per_beat": ("slices_per_beat", 1, 6),
    "low": ("low", -6, 133),
    "notes": ("pitch_count", 1, 128),
    "form_slices": ("form_slices", 1, 8192),
    "chord_blocks": ("chord_block_count", 1, 64),
    "melody_blocks": ("melody_block_count", 1, 64),
}
"""Stored key to (field of `SliceLayout`, minimum, maximum)."""


class TrainedLstm(NamedTuple):
    layout: SliceLayout
    weights: LstmWeights

    @classmethod
    def create_untrained(cls, layout: SliceLayout, random_seed: int = 0) -> TrainedLstm:
        """Return random initial weights for `layout`."""
        rng, position_size = np.random.default_rng(random_seed), layout.position_vectors.shape[1]
        chord_layer = initialise_layer(
            rng,
            layout.chord_block_count,
            input_size=CHORD_UNIT_COUNT + position_size,
            context_size=0,
            output_size=CHORD_UNIT_COUNT,
            recurrent_gain=_PUBLISHED_RECURRENT_GAIN if layout.is_published else 1.0,
        )
        melody_layer = initialise_layer(
            rng,
            layout.melody_block_count,
            input_size=layout.melody_unit_count + position_size,
            context_size=CELLS_PER_BLOCK * layout.chord_block_count,
            output_size=layout.melody_unit_count,
        )
        return cls(layout, LstmWeights(chords=chord_layer, melody=melody_layer))

    @classmethod
    def read_file(cls, path: Path) -> TrainedLstm:
        """Read a `.lstm` file of any version. Raise OscmemError if it is unreadable or invalid."""

        def create_template(settings: Tree) -> LstmWeights:
            return cls.create_untrained(_decode_layout(settings)).weights

        settings, weights = load_model(path, *_FORMAT, create_template, {1: _migrate_file_v1})
        return cls(_decode_layout(settings), weights)

    def write_file(self, path: Path) -> None:
        save_model(path, *_FORMAT, _encode_layout(self.layout), self.weights)

    @classmethod
    def from_learned_arrays(cls, learned: LearnedArrays) -> TrainedLstm:
        layers = {
            layer_field: LayerWeights(
                **{field: learned[f"{layer_key}.{key}"] for key, field in LAYER_KEYS.items()}
            )
            for layer_key, layer_field in WEIGHTS_KEYS.items()
        }
        return cls(_decode_layout(json.loads(learned["layout"].item())), LstmWeights(**layers))

    def to_learned_arrays(self) -> LearnedArrays:
        arrays = {
            f"{layer_key}.{key}": getattr(getattr(self.weights, layer_field), field)
            for layer_key, layer_field in WEIGHTS_KEYS.items()
            for key, field in LAYER_KEYS.items()
        }
        return arrays | {"layout": np.array(json.dumps(_encode_layout(self.layout)))}


def load_learned_arrays(path: Path) -> LearnedArrays:
    """Read a `.lstm` file as the arrays from which `LstmModel` is constructed."""
    return TrainedLstm.read_file(path).to_learned_arrays()


def _encode_layout(layout: SliceLayout) -> Tree:
    return {
        "published": layout.is_published,
        "key": [layout.key.tonic, layout.key.mode],
        "metre": [layout.metre.numerator, layout.metre.denominator],
        "chords": list(layout.chord_symbols),
    } | {key: getattr(layout, field) for key, (field, _, _) in _INTEGER_SETTINGS.items()}


def _decode_layout(settings: Tree) -> SliceLayout:
    """Invert `_encode_layout`. Raise ValueError or OscmemError for settings that training cannot produce."""
    for key, (_, minimum, maximum) in _INTEGER_SETTINGS.items():
        if not (isinstance(settings[key], int) and minimum <= settings[key] <= maximum):
            raise ValueError(f"{key} must be an integer from {minimum} to {maximum}")
    (tonic, mode), (numerator, denominator) = settings["key"], settings["metre"]
    layout = SliceLayout(
        is_published=settings["published"],
        key=Key.parse(str(Key(tonic=tonic, mode=mode))),
        metre=Metre.parse(f"{numerator}/{denominator}"),
        chord_symbols=tuple(settings["chords"]),
        **{field: settings[key] for key, (field, _, _) in _INTEGER_SETTINGS.items()},
    )
    if not 1 <= len(layout.chords) <= MAX_CHORD_COUNT:
        raise ValueError(f"chords must have 1 to {MAX_CHORD_COUNT} symbols")
    if layout.form_slices % max(1, layout.slices_per_bar):
        raise ValueError("form_slices must be a whole number of bars")
    return layout


def _migrate_file_v1(content: Tree) -> Tree:
    """Version 1 stored the layers, and each layer's arrays, by position."""
    array_keys = ("weights", "biases", "peepholes", "readout", "readout_biases")
    chords, melody = (tag_row("lstm.layer", array_keys, arrays) for arrays in content["arrays"])
    return content | {"arrays": tag_fields("lstm.weights", {"chords": chords, "melody": melody})}
