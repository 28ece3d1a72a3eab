"""Thread priorities and heap trimming, each checked in a child process."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

PRIORITIES_SCRIPT = """
import json, os, subprocess, sys
from oscmem.runtime import priorities
os.nice(int(sys.argv[1]))
def get_priority():
    return os.sched_getparam(0).sched_priority
refused = priorities.is_priority_refused()
priorities.configure_timing_thread()
child = subprocess.check_output([sys.executable, "-c", "import os; print(os.sched_getparam(0)[0])"])
helper = priorities.create_helper_executor().submit(get_priority).result()
print(json.dumps([refused, get_priority(), helper, int(child)]))
"""
RELEASE_MEMORY_SCRIPT = """
import psutil
from oscmem.runtime import priorities
blocks = [bytearray(50_000) for _ in range(2000)]
kept = blocks[::100]
del blocks
before = psutil.Process().memory_info().rss
priorities.release_memory()
print((before - psutil.Process().memory_info().rss) / 1e6)
"""


def run_script(code, *args):
    return json.loads(subprocess.check_output([sys.executable, "-c", code, *args]))


def test_timing_thread_outranks_helpers_and_children_keep_normal_priority():
    refused, *priorities = run_script(PRIORITIES_SCRIPT, "0")
    assert priorities == ([0, 0, 0] if refused else [2, len(os.sched_getaffinity(0)) > 1, 0])


def test_helpers_keep_normal_priority_on_a_single_core():
    single_core_prefix = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])"
    refused, *priorities = run_script(single_core_prefix + PRIORITIES_SCRIPT, "0")
    assert priorities == [0 if refused else 2, 0, 0]


def test_positive_nice_value_disables_real_time_priority():
    assert run_script(PRIORITIES_SCRIPT, "5") == [True, 0, 0, 0]


def test_release_memory_reduces_resident_size():
    assert run_script(RELEASE_MEMORY_SCRIPT) > 80
