"""Fuzzing

Each target of `tools/fuzzer` generates inputs from numbered random seeds: valid files with a few changes, and
new ones built from the format's grammar with values at their limits. An accepted input is also analysed,
learned, played and written as MIDI. A finding is an exception other than `OscmemError`, a warning, an invalid
note, more than 5 s of CPU time or more than 4 GB of address space. Findings are counted by the line that
raised them, and printed to stderr with their seeds. It needs POSIX. To find indices that are out of bounds
in kernels, set `NUMBA_BOUNDSCHECK=1` and an empty `NUMBA_CACHE_DIR`. To repeat one input with its traceback:

    python -m benchmarks.fuzzing --targets midi --first-seed 1234 --inputs 1 --verbose
"""

import argparse
import faulthandler
import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from benchmarks.report import report_figure
from oscmem import OscmemError
from tools.fuzzer.targets import TARGETS

MAX_CPU_SECONDS = 5
MAX_MEMORY_BYTES = 4 * 2**30
_NUMBA_BOUNDS_MESSAGE = "index is out of bounds"
_WATCHDOG_SECONDS = 120
"""A signal handler cannot interrupt a kernel, so a hang in one ends the process."""


class CpuTimeout(BaseException):
    """Not an `Exception`, so that the code under test cannot handle it."""


def handle_timeout(signal_number, frame):
    """Restart the timer if a kernel is being compiled, which is not part of the input's cost."""
    if any("numba" in Path(each.f_code.co_filename).parts for each, _ in traceback.walk_stack(frame)):
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    else:
        raise CpuTimeout


def run_input(target, seed, directory):
    """Return "accepted" or "refused". Raise the exception of a finding."""
    faulthandler.dump_traceback_later(_WATCHDOG_SECONDS, exit=True)
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    try:
        target(random.Random(seed), directory)
    except OscmemError as error:
        str(error)  # Some messages are formatted lazily.
        if str(error.__cause__) == _NUMBA_BOUNDS_MESSAGE:  # Without bounds checks, it would go unnoticed.
            error.__cause__.__notes__ = getattr(error, "__notes__", [])
            raise error.__cause__ from None
        return "refused"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        faulthandler.cancel_dump_traceback_later()
    return "accepted"


def locate_error(error):
    """Return the innermost line of this project in the traceback of `error`."""
    root = Path(__file__).parents[1]
    frames = [
        f"{Path(frame.filename).relative_to(root)}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if any(Path(frame.filename).is_relative_to(root / name) for name in ("oscmem", "tools"))
    ]
    return frames[-1]


def fuzz_target(name, options, directory):
    outcomes, locations = Counter(), set()
    remaining_seconds = options.seconds
    for seed in range(options.first_seed, options.first_seed + options.inputs):
        (directory / "seed").write_text(str(seed))  # It survives a crash of the process.
        start = time.process_time()
        try:
            outcomes[run_input(TARGETS[name], seed, directory)] += 1
        except (Exception, CpuTimeout) as error:
            outcomes["failed"] += 1
            if (location := locate_error(error)) not in locations:
                locations.add(location)
                notes = " ".join(getattr(error, "__notes__", ()))
                print(f"{name} {seed}: {location}: {repr(error)[:120]} {notes}", file=sys.stderr)
            if options.verbose:
                traceback.print_exception(error)
        remaining_seconds -= min(1.0, time.process_time() - start)  # Compilation does not count.
        if remaining_seconds < 0:
            break
    figure = f"{outcomes.total():,} inputs, {outcomes['accepted']:,} accepted; {len(locations)} findings"
    report_figure(f"`{name}`", figure, "no finding", not locations)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", nargs="?", help="not used")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--seconds", type=float, default=30, help="CPU time for each target")
    parser.add_argument("--inputs", type=int, default=10**9, help="the most inputs for each target")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print tracebacks, and keep the input files")
    options = parser.parse_args()
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    signal.signal(signal.SIGPROF, handle_timeout)
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory(prefix="oscmem-fuzz-", delete=not options.verbose) as directory:
        print(f"inputs are written to {directory}", file=sys.stderr)
        os.environ["OSCMEM_DATA"] = directory
        for name in options.targets:
            fuzz_target(name, options, Path(directory))


if __name__ == "__main__":
    main()
