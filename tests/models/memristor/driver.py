"""Helpers that run the memristor model without an engine."""

from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from oscmem import Melody, read_seeds
from oscmem.controls import get_default_controls
from oscmem.models import StepContext
from oscmem.models.memristor import MemristorModel
from oscmem.music import Phrase


class GeneratedNote(NamedTuple):
    beat: float
    pitch: int
    length: float
    velocity_factor: float
    articulation: float


@cache
def read_style(style):
    return read_seeds([style])


@cache
def learn_style(style):
    return MemristorModel.learn_melodies(read_style(style))


def create_model(style="folk", morph_style=None, random_seed=1):
    return MemristorModel(learn_style(style), morph_style and learn_style(morph_style), random_seed)


def seed_model(melodies):
    return MemristorModel(MemristorModel.learn_melodies(melodies), None, 1)


def create_context(**controls):
    return StepContext(controls=get_default_controls() | {"voltage": 0.5} | controls)


def create_crotchets(pitches):
    return Melody(np.arange(len(pitches), dtype=float), np.ones(len(pitches)), np.array(pitches))


def generate_until(model, context, end_beat):
    notes = []
    while context.beat < end_beat - 1e-6:
        if context.phrase.chords:
            context.chord = context.phrase.get_chord_at(context.beat)
        step = model.generate_step(context)
        notes += [GeneratedNote(context.beat, *note[:4]) for note in step.notes]
        context.beat += step.wait_beats
    return notes


def generate_phrase(model, context, label="A1", **phrase_fields):
    """Return the notes of the next four bars, with beats counted from their start."""
    start = round(context.beat, 6)
    context.phrase = Phrase(start, 4 * context.metre.bar_beats, label, **phrase_fields)
    notes = generate_until(model, context, start + context.phrase.length)
    return [note._replace(beat=round(note.beat - start, 6)) for note in notes]


def generate_phrases(model, context, phrase_count):
    """Return phrases of AB choruses. Those at odd indices are closed."""
    labels = ("A1", "A2", "B1", "B2")
    return [
        generate_phrase(model, context, labels[index % 4], chorus=index // 4, closed=index % 2 == 1)
        for index in range(phrase_count)
    ]


def age_model(model, context, note_count):
    """Age the voice over AB choruses."""
    labels, length = ("A1", "A2", "B1", "B2"), 4 * context.metre.bar_beats
    phrases = (
        Phrase(index * length, length, labels[index % 4], index // 4, index % 2 == 1) for index in count()
    )
    model.age_network(replace(context, future_phrases=phrases), note_count)


def generate_pitches(model, context, phrase_count):
    return [note.pitch for phrase in generate_phrases(model, context, phrase_count) for note in phrase]


def get_beats_and_pitches(notes):
    return [(note.beat, note.pitch) for note in notes]
