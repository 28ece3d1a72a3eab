"""An improvising instrument with a memristor memory and a neural-oscillator clock.

The public names are imported lazily, so that `--help` and the child processes start without numba.
"""

lazy from oscmem.errors import OscmemError
lazy from oscmem.events import Note
lazy from oscmem.files import melody_from_notes, read_seeds
lazy from oscmem.instrument import Instrument
lazy from oscmem.music import Melody
lazy from oscmem.offline.render import write
lazy from oscmem.offline.replay import replay
lazy from oscmem.scoring import score

__version__ = "0.3.0"
__all__ = [
    "Instrument",
    "Melody",
    "Note",
    "OscmemError",
    "melody_from_notes",
    "read_seeds",
    "replay",
    "score",
    "write",
]
