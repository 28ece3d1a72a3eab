"""The values that the seeds give to `tempo: auto` and `voices: auto`.

`voices: auto` stands for the number of voices, `groove`, and each voice's `VOICE_CONTROLS`. Each of those
follows the seeds until the user sets it. Voice 1 is the melody, and the others play the parts of the first
seed that has a band, or else of the nearest bundled arrangement.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import median_low
from typing import Any

from oscmem.controls import AUTO, CONTROLS, MAX_VOICES, ControlValue
from oscmem.controls.form import CHART_FORMS
from oscmem.controls.model_registry import MELODY_ROLE, ROLE_MODELS
from oscmem.engine.settings import DEFAULT_BASS_LOW, Settings
from oscmem.engine.style import Style
from oscmem.models.melody_expression import MelodyExpression, PartSummary
from oscmem.music import Metre
from oscmem.music.instruments import get_instrument_for_program, get_kit_for_program
from oscmem.music.score import DEFAULT_VOLUME
from oscmem.osc.protocol import Command
from oscmem.storage.state import Stateful
lazy from oscmem.models.band import arrangements
lazy from oscmem.models.band.casting import Repertoire, get_arrangement
lazy from oscmem.models.band.song import Song, SongPart

BAND_MODEL = ROLE_MODELS["bass"]
VOICE_CONTROLS = (
    "role",
    "instrument",
    "level",
    "pan",
    "low",
    "high",
    "velocity",
    "accent",
    "articulation",
    "groove",
)
SELECTING_CONTROLS = ("role", "feel", "metre", "form")
"""They select which part a voice plays, so the automatic values follow them."""
_MARGINS = {"bass": (3, 4), "chords": (3, 7), "counter": (8, 5), "drums": (0, 0)}
_SEED_LEAD_MARGINS, _ARRANGED_LEAD_MARGINS = (2, 2), (5, 3)
"""The semitones that a voice may go below and above its part."""
_MIN_LEAD_RANGE = 16
_MIN_SWING = 0.25
"""Less than this is a player's unevenness."""

type _Values = dict[str, Any]


class AutomaticControls(Stateful):
    """Which controls follow the seeds."""

    STATE = {"paths": "paths"}

    def __init__(self) -> None:
        self.paths: list[str] = []
        """Such as `tempo` or `voice/2/pan`."""

    def record_command(self, command: Command) -> None:
        """Mark the control of `command` as automatic if its value is `auto`, and else as given."""
        name, _, voice = command
        if is_auto_command(command):
            paths = [name]
            if name == "voices":
                paths += ["groove", *(path for each in VOICE_CONTROLS for path in _list_voice_paths(each))]
            self.paths = list(dict.fromkeys(self.paths + paths))
        elif name in VOICE_CONTROLS or CONTROLS[name].has_auto:
            self.release_control(name, voice)

    def release_control(self, name: str, voice: int | None = None) -> None:
        """Stop `name` following the seeds, in one voice or in all."""
        released = {Command(name, (), voice).path, *(() if voice else _list_voice_paths(name))}
        self.paths = [path for path in self.paths if path not in released]

    def get_required_models(self) -> set[str]:
        return {BAND_MODEL for path in self.paths if path != "tempo"}


def is_auto_command(command: Command) -> bool:
    return CONTROLS[command.name].has_auto and command.args[0] == AUTO


def _list_voice_paths(name: str) -> list[str]:
    return [f"voice/{number}/{name}" for number in range(1, MAX_VOICES + 1)]


def _describe_part(part: SongPart | PartSummary, margins: tuple[int, int], fallback_program: int) -> _Values:
    program = part.program if part.program >= 0 else max(0, fallback_program)
    return {
        "instrument": get_instrument_for_program(program),
        "level": round(float(CONTROLS["level"].default) * part.volume / DEFAULT_VOLUME, 2),
        "pan": round(part.pan, 2),
        "low": max(part.low - margins[0], min(part.low, DEFAULT_BASS_LOW)),
        "high": part.high + margins[1],
        "velocity": part.mean_velocity,
    }


