"""One learned song, in the form that the players read: parts, whose bars are sequences of onsets."""

from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from oscmem.models.band.chord_scale import CHORD_TONE, IS_HELD, IS_PASSING, LOWEST_THIRD
from oscmem.models.band.learning import TICKS_PER_BEAT, TIED
from oscmem.models.base import LearnedArrays
from oscmem.music import Metre
from oscmem.storage.state import Array


class PatternNote(NamedTuple):
    """A learned note. See `learning` for the fields."""

    pitch: int
    length: float
    velocity_factor: float
    articulation: float
    offset: float
    flags: int
    root: int
    function: int
    key_shift: int
    approach_step: int
    figure_low: int
    figure_high: int

    def make_repeat(self, length: float) -> PatternNote:
        """Return this note as it is struck again, on the grid and no longer than `length` beats."""
        flags = self.flags & (IS_PASSING | IS_HELD)
        return self._replace(length=min(self.length, length), offset=0.0, flags=flags)

    def make_final(self, length: float) -> PatternNote:
        """Return this note as a chord tone of the piece's last bar."""
        return self._replace(length=length, articulation=1.0, flags=IS_HELD, function=CHORD_TONE)


class PatternOnset(NamedTuple):
    """The notes that one part starts together, lowest first."""

    position: float
    """Beats from the bar line."""
    notes: tuple[PatternNote, ...]


type Pattern = tuple[PatternOnset, ...]
"""One bar of one part."""


class SongPart:
    """One part's tables. `index` counts the parts of its song."""

    def __init__(self, tables: LearnedArrays, index: int, bar_count: int) -> None:
        self.index = index
        self.role, self.name = str(tables["part_role"][index]), str(tables["part_name"][index])
        self.program = int(tables["part_program"][index])
        """The General MIDI program, or -1 if the song gives none."""
        self.volume, self.pan = float(tables["part_volume"][index]), float(tables["part_pan"][index])
        self.plays_bass_line = bool(tables["part_plays_bass_line"][index])
        """True for a bass, and for a part of another role that doubles it."""
        self.follows_root = bool(tables["part_follows_root"][index])
        self.stays_below_melody = bool(tables["part_stays_below_melody"][index])
        self.is_in_counterpoint = False
        """Whether its song is in four or more single lines, with neither chords nor drums."""
        rows = slice(*tables["note_part"].searchsorted([index, index + 1]))
        self.columns = {name[5:]: column[rows] for name, column in tables.items() if name.startswith("note_")}
        self.mean_velocity = float(self.columns["velocity"].mean())
        self.columns["velocity_factor"] = self.columns["velocity"] / self.mean_velocity
        self.low, self.high = int(self.columns["pitch"].min()), int(self.columns["pitch"].max())
        self.median_pitch = int(np.median(self.columns["pitch"]))
        self._bar_rows = self.columns["bar"].searchsorted(np.arange(bar_count + 1))
        self.plays_in_bar: Array = np.diff(self._bar_rows) > 0
        self._patterns: dict[tuple[int, Metre], Pattern] = {}
        self._metre = Metre(*tables["song_metre"][0].tolist())

    def get_pattern(self, bar: int, metre: Metre) -> Pattern:
        """Return the part's `bar`, fitted to `metre`."""
        if (pattern := self._patterns.get((bar, metre))) is None:
            rows = slice(self._bar_rows[bar], self._bar_rows[bar + 1])
            fields = (self.columns[name][rows].tolist() for name in PatternNote._fields)
            notes = zip(
                self.columns["position"][rows].tolist(), map(PatternNote, *fields, strict=True), strict=True
            )
            pattern = tuple(
                PatternOnset(position, tuple(note for _, note in group))
                for position, group in groupby(notes, key=lambda pair: pair[0])
            )
            pattern = self._patterns[bar, metre] = fit_to_metre(pattern, self._metre, metre)
        return pattern


def fit_to_metre(pattern: Pattern, source: Metre, target: Metre) -> Pattern:
    """Map a bar pulse by pulse, cutting it short or repeating its last pulses to fill the `target` bar."""
    if (source.bar_beats, source.is_compound) == (target.bar_beats, target.is_compound):
        return pattern
    source_pulse, target_pulse = (
        metre.pulse_beats if metre.is_compound else 1.0 for metre in (source, target)
    )
    scale, pulse_count = target_pulse / source_pulse, source.bar_beats / source_pulse
    repeated_count = (
        pulse_count if target.bar_beats >= 2 * pulse_count * target_pulse else min(2, pulse_count)
    )
    onsets: dict[float, tuple[PatternNote, ...]] = {}
    for position, notes in pattern:
        pulses = position / source_pulse
        if scale > 1:  # A pulse of two eighths becomes one of three, with the offbeat on the last.
            pulses = pulses // 1 + (2 / 3 if pulses % 1 == 0.5 else round(pulses % 1 * 3 - 0.01) / 3)
        scaled_notes = tuple(note._replace(length=note.length * scale) for note in notes)
        is_repeated = pulses >= pulse_count - repeated_count
        while (beat := round(pulses * target_pulse * TICKS_PER_BEAT) / TICKS_PER_BEAT) < target.bar_beats:
            onsets.setdefault(beat, scaled_notes)
            if not is_repeated:
                break
            pulses += repeated_count
    return tuple(PatternOnset(*onset) for onset in sorted(onsets.items()))


class Song:
    """`slot` is the row of the band's state arrays that belongs to this song."""

    def __init__(self, tables: LearnedArrays, slot: int) -> None:
        self.tables, self.slot = tables, slot
        self.metre = Metre(*tables["song_metre"][0].tolist())
        self.tempo = float(tables["song_tempo"][0]) or None
        self.bar_roots: Array = tables["bar_roots"].reshape(-1, 3)
        self.bar_count = len(self.bar_roots)
        self.parts = [SongPart(tables, index, self.bar_count) for index in range(len(tables["part_role"]))]
        self.parts_by_role: dict[str, list[SongPart]] = {}
        for part in self.parts:
            self.parts_by_role.setdefault(part.role, []).append(part)
        if self.parts_by_role.keys() == {"bass", "counter"} and len(self.parts) > 2:
            for part in self.parts:
                part.is_in_counterpoint = True

    @property
    def has_pitched_parts(self) -> bool:
        return self.parts_by_role.keys() != {"drums"}

    @cached_property
    def harmonic_parts(self) -> list[SongPart]:
        """The parts that can state a chord over the bass, the one that plays most first."""
        parts = [
            part
            for part in self.parts
            if part.role != "drums" and not part.plays_bass_line and part.high >= LOWEST_THIRD
        ]
        return sorted(parts, key=lambda part: (part.role != "chords", -part.plays_in_bar.sum()))

    @cached_property
    def subdivision_ticks(self) -> frozenset[int]:
        """The ticks within a beat that added notes may use: those of the song, or else straight eighths."""
        ticks = np.rint(self.tables["note_position"] * TICKS_PER_BEAT).astype(int) % TICKS_PER_BEAT
        counts = np.bincount(ticks[self.tables["note_flags"] & TIED == 0], minlength=TICKS_PER_BEAT)
        is_ternary = counts[8] + counts[16] > counts[6] + counts[12] + counts[18]
        return frozenset((0, 8, 16) if is_ternary else (0, 6, 12, 18))
