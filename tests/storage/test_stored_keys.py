"""Stored files depend on declared keys alone, not on Python names, field order or memory layout."""

import io
import subprocess
import sys
import zipfile
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies

from oscmem import OscmemError
from oscmem.music.phrase import Phrase
from oscmem.storage.archive import pack_tree, read_tree, unpack_tree, write_tree
from oscmem.storage.state import capture_state, restore_state
from oscmem.storage.stored_types import declare_stored_class, decode_tree, encode_tree

SCRIPT = """
import sys
from collections import deque
from pathlib import Path
from typing import NamedTuple
import numpy as np
from {state} import Stateful, {capture} as capture, {restore} as restore
from {archive} import read_tree, write_tree
from oscmem.storage.stored_types import declare_stored_class, declare_stored_record

RECORD = declare_stored_record(
    "cell", np.dtype([("FIRST", "i2"), ("SECOND", "f8", (3,))][::ORDER], align=ORDER > 0),
    {{"tag": "FIRST", "charge": "SECOND"}},
)
Row = declare_stored_class("row", {{"beat": "FIRST", "pitches": "SECOND"}})(
    NamedTuple("Row", [("FIRST", float), ("SECOND", tuple)][::ORDER])
)

class Component(Stateful):
    STATE = {{"cells": "FIRST", "history": "SECOND"}}
    def __init__(self):
        self.FIRST, self.SECOND = np.zeros(2, RECORD), deque(maxlen=4)

component = Component()
component.FIRST["FIRST"], component.FIRST["SECOND"] = [4, 5], 0.5
component.SECOND.append(Row(FIRST=1.5, SECOND=(60, 64)))
write_tree(Path(sys.argv[1]), capture({{"part": component}}), "test", 1)
loaded = restore({{"part": Component()}}, read_tree(Path(sys.argv[2]), "test", 1))["part"]
assert (loaded.FIRST == component.FIRST).all() and loaded.SECOND == component.SECOND
"""


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_renaming_and_reordering_fields_leaves_file_unchanged(tmp_path):
    template = SCRIPT.format(
        state=capture_state.__module__,
        capture=capture_state.__name__,
        restore=restore_state.__name__,
        archive=pack_tree.__module__,
    )
    before, after = tmp_path / "before", tmp_path / "after"
    for path, first, second, order in ((before, "alpha", "beta", "1"), (after, "gamma", "delta", "-1")):
        script = template.replace("FIRST", first).replace("SECOND", second).replace("ORDER", order)
        subprocess.run([sys.executable, "-c", script, path, before], check=True)
    assert read_members(before) == read_members(after)


@pytest.mark.parametrize("value", [namedtuple("Row", "beat")(1.0), np.zeros(2, [("undeclared", "f8")])])
def test_undeclared_type_cannot_be_stored(value):
    with pytest.raises(TypeError, match="no stored keys"):
        pack_tree({"rows": [value]}, io.BytesIO())


def test_declaration_must_cover_every_field():
    with pytest.raises(TypeError, match="one key to each"):
        declare_stored_class("incomplete", {"low": "low"})(
            type("Range", (), {"__match_args__": ("low", "high")})
        )


ARRAYS = numpy_strategies.arrays(
    st.sampled_from(["?", "i1", ">i4", "u8", "f4", "f8", "U3"]).map(np.dtype),
    numpy_strategies.array_shapes(min_dims=0, min_side=0),
)


@given(st.lists(ARRAYS, max_size=4))
def test_arrays_survive_packing(arrays):
    file = io.BytesIO()
    pack_tree({"arrays": [array.T for array in arrays]}, file)
    for array, loaded in zip(arrays, unpack_tree(file)["arrays"], strict=True):
        np.testing.assert_array_equal(loaded, array.T, strict=True)


PLAIN_DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda items: (
        st.lists(items, max_size=3) | st.dictionaries(st.text('ab"é', max_size=2), items, max_size=3)
    ),
)


@given(PLAIN_DATA, st.integers(0, 200))
def test_plain_data_survives_packing(value, repeat_count):
    file, tree = io.BytesIO(), {"value": value, "rows": [value] * repeat_count}
    pack_tree(tree, file)
    assert unpack_tree(file) == tree


def test_migrations_run_in_order_from_file_version(tmp_path):
    path = tmp_path / "file"
    migrations = {
        version: lambda tree, step=version: {"steps": [*tree["steps"], step]} for version in (1, 2, 3)
    }
    write_tree(path, {"steps": []}, "test", 2)
    assert read_tree(path, "test", 4, migrations) == {"steps": [2, 3]}
    with pytest.raises(OscmemError, match="version 2, and this oscmem reads up to version 1; update"):
        read_tree(path, "test", 1)
    write_tree(path, {}, "test", 1)
    with pytest.raises(OscmemError, match="damaged: invalid version 1 content"):
        read_tree(path, "test", 4, migrations)


@pytest.mark.parametrize(
    ("field", "value"), [("chart_bar", 1.5), ("start", float("nan")), ("label", None), ("chords", [3])]
)
def test_field_that_contradicts_its_annotation_is_refused(field, value):
    with pytest.raises(ValueError, match="invalid"):
        decode_tree(encode_tree(Phrase(0.0, 16.0, "A")) | {field: value})


@pytest.mark.parametrize(("target", "saved"), [(0.0, []), ({}, True), ([], {})])
def test_attribute_of_another_shape_is_refused(target, saved):
    with pytest.raises(OscmemError, match="expected a"):
        restore_state(target, saved)
