import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType
from typing import NamedTuple

import filelock
import numba
import numpy as np
import pytest

from oscmem.physics import kernel_cache, kernel_subroutine, nonallocating_kernel
from oscmem.runtime import paths

KERNELS = (
    "oscmem.analysis.rhythm.beat_tracking:_search_path",
    "oscmem.models.memristor.generation:generate_note",
    "oscmem.models.texture.sampler:_sample_chunk",
    "oscmem.physics.crossbar:integrate_crossbar",
    "oscmem.synth.oscillators:render_notes",
)
SUBROUTINE_SOURCE = "def scale(x): return FACTOR * x + TABLE[1]"


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "get_kernel_cache_directory", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def build_kernel(subroutine_source=SUBROUTINE_SOURCE, factor=2, table=(0, 1)):
    """Return a new kernel whose subroutine and constants are in another module."""
    module = ModuleType("subroutines")
    module.__name__, module.FACTOR, module.TABLE = __name__, factor, np.array(table)
    exec(subroutine_source, vars(module))
    kernel_subroutine(module.scale)
    namespace = {"__name__": "oscmem", "subroutines": module}
    exec("def scale_value(x): return subroutines.scale(x)", namespace)
    return nonallocating_kernel(namespace["scale_value"])


def call_kernel(kernel):
    """Return the result for 10, and whether the kernel came from the cache."""
    return kernel(10), bool(kernel.stats.cache_hits)


def test_second_process_loads_the_kernel():
    assert [call_kernel(build_kernel()) for _ in range(2)] == [(21, False), (21, True)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"factor": 3}, 31), ({"table": (0, 5)}, 25), ({"subroutine_source": "def scale(x): return -x"}, -10)],
)
def test_change_in_another_module_replaces_the_entry(change, expected, cache_directory):
    call_kernel(build_kernel())
    assert call_kernel(build_kernel(**change)) == (expected, False)
    assert len(list(cache_directory.glob("*.nbc"))) == 1


def test_digest_is_independent_of_the_hash_seed():
    script = f"import pkgutil; print([pkgutil.resolve_name(n)._cache._source_digest for n in {KERNELS}])"
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


def test_upgrade_compiles_again(monkeypatch):
    call_kernel(build_kernel())
    monkeypatch.setattr(kernel_cache, "__version__", "99.0")
    assert call_kernel(build_kernel()) == (21, False)


def test_truncated_entry_is_compiled_again(cache_directory):
    call_kernel(build_kernel())
    (path,) = cache_directory.glob("*.nbc")
    path.write_bytes(path.read_bytes()[:-100])
    assert [call_kernel(build_kernel()) for _ in range(2)] == [(21, False), (21, True)]


def test_kernel_runs_without_a_writable_directory(cache_directory):
    cache_directory.touch()
    assert call_kernel(build_kernel()) == (21, False)


def test_kernel_waits_for_the_lock_holder_and_loads_its_result(cache_directory):
    call_kernel(build_kernel())
    (path,) = cache_directory.glob("*.nbc")
    hidden_path = path.rename(path.with_suffix(".hidden"))
    with ThreadPoolExecutor(1) as executor:
        with filelock.FileLock(path.with_suffix(".lock")):
            future = executor.submit(call_kernel, build_kernel())
            with pytest.raises(TimeoutError):
                future.result(0.3)
            hidden_path.rename(path)
        assert future.result() == (21, True)


def test_reordered_tuple_fields_select_another_entry():
    pair_types = [NamedTuple("Pair", [(name, int) for name in names]) for names in ("ab", "ba")]
    cache = kernel_cache.KernelCache(call_kernel, {})
    assert len({cache._get_path((numba.typeof(pair_type(1, 2)),)) for pair_type in pair_types}) == 2


def test_read_only_package_uses_the_user_cache_directory(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(paths, "_PACKAGE_DIRECTORY", tmp_path)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "user")
    (tmp_path / "__pycache__").touch()  # Unlike a permission, a file in the way also stops root.
    assert paths.get_kernel_cache_directory.__wrapped__().parent == tmp_path / "user"
