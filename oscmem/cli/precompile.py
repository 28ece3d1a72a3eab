"""`python -m oscmem.cli.precompile` fills the kernel cache. It exits early if its standard input closes.

It compiles the largest kernel first, while its parent compiles the others that the first note needs. It then
compiles all remaining ones at low priority, so that no later preset or seed waits for the compiler.
"""

import os
from contextlib import suppress
from pathlib import Path

lazy import filelock
lazy import numpy as np

from oscmem.runtime import priorities
from oscmem.runtime.garbage_collection import pause_garbage_collection
from oscmem.runtime.paths import get_kernel_cache_directory, get_precompiled_marker_path
from oscmem.runtime.processes import watch_stdin
lazy import oscmem
lazy from oscmem.analysis.harmony.viterbi import find_best_path
lazy from oscmem.controls.model_registry import MELODY_MODELS, MODEL_SPECS
lazy from oscmem.models import StepContext
lazy from oscmem.models.memristor.learning import create_empty_style
lazy from oscmem.models.memristor.model import MemristorModel

_SAMPLE_BAR_COUNT = 8


def compile_note_generator() -> None:
    """Use an empty style, because learning one would wait for the kernels that the parent is compiling."""
    MemristorModel(create_empty_style(), None, 0).generate_step(StepContext())


def compile_remaining_kernels(scratch_directory: Path) -> None:
    """Play every model, and write, analyse and score a short piece in `scratch_directory`."""
    for model in MELODY_MODELS:
        if not MODEL_SPECS[model].trained_suffix:
            oscmem.Instrument("solo", model=model).engine.memory.warm_up_kernels()
    instrument, path = oscmem.Instrument(), scratch_directory / "sample.mid"
    instrument.engine.memory.warm_up_kernels()
    notes = [event for event in instrument.piece(_SAMPLE_BAR_COUNT) if isinstance(event, oscmem.Note)]
    # A take with no drums and a drifting tempo also needs the beat tracker.
    free_notes = [note._replace(beat=note.beat**1.1) for note in notes if note.voice <= 2]
    for events in (notes, free_notes):
        oscmem.write(events, path, instrument)
        melodies = oscmem.read_seeds(path)
    find_best_path(np.zeros((1, 1)), np.zeros(1))  # As for a song that is long enough to change key.
    MemristorModel(create_empty_style(), None, 0).compute_surprise(melodies[0])
    path.unlink()
    with suppress(oscmem.OscmemError):  # pyo is not installed.
        oscmem.write(notes[:1], path.with_suffix(".wav"), instrument)
        path.with_suffix(".wav").unlink()


def main() -> None:
    watch_stdin(lambda: os._exit(0))
    directory, marker_path = get_kernel_cache_directory(), get_precompiled_marker_path()
    # Another precompiler holds the lock, or the directory is read-only.
    with suppress(OSError), filelock.FileLock(directory / "precompile.lock", timeout=0):
        marker_path.unlink(missing_ok=True)
        with pause_garbage_collection():
            compile_note_generator()
        priorities.lower_process_priority()
        compile_remaining_kernels(directory)
        marker_path.touch()


if __name__ == "__main__":
    main()
