"""A melody: the output of every reader and the input of every model."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from oscmem.music.chord import ChordSpan
from oscmem.music.key import Key
from oscmem.music.metre import Metre
from oscmem.music.score import Score
from oscmem.storage.state import Array


@dataclass(frozen=True, eq=False)
class Melody:
    """One or more notes in time order, without overlaps, at the pitches of the source.

    Beat 0 is a bar line, so a pickup starts late in the first bar. A gap between notes is a rest.
    """

    onsets: Array
    """float64, beats."""
    durations: Array
    """float64, beats."""
    pitches: Array
    """int64."""
    key: Key = field(default_factory=Key)
    metre: Metre = field(default_factory=Metre)
    chords: tuple[ChordSpan, ...] = ()
    tempo: float | None = None
    title: str = ""
    source: str = ""
    reasons: tuple[str, ...] = ()
    """The reader's decisions and their reasons, one per entry."""
    score: Score | None = None
    """The analysed score that this melody is taken from."""

    def __len__(self) -> int:
        return len(self.pitches)

    @property
    def inter_onset_beats(self) -> Array:
        """Beats from each onset to the next; for the last note, its duration."""
        return np.append(np.diff(self.onsets), self.durations[-1])


def find_commonest_mode(melodies: Iterable[Melody]) -> str:
    """Return the mode of most `melodies`; among equals, the one that occurs first."""
    return Counter(melody.key.mode for melody in melodies).most_common(1)[0][0]
