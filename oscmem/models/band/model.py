"""The band behind the model protocol."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from oscmem.controls import MAX_VOICES
from oscmem.controls.model_registry import MELODY_ROLE
from oscmem.models.band import drums, network_view
from oscmem.models.band.bar_network import BarNetwork, BarWalk
from oscmem.models.band.bar_plan import plan_bar
from oscmem.models.band.casting import MAX_SONGS, SLOT_COUNT, Repertoire, cast_voice, learn_repertoire
from oscmem.models.band.junctions import (
    compute_seeded_charges,
)
from oscmem.models.band.melody_chords import MelodyChords
from oscmem.models.band.player import BandPlayer
from oscmem.models.band.player_songs import PlayerSongs
from oscmem.models.band.song import Pattern, Song, SongPart
from oscmem.models.base import (
    FILL_SURGE,
    Contour,
    GenerativeModel,
    LearnedArrays,
    NetworkView,
    Step,
    StepContext,
    make_rest,
)
from oscmem.models.morph import uses_morph_target
from oscmem.music import Melody
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.score import Score
from oscmem.physics.random_streams import create_streams, draw_uniform

RECOVERY_BEATS = 16
"""With `recover`, a wiped voice revives itself after this long."""
_NOTES_PER_PHRASE = 24
"""How many of `/age`'s melody notes stand for one phrase."""
_MAX_AGED_PHRASES = 2000
"""The plastic charges forget what is older than this."""
_WALK_STREAM = MAX_VOICES


@lru_cache(maxsize=SLOT_COUNT)
def _build_network(song: Song) -> BarNetwork:
    return BarNetwork(song)


