import subprocess
import sys

SCRIPT = """
import gc
from oscmem.runtime.garbage_collection import disable_full_collections

disable_full_collections()
before = gc.get_stats()
retained = [[] for _ in range(1_000_000)]
print(*(new["collections"] > old["collections"] for old, new in zip(before, gc.get_stats())))
"""


def test_only_young_generations_are_collected():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split() == [
        "True",
        "True",
        "False",
    ]
