"""When a voice plays: its bar's pattern, thinned or filled by the voltage and gated by its rhythm crossbar.

The energy that thins and fills is the voltage plus the surge, so a sudden drop is a break.
"""

from bisect import bisect_left
from operator import attrgetter

from oscmem.models.band import drums
from oscmem.models.band.bar_plan import BarPlan
from oscmem.models.band.junctions import (
    RHYTHM,
    RHYTHM_TICKS,
    VoiceJunctions,
    compute_seeded_charges,
    get_rhythm_index,
)
from oscmem.models.band.learning import TICKS_PER_BEAT, TIED
from oscmem.models.band.note_writer import NoteWriter
from oscmem.models.band.song import Pattern, PatternNote, Song, SongPart
from oscmem.models.base import Step, StepContext, make_rest, new_tuple
from oscmem.music import Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.phrase import BREAK
from oscmem.physics.random_streams import draw_uniform
from oscmem.storage.state import Array, Stateful

_SURGE_ENERGY = 0.8
_FILL_ENERGY = 0.3
"""Added to the pitched parts in a fill that the arrangement asks for."""
_BREAK_ENERGY = -0.3
"""Thins the break of a song that has none of its own."""
_INTENSITY_GAIN = 0.4
"""For each unit of `intensity_offset`."""
_THINNING_SLOPE = 2.1
"""The weight that a note needs rises by this much for each unit of energy under 0.5."""
_STRESS_WEIGHT, _BASE_WEIGHT, _VELOCITY_WEIGHT, _BACKBONE_WEIGHT = 0.8, 0.12, 0.3, 0.25
_INSERTION_SLOPE = 1.5
"""The chance of an added note after each learned one, for each unit of energy over 0.5."""
_INSERTION_FLOOR = 0.1
"""The strength that a rhythm junction which the part never used has for an added note."""
_MIN_ADDED_SECONDS = 0.1
_MIN_RESTRIKE_BEATS = 0.5
_get_position = attrgetter("position")