class BandModel(GenerativeModel):
    STATE = {
        "players": "_players",
        "walks": "_walks",
        "melody_chords": "_melody_chords",
        "player_songs": "_player_songs",
        "random_streams": "_streams",
    }

    @classmethod
    def learn_seeds(cls, melodies: Sequence[Melody], scores: Sequence[Score]) -> LearnedArrays:
        return learn_repertoire(melodies, scores)

    def __init__(self, learned: LearnedArrays, morph_learned: LearnedArrays | None, random_seed: int) -> None:
        self._repertoire = Repertoire(learned)
        self._morph_repertoire = Repertoire(morph_learned, MAX_SONGS) if morph_learned else self._repertoire
        for song in (*self._repertoire.songs, *self._morph_repertoire.songs):
            _build_network(song)  # Built now, and not on the timing thread.
            for part in song.parts:
                compute_seeded_charges(part, song.metre.bar_beats)
        self._streams = create_streams(random_seed, "band", MAX_VOICES + 1)
        self._players = tuple(BandPlayer(self._streams, index) for index in range(MAX_VOICES))
        self._walks = tuple(BarWalk() for _ in range(SLOT_COUNT))
        self._melody_chords, self._player_songs = MelodyChords(), PlayerSongs()

    def _get_network(self, song: Song) -> BarNetwork:
        return self._player_songs.networks.get(song.slot) or _build_network(song)

    def _cast_voice(self, context: StepContext) -> tuple[Song, SongPart | None]:
        if song := self._player_songs.find_song(context):
            return song, song.parts_by_role[context.controls["role"]][0]
        return cast_voice(self._get_repertoire(context), context)

    def learn_player_score(self, score: Score) -> None:
        if song := self._player_songs.add_score(score):
            self._walks = (*self._walks[: song.slot], BarWalk(), *self._walks[song.slot + 1 :])
            self._recast_voices()

    def has_player_part(self, context: StepContext) -> bool:
        return self._player_songs.find_song(context) is not None

    def _recast_voices(self) -> None:
        """Make each voice look up its song at its next step. Its plan stays if the song is the same."""
        for player in self._players:
            player.rebuild_derived_state()

    def _get_repertoire(self, context: StepContext) -> Repertoire:
        """Midway through a morph, every two bars go to either style, and the whole band goes with them."""
        span = round(context.bar_start / context.metre.bar_beats) // 2
        is_target = uses_morph_target(context.controls["morph_rhythm"], span)
        return self._morph_repertoire if is_target else self._repertoire

    def generate_step(self, context: StepContext) -> Step:
        bar_beats, controls = context.metre.bar_beats, context.controls
        if bars_away := (context.beat - context.bar_start + BEAT_TOLERANCE) // bar_beats:
            # `/step`, a lock or an oscillator is taking notes outside the current bar.
            context = replace(context, bar_start=context.bar_start + bars_away * bar_beats)
        player = self._players[context.voice_index]
        if context.bar_start != player.bar_start or player.casting != (controls["role"], controls["feel"]):
            self._start_bar(player, context)
        if player.plan is None or player.junctions.is_wiped:
            return make_rest(context.bar_start + bar_beats - context.beat)
        is_ending = (
            context.phrase.final and context.bar_start + bar_beats > context.phrase.end - BEAT_TOLERANCE
        )
        if not context.chord and player.part.role != "drums":
            if context.phrase.chords and not is_ending:  # N.C.
                return make_rest(player.writer.get_beats_to_chord_check(context))
            context = replace(context, chord=self._melody_chords.choose_chord(context, is_ending))
        if is_ending:
            return player.generate_final_step(context)
        if player.part.role != "drums":
            return player.generate_step(context, player.pattern)
        if (
            context.surge > FILL_SURGE
            and not 0 <= player.fill_start <= context.beat < player.fill_end + bar_beats
        ):
            self._schedule_fill(player, context, context.beat)
        if player.fill_start - BEAT_TOLERANCE <= context.beat < player.fill_end - BEAT_TOLERANCE:
            return player.generate_step(context, self._get_fill(player, context))
        step = player.generate_step(context, player.pattern)
        to_fill = player.fill_start - context.beat
        return step._replace(wait_beats=to_fill) if BEAT_TOLERANCE < to_fill < step.wait_beats else step

    def _start_bar(self, player: BandPlayer, context: StepContext) -> None:
        """Cast the voice and plan its bar. After a recall in the middle of a bar, keep the stored plan."""
        controls, previous_plan = context.controls, player.plan
        is_same_bar, was_cast = context.bar_start == player.bar_start, bool(player.casting)
        song, part = self._cast_voice(context)
        player.casting = controls["role"], controls["feel"]
        if not is_same_bar:
            self._update_junctions(player, context)
        if part is None:
            player.bar_start, player.plan = context.bar_start, None
            return
        is_stored = is_same_bar and not was_cast
        if not (is_stored and previous_plan and previous_plan[:2] == (song.slot, part.index)):
            network, walk = self._get_network(song), self._walks[song.slot]
            follows_fill = abs(player.fill_end - context.bar_start) < BEAT_TOLERANCE
            if previous_plan and previous_plan.slot == song.slot and not is_same_bar:
                follows_fill |= bool(network.is_fill[previous_plan.second_bar % song.bar_count])
            walk.advance_to_bar(network, context, self._streams, _WALK_STREAM)
            draw = draw_uniform(self._streams, context.voice_index)
            player.plan = plan_bar(network, walk, part, context, draw, follows_fill and part.role == "drums")
        assert player.plan
        player.bar_start = context.bar_start
        player.load_pattern(song, part, player.plan.build_pattern(part, context.metre), context.metre)
        self._apply_section(player, context)

    def _apply_section(self, player: BandPlayer, context: StepContext) -> None:
        """Give a song without dynamics those of the section, and fill into the next section if it asks."""
        phrase, network = context.phrase, self._get_network(player.song)
        has_dynamics = network.contour or player.song.slot in self._player_songs.networks
        player.intensity_offset = 0.0 if has_dynamics or phrase.intensity is None else phrase.intensity - 0.5
        is_last_bar = context.bar_start + context.metre.bar_beats > phrase.end - BEAT_TOLERANCE
        if not (phrase.has_fill and is_last_bar and player.plan and context.beat == context.bar_start):
            return
        if player.part.role == "drums":
            needs_fill = (
                network.is_fill.any() and not network.is_fill[player.plan.second_bar % player.song.bar_count]
            )
        else:
            voices = context.ensemble_controls[: context.controls["voices"]]
            needs_fill = all(controls["role"] != "drums" for controls in voices)
        if needs_fill:
            self.request_fill(context)

    def get_contour(self, context: StepContext) -> Contour | None:
        """Return that of the voice's song, or of the nearest bundled arrangement if the song has none."""
        song, _ = cast_voice(self._repertoire, context)
        return (
            self._get_network(song).contour
            or self._get_network(self._repertoire.find_arrangement(context.metre, "bass")).contour
        )

    def _update_junctions(self, player: BandPlayer, context: StepContext) -> None:
        """At a bar line: apply the last phrase's feedback, and revive a wiped voice when it is due."""
        if context.bar_start == context.phrase.start:
            player.junctions.end_phrase(context.controls["plasticity"])
        if not player.junctions.is_wiped:
            player.silent_beats = 0.0
        elif player.silent_beats >= RECOVERY_BEATS and context.controls["recover"]:
            self.revive_voice(context)
        else:
            player.silent_beats += context.metre.bar_beats

    def _schedule_fill(self, player: BandPlayer, context: StepContext, start: float) -> None:
        """Fill from the beat `start` to the first bar line that leaves room for a pulse."""
        bar_beats = context.metre.bar_beats
        end = context.bar_start + bar_beats
        player.fill_start = start
        player.fill_end = (
            end if end - start >= context.metre.pulse_beats - BEAT_TOLERANCE else end + bar_beats
        )

    def _get_fill(self, player: BandPlayer, context: StepContext) -> Pattern:
        """Return one of the song's three biggest fills, or a bundled arrangement's if it has none."""
        song = player.song
        if not self._get_network(song).is_fill.any():
            song = self._repertoire.find_arrangement(context.metre, "drums")
        network = self._get_network(song)
        bars = np.argsort(-network.fill_scores, kind="stable")[: np.clip(network.is_fill.sum(), 1, 3)]
        bar = int(bars[round(player.fill_end / context.metre.bar_beats) % len(bars)])
        pattern = song.parts_by_role["drums"][0].get_pattern(bar, context.metre)
        return drums.extend_fill(pattern, context.metre.bar_beats)

    def request_fill(self, context: StepContext) -> None:
        player, middle = self._players[context.voice_index], context.bar_start + context.metre.bar_beats / 2
        start = max(context.beat, middle)
        if context.bar_start + context.metre.bar_beats - start < context.metre.pulse_beats - BEAT_TOLERANCE:
            start = middle + context.metre.bar_beats
        self._schedule_fill(player, context, start)

    def reinforce_phrase(self, context: StepContext, amount: float) -> None:
        player = self._players[context.voice_index]
        player.junctions.reinforce_recent(amount)
        if player.plan:
            self._walks[player.plan.slot].reinforce_group(amount / max(1, context.controls["voices"] - 1))

    def forget_phrase(self, context: StepContext) -> None:
        player = self._players[context.voice_index]
        player.junctions.forget_recent()
        self._player_songs.remove_role(context.controls["role"])
        self._recast_voices()
        if player.plan:
            self._walks[player.plan.slot].forget_group()

    def age_network(self, context: StepContext, note_count: int) -> None:
        """Walk the song's groups as the band would. The first voice of each song does so for all."""
        song, _ = self._cast_voice(context)
        for index, controls in enumerate(context.ensemble_controls[: context.voice_index]):
            earlier = replace(context, voice_index=index, controls=controls)
            if controls["role"] != MELODY_ROLE and self._cast_voice(earlier)[0] is song:
                return
        for _ in range(min(_MAX_AGED_PHRASES, note_count // _NOTES_PER_PHRASE)):
            self._walks[song.slot].draw_group(self._get_network(song), context, self._streams, _WALK_STREAM)

    def wipe_networks(self) -> None:
        self._player_songs = PlayerSongs()
        self._recast_voices()
        for player in self._players:
            player.junctions.clear_charges(is_wiped=True)

    def revive_voice(self, context: StepContext) -> None:
        self._players[context.voice_index].junctions.clear_charges(is_wiped=False)

    def get_network_view(self, context: StepContext, network: str) -> NetworkView:
        song, part = self._cast_voice(context)
        seeded_charges = compute_seeded_charges(part or song.parts[0], song.metre.bar_beats)
        return network_view.build_view(self._players[context.voice_index], seeded_charges, context, network)

    def set_junction(
        self, context: StepContext, network: str, source: int, target: int, level: float | None
    ) -> None:
        network_view.set_junction(self._players[context.voice_index], context, network, source, target, level)
