"""The chords that a player has played, and the loop that predicts the next ones."""

import math

from oscmem.music import Chord, ChordSpan, Metre
from oscmem.music.metre import BEAT_TOLERANCE
from oscmem.storage.state import Stateful

MAX_SPANS = 64
MAX_MATCH_LENGTH = 8
MIN_SPAN_BEATS = 0.75
"""A chord that is replaced sooner was a first guess, and is not kept."""
MAX_LOOP_BARS = 32
_MIN_UNREPEATED_LOOP_BARS, _CLOSED_LOOP_BARS = 4, 8
"""When the player stops, a shorter loop that has not been played twice gives way to the last bars."""
_PULSE_SNAP = 0.3
"""In pulses: an onset this near a pulse is moved to it, and any other to the nearest half pulse."""


class HeardProgression(Stateful):
    STATE = {"spans": "spans", "loop": "loop", "loop_beats": "_loop_beats"}

    def __init__(self) -> None:
        self.spans: list[ChordSpan] = []
        self.loop: list[ChordSpan] = []
        """The latest pass through a progression that is expected to repeat; empty if there is none."""
        self._loop_beats = 0.0

    def add_chord(self, beat: float, chord: Chord, bar_start: float, metre: Metre) -> None:
        """Record that `chord` was heard at `beat`, and look for an earlier passage like the latest one."""
        pulses = (beat - bar_start) / metre.pulse_beats
        pulses = round(pulses) if abs(pulses - round(pulses)) <= _PULSE_SNAP else round(2 * pulses) / 2
        onset, spans = bar_start + pulses * metre.pulse_beats, self.spans
        if spans and onset - spans[-1].onset < MIN_SPAN_BEATS:
            onset = spans.pop().onset
        if spans and (previous := spans[-1].chord) and previous.triad_class == chord.triad_class:
            onset = spans.pop().onset
        self.spans = spans = [*spans[1 - MAX_SPANS :], ChordSpan(onset, chord)]
        match_index = self._find_match(metre.bar_beats)
        self.loop = []
        if match_index is not None:
            # A repeat that does not fill whole bars is a coincidence, or is not in the band's time.
            beats, loop = onset - spans[match_index].onset, spans[match_index + 1 :]
            length = round(beats / metre.bar_beats) * metre.bar_beats
            if abs(length - beats) <= metre.pulse_beats / 2 and length > onset - loop[0].onset:
                self.loop, self._loop_beats = loop, length

    def _find_match(self, bar_beats: float) -> int | None:
        """Return the index of the latest span, among those with the longest history like the last span's."""
        classes = [chord and chord.triad_class for _, chord in self.spans]
        best_index, best_length = None, 0
        for index in range(len(classes) - 3, -1, -1):
            if self.spans[-1].onset - self.spans[index].onset > MAX_LOOP_BARS * bar_beats:
                break
            length = 0
            while length <= min(index, MAX_MATCH_LENGTH) and classes[index - length] == classes[-1 - length]:
                length += 1
            if length > best_length:
                best_index, best_length = index, length
        return best_index

    def _is_loop_established(self, metre: Metre) -> bool:
        size = len(self.loop)
        classes = [chord and chord.triad_class for _, chord in self.spans[-2 * size :]]
        is_long = self._loop_beats >= _MIN_UNREPEATED_LOOP_BARS * metre.bar_beats
        return bool(size) and (is_long or classes[:size] == classes[size:])

    def close_loop(self, end_beat: float, metre: Metre) -> None:
        """Unless the loop is established, loop the last chords before `end_beat`, in whole bars."""
        first_beat = (
            math.ceil(end_beat / metre.bar_beats - 0.2) * metre.bar_beats
            - _CLOSED_LOOP_BARS * metre.bar_beats
        )
        spans = [span for span in self.spans if span.onset >= first_beat - BEAT_TOLERANCE]
        if (earlier := self.spans[: len(self.spans) - len(spans)]) and not (
            spans and spans[0].onset <= first_beat
        ):
            spans.insert(0, earlier[-1]._replace(onset=first_beat))
        if not self._is_loop_established(metre) and len(spans) > 1:
            beats = max(end_beat, spans[-1].onset + metre.pulse_beats) - spans[0].onset
            self.loop, self._loop_beats = spans, math.ceil(beats / metre.bar_beats - 0.2) * metre.bar_beats
            self._loop_beats += metre.bar_beats * (spans[0].onset + self._loop_beats <= spans[-1].onset)

    def get_expected_span(self) -> ChordSpan | None:
        """Return the chord that the loop has after the last one heard, with its onset."""
        return self.loop[0]._replace(onset=self.loop[0].onset + self._loop_beats) if self.loop else None

    def get_loop_spans(self, start_beat: float, length: float) -> tuple[ChordSpan, ...]:
        """Return the loop's chords for `length` beats, with onsets counted from `start_beat`."""
        first_repeat = math.floor((start_beat - self.loop[0].onset) / self._loop_beats)
        spans = [
            ChordSpan(onset + repeat * self._loop_beats - start_beat, chord)
            for repeat in range(first_repeat, first_repeat + math.ceil(length / self._loop_beats) + 2)
            for onset, chord in self.loop
        ]
        opening = [chord for onset, chord in spans if onset <= BEAT_TOLERANCE][-1]
        later = (span for span in spans if BEAT_TOLERANCE < span.onset < length - BEAT_TOLERANCE)
        return (ChordSpan(0.0, opening), *later)
