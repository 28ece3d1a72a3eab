"""The model registry: where each model is implemented and what it can do.

To add a model, write a package with a subclass of the model base class and add one entry to `MODEL_SPECS`.
The registry imports no model, so the control table and the small processes can read it without numba.
"""

from collections.abc import Callable
from dataclasses import dataclass

MELODY_ROLE = "melody"
PERCUSSION_ROLES = ("drums",)
"""Roles whose note numbers select sounds. They are never tuned, folded into a range or transposed."""


@dataclass(frozen=True)
class ModelSpec:
    """The declaration of one model."""

    name: str
    class_path: str
    """`module:Class`, imported when a voice first needs the model."""
    roles: tuple[str, ...] = (MELODY_ROLE,)
    """The values of `role` that it plays. The `model` control selects among the melody models."""
    leads_harmony: bool = False
    """Its steps set the chord, so its voices are generated first on a shared beat."""
    monitored: bool = True
    """The engine checks its output for dead, epileptic and resting states."""
    provides_pulse: bool = False
    """Its nodes time other voices (`clocked_by`) and take `/weight`."""
    plays_early: bool = False
    """Its notes can have negative onset offsets, so the engine generates steps ahead of the clock."""
    takes_seed_expression: bool = False
    """Its notes get the micro-timing, accents and articulation of the seeds' melody."""
    scores_melodies: bool = False
    """It gives the probability of each note of a melody, for `oscmem score`."""
    trained_suffix: str | None = None
    """The file suffix of its trained weights, if it is trained offline and not from the seeds."""
    estimate_step_seconds: Callable[[int], float] | None = None
    """If a step takes milliseconds: its worst CPU time by the number of pitches, for the lookahead."""


def _estimate_circuit_step_seconds(pitch_count: int) -> float:
    """Measured on a shared core for a first note, which simulates two spikes: 1.4 µs a junction."""
    return 1.4e-6 * min(88, pitch_count) ** 2


MODEL_SPECS = {
    spec.name: spec
    for spec in (
        ModelSpec(
            "memristor",
            "oscmem.models.memristor:MemristorModel",
            scores_melodies=True,
            takes_seed_expression=True,
        ),
        ModelSpec("gale", "oscmem.models.gale:GaleModel", scores_melodies=True),
        ModelSpec(
            "circuit",
            "oscmem.models.circuit:CircuitModel",
            estimate_step_seconds=_estimate_circuit_step_seconds,
        ),
        ModelSpec(
            "oscillator", "oscmem.models.oscillator:OscillatorModel", monitored=False, provides_pulse=True
        ),
        ModelSpec(
            "lstm",
            "oscmem.models.lstm:LstmModel",
            leads_harmony=True,
            scores_melodies=True,
            trained_suffix=".lstm",
        ),
        ModelSpec(
            "band",
            "oscmem.models.band:BandModel",
            roles=("counter", "bass", "drums", "chords"),
            monitored=False,
            plays_early=True,
        ),
    )
}
MELODY_MODELS = tuple(name for name, spec in MODEL_SPECS.items() if MELODY_ROLE in spec.roles)
"""The choices of the `model` control. The first is the default."""
ROLE_MODELS = {role: name for name, spec in MODEL_SPECS.items() for role in spec.roles if role != MELODY_ROLE}
"""The model that plays each accompanying role."""
ROLES = (MELODY_ROLE, *ROLE_MODELS)
PULSE_MODEL = next(name for name, spec in MODEL_SPECS.items() if spec.provides_pulse)
