import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from oscmem.errors import OscmemError
from oscmem.models.lstm.trained import BUNDLED_MODEL_PATH, TrainedLstm

VERSION_1_PATH = Path(__file__).parents[2] / "stored" / "v1-custom.lstm"
ARRAY_KEYS = ["weights", "biases", "peepholes", "readout", "readout_biases"]


def read_index(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("tree.json"))


def assert_models_equal(actual, expected):
    assert actual.layout == expected.layout
    np.testing.assert_equal(actual.weights, expected.weights)


@pytest.mark.parametrize("path", [BUNDLED_MODEL_PATH, VERSION_1_PATH], ids=["published", "custom"])
def test_model_round_trips_through_file_and_learned_arrays(path, tmp_path):
    model = TrainedLstm.read_file(path)
    model.write_file(tmp_path / "copy.lstm")
    assert_models_equal(TrainedLstm.read_file(tmp_path / "copy.lstm"), model)
    assert_models_equal(TrainedLstm.from_learned_arrays(model.to_learned_arrays()), model)


def test_file_names_each_array_and_keeps_version_1_settings(tmp_path):
    TrainedLstm.read_file(VERSION_1_PATH).write_file(tmp_path / "copy.lstm")
    index = read_index(tmp_path / "copy.lstm")
    assert index["version"] == 2
    assert index["content"]["settings"] == read_index(VERSION_1_PATH)["content"]["settings"]
    for layer_key in ("chords", "melody"):
        assert index["content"]["arrays"][layer_key].keys() == {"$type", *ARRAY_KEYS}


@pytest.mark.parametrize(
    "invalid_fields",
    [
        {"melody_block_count": 10**9},
        {"chord_symbols": ("H7",)},
        {"chord_symbols": ()},
        {"pitch_count": 14},
        {"form_slices": 97},
    ],
)
def test_invalid_layout_is_rejected(tmp_path, invalid_fields):
    model = TrainedLstm.read_file(BUNDLED_MODEL_PATH)
    model._replace(layout=replace(model.layout, **invalid_fields)).write_file(tmp_path / "invalid.lstm")
    with pytest.raises(OscmemError, match="train it again"):
        TrainedLstm.read_file(tmp_path / "invalid.lstm")
