import numpy as np
import pytest

from oscmem.errors import OscmemError
from oscmem.models.neural.model_files import load_model, save_model

WEIGHTS = np.float32([0.5, -1, 2])


def save_and_load(path, arrays):
    save_model(path, "test model", 1, {"size": 3}, arrays)
    return load_model(path, "test model", 1, lambda settings: (np.zeros(settings["size"], np.float32),))


def test_settings_and_arrays_round_trip(tmp_path):
    np.testing.assert_equal(save_and_load(tmp_path / "model", (WEIGHTS,)), ({"size": 3}, (WEIGHTS,)))


@pytest.mark.parametrize(
    "arrays",
    [(WEIGHTS[:2],), (WEIGHTS * np.inf,), (WEIGHTS, WEIGHTS), ("text",)],
    ids=["shape", "infinite", "count", "type"],
)
def test_invalid_arrays_are_rejected(tmp_path, arrays):
    with pytest.raises(OscmemError, match="train it again"):
        save_and_load(tmp_path / "model", arrays)