class BandPlayer(Stateful):
    STATE = {
        "junctions": "junctions",
        "writer": "writer",
        "plan": "plan",
        "bar_start": "bar_start",
        "fill_start": "fill_start",
        "fill_end": "fill_end",
        "onset_beat": "_onset_beat",
        "gap_index": "gap_index",
        "held_position": "_held_position",
        "held_end": "_held_end",
        "added_beat": "_added_beat",
        "resume_beat": "_resume_beat",
        "silent_beats": "silent_beats",
    }

    def __init__(self, streams: Array, index: int) -> None:
        self._streams, self._index = streams, index
        self.junctions = VoiceJunctions()
        self.writer = NoteWriter(self.junctions, streams, index)
        self.plan: BarPlan | None = None
        self.bar_start = -1.0
        """The bar that `plan` is for."""
        self.fill_start = self.fill_end = -1.0
        self._onset_beat = -1.0
        self.gap_index = RHYTHM_TICKS.index(TICKS_PER_BEAT)
        """The row of the rhythm crossbar: the time between the last two onsets."""
        self._held_position, self._held_end = -1.0, -1.0
        """The position of the latest notes in the pattern, and the beat until which it holds them."""
        self._added_beat = -1.0
        """The beat of a pending added note."""
        self._resume_beat = -1.0
        """A boosted rhythm junction passes over the onsets before this beat."""
        self.silent_beats = 0.0
        """Since the crossbars were wiped."""
        self.rebuild_derived_state()

    def rebuild_derived_state(self) -> None:
        self.casting: tuple[object, ...] = ()
        """The controls that `plan` was made under; empty when the pattern must be built again."""
        self.intensity_offset = 0.0
        """The section's intensity minus 0.5, if the song has no dynamics of its own."""

    def load_pattern(self, song: Song, part: SongPart, pattern: Pattern, metre: Metre) -> None:
        self.song, self.part, self.pattern = song, part, pattern
        self._bar_beats, self._pulse_beats = metre.bar_beats, metre.pulse_beats
        self.seeded_charges = compute_seeded_charges(part, song.metre.bar_beats)

    def generate_step(self, context: StepContext, pattern: Pattern) -> Step:
        """Return the notes of `pattern` at the context's beat, and the wait until the next."""
        beat, bar_beats = context.beat, self._bar_beats
        position = beat - context.bar_start
        energy = context.voltage + _SURGE_ENERGY * context.surge + self._get_section_energy(context)
        index = bisect_left(pattern, position - BEAT_TOLERANCE, key=_get_position)
        notes: tuple[PatternNote, ...] = ()
        if index < len(pattern) and pattern[index].position < position + BEAT_TOLERANCE:
            notes = pattern[index].notes
            if not index or energy < 0.5 or self.junctions.has_edits:
                notes = self._select_notes(notes, context, energy, is_first=not index)
            index += 1
        gap = (pattern[index].position if index < len(pattern) else bar_beats) - position
        is_added = False
        if notes:
            self._held_position, self._held_end = position, beat + max([note.length for note in notes])
        elif abs(beat - self._added_beat) < BEAT_TOLERANCE:
            notes, is_added = self._repeat_held_notes(pattern, gap), True
        elif self._held_end - beat >= _MIN_RESTRIKE_BEATS and self.writer.is_chord_new(context):
            notes = self._repeat_held_notes(pattern, self._held_end - beat)
        wait = gap
        if notes and (self.junctions.has_edits or energy > 0.5):
            wait = self._plan_next_onset(context, energy, gap)
        elif BEAT_TOLERANCE < self._added_beat - beat < wait:
            wait = self._added_beat - beat
        if self._held_end - beat > self._pulse_beats and self.part.role != "drums":
            wait = min(wait, self.writer.get_beats_to_chord_check(context))
        if not notes:
            return make_rest(wait)
        max_length = self._added_beat - beat if self._added_beat > beat + BEAT_TOLERANCE else bar_beats * 8
        gain = 1 + _INTENSITY_GAIN * self.intensity_offset
        step_notes, spikes = self.writer.write_notes(
            notes, self.part, self.seeded_charges, context, energy, gap, max_length, is_added, gain
        )
        if not step_notes:
            return make_rest(wait)
        spikes += self._record_onset(context)
        return new_tuple(Step, (step_notes, wait, spikes, (), None, None))

    def _get_section_energy(self, context: StepContext) -> float:
        """Return the arrangement's change to the energy. The bass and the drums keep their patterns."""
        if self.part.role in ("bass", "drums"):
            return 0.0
        if self.fill_start <= context.beat < self.fill_end and not context.surge:
            return _FILL_ENERGY
        return _BREAK_ENERGY if self.intensity_offset and context.phrase.section == BREAK else 0.0

    def generate_final_step(self, context: StepContext) -> Step:
        """Return the piece's last bar: one onset, held."""
        remaining = context.bar_start + context.metre.bar_beats - context.beat
        if context.beat > context.bar_start + BEAT_TOLERANCE or not self.pattern:
            return make_rest(remaining)
        notes: tuple[PatternNote, ...] = drums.ACCENT_STROKES
        if self.part.role != "drums":
            fullest = max(self.pattern, key=lambda onset: len(onset.notes))
            notes = tuple(note.make_final(remaining) for note in fullest.notes)
        self.writer.forget_chord()
        step_notes, spikes = self.writer.write_notes(
            notes, self.part, self.seeded_charges, context, 0.5, remaining, remaining
        )
        return Step(step_notes, remaining, spikes)

    def _select_notes(
        self, notes: tuple[PatternNote, ...], context: StepContext, energy: float, is_first: bool
    ) -> tuple[PatternNote, ...]:
        """Return those of an onset's notes that the voltage and the rhythm crossbar let through."""
        beat, is_drums = context.beat, self.part.role == "drums"
        if is_first and self.writer.is_sounding(beat):
            notes = tuple([note for note in notes if not note.flags & TIED])
        if self.junctions.has_edits and 0 < (gap := beat - self._onset_beat) < context.metre.bar_beats:
            is_cut = self.junctions.is_cut(RHYTHM, self.gap_index, get_rhythm_index(gap))
            if is_cut or beat < self._resume_beat - BEAT_TOLERANCE:
                return ()
        if energy >= 0.5 or (not is_drums and (is_first or self.writer.is_chord_new(context))):
            return notes
        stress = context.metre.get_stress(beat - context.bar_start)
        margin = _STRESS_WEIGHT * stress + _BASE_WEIGHT - _THINNING_SLOPE * (0.5 - max(0.07, energy))
        if not is_drums:
            loudest = max(note.velocity_factor for note in notes)
            return notes if margin + _VELOCITY_WEIGHT * (loudest - 1) >= 0 else ()
        return tuple(
            note
            for note in notes
            if margin
            + _VELOCITY_WEIGHT * (note.velocity_factor - 1)
            + _BACKBONE_WEIGHT * (note.pitch in drums.BACKBONE_DRUMS and note.velocity_factor > 0.8)
            >= 0
        )

    def _repeat_held_notes(self, pattern: Pattern, length: float) -> tuple[PatternNote, ...]:
        index = bisect_left(pattern, self._held_position - BEAT_TOLERANCE, key=_get_position)
        if index == len(pattern) or pattern[index].position > self._held_position + BEAT_TOLERANCE:
            return ()
        return tuple(note.make_repeat(length) for note in pattern[index].notes)

    def _plan_next_onset(self, context: StepContext, energy: float, gap: float) -> float:
        """Let the rhythm crossbar fire before or after the pattern's next onset. Return the wait."""
        beat, draw = context.beat, draw_uniform(self._streams, self._index)
        row = get_rhythm_index(beat - self._onset_beat) if beat > self._onset_beat else self.gap_index
        if self.junctions.has_edits:
            levels = self.junctions.user_levels[RHYTHM, row]
            if draw < levels[column := int(levels.argmax())]:
                self._resume_beat = beat + RHYTHM_TICKS[column] / TICKS_PER_BEAT
                self._added_beat = self._resume_beat
                return min(gap, self._resume_beat - beat)
        if draw >= _INSERTION_SLOPE * (energy - 0.5):
            return gap
        tick, gap_ticks = round((beat - context.bar_start) * TICKS_PER_BEAT), round(gap * TICKS_PER_BEAT)
        min_ticks = _MIN_ADDED_SECONDS * context.tempo / 60 * TICKS_PER_BEAT
        strengths = self.junctions.read_row(self.seeded_charges, RHYTHM, row)
        grid = range(0, TICKS_PER_BEAT, 6) if context.metre.is_compound else self.song.subdivision_ticks
        options = [
            ((strengths[column] + _INSERTION_FLOOR) * ticks * draw_uniform(self._streams, self._index), ticks)
            for column, ticks in enumerate(RHYTHM_TICKS)
            if min_ticks <= ticks <= gap_ticks - min_ticks
            and (tick + ticks) % TICKS_PER_BEAT in grid
            and not self.junctions.is_cut(RHYTHM, row, column)
        ]
        if not options:
            return gap
        self._added_beat = beat + max(options)[1] / TICKS_PER_BEAT
        return self._added_beat - beat

    def _record_onset(self, context: StepContext) -> tuple[tuple[str, int, int, float], ...]:
        """Fire the rhythm junction that led to the context's beat, and return its spike."""
        gap, self._onset_beat = context.beat - self._onset_beat, context.beat
        if gap <= 0:
            return ()
        row, column = self.gap_index, get_rhythm_index(gap)
        self.gap_index = column
        self.junctions.record_firing(RHYTHM, row, column)
        strength = self.seeded_charges.item(RHYTHM, row, column)
        return (("rhythm", RHYTHM_TICKS[row], RHYTHM_TICKS[column], strength),)
