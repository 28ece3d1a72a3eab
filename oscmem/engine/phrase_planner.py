"""The succession of phrases and sections, and the cues that change it."""

from abc import abstractmethod
from typing import NamedTuple

from oscmem.controls.form import CHART_FORMS
from oscmem.engine.arranged_phrases import arrange_phrase, find_contour
from oscmem.engine.chart_phrases import ChartPlan
from oscmem.engine.memory import StyleMemory
from oscmem.engine.settings import Settings, get_lead_controls
from oscmem.models.form.arrangement import STEP_BARS, Arrangement
from oscmem.music import Key, Metre, Phrase
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.phrase import BREAK, CLIMAX, ENDING, HEAD, INTRO, SOLO
from oscmem.storage.state import Stateful
from oscmem.storage.stored_types import declare_stored_class

ENDING_BARS, SHORT_ENDING_BARS = 4, 2
"""The length of the ending after one `/end`, and after a second one."""
DEFAULT_PIECE_BARS = 32
_BLUES_BARS = 12
_FORM_PERIOD_BARS = 96
"""After a seek, the form is counted from the last multiple of this, which the usual forms divide."""


@declare_stored_class("section_cue", {"name": "name", "intensity": "intensity"})
class SectionCue(NamedTuple):
    name: str
    intensity: float | None = None
    """Set for a section that a preset names, which lasts until the next cue."""

    @property
    def letter(self) -> str:
        """The letter of the form that it names, if any."""
        return self.name if self.intensity is None and len(self.name) == 1 else ""


def _mark_ending(phrase: Phrase) -> Phrase:
    return phrase._replace(final=True, section=ENDING, opens_section=True, melody_rests=False, has_fill=False)


