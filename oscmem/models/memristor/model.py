"""The default model's implementation of the model protocol."""

from collections.abc import Sequence

from oscmem.controls import MAX_VOICES
from oscmem.models.base import GenerativeModel, LearnedArrays, NetworkView, Step, StepContext
from oscmem.models.memristor import evolution, junctions, learning, listening, preview, surprise
from oscmem.models.memristor.voice import MemristorVoice
from oscmem.models.memristor.voice_network import VoiceNetwork
from oscmem.music import Melody
from oscmem.physics.random_streams import create_streams
from oscmem.storage.state import Array, Tree
from oscmem.storage.stored_types import decode_tree

_STREAM_PURPOSE = "layered"
"""Hashed into the random streams, so changing it changes the notes of every random seed."""


class MemristorModel(GenerativeModel):
    """Each voice has its own volatile and plastic memories. The slow memory is shared and read-only."""

    STATE = {"voices": "voices"}

    @classmethod
    def learn_melodies(cls, melodies: Sequence[Melody]) -> LearnedArrays:
        return learning.learn_style(melodies)

    def __init__(self, learned: LearnedArrays, morph_learned: LearnedArrays | None, random_seed: int) -> None:
        self._style = dict(decode_tree(learned))
        # Voices compare styles by identity, so each end of the morph gets its own dict.
        styles = (self._style, dict(decode_tree(morph_learned)) if morph_learned else self._style)
        empty_style = learning.create_empty_style()
        self.voices = tuple(
            MemristorVoice(VoiceNetwork(styles, empty_style, random_state))
            for random_state in create_streams(random_seed, _STREAM_PURPOSE, MAX_VOICES)
        )

    def generate_step(self, context: StepContext) -> Step:
        return self.voices[context.voice_index].generate_step(context)

    def hear_note(self, context: StepContext, pitch: int, interval_beats: float) -> None:
        listening.hear_note(self.voices[context.voice_index], context, pitch, interval_beats)

    def answer_call(self, context: StepContext, call: Melody) -> None:
        listening.answer_call(self.voices[context.voice_index], context, call)

    def request_fill(self, context: StepContext) -> None:
        self.voices[context.voice_index].interrupt_note(context)

    def reinforce_phrase(self, context: StepContext, amount: float) -> None:
        junctions.reinforce_phrase(self.voices[context.voice_index], amount)

    def forget_phrase(self, context: StepContext) -> None:
        junctions.forget_phrase(self.voices[context.voice_index], context)

    def age_network(self, context: StepContext, note_count: int) -> None:
        preview.age_network(self.voices[context.voice_index].network, context, note_count)

    def wipe_networks(self) -> None:
        for voice in self.voices:
            voice.reset_memories(is_wiped=True)

    def revive_voice(self, context: StepContext) -> None:
        self.voices[context.voice_index].reset_memories(is_wiped=False)

    def get_network_view(self, context: StepContext, network: str) -> NetworkView:
        return junctions.get_network_view(self.voices[context.voice_index], context, network)

    def set_junction(
        self, context: StepContext, network: str, source: int, target: int, level: float | None
    ) -> None:
        junctions.set_junction(
            self.voices[context.voice_index].network, context, network, source, target, level
        )

    def evolve_phrases(self, context: StepContext) -> Tree:
        return evolution.evolve_phrases(self.voices[context.voice_index].network, context)

    def adopt_phrases(self, context: StepContext, evolved: Tree) -> None:
        evolution.adopt_phrases(self.voices[context.voice_index], context, evolved)

    def compute_surprise(self, melody: Melody) -> tuple[Array, Array]:
        """Return the bits of each note's pitch and of its IOI, with `melody` heard as a new piece."""
        return surprise.compute_surprise(self._style, melody)
