import subprocess
import sys

SCRIPT = """
import sys
from pathlib import Path

import oscmem
from oscmem.cli import precompile
from oscmem.physics.compiler import Kernel
from oscmem.runtime.paths import list_preset_names


def report_new_specialisations():
    compile_kernel = Kernel.compile
    Kernel.compile = lambda self, types: print(self, types) or compile_kernel(self, types)
"""
WARM_UP_SCRIPT = """
original_compile = Kernel.compile
for preset in ("default", "gale", "circuit", "oscillators", "blues"):
    Kernel.compile = original_compile
    instrument = oscmem.Instrument(preset)
    instrument.engine.memory.warm_up_kernels()
    report_new_specialisations()
    for command in ("voltage 1", "listen 60 90", "lock 0.5", "reward", "tap", "kick 1", "voltage .1", "wipe"):
        instrument.take(bars=3)
        instrument.send(command.split()[0], *map(float, command.split()[1:]))
    instrument.piece(bars=16)
"""
PRECOMPILE_SCRIPT = """
precompile.compile_note_generator()
precompile.compile_remaining_kernels(Path(sys.argv[1]))
for name, module in list(sys.modules.items()):
    if name.startswith("oscmem."):
        kernels = [value for value in vars(module).values() if type(value) is Kernel]
        print(*(kernel for kernel in kernels if not kernel.signatures), end="")
report_new_specialisations()
for preset in list_preset_names():
    instrument = oscmem.Instrument(preset)
    instrument.take(bars=1)
oscmem.write(instrument.take(bars=8), Path(sys.argv[1], "song.mid"), instrument)
instrument.send("seed", Path(sys.argv[1], "song.mid"))
instrument.send("save", "precompiled")
instrument.send("recall", "precompiled")
instrument.take(bars=1)
"""


def run_script(script, *args):
    return subprocess.check_output([sys.executable, "-c", SCRIPT + script, *args], text=True)


def test_no_kernel_is_compiled_or_loaded_after_warm_up():
    assert run_script(WARM_UP_SCRIPT) == ""


def test_precompiler_covers_every_kernel_for_presets_seeds_and_snapshots(tmp_path):
    assert run_script(PRECOMPILE_SCRIPT, tmp_path) == ""


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "oscmem", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports and "numpy" not in imports
