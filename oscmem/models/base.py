"""The protocol between the engine and a generative model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from oscmem.controls import MAX_VOICES, get_default_controls
from oscmem.errors import OscmemError
from oscmem.music import Chord, Key, Melody, Metre, Phrase
from oscmem.music.score import Score
from oscmem.music.tuning import PitchTable
from oscmem.storage.state import Array, Stateful, Tree
from oscmem.storage.stored_types import declare_stored_class

LearnedArrays = dict[str, Array]
"""What a model has learned from the seeds. Shared between instances and never modified."""
new_tuple: Any = tuple.__new__
"""`new_tuple(Step, fields)` builds a named tuple from all its fields, three times faster than its class."""
MAX_EARLY_BEATS = 0.125
"""The furthest that a note can precede its written beat: a 32nd note."""
NEUTRAL_STRESS = 0.5
"""The metric stress at which the `accent` control leaves a velocity unchanged."""
FILL_SURGE = 0.25
"""A voltage surge above this cuts long notes short and starts a drum fill."""
_MIN_VOLTAGE = 0.01


@dataclass(slots=True)
class StepContext:
    """Everything that a model may read about one voice. The engine updates it in place, so do not keep it."""

    voice_index: int = 0
    """Counted from 0."""
    beat: float = 0.0
    """The written position. It can jump either way after a reseed, a lock, a model change or a seek."""
    bar_start: float = 0.0
    metre: Metre = field(default_factory=Metre)
    key: Key = field(default_factory=Key)
    """The chosen tonic, in the seeds' mode."""
    tempo: float = 120.0
    low: int = 48
    high: int = 88
    """The pitch range, with low <= high."""
    phrase: Phrase = field(default_factory=Phrase)
    chord: Chord | None = None
    """The current chord. `/chord`, a lock or a leading model can make it differ from the phrase's plan."""
    surge: float = 0.0
    """The decaying transient of a voltage change, -1 to 1. The engine adds an accent; a model may fill."""
    energy_factor: float = 1.0
    """Multiplies the voltage: under 1 while a live player plays softly or sparsely."""
    controls: Mapping[str, Any] = field(default_factory=get_default_controls)
    """The value of every control for this voice."""
    ensemble_controls: Sequence[Mapping[str, Any]] = field(
        default_factory=lambda: [get_default_controls()] * MAX_VOICES
    )
    """The same for each of the `MAX_VOICES` voices."""
    latest_pitches: Sequence[Sequence[int]] = ((),) * MAX_VOICES
    """Each voice's latest pitches, untransposed: as this voice would write them to sound in unison.
    Lower-numbered voices are generated first on a shared beat."""
    pitch_class_shifts: Sequence[int] = (0,) * 12
    """The semitones that the engine will add to each pitch class, for another mode or a scale."""
    pitch_table: PitchTable | None = None
    """The sounding pitches of the tuning, if one is set and the voice is not a kit."""
    is_pitched: bool = True
    """False for a percussion role, whose note numbers bypass the tuning stage."""
    future_phrases: Iterable[Phrase] = ()
    """Only for `age_network`: an endless series of the phrases that would follow, counted from beat 0."""

    @property
    def voltage(self) -> float:
        """The voice's `voltage` control, raised above 0. A voice at 0 generates no steps."""
        return self.controls["voltage"] * self.energy_factor or _MIN_VOLTAGE


@declare_stored_class(
    "step_note",
    {
        "pitch": "pitch",
        "length": "length",
        "velocity_factor": "velocity_factor",
        "articulation": "articulation",
        "onset_offset": "onset_offset",
        "detune": "detune",
    },
)
class StepNote(NamedTuple):
    """One note of a step, as the model writes it."""

    pitch: int
    """In the context's key and range. The engine applies scale and transposition."""
    length: float = 0.0
    """The written length in beats; 0 stands for the step's `wait_beats`."""
    velocity_factor: float = 1.0
    """Multiplies the `velocity` control."""
    articulation: float = 1.0
    """Multiplies the sounding duration."""
    onset_offset: float = 0.0
    """Beats from the step's position, after groove, to the onset. A model registered with `plays_early`
    can go down to `-MAX_EARLY_BEATS`; for the others a negative offset may be played as 0."""
    detune: float | None = None
    """If `pitch + detune` is a degree of the tuning, the semitones to it. No mode or scale shifts it."""


class Step(NamedTuple):
    """The notes that are written at the context's beat, and the time until the voice's next step."""

    notes: tuple[StepNote, ...]
    """Empty for a rest."""
    wait_beats: float
    """Above 0."""
    spikes: tuple[tuple[str, int, int, float], ...] = ()
    """(network, source, target, strength from 0 to 1)."""
    signals: tuple[tuple[str, int, float], ...] = ()
    """(name, number, value)."""
    chord: Chord | None = None
    """From a model that leads the harmony: the chord of all voices from this beat."""
    stress: float | None = None
    """Overrides the metric stress, 0 to 1. Learned velocities carry their accents: use `NEUTRAL_STRESS`."""

    @property
    def pitches(self) -> tuple[int, ...]:
        return tuple([note.pitch for note in self.notes])


def make_rest(wait_beats: float) -> Step:
    """Return `Step((), wait_beats)`, faster than the constructor does."""
    return new_tuple(Step, ((), wait_beats, (), (), None, None))


