"""Competing populations that switch voices on and off.

Each group of four voices is a habitat of four Lotka-Volterra species. A voice plays while its population is
at least `depth` times its long-run mean.
"""

import math

from oscmem.controls import MAX_VOICES
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.physics import lotka_volterra
from oscmem.storage.state import Stateful

UPDATE_BEATS = 4.0
"""Voices switch on multiples of this."""
UPDATE_MODEL_TIME = 2.0
"""The populations' time per update, which makes their main period about 16 bars of 4/4."""
_INITIAL_POPULATIONS = (0.5, 0.3, 0.04, 0.4)
_SUBSTEP_COUNT = 4
_SPECIES_COUNT = len(lotka_volterra.GROWTH_RATES)
_UPDATES_BETWEEN_HABITATS = 3
"""Each habitat starts this much further along the trajectory than the previous one."""


def _advance_habitat(populations: list[float], update_count: int = 1) -> list[float]:
    for _ in range(update_count * _SUBSTEP_COUNT):
        populations = lotka_volterra.advance_populations(populations, UPDATE_MODEL_TIME / _SUBSTEP_COUNT)
    return populations


class VoiceEcology(Stateful):
    STATE = {"populations": "_populations", "update_indices": "_update_indices"}

    def __init__(self) -> None:
        self._populations = [list(_INITIAL_POPULATIONS)]
        while len(self._populations) * _SPECIES_COUNT < MAX_VOICES:
            self._populations.append(_advance_habitat(self._populations[-1], _UPDATES_BETWEEN_HABITATS))
        self._update_indices = [0] * len(self._populations)

    def is_present(self, voice_index: int, beat: float, depth: float) -> bool:
        """Advance the voice's habitat to `beat` and return whether the voice plays. All do at `depth` 0."""
        if depth <= 0:
            return True
        habitat, species = divmod(voice_index, _SPECIES_COUNT)
        update_index = math.floor(beat / UPDATE_BEATS + BEAT_TOLERANCE)
        if update_index != self._update_indices[habitat]:
            self._populations[habitat] = _advance_habitat(self._populations[habitat])
            self._update_indices[habitat] = update_index
        return self._populations[habitat][species] >= depth * lotka_volterra.EQUILIBRIUM[species]
