"""Imports pyo with the system's audio libraries. Importing this module raises OscmemError without pyo."""

import os

from oscmem.errors import OscmemError
from oscmem.runtime.libraries import preload_audio_libraries

preload_audio_libraries()
os.environ.setdefault("PYO_GUI_WX", "0")  # Suppresses pyo's notice about its GUI toolkit.
try:
    import pyo
except ImportError as error:
    raise OscmemError(
        f"the synth needs pyo ({error}); install it with `pip install pyo`, "
        "or play through Pd, Max or SuperCollider, or render to .mid"
    ) from error

__all__ = ["pyo"]
