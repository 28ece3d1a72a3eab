import numpy as np
import pytest

from oscmem.engine.ecology import VoiceEcology
from oscmem.physics import lotka_volterra
from oscmem.storage.state import capture_state, restore_state


def record_presence(depth, bars=400, voices=8):
    voice_ecology = VoiceEcology()
    return np.array(
        [[voice_ecology.is_present(voice, 4 * bar, depth) for voice in range(voices)] for bar in range(bars)]
    )


def integrate_populations(start, steps=8000):
    populations = [start]
    for _ in range(steps):
        populations.append(lotka_volterra.advance_populations(populations[-1], 0.5))
    return np.array(populations)


def test_populations_stay_bounded_and_average_the_equilibrium():
    populations = integrate_populations([0.5, 0.3, 0.04, 0.4])
    assert populations.min() > 1e-4 and populations.max() < 1
    assert populations.mean(axis=0) == pytest.approx(lotka_volterra.EQUILIBRIUM, abs=0.005)


def test_trajectory_is_sensitive_to_initial_populations():
    assert (
        np.abs(
            integrate_populations([0.5, 0.3, 0.04, 0.4]) - integrate_populations([0.5 + 1e-9, 0.3, 0.04, 0.4])
        ).max()
        > 0.1
    )


def test_higher_depth_leaves_fewer_voices():
    shares = [record_presence(depth).mean() for depth in (0, 0.3, 0.6, 1)]
    assert shares[0] == 1 and shares == sorted(set(shares), reverse=True) and shares[-1] > 0.35


def test_full_depth_switches_voices_independently_and_never_all_off():
    playing = record_presence(1)
    assert np.diff(playing, axis=0).sum(axis=0).min() > 10
    assert len({column.tobytes() for column in playing.T}) == 8
    assert playing[:, :4].any(axis=1).all()


def test_restored_ecology_continues_identically():
    first = VoiceEcology()
    for beat in range(50):
        first.is_present(0, beat, 1)
    second = restore_state(VoiceEcology(), capture_state(first))
    assert all(first.is_present(0, beat, 1) == second.is_present(0, beat, 1) for beat in range(50, 400))
