from copy import copy

from oscmem.models.memristor.evolution import evolve_phrase
from oscmem.models.memristor.grid import TICKS_PER_BEAT
from oscmem.models.memristor.phrase import ONSET, PITCH
from oscmem.storage.state import capture_state, restore_state
from tests.models.memristor.driver import create_context, create_model, generate_phrase, generate_until


def get_ticks_and_pitches(notes):
    return [[round(TICKS_PER_BEAT * note.beat), note.pitch] for note in notes]


def test_best_fitness_never_falls_and_ends_above_the_first_generation():
    _, best_scores = evolve_phrase(create_model("jazz").voices[0].network, create_context())
    assert best_scores == sorted(best_scores) and best_scores[-1] > 1.05 * best_scores[0]


def test_evolved_phrases_enter_at_the_next_bar_line_and_survive_a_recall():
    model, context = create_model(), create_context()
    generate_until(model, context, 1)
    evolved = restore_state(create_model(), capture_state(model)).evolve_phrases(copy(context))
    model.adopt_phrases(context, evolved)
    model = restore_state(create_model(), capture_state(model))
    first, second = (notes[:, [ONSET, PITCH]].tolist() for notes in list(evolved["phrases"].values())[:2])
    from_second_bar = [note for note in generate_until(model, context, 16) if note.beat >= 4]
    assert get_ticks_and_pitches(from_second_bar) == [note for note in first if note[0] >= 4 * TICKS_PER_BEAT]
    assert get_ticks_and_pitches(generate_phrase(model, context, "B1", closed=False)) == second
