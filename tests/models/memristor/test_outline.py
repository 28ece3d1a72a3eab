import numpy as np
import pytest

from oscmem import Instrument
from oscmem.models.memristor import grid
from oscmem.models.memristor.outline import ECHO_END, ECHO_LAG, learn_outlines
from oscmem.models.memristor.phrase import KEEP_PITCH, KEEP_RHYTHM
from tests.support import parse_melody, select_notes

BAR_TICKS = 4 * grid.TICKS_PER_BEAT
MOTIF = "60 1 62 .5 64 .5 65 1 64 1 67 1 64 1 62 1 60 1"
LOW_PHRASE = f"{MOTIF} 62 1 65 1 64 1 60 1 62 4"
HIGH_PHRASE = "72 .5 74 .5 76 .5 77 .5 79 1 76 1 77 .5 76 .5 74 .5 72 .5 74 1 79 1 77 1 74 1 76 1 74 1 72 4"
AABB_SEED = f"{LOW_PHRASE} {LOW_PHRASE} {HIGH_PHRASE} {HIGH_PHRASE}"


def find_echoes(text, upbeat_beats=0):
    """Return [lag, diatonic steps, constraint] for each echo of the melody `text`."""
    notes = grid.encode_melodies(parse_melody(text))
    notes[:, grid.ONSET] -= upbeat_beats * grid.TICKS_PER_BEAT
    return [echo[ECHO_LAG:] for echo in learn_outlines([notes])[0]["echoes"].tolist() if echo[ECHO_END]]


def generate_chorus(random_seed, **controls):
    """Return the (beat in the phrase, pitch) pairs of four phrases seeded with `AABB_SEED`."""
    instrument = Instrument("solo", [parse_melody(AABB_SEED)], random_seed=random_seed, **controls)
    notes = select_notes(instrument.piece(16))
    return [
        [(note.beat % 16, note.pitch) for note in notes if note.beat // 16 == index] for index in range(4)
    ]


def test_exact_repeat_is_an_echo():
    assert find_echoes(f"{MOTIF} {MOTIF}") == [[2 * BAR_TICKS, 0, KEEP_PITCH]]


def test_sequence_is_a_transposed_echo():
    sequence = "62 1 64 .5 65 .5 67 1 65 1 69 1 65 1 64 1 62 1"
    assert find_echoes(f"{MOTIF} {sequence}") == [[2 * BAR_TICKS, 1, KEEP_PITCH]]


def test_repeated_rhythm_is_a_rhythm_echo():
    lengths = [0.75, 0.25, 1.5, 0.5, 1, 0.25, 0.25, 0.5, 2, 0.75, 0.25] * 2
    pitches = [60, 62, 64, 65, 67, 69, 71, 72, 74, 76, 77, *[72, 67] * 5, 60]
    text = " ".join(f"{pitch} {length}" for pitch, length in zip(pitches, lengths, strict=True))
    assert find_echoes(text) == [[2 * BAR_TICKS, 0, KEEP_RHYTHM]]


def test_repeated_opening_is_echoed_without_its_upbeat():
    text = f"55 1 {LOW_PHRASE[:-1]}3 55 1 {LOW_PHRASE}"
    assert find_echoes(text, upbeat_beats=1) == [[4 * BAR_TICKS, 0, KEEP_PITCH]]


def test_encoding_and_outline_do_not_depend_on_the_other_seeds():
    texts = ("60 1", f"{LOW_PHRASE} {LOW_PHRASE}", "64 2 64 2", f"{HIGH_PHRASE} {MOTIF} {HIGH_PHRASE}")
    seeds = [*map(parse_melody, texts)]
    encoded = [*map(grid.encode_melodies, seeds)]
    assert np.array_equal(grid.encode_melodies(*seeds), np.concatenate(encoded))
    assert learn_outlines(encoded).tobytes() == b"".join(
        learn_outlines([notes]).tobytes() for notes in encoded
    )


@pytest.mark.parametrize("random_seed", range(3))
def test_chorus_has_the_repeats_cadences_and_register_of_its_seed(random_seed):
    first, second, third, _ = generate_chorus(random_seed)
    assert second[1:] == first[1:]  # The copy limit may replace the note that joins them.
    assert first[-1] == (12, 62)
    assert np.mean([pitch for _, pitch in third]) > np.mean([pitch for _, pitch in first]) + 4


def test_outline_is_filled_with_different_notes_for_each_random_seed():
    assert len({tuple(generate_chorus(random_seed)[0]) for random_seed in range(6)}) >= 5


@pytest.mark.parametrize("controls", [{"memory": 0.0}, {"variation": 1.0}])
def test_low_memory_or_high_variation_overrides_the_outline(controls):
    first, second, *_ = generate_chorus(1, **controls)
    assert second != first
