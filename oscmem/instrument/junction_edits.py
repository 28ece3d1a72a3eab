"""The user's junction cuts and boosts, kept so that they can be applied to relearned networks."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from oscmem.controls.model_registry import MELODY_ROLE
from oscmem.engine.engine import Engine
from oscmem.engine.voice import Voice
from oscmem.errors import OscmemError
from oscmem.models import StepContext
from oscmem.music import Key
from oscmem.storage.state import Stateful
from oscmem.storage.stored_types import declare_stored_class


@declare_stored_class(
    "junction_edit",
    {
        "voice": "voice", "model": "model", "role": "role", "network": "network", "source": "source",
        "target": "target", "tonic": "tonic", "mode": "mode", "low": "low", "high": "high", "level": "level",
    },
)  # fmt: skip
class JunctionEdit(NamedTuple):
    """One `/junction` command. All fields before `level` identify the junction."""

    voice: int
    """Counted from 1."""
    model: str
    role: str
    network: str
    source: int
    target: int
    tonic: int
    """Models store junctions relative to the key, so `source` and `target` are pitches in this key."""
    mode: str
    low: int
    """The voice's range at the time, which contains `source` and `target`."""
    high: int
    level: float


class JunctionEditLog(Stateful):
    """The last edit of each junction, oldest first."""

    STATE = {"edits": "rows"}

    def __init__(self) -> None:
        self._edits: dict[tuple[Any, ...], JunctionEdit] = {}

    @property
    def rows(self) -> deque[JunctionEdit]:
        return deque(self._edits.values())

    @rows.setter
    def rows(self, rows: deque[JunctionEdit]) -> None:
        self._edits = {}
        for row in rows:
            self._add_edit(row)

    def _add_edit(self, edit: JunctionEdit) -> None:
        junction = edit[:-1]
        self._edits.pop(junction, None)
        self._edits[junction] = edit

    def clear(self) -> None:
        self._edits.clear()

    def set_junction(
        self, engine: Engine, voice_number: int, network: str, source: int, target: int, level: float
    ) -> None:
        """Set a junction of the voice's current model to `level` (0 to 1), and log the edit."""
        voice = engine.voices[voice_number - 1]
        context = engine.update_context(voice)
        voice.model.set_junction(context, network, source, target, level)
        model = next(name for name, model in engine.memory.models.items() if model is voice.model)
        junction = voice_number, model, context.controls["role"], network, source, target
        self._add_edit(JunctionEdit(*junction, *context.key, context.low, context.high, level))

    def restore_junction(
        self, engine: Engine, voice_number: int, network: str, source: int, target: int
    ) -> None:
        """Return a junction of the voice's current model to its seeded level, and drop its edits."""
        voice = engine.voices[voice_number - 1]
        context = engine.update_context(voice)
        voice.model.set_junction(context, network, source, target, None)
        for edit in list(self._iterate_voice_edits(voice)):
            if edit.network == network and _get_labels(edit, context, (source, target)) == (source, target):
                del self._edits[edit[:-1]]

    def get_levels(self, voice: Voice, network: str, labels: Sequence[int]) -> dict[tuple[int, int], float]:
        """Return the level of each edited junction of a network, by its labels in the current key."""
        return {
            _get_labels(edit, voice.context, labels): edit.level
            for edit in self._iterate_voice_edits(voice)
            if edit.network == network
        }

    def _iterate_voice_edits(self, voice: Voice) -> Iterator[JunctionEdit]:
        identity = voice.context.voice_index + 1, voice.spec.name, voice.context.controls["role"]
        return (edit for edit in self._edits.values() if edit[:3] == identity)

    def reapply_voice_edits(self, voice: Voice) -> None:
        """Apply the edits of `voice` again, after automatic recovery has reset its networks."""
        context = voice.context
        for edit in self._iterate_voice_edits(voice):
            with suppress(OscmemError):  # The junction is outside the current range.
                voice.model.set_junction(context, edit.network, *_get_labels(edit, context, ()), edit.level)

    def reapply_edits(self, engine: Engine, edits: deque[JunctionEdit], previous_key: Key) -> None:
        """Apply `edits` to newly built networks, and log them.

        Added seeds can change the key from `previous_key`. An edit that was made in that key keeps its
        pitches. An edit that a change of `key` has since transposed keeps its scale degrees.
        """
        for edit in edits:
            context = engine.update_context(engine.voices[edit.voice - 1])
            key = Key(edit.tonic, edit.mode)
            if key == previous_key:
                key = context.key
            controls = {**context.controls, "role": edit.role}
            context = replace(context, key=key, low=edit.low, high=edit.high, controls=controls)
            with suppress(OscmemError):  # A model with a fixed node count has other pitches in another key.
                model = engine.memory.models[edit.model]
                model.set_junction(context, edit.network, edit.source, edit.target, edit.level)
            self._add_edit(edit._replace(tonic=key.tonic, mode=key.mode))


def _get_labels(edit: JunctionEdit, context: StepContext, labels: Sequence[int]) -> tuple[int, int]:
    """Return the source and target of `edit` in the key of `context`.

    In an accompanying voice one octave stands for all, so each is moved to its pitch class in `labels`.
    """
    if edit.network != "pitch" or not context.is_pitched:
        return edit.source, edit.target
    shift = context.key.shift - Key(edit.tonic, edit.mode).shift
    by_pitch_class = {} if edit.role == MELODY_ROLE else {label % 12: label for label in labels}
    source, target = edit.source + shift, edit.target + shift
    return by_pitch_class.get(source % 12, source), by_pitch_class.get(target % 12, target)