class NetworkView(NamedTuple):
    """A network's junctions, for display and editing."""

    labels: Sequence[int]
    """For each row and column: a pitch, or a length in 24ths of a beat."""
    conductance: Array
    """By (source, target), from 0 to 1."""
    odds: Array
    """The probability that each label comes next."""


def get_junction_index(labels: Sequence[int], network: str, source: int, target: int) -> tuple[int, int]:
    """Return the row and column of the junction between two of the `labels` of `network`."""
    if source in labels and target in labels:
        return labels.index(source), labels.index(target)
    if network == "pitch":
        choices = f"its notes are {labels[0]} to {labels[-1]}, which follow `low` and `high`"
    else:
        choices = f"its lengths are {' '.join(map(str, labels))}"
    raise OscmemError(f"the {network} network has no junction from {source} to {target}; {choices}")


class Contour(NamedTuple):
    """The shape of a song, in groups of four bars."""

    intensities: tuple[float, ...]
    """Each group's rank in loudness, from 0 to 1. The first group is the intro."""
    break_index: int
    """At least two groups precede the break, and one follows it."""
    break_keeps_time: bool
    """Whether the band plays on most pulses of the break, so that the melody can rest."""


class GenerativeModel(Stateful):
    """One instance plays every voice that uses the model. It uses no clock, thread or global state.

    `learn_seeds`, `load_trained`, `age_network` and `evolve_phrases` run in a worker process, and
    `__init__` on a background thread. The other methods run on the timing thread and must return well within
    1 ms. `STATE` declares everything that changes during playback, and stays within a few megabytes for any
    corpus. Capabilities are declared in `oscmem.controls.model_registry`.
    """

    @classmethod
    def learn_seeds(cls, melodies: Sequence[Melody], scores: Sequence[Score]) -> LearnedArrays:
        """Learn from one or more melodies, and from the analysed scores that the style keeps, if any."""
        return cls.learn_melodies(melodies)

    @classmethod
    def learn_melodies(cls, melodies: Sequence[Melody]) -> LearnedArrays:
        """A melody model overrides this instead of `learn_seeds`. Melodies have any key and metre."""
        return {}

    @classmethod
    def load_trained(cls, path: Path) -> tuple[LearnedArrays, list[Melody]]:
        """Return the weights in the file `path`, and melodies in their style that seed the other models.

        Required of a model that is registered with a `trained_suffix`.
        """
        raise NotImplementedError

    def __init__(self, learned: LearnedArrays, morph_learned: LearnedArrays | None, random_seed: int) -> None:
        """`morph_learned` is the style at a `morph` of 1, if there is one."""

    def generate_step(self, context: StepContext) -> Step:
        raise NotImplementedError

    def get_node_trigger(self, context: StepContext, node: int) -> tuple[bool, float]:
        """Return whether `node`, counted from 0, triggers at this beat, and the beats to its next step.

        This and `set_weight` are required of the model that is registered with `provides_pulse`.
        """
        raise NotImplementedError

    def set_weight(self, source: int, target: int, weight: float) -> None:
        """Set the coupling, -1 to 1, from node `source` to node `target`, both counted from 0."""
        raise NotImplementedError

    def hear_note(self, context: StepContext, pitch: int, interval_beats: float) -> None:
        """Learn a player's note, `interval_beats` after their previous onset; 0 opens a phrase."""

    def answer_call(self, context: StepContext, call: Melody) -> None:
        """Respond to `call`, the phrase that the player has just finished, whose beat 0 is a pulse."""

    def get_contour(self, context: StepContext) -> Contour | None:
        """Return the shape that the arrangement follows, if the voice accompanies in a learned style."""
        return None

    def request_fill(self, context: StepContext) -> None:
        """Play a fill from the context's beat to the next bar line, if the voice has fills of its own."""

    def learn_player_score(self, score: Score) -> None:
        """Play the parts of `score`, a live player's last bars, from now on. It may take a few ms."""

    def has_player_part(self, context: StepContext) -> bool:
        """Return whether the voice plays a part from `learn_player_score`."""
        return False

    def reinforce_phrase(self, context: StepContext, amount: float) -> None:
        """Strengthen (`amount` up to 1) or weaken (down to -1) the junctions of the voice's last phrase."""

    def forget_phrase(self, context: StepContext) -> None:
        """Remove what the network learned from the voice's last phrase."""

    def age_network(self, context: StepContext, note_count: int) -> None:
        """Change the voice's network as playing `note_count` notes would."""

    def wipe_networks(self) -> None:
        """Discharge every junction of every voice, including the seeded ones."""

    def revive_voice(self, context: StepContext) -> None:
        """Return a dead, epileptic or resting voice to its seeded state."""

    def get_network_view(self, context: StepContext, network: str) -> NetworkView:
        """Return the voice's `pitch` or `rhythm` network, without changing any state."""
        raise OscmemError(f"this voice's model has no {network} network")

    def set_junction(
        self, context: StepContext, network: str, source: int, target: int, level: float | None
    ) -> None:
        """Set the junction between two labels of the view: `level` 0 cuts it, 1 is full, None restores it."""
        raise OscmemError(f"this voice's model has no {network} network")

    def evolve_phrases(self, context: StepContext) -> Tree:
        """Run a genetic search for phrases, and return the result for `adopt_phrases`."""
        raise OscmemError(
            "/evolve needs a voice with role melody and model memristor; "
            "set those, or give another voice's number"
        )

    def adopt_phrases(self, context: StepContext, evolved: Tree) -> None:
        """Play the result of `evolve_phrases` from the next bar line."""
