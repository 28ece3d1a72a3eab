"""Loading the system's shared libraries ahead of the copies that binary wheels bundle."""

import ctypes
import sys
from contextlib import suppress


def preload_audio_libraries() -> None:
    """On Linux, load the system's ALSA and JACK, if installed. Call it before importing pyo or supriya-midi.

    A wheel's own ALSA does not find the distribution's plugins (PulseAudio, PipeWire), and its own JACK
    client cannot connect to a server of another protocol version. Symbols loaded first take precedence.
    """
    if sys.platform == "linux":
        for library in ("libasound.so.2", "libjack.so.0"):
            with suppress(OSError):
                ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
