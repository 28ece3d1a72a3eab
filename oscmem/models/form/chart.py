"""A chart: the changes and the head of one lead sheet, played chorus after chorus.

Bars are counted from 0, the first full bar. A pickup is bar -1.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oscmem.analysis.harmony.harmonisation import get_diatonic_triad, harmonise_melody, merge_repeated_chords
from oscmem.analysis.normalisation import normalise_melody
from oscmem.models.base import LearnedArrays, Step, StepContext, StepNote, make_rest
from oscmem.music import Chord, ChordSpan, Key, Melody, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.music.phrase import WrittenNote
from oscmem.music.pitch import fold_into_range
from oscmem.music.score import Score, round_beats
from oscmem.storage.state import Array

PHRASE_BARS = 4
MAX_BARS = 512
"""Later bars of the lead sheet are not played."""
_NO_CHORD = -1
_OCTAVE_SHIFTS = (0, -12, 12, -24, 24, -36, 36)


def learn_chart(melodies: Sequence[Melody], scores: Sequence[Score]) -> LearnedArrays:
    """Return the tables, in bars, of a seed that has chords alone, or else of the first melody."""
    melody = melodies[0]
    score = next((score for score in scores if score.chords and not score.parts), melody.score)
    if score:
        melody = normalise_melody(replace(score, key_map=()))  # A chart keeps its modulations.
    bar_beats, spans = melody.metre.bar_beats, harmonise_melody(melody)
    first_bar, end_bar = _find_bar_range(melody, spans, score)
    first_bar += _has_pickup(melody, first_bar, end_bar - first_bar)
    bar_count = min(MAX_BARS, end_bar - first_bar)
    notes = np.column_stack(
        [melody.onsets / bar_beats - first_bar, melody.durations / bar_beats, melody.pitches]
    )
    chords = np.array(
        [
            (onset / bar_beats - first_bar, *((chord.root, chord.code) if chord else (_NO_CHORD, 0)))
            for onset, chord in spans
        ]
    )
    final_key = score.get_key_at(math.inf) if score else melody.key
    return {
        "notes": notes[notes[:, 0] < bar_count],
        "chords": chords[chords[:, 0] < bar_count],
        "bar_count": np.array([bar_count]),
        "key_shift": np.array([melody.key.shift]),
        "final_triad": np.array(_encode_tonic_triad(final_key)),
    }


def _encode_tonic_triad(key: Key) -> tuple[int, int]:
    triad = get_diatonic_triad(key.mode).transpose_by(key.shift)
    return triad.root, triad.code


def _find_bar_range(melody: Melody, spans: Sequence[ChordSpan], score: Score | None) -> tuple[int, int]:
    """Return the first bar with a note or a chord, and the end of the last bar."""
    bar_beats = melody.metre.bar_beats
    onsets = [*melody.onsets[:1], *melody.onsets[-1:], *(onset for onset, chord in spans if chord)] or [0.0]
    ends = [max(onsets) + 2 * BEAT_TOLERANCE, *(melody.onsets + melody.durations)[-1:]]
    if score and score.is_notated:  # Its last bars may be empty.
        ends.append(score.bar_onsets[-1] + 2 * BEAT_TOLERANCE)
    return int(min(onsets) // bar_beats), math.ceil((max(ends) - BEAT_TOLERANCE) / bar_beats)


def _has_pickup(melody: Melody, first_bar: int, bar_count: int) -> bool:
    """Return whether the first bar is outside the form: by its late start, or by the count of the others."""
    if not len(melody) or bar_count < 2:
        return False
    bar_start = first_bar * melody.metre.bar_beats
    delay_bars = (melody.onsets[0] - bar_start) / melody.metre.bar_beats
    lacks_chord = not any(chord and onset <= bar_start for onset, chord in melody.chords)
    if bar_count % PHRASE_BARS == 1:
        return bool(delay_bars > 0 or (lacks_chord and melody.chords))
    return bool(lacks_chord and delay_bars >= 0.5 and bar_count % PHRASE_BARS)


class Chart:
    def __init__(self, learned: LearnedArrays) -> None:
        self._notes: Array = learned["notes"]
        """Rows of (onset, length, pitch)."""
        self.bar_count, self._key_shift = int(learned["bar_count"][0]), int(learned["key_shift"][0])
        self._chord_onsets: Array = learned["chords"][:, 0]
        self._chords = [
            None if root == _NO_CHORD else Chord.from_code(int(root), int(code))
            for _, root, code in learned["chords"].tolist()
        ]
        self._final_triad = Chord.from_code(*learned["final_triad"].tolist())
        self.has_head = bool(len(self._notes))
        self.has_pickup = self.has_head and bool(self._notes[0, 0] < 0)
        self.phrase_starts = range(0, max(1, self.bar_count - 1), PHRASE_BARS)
        """The first bar of each phrase. A single last bar joins the phrase before it."""

    def find_phrase(self, bar: int) -> tuple[int, range]:
        """Return the index and the bars of the phrase that contains `bar`."""
        index = min(bar // PHRASE_BARS, len(self.phrase_starts) - 1)
        start = self.phrase_starts[index]
        return index, range(start, self.bar_count if start == self.phrase_starts[-1] else start + PHRASE_BARS)

    def _get_transposition(self, key: Key) -> int:
        return (key.shift - self._key_shift + 5) % 12 - 5

    def _find_ending_chord(self) -> Chord | None:
        """Return the tonic chord that replaces a turnaround in the last bar, or None if the chart closes."""
        tonic, last = self._final_triad.root, self._chords[-1]
        if last and (last.root == tonic or (last.is_minor and len(last.pitch_classes) == 3)):
            return None
        tonic_chords = (chord for chord in reversed(self._chords) if chord and chord.root == tonic)
        return next(tonic_chords, self._final_triad)

    def get_chords(
        self, bars: range, key: Key, metre: Metre, is_final: bool = False
    ) -> tuple[ChordSpan, ...]:
        """Return the chords of `bars` in `key`, with onsets in beats from the first."""
        first, end = self._chord_onsets.searchsorted(
            [bars.start + BEAT_TOLERANCE, bars.stop - BEAT_TOLERANCE]
        )
        spans = [(float(bars.start), self._chords[first - 1] if first else None)]
        spans += zip(self._chord_onsets[first:end].tolist(), self._chords[first:end], strict=True)
        if is_final and (ending_chord := self._find_ending_chord()):
            spans = [*(span for span in spans if span[0] < bars[-1]), (bars[-1], ending_chord)]
        semitones = self._get_transposition(key)
        onsets = round_beats((np.array([bar for bar, _ in spans]) - bars.start) * metre.bar_beats).tolist()
        chords = [chord and chord.transpose_by(semitones) for _, chord in spans]
        return merge_repeated_chords(list(map(ChordSpan, onsets, chords, strict=True)))

    def get_notes(
        self, bars: range, key: Key, metre: Metre, pitch_range: tuple[int, int], is_final: bool = False
    ) -> list[WrittenNote]:
        """Return the notes that start in `bars`, in the octave that best fits the head to `pitch_range`."""
        pitches = self._notes[:, 2] + self._get_transposition(key)
        low, high = sorted(pitch_range)
        octave = max(
            _OCTAVE_SHIFTS, key=lambda shift: ((low <= pitches + shift) & (pitches + shift <= high)).sum()
        )
        onsets = self._notes[:, 0] + BEAT_TOLERANCE
        is_selected = (bars.start <= onsets) & (onsets < bars.stop)
        if is_final and (ending_chord := self._find_ending_chord()):  # The turnaround's melody would clash.
            is_selected &= (onsets < bars[-1]) | np.isin(self._notes[:, 2] % 12, ending_chord.pitch_classes)
        beats = round_beats((self._notes[is_selected, :2] - (bars.start, 0)) * metre.bar_beats)
        return list(
            map(
                WrittenNote,
                *beats.T.tolist(),
                (pitches[is_selected] + octave).astype(int).tolist(),
                strict=True,
            )
        )


def generate_written_step(context: StepContext, is_lead: bool) -> Step:
    """Return the phrase's written note at the context's beat, or a rest. Only the lead voice plays them."""
    phrase = context.phrase
    position, notes = context.beat - phrase.start, phrase.written_notes if is_lead else ()
    next_onset = next((note.onset for note in notes if note.onset > position + BEAT_TOLERANCE), phrase.length)
    for onset, length, pitch in notes:
        if length and abs(onset - position) <= BEAT_TOLERANCE:
            return Step(
                (StepNote(fold_into_range(pitch, context.low, context.high), length),), next_onset - position
            )
    return make_rest(next_onset - position)


def shorten_improvised_step(step: Step, context: StepContext) -> Step:
    """Return `step` ending no later than its phrase, or than the pickup of a head that follows."""
    phrase = context.phrase
    max_beats = (
        phrase.start
        + (phrase.written_notes[0].onset if phrase.written_notes else phrase.length)
        - context.beat
    )
    if not 0 < max_beats < step.wait_beats:
        return step
    notes = tuple(note._replace(length=min(note.length, max_beats)) for note in step.notes)
    return step._replace(notes=notes, wait_beats=max_beats)