class LineUp:
    """The automatic values for one style. Construction is too slow for the timing thread."""

    def __init__(self, style: Style) -> None:
        self._style, learned = style, style.learned["expression"]
        self._expression = MelodyExpression(learned)
        self._seed_lead = PartSummary.from_row(learned["lead"][0]) if len(learned["lead"]) else None
        self._swing = round(float(learned["band_swing"][0] or learned["melody_swing"][0]), 2)
        self._repertoire = Repertoire(style.learned[BAND_MODEL]) if BAND_MODEL in style.learned else None
        for name in arrangements.list_names() if self._repertoire else ():
            get_arrangement(name)

    def list_commands(self, settings: Settings, automatic: AutomaticControls) -> Iterator[Command]:
        """Yield a command for each automatic control whose value is out of date. Apply each at once."""
        paths = set(automatic.paths)
        for name, value, voice in self._list_values(settings, paths):
            command = Command(name, (CONTROLS[name].coerce_value(value),), voice)
            if command.path in paths and command.args[0] != settings.get_value(name, voice):
                yield command

    def _list_values(
        self, settings: Settings, paths: set[str]
    ) -> Iterator[tuple[str, ControlValue, int | None]]:
        shared, repertoire = settings.shared, self._repertoire
        if not repertoire:
            yield "tempo", self._choose_tempo(None), None
            return
        metre = self._style.metre if shared["metre"] == AUTO else Metre.parse(shared["metre"])
        song = _find_song(repertoire, metre, shared["feel"])
        yield "tempo", self._choose_tempo(repertoire.find_arrangement(self._style.metre, "bass")), None
        roles = [MELODY_ROLE, *(part.role for part in song.parts)]
        if repertoire.drum_songs and "drums" not in roles:
            roles = [*roles[: MAX_VOICES - 1], "drums"]
        if paths.issuperset(_list_voice_paths("groove")):  # A shared value would replace one for a voice.
            yield "groove", self._choose_groove(repertoire, song), None
        ranks: Counter[str] = Counter()
        for number, controls in enumerate(settings.voices, 1):
            yield "role", roles[number - 1] if number <= len(roles) else MELODY_ROLE, number
            if (role := str(controls["role"])) == MELODY_ROLE:
                values = self._describe_melody(repertoire, metre, song, ranks[role])
                if shared["form"].lower() in CHART_FORMS and not ranks[role]:
                    values |= self._widen_to_head(values)
            else:
                values = self._describe_band_voice(repertoire, metre, controls, ranks[role])
            ranks[role] += 1
            for name in VOICE_CONTROLS[1:]:
                yield name, values.get(name, CONTROLS[name].default), number
        yield "voices", len(roles), None

    def _choose_tempo(self, arrangement: Song | None) -> float:
        """Prefer the song that the band plays, then the melodies, then a drummer, then the arrangement."""
        repertoire = self._repertoire
        tempos = [each for each in self._style.corpus["tempos"].tolist() if each]
        candidates = [
            *(song.tempo for song in (repertoire.band_songs if repertoire else ())),
            median_low(tempos) if tempos else None,
            *(song.tempo for song in (repertoire.drum_songs if repertoire else ())),
            arrangement.tempo if arrangement else None,
        ]
        return round(next(filter(None, candidates), float(CONTROLS["tempo"].default)), 2)

    def _choose_groove(self, repertoire: Repertoire, song: Song) -> float:
        """A seed's parts have their swing in their timing. An arrangement swings as the seeds do."""
        if song in repertoire.songs:
            return 0.0
        if self._swing >= _MIN_SWING:
            return self._swing
        is_played_straight = self._expression.has_timing or repertoire.drum_songs
        return 0.0 if is_played_straight else float(song.tables["song_groove"][0])

    def _describe_melody(self, repertoire: Repertoire, metre: Metre, song: Song, rank: int) -> _Values:
        """Only the first melody voice is the lead. Others keep the controls' defaults."""
        expression, seed_lead = self._expression, self._seed_lead
        is_seed_song = song in repertoire.songs
        groove = self._choose_groove(repertoire, song)
        if is_seed_song and not seed_lead and self._swing >= _MIN_SWING:
            groove = self._swing
        values: _Values = {"groove": groove if expression.swing < _MIN_SWING else 0.0}
        if rank:
            return values
        arrangement = repertoire.find_arrangement(metre, "bass") if is_seed_song else song
        lead = PartSummary.from_row(arrangement.tables["song_lead"][0])
        if seed_lead and is_seed_song:
            values |= _describe_part(seed_lead, _SEED_LEAD_MARGINS, lead.program)
            values["high"] = max(values["high"], values["low"] + _MIN_LEAD_RANGE)
        else:
            stated_lead = lead._replace(program=seed_lead.program) if seed_lead else lead
            values |= _describe_part(stated_lead, _ARRANGED_LEAD_MARGINS, lead.program)
        return values | ({"articulation": 1.0} if expression.has_articulation else {})

    def _widen_to_head(self, values: _Values) -> _Values:
        """Return the lead's range, widened so that a chart's head keeps its written octave."""
        pitches = self._style.learned["chart"]["notes"][:, 2]
        return {"low": pitches.min(initial=values["low"]), "high": pitches.max(initial=values["high"])}

    def _describe_band_voice(
        self, repertoire: Repertoire, metre: Metre, controls: Mapping[str, Any], rank: int
    ) -> _Values:
        role, feel = controls["role"], controls["feel"]
        arrangement = repertoire.find_arrangement(metre, role)
        songs = repertoire.drum_songs if role == "drums" and repertoire.drum_songs else repertoire.band_songs
        if feel != AUTO:
            songs = [get_arrangement(feel)]
        song = next((each for each in songs if role in each.parts_by_role), arrangement)
        parts = song.parts_by_role[role]
        part = parts[rank % len(parts)]
        values = _describe_part(part, _MARGINS[role], arrangement.parts_by_role[role][0].program)
        if role == "drums":
            values["instrument"] = get_kit_for_program(max(0, part.program))
        leading_song = song if song in repertoire.songs else _find_song(repertoire, metre, feel)
        groove = self._choose_groove(repertoire, leading_song)
        return values | {"accent": 0.0, "articulation": 1.0, "groove": groove}


def _find_song(repertoire: Repertoire, metre: Metre, feel: str) -> Song:
    """Return the song whose parts make the line-up."""
    if feel != AUTO:
        return get_arrangement(feel)
    return repertoire.band_songs[0] if repertoire.band_songs else repertoire.find_arrangement(metre, "bass")
