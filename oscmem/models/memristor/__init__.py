"""The default model: layers of memristor crossbars that generate phrases and themes.

    model, voice        the model protocol; one voice's position in the form
    voice_network       a voice's memories, configured from its controls, range and chord
    planning, themes    the plan of a phrase, with its `register`, and the guide that repeats earlier material
    generation          the kernel for one note: `rhythm` chooses its IOI, then `pitch` its pitch
    network             the layered readout, over `layers`, `context`, `crossbar` and `plastic`
    learning            what is learned from the seeds, with `harmony`, `histograms` and `outline`
    state               the list of a voice's records; each is defined beside its kernels

Terms: an IOI (inter-onset interval) is the time from a note to the next, in ticks of `grid`. Pitches are MIDI
numbers, transposed to the white keys. A current is a term of a column's log-odds, so a current of 1
multiplies the odds by e.

Each group of weights states its origin. "Fitted" weights come from `tools.fit_gains`. "Heuristic" weights are
neither fitted nor from a paper; `benchmarks.generation` measures their combined effect.
"""

from oscmem.models.memristor.model import MemristorModel

__all__ = ["MemristorModel"]
