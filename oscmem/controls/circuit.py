"""Controls of the simulated circuit."""

from oscmem.controls.control import Control

# fmt: off
CONTROLS = (
    Control("snap", 1.0, "Quantisation: 0 keeps the spikes' timing, 1 moves them to the clock's grid.",
            "circuit", per_voice=True),
    Control("polyphony", 3, "The most notes that spikes arriving together may sound.", "circuit", 1, 4,
            per_voice=True),
    Control("octaves", 0.0, "How strongly the seeds are also wired into other octaves, to widen the range.",
            "circuit", per_voice=True),
)
# fmt: on
