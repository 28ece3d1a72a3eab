"""A ctypes binding to the part of FluidSynth 2 that the synth uses. The library is loaded on first use."""

import ctypes
import os
import sys
from contextlib import suppress
from ctypes import c_char_p, c_double, c_int, c_uint, c_void_p
from ctypes.util import find_library
from functools import cache
from itertools import chain

from oscmem.errors import OscmemError

FAILED = -1
LIBRARY_VARIABLE = "OSCMEM_FLUIDSYNTH"
"""The environment variable that gives the library's path."""
_LIBRARY_NAMES = ("fluidsynth", "libfluidsynth-3", "libfluidsynth-2", "libfluidsynth")
_MACOS_PATHS = ("/opt/homebrew/lib/libfluidsynth.dylib", "/opt/local/lib/libfluidsynth.dylib")
"""Homebrew's and MacPorts' directories, which the dynamic loader does not search."""
_INSTALL_HINTS = {
    "darwin": "run `brew install fluid-synth`",
    "win32": "unzip a release from github.com/FluidSynth/fluidsynth and add its bin directory to PATH",
}
_LINUX_INSTALL_HINT = "install it, as with `sudo apt install libfluidsynth3`"
_LOG_LEVEL_COUNT = 5
_PROTOTYPES = {
    "fluid_version_str": (c_char_p,),
    "fluid_set_log_function": (c_void_p, c_int, c_void_p, c_void_p),
    "new_fluid_settings": (c_void_p,),
    "delete_fluid_settings": (None, c_void_p),
    "fluid_settings_setint": (c_int, c_void_p, c_char_p, c_int),
    "fluid_settings_setnum": (c_int, c_void_p, c_char_p, c_double),
    "new_fluid_synth": (c_void_p, c_void_p),
    "delete_fluid_synth": (None, c_void_p),
    "fluid_synth_sfload": (c_int, c_void_p, c_char_p, c_int),
    "fluid_synth_get_sfont_by_id": (c_void_p, c_void_p, c_int),
    "fluid_sfont_iteration_start": (None, c_void_p),
    "fluid_sfont_iteration_next": (c_void_p, c_void_p),
    "fluid_preset_get_banknum": (c_int, c_void_p),
    "fluid_preset_get_num": (c_int, c_void_p),
    "fluid_synth_program_select": (c_int, c_void_p, c_int, c_int, c_int, c_int),
    "fluid_synth_activate_tuning": (c_int, c_void_p, c_int, c_int, c_int, c_int),
    "fluid_synth_tune_notes": (c_int, c_void_p, c_int, c_int, c_int, c_void_p, c_void_p, c_int),
    "fluid_synth_start": (c_int, c_void_p, c_uint, c_void_p, c_int, c_int, c_int, c_int),
    "fluid_synth_stop": (c_int, c_void_p, c_uint),
    "fluid_synth_all_notes_off": (c_int, c_void_p, c_int),
    "fluid_synth_process": (c_int, c_void_p, c_int, c_int, c_void_p, c_int, c_void_p),
}
"""Each function's result type, then its argument types."""


def get_install_hint() -> str:
    if explicit_path := os.environ.get(LIBRARY_VARIABLE):
        return f"correct or unset {LIBRARY_VARIABLE}={explicit_path}"
    return _INSTALL_HINTS.get(sys.platform, _LINUX_INSTALL_HINT)


@cache
def load_library() -> ctypes.PyDLL:
    """Return the library with its logging disabled, or raise OscmemError.

    Its calls keep the GIL, because the audio callback would otherwise wait to regain it after each one.
    """
    explicit_path = os.environ.get(LIBRARY_VARIABLE)
    paths = [explicit_path] if explicit_path else chain(map(find_library, _LIBRARY_NAMES), _MACOS_PATHS)
    for path in filter(None, paths):
        with suppress(OSError, AttributeError):  # AttributeError: version 1, or another library.
            library = ctypes.PyDLL(path)
            for name, (result_type, *argument_types) in _PROTOTYPES.items():
                function = getattr(library, name)
                function.restype, function.argtypes = result_type, argument_types
            for level in range(_LOG_LEVEL_COUNT):
                library.fluid_set_log_function(level, None, None)
            return library
    raise OscmemError(
        f"a SoundFont needs the FluidSynth 2 library, which was not found; {get_install_hint()}"
    )
