"""A genetic algorithm over whole phrases, selected by `fitness`. The operators are ours.

An offspring is a guide made from its parents, which the network then plays. It therefore obeys the range, the
chords, the gate and the copy limit like any other phrase.
"""

from dataclasses import replace

from oscmem.models.base import StepContext
from oscmem.models.memristor.fitness import FitnessEvaluator
from oscmem.models.memristor.grid import TICKS_PER_BEAT, get_white_key_tonic
from oscmem.models.memristor.guides import UniformSource, choose_item, overlay_guide, transpose_guide
from oscmem.models.memristor.phrase import (
    CONSTRAINT,
    EMPTY_GUIDE,
    FORCE_PITCH,
    IOI,
    KEEP_RHYTHM,
    MAX_PHRASE_NOTES,
    ONSET,
)
from oscmem.models.memristor.planning import get_bar_and_phrase_ticks
from oscmem.models.memristor.preview import PhraseSimulator
from oscmem.models.memristor.themes import get_theme_key
from oscmem.models.memristor.voice import MemristorVoice
from oscmem.models.memristor.voice_network import VoiceNetwork
from oscmem.storage.state import Array, Tree

EVOLVED_PHRASE_COUNT = 6

# Heuristic parameters.
_POPULATION_SIZE, _ELITE_SIZE, _GENERATION_COUNT = 16, 4, 30
# Cumulative probabilities of the operators. The remainder gives a passage new pitches.
_CROSSOVER_THRESHOLD, _BAR_COPY_THRESHOLD, _DELETION_THRESHOLD = 0.25, 0.5, 0.65
_BAR_COPY_TRANSPOSITIONS = (-2, -1, 0, 0, 1, 2)
_MIN_MUTATION_BARS = 0.25  # A mutated passage is up to one bar longer than this.


def _create_offspring(
    parent: Array, other_parent: Array, bar_ticks: int, phrase_ticks: int, draw: UniformSource
) -> Array:
    """Return a guide made by crossover at a bar line, by copying a bar, or by freeing a passage."""
    target_tick, source_tick = (int(draw() * phrase_ticks / bar_ticks) * bar_ticks for _ in range(2))
    onsets, operator = parent[:, ONSET], draw()
    if operator < _CROSSOVER_THRESHOLD:
        return overlay_guide(
            parent[onsets < target_tick], other_parent[other_parent[:, ONSET] >= target_tick]
        )
    if operator < _BAR_COPY_THRESHOLD and max(target_tick, source_tick) < phrase_ticks - bar_ticks:
        bar = parent[(onsets >= source_tick) & (onsets + parent[:, IOI] <= source_tick + bar_ticks)]
        bar = transpose_guide(bar, choose_item(_BAR_COPY_TRANSPOSITIONS, draw))
        bar[:, ONSET] += target_tick - source_tick
        return overlay_guide(parent, bar)
    start_tick = int(draw() * phrase_ticks)
    is_mutated = (onsets >= start_tick) & (onsets < start_tick + bar_ticks * (_MIN_MUTATION_BARS + draw()))
    if operator < _DELETION_THRESHOLD:
        return parent[~is_mutated]
    offspring = parent.copy()
    offspring[is_mutated, CONSTRAINT] = KEEP_RHYTHM
    return offspring


def evolve_phrase(network: VoiceNetwork, context: StepContext) -> tuple[Array, list[float]]:
    """Return the fittest phrase and the best fitness of each generation. Advances `network.random_state`."""
    simulator, (bar_ticks, phrase_ticks) = (
        PhraseSimulator(network, context),
        get_bar_and_phrase_ticks(context),
    )
    evaluator = FitnessEvaluator(
        simulator.network.pitch_style, get_white_key_tonic(context.key), context.phrase.closed
    )
    draw, guides, best_scores = simulator.network.draw_uniform, [EMPTY_GUIDE] * _POPULATION_SIZE, []
    elite: list[tuple[float, Array]] = []
    for _ in range(_GENERATION_COUNT):
        phrases = [simulator.generate_phrase(guide[:MAX_PHRASE_NOTES]) for guide in guides]
        scored = [(evaluator.score_phrase(notes), notes) for notes in phrases]
        # Equal scores are taken as duplicates, so that the elite stays diverse.
        elite = list(dict(sorted([*elite, *scored], key=lambda entry: -entry[0])).items())[:_ELITE_SIZE]
        best_scores.append(elite[0][0])
        parents = [notes for _, notes in elite]
        guides = [
            _create_offspring(
                choose_item(parents, draw), choose_item(parents, draw), bar_ticks, phrase_ticks, draw
            )
            for _ in guides
        ]
    network.random_state[:] = simulator.network.random_state
    return elite[0][1], best_scores


def evolve_phrases(network: VoiceNetwork, context: StepContext) -> Tree:
    """Return `phrases` by theme key: one over the current chords, then alternately open and closed."""
    phrases, initial_random_state = {}, network.random_state.copy()
    for index in range(0 if network.is_silent else EVOLVED_PHRASE_COUNT):
        phrase = context.phrase._replace(label=f"evolved{index}", final=False)
        if index:
            phrase = phrase._replace(closed=(phrase.closed + index) % 2 == 1, chords=())
        phrase_context = replace(context, phrase=phrase)
        notes = evolve_phrase(network, phrase_context)[0]
        notes[:, CONSTRAINT] = FORCE_PITCH
        phrases[get_theme_key(phrase_context, *get_bar_and_phrase_ticks(phrase_context))] = notes
    network.random_state[:] = initial_random_state
    return {"phrases": phrases}


def adopt_phrases(voice: MemristorVoice, context: StepContext, evolved: Tree) -> None:
    """Switch to one evolved phrase at the next bar line. The others become the next new themes."""
    voice.themes.clear_themes()
    voice.themes.evolved_phrases = {key: notes.copy() for key, notes in evolved["phrases"].items()}
    voice.is_phrase_complete = False
    bar_ticks, phrase_ticks = get_bar_and_phrase_ticks(context)
    phrase_tick = round(context.phrase.start * TICKS_PER_BEAT)
    position = max(round(context.beat * TICKS_PER_BEAT), voice.latest_step_tick + 1) - phrase_tick
    position += -position % bar_ticks
    if position < context.phrase.length * TICKS_PER_BEAT:
        notes = voice.themes.promote_evolved_phrase(get_theme_key(context, bar_ticks, phrase_ticks))
        if len(notes := notes[notes[:, ONSET] >= position]):
            voice.queue_guide(notes, phrase_tick)
