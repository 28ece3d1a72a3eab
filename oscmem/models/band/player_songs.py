"""The parts that the band has taken over from a live player."""

from oscmem.models.band.bar_network import BarNetwork
from oscmem.models.band.casting import FIRST_PLAYER_SLOT, PLAYER_ROLES
from oscmem.models.band.learning import learn_song
from oscmem.models.band.song import Song
from oscmem.models.base import LearnedArrays, StepContext
from oscmem.music.score import Score
from oscmem.storage.state import Stateful


class PlayerSongs(Stateful):
    """Each role has the latest song that the player played it in. Roles played together share a song."""

    STATE = {"tables": "_tables", "slot_indices": "_slot_indices"}

    def __init__(self) -> None:
        self._tables: list[LearnedArrays | None] = [None] * len(PLAYER_ROLES)
        """One entry for each slot from `FIRST_PLAYER_SLOT` on."""
        self._slot_indices: dict[str, int] = {}
        """The index into `_tables` for each role that has been taken over."""
        self.rebuild_derived_state()

    def rebuild_derived_state(self) -> None:
        self.networks: dict[int, BarNetwork] = {}
        """By slot."""
        for index in self._slot_indices.values():
            self._build_network(index)

    def _build_network(self, index: int) -> None:
        if tables := self._tables[index]:
            self.networks[FIRST_PLAYER_SLOT + index] = BarNetwork(Song(tables, FIRST_PLAYER_SLOT + index))

    def add_score(self, score: Score) -> Song | None:
        """Learn `score`, whose parts replace the earlier ones of their roles. Return its song."""
        if not (tables := learn_song(score)):
            return None
        roles = tables["part_role"].tolist()
        for role in roles:
            self.remove_role(role)
        index = self._tables.index(None)
        self._tables[index] = tables
        self._slot_indices |= dict.fromkeys(roles, index)
        self._build_network(index)
        return self.networks[FIRST_PLAYER_SLOT + index].song

    def remove_role(self, role: str) -> None:
        index = self._slot_indices.pop(role, None)
        if index is not None and index not in self._slot_indices.values():
            self._tables[index] = None

    def find_song(self, context: StepContext) -> Song | None:
        """Return the player's song for the voice, if it is the first voice with `adapt` in its role."""
        role = context.controls["role"]
        if role not in self._slot_indices or not context.controls["adapt"]:
            return None
        earlier_voices = context.ensemble_controls[: context.voice_index]
        if any(controls["role"] == role and controls["adapt"] for controls in earlier_voices):
            return None
        return self.networks[FIRST_PLAYER_SLOT + self._slot_indices[role]].song
