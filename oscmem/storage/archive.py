"""Trees of arrays as versioned zip files. Nothing is pickled.

`tree.json` holds the tree, with `{"$dtype": ..., "shape": ...}` in place of each array. `arrays.bin` holds
the arrays' bytes in C order, concatenated in the order of the tree. Version 1 files instead have
`{"$array": n}` in the tree and a member `n.npy` for each array.
"""

import io
import json
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import batched
from pathlib import Path
from typing import IO, Any

import numpy as np

from oscmem.errors import OscmemError
from oscmem.storage.atomic import write_atomically
from oscmem.storage.migration import Migrations, migrate_content
from oscmem.storage.state import Array, Tree
from oscmem.storage.stored_types import SCALAR_TYPES, decode_tree, encode_tree

MAX_BYTES = 2**30
BOUNDED_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""With any other method, `zipfile` decompresses without a limit, whatever size a member declares."""
_MAX_JSON_BYTES = 2**25
_CHUNK_BYTES = 2**18
_CHUNK_TOKENS = 256
_CHUNK_ITEMS = 64
_TREE_MEMBER, _ARRAYS_MEMBER = "tree.json", "arrays.bin"
_ARRAY_KINDS = "biufU"


def _split_bytes(array: Array) -> list[Array]:
    """Return views of the bytes of a C-contiguous array, each short enough not to hold the GIL for long."""
    data = array.reshape(-1).view(np.uint8)
    return [data[start : start + _CHUNK_BYTES] for start in range(0, len(data), _CHUNK_BYTES)]


def _iterate_json(value: Any, encode: Callable[[Any], str]) -> Iterator[str]:
    """Yield the JSON text of `value` in pieces.

    One call of the C encoder on a whole tree would hold the GIL long enough to delay the timing thread,
    and the incremental encoder is several times slower. The items of a long list are assumed to be small.
    """
    if isinstance(value, list | tuple) and len(value) > _CHUNK_ITEMS:
        for index, batch in enumerate(batched(value, _CHUNK_ITEMS, strict=False)):
            yield ("," if index else "[") + encode(batch)[1:-1]
        yield "]"
    elif isinstance(value, list) and not SCALAR_TYPES.issuperset(map(type, value)):
        for index, item in enumerate(value):
            yield "," if index else "["
            yield from _iterate_json(item, encode)
        yield "]"
    elif isinstance(value, dict) and not _is_small_row(value):
        for index, (key, item) in enumerate(value.items()):
            yield f"{',' if index else '{'}{encode(str(key))}:"
            yield from _iterate_json(item, encode)
        yield "}"
    else:
        yield encode(value)


def _is_small_row(value: dict[str, Any]) -> bool:
    """Return whether `value` contains no list, at any depth."""
    return not any(
        isinstance(item, list) or (isinstance(item, dict) and not _is_small_row(item))
        for item in value.values()
    )


def pack_tree(tree: Tree, file: IO[bytes], compression: int = zipfile.ZIP_STORED) -> None:
    """Write `tree` to `file` as a zip archive."""
    arrays: list[Array] = []

    def describe_array(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(value)
        return {"$dtype": value.dtype.str, "shape": value.shape}

    encoder = json.JSONEncoder(default=describe_array, separators=(",", ":"), check_circular=False)
    tokens = _iterate_json(encode_tree(tree), encoder.encode)
    with zipfile.ZipFile(file, "w", compression, compresslevel=1) as archive:
        with archive.open(_TREE_MEMBER, "w") as member:
            for batch in batched(tokens, _CHUNK_TOKENS, strict=False):
                member.write("".join(batch).encode())
        with archive.open(_ARRAYS_MEMBER, "w") as member:
            for array in arrays:
                for chunk in _split_bytes(np.asarray(array, order="C")):
                    member.write(chunk.tobytes())


def _read_array(stream: IO[bytes], dtype: np.dtype[Any], shape: list[int]) -> Array:
    if dtype.kind not in _ARRAY_KINDS or math.prod(shape) * dtype.itemsize > MAX_BYTES - stream.tell():
        raise ValueError("an array has an invalid dtype or shape")
    array = np.empty(shape, dtype)
    for chunk in _split_bytes(array):
        data = stream.read(len(chunk))
        if len(data) < len(chunk):
            raise ValueError("the array data is truncated")
        chunk[:] = np.frombuffer(data, np.uint8)
    return array


def unpack_plain_tree(file: IO[bytes]) -> Tree:
    """Read a zip archive without decoding its stored types."""
    with zipfile.ZipFile(file) as archive, ExitStack() as stack:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it holds more than {MAX_BYTES >> 20} MB")
        if any(member.compress_type not in BOUNDED_COMPRESSION_METHODS for member in archive.infolist()):
            raise ValueError("its compression method is not supported")
        if archive.getinfo(_TREE_MEMBER).file_size > _MAX_JSON_BYTES:
            raise ValueError(f"{_TREE_MEMBER} is larger than {_MAX_JSON_BYTES >> 20} MB")
        unread_members = set(archive.namelist())
        has_stream = _ARRAYS_MEMBER in unread_members
        stream = stack.enter_context(archive.open(_ARRAYS_MEMBER)) if has_stream else io.BytesIO()

        def resolve_array(node: dict[str, Any]) -> Any:
            if "$dtype" in node:
                return _read_array(stream, np.dtype(node["$dtype"]), node["shape"])
            if "$array" not in node:
                return node
            name = f"{node['$array']}.npy"
            unread_members.remove(name)  # Each member is read once, so MAX_BYTES bounds the memory.
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        tree_member = stack.enter_context(archive.open(_TREE_MEMBER))
        tree = json.loads(tree_member.read(_MAX_JSON_BYTES), object_hook=resolve_array)
        if stream.read(1):  # Reaching the end of a member also verifies its checksum.
            raise ValueError("the array data is longer than the tree describes")
        return tree


def unpack_tree(file: IO[bytes]) -> Tree:
    """Read the tree that `pack_tree` wrote to `file`."""
    return decode_tree(unpack_plain_tree(file))


def dump_tree(file: IO[bytes], tree: Tree, kind: str, version: int) -> None:
    """Write `tree` to `file`, compressed, as the given `version` of the format `kind`, such as `snapshot`."""
    pack_tree({"format": f"oscmem {kind}", "version": version, "content": tree}, file, zipfile.ZIP_DEFLATED)


def load_tree(file: IO[bytes], path: Path, kind: str, version: int, migrations: Migrations) -> Tree:
    """Read what `dump_tree` wrote and migrate it to `version`. `path` names the file in error messages."""
    try:
        stored = unpack_plain_tree(file)
        file_format, file_version, content = stored["format"], stored["version"], stored["content"]
        if file_format != f"oscmem {kind}":
            raise OscmemError(f"{path} is an {file_format}, not an oscmem {kind}")
        return decode_tree(migrate_content(content, path, file_version, version, migrations))
    except OscmemError:
        raise
    except Exception as error:  # zipfile, zlib, json and numpy raise many types for a damaged file.
        raise OscmemError(f"{path} is damaged or is not an oscmem {kind} ({error})") from error


def write_tree(path: Path, tree: Tree, kind: str, version: int, backup_path: Path | None = None) -> None:
    """Write `tree` to `path` atomically. An existing file is first copied to `backup_path`."""
    with write_atomically(path, backup_path) as temporary_path, temporary_path.open("wb") as file:
        dump_tree(file, tree, kind, version)


def read_tree(path: Path, kind: str, version: int, migrations: Migrations | None = None) -> Tree:
    """Read a file that `write_tree` wrote with the same `kind`, and migrate it to `version`."""
    try:
        with path.open("rb") as file:
            return load_tree(file, path, kind, version, migrations or {})
    except OSError as error:
        raise OscmemError(f"cannot read {path}: {error.strerror or error}") from error
