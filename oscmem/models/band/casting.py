"""Which part of which song each voice plays."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from oscmem.models.band import arrangements
from oscmem.models.band.learning import learn_song, pack_songs, unpack_song
from oscmem.models.band.song import Song, SongPart
from oscmem.models.base import LearnedArrays, StepContext
from oscmem.music import Melody, Metre
from oscmem.music.score import Score

MAX_SONGS = 6
"""Per style. More songs than this are sampled evenly."""
FIRST_ARRANGEMENT_SLOT = 2 * MAX_SONGS
FIRST_PLAYER_SLOT = FIRST_ARRANGEMENT_SLOT + arrangements.MAX_ARRANGEMENTS
PLAYER_ROLES = ("bass", "chords", "drums")
"""The band can take these over from a live player, each from another song."""
SLOT_COUNT = FIRST_PLAYER_SLOT + len(PLAYER_ROLES)


def _sample_scores(scores: Sequence[Score], count: int) -> Sequence[Score]:
    return scores[:: -(-len(scores) // count)] if scores else ()


def learn_repertoire(melodies: Sequence[Melody], scores: Sequence[Score]) -> LearnedArrays:
    """Return the tables of the seeds' accompaniments, and the bundled arrangements in order of nearness."""
    roles = [{part.role for part in score.parts} - {"melody"} for score in scores]
    drum_scores = [score for score, present in zip(scores, roles, strict=True) if present == {"drums"}]
    band_scores = [score for score, present in zip(scores, roles, strict=True) if present - {"drums"}]
    drum_scores = list(_sample_scores(drum_scores, MAX_SONGS // 2 if band_scores else MAX_SONGS))
    chosen = [*_sample_scores(band_scores, MAX_SONGS - len(drum_scores)), *drum_scores]
    songs = [song for score in chosen if (song := learn_song(score))]
    return pack_songs(songs) | {"arrangement_ranking": np.array(arrangements.rank_arrangements(melodies))}


@cache
def get_arrangement(name: str) -> Song:
    """Return the bundled arrangement `name`."""
    index = arrangements.list_names().index(name)
    return Song(unpack_song(arrangements.load_tables(), index), FIRST_ARRANGEMENT_SLOT + index)


class Repertoire:
    """The songs of one style, which take the state slots from `first_slot` on."""

    def __init__(self, learned: LearnedArrays, first_slot: int = 0) -> None:
        song_count = len(learned["songs_per_song"])
        self.songs = [Song(unpack_song(learned, index), first_slot + index) for index in range(song_count)]
        self.band_songs = [song for song in self.songs if song.has_pitched_parts]
        self.drum_songs = [song for song in self.songs if not song.has_pitched_parts]
        known_names = arrangements.list_names()
        ranking = [name for name in learned["arrangement_ranking"].tolist() if name in known_names]
        self._ranking = list(dict.fromkeys([*ranking, *known_names]))
        self._arrangements: dict[tuple[Metre, str], Song] = {}

    def find_arrangement(self, metre: Metre, role: str) -> Song:
        """Return the nearest bundled arrangement that has a part for `role`, in `metre` if there is one."""
        if (metre, role) not in self._arrangements:
            metres = arrangements.list_metres()
            names = sorted(
                self._ranking,
                key=lambda name: (
                    metres[name].is_compound != metre.is_compound,
                    metres[name].pulse_count != metre.pulse_count,
                ),
            )
            songs = map(get_arrangement, names)
            self._arrangements[metre, role] = next(song for song in songs if role in song.parts_by_role)
        return self._arrangements[metre, role]

    def find_song(self, metre: Metre, role: str, chorus: int = 0) -> Song:
        """Return the song that supplies `role`. Several songs take turns, a chorus each."""
        songs = self.drum_songs if role == "drums" and self.drum_songs else self.band_songs
        if any(role in song.parts_by_role for song in songs):
            return songs[chorus % len(songs)]
        return self.find_arrangement(metre, role)


def cast_voice(repertoire: Repertoire, context: StepContext) -> tuple[Song, SongPart | None]:
    """Return the voice's song and part. The n-th voice of a role plays the song's n-th part of that role."""
    role, feel = context.controls["role"], context.controls["feel"]
    if feel == "auto":
        song = repertoire.find_song(context.metre, role, context.phrase.chorus)
    elif role not in (song := get_arrangement(feel)).parts_by_role:
        song = repertoire.find_arrangement(context.metre, role)
    if not (parts := song.parts_by_role.get(role)):
        return song, None
    rank = sum(controls["role"] == role for controls in context.ensemble_controls[: context.voice_index])
    if rank >= len(parts) and feel == "auto" and song in repertoire.band_songs[1:]:
        return song, None  # The line-up is that of the first song.
    return song, parts[rank % len(parts)]


def must_fill_in(song: Song, part: SongPart, bar: int, context: StepContext) -> bool:
    """Return whether the voice plays although its part rests in `bar`.

    It does if the line-up lacks the parts that play, or if only the bass would state a chord that was typed.
    """
    if context.controls["chords"] not in ("auto", "none") and [part] == song.harmonic_parts[:1]:
        playing = [each for each in song.parts if each.plays_in_bar[bar] and each.role != "drums"]
        if playing and all(each not in song.harmonic_parts for each in playing):
            return True
    voices = context.ensemble_controls[: context.controls["voices"]]
    is_principal = part.role != "counter" and part is song.parts_by_role[part.role][0]
    return is_principal and sum(controls["role"] != "melody" for controls in voices) < len(song.parts)
