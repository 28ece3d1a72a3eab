"""The disk cache of compiled kernels.

A file holds one specialisation, after a digest of everything that was compiled into it: the bytecode of the
kernel and of each function that it calls, their constants and tables, and the versions of the compiler.
numba's own cache checks only the kernel's file, and loads all of the compiler before it reads an entry.
"""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
lazy import filelock

from oscmem import __version__
from oscmem.errors import OscmemError
from oscmem.runtime.paths import get_kernel_cache_directory
from oscmem.storage.atomic import write_atomically

_COMPILER_VARIABLES = ("NUMBA_OPT", "NUMBA_BOUNDSCHECK")
_LOCK_TIMEOUT_SECONDS = 60
"""A process that holds a lock for longer is presumably suspended."""


def _describe_code(code: CodeType, namespace: dict[str, Any], visited: set[Any]) -> Iterator[bytes]:
    """Yield the bytecode and constants of `code`, and each global of `namespace` that it can read."""
    yield code.co_code + repr(code.co_names).encode()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _describe_code(constant, namespace, visited)
        else:
            yield from _describe_value(constant, visited)
    for value in (namespace[name] for name in code.co_names if name in namespace):
        if isinstance(value, ModuleType) and value.__name__ not in ("math", "numpy"):
            attributes = vars(value)
            value = tuple(attributes[name] for name in code.co_names if name in attributes)
        yield from _describe_value(value, visited)


def _describe_value(value: Any, visited: set[Any]) -> Iterator[bytes]:
    """Yield bytes that change if the code compiled for a constant `value` does, and that hold no address."""
    match value := getattr(value, "py_func", value):
        case FunctionType():
            yield value.__qualname__.encode()
            if value not in visited:
                visited.add(value)
                yield from _describe_code(value.__code__, value.__globals__, visited)
                yield from _describe_value(value.__defaults__, visited)
        case np.ndarray():
            yield f"{value.dtype.descr}{value.shape}".encode() + value.tobytes()
        case tuple():
            yield f"{getattr(value, '_fields', '')}{len(value)}".encode()
            for item in value:
                yield from _describe_value(item, visited)
        case frozenset():
            yield repr(sorted(map(repr, value))).encode()
        case int() | float() | str() | np.generic() | np.dtype() | slice():
            yield repr(value).encode()
        case _:
            yield repr((getattr(value, "__name__", None), getattr(value, "_fields", None))).encode()


def _describe_type(argument_type: Any) -> str:
    """Return the name of a numba type, with the field names that numba omits for a named tuple."""
    member_types = getattr(argument_type, "types", ())
    fields = getattr(argument_type, "fields", "") if member_types else ""
    return f"{argument_type}{fields}{[*map(_describe_type, member_types)]}"


class KernelCache(caching.NullCache):
    """The cache of one kernel. If no directory is writable, each process compiles the kernel again."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function = function
        self._options = {
            key: sorted(each) if isinstance(each, set) else each for key, each in options.items()
        }
        """The order of a set of strings differs between processes."""

    @cached_property
    def _source_digest(self) -> bytes:
        versions = __version__, numba.__version__, np.__version__
        settings = [os.environ.get(name) for name in _COMPILER_VARIABLES]
        digest = hashlib.sha256(repr((versions, settings, self._options)).encode())
        digest.update(Path(__file__).with_name("compiler.py").read_bytes())
        digest.update(b"\0".join(_describe_value(self._function, set())))
        return digest.digest()

    def _get_path(self, argument_types: tuple[Any, ...]) -> Path:
        processor = cpu_target.target_context.codegen().magic_tuple()
        key = hashlib.sha256(repr((processor, [*map(_describe_type, argument_types)])).encode()).hexdigest()
        name = f"{self._function.__module__}.{self._function.__name__}".removeprefix("oscmem.")
        return get_kernel_cache_directory() / f"{name}.{key[:16]}.nbc"

    def _read_entry(self, argument_types: tuple[Any, ...]) -> bytes | None:
        """Return the pickled specialisation, unless it is missing, stale or damaged."""
        with suppress(OSError):
            data, size = self._get_path(argument_types).read_bytes(), len(self._source_digest)
            if data[:size] == self._compute_checksum(data[size:]):
                return data[size:]
        return None

    def _compute_checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._source_digest + payload).digest()

    @contextmanager
    def lock_if_missing(self, argument_types: tuple[Any, ...]) -> Iterator[None]:
        """Wait for any process that is compiling this specialisation, and make others wait for this one."""
        with ExitStack() as stack:
            if self._read_entry(argument_types) is None:
                lock_path = self._get_path(argument_types).with_suffix(".lock")
                with suppress(OSError):  # The timeout, or a read-only directory.
                    stack.enter_context(filelock.FileLock(lock_path, _LOCK_TIMEOUT_SECONDS))
            yield

    def load_overload(self, sig: tuple[Any, ...], target_context: Any) -> Any:
        if (payload := self._read_entry(sig)) is None:
            return None
        if b"NRT_" in payload:  # The symbols of numba's allocator, which is compiled in each process.
            rtsys.initialize(target_context)
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: tuple[Any, ...], cres: Any) -> None:
        assert not cres.library.has_dynamic_globals, "a kernel's global arrays must be contiguous and small"
        payload = serialize.dumps(cres._reduce())
        with suppress(OscmemError), write_atomically(self._get_path(sig)) as path:
            path.write_bytes(self._compute_checksum(payload) + payload)