class PhrasePlanner(Stateful):
    """The part of the conductor that works in whole bars. A cue takes effect at the next bar line."""

    STATE = {
        "bar": "bar",
        "bar_start": "bar_start",
        "metre": "metre",
        "phrase": "phrase",
        "next_phrase": "_next_phrase",
        "restart_form": "restart_form",
        "restart_origin": "_restart_origin",
        "origin": "_origin",
        "arrangement_origin": "_arrangement_origin",
        "piece_bars": "_piece_bars",
        "pending_cue": "pending_cue",
        "active_cue": "_active_cue",
        "is_section_new": "is_section_new",
        "last_bar": "last_bar",
        "ending_bar": "ending_bar",
    }

    def __init__(self, memory: StyleMemory, settings: Settings) -> None:
        self.memory, self.settings = memory, settings
        self.bar, self.bar_start, self.metre = 1, 0.0, Metre()
        self.phrase = Phrase(length=0.0)
        self._next_phrase: Phrase | None = None
        self.restart_form = False
        """Whether the next bar begins a new chorus."""
        self._restart_origin = False
        """Whether the next bar is also the new `_origin`."""
        self._origin = 0.0
        """The beat at which the current preset, progression or cued section began."""
        self._arrangement_origin: float | None = None
        """The beat of the arrangement's first step. None until the next phrase has set it."""
        self._piece_bars = 0
        """The length to which the arrangement is stretched, or 0 in endless play."""
        self.pending_cue: SectionCue | None = None
        self._active_cue: SectionCue | None = None
        self.is_section_new = False
        """Whether the phrase's section has yet to be announced."""
        self.last_bar: int | None = None
        """The bar on which the piece ends, if it does."""
        self.ending_bar: int | None = None
        """The first bar of a cued ending. If it is set, playback stops after `last_bar`."""

    @property
    @abstractmethod
    def next_bar(self) -> int:
        """The number of the first bar that has not begun."""

    @property
    def _form_name(self) -> str:
        return str(self.settings.shared["form"]).lower()

    @property
    def plays_chart(self) -> bool:
        return self._form_name in CHART_FORMS

    def list_section_names(self) -> list[str]:
        """Return the piece's own sections that can be cued."""
        if self.plays_chart:
            return [HEAD, SOLO, ENDING]
        letters = self.memory.form.list_section_letters(self._form_name)
        return [INTRO, *letters, BREAK, CLIMAX, ENDING] if self._find_arrangement() else [*letters, ENDING]

    def get_default_piece_bars(self) -> int:
        """Return a length that completes the form: for a chart, two heads around two solo choruses."""
        if self.plays_chart:
            return self.memory.chart.has_pickup + 4 * self.memory.chart.bar_count
        return 3 * _BLUES_BARS if self._form_name == "twelve-bar" else DEFAULT_PIECE_BARS

    def plan_piece(self, first_bar: int, bar_count: int) -> int:
        """End after `bar_count` bars from `first_bar`. Return that count, rounded to a chart's choruses."""
        if self.plays_chart:
            chorus_bars = self.memory.chart.bar_count
            start_bar = self._get_chart_position(first_bar)
            chorus_count = max(1, start_bar // chorus_bars + 1, round((start_bar + bar_count) / chorus_bars))
            bar_count = chorus_count * chorus_bars - start_bar
        self.last_bar = self._piece_bars = first_bar + bar_count - 1
        return bar_count

    def cue_section(self, cue: SectionCue) -> None:
        self.cancel_ending()
        self.pending_cue = cue
        self.restart_origin()

    def restart_origin(self) -> None:
        """Make the next bar the first of a chorus and of the progression."""
        self.restart_form = self._restart_origin = True

    def restart_sections(self) -> None:
        """Make the next bar the first of the piece, unless a section is cued for it."""
        self.cancel_ending()
        self._active_cue = self._arrangement_origin = None
        self._piece_bars = 0
        self.restart_origin()

    def cancel_ending(self) -> None:
        if self.ending_bar:
            self.last_bar = self.ending_bar = None

    def _cue_ending(self, next_bar: int, next_bar_line: float) -> None:
        """End after the current phrase or chorus; or, if an ending is already cued, from `next_bar`."""
        phrase_bars = 0 if self.restart_form else self._count_bars(next_bar_line, self.phrase.end)
        self._next_phrase = None
        if self.ending_bar and self.last_bar:
            if next_bar + SHORT_ENDING_BARS <= self.last_bar:
                self.ending_bar, self.last_bar = next_bar, next_bar + SHORT_ENDING_BARS - 1
        elif (chorus_bars := self._count_bars_to_chorus_end(next_bar, phrase_bars)) is None:
            self.ending_bar = next_bar + phrase_bars % ENDING_BARS
            self.last_bar = self.ending_bar + ENDING_BARS - 1
        else:
            self.last_bar = next_bar + chorus_bars - 1
            self.ending_bar = self.last_bar + 1  # The phrases keep their lengths.
            if chorus_bars == phrase_bars:
                self.phrase, self.is_section_new = _mark_ending(self.phrase), True

    def _count_bars_to_chorus_end(self, next_bar: int, phrase_bars: int) -> int | None:
        """Return the bars from `next_bar` to the end of the last chorus, if the form must be completed.

        `phrase_bars` is the number of bars that remain in the current phrase.
        """
        if self.plays_chart:
            return self._get_chart_plan().count_remaining_bars(self._get_chart_position(next_bar))
        if self._form_name != "twelve-bar":
            return None
        later_bars = 0 if self.restart_form else self.memory.form.count_remaining_bars(self.settings.shared)
        return phrase_bars + later_bars or _BLUES_BARS

    def _count_bars(self, start_beat: float, end_beat: float) -> int:
        return round((end_beat - start_beat) / self.metre.bar_beats)

    def _get_chart_position(self, bar: int) -> int:
        """Return the bars from the start of the chart's first chorus to `bar`. A cue skips the pickup."""
        pickup_bars = self.memory.chart.has_pickup and not (self.pending_cue or self._active_cue)
        if self.restart_form:
            return bar - self.next_bar - pickup_bars
        return bar - self.bar + self._count_bars(self._origin, self.bar_start) - pickup_bars

    def _get_chart_plan(self) -> ChartPlan:
        cue = self.pending_cue or self._active_cue
        bar_count = self._get_chart_position(self.last_bar + 1) if self.last_bar else None
        return ChartPlan(self.memory.chart, self._form_name, cue != SectionCue(SOLO), bar_count)

    def _add_chart_content(self, phrase: Phrase, key: Key) -> Phrase:
        lead_controls = get_lead_controls(self.settings.voices)
        return self._get_chart_plan().add_chords_and_notes(phrase, key, self.metre, lead_controls)

    def _find_arrangement(self) -> Arrangement | None:
        contour = find_contour(self.memory, self.settings, self.metre)
        section_steps = _BLUES_BARS // STEP_BARS if self._form_name == "twelve-bar" else 2
        piece_steps = -(-self._piece_bars // STEP_BARS)
        return contour and Arrangement(contour, section_steps, piece_steps, self.memory.random_seed)

    def _seek_phrase(self, beat: float) -> None:
        """Generate the phrases up to the one that contains `beat`, which is in the current bar."""
        bar_beats, self._next_phrase = self.metre.bar_beats, None
        if self._restart_origin:
            self._origin = self.bar_start
        self._origin = round(self._origin / bar_beats) * bar_beats if self._origin <= beat else 0.0
        if self._arrangement_origin is None or self._arrangement_origin > beat:
            self._arrangement_origin = self._origin
        self.restart_form = self._restart_origin = False
        self.memory.form.restart_chorus()
        elapsed_bars = self._count_bars(self._origin, self.bar_start)
        self.phrase = Phrase(self.bar_start - elapsed_bars % _FORM_PERIOD_BARS * bar_beats, 0.0)
        while beat > 0 and self.phrase.end <= beat:
            self.phrase = self._generate_phrase(self.phrase.end)
        self.restart_form = self._restart_origin = self.pending_cue is not None
        self.is_section_new = bool(self.phrase.length) and not self.pending_cue

    def _advance_phrase(self, metre: Metre) -> bool:
        """At a bar line, begin a new phrase in `metre` if one is due. Return whether it was."""
        beat = self.bar_start
        if self.restart_form or metre != self.metre:
            self.memory.form.restart_chorus()
            self._next_phrase = None
            if not (self.pending_cue and self.pending_cue.letter):
                # New seeds number their choruses from 0, which the interrupted chorus may also have been.
                self.memory.harmony.restart_chorus()
            if self._restart_origin or self.plays_chart or metre != self.metre:
                self._origin = beat
        elif beat < self.phrase.end - BEAT_TOLERANCE and self.bar != self.ending_bar:
            return False
        previous_section, cue = self.phrase.section, self.pending_cue
        self._active_cue, self.pending_cue = cue or self._active_cue, None
        self.metre, self.restart_form, self._restart_origin = metre, False, False
        if self._arrangement_origin is None or cue:
            self._locate_arrangement(cue)
        remaining_bars = self.last_bar - self.bar + 1 if self.last_bar and self.last_bar >= self.bar else None
        self.phrase = self._next_phrase or self._generate_phrase(beat, remaining_bars, cue is not None)
        self._next_phrase = None
        self.is_section_new |= self.phrase.opens_section or self.phrase.section != previous_section
        return True

    def _locate_arrangement(self, cue: SectionCue | None) -> None:
        """Put the step that `cue` names, or else the first step, at the current bar."""
        step_index = 0
        if cue and cue.intensity is None:
            self._piece_bars = 0
            arrangement = self._find_arrangement()
            step_index = arrangement.find_step(cue.name) if arrangement else 0
        self._arrangement_origin = self.bar_start - step_index * STEP_BARS * self.metre.bar_beats

    def _generate_phrase(
        self, start_beat: float, remaining_bars: int | None = None, is_cued: bool = False
    ) -> Phrase:
        cue = self._active_cue
        letter = cue.letter if cue and is_cued else ""
        phrase = self._generate_form_phrase(start_beat, remaining_bars, letter)._replace(origin=self._origin)
        if cue and cue.intensity is not None:
            phrase = phrase._replace(section=cue.name, opens_section=is_cued, intensity=cue.intensity)
            if not self.plays_chart:
                phrase = phrase._replace(melody_rests=False, has_fill=False)
        if phrase.final and (self.ending_bar or start_beat > self._origin):
            return _mark_ending(phrase)
        return phrase

    def _generate_form_phrase(self, start_beat: float, remaining_bars: int | None, letter: str) -> Phrase:
        controls, arrangement = self.settings.voices[0], self._find_arrangement()
        if self.plays_chart:
            position = self._get_chart_position(self.bar + self._count_bars(self.bar_start, start_beat))
            phrase = self._get_chart_plan().make_phrase(position, start_beat, self.metre)
            return phrase if arrangement else phrase._replace(intensity=None, has_fill=False)
        phrase = self.memory.form.generate_phrase(start_beat, self.metre, controls, remaining_bars, letter)
        if not arrangement:
            return phrase
        if get_lead_controls(self.settings.voices)["lock_rhythm"] and self.phrase.length:
            return phrase._replace(intensity=self.phrase.intensity)  # A locked loop keeps its level.
        first_bar = self._count_bars(self._arrangement_origin or 0.0, start_beat)
        return arrange_phrase(
            phrase, arrangement, range(first_bar, first_bar + self._count_bars(0, phrase.length))
        )

    def _shift_phrases(self, bar: int, bar_start: float) -> None:
        """Renumber the current bar as `bar`, starting at the beat `bar_start`."""
        beat_shift, bar_shift = bar_start - self.bar_start, bar - self.bar
        self.bar, self.bar_start, self._origin = bar, bar_start, self._origin + beat_shift
        if self._arrangement_origin is not None:
            self._arrangement_origin += beat_shift
        self.phrase = self.phrase.shift_by(beat_shift)
        self._next_phrase = self._next_phrase and self._next_phrase.shift_by(beat_shift)
        self.last_bar = self.last_bar and self.last_bar + bar_shift
        self.ending_bar = self.ending_bar and self.ending_bar + bar_shift
        self.memory.harmony.shift_chorus(beat_shift)
