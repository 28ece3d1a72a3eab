"""The unit of form that all voices share."""

from typing import NamedTuple

from oscmem.music.chord import Chord, ChordSpan
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.storage.stored_types import declare_stored_class

INTRO, BREAK, CLIMAX, ENDING = "intro", "break", "climax", "ending"
HEAD, SOLO = "head", "solo"
"""The sections that are named for their function. The others have the letters of the form."""


@declare_stored_class("written_note", {"onset": "onset", "length": "length", "pitch": "pitch"})
class WrittenNote(NamedTuple):
    onset: float
    """Beats from the start of its phrase."""
    length: float
    """0 for a rest."""
    pitch: int


@declare_stored_class(
    "phrase",
    {
        "start": "start",
        "length": "length",
        "label": "label",
        "chorus": "chorus",
        "closed": "closed",
        "final": "final",
        "seed_index": "seed_index",
        "index_in_chorus": "index_in_chorus",
        "chords": "chords",
        "origin": "origin",
        "section": "section",
        "opens_section": "opens_section",
        "intensity": "intensity",
        "melody_rests": "melody_rests",
        "has_fill": "has_fill",
        "chart_bar": "chart_bar",
        "written_notes": "written_notes",
    },
)
class Phrase(NamedTuple):
    start: float = 0.0
    """Beats from the start of the piece; always on a bar line."""
    length: float = 16.0
    """Beats; always whole bars."""
    label: str = "A1"
    """Phrases of one chorus that share a label share their theme and their chords."""
    chorus: int = 0
    """The index of the pass through the form."""
    closed: bool = True
    """Whether it ends on the tonic, or stays open on a half cadence."""
    final: bool = False
    """Whether the piece ends with it."""
    seed_index: int = -1
    """The seed whose form the chorus uses, as an index into `select_seed_sample`, or -1."""
    index_in_chorus: int = -1
    """Counted from 0, or -1 in a coda and after a cued letter."""
    chords: tuple[ChordSpan, ...] = ()
    """The planned chords as they sound, with onsets counted from `start`. Empty without harmony."""
    origin: float = 0.0
    """The beat from which a looped progression is counted."""
    section: str = "A"
    """The name of the section that it belongs to."""
    opens_section: bool = False
    intensity: float | None = None
    """From 0, the band's quietest texture, to 1, its fullest. None if the piece is not arranged."""
    melody_rests: bool = False
    has_fill: bool = False
    """Whether the band fills its last half bar, to lead into the next section."""
    chart_bar: int | None = None
    """If it is part of a chart, the chart's bar at which it starts: from 0, or -1 for a pickup."""
    written_notes: tuple[WrittenNote, ...] = ()
    """The notes of a chart's head. They replace the improvised melody from the first one's onset."""

    @property
    def end(self) -> float:
        return self.start + self.length

    def is_written_at(self, beat: float) -> bool:
        notes = self.written_notes
        return bool(notes) and self.start + notes[0].onset <= beat + BEAT_TOLERANCE

    def shift_by(self, beats: float) -> Phrase:
        return self._replace(start=self.start + beats, origin=self.origin + beats)

    def get_chord_at(self, beat: float) -> Chord | None:
        """Return the planned chord at `beat`, counted from the start of the piece."""
        for onset, chord in reversed(self.chords):
            if self.start + onset <= beat + BEAT_TOLERANCE:
                return chord
        return None
