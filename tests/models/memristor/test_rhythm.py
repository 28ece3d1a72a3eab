import numpy as np
import pytest

from oscmem import Melody
from tests.models.memristor.driver import create_context, generate_phrases, seed_model


def generate_beats(beat_offsets):
    """Seed with bars of three subdivided beats and a plain one, and return the onsets of 32 bars."""
    onsets = np.array(
        [beat + offset for beat in range(32) for offset in (beat_offsets if beat % 4 < 3 else (0,))], float
    )
    pitches = np.random.default_rng(0).choice([60, 62, 64, 65, 67, 69], len(onsets))
    model = seed_model([Melody(onsets, np.diff(onsets, append=32), pitches)])
    notes = [note for phrase in generate_phrases(model, create_context(), 8) for note in phrase]
    return np.array([note.beat for note in notes]), 4 * len(onsets)


@pytest.mark.parametrize(
    "beat_offsets",
    [
        *((0, ticks / 24) for ticks in range(12, 20)),
        (0, 7 / 24, 0.5, 19 / 24),
        tuple(np.arange(5) / 5),
        tuple(np.arange(7) / 7),
    ],
)
def test_any_swing_or_tuplet_keeps_its_density_and_positions(beat_offsets):
    beats, expected_count = generate_beats(beat_offsets)
    assert len(beats) == pytest.approx(expected_count, rel=0.25)
    errors = np.abs(beats[:, None] % 1 - np.array(beat_offsets)).min(axis=1)
    assert np.mean(errors < 0.025) > 0.95
