"""The built-in synth: `python -m oscmem.synth` plays live, and `offline.write_audio` renders the same sound.

Importing this package does not import pyo.
"""

from oscmem.errors import OscmemError

BACKENDS = ("auto", "portaudio", "jack")
EXIT_NO_AUDIO = 3
"""The exit status of the live synth after a `NoAudioError`."""


class NoAudioError(OscmemError):
    """No audio output is available, or the one in use has stopped."""
