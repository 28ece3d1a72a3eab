"""Ageing: the networks learn as they would from playing on, while the piece stays where it is."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import tee

from oscmem.engine.sequencer import Sequencer
from oscmem.music import Phrase

_TYPICAL_IOI_BEATS = 0.75


def age_networks(engine: Sequencer, clone: Sequencer, note_count: int) -> None:
    """Age each active voice of `engine` by `note_count` notes, and the chord network for as long.

    `clone` is a disposable copy of `engine`, whose form and harmony models supply the phrases.
    """
    conductor, form, end_beat = clone.conductor, clone.memory.form, 0.0

    def generate_phrases() -> Iterator[Phrase]:
        nonlocal end_beat
        while True:
            conductor.phrase = form.generate_phrase(end_beat, conductor.metre, clone.settings.voices[0])
            end_beat = conductor.phrase.end
            if not conductor.chord_override:
                conductor.update_phrase_chords()
            yield conductor.phrase

    form.restart_chorus()
    spare_phrases, *voice_phrases = tee(generate_phrases(), 1 + len(engine.active_voices))
    for voice, phrases in zip(engine.active_voices, voice_phrases, strict=True):
        voice.model.age_network(replace(engine.update_context(voice), future_phrases=phrases), note_count)
    if not end_beat:  # No model read the phrases, so a typical IOI gives the duration.
        while end_beat < note_count * _TYPICAL_IOI_BEATS:
            next(spare_phrases)
    engine.memory.harmony.copy_plastic_state(clone.memory.harmony)
