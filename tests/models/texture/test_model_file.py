import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from oscmem.errors import OscmemError
from oscmem.models.texture.model import TextureModel
from oscmem.models.texture.network import NETWORK_SIZES
from oscmem.storage.archive import read_tree, write_tree

VERSION_1_PATH = Path(__file__).parents[2] / "stored" / "v1.texture"


def flatten_arrays(value):
    return [value] if isinstance(value, np.ndarray) else [a for item in value for a in flatten_arrays(item)]


def read_json_tree(path):
    with zipfile.ZipFile(path) as archive:
        (member,) = [name for name in archive.namelist() if name.endswith(".json")]
        return json.loads(archive.read(member))


def test_version_1_arrays_survive_migration_and_saving(tmp_path):
    expected = flatten_arrays(read_tree(VERSION_1_PATH, "audio model", 1)["arrays"])
    migrated = TextureModel.read_file(VERSION_1_PATH)
    migrated.write_file(tmp_path / "a.texture")
    for model in migrated, TextureModel.read_file(tmp_path / "a.texture"):
        assert model.size == NETWORK_SIZES["small"]
        assert all(np.array_equal(*pair) for pair in zip(flatten_arrays(model[1:]), expected, strict=True))


def test_saved_file_stores_no_array_by_position(tmp_path):
    def check_node(node):
        assert isinstance(node, dict | str | int)
        if isinstance(node, dict) and "$dtype" not in node:
            for child in node.values():
                check_node(child)

    TextureModel.read_file(VERSION_1_PATH).write_file(tmp_path / "a.texture")
    tree = read_json_tree(tmp_path / "a.texture")
    assert tree["version"] == 2
    check_node(tree)


def test_version_1_file_with_a_missing_array_is_rejected(tmp_path):
    content = read_tree(VERSION_1_PATH, "audio model", 1)
    content["arrays"][0].pop()
    write_tree(tmp_path / "a.texture", content, "audio model", 1)
    with pytest.raises(OscmemError, match="is damaged"):
        TextureModel.read_file(tmp_path / "a.texture")
