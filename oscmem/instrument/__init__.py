"""Commands applied to an engine. `Instrument` owns all musical state.

The import is lazy, so that `oscmem.instrument.snapshots` can be imported without numba.
"""

lazy from oscmem.instrument.instrument import Instrument

__all__ = ["Instrument"]
